"""The trial itself, run against the emulator."""

import json
import signal
import sys

import pytest

from aws.jobs import JOBS
from support import faults
from support.bill import whole_inventory
from support.certificates import Authority
from support.proxy import Proxy
from support.sealed import ACCOUNT, REGION, ROOT
from support.settle import Run


@pytest.fixture
def proxy(upstream, tmp_path):
    """With TLS, as a customer's key goes only over that."""
    authority = Authority()
    authority.write_bundle(tmp_path / "ca.pem")
    with Proxy(upstream, tls=authority.issue(tmp_path)) as proxy:
        yield proxy


@pytest.fixture
def trial(settle, emulator, tmp_path):
    emulator.configure(s3_keeps_multipart_crc=True, s3_counts_checksum_parts=True)
    emulator.configure(s3_protects=True, s3_marks_absent_keys=True)
    emulator.configure(emr_makes_groups=True, emr_sends_samples=True)
    env = settle.env | {
        "AWS_CA_BUNDLE": str(tmp_path / "ca.pem"),
        "AWS_DEFAULT_REGION": REGION,
        "PYTHONPATH": str(ROOT / "tests"),
        "SETTLE_BIN": str(settle.binary),
    }
    runs = []

    def start(*arguments):
        runs.append(Run([sys.executable, "-m", "aws.trial", *arguments], env, settle.folder))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


def everything(aws):
    active = ["STARTING", "RUNNING", "WAITING", "TERMINATING"]
    return {
        **whole_inventory(aws),
        "egress": aws.ec2.describe_egress_only_internet_gateways()["EgressOnlyInternetGateways"],
        "zones": aws.route53.list_hosted_zones()["HostedZones"],
        "applications": aws.client("emr-serverless").list_applications()["applications"],
        "roles": aws.iam.list_roles()["Roles"],
        "buckets": aws.s3.list_buckets()["Buckets"],
        "emr": aws.emr.list_clusters(ClusterStates=active)["Clusters"],
    }


@pytest.mark.parametrize("job", JOBS)
def test_every_job_passes_and_nothing_is_left(job, trial, proxy, aws):
    aws.s3.create_bucket(Bucket="settle-trial-of-another")
    # The emulator's public parameter names an image that it does not have.
    image = aws.ec2.register_image(Name="linux", RootDeviceName="/dev/xvda")["ImageId"]
    proxy.inject(faults.reply(200, json.dumps({"Parameter": {"Value": image}})), "GetParameter")
    proxy.inject(faults.reply(200, json.dumps({"InstanceInformationList": []})), "DescribeInstanceInformation")
    # One region is not enabled, and a policy denies another.
    proxy.inject(faults.error(400, "UnrecognizedClientException"), header="authorization: /af-south-1/")
    proxy.inject(faults.DENY, "ListClusters", header="authorization: /ap-south-1/")
    before = everything(aws)

    result = trial(f"--account={ACCOUNT}", "--grace=0", f"--jobs={job}").wait().expect(0)

    assert result.stdout.endswith(f"{job}: passed\n")
    assert JOBS[job].billed in result.stdout
    assert everything(aws) == before


@pytest.mark.parametrize(("account", "code", "calls"), [("", 2, []), ("999999999999", 1, ["GetCallerIdentity"])])
def test_only_the_named_account_is_used(account, code, calls, trial, proxy):
    trial(f"--account={account}").wait().expect(code)

    assert [call.action for call in proxy.calls()] == calls


def test_it_cleans_up_after_a_failed_job_and_a_signal(trial, proxy, aws):
    before = everything(aws)
    proxy.inject(faults.DENY, "DescribeCluster", times=1)
    held = proxy.inject(faults.HOLD, "DeleteNodegroup", times=1)
    run = trial(f"--account={ACCOUNT}", "--jobs", "emr", "eks")
    held.wait_held()

    result = run.stop(signal.SIGTERM).expect(143)

    assert "AccessDenied" in result.stderr
    assert everything(aws) == before


def test_it_cleans_up_whole_scenes_that_settle_has_not_touched(trial, proxy, aws):
    before = everything(aws)
    # Only settle makes this call.
    proxy.inject(faults.DENY, "ListFargateProfiles")

    result = trial(f"--account={ACCOUNT}", "--jobs", "vpc", "stacks").wait().expect(1)

    assert result.stdout.endswith("Everything was removed.\nvpc: FAILED\nstacks: FAILED\n")
    assert len({call.params["cluster"] for call in proxy.calls("ListFargateProfiles")}) == 2
    assert len(proxy.calls("DeleteStack")) == 2 and proxy.calls("DeleteNatGateway")
    assert everything(aws) == before


@pytest.mark.parametrize(
    ("job", "action"),
    [("emr-groups", "TerminateJobFlows"), ("emr-state", "TerminateJobFlows"), ("eks-state", "DeleteCluster")],
)
def test_it_cleans_up_a_cluster_that_settle_may_not_end(trial, proxy, aws, job, action):
    before = everything(aws)
    denial = proxy.inject(faults.DENY, action, times=1)

    result = trial(f"--account={ACCOUNT}", "--grace=0", f"--jobs={job}").wait().expect(1)

    assert result.stdout.endswith(f"Everything was removed.\n{job}: FAILED\n")
    assert (denial.hits, everything(aws)) == (1, before)


def test_the_emr_jobs_share_their_roles_and_their_network(trial, aws):
    before = everything(aws)

    trial(f"--account={ACCOUNT}", "--grace=0", "--jobs", "emr", "emr-groups", "emr-state").wait().expect(0)

    assert everything(aws) == before


@pytest.mark.parametrize(
    ("job", "fault", "action", "complaint"),
    [
        ("mirror", faults.reply(200, "<DeleteResult/>"), "DeleteObjects", "ignored a wrong ETag"),
        ("sse-c", faults.reply_headers(remove=["x-amz-server-side-encryption-c*"]), "HeadObject", "NotApplied"),
    ],
    ids=["conditions", "key"],
)
def test_a_wrong_assumption_fails_its_job(trial, proxy, job, fault, action, complaint):
    proxy.inject(fault, action)

    result = trial(f"--account={ACCOUNT}", f"--jobs={job}").wait().expect(1)

    assert complaint in result.stderr and result.stdout.endswith(f"Everything was removed.\n{job}: FAILED\n")


def test_it_cleans_up_an_application_with_a_running_job(trial, proxy, aws):
    before = everything(aws)
    proxy.inject(faults.DENY, "GetJobRun", times=1)

    trial(f"--account={ACCOUNT}", "--jobs=serverless").wait().expect(1)

    assert proxy.calls("CancelJobRun") and everything(aws) == before


def test_a_cleanup_that_failed_says_how_to_finish_it(trial, proxy, aws):
    proxy.inject(faults.DENY, "DeleteBucket", times=1)

    result = trial(f"--account={ACCOUNT}", "--jobs=mirror").wait().expect(1)

    [bucket] = aws.s3.list_buckets()["Buckets"]
    name = bucket["Name"].removesuffix("-mirror")
    assert f"CLEAN={name}" in result.stdout.split("may be billed")[1]
    trial(f"--account={ACCOUNT}", "--jobs=mirror", f"--clean={name}").wait().expect(0)
    assert aws.s3.list_buckets()["Buckets"] == []

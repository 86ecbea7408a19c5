"""The trial itself, run against the emulator."""

import json
import signal
import sys

import pytest

from support import faults
from support.eks import inventory
from support.sealed import ACCOUNT, REGION, ROOT
from support.settle import Run


@pytest.fixture
def trial(settle, emulator):
    emulator.configure(s3_keeps_multipart_crc=True)
    env = settle.env | {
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
        **inventory(aws),
        "vpcs": [vpc["VpcId"] for vpc in aws.ec2.describe_vpcs()["Vpcs"]],
        "gateways": aws.ec2.describe_internet_gateways()["InternetGateways"],
        "roles": aws.iam.list_roles()["Roles"],
        "buckets": aws.s3.list_buckets()["Buckets"],
        "emr": aws.emr.list_clusters(ClusterStates=active)["Clusters"],
    }


def test_every_job_passes_and_nothing_is_left(trial, proxy, aws):
    aws.s3.create_bucket(Bucket="settle-trial-of-another")
    # The emulator's public parameter names an image that it does not have.
    image = aws.ec2.register_image(Name="linux", RootDeviceName="/dev/xvda")["ImageId"]
    proxy.inject(faults.reply(200, json.dumps({"Parameter": {"Value": image}})), "GetParameter")
    before = everything(aws)

    result = trial(f"--account={ACCOUNT}", "--grace=0").wait(timeout=240).expect(0)

    assert "s3: passed\nec2: passed\nemr: passed\neks: passed" in result.stdout
    assert "$0." in result.stdout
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


def test_a_cleanup_that_failed_says_how_to_finish_it(trial, proxy, aws):
    proxy.inject(faults.DENY, "DeleteBucket", times=1)

    result = trial(f"--account={ACCOUNT}", "--jobs=s3").wait().expect(1)

    [bucket] = aws.s3.list_buckets()["Buckets"]
    assert f"CLEAN={bucket['Name']}" in result.stdout.split("may be billed")[1]
    trial(f"--account={ACCOUNT}", "--jobs=s3", f"--clean={bucket['Name']}").wait().expect(0)
    assert aws.s3.list_buckets()["Buckets"] == []

"""The jobs: settle acts, and boto3 checks what it reported."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from botocore.exceptions import BotoCoreError, ClientError

from aws import eks_jobs, emr_jobs, s3_jobs, serverless_job
from aws.account import TAG, Account, until
from aws.scaffold import Scaffold

IMAGE_PARAMETER = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"


def ec2(account: Account, scaffold: Scaffold) -> None:
    tagged = [{"Name": "tag:settle:launch", "Values": [account.name]}]

    def states() -> dict[str, str]:
        instances = account.find("ec2", "describe_instances", "Reservations[].Instances[]", Filters=tagged)
        return {instance["InstanceId"]: instance["State"]["Name"] for instance in instances}

    image = account.client("ssm").get_parameter(Name=IMAGE_PARAMETER)["Parameter"]["Value"]
    launch = ["ec2", "launch", account.name, f"--image={image}", f"--subnets={','.join(scaffold.subnets)}"]
    launch += ["--instance-types=t3.micro,t3.small", "--temporary-security-group", "--no-public-ip"]
    launch += ["--on-demand-fallback", "--ttl=1h", f"--tag={TAG}={account.name}"]
    for _ in range(2):
        [instance] = account.settle(*launch).targets("ec2:instance")
        assert until(states, "the instance to be listed") == {instance["id"]: "running"}, states()
    account.settle(*launch, "--count=2", code=1)
    # The instance has no role and no way out, so its agent never comes online. A refused call would be exit 1 or 4.
    unready = account.settle(*launch, "--wait-only", "--wait-for=ssm", "--timeout=3s", code=3).target(instance["id"])
    assert "ssm has not passed" in unready["error"]["message"], unready

    account.settle("ec2", "teardown", account.name)
    assert set(states().values()) <= {"terminated"}, states()
    account.settle("ec2", "run", *launch[2:], "--wait-for=status-checks", "--", "true")
    assert set(states().values()) <= {"terminated"}, states()
    assert not account.find("ec2", "describe_launch_templates", "LaunchTemplates[]", Filters=tagged)
    assert not account.find("ec2", "describe_security_groups", "SecurityGroups[]", Filters=tagged)


def regions(account: Account, _: Scaffold) -> None:
    """Only reads. A policy may deny a region, and one may be down, so boto3 says which can be searched."""
    enabled = [region["RegionName"] for region in account.client("ec2").describe_regions()["Regions"]]
    disabled = [region for region in account.known_regions("emr") if region not in enabled]

    def answers(service: str, region: str) -> bool:
        try:
            account.client(service, region).list_clusters()
        except (BotoCoreError, ClientError):
            return False
        return True

    for service, verb in (("emr", "terminate"), ("eks", "teardown")):
        sweep = [service, verb, f"--match-name={account.name}-absent", "--dry-run"]
        unsearched = {each["region"] for each in account.settle(*sweep, "--regions=all", code=None).targets()}
        assert unsearched == {region for region in enabled if not answers(service, region)}, unsearched
        for region in disabled[:1]:
            report = account.settle(*sweep, f"--regions={account.region},{region}", code=4)
            assert report.target()["region"] == region, "a region that is not enabled passed for empty"

    # A sweep asks as far back as its oldest cluster, and takes a reply without the list for no answer.
    runs = account.client("emr").list_notebook_executions(From=datetime.now(UTC) - timedelta(days=3650))
    assert "NotebookExecutions" in runs, runs


@dataclass(frozen=True)
class Job:
    run: Callable[[Account, Scaffold], None]
    billed: str


ONE_EMR_NODE = "one m5.xlarge EMR node for about 15 minutes: about $0.07"

JOBS = {
    "regions": Job(regions, "a few listings in each region: free"),
    "s3": Job(s3_jobs.upload, "12 MiB in a new bucket and about 100 requests: under $0.01"),
    "get": Job(s3_jobs.download, "13 MiB in a new bucket, fetched twice, and about 40 requests: under $0.01"),
    "unversioned": Job(s3_jobs.unversioned, "two new buckets and about 50 requests: under $0.01"),
    "mirror": Job(s3_jobs.mirror, "a new bucket and about 50 requests: under $0.01"),
    "sse-c": Job(s3_jobs.customer_key, "6 MiB in a new bucket and about 30 requests: under $0.01"),
    "lock": Job(s3_jobs.lock, "6 MiB in a new bucket and about 30 requests: under $0.01"),
    "ec2": Job(ec2, "one t3.micro or t3.small, twice, for about 10 minutes in all: under $0.01"),
    "emr": Job(emr_jobs.terminate, ONE_EMR_NODE),
    "emr-groups": Job(emr_jobs.security_groups, ONE_EMR_NODE),
    "emr-state": Job(emr_jobs.terraform_state, ONE_EMR_NODE),
    "serverless": Job(serverless_job.run, "two EMR Serverless workers for about 3 minutes: about $0.01"),
    "eks": Job(eks_jobs.cluster, "an EKS control plane and one t3.small for about 30 minutes: about $0.07"),
    "eks-state": Job(eks_jobs.terraform_state, "an EKS control plane for about 20 minutes: about $0.04"),
    "vpc": Job(eks_jobs.vpc, "a control plane, a NAT gateway, a load balancer and an endpoint: about $0.13"),
    "stacks": Job(eks_jobs.stacks, "an EKS control plane for about 25 minutes: about $0.04"),
}

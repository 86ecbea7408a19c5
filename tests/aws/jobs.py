"""One job for each service: settle acts, and boto3 checks what it reported."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from aws.account import TAG, Account, despite, until
from aws.scaffold import FOR_EMR, Scaffold

MIB = 1 << 20
IMAGE_PARAMETER = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"


def s3(account: Account, _: Scaffold) -> None:
    client, bucket = account.client("s3"), account.name
    place = (
        {} if account.region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": account.region}}
    )
    client.create_bucket(Bucket=bucket, **place)
    despite(
        "NoSuchBucket",
        lambda: client.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"}),
    )
    files = {"empty": b"", "a b+c é.txt": b"text", "parts.bin": os.urandom(6 * MIB)}
    stream = os.urandom(6 * MIB)
    # A bucket may answer 404 for 15 minutes after versioning is first turned on.
    put = ["s3", "put", "--part-size=5MiB", "--require-read-back", "--stall-timeout=16m"]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        account.settle(*put, "--recursive", folder, f"s3://{bucket}/")
        again = account.settle(*put, "--recursive", folder, f"s3://{bucket}/")
        assert not any(target["changed"] for target in again.targets()), "the rerun sent something"
        account.settle(*put, "--no-overwrite", f"{folder}/empty", f"s3://{bucket}/parts.bin", code=1)
    account.settle(*put, "-", f"s3://{bucket}/stream.bin", stdin=stream)

    expected = files | {"stream.bin": stream}
    versions = account.find("s3", "list_object_versions", "Versions[].Key", Bucket=bucket)
    assert sorted(versions) == sorted(expected), f"each key should have one version: {versions}"
    for key, content in expected.items():
        assert client.get_object(Bucket=bucket, Key=key)["Body"].read() == content, f"{key} has other bytes"
    assert not client.list_multipart_uploads(Bucket=bucket).get("Uploads"), "parts were left behind"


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

    account.settle("ec2", "teardown", account.name)
    assert set(states().values()) <= {"terminated"}, states()
    assert not account.find("ec2", "describe_launch_templates", "LaunchTemplates[]", Filters=tagged)
    assert not account.find("ec2", "describe_security_groups", "SecurityGroups[]", Filters=tagged)


def emr(account: Account, scaffold: Scaffold) -> None:
    client = account.client("emr")
    request = {
        "Name": account.name,
        "ReleaseLabel": "emr-7.5.0",
        "Tags": [{"Key": TAG, "Value": account.name}, FOR_EMR],
        "AutoTerminationPolicy": {"IdleTimeout": 1800},
        **scaffold.emr_roles(),
        "Instances": {
            "MasterInstanceType": "m5.xlarge",
            "InstanceCount": 1,
            "Ec2SubnetId": scaffold.subnets[0],
            "KeepJobFlowAliveWhenNoSteps": True,
            "TerminationProtected": True,
        },
    }
    cluster = despite("ValidationException", lambda: client.run_job_flow(**request))["JobFlowId"]

    def status() -> dict[str, str]:
        return dict(client.describe_cluster(ClusterId=cluster)["Cluster"]["Status"])

    until(lambda: status()["State"] not in ("STARTING", "BOOTSTRAPPING", "RUNNING"), "the EMR cluster to start")
    assert status()["State"] == "WAITING", f"the cluster did not start: {status()}"

    assert account.settle("emr", "terminate", "j-0000000000000", code=1).target()["error"]["code"] == "NotFound"
    account.settle("emr", "terminate", cluster, code=1)
    assert status()["State"] == "WAITING", "a protected cluster was terminated"
    account.settle("emr", "terminate", cluster, "--disable-protection", "--drain")
    assert status()["State"] == "TERMINATED", status()
    assert account.settle("emr", "terminate", cluster).target()["changed"] is False


def eks(account: Account, scaffold: Scaffold) -> None:
    client, name = account.client("eks"), account.name
    cluster_role = scaffold.role("eks", "eks", "AmazonEKSClusterPolicy")
    node_policies = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
    node_role = scaffold.role("eks-node", "ec2", *node_policies)
    cluster = {"name": name, "roleArn": cluster_role, "resourcesVpcConfig": {"subnetIds": scaffold.subnets}}
    arn = despite("InvalidParameterException", lambda: client.create_cluster(**cluster))["cluster"]["arn"]
    client.get_waiter("cluster_active").wait(name=name)
    nodes = {"clusterName": name, "nodegroupName": "nodes"}
    size = {"minSize": 1, "maxSize": 1, "desiredSize": 1}
    client.create_nodegroup(
        **nodes, nodeRole=node_role, subnets=scaffold.subnets, instanceTypes=["t3.small"], scalingConfig=size
    )
    client.get_waiter("nodegroup_active").wait(**nodes)

    def marked_group(mark: str) -> str:
        tags = [{"ResourceType": "security-group", "Tags": [{"Key": f"kubernetes.io/cluster/{name}", "Value": mark}]}]
        group = {"GroupName": f"{name}-{mark}", "Description": mark, "VpcId": scaffold.vpc, "TagSpecifications": tags}
        return str(account.client("ec2").create_security_group(**group)["GroupId"])

    def groups() -> set[str]:
        marked = [{"Name": "tag-key", "Values": [f"kubernetes.io/cluster/{name}"]}]
        return set(account.find("ec2", "describe_security_groups", "SecurityGroups[].GroupId", Filters=marked))

    owned, shared = marked_group("owned"), marked_group("shared")
    until(lambda: {owned, shared} <= groups(), "the groups to be listed")

    plan = account.settle("eks", "teardown", name, "--dry-run")
    assert plan.target(owned)["status"] == "planned"
    account.settle("eks", "teardown", name, "--yes")
    assert name not in account.find("eks", "list_clusters", "clusters[]"), "the cluster is still there"
    assert groups() == {shared}, f"only the shared group should remain: {groups()}"
    account.settle("eks", "teardown", arn, "--yes")


@dataclass(frozen=True)
class Job:
    run: Callable[[Account, Scaffold], None]
    billed: str


JOBS = {
    "s3": Job(s3, "12 MiB in a new bucket and about 50 requests: under $0.01"),
    "ec2": Job(ec2, "one t3.micro or t3.small for about 3 minutes: under $0.01"),
    "emr": Job(emr, "one m5.xlarge EMR node for about 15 minutes: about $0.07"),
    "eks": Job(eks, "an EKS control plane and one t3.small for about 30 minutes: about $0.07"),
}

"""The jobs of `emr terminate`, each with a cluster of its own."""

from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from aws.account import TAG, Account, despite, until
from aws.scaffold import FOR_EMR, Scaffold
from support.states import FROM_STDIN, resource, state

GROUP = "ec2:security-group"


def described(account: Account, cluster: str) -> dict[str, Any]:
    return dict(account.client("emr").describe_cluster(ClusterId=cluster)["Cluster"])


def status(account: Account, cluster: str) -> dict[str, Any]:
    return dict(described(account, cluster)["Status"])


def start(account: Account, scaffold: Scaffold, protected: bool = False) -> str:
    """Returns the cluster's id once it waits for work."""
    client = account.client("emr")
    request = {
        "Name": account.name,
        "ReleaseLabel": "emr-7.5.0",
        "Tags": [{"Key": TAG, "Value": account.name}, FOR_EMR],
        "AutoTerminationPolicy": {"IdleTimeout": 1800},
        **scaffold.emr_roles,
        "Instances": {
            "MasterInstanceType": "m5.xlarge",
            "InstanceCount": 1,
            "Ec2SubnetId": scaffold.subnets[0],
            "KeepJobFlowAliveWhenNoSteps": True,
            "TerminationProtected": protected,
        },
    }
    cluster = despite("ValidationException", lambda: client.run_job_flow(**request))["JobFlowId"]
    starting = ("STARTING", "BOOTSTRAPPING", "RUNNING")
    until(lambda: status(account, cluster)["State"] not in starting, "the EMR cluster to start")
    assert status(account, cluster)["State"] == "WAITING", f"the cluster did not start: {status(account, cluster)}"
    return str(cluster)


def groups_in(account: Account, vpc: str, name: str = "*") -> set[str]:
    filters = [{"Name": "vpc-id", "Values": [vpc]}, {"Name": "group-name", "Values": [name]}]
    return set(account.find("ec2", "describe_security_groups", "SecurityGroups[].GroupId", Filters=filters))


def groups_of_emr(account: Account, vpc: str) -> set[str]:
    groups = groups_in(account, vpc, "ElasticMapReduce-*")
    assert groups, "EMR made no security group"
    return groups


def has_yarn_samples(account: Account, cluster: str) -> bool:
    """settle would take a wrong name of a metric or a dimension for a cluster with no samples."""
    now = datetime.now(UTC)
    query = {"Namespace": "AWS/ElasticMapReduce", "Dimensions": [{"Name": "JobFlowId", "Value": cluster}]}
    window = {"StartTime": now - timedelta(hours=1), "EndTime": now + timedelta(minutes=5), "Period": 300}
    samples = partial(account.client("cloudwatch").get_metric_statistics, **query, **window, Statistics=["Maximum"])
    return all(samples(MetricName=name)["Datapoints"] for name in ("IsIdle", "AppsRunning", "AppsPending"))


def terminate(account: Account, scaffold: Scaffold) -> None:
    cluster = start(account, scaffold, protected=True)

    assert account.settle("emr", "terminate", "j-0000000000000", code=1).target()["error"]["code"] == "NotFound"
    sweep = ["emr", "terminate", f"--match-name={account.name}", "--disable-protection", "--dry-run"]
    assert account.settle(*sweep).target(cluster)["status"] == "planned"
    assert account.settle(*sweep, "--idle-for=1h").target(cluster)["reason"].startswith("idle for")
    until(lambda: has_yarn_samples(account, cluster), "YARN's samples in CloudWatch")
    account.settle("emr", "terminate", cluster, code=1)
    assert status(account, cluster)["State"] == "WAITING", "a protected cluster was terminated"
    account.settle("emr", "terminate", cluster, "--disable-protection", "--drain")
    assert status(account, cluster)["State"] == "TERMINATED", status(account, cluster)
    assert account.settle("emr", "terminate", cluster).target()["changed"] is False


def security_groups(account: Account, scaffold: Scaffold) -> None:
    """Deletes the groups in a rerun, when only an ended cluster names them."""
    lookalike = {"GroupName": f"{account.name}-ElasticMapReduce-master", "Description": "not made by EMR"}
    account.client("ec2").create_security_group(**lookalike, VpcId=scaffold.vpc)
    cluster = start(account, scaffold)
    made, before = groups_of_emr(account, scaffold.vpc), groups_in(account, scaffold.vpc)
    delete = ["emr", "terminate", cluster, "--delete-security-groups"]

    planned = account.settle(*delete, "--dry-run").statuses(GROUP)
    assert planned == dict.fromkeys(made, "planned"), planned
    remains = account.settle("emr", "terminate", cluster)["remains"]
    assert {each["id"] for each in remains} == made, f"EMR's groups are not listed: {remains}"
    assert groups_in(account, scaffold.vpc) == before, "a group went without the flag"
    account.settle(*delete)
    assert groups_in(account, scaffold.vpc) == before - made, "just EMR's groups should have gone"
    assert not any(target["changed"] for target in account.settle(*delete).targets())


def terraform_state(account: Account, scaffold: Scaffold) -> None:
    """Ends the cluster and deletes its groups in one run, while its interfaces may still hold them."""
    cluster = start(account, scaffold)
    made, before = groups_of_emr(account, scaffold.vpc), groups_in(account, scaffold.vpc)
    attributes = {"id": cluster, "arn": described(account, cluster)["ClusterArn"]}
    managed = resource("aws_emr_cluster", "etl", **attributes)
    way_out = ["emr", "terminate", *FROM_STDIN, "--delete-security-groups", "--yes"]

    account.settle(*way_out, stdin=state(resource("aws_emr_cluster", "etl", "data", **attributes)))
    assert status(account, cluster)["State"] == "WAITING", "the cluster of a data source was terminated"
    with_groups = state(managed, *(resource("aws_security_group", group, id=group) for group in made))
    planned = account.settle(*way_out, "--dry-run", stdin=with_groups).statuses()
    assert planned == {cluster: "planned"}, f"groups that the state manages are Terraform's: {planned}"
    account.settle(*way_out, stdin=state(managed))
    assert status(account, cluster)["State"] == "TERMINATED", status(account, cluster)
    assert groups_in(account, scaffold.vpc) == before - made, "just EMR's groups should have gone"
    account.settle(*way_out, stdin=state(managed))

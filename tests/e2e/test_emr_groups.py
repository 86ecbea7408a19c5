"""`emr terminate` and the security groups that EMR made."""

import shlex
import signal

import pytest

from support import faults
from support.eks import Leftovers
from support.emulator import NEVER
from support.states import FROM_STDIN, emr_resource, resource, state

GROUP = "ec2:security-group"
DELETE = "--delete-security-groups"
ROLES = ("EmrManagedMasterSecurityGroup", "EmrManagedSlaveSecurityGroup", "ServiceAccessSecurityGroup")


@pytest.fixture
def create(emulator, aws, clusters, network):
    """Makes a cluster in the network, for which EMR makes or finds its groups."""
    emulator.configure(emr_makes_groups=True)

    def create(name="etl", subnet=network.subnets[0], **instances):
        instances |= {"KeepJobFlowAliveWhenNoSteps": True, "Ec2SubnetId": subnet}
        return aws.emr.run_job_flow(Name=name, ReleaseLabel="emr-7.5.0", Instances=instances)["JobFlowId"]

    return create


@pytest.fixture
def others(emulator, network):
    return Leftovers(emulator, network)


def groups_of(aws, cluster):
    attributes = aws.emr.describe_cluster(ClusterId=cluster)["Cluster"]["Ec2InstanceAttributes"]
    return [attributes[role] for role in ROLES]


def printed_rerun(text):
    return shlex.split(text[text.index("settle emr terminate") :].splitlines()[0])[1:]


def ec2_writes(proxy):
    return [call for call in proxy.writes() if call.service == "ec2"]


def test_the_hint_of_what_remains_frees_the_vpc(settle, aws, network, create):
    cluster = create()

    remains = settle.report("emr", "terminate", cluster)["remains"]

    assert sorted(each["id"] for each in remains) == sorted(groups_of(aws, cluster)) == network.everything()

    report = settle.report(*printed_rerun(remains[0]["hint"]))

    assert report.statuses(GROUP) == dict.fromkeys(groups_of(aws, cluster), "confirmed")
    assert (report["remains"], network.everything()) == ([], [])


def test_no_rule_is_revoked_before_the_end_and_an_interrupted_sweep_prints_its_rerun(
    settle, proxy, emulator, network, create
):
    emulator.configure(emr_termination_seconds=NEVER)
    cluster = create()
    run = settle.start("emr", "terminate", "--match-name=etl", "--include-busy", DELETE, "--yes", "--output=json")
    run.wait_for_stderr("TERMINATING")

    report = run.stop(signal.SIGINT).report(130)

    assert ec2_writes(proxy) == []
    emulator.skip_ahead()
    rerun = printed_rerun(report.target(cluster)["error"]["hint"])
    assert cluster in rerun
    settle.report(*rerun)
    assert network.everything() == []


def test_a_sweep_that_may_not_search_prints_the_rerun_by_id(settle, proxy, clusters, create):
    cluster = create()
    proxy.inject(faults.DENY, "ec2:*")

    result = settle.run("emr", "terminate", "--match-name=etl", "--include-busy", DELETE, "--yes").expect(4)

    assert clusters.state(cluster) == "TERMINATED"
    assert f"settle emr terminate {cluster} {DELETE}" in " ".join((result.stdout + result.stderr).split())


def test_an_outage_of_ec2_holds_up_no_cluster(settle, proxy, clusters, network, create):
    cluster = create()
    outage = proxy.inject(faults.error(503, "Unavailable"), "ec2:*")

    run = settle.start("emr", "terminate", cluster, DELETE)
    proxy.wait_for_calls("TerminateJobFlows")
    outage.release()

    run.wait().expect(0)
    assert (clusters.state(cluster), network.everything()) == ("TERMINATED", [])


def test_lost_replies_change_nothing(settle, proxy, network, create):
    cluster = create()
    lost = [proxy.inject(faults.LOST_REPLY, action, times=1) for action in ("Revoke*", "DeleteSecurityGroup")]

    settle.report("emr", "terminate", cluster, DELETE)

    assert all(rule.hits for rule in lost)
    assert network.everything() == []


def test_a_plan_lists_them_and_needs_the_flag_again(settle, proxy, aws, network, create, tmp_path):
    cluster = create()
    plan = settle.run("emr", "terminate", cluster, DELETE, "--dry-run", "--output=json")
    (tmp_path / "plan.json").write_text(plan.stdout)

    assert plan.report().statuses(GROUP) == dict.fromkeys(groups_of(aws, cluster), "planned")
    assert DELETE in settle.usage_error("emr", "terminate", cluster, "--plan=plan.json")
    assert proxy.writes() == []

    for _ in range(2):
        report = settle.report("emr", "terminate", cluster, DELETE, "--plan=plan.json")
        assert (set(report.statuses().values()), network.everything()) == ({"confirmed"}, [])


def test_a_cluster_that_refuses_to_end_keeps_the_groups_that_it_shares(settle, proxy, clusters, network, create):
    ending, protected = create(), create(TerminationProtected=True)
    before = network.groups()

    report = settle.report("emr", "terminate", ending, protected, DELETE, code=1)

    assert clusters.states() == {ending: "TERMINATED", protected: "WAITING"}
    assert {group["status"] for group in report.targets(GROUP)} == {"kept"}
    assert all(protected in group["reason"] for group in report.targets(GROUP))
    assert (ec2_writes(proxy), network.groups()) == ([], before)


def test_a_cluster_that_starts_during_the_wait_keeps_them(settle, proxy, emulator, create):
    emulator.configure(emr_termination_seconds=NEVER)
    run = settle.start("emr", "terminate", create(), DELETE, "--output=json")
    run.wait_for_stderr("TERMINATING")
    newcomer = create()
    emulator.skip_ahead()

    report = run.wait().report()

    assert [newcomer in group["reason"] for group in report.targets(GROUP)] == [True] * 3
    assert ec2_writes(proxy) == []


def test_a_cluster_too_new_to_be_described_keeps_them(settle, proxy, create):
    ending, newcomer = create(), create()
    unknown = faults.error(400, "InvalidRequestException", f"Cluster id '{newcomer}' is not valid.")
    lag = proxy.inject(unknown, "DescribeCluster", contains=newcomer)

    settle.report("emr", "terminate", ending, DELETE)

    assert lag.hits > 0
    assert ec2_writes(proxy) == []


def test_a_starting_cluster_keeps_a_group_that_it_has_as_an_additional_one(settle, aws, clusters, network, create):
    ending = create()
    master = groups_of(aws, ending)[0]
    own = {role: network.security_group(role) for role in ROLES}
    clusters.change(create(AdditionalMasterSecurityGroups=[master], **own), state="STARTING")

    report = settle.report("emr", "terminate", ending, DELETE)

    assert report.target(master)["status"] == "kept"
    assert master in network.everything()


def test_an_interface_keeps_its_group_and_those_that_its_rules_name(settle, proxy, aws, create, others):
    cluster = create()
    master, slave, _ = groups_of(aws, cluster)
    interface = others.interface([slave], tags={})

    report = settle.report("emr", "terminate", cluster, DELETE, "--grace=1s")

    assert interface in report.target(slave)["reason"]
    assert report.target(master)["status"] == "kept"
    assert not {master, slave} & {call.params.get("GroupId") for call in ec2_writes(proxy)}


def test_a_foreign_rule_stands_until_its_owner_revokes_it(settle, proxy, aws, network, create, others):
    cluster, database = create(), network.security_group("database")
    slave = groups_of(aws, cluster)[1]
    others.allow(database, slave, port=5432)

    error = settle.report("emr", "terminate", cluster, DELETE, code=1).target(slave)["error"]

    assert (error["code"], database in error["message"]) == ("GroupInUse", True)
    assert not {database, slave} & {call.params.get("GroupId") for call in ec2_writes(proxy)}

    aws.ec2.delete_security_group(GroupId=database)
    settle.report(*printed_rerun(error["hint"]))
    assert network.everything() == []


def test_groups_that_the_state_manages_are_left_to_terraform(settle, proxy, aws, create):
    cluster = create()
    groups = [resource("aws_security_group", group, id=group) for group in groups_of(aws, cluster)]

    report = settle.report(
        "emr", "terminate", *FROM_STDIN, DELETE, "--yes", stdin=state(emr_resource(cluster), *groups)
    )

    assert (report.statuses(), report["remains"], ec2_writes(proxy)) == ({cluster: "confirmed"}, [], [])


def test_a_users_group_with_the_name_of_emrs_stays(settle, proxy, network, create):
    names = ("ElasticMapReduce-Master-Private", "ElasticMapReduce-Slave-Private", "ElasticMapReduce-ServiceAccess")
    cluster = create(**{role: network.security_group(name) for role, name in zip(ROLES, names, strict=True)})

    report = settle.report("emr", "terminate", cluster, DELETE)

    assert (report.statuses(), ec2_writes(proxy)) == ({cluster: "confirmed"}, [])

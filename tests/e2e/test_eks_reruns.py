"""`eks teardown` after a crash, after the control plane has gone, and when the name is used again."""

from support import faults
from support.ec2 import Network
from support.eks import Cluster, Leftovers, inventory
from support.eks_fixtures import *  # noqa: F403


def kill_after(action, settle, proxy, *arguments):
    """Kills a run once AWS has carried out `action`, before the reply arrives."""
    hold = proxy.inject(faults.applied(faults.HOLD), action)
    run = settle.start(*arguments, "--skip-kubernetes")
    hold.wait_held()
    run.stop()
    hold.release()


def test_one_crash_after_another(settle, proxy, aws, emulator, network, tmp_path_factory):
    empty = inventory(aws)
    cluster = Cluster(emulator, network).live_in()
    emulator.configure(eks_deletion_seconds=0, elb_release_seconds=0)
    command = (*cluster.teardown, "--delete-volumes", "--delete-logs")

    for action in ("CreateTags", "DeleteNodegroup", "RemoveRoleFromInstanceProfile", "DeleteCluster"):
        kill_after(action, settle, proxy, *command)
        settle.env["HOME"] = str(tmp_path_factory.mktemp("another-machine"))
    emulator.skip_ahead()
    assert cluster.name not in inventory(aws)
    settle.report(*command)

    assert inventory(aws) == empty


def test_once_nothing_is_left_a_rerun_needs_the_arn(settle, proxy, emulator, cluster):
    kill_after("DeleteCluster", settle, proxy, *cluster.teardown)
    emulator.skip_ahead()
    writes = len(proxy.writes())

    settle.report(*cluster.teardown, code=1)
    report = settle.report("eks", "teardown", cluster.arn, "--yes")

    assert report.target(cluster.name)["changed"] is False
    assert len(proxy.writes()) == writes


def test_a_rerun_by_arn_deletes_a_log_group_that_was_made_anew(settle, proxy, aws, emulator, cluster):
    kill_after("DeleteCluster", settle, proxy, *cluster.teardown, "--delete-logs")
    logs = cluster.log_group()
    emulator.skip_ahead()

    settle.report("eks", "teardown", cluster.arn, "--yes", "--delete-logs")

    assert logs not in inventory(aws)


def test_a_rerun_sweeps_only_the_vpc_that_its_tag_shows(settle, proxy, aws, emulator, network):
    namesake = Leftovers(emulator, Network(aws))
    namesake.balancer([namesake.security_group()])
    before = inventory(aws)
    cluster = Cluster(emulator, network)
    group = cluster.security_group()
    kill_after("DeleteCluster", settle, proxy, *cluster.teardown)
    emulator.skip_ahead()
    assert f"{cluster.arn}@" in inventory(aws)[group]
    cluster.instance([group])

    settle.report(*cluster.teardown)

    assert inventory(aws) == before


def test_orphans_are_listed_until_someone_vouches_for_their_vpc(settle, proxy, aws, emulator, network):
    namesake = Leftovers(emulator, Network(aws))
    namesake.instance([namesake.security_group()])
    before = inventory(aws)
    cluster = Cluster(emulator, network)
    cluster.balancer([cluster.security_group()], cluster.target_group())
    cluster.interface([cluster.group])
    cluster.delete_control_plane()

    for name in (cluster.name, cluster.arn):
        report = settle.report("eks", "teardown", name, "--yes", "--missing-ok", code=1)
        assert {target["id"] for target in report.targets()} >= cluster.owned
        assert "--orphans" in str(report.errors()) and network.vpc in str(report)
    assert proxy.writes() == []

    settle.report(*cluster.teardown, "--orphans", "--vpc-id", network.vpc)

    assert inventory(aws) == before


def test_orphans_cannot_point_a_live_cluster_at_another_vpc(settle, aws, emulator, cluster):
    namesake = Leftovers(emulator, Network(aws))
    group = namesake.security_group()

    settle.report(*cluster.teardown, "--orphans", "--vpc-id", namesake.network.vpc, code=1)

    assert {group, cluster.name} <= set(inventory(aws))


def test_a_cluster_that_is_made_again_meanwhile_is_left_alone(settle, proxy, aws, emulator, network, cluster):
    # Clusters are told apart by the second of their creation, and the emulator can make two in one.
    emulator.control("eks_age", name=cluster.name, seconds=60)
    hold = proxy.inject(faults.applied(faults.HOLD), "DeleteCluster", times=1)
    run = settle.start(*cluster.teardown, "--skip-kubernetes", "--output=json")
    hold.wait_held()
    emulator.skip_ahead()
    successor = Cluster(emulator, network)
    successor.nodegroup()
    successor.balancer([successor.security_group()])
    before = inventory(aws)
    hold.release()

    report = run.wait().report(1)

    assert inventory(aws) == before
    assert len(proxy.calls("DeleteCluster")) == 1
    assert "new" in str(report.errors())


def test_wait_only_confirms_what_something_else_deleted(settle, proxy, aws, cluster):
    group = cluster.security_group()
    check = ("eks", "teardown", cluster.name, "--wait-only")
    assert settle.report(*check, "--timeout=0", code=3).target(group)["status"] == "unconfirmed"

    run = settle.start(*check, "--output=json")
    # A state is printed only once every listing of the first search is in.
    run.wait_for_stderr(f"{cluster.name}: ACTIVE")
    cluster.delete_control_plane()
    aws.ec2.delete_security_group(GroupId=group)

    assert run.wait().report().target(group)["changed"] is False
    assert proxy.writes() == []


def test_marks_outside_the_vpc_that_was_vouched_for_are_warned_of(settle, proxy, emulator, network):
    leftovers = Leftovers(emulator, network)
    leftovers.instance()

    report = settle.report("eks", "teardown", leftovers.arn, "--yes", "--orphans", "--vpc-id=vpc-0123456789abcdef0")

    [warning] = report.warnings()
    assert (warning["code"], network.vpc in warning["message"], proxy.writes()) == ("MarkedElsewhere", True, [])


def test_a_rerun_after_someone_else_deleted_the_cluster_warns_of_the_oidc_provider(settle, proxy, cluster):
    cluster.security_group()
    cluster.instance()
    denial = proxy.inject(faults.DENY, "TerminateInstances")
    settle.report(*cluster.teardown, code=4)
    denial.release()
    cluster.delete_control_plane()

    assert [warning["code"] for warning in settle.report(*cluster.teardown).warnings()] == ["OidcProviderUnknown"]

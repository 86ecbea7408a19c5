"""A Terraform state names the targets, and vouches for an EKS cluster that is gone."""

import pytest

from support import faults
from support.ec2 import Network
from support.eks import Cluster, Leftovers, inventory, owned_by
from support.eks_fixtures import *  # noqa: F403
from support.states import FROM_STDIN, SECRET, eks_resource, emr_resource, resource, state

TEARDOWN = ("eks", "teardown", *FROM_STDIN, "--yes", "--skip-kubernetes")
TERMINATE = ("emr", "terminate", *FROM_STDIN, "--yes")


def codes(problems):
    return {problem["code"] for problem in problems}


def test_a_busy_emr_cluster_ends_and_one_that_is_only_looked_up_stays(settle, clusters):
    busy, looked_up, stranger = clusters.create(busy=True), clusters.create(), clusters.create()
    content = state(emr_resource(busy), emr_resource(busy), emr_resource(looked_up, mode="data"))

    result = settle.run(*TERMINATE, "--verbose", stdin=content).expect(0)

    assert clusters.states() == {busy: "TERMINATED", looked_up: "WAITING", stranger: "WAITING"}
    assert result.stdout.split()[-2:] == ["terraform", "destroy"]
    assert SECRET not in result.stdout + result.stderr


def test_a_saved_plan_bounds_what_a_newer_state_names(settle, clusters, tmp_path):
    planned, added = clusters.create(), clusters.create()
    plan = settle.run(*TERMINATE, "--dry-run", "--output=json", stdin=state(emr_resource(planned))).expect(0)
    (tmp_path / "plan.json").write_text(plan.stdout)
    newer = state(emr_resource(planned), emr_resource(added))

    report = settle.report("emr", "terminate", *FROM_STDIN, "--plan=plan.json", stdin=newer, code=1)

    assert report.target(added)["error"]["code"] == "NotInPlan"
    assert clusters.state(added) == "WAITING"


def test_an_emr_cluster_with_no_arn_fails_untouched_and_the_others_end(settle, clusters):
    sound, tainted = clusters.create(), clusters.create()
    content = state(emr_resource(sound), resource("aws_emr_cluster", "half", id=tainted, arn=None))

    report = settle.report(*TERMINATE, stdin=content, code=1)

    assert report.statuses() == {sound: "confirmed", tainted: "failed"}
    assert "Name the cluster" in report.target(tainted)["error"]["hint"]
    assert clusters.states() == {sound: "TERMINATED", tainted: "WAITING"}


def test_an_eks_cluster_with_no_arn_goes_only_once_it_is_named(settle, proxy, aws, cluster):
    content = state(resource("aws_eks_cluster", "half", id="shop", name="shop", arn=None, vpc_config=[{"vpc_id": ""}]))

    refused = settle.run(*TEARDOWN, stdin=content).expect(1)

    assert "aws_eks_cluster.half" in refused.stdout + refused.stderr
    assert "terraform destroy" not in refused.stdout
    assert proxy.writes() == []

    settle.report(*TEARDOWN, "shop", stdin=content)

    assert "shop" not in inventory(aws)


@pytest.mark.parametrize("command", [TEARDOWN, TERMINATE], ids=["eks", "emr"])
def test_an_emptied_state_needs_no_region_as_the_full_one_did_not(settle, proxy, command):
    report = settle.report(*command, stdin=state(), env={"AWS_REGION": None, "AWS_DEFAULT_REGION": None})

    assert (report.targets(), codes(report.warnings()), proxy.writes()) == ([], {"NothingFound"}, [])


def test_a_state_that_is_a_second_off_spares_that_cluster_alone(settle, emulator, aws, network, cluster):
    cluster.security_group()
    before = inventory(aws)
    Cluster(emulator, network, "blog")
    content = state(eks_resource(aws, "shop", earlier_by=1), eks_resource(aws, "blog"))

    report = settle.report(*TEARDOWN, stdin=content, code=1)

    assert report.statuses("eks:cluster") == {"shop": "failed", "blog": "confirmed"}
    assert codes(report.errors()) == {"StateForAnotherCluster"}
    assert inventory(aws) == before


def test_a_live_namesake_in_another_vpc_shields_what_the_old_cluster_left(settle, proxy, emulator, aws, cluster):
    content = state(eks_resource(aws, "shop", earlier_by=60))
    cluster.volume()
    cluster.delete_control_plane()
    Cluster(emulator, Network(aws)).volume()

    report = settle.report(*TEARDOWN, "--delete-volumes", stdin=content, code=1)

    assert (codes(report.errors()), proxy.writes()) == ({"StateForAnotherCluster"}, [])


@pytest.mark.parametrize("names", [(), ("shop",)], ids=["by the state", "named"])
def test_the_state_vouches_for_what_a_deleted_cluster_left(settle, aws, cluster, names):
    content = state(eks_resource(aws, "shop"))
    cluster.balancer([cluster.security_group()], cluster.target_group())
    cluster.instance()
    cluster.volume()
    cluster.oidc_provider()
    cluster.delete_control_plane()
    others = inventory(aws).keys() - cluster.owned - cluster.data
    assert "UnvouchedLeftover" in codes(settle.report(*cluster.teardown, code=1).errors())

    report = settle.report(*TEARDOWN, *names, "--delete-volumes", stdin=content)

    assert set(report.statuses().values()) == {"confirmed"}
    assert inventory(aws).keys() <= others


def test_a_data_source_vouches_for_nothing(settle, proxy, aws, cluster):
    content = state(eks_resource(aws, "shop", mode="data"))
    cluster.security_group()
    cluster.delete_control_plane()

    report = settle.report(*TEARDOWN, "shop", stdin=content, code=1)

    assert "UnvouchedLeftover" in codes(report.errors())
    assert proxy.writes() == []


def test_a_volume_that_is_older_than_the_states_cluster_is_kept(settle, aws, cluster):
    content = state(eks_resource(aws, "shop", earlier_by=-7200))
    volume = cluster.volume()
    cluster.delete_control_plane()

    report = settle.report(*TEARDOWN, "--delete-volumes", stdin=content)

    assert report.target(volume)["status"] == "kept"
    assert volume in inventory(aws)


def test_a_namesake_in_another_vpc_keeps_all_that_has_no_vpc(settle, emulator, aws, cluster):
    content = state(eks_resource(aws, "shop"))
    group, provider = cluster.security_group(), cluster.oidc_provider()
    cluster.delete_control_plane()
    kops = Leftovers(emulator, Network(aws))
    kops.instance([kops.security_group(owned_by("shop"))], owned_by("shop"))
    unplaced = [kops.volume(), kops.launch_template(), kops.instance_profile()]
    before = inventory(aws)

    report = settle.report(*TEARDOWN, "--delete-volumes", stdin=content)

    assert {report.target(each)["status"] for each in unplaced} == {"kept"}
    assert "MarkedElsewhere" in codes(report.warnings())
    assert inventory(aws) == {each: text for each, text in before.items() if each not in (group, provider)}


def test_a_kept_kind_that_may_not_be_searched_does_not_stop_a_vouched_teardown(settle, proxy, aws, cluster):
    content = state(eks_resource(aws, "shop"))
    balancer = cluster.balancer()
    cluster.delete_control_plane()
    denial = proxy.inject(faults.DENY, "DescribeInstances")

    settle.report(*TEARDOWN, "--keep=ec2:instance", stdin=content)

    assert denial.hits > 0
    assert balancer not in inventory(aws)


@pytest.mark.parametrize(
    "command", [(*TERMINATE, "--older-than=7d"), (*TERMINATE, "--idle-for=1h"), (*TEARDOWN, "--match-name=pr-*")]
)
def test_selectors_cannot_reach_past_the_state(settle, proxy, command):
    result = settle.run(*command, stdin=state()).expect(2)

    assert ("--terraform-state or selectors" in result.stderr, proxy.calls()) == (True, [])

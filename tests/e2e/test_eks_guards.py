"""What stops `eks teardown` before its first write."""

import pytest

from support import faults
from support.eks import Cluster, inventory
from support.eks_fixtures import *  # noqa: F403
from support.sealed import ACCOUNT
from support.terminal import Terminal


def test_protection_stops_everything_until_the_flag_lifts_it(settle, proxy, aws, cluster):
    balancer, node, workers = cluster.balancer(), cluster.instance(), cluster.scaling_group()
    cluster.nodegroup()
    cluster.change(deletion_protection=True)
    protection = [{"Key": "deletion_protection.enabled", "Value": "true"}]
    aws.elbv2.modify_load_balancer_attributes(LoadBalancerArn=balancer, Attributes=protection)
    aws.ec2.modify_instance_attribute(InstanceId=node, DisableApiTermination={"Value": True})
    aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=workers, DeletionProtection="prevent-all-deletion")

    for mode in ((), ("--dry-run",)):
        refusal = settle.report(*cluster.teardown, "--skip-kubernetes", *mode, code=1)
        for protected in (cluster.name, balancer, node, workers):
            assert "--disable-protection" in refusal.target(protected)["error"]["hint"]
    assert proxy.writes() == []

    settle.report(*cluster.teardown, "--skip-kubernetes", "--disable-protection")

    assert not cluster.owned & set(inventory(aws))


def test_a_wait_is_not_failed_by_protection_that_somebody_else_may_lift(settle, cluster):
    cluster.change(deletion_protection=True)

    report = settle.report(*cluster.teardown, "--wait-only", "--timeout=1s", code=3)

    assert report.target(cluster.name)["status"] == "unconfirmed"


def test_protection_counts_on_a_node_of_a_scaling_group(settle, proxy, aws, cluster):
    cluster.scaling_group()
    [node] = cluster.network.live()
    aws.ec2.modify_instance_attribute(InstanceId=node, DisableApiTermination={"Value": True})

    settle.report(*cluster.teardown, "--skip-kubernetes", code=1)

    assert proxy.writes() == []


def test_protection_counts_on_a_node_that_did_not_inherit_the_mark(settle, proxy, aws, cluster):
    cluster.scaling_group(propagate=False)
    [node] = cluster.network.live()
    aws.ec2.modify_instance_attribute(InstanceId=node, DisableApiTermination={"Value": True})

    refused = settle.report(*cluster.teardown, code=1)

    assert (refused.target(node)["error"]["code"], proxy.writes()) == ("DeletionProtected", [])
    assert settle.report(*cluster.teardown, "--disable-protection").target(node)["status"] == "confirmed"


@pytest.mark.parametrize("protected", ["cluster", "node"])
def test_protection_that_is_set_during_the_prompt_stops_everything(settle, proxy, aws, cluster, protected):
    cluster.nodegroup(with_node=True)
    [node] = cluster.network.live()

    with Terminal(settle, "eks", "teardown", cluster.name, "--skip-kubernetes", columns=120) as terminal:
        terminal.wait_for("type its name")
        if protected == "cluster":
            cluster.change(deletion_protection=True)
        else:
            aws.ec2.modify_instance_attribute(InstanceId=node, DisableApiTermination={"Value": True})
        terminal.type(f"{cluster.name}\n")
        terminal.wait().expect(1)

    assert proxy.writes() == []


@pytest.mark.parametrize(
    ("denied", "flags"), [("DeleteCluster", []), ("DeleteNodegroup", []), ("DeleteNodegroup", ["--keep=eks:cluster"])]
)
def test_what_eks_was_to_take_along_is_not_waited_for_after_a_refusal(settle, proxy, cluster, denied, flags):
    cluster.nodegroup(with_node=True)
    proxy.inject(faults.DENY, denied)

    report = settle.report(*cluster.teardown, *flags, code=4)

    assert "unconfirmed" not in report.statuses().values()
    assert {error["code"] for error in report.errors()} == {"AccessDeniedException", "Blocked"}


def test_protection_is_lifted_from_what_a_node_group_takes_along(settle, proxy, aws, cluster):
    cluster.nodegroup(with_node=True)
    [name] = [
        group["AutoScalingGroupName"] for group in aws.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    ]
    aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, DeletionProtection="prevent-all-deletion")
    deletion = proxy.inject(faults.HOLD, "DeleteNodegroup")
    run = settle.start(*cluster.teardown, "--skip-kubernetes", "--disable-protection")

    proxy.wait_for_calls("UpdateAutoScalingGroup")
    deletion.release()

    run.wait().expect(0)


def test_a_reply_that_leaves_out_a_load_balancers_tags_is_no_all_clear(settle, proxy, aws, cluster):
    balancer = cluster.balancer()
    empty = "<DescribeTagsResponse><DescribeTagsResult><TagDescriptions/></DescribeTagsResult></DescribeTagsResponse>"
    omission = proxy.inject(faults.reply(200, empty), "DescribeTags", contains=balancer, times=1)

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--dry-run")

    assert (omission.hits, report.target(balancer)["status"]) == (1, "planned")


def test_protection_holds_in_a_state_in_which_eks_would_not_enforce_it(settle, proxy, cluster):
    cluster.change(deletion_protection=True, status="FAILED")

    settle.report(*cluster.teardown, code=1)

    assert proxy.writes() == []


def test_no_denied_search_is_an_all_clear(settle, proxy, cluster):
    cluster.live_in()
    settle.report(*cluster.teardown, "--skip-kubernetes", "--dry-run", "--delete-logs")
    searches = {(call.service, call.action) for call in proxy.calls("Describe*", "List*")}
    # These only say what remains.
    searches -= {("cloudformation", "DescribeStacks"), ("ec2", "DescribeNatGateways"), ("ec2", "DescribeVpcEndpoints")}
    assert len(searches) > 12

    for service, action in sorted(searches):
        denial = proxy.inject(faults.DENY, f"{service}:{action}")
        report = settle.report(*cluster.teardown, "--skip-kubernetes", "--delete-logs", code=4)
        assert any(f"{service}:{action}" in error["hint"] for error in report.errors()), report
        assert proxy.writes() == []
        denial.release()


def test_a_denial_of_the_last_search_is_no_success(settle, proxy, cluster):
    deletion = proxy.inject(faults.WATCH, "DeleteCluster")
    proxy.inject(faults.DENY, "DescribeTargetGroups", after=deletion)

    settle.report(*cluster.teardown, "--skip-kubernetes", code=4)


def test_a_client_exception_is_absence_only_if_it_says_so(settle, proxy, cluster):
    proxy.inject(faults.error(400, "ClientException", "The caller may not do this"), "DescribeCluster")

    result = settle.run("eks", "teardown", cluster.arn, "--yes", "--missing-ok")

    assert result.code in (1, 4), result
    assert proxy.writes() == []


def test_a_wrong_region_is_named(settle, proxy, cluster):
    report = settle.report(*cluster.teardown, "--region", "eu-west-1", code=1)

    [error] = report.errors()
    assert "eu-west-1" in error["message"] and ACCOUNT in error["message"]
    assert "--missing-ok" in error["hint"]
    assert settle.report(*cluster.teardown, "--region", "eu-west-1", "--missing-ok").warnings()
    assert proxy.writes() == []


def test_an_arn_brings_its_region_and_must_be_the_callers(settle, proxy, aws, cluster):
    settle.report("eks", "teardown", cluster.arn.replace(ACCOUNT, "9" * 12), "--yes", code=4)
    settle.report(*cluster.teardown, "--expect-account", "9" * 12, code=4)
    assert proxy.writes() == []

    settle.report("eks", "teardown", cluster.arn, "--yes", "--skip-kubernetes", env={"AWS_REGION": "eu-west-1"})

    assert cluster.name not in inventory(aws)


def test_without_a_terminal_it_needs_yes(settle, proxy, cluster):
    result = settle.run("eks", "teardown", cluster.name, "--skip-kubernetes", stdin=b"shop\n").expect(2)

    assert "--yes" in result.stderr
    assert proxy.writes() == []


def test_on_a_terminal_the_name_must_be_typed_after_the_plan(settle, proxy, aws, cluster):
    def answer(text):
        with Terminal(settle, "eks", "teardown", cluster.name, "--skip-kubernetes", columns=120) as terminal:
            terminal.wait_for(cluster.group, ACCOUNT, "type its name")
            assert proxy.writes() == []
            terminal.type(f"{text}\n")
            return terminal.wait()

    answer("yes").expect(2)
    answer(cluster.name).expect(0)

    assert cluster.name not in inventory(aws)


def test_a_long_plan_says_a_shared_reason_once_and_ends_in_totals(settle, cluster):
    templates = [cluster.launch_template() for _ in range(45)]

    with Terminal(settle, "eks", "teardown", cluster.name, "--skip-kubernetes") as terminal:
        screen = terminal.wait_for("type its name")

    assert all(template in screen for template in templates)
    assert screen.count("younger than the cluster") == 1
    assert screen.splitlines()[-2] == "In all: 48 to delete"
    assert terminal.overflowing == []


@pytest.mark.parametrize("name", ["", "shop*", "shop/web", f"arn:aws:eks:us-east-1:{ACCOUNT}:nodegroup/shop/web/1"])
def test_what_cannot_name_a_cluster_is_wrong_usage(settle, proxy, name):
    settle.run("eks", "teardown", name, "--yes").expect(2)

    assert proxy.calls() == []


def test_one_refused_cluster_does_not_stop_another(settle, aws, emulator, cluster):
    cluster.change(deletion_protection=True)
    other = Cluster(emulator, cluster.network, "search")

    report = settle.report("eks", "teardown", "shop", "search", other.arn, "--yes", "--skip-kubernetes", code=1)

    assert report.target("search")["status"] == "confirmed"
    assert (cluster.owned | other.owned) & set(inventory(aws)) == cluster.owned


def test_a_cluster_that_cannot_be_read_does_not_hold_up_another(settle, proxy, aws, emulator, cluster):
    other = Cluster(emulator, cluster.network, "search")
    outage = proxy.inject(faults.error(500, "ServerException"), "DescribeCluster", contains="shop")

    run = settle.start("eks", "teardown", "shop", "search", "--yes", "--skip-kubernetes", "--output=json")
    proxy.wait_for_calls("DeleteCluster")
    outage.release()

    assert run.wait().report().statuses("eks:cluster") == {"shop": "confirmed", "search": "confirmed"}
    assert (cluster.owned | other.owned) & set(inventory(aws)) == set()

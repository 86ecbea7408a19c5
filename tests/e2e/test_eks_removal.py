"""`eks teardown` removes every kind, in an order that AWS accepts, and reports what it saw."""

import signal

import pytest

from support import faults
from support.eks import Cluster, inventory, karpenter_mark, owned_by
from support.eks_fixtures import *  # noqa: F403
from support.emulator import NEVER
from support.waiting import wait_for

WITH_DATA = ("--delete-volumes", "--delete-logs")


def ids(report, status):
    return {target["id"] for target in report.targets() if target["status"] == status}


def test_a_lived_in_cluster_is_planned_and_then_removed(settle, proxy, aws, emulator, network):
    empty = inventory(aws)
    cluster = Cluster(emulator, network).live_in()
    emulator.configure(ec2_shutdown_seconds=0.3)
    roles = aws.iam.list_roles()["Roles"]

    plan = settle.report(*cluster.teardown, *WITH_DATA, "--dry-run")

    assert proxy.writes() == []
    assert ids(plan, "planned") >= cluster.owned | cluster.data
    assert all(plan.target(resource)["why"] for resource in cluster.owned - {cluster.name})

    report = settle.report(*cluster.teardown, *WITH_DATA)

    assert inventory(aws) == empty
    assert aws.iam.list_roles()["Roles"] == roles
    assert ids(report, "confirmed") == ids(plan, "planned")
    assert "kubernetes" in str(report.warnings()).lower(), "its endpoint refused the connection"
    writes = [call.action for call in proxy.writes()]
    assert writes[0] == "CreateTags"
    assert set(writes[writes.index("DeleteCluster") + 1 :]) <= {
        "RevokeSecurityGroupIngress",
        "DeleteSecurityGroup",
        "DeleteLogGroup",
    }
    groups = [(call.params["AutoScalingGroupName"], call.applied) for call in proxy.calls("DeleteAutoScalingGroup")]
    assert [name in cluster.owned for name, applied in groups if applied] == [True], "a node group's own is left to EKS"
    # A listing that was overtaken may show the node group's own after it has gone, so that call comes too late.
    too_late = ["DeleteAutoScalingGroup" for name, _ in groups if name not in cluster.owned][:1]
    assert [call.action for call in proxy.writes() if not call.applied] == too_late, "nothing was tried too early"


def test_every_listing_is_read_to_its_last_page(settle, aws, emulator, network):
    empty = inventory(aws)
    cluster = Cluster(emulator, network).live_in()
    cluster.nodegroup("workers")
    emulator.configure(page_size=1, eks_deletion_seconds=0, ec2_shutdown_seconds=0, elb_release_seconds=0)

    settle.report(*cluster.teardown, *WITH_DATA, "--skip-kubernetes")

    emulator.configure(page_size=None)
    assert inventory(aws) == empty


def test_tags_are_asked_for_twenty_at_a_time(settle, proxy, cluster):
    for _ in range(20):
        cluster.target_group(tags={"team": "payments"})
    owned = cluster.target_group()

    plan = settle.report(*cluster.teardown, "--dry-run", "--skip-kubernetes")

    assert plan.target(owned)["status"] == "planned"
    assert len(proxy.calls("DescribeTags")) == 2


def test_the_text_plan_says_where_what_and_why(settle, cluster):
    group, volume = cluster.security_group(), cluster.volume()

    plan = settle.run(*cluster.teardown, "--dry-run", "--skip-kubernetes").expect(0)

    for text in (cluster.arn, group, "elbv2.k8s.aws/cluster", volume, "--delete-volumes"):
        assert text in plan.stdout


def test_node_groups_go_together_and_fargate_profiles_one_at_a_time(settle, proxy, emulator, cluster):
    for name in ("a", "b"):
        cluster.nodegroup(f"nodes-{name}")
        cluster.fargate_profile(f"pods-{name}")
    emulator.configure(eks_deletion_seconds=NEVER)

    run = settle.start(*cluster.teardown, "--skip-kubernetes")
    wait_for(
        lambda: sum(call.applied for call in proxy.calls("DeleteNodegroup", "DeleteFargateProfile")) == 3,
        "three deletions",
    )
    emulator.configure(eks_deletion_seconds=0)
    emulator.skip_ahead()

    run.wait().expect(0)
    assert [call.applied for call in proxy.calls("DeleteFargateProfile")] == [True, True]


def test_server_errors_over_one_fargate_profile_do_not_hold_up_the_next(settle, proxy, aws, cluster):
    cluster.fargate_profile("broken")
    sound = cluster.fargate_profile("sound")
    errors = proxy.inject(faults.error(500, "ServerException"), "DeleteFargateProfile", contains="broken")
    run = settle.start(*cluster.teardown, "--skip-kubernetes")

    wait_for(lambda: sound not in inventory(aws), "the sound profile to go")
    errors.release()

    run.wait().expect(0)


def test_a_running_upgrade_is_waited_out(settle, proxy, aws, emulator, cluster):
    emulator.configure(eks_update_seconds=NEVER)
    emulator.control("eks_start_upgrade", name=cluster.name)

    run = settle.start(*cluster.teardown, "--skip-kubernetes")
    wait_for(lambda: len(proxy.calls("DeleteCluster", "DescribeUpdate")) >= 2, "settle to meet the update")
    assert inventory(aws)[cluster.name] == "ACTIVE"
    emulator.skip_ahead()

    run.wait().expect(0)
    assert cluster.name not in inventory(aws)


def test_what_a_controller_makes_meanwhile_is_found_by_the_last_search(settle, proxy, aws, emulator, network):
    empty = inventory(aws)
    cluster = Cluster(emulator, network)
    hold = proxy.inject(faults.HOLD, "DeleteCluster")

    run = settle.start(*cluster.teardown, "--skip-kubernetes", "--output=json")
    hold.wait_held()
    late = [cluster.instance([cluster.group]), cluster.balancer([cluster.security_group()]), cluster.launch_template()]
    hold.release()

    assert ids(run.wait().report(), "confirmed") >= set(late)
    assert inventory(aws) == empty


def test_an_interface_that_its_node_releases_late_is_waited_for(settle, aws, emulator, cluster):
    outside = cluster.security_group({"team": "network"})
    node, interface = cluster.instance([outside]), cluster.interface([outside])
    aws.ec2.attach_network_interface(NetworkInterfaceId=interface, InstanceId=node, DeviceIndex=1)
    emulator.configure(ec2_release_seconds=2)

    settle.report(*cluster.teardown, "--skip-kubernetes")

    assert interface not in inventory(aws)


def test_a_node_groups_own_nodes_need_no_mark(settle, cluster):
    cluster.nodegroup(with_node=True, marked=False)

    plan = settle.report(*cluster.teardown, "--skip-kubernetes", "--dry-run")

    assert {target["status"] for target in plan.targets()} == {"planned"}


def test_delete_failed_is_tried_again_once_its_blocker_is_gone(settle, aws, emulator, cluster):
    emulator.configure(eks_deletion_seconds=0.3)
    nodegroup = cluster.nodegroup(blocker=cluster.interface([cluster.group]))

    report = settle.report(*cluster.teardown, "--skip-kubernetes")

    assert report.target(nodegroup)["status"] == "confirmed"
    assert not cluster.owned & set(inventory(aws))


def test_delete_failed_that_stays_shows_its_issue_and_spares_the_control_plane(settle, aws, emulator, cluster):
    emulator.configure(eks_deletion_seconds=0.3)
    stuck, sound = cluster.nodegroup("stuck", blocker="PodEvictionFailure"), cluster.nodegroup("sound")

    report = settle.report(*cluster.teardown, "--skip-kubernetes", code=1)

    assert "PodEvictionFailure" in report.target(stuck)["error"]["message"]
    assert report.target(sound)["status"] == "confirmed"
    assert report.target(cluster.name)["status"] != "confirmed"
    assert inventory(aws)[cluster.name] == "ACTIVE"


def test_an_accepted_deletion_that_never_ends_is_unconfirmed(settle, emulator, cluster):
    emulator.configure(eks_deletion_seconds=NEVER)
    (settle.folder / "my state").write_text('{"version": 4, "resources": []}')
    run = settle.start(*cluster.teardown, "--skip-kubernetes", "--terraform-state=my state", "--output=json")
    run.wait_for_stderr("DELETING")

    result = run.stop(signal.SIGTERM)

    assert result.report(143).target(cluster.name)["status"] == "unconfirmed"
    assert f"settle eks teardown {cluster.arn} --skip-kubernetes --terraform-state 'my state'" in result.stdout


def test_only_rules_that_name_an_owned_group_are_revoked(settle, aws, cluster):
    database, office = cluster.security_group({"team": "data"}), cluster.security_group({"team": "it"})
    cluster.allow(database, office, 5432)
    cluster.allow(database, "10.9.0.0/16", 5432)
    wanted = inventory(aws)[database]
    owned = cluster.security_group()
    cluster.allow(database, cluster.group, 5432)
    cluster.allow(database, owned, 8080, egress=True)
    cluster.allow(owned, cluster.group)
    cluster.allow(cluster.group, owned)

    assert database in settle.run(*cluster.teardown, "--skip-kubernetes", "--dry-run").expect(0).stdout
    settle.report(*cluster.teardown, "--skip-kubernetes")

    left = inventory(aws)
    assert left[database] == wanted
    assert not cluster.owned & set(left)


def test_a_foreign_user_of_an_owned_group_is_named_and_keeps_its_access(settle, aws, cluster):
    bastion = cluster.instance([cluster.group], tags={"Name": "bastion"})
    database = cluster.security_group({"team": "data"})
    cluster.allow(database, cluster.group, 5432)
    before = inventory(aws)

    report = settle.report(*cluster.teardown, "--skip-kubernetes", code=1)

    assert bastion in report.target(cluster.group)["error"]["message"]
    left = inventory(aws)
    assert cluster.name not in left
    assert (left[bastion], left[database]) == (before[bastion], before[database])


def test_a_stopped_node_and_older_marks_are_found(settle, aws, cluster):
    stopped = cluster.instance()
    aws.ec2.stop_instances(InstanceIds=[stopped])
    marked = [
        stopped,
        cluster.instance(tags={"karpenter.sh/managed-by": "shop", "karpenter.sh/nodepool": "default"}),
        cluster.launch_template({"karpenter.k8s.aws/cluster": "shop"}),
        cluster.classic_balancer([cluster.group], {"KubernetesCluster": "shop"}),
        cluster.target_group({"ingress.k8s.aws/cluster": "shop"}),
        cluster.balancer(tags=owned_by("shop") | {"kubernetes.io/service-name": "default/tcp"}, kind="network"),
        cluster.interface(tags=owned_by("shop") | {"eks:eni:owner": "eks-vpc-resource-controller"}),
        cluster.instance_profile(karpenter_mark("shop"), path="/karpenter/us-east-1/shop/5a1e/"),
    ]

    plan = settle.report(*cluster.teardown, "--skip-kubernetes", "--dry-run")

    assert ids(plan, "planned") >= set(marked)


@pytest.mark.parametrize(
    ("tags", "stack", "advice"),
    [
        ({"aws:cloudformation:stack-name": "platform"}, "platform", "deleting the stack first"),
        ({"alpha.eksctl.io/cluster-name": "shop"}, "eksctl-shop-cluster", "--delete-stacks"),
    ],
    ids=["cloudformation", "eksctl"],
)
def test_a_stack_draws_a_warning_that_says_how_to_delete_it(settle, emulator, network, tags, stack, advice):
    cluster = Cluster(emulator, network, tags=tags)

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--dry-run")

    [warning] = [warning["message"] for warning in report.warnings() if warning["code"] == "CloudFormationStack"]
    assert stack in warning and advice in warning
    assert report.target(cluster.name)["status"] == "planned"


def test_a_connected_cluster_is_not_touched(settle, proxy, cluster):
    cluster.change(connector_config={"provider": "OTHER"}, resources_vpc_config=None, endpoint=None)
    cluster.instance()

    report = settle.report(*cluster.teardown, code=1)

    assert "aws eks deregister-cluster" in report.target(cluster.name)["error"]["hint"]
    assert proxy.writes() == []

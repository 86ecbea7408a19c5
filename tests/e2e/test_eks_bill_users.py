"""`eks teardown` spares the roles, networks and names that something else uses, and is not stopped by its own."""

import json

import pytest

from support import faults
from support.bill import Zone, eksctl_mark, host_of, whole_inventory
from support.bill_fixtures import *  # noqa: F403
from support.bill_fixtures import SHOP, apply, billing, complaints, network_of, tear_down
from support.ec2 import Network
from support.eks import Cluster, controller_mark, inventory
from support.sealed import ACCOUNT
from support.terminal import Terminal
from support.waiting import wait_for

BOTH = ("eks", "teardown", "shop", "search", "--skip-kubernetes", "--yes", "--output=json")
GROUP = "AWS::EC2::SecurityGroup"


def role_arn(name, path="/"):
    return f"arn:aws:iam::{ACCOUNT}:role{path}{name}"


def wait_for_more_looks(proxy, run):
    """Gives a run the time to do what it should not do yet."""
    enough = len(proxy.calls()) + 20
    wait_for(lambda: len(proxy.calls()) >= enough or not run.is_running, "more looks")


@pytest.mark.parametrize("tags", [{"team": "payments"}, controller_mark("shop-next")], ids=["unmarked", "next cluster"])
def test_a_load_balancer_whose_traffic_has_moved_stays_with_its_record(settle, aws, shop, tags):
    target = shop.target_group(tags)
    moved, own = shop.balancer(target=target), shop.balancer(target=shop.target_group())
    zone = Zone(aws)
    zone.alias("www", host_of(aws, moved))
    records = zone.records()

    report = tear_down(settle, f"--delete-dns={zone.id}")

    assert (report.target(moved)["status"], report.target(own)["status"]) == ("kept", "confirmed")
    assert target.split("/")[1] in report.target(moved)["reason"]
    assert inventory(aws).keys() >= {moved, target} and zone.records() == records


@pytest.mark.parametrize("user", ["cluster", "nodegroup", "fargate_profile"])
def test_a_stack_whose_role_another_cluster_runs_with_stops_every_write(settle, proxy, emulator, aws, stacks, user):
    role = role_arn(stacks.role, "/platform/")
    if user == "cluster":
        Cluster(emulator, Network(aws), "search", role=role)
    else:
        getattr(Cluster(emulator, Network(aws), "search"), user)(role=role)

    for flags in (["--dry-run"], []):
        error = tear_down(settle, "--delete-stacks", *flags, code=1).target(stacks.nodes)["error"]
        assert error["code"] == "RoleInUse" and "search" in error["message"] and stacks.role in error["message"]

    assert proxy.writes() == []


def cluster_in_ireland(aws, name, node_role):
    eks = aws.client("eks", "eu-west-1")
    subnets = [subnet["SubnetId"] for subnet in aws.client("ec2", "eu-west-1").describe_subnets()["Subnets"]][:2]
    eks.create_cluster(name=name, roleArn=role_arn("other"), resourcesVpcConfig={"subnetIds": subnets})
    eks.create_nodegroup(clusterName=name, nodegroupName="web", nodeRole=role_arn(node_role), subnets=subnets)


def test_a_role_that_a_namesake_in_another_region_runs_with_stops_every_write(settle, proxy, aws, stacks):
    cluster_in_ireland(aws, "shop", stacks.role)

    error = tear_down(settle, "--delete-stacks", code=1).target(stacks.nodes)["error"]

    assert error["code"] == "RoleInUse" and "shop/web in eu-west-1" in error["message"]
    assert proxy.writes() == []
    aws.client("eks", "eu-west-1").delete_nodegroup(clusterName="shop", nodegroupName="web")
    assert tear_down(settle, "--delete-stacks").target(stacks.nodes)["status"] == "confirmed"


def test_a_role_that_another_region_takes_up_after_the_plan_keeps_its_stack(settle, proxy, aws, stacks):
    deletion = proxy.inject(faults.HOLD, "DeleteCluster")
    run = settle.start(*SHOP, "--yes", "--output=json", "--delete-stacks")
    deletion.wait_held()
    cluster_in_ireland(aws, "search", stacks.role)
    deletion.release()

    assert run.wait().report(code=1).target(stacks.nodes)["error"]["code"] == "RoleInUse"
    assert all(stacks.nodes != call.params["StackName"] for call in proxy.calls("DeleteStack"))


@pytest.mark.parametrize("refusal", [(403, "AccessDeniedException"), (500, "ServerException")], ids=["denied", "down"])
def test_a_cluster_that_cannot_be_read_hides_no_other_of_its_region(settle, proxy, aws, stacks, refusal):
    cluster_in_ireland(aws, "payroll", "unrelated")
    cluster_in_ireland(aws, "search", stacks.role)
    proxy.inject(faults.error(*refusal), "eks:*", contains="/clusters/payroll")

    report = tear_down(settle, "--delete-stacks", "--timeout=2m", code=1)

    assert "search/web in eu-west-1" in report.target(stacks.nodes)["error"]["message"]
    assert {warning["code"] for warning in report["warnings"]} == {"NotSearched"} and proxy.writes() == []


def test_a_role_that_may_not_list_the_regions_still_deletes_the_stacks(settle, proxy, stacks):
    proxy.inject(faults.error(403, "UnauthorizedOperation"), "DescribeRegions")

    report = tear_down(settle, "--delete-stacks")

    assert report.target(stacks.nodes)["status"] == "confirmed"
    assert [warning["code"] for warning in report["warnings"]] == ["NotSearched"]


def test_a_role_is_free_if_only_its_own_cluster_or_a_longer_name_uses_it(settle, emulator, aws, shop, stacks):
    shop.nodegroup(role=role_arn(stacks.role))
    Cluster(emulator, Network(aws), "search").nodegroup(role=role_arn(f"{stacks.role}-2"))

    tear_down(settle, "--delete-stacks")

    assert not {stacks.cluster, stacks.nodes} & whole_inventory(aws).keys()


def test_the_vpcs_stack_stays_if_its_role_gains_a_user_after_the_plan(settle, proxy, emulator, aws, shop, gateways):
    aws.iam.create_role(RoleName="nodes", AssumeRolePolicyDocument="{}")
    held = gateways.resources() | {"ControlPlane": ("AWS::EKS::Cluster", "shop"), "Role": ("AWS::IAM::Role", "nodes")}
    stack = emulator.control(
        "stack_add", name="eksctl-shop-cluster", tags=eksctl_mark("shop"), age=3660, resources=held
    )
    other = Cluster(emulator, Network(aws), "search")
    slow = proxy.inject(faults.HOLD, "DeleteCluster")
    run = settle.start(*SHOP, "--yes", "--output=json", "--delete-stacks")
    slow.wait_held(1)
    other.nodegroup(role=role_arn("nodes"))
    slow.release()

    assert run.wait().report(code=1).target(str(stack))["error"]["code"] == "RoleInUse"
    assert proxy.calls("DeleteStack") == []


def test_a_role_waits_for_a_cluster_of_the_same_run(settle, proxy, emulator, aws, stacks):
    Cluster(emulator, Network(aws), "search").nodegroup(role=role_arn(stacks.role))
    slow = proxy.inject(faults.HOLD, "DeleteNodegroup")
    run = settle.start(*BOTH, "--delete-stacks")
    wait_for(lambda: proxy.calls("DeleteCluster") or not run.is_running, "shop's deletion")
    wait_for_more_looks(proxy, run)
    assert proxy.calls("DeleteStack") == []
    slow.release()

    run.wait().report()

    assert not {"shop", "search", stacks.cluster, stacks.nodes} & whole_inventory(aws).keys()


@pytest.mark.parametrize("which", ["nodes", "cluster"])
def test_a_stack_that_has_gained_a_resource_is_not_in_the_plan(settle, proxy, shop, stacks, which):
    stack = getattr(stacks, which)
    plan = settle.report(*SHOP, "--delete-stacks", "--dry-run")
    stacks.gain(stack, Archive=("AWS::EC2::Volume", shop.volume(tags={})))

    report = apply(settle, plan, "--delete-stacks", code=1)

    assert report.target(stack)["error"]["code"] == "NotInPlan"
    assert proxy.writes() == []


def test_a_stack_that_gains_a_resource_during_the_prompt_stays(settle, proxy, aws, shop, stacks):
    volume = shop.volume(tags={})
    with Terminal(settle, *SHOP, "--delete-stacks") as terminal:
        terminal.wait_for("its name")
        stacks.gain(stacks.nodes, Archive=("AWS::EC2::Volume", volume))
        terminal.type("shop\n")
        terminal.wait().expect(1)

    assert whole_inventory(aws).keys() >= {volume, stacks.nodes}
    assert proxy.calls("DeleteStack") == []


def test_users_that_have_no_attached_interface_leave_the_network_whole(
    settle, emulator, aws, shop, gateways, network_flag
):
    subnets, elsewhere = shop.network.subnets, Network(aws)
    for number in range(50):
        emulator.control("lambda_add", name=f"unrelated-{number}", subnets=elsewhere.subnets[: number % 2])
    emulator.control("lambda_add", name="nightly-report", subnets=subnets)
    emulator.control("lambda_add", name="moved-out")
    emulator.control("lambda_add", name="moved-out", version="7", subnets=subnets)
    detached = {"subnet": subnets[0], "kind": "lambda", "status": "available"}
    interface = emulator.control("ec2_attach_service", description="AWS Lambda VPC ENI-thumbnails", **detached)
    held, lent = shop.security_group(tags={}), shop.security_group(tags={})
    borrowed = elsewhere.security_group("office")
    emulator.control("stack_add", name="warehouse", resources={"Clients": (GROUP, held)})
    aws.ec2.associate_security_group_vpc(GroupId=lent, VpcId=elsewhere.vpc)
    aws.ec2.associate_security_group_vpc(GroupId=borrowed, VpcId=shop.network.vpc)
    before = whole_inventory(aws)

    plan = tear_down(settle, network_flag, "--dry-run")
    report = tear_down(settle, network_flag, "--grace=0", code=1)

    users = ("nightly-report", "moved-out", "thumbnails", "warehouse", lent, borrowed)
    for said in (str(plan.warnings()), complaints(report, "VpcInUse")):
        assert [user for user in users if user not in said] == [] and "unrelated" not in said
    after = whole_inventory(aws)
    assert all(after.get(each) == before[each] for each in (interface, held, lent, *network_of(shop, gateways)))


def test_what_a_deleted_stack_retained_is_no_ones(settle, emulator, aws, neighbours, shop, gateways):
    held = gateways.resources() | {"Clients": (GROUP, shop.security_group(tags={}))}
    emulator.control("stack_add", name="old-network", resources=held, retained=list(held))
    aws.cloudformation.delete_stack(StackName="old-network")

    tear_down(settle, f"--delete-vpc={shop.network.vpc}")

    assert whole_inventory(aws) == neighbours


def test_an_address_that_a_foreign_stack_holds_is_kept(settle, emulator, aws, neighbours, gateways, network_flag):
    address = gateways.second_nat()
    [found] = aws.ec2.describe_addresses(AllocationIds=[address])["Addresses"]
    holder = emulator.control("stack_add", name="allow-listed", resources={"IP": ("AWS::EC2::EIP", found["PublicIp"])})

    report = tear_down(settle, network_flag)

    assert whole_inventory(aws).keys() == {*neighbours, holder, address}
    assert "allow-listed" in report.target(address)["reason"]
    assert billing(report) == {address: "hourly"}


def test_what_the_clusters_stacks_hold_is_no_stranger(settle, emulator, aws, neighbours, shop, gateways, stacks):
    emulator.control("lambda_add", name="drainer", subnets=shop.network.subnets)
    stacks.gain(stacks.nodes, Drainer=("AWS::Lambda::Function", "drainer"))
    stacks.gain(
        stacks.cluster,
        Transit=("AWS::EC2::TransitGatewayAttachment", gateways.transit_attachment()),
        Vpn=("AWS::EC2::VPNGateway", gateways.vpn_gateway()),
        Shared=(GROUP, shop.security_group(tags={})),
    )

    assert "VpcInUse" not in str(tear_down(settle, "--delete-stacks", "--dry-run").warnings())
    tear_down(settle, "--delete-stacks", "--grace=0")

    assert whole_inventory(aws) == neighbours


def test_a_function_is_no_stacks_for_being_named_like_the_cluster(settle, emulator, shop, stacks):
    emulator.control("lambda_add", name="shop", subnets=shop.network.subnets)
    detached = {"subnet": shop.network.subnets[0], "kind": "lambda", "status": "available"}
    interface = emulator.control("ec2_attach_service", description="AWS Lambda VPC ENI-shop-api", **detached)

    said = str(tear_down(settle, "--delete-stacks", "--dry-run").warnings())

    assert ("lambda:function shop" in said, interface in said) == (True, True)


def test_attachments_that_no_stack_holds_are_users(settle, aws, shop, gateways, stacks):
    users = gateways.transit_attachment(), gateways.vpn_gateway()

    said = complaints(tear_down(settle, "--delete-stacks", "--grace=0", code=1), "VpcInUse")

    assert all(user in said for user in users)
    assert whole_inventory(aws).keys() >= {stacks.cluster, *network_of(shop, gateways)}


def test_network_that_uses_the_clusters_group_goes_before_it(settle, aws, neighbours, shop, gateways, network_flag):
    shop.interface([shop.group], tags={})
    gateways.endpoint(group=shop.group)

    tear_down(settle, network_flag)

    assert whole_inventory(aws) == neighbours


def test_an_endpoint_in_the_clusters_group_stays_with_a_network_in_use(settle, aws, shop, gateways, network_flag):
    litter = {shop.interface([shop.group], tags={}), gateways.endpoint(group=shop.group)}
    bastion = shop.instance(tags={})

    assert bastion in complaints(tear_down(settle, network_flag, "--grace=0", code=1), "VpcInUse")

    assert whole_inventory(aws).keys() >= {shop.group, *litter, *network_of(shop, gateways)}


def test_an_endpoint_that_fails_early_holds_back_the_stacks_and_the_gateways(settle, proxy, shop, gateways, stacks):
    gateways.second_nat()
    gateways.endpoint("sts", shop.security_group())
    denied = gateways.endpoint()
    proxy.inject(faults.error(403, "UnauthorizedOperation"), "DeleteVpcEndpoints", contains=denied)

    report = tear_down(settle, "--delete-stacks", code=4)

    assert report.target(stacks.nodes)["error"]["code"] == "Blocked"
    assert proxy.calls("DeleteStack") == proxy.calls("DeleteNatGateway") == []


def test_waiting_for_a_stack_does_not_search_the_network_at_each_poll(settle, proxy, shop, stacks):
    shop.delete_control_plane()
    run = settle.start(*SHOP, "--wait-only", "--delete-stacks")

    wait_for(lambda: len(proxy.calls("ListStacks") + proxy.calls("DescribeStacks")) > 30, "several polls")

    assert run.is_running and len(proxy.calls("DescribeSubnets")) == 1


def test_two_clusters_of_one_vpc_go_in_one_run(settle, proxy, emulator, aws, neighbours, shop, stacks):
    search = Cluster(emulator, shop.network, "search")
    search.instance([shop.group, search.group])
    slow = proxy.inject(faults.HOLD, "TerminateInstances")
    run = settle.start(*BOTH, "--delete-stacks", "--grace=0")
    wait_for(lambda: proxy.calls("DeleteCluster") or not run.is_running, "shop's deletion")
    wait_for_more_looks(proxy, run)
    assert stacks.cluster not in [call.params["StackName"] for call in proxy.calls("DeleteStack")]
    slow.release()

    run.wait().report()

    assert whole_inventory(aws) == neighbours


@pytest.mark.parametrize(
    ("call", "action"),
    [
        ("lambda:*", "lambda:ListFunctions"),
        ("DescribeSecurityGroupVpcAssociations", "ec2:DescribeSecurityGroupVpcAssociations"),
    ],
    ids=["functions", "associations"],
)
def test_each_search_for_users_is_in_the_policy_and_must_be_allowed(settle, proxy, network_flag, call, action):
    policy = json.loads(settle.run("iam-policy", "eks", "teardown", network_flag.partition("=")[0]).expect(0).stdout)
    proxy.inject(faults.DENY, call)

    assert action in complaints(tear_down(settle, network_flag, code=4))

    assert any(action in statement["Action"] for statement in policy["Statement"])
    assert proxy.writes() == []


def test_another_cluster_is_described_once(settle, proxy, network_flag):
    tear_down(settle, network_flag)

    assert [call.params["cluster"] for call in proxy.calls("DescribeCluster")].count("shop-2") == 1


@pytest.mark.parametrize(
    ("by", "read"), [("name", "DescribeCluster"), ("selector", "ListNodegroups"), ("selector", "DescribeCluster")]
)
def test_clusters_that_cannot_be_read_do_not_starve_one_that_can(settle, proxy, emulator, network, by, read):
    emulator.configure(eks_deletion_seconds=0)
    names = [*(f"pr-broken-{number}" for number in range(8)), "pr-sound"]
    for name in names:
        Cluster(emulator, network, name)
    proxy.inject(faults.error(500, "ServerException"), read, contains="pr-broken")
    chosen = names if by == "name" else ["--match-name=pr-*", "--max-targets=9"]

    settle.start("eks", "teardown", *chosen, "--skip-kubernetes", "--yes")

    proxy.wait_for_calls("DeleteCluster")
    assert {call.params["cluster"] for call in proxy.calls("DeleteCluster")} == {"pr-sound"}


def test_a_dry_run_lists_the_network_that_another_user_will_keep(settle, shop, gateways, network_flag):
    shop.instance(tags={})

    plan = tear_down(settle, network_flag, "--dry-run")
    report = tear_down(settle, network_flag, "--grace=0", code=1)

    assert billing(plan) == billing(report)
    assert billing(plan).items() >= {gateways.nat: "hourly", gateways.address: "hourly"}.items()
    stacks = [each.split("/")[1] for each in billing(plan) if ":stack/" in each]
    assert stacks == (["eksctl-shop-cluster"] if network_flag == "--delete-stacks" else [])


def test_records_that_are_left_leading_to_a_deleted_name_are_in_remains(settle, aws, shop):
    zone = Zone(aws)
    zone.record("docs", "CNAME", "pages.example.org"), zone.claim("cname-docs", "docs")
    zone.record("near", "CNAME", "bookstore.example.com"), zone.record("store", "MX", "10 mail.example.com")
    unrelated = zone.records()
    zone.record("www", "CNAME", "Store.example.com."), zone.record("old", "CNAME", "www.example.com")
    zone.alias("buy", "store.example.com"), zone.claim("edns-a-store"), zone.claim("a-store-owner")
    left = zone.records()
    zone.alias("store", host_of(aws, shop.balancer())), zone.claim("a-store")

    plan, report = (tear_down(settle, f"--delete-dns={zone.id}", *flags) for flags in (["--dry-run"], []))

    assert zone.records() == left
    assert billing(plan) == billing(report)
    assert billing(report) == {f"{zone.id}/{name.rstrip('.')}/{kind}": None for name, kind, _ in left - unrelated}
    assert all(each["kind"] == "route53:record" and each["hint"] for each in report["remains"])

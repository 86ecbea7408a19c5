"""What `eks teardown` leaves behind, and the flags that delete stacks, the VPC and DNS records."""

from support import faults
from support.bill import Eksctl, Zone, eksctl_mark, host_of, whole_inventory
from support.bill_fixtures import *  # noqa: F403
from support.bill_fixtures import SHOP, STACK, apply, billing, complaints, network_of, tear_down
from support.ec2 import Network, tags_of
from support.eks import AGE_SECONDS
from support.sealed import REGION

DATABASE = "RDSNetworkInterface"


def test_what_remains_is_predicted_and_then_listed(settle, aws, neighbours, shop, gateways, stacks):
    insights = "/aws/containerinsights/shop/application"
    for name in (insights, "/aws/containerinsights/shop-2/application"):
        aws.logs.create_log_group(logGroupName=name)
    hourly = dict.fromkeys([gateways.nat, gateways.address, gateways.endpoint()], "hourly")
    stored = dict.fromkeys([shop.volume(), shop.log_group(), insights], "storage")

    plan, report = tear_down(settle, "--dry-run"), tear_down(settle)

    assert billing(plan) == billing(report)
    assert billing(report).keys() == {*hourly, *stored, stacks.cluster, stacks.nodes}
    assert billing(report).items() >= (hourly | stored).items()
    assert all(each["hint"] and each["region"] == REGION for each in report["remains"])
    assert whole_inventory(aws).keys() >= {*neighbours, *billing(report), *network_of(shop, gateways)}


def test_text_ends_with_what_bills(settle, shop, gateways):
    text = settle.run(*SHOP, "--yes").expect(0).stdout

    ending = text[text.rindex(shop.group) :]
    assert gateways.nat in ending and gateways.address in ending


def test_a_denied_search_for_remains_is_only_a_warning(settle, proxy, shop, gateways):
    volume = shop.volume()
    proxy.inject(faults.DENY, "cloudformation:*", "DescribeNatGateways", "DescribeVpcEndpoints", "DescribeAddresses")

    report = tear_down(settle)

    assert "NotSearched" in {warning["code"] for warning in report.warnings()}
    assert billing(report) == {volume: "storage"}


def test_stacks_go_by_arn_after_the_cluster_and_importers_first(settle, proxy, aws, neighbours, gateways, stacks):
    gateways.endpoint()
    lost = proxy.inject(faults.LOST_REPLY, "DeleteStack", times=1)

    report = tear_down(settle, "--delete-stacks")

    deletions = [call.params.get("StackName", "shop") for call in proxy.calls("DeleteCluster", "DeleteStack")]
    assert list(dict.fromkeys(deletions)) == ["shop", stacks.nodes, stacks.cluster]
    assert [target["state"] for target in report.targets(STACK)] == ["DELETE_COMPLETE"] * 2
    assert (whole_inventory(aws), report["remains"], lost.hits) == (neighbours, [], 1)


def test_only_this_clusters_stacks_go_and_a_borrowed_network_stays(settle, emulator, aws, shop, gateways):
    stacks = Eksctl(emulator, shop, gateways=None)
    stale = stacks.add("nodegroup-old", age=10 * AGE_SECONDS)
    stacks.add("untagged", tags={})
    stacks.add("x-cluster", tags=eksctl_mark("shop-x"))
    emulator.control("stack_add", name="copied-tags", tags=eksctl_mark("shop"))
    before = whole_inventory(aws)

    plan, report = tear_down(settle, "--delete-stacks", "--dry-run"), tear_down(settle, "--delete-stacks")

    gone = before.keys() - whole_inventory(aws).keys()
    assert {each for each in gone if ":stack/" in each} == {stacks.cluster, stacks.nodes}
    assert not gone & network_of(shop, gateways)
    assert report.target(stale)["status"] == "kept"
    assert stale in billing(plan) and billing(plan) == billing(report)


def test_stacks_go_when_the_cluster_is_already_gone(settle, aws, neighbours, stacks):
    tear_down(settle)
    assert stacks.cluster in whole_inventory(aws)

    tear_down(settle, "--delete-stacks")

    assert whole_inventory(aws) == neighbours


def test_a_protected_stack_stops_every_write_until_the_flag(settle, proxy, aws, neighbours, stacks):
    protected = stacks.add("addon-vpc-cni", protected=True)

    assert "--disable-protection" in complaints(tear_down(settle, "--delete-stacks", code=1))
    assert proxy.writes() == []

    tear_down(settle, "--delete-stacks", "--disable-protection")
    assert {call.params["StackName"] for call in proxy.calls("UpdateTerminationProtection")} == {protected}
    assert whole_inventory(aws) == neighbours


def test_a_foreign_importer_is_named_and_the_network_stays(settle, emulator, aws, shop, gateways, stacks):
    importer = emulator.control("stack_add", name="warehouse", imports=[stacks.export])

    assert "warehouse" in complaints(tear_down(settle, "--delete-stacks", code=1))

    assert whole_inventory(aws).keys() >= {importer, stacks.cluster, *network_of(shop, gateways)}


def test_a_stack_that_fails_gives_its_reasons_and_is_not_forced(settle, proxy, emulator, aws, stacks):
    emulator.configure(stack_deletion_seconds=1)
    aws.iam.attach_role_policy(RoleName=stacks.role, PolicyArn="arn:aws:iam::aws:policy/ReadOnlyAccess")

    report = tear_down(settle, "--delete-stacks", code=1)

    message = report.target(stacks.nodes)["error"]["message"]
    assert "NodeInstanceRole" in message and "detach all policies" in message
    [deletion] = proxy.calls("DeleteStack")
    assert deletion.params["StackName"] == stacks.nodes
    assert not any(name.startswith(("RetainResources", "DeletionMode")) for name in deletion.params)


def test_what_a_template_retains_is_in_remains(settle, emulator, aws, shop, gateways):
    Eksctl(emulator, shop, gateways, retained=["NATIP"])

    report = tear_down(settle, "--delete-stacks")

    assert billing(report).keys() & {gateways.address, gateways.public_ip}
    assert gateways.address in whole_inventory(aws)


def test_the_vpc_goes_with_all_that_is_only_network(settle, proxy, aws, neighbours, shop, gateways):
    vpc = shop.network.vpc
    acl = aws.ec2.create_network_acl(VpcId=vpc)["NetworkAcl"]["NetworkAclId"]
    first, second = shop.security_group(tags={}), shop.security_group(tags={})
    shop.allow(first, second), shop.allow(second, first)
    unmarked = {acl, first, second, gateways.endpoint(), shop.interface([first], tags={})}
    shop.balancer([shop.security_group()])
    lost = proxy.inject(faults.LOST_REPLY, "DeleteNatGateway", times=1)

    report = tear_down(settle, f"--delete-vpc={vpc}")

    assert (whole_inventory(aws), report["remains"], lost.hits) == (neighbours, [], 1)
    assert {report.target(each)["status"] for each in unmarked | network_of(shop, gateways)} == {"confirmed"}
    assert {report.target(each)["owner"] for each in (gateways.nat, gateways.address, acl)} == {vpc}


def test_an_address_can_be_kept(settle, aws, neighbours, shop, gateways):
    report = tear_down(settle, f"--delete-vpc={shop.network.vpc}", "--keep=ec2:address")

    assert whole_inventory(aws).keys() == {*neighbours, gateways.address}
    assert (report.target(gateways.address)["status"], billing(report)) == ("kept", {gateways.address: "hourly"})
    assert "ec2:address" in settle.usage_error(*SHOP, "--yes", "--delete-stacks", "--keep=ec2:address")


def test_a_foreign_address_with_no_public_ip_is_no_obstacle(settle, proxy, aws, neighbours, network_flag):
    carrier = "<item><allocationId>eipalloc-0carrier</allocationId><carrierIp>192.0.2.1</carrierIp></item>"
    proxy.inject(faults.replace_text("</addressesSet>", f"{carrier}</addressesSet>"), "DescribeAddresses")

    report = tear_down(settle, network_flag, "--timeout=20s")

    assert "eipalloc-0carrier" not in report.statuses()
    assert whole_inventory(aws) == neighbours


def test_an_address_is_released_in_its_own_border_group(settle, proxy, shop, gateways):
    own, group = f"<allocationId>{gateways.address}</allocationId>", f"{REGION}-bos-1"
    in_local_zone = faults.replace_text(own, f"{own}<networkBorderGroup>{group}</networkBorderGroup>")
    proxy.inject(in_local_zone, "DescribeAddresses")

    tear_down(settle, f"--delete-vpc={shop.network.vpc}")

    assert {call.params.get("NetworkBorderGroup") for call in proxy.calls("ReleaseAddress")} == {group}


def test_a_rerun_finds_by_their_tags_what_has_left_the_vpc(settle, proxy, aws, neighbours, shop, gateways):
    flag = f"--delete-vpc={shop.network.vpc}"
    for action in ("ReleaseAddress", "DeleteInternetGateway"):
        outage = proxy.inject(faults.RESET, action)
        run = settle.start(*SHOP, "--yes", flag)
        outage.wait()
        run.stop()
        outage.release()
    [gateway] = aws.ec2.describe_internet_gateways(InternetGatewayIds=[gateways.internet])["InternetGateways"]
    assert gateway["Attachments"] == [] and tags_of(gateway)["settle:teardown"].startswith(f"{shop.arn}@")

    tear_down(settle, flag)

    assert whole_inventory(aws) == neighbours


def test_a_network_in_use_is_left_whole_until_its_users_go(
    settle, emulator, aws, neighbours, shop, gateways, network_flag
):
    endpoint, bastion = gateways.endpoint(), shop.instance(tags={})
    emulator.control("ec2_attach_service", description=DATABASE, subnet=shop.network.subnets[1])
    before = whole_inventory(aws)

    plan = settle.run(*SHOP, network_flag, "--dry-run", "--output=json").stdout
    report = tear_down(settle, network_flag, "--grace=0", code=1)

    for user in (bastion, "RDS"):
        assert user in plan and user in complaints(report, "VpcInUse")
    after = whole_inventory(aws)
    assert "shop" not in after and billing(report)[gateways.nat] == "hourly"
    assert all(after.get(each) == before[each] for each in (endpoint, bastion, *network_of(shop, gateways)))

    aws.ec2.terminate_instances(InstanceIds=[bastion])
    emulator.control("ec2_release_service", description=DATABASE)
    emulator.skip_ahead()
    tear_down(settle, network_flag)
    assert whole_inventory(aws) == neighbours


def test_a_peering_is_a_user_though_it_has_no_interface(settle, aws, shop, gateways):
    peering = aws.ec2.create_vpc_peering_connection(VpcId=Network(aws).vpc, PeerVpcId=shop.network.vpc)
    peering = peering["VpcPeeringConnection"]["VpcPeeringConnectionId"]
    aws.ec2.accept_vpc_peering_connection(VpcPeeringConnectionId=peering)

    report = tear_down(settle, f"--delete-vpc={shop.network.vpc}", "--grace=0", code=1)

    assert peering in complaints(report, "VpcInUse")
    assert whole_inventory(aws).keys() >= network_of(shop, gateways)


def test_a_denied_search_for_users_is_no_all_clear(settle, proxy, aws, shop, gateways, network_flag):
    proxy.inject(faults.DENY, "DescribeVpcPeeringConnections")

    report = tear_down(settle, network_flag, code=4)

    assert "ec2:DescribeVpcPeeringConnections" in complaints(report)
    assert whole_inventory(aws).keys() >= network_of(shop, gateways)


def test_a_wrong_vpc_or_zone_is_named_before_any_write(settle, proxy, emulator, aws, shop, gateways):
    emulator.control("stack_add", name="shared-network", resources=gateways.resources(), stamped=False)
    known, twins = Zone(aws, "example.org"), [Zone(aws), Zone(aws)]
    Zone(aws, "shop.example.net")  # A listing from example.net begins here.
    other, absent = Network(aws).vpc, "vpc-0123456789abcdef0"
    causes = {
        f"--delete-vpc={other}": [other, shop.network.vpc],
        f"--delete-vpc={absent}": [absent],
        f"--delete-vpc={shop.network.vpc}": ["shared-network"],
        f"--delete-dns={known.id},example.net": ["example.net"],
        "--delete-dns=example.com": [zone.id for zone in twins],
    }

    for flag, words in causes.items():
        said = complaints(tear_down(settle, flag, code=1))
        assert all(word in said for word in words), (flag, said)

    assert proxy.writes() == []


def test_records_go_before_their_load_balancers_and_no_others_do(settle, proxy, aws, shop):
    ours, classic = host_of(aws, shop.balancer()), host_of(aws, shop.classic_balancer([shop.group]))
    theirs = host_of(aws, shop.balancer(tags={"team": "payments"}))
    zone, unnamed = Zone(aws), Zone(aws, "example.org")
    unnamed.alias("www", ours)
    zone.alias("billing", theirs), zone.claim("a-billing", "payments")
    zone.alias("api", theirs, share="green"), zone.claim("a-api", "payments", share="green")
    zone.record("lookalike", "CNAME", f"x{ours}"), zone.record("www", "MX", "10 mail.example.com")
    foreign = zone.records(), unnamed.records()
    zone.alias("store", f"dualstack.{ours}"), zone.alias("store", ours, "AAAA")
    zone.claim("store"), zone.claim("a-store"), zone.claim("aaaa-store")
    zone.alias("*.preview", ours), zone.alias("api", ours, share="blue")
    zone.record("legacy", "CNAME", classic.upper()), zone.claim("cname-legacy")
    deletion = proxy.inject(faults.HOLD, "DeleteLoadBalancer")

    run = settle.start(*SHOP, "--yes", "--delete-dns=example.com", "--output=json")
    deletion.wait_held(2)
    meanwhile = zone.records(), unnamed.records()
    deletion.release()

    assert set(run.wait().report().statuses("route53:record").values()) == {"confirmed"}
    assert meanwhile == (zone.records(), unnamed.records()) == foreign


def test_a_saved_plan_covers_the_network_and_the_records(settle, proxy, aws, neighbours, shop, gateways, network_flag):
    zone = Zone(aws)
    empty = zone.records()
    zone.alias("www", host_of(aws, shop.balancer())), zone.claim("a-www")
    gateways.endpoint()
    flags = (network_flag, f"--delete-dns={zone.id}")
    narrow, plan = settle.report(*SHOP, "--dry-run"), settle.report(*SHOP, *flags, "--dry-run")

    assert complaints(apply(settle, narrow, *flags, code=1), "NotInPlan")
    assert proxy.writes() == []

    apply(settle, plan, *flags)
    assert (whole_inventory(aws), zone.records()) == (neighbours, empty)
    assert apply(settle, plan, *flags)["status"] == "confirmed"


def test_requests_grow_with_pages_and_not_with_foreign_stacks_and_records(settle, proxy, emulator, aws, shop, stacks):
    zone = Zone(aws)
    zone.alias("www", host_of(aws, shop.balancer()))

    def plan():
        earlier = len(proxy.calls())
        report = settle.report(*SHOP, "--delete-stacks", f"--delete-dns={zone.id}", "--dry-run")
        services = [call.service for call in proxy.calls()[earlier:]]
        return report.statuses(), services.count("cloudformation"), services.count("route53")

    targets, stack_calls, dns_calls = plan()
    emulator.control("stack_add_many", count=500)
    emulator.control("dns_add_many", zone_id=zone.id, count=1500)
    crowded_targets, crowded_stack_calls, crowded_dns_calls = plan()

    # Each listing has five more pages. That of the stacks is read once.
    assert crowded_targets == targets
    assert crowded_stack_calls - stack_calls == 5
    assert 5 <= crowded_dns_calls - dns_calls <= 15


def test_an_unknown_zone_id_is_named_before_any_write(settle, proxy, shop):
    report = tear_down(settle, "--delete-dns=Z0123456789ABCDEFGHIJ", "--timeout=10s", code=1)

    assert "Z0123456789ABCDEFGHIJ" in complaints(report, "ZoneNotFound")
    assert proxy.writes() == []

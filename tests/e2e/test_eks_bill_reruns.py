"""A rerun of `eks teardown` with stacks or a VPC ends as an unbroken run would, and a plan is kept whole."""

import json

import pytest

from support import faults
from support.bill import Eksctl, Gateways, Zone, eksctl_mark, host_of, whole_inventory
from support.bill_fixtures import *  # noqa: F403
from support.bill_fixtures import SHOP, STACK, apply, tear_down
from support.ec2 import Network, tags_of
from support.eks import AGE_SECONDS, Leftovers

SWEEP = ("eks", "teardown", "--match-name=shop", "--delete-stacks", "--skip-kubernetes", "--yes")


def kill_before(action, settle, proxy, *arguments, contains=None):
    """Kills a run that has come to `action`, which AWS never sees."""
    outage = proxy.inject(faults.RESET, action, contains=contains)
    run = settle.start(*arguments)
    outage.wait()
    run.stop()
    outage.release()


def by_arn(shop):
    return ("eks", "teardown", shop.arn, "--delete-stacks", "--yes")


def test_a_rerun_takes_nothing_that_the_first_run_kept_and_is_not_stopped_by_it(
    settle, proxy, emulator, aws, neighbours, shop, stacks
):
    older = {stacks.add("nodegroup-old", age=10 * AGE_SECONDS), shop.launch_template()}
    emulator.control("ec2_age_templates", seconds=10 * AGE_SECONDS)
    kill_before("DeleteStack", settle, proxy, *by_arn(shop))

    settle.report(*by_arn(shop))
    assert whole_inventory(aws).keys() == {*neighbours, *older}

    # Only the deleted stack now tells the cluster's age.
    writes = proxy.writes()
    settle.report(*by_arn(shop))
    assert proxy.writes() == writes


@pytest.mark.parametrize("suffixes", [["cluster", "addon-old"], ["addon-old"]], ids=["an old first stack", "none"])
def test_the_vpcs_tag_keeps_older_stacks_that_no_first_stack_dates(settle, proxy, emulator, aws, shop, suffixes):
    held = {"cluster": Gateways(aws, Network(aws)).resources(), "addon-old": {}}
    old = {"tags": eksctl_mark("shop"), "age": 10 * AGE_SECONDS}
    older = [emulator.control("stack_add", name=f"eksctl-shop-{it}", resources=held[it], **old) for it in suffixes]
    first = settle.report(*by_arn(shop))
    writes = proxy.writes()

    rerun = settle.report(*by_arn(shop))

    assert rerun.statuses(STACK) == first.statuses(STACK) == dict.fromkeys(older, "kept")
    assert proxy.writes() == writes
    [vpc] = aws.ec2.describe_vpcs(VpcIds=[shop.network.vpc])["Vpcs"]
    assert tags_of(vpc)["settle:kept:shop"].startswith(f"{shop.arn}@")
    assert "settle:teardown" not in tags_of(vpc), "that tag would vouch for --delete-vpc"


def test_the_first_stack_dates_the_others_when_the_cluster_left_no_tag(settle, aws, neighbours, shop, stacks):
    stale = stacks.add("nodegroup-old", age=10 * AGE_SECONDS)
    shop.delete_control_plane()

    report = tear_down(settle, "--delete-stacks")

    assert report.statuses(STACK) == {stale: "kept", stacks.nodes: "confirmed", stacks.cluster: "confirmed"}
    assert whole_inventory(aws).keys() == {*neighbours, stale}


def test_a_deleted_first_stack_still_dates_the_others(settle, emulator, aws, shop):
    stacks = Eksctl(emulator, shop, gateways=None)
    stale, addon = stacks.add("nodegroup-old", age=10 * AGE_SECONDS), stacks.add("addon-vpc-cni")
    shop.delete_control_plane()
    for stack in (stacks.nodes, stacks.cluster):
        aws.cloudformation.delete_stack(StackName=stack)

    report = tear_down(settle, "--delete-stacks")

    assert (report.target(stale)["status"], report.target(addon)["status"]) == ("kept", "confirmed")
    assert whole_inventory(aws).keys() & {stale, addon} == {stale}


def test_a_namesake_in_another_vpc_does_not_block_the_stacks(settle, emulator, aws, shop, stacks):
    namesake = Leftovers(emulator, Network(aws))
    namesake.instance([namesake.security_group()])
    shop.delete_control_plane()
    before = whole_inventory(aws)

    tear_down(settle, "--delete-stacks")

    after = whole_inventory(aws)
    assert not {stacks.cluster, stacks.nodes, shop.network.vpc} & after.keys()
    assert all(after.get(each) == before[each] for each in namesake.owned)


@pytest.mark.parametrize("own_vpc", [True, False], ids=["its own VPC", "a borrowed VPC"])
def test_a_selectors_rerun_finds_the_stacks_by_what_the_first_one_holds(
    settle, proxy, emulator, aws, shop, gateways, own_vpc
):
    stacks = Eksctl(emulator, shop, gateways if own_vpc else None)
    group, addon = shop.security_group(tags={}), stacks.add("addon-vpc-cni")
    stacks.gain(stacks.cluster, ControlPlaneSecurityGroup=("AWS::EC2::SecurityGroup", group))
    # This stack imports nothing, so only the tags make the first one wait for it.
    kill_before("DeleteStack", settle, proxy, *SWEEP, contains=addon)
    [held] = aws.ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"]
    [vpc] = aws.ec2.describe_vpcs(VpcIds=[shop.network.vpc])["Vpcs"]
    tags = {"settle:teardown", "settle:selector"}
    assert (tags <= tags_of(held).keys(), tags & tags_of(vpc).keys()) == (True, tags if own_vpc else set())

    writes = proxy.writes()
    assert settle.report(*SWEEP, "--exclude-tag=keep=yes").targets() == []
    assert proxy.writes() == writes
    settle.report(*SWEEP)

    assert [call.params["StackName"] for call in proxy.calls("DeleteStack")][-1] == stacks.cluster
    assert not {group, addon, stacks.nodes, stacks.cluster} & whole_inventory(aws).keys()
    assert settle.report(*SWEEP).targets() == []


@pytest.mark.parametrize("action", ["ReleaseAddress", "DeleteStack"])
def test_a_selectors_rerun_finishes_by_the_tag_of_a_vpc_or_an_address(
    settle, proxy, aws, neighbours, gateways, stacks, action
):
    gateways.second_nat()
    kill_before(action, settle, proxy, *SWEEP)

    settle.report(*SWEEP)

    assert whole_inventory(aws) == neighbours


def test_a_selectors_rerun_releases_an_address_that_outlived_its_stack(
    settle, proxy, aws, neighbours, gateways, stacks
):
    address = gateways.second_nat()
    kill_before("ReleaseAddress", settle, proxy, *SWEEP)
    for stack in (stacks.nodes, stacks.cluster):
        aws.cloudformation.delete_stack(StackName=stack)
    assert whole_inventory(aws).keys() == {*neighbours, address}

    settle.report(*SWEEP)

    assert whole_inventory(aws) == neighbours


def test_a_rerun_releases_a_tagged_address_whose_vpc_was_deleted_by_hand(
    settle, proxy, emulator, aws, neighbours, shop, gateways
):
    flag = f"--delete-vpc={shop.network.vpc}"
    kill_before("ReleaseAddress", settle, proxy, *SHOP, "--yes", flag)
    rest = {name: held for name, held in gateways.resources().items() if name != "NATIP"}
    emulator.control("stack_add", name="by-hand", resources=rest, stamped=False)
    aws.cloudformation.delete_stack(StackName="by-hand")
    assert whole_inventory(aws).keys() == {*neighbours, gateways.address}

    report = tear_down(settle, flag)

    assert report.target(gateways.address)["status"] == "confirmed"
    assert whole_inventory(aws) == neighbours


def test_a_plan_needs_each_flag_that_its_deletions_take(settle, proxy, aws, neighbours, shop, network_flag):
    host, zones = host_of(aws, shop.balancer()), [Zone(aws), Zone(aws, "example.org")]
    for zone in zones:
        zone.alias("www", host)
    shop.volume(), shop.log_group()
    shop.change(deletion_protection=True)
    dns = f"--delete-dns={zones[0].id},example.org"
    flags = [network_flag, dns, "--delete-volumes", "--delete-logs", "--disable-protection"]
    plan = settle.report(*SHOP, *flags, "--dry-run")

    def refusal(missing, *instead):
        given = [flag for flag in flags if flag != missing]
        return settle.usage_error(*SHOP, *given, *instead, "--plan=-", stdin=json.dumps(plan).encode())

    for flag in flags:
        assert flag.partition("=")[0] in refusal(flag)
    for one_zone in (zones[0].id, zones[0].name):
        assert zones[1].id in refusal(dns, f"--delete-dns={one_zone}")
    assert proxy.writes() == []

    apply(settle, plan, *flags)
    assert whole_inventory(aws) == neighbours


def test_a_plan_needs_no_flag_that_found_nothing(settle, aws, shop):
    flags = ("--delete-volumes", "--delete-logs", "--delete-stacks", "--disable-protection")
    plan = settle.report(*SHOP, *flags, f"--delete-dns={Zone(aws).id}", "--dry-run")

    assert apply(settle, plan).target("shop")["status"] == "confirmed"

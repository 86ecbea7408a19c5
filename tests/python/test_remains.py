"""`remains`, and the keyword arguments that delete stacks, the VPC and DNS records."""

import pickle

import pytest

import settle_aws
from settle_aws import Remnant
from support.bill import Eksctl, Gateways, Zone, host_of, whole_inventory
from support.eks_fixtures import *  # noqa: F403
from support.sealed import REGION

pytestmark = pytest.mark.usefixtures("sealed")


def test_a_report_lists_what_remains(aws, cluster):
    gateways, volume = Gateways(aws, cluster.network), cluster.volume()

    report = settle_aws.eks_teardown("shop", skip_kubernetes=True, dry_run=True)

    assert {(each.kind, each.id, each.region, each.billing) for each in report.remains} == {
        ("ec2:nat-gateway", gateways.nat, REGION, "hourly"),
        ("ec2:address", gateways.address, REGION, "hourly"),
        ("ec2:volume", volume, REGION, "storage"),
    }
    assert pickle.loads(pickle.dumps(report)) == report


def test_remains_may_be_absent_or_have_new_fields(stand_in):
    stand_in("emit(REPORT)")
    assert settle_aws.ec2_teardown("build").remains == []

    stand_in("emit(REPORT | dict(remains=[dict(kind='k', id='i', region='r', billing=None, hint='h', later=1)]))")
    assert settle_aws.ec2_teardown("build").remains == [Remnant(kind="k", id="i", region="r", hint="h")]


@pytest.mark.parametrize("by_stacks", [True, False], ids=["stacks", "vpc"])
def test_the_network_goes_by_a_plan(emulator, aws, cluster, by_stacks):
    gateways = Gateways(aws, cluster.network)
    if by_stacks:
        Eksctl(emulator, cluster, gateways)
    keywords = {"delete_stacks": True} if by_stacks else {"delete_vpc": cluster.network.vpc}

    plan = settle_aws.eks_teardown("shop", skip_kubernetes=True, **keywords, dry_run=True)
    report = settle_aws.eks_teardown("shop", skip_kubernetes=True, **keywords, plan=plan)

    assert report.remains == []
    assert not whole_inventory(aws).keys() & {cluster.network.vpc, gateways.nat, gateways.address}


def test_records_go_from_each_zone_in_a_list(aws, cluster):
    host, zones = host_of(aws, cluster.balancer()), [Zone(aws), Zone(aws, "example.org")]
    before = [zone.records() for zone in zones]
    for zone in zones:
        zone.alias("www", host)

    settle_aws.eks_teardown("shop", skip_kubernetes=True, delete_dns=[zones[0].id, zones[1].name], yes=True)

    assert [zone.records() for zone in zones] == before

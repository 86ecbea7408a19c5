"""Import `*` from here for the cluster `shop` with its gateways and stacks, and for ways to tear it down."""

import json

import pytest

from support.bill import Eksctl, Gateways, whole_inventory
from support.ec2 import Network
from support.eks import Cluster

__all__ = ["gateways", "neighbours", "network_flag", "shop", "stacks"]

SHOP = ("eks", "teardown", "shop", "--skip-kubernetes")
STACK = "cloudformation:stack"


@pytest.fixture
def neighbours(emulator, aws):
    """The account before `shop`: `shop-2` with its stacks and network, and an address and a gateway that are unused."""
    waits = ("eks_deletion", "elb_release", "ec2_shutdown", "nat_deletion", "stack_deletion")
    emulator.configure(**{f"{wait}_seconds": 0 for wait in waits})
    network = Network(aws)
    Eksctl(emulator, Cluster(emulator, network, "shop-2"), Gateways(aws, network))
    aws.ec2.allocate_address(Domain="vpc")
    aws.ec2.create_internet_gateway()
    return whole_inventory(aws)


@pytest.fixture
def shop(emulator, aws, neighbours):
    return Cluster(emulator, Network(aws))


@pytest.fixture
def gateways(aws, shop):
    return Gateways(aws, shop.network)


@pytest.fixture
def stacks(emulator, shop, gateways):
    return Eksctl(emulator, shop, gateways)


@pytest.fixture(params=["stacks", "vpc"])
def network_flag(request, shop, gateways):
    """Each of the two ways to delete the network."""
    if request.param == "vpc":
        return f"--delete-vpc={shop.network.vpc}"
    request.getfixturevalue("stacks")
    return "--delete-stacks"


def tear_down(settle, *flags, code=0):
    return settle.report(*SHOP, "--yes", *flags, code=code)


def apply(settle, plan, *flags, code=0):
    return settle.report(*SHOP, *flags, "--plan=-", stdin=json.dumps(plan).encode(), code=code)


def billing(report):
    return {each["id"]: each["billing"] for each in report["remains"]}


def complaints(report, code=None):
    return "\n".join(f"{each['message']} {each['hint']}" for each in report.errors() if code in (None, each["code"]))


def network_of(shop, gateways):
    return {
        shop.network.vpc,
        *shop.network.subnets,
        gateways.internet,
        gateways.nat,
        gateways.address,
        *gateways.tables,
    }

"""Lets a test choose what AWS would: the ids of new EC2 resources, and when an EKS cluster was made."""

from datetime import datetime

from moto.ec2 import utils
from moto.eks.models import eks_backends

from support.emulator.hooks import Setting, control, patch
from support.sealed import ACCOUNT, REGION

# A new resource takes the first of these that has its prefix. So does the default VPC, on a region's first call.
NEXT_IDS = Setting("ec2_next_ids", [])


@patch(utils)
def random_id(original, prefix="", size=17):
    for chosen in NEXT_IDS.value:
        if chosen.rpartition("-")[0] == prefix:
            NEXT_IDS.value.remove(chosen)
            return chosen
    return original(prefix, size)


@control
def eks_created_at(name, time, region=REGION):
    cluster = eks_backends[ACCOUNT][region].clusters[name]
    cluster.created_at = datetime.fromisoformat(time).replace(tzinfo=cluster.created_at.tzinfo)

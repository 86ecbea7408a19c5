"""Import `*` from here for the `cluster` fixture."""

import pytest

from support.ec2 import Network
from support.eks import Cluster
from support.emulator import Emulator

__all__ = ["cluster"]


@pytest.fixture
def cluster(emulator: Emulator, network: Network) -> Cluster:
    """The bare EKS cluster `shop`. Deletions and updates end by the next call, unless the test sets other times."""
    emulator.configure(eks_deletion_seconds=0, eks_update_seconds=0, elb_release_seconds=0)
    return Cluster(emulator, network)

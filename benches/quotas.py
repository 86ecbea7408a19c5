"""EMR's rate quotas, as the fault proxy enforces them."""

from support import faults
from support.proxy import Proxy

# Burst, and refill a second.
EMR_QUOTAS = {
    "DescribeCluster": (10, 1.0),
    "ListClusters": (20, 0.5),
    "ListSteps": (10, 0.5),
    "TerminateJobFlows": (10, 0.5),
    "SetTerminationProtection": (5, 0.2),
    # No quota is known for these two, so they get the ones that settle assumes.
    "ListNotebookExecutions": (10, 0.5),
    "ListSessions": (10, 1.0),
    "elasticmapreduce:*": (25, 5.0),
}


def enforce_emr_quotas(proxy: Proxy) -> None:
    for action, (burst, per_second) in EMR_QUOTAS.items():
        proxy.inject(faults.quota(burst, per_second), action)

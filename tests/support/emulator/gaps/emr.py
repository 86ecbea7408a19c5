"""EMR: termination takes time and has a reason, and bad batches are refused."""

from datetime import timedelta

from moto.core.utils import utcnow
from moto.emr.models import Cluster, ElasticMapReduceBackend, emr_backends

from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

TERMINATION_SECONDS = Setting("emr_termination_seconds", 0.3)
ACTIVE_STEP_STATES = ("PENDING", "RUNNING", "CANCEL_PENDING")

_plain_status = Cluster.status.fget


def _status_with_reason(cluster):
    return _plain_status(cluster) | {"StateChangeReason": getattr(cluster, "reason", {})}


Cluster.status = property(_status_with_reason)


def _end_steps(cluster, state):
    for step in cluster.steps:
        if step.state in ACTIVE_STEP_STATES:
            step.state = state


def _require_known(backend, ids):
    if len(set(ids)) < len(ids) or not set(ids) <= set(backend.clusters):
        raise refusal("ValidationException", "Specified job flow ID not valid")


@patch(Cluster)
def terminate(original, cluster):
    def finish():
        if cluster.state == "TERMINATING":
            original(cluster)

    if not cluster.state.startswith("TERMINAT"):
        cluster.state = "TERMINATING"
        cluster.reason = {"Code": "USER_REQUEST", "Message": "Terminated by user request"}
        _end_steps(cluster, "CANCELLED")
        later(TERMINATION_SECONDS.value, finish)


@patch(ElasticMapReduceBackend)
def terminate_job_flows(original, backend, ids):
    if len(ids) > 10:
        raise refusal("ValidationException", "At most 10 job flows can be terminated in one call.")
    _require_known(backend, ids)
    return original(backend, ids)


@patch(ElasticMapReduceBackend)
def set_termination_protection(original, backend, ids, value):
    _require_known(backend, ids)
    return original(backend, ids, value)


@patch(ElasticMapReduceBackend)
def list_steps(original, backend, cluster_id, **filters):
    backend.describe_cluster(cluster_id)
    return original(backend, cluster_id, **filters)


@patch(ElasticMapReduceBackend)
def _manage_security_groups(_original, _backend, **_attributes):
    # moto would build a whole EC2 region for groups that settle never looks at.
    return None, None, None


@control
def emr_change(cluster_id, region=REGION, state=None, reason=None, age_seconds=None, steps=None):
    """`steps` is the state that the unfinished steps move to."""
    cluster = emr_backends[ACCOUNT][region].clusters[cluster_id]
    cluster.state = state or cluster.state
    if reason:
        cluster.reason = reason
    if age_seconds:
        cluster.creation_datetime = utcnow() - timedelta(seconds=age_seconds)
    if steps:
        _end_steps(cluster, steps)

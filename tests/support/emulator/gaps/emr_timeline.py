"""EMR: when a cluster became ready, and when its steps ended."""

from datetime import timedelta

from moto.core.utils import utcnow
from moto.emr.models import emr_backends

from support.emulator.hooks import control
from support.sealed import ACCOUNT, REGION


@control
def emr_history(cluster_id, ready, steps_ended=(), region=REGION):
    """Each time is in seconds ago. `steps_ended` has one for each step, in the order in which they were added."""
    cluster = emr_backends[ACCOUNT][region].clusters[cluster_id]
    cluster.state = "WAITING"
    cluster.creation_datetime = cluster.ready_datetime = utcnow() - timedelta(seconds=ready)
    for step, seconds in zip(cluster.steps, steps_ended, strict=True):
        step.state = "COMPLETED"
        step.creation_date_time = step.start_date_time = cluster.ready_datetime
        step.end_date_time = utcnow() - timedelta(seconds=seconds)

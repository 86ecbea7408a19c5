"""EC2 instances: `LaunchTime` is the time of the latest start, not of the first."""

from datetime import timedelta

from moto.core.utils import utcnow
from moto.ec2.models import ec2_backends

from support.emulator.hooks import control
from support.sealed import ACCOUNT, REGION


@control
def ec2_restarted(instance_id, in_seconds, region=REGION):
    """Shows the instance as it will be after a stop and a start, `in_seconds` from now."""
    instance = ec2_backends[ACCOUNT][region].get_instance(instance_id)
    instance.launch_time = utcnow() + timedelta(seconds=in_seconds)

"""Auto Scaling groups: deleting one takes time, needs ForceDelete while it has instances, and can be prevented."""

from moto.autoscaling.models import FakeAutoScalingGroup
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import EmptyResult

from support.emulator.gaps.ec2_instances import SHUTDOWN_SECONDS
from support.emulator.hooks import later, patch, refusal

FakeAutoScalingGroup.deletion_protection = "none"
FakeAutoScalingGroup.status = None


def _group(response):
    name = response._get_param("AutoScalingGroupName")
    if name not in response.autoscaling_backend.autoscaling_groups:
        raise refusal("ValidationError", f"AutoScalingGroup name not found - AutoScalingGroup '{name}' not found")
    return response.autoscaling_backend.autoscaling_groups[name]


@patch(AutoScalingResponse)
def update_auto_scaling_group(original, response):
    if protection := response._get_param("DeletionProtection"):
        _group(response).deletion_protection = protection
        return EmptyResult()
    return original(response)


@patch(AutoScalingResponse)
def delete_auto_scaling_group(_original, response):
    group, force = _group(response), response._get_bool_param("ForceDelete", False)
    if group.deletion_protection == "prevent-all-deletion" or (force and group.deletion_protection != "none"):
        raise refusal("ValidationError", f"The group has deletion protection: {group.deletion_protection}")
    if group.instance_states and not force:
        raise refusal("ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances in the group.")
    if not group.status:
        group.status = "Delete in progress"
        for state in group.instance_states:
            state.instance.terminate()
        groups = response.autoscaling_backend.autoscaling_groups
        later(SHUTDOWN_SECONDS.value, lambda: groups.pop(group.name, None))
    return EmptyResult()

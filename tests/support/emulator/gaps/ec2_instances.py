"""EC2 instances: termination takes time and frees the network interfaces, and only then the security groups."""

import copy

from moto.core.responses import ActionResult
from moto.ec2.models.elastic_network_interfaces import NetworkInterface, NetworkInterfaceBackend
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.security_groups import SecurityGroupBackend
from moto.ec2.responses.security_groups import SecurityGroups

from support.emulator.hooks import Setting, later, patch, refusal

SHUTDOWN_SECONDS = Setting("ec2_shutdown_seconds", 0.3)
# From `terminated` until the instance's interfaces let go of its groups.
RELEASE_SECONDS = Setting("ec2_release_seconds", 0)

_terminate_at_once = Instance.terminate


def _release_interfaces(instance):
    for index, interface in instance.nics.items():
        interface.instance, interface.attachment_id, interface.status = None, None, "available"
        if index == 0 or interface.delete_on_termination:
            instance.ec2_backend.enis.pop(interface.id, None)


def end_now(instance):
    if instance.state != "terminated":
        _terminate_at_once(instance)
        later(RELEASE_SECONDS.value, lambda: _release_interfaces(instance))


@patch(NetworkInterface)
def delete(_original, _interface):
    """moto calls this on termination; `_release_interfaces` does the work later."""


@patch(Instance)
def terminate(_original, instance):
    previous = copy.copy(instance.instance_state)
    if instance.state not in ("shutting-down", "terminated"):
        instance._state = InstanceState("shutting-down", 32)
        later(SHUTDOWN_SECONDS.value, lambda: end_now(instance))
    return previous


@patch(NetworkInterfaceBackend)
def delete_network_interface(original, backend, eni_id):
    if backend.get_network_interface(eni_id).instance:
        raise refusal("InvalidNetworkInterface.InUse", f"Network interface '{eni_id}' is currently in use.")
    original(backend, eni_id)


def _is_in_use(backend, group_id):
    attached = (group.id for interface in backend.enis.values() for group in interface.group_set)
    others = (group for groups in backend.groups.values() for group in groups.values() if group.id != group_id)
    rules = (rule for group in others for rule in (*group.ingress_rules, *group.egress_rules))
    return group_id in attached or any((rule.source_group or {}).get("GroupId") == group_id for rule in rules)


@patch(SecurityGroupBackend)
def _delete_security_group(original, backend, vpc_id, group_id):
    if _is_in_use(backend, group_id):
        raise refusal("DependencyViolation", f"resource {group_id} has a dependent object")
    original(backend, vpc_id, group_id)


@patch(SecurityGroups)
def describe_security_group_references(_original, _response):
    return ActionResult({"SecurityGroupReferenceSet": []})

"""The interfaces that a service holds: they pin their subnet and security groups until it lets go."""

from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend

from support.emulator.hooks import patch, refusal

# AWS reports `RequesterManaged` as false for these types.
UNMANAGED_TYPES = ("lambda", "transit_gateway")


def attach_for_service(ec2, description, subnet_id, group_ids, kind=None, status="in-use"):
    interface = ec2.create_network_interface(subnet_id, None, group_ids=group_ids, description=description)
    interface.requester_managed, interface.status = kind not in UNMANAGED_TYPES, status
    interface.interface_type = kind or interface.interface_type
    return interface


def _is_a_services(interface):
    return interface.requester_managed or interface.interface_type in UNMANAGED_TYPES


def release_for_service(ec2, description):
    for interface in list(ec2.enis.values()):
        if _is_a_services(interface) and interface.description == description:
            del ec2.enis[interface.id]


@patch(NetworkInterfaceBackend)
def delete_network_interface(original, backend, eni_id):
    interface = backend.get_network_interface(eni_id)
    if _is_a_services(interface) and interface.status == "in-use":
        raise refusal("InvalidParameterValue", f"Network interface '{eni_id}' is currently in use.")
    original(backend, eni_id)

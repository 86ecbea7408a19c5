"""The interfaces that a control plane or a load balancer holds: they pin its security groups until it lets go."""

from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend

from support.emulator.hooks import patch, refusal


def attach_for_service(ec2, description, subnet_id, group_ids):
    interface = ec2.create_network_interface(subnet_id, None, group_ids=group_ids, description=description)
    interface.requester_managed, interface.status = True, "in-use"


def release_for_service(ec2, description):
    for interface in list(ec2.enis.values()):
        if interface.requester_managed and interface.description == description:
            del ec2.enis[interface.id]


@patch(NetworkInterfaceBackend)
def delete_network_interface(original, backend, eni_id):
    if backend.get_network_interface(eni_id).requester_managed:
        raise refusal("InvalidParameterValue", f"Network interface '{eni_id}' is currently in use.")
    original(backend, eni_id)

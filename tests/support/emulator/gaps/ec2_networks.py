"""VPCs: their parts go in an order, a NAT gateway takes time, and gateways and endpoints hold named interfaces."""

from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.ec2.models.elastic_ip_addresses import ElasticAddressBackend
from moto.ec2.models.internet_gateways import InternetGatewayBackend
from moto.ec2.models.nat_gateways import NatGatewayBackend
from moto.ec2.models.subnets import SubnetBackend
from moto.ec2.models.transit_gateway_attachments import TransitGatewayAttachmentBackend
from moto.ec2.models.vpcs import VPCBackend, VPCEndPoint
from moto.ec2.responses.vpc_peering_connections import VPCPeeringConnections
from moto.ec2.utils import generic_filter

from support.emulator.gaps.ec2_service_interfaces import attach_for_service, release_for_service
from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

NAT_DELETION_SECONDS = Setting("nat_deletion_seconds", 0.3)


def _hand_to_service(interface, kind, description):
    vars(interface).update(interface_type=kind, description=description, requester_managed=True, status="in-use")


def _has_dependencies(kind, resource_id):
    return refusal("DependencyViolation", f"The {kind} '{resource_id}' has dependencies and cannot be deleted.")


@patch(NatGatewayBackend)
def create_nat_gateway(original, ec2, *args, **kwargs):
    gateway = original(ec2, *args, **kwargs)
    _hand_to_service(gateway._eni, "nat_gateway", f"Interface for NAT Gateway {gateway.id}")
    gateway._eni._group_set = []
    return gateway


@patch(NatGatewayBackend)
def describe_nat_gateways(_original, ec2, filters, nat_gateway_ids):
    named = [_nat_gateway(ec2, each) for each in nat_gateway_ids or ec2.nat_gateways]
    filters = {"id" if name == "nat-gateway-id" else name: values for name, values in (filters or {}).items()}
    return generic_filter(filters, named)


def _nat_gateway(ec2, gateway_id):
    if gateway_id not in ec2.nat_gateways:
        raise refusal("NatGatewayNotFound", f"The Nat Gateway {gateway_id} was not found")
    return ec2.nat_gateways[gateway_id]


def end_nat_gateway(ec2, gateway_id):
    """It stays listed, and its addresses stay allocated."""
    gateway = _nat_gateway(ec2, gateway_id)
    for address in ec2.addresses:
        if address.eni is gateway._eni:
            ec2.disassociate_address(address=address.public_ip)
    ec2.enis.pop(gateway._eni.id, None)
    gateway.state = "deleted"


@patch(NatGatewayBackend)
def delete_nat_gateway(_original, ec2, nat_gateway_id):
    gateway = _nat_gateway(ec2, nat_gateway_id)
    if gateway.state == "available":
        gateway.state = "deleting"
        later(NAT_DELETION_SECONDS.value, lambda: end_nat_gateway(ec2, nat_gateway_id))
    return gateway


@patch(ElasticAddressBackend)
def release_address(original, ec2, address=None, allocation_id=None):
    [found] = ec2.address_by_ip([address]) if address else ec2.address_by_allocation([allocation_id])
    if found.eni and found.eni.requester_managed:
        raise refusal("AuthFailure", "You do not have permission to access the specified resource.")
    original(ec2, address, allocation_id)


@patch(InternetGatewayBackend)
def detach_internet_gateway(original, ec2, internet_gateway_id, vpc_id):
    if any(address.eni and address.eni.vpc_id == vpc_id for address in ec2.addresses):
        raise refusal("DependencyViolation", f"Network {vpc_id} has some mapped public address(es).")
    original(ec2, internet_gateway_id, vpc_id)


@patch(VPCBackend)
def create_vpc_endpoint(original, ec2, *args, **kwargs):
    endpoint = original(ec2, *args, **kwargs)
    for interface in map(ec2.get_network_interface, endpoint.network_interface_ids):
        _hand_to_service(interface, "vpc_endpoint", f"VPC Endpoint Interface {endpoint.id}")
        if endpoint.security_group_ids:
            interface._group_set = list(map(ec2.get_security_group_from_id, endpoint.security_group_ids))
    return endpoint


@patch(VPCBackend)
def delete_vpc_endpoints(original, ec2, vpce_ids=None):
    original(ec2, vpce_ids)
    for endpoint in vpce_ids or []:
        ec2.vpc_end_points.pop(endpoint, None)


@patch(VPCEndPoint)
def get_filter_value(original, endpoint, name, method_name=None):
    return endpoint.id if name == "vpc-endpoint-id" else original(endpoint, name, method_name)


def _transit_description(attachment_id):
    return f"Network Interface for Transit Gateway Attachment {attachment_id}"


@patch(TransitGatewayAttachmentBackend)
def create_transit_gateway_vpc_attachment(original, ec2, *args, **kwargs):
    attachment = original(ec2, *args, **kwargs)
    for subnet in attachment.subnet_ids:
        attach_for_service(ec2, _transit_description(attachment.id), subnet, [], "transit_gateway")._group_set = []
    return attachment


@patch(TransitGatewayAttachmentBackend)
def delete_transit_gateway_vpc_attachment(original, ec2, transit_gateway_attachment_id):
    release_for_service(ec2, _transit_description(transit_gateway_attachment_id))
    return original(ec2, transit_gateway_attachment_id)


@patch(SubnetBackend)
def delete_subnet(original, ec2, subnet_id):
    if any(interface.subnet.id == subnet_id for interface in ec2.enis.values()):
        raise _has_dependencies("subnet", subnet_id)
    for table in ec2.route_tables.values():
        table._associations = {key: target for key, target in table._associations.items() if target != subnet_id}
    for acl in ec2.network_acls.values():
        acl._associations = {key: link for key, link in acl._associations.items() if link.subnet_id != subnet_id}
    return original(ec2, subnet_id)


@patch(VPCBackend)
def delete_vpc(original, ec2, vpc_id):
    acls = [acl for acl in ec2.network_acls.values() if acl.vpc_id == vpc_id]
    if (
        any(gateway.vpc and gateway.vpc.id == vpc_id for gateway in ec2.internet_gateways.values())
        or any(gateway.vpc_id == vpc_id for gateway in ec2.egress_only_internet_gateways.values())
        or any(endpoint.vpc_id == vpc_id for endpoint in ec2.vpc_end_points.values())
        or any(group.name != "default" for group in ec2.groups.get(vpc_id, {}).values())
        or len(acls) > 1
    ):
        raise _has_dependencies("vpc", vpc_id)
    vpc = original(ec2, vpc_id)
    for acl in acls:
        del ec2.network_acls[acl.id]
    return vpc


@patch(VPCPeeringConnections)
def describe_vpc_peering_connections(original, response):
    found = original(response).result["VpcPeeringConnections"]
    filters = response._filters_from_querystring()
    for name, side in (("requester-vpc-info.vpc-id", "vpc"), ("accepter-vpc-info.vpc-id", "peer_vpc")):
        if name in filters:
            found = [peering for peering in found if getattr(peering, side).id in filters[name]]
    return ActionResult({"VpcPeeringConnections": found})


@control
def ec2_attach_service(description, subnet, groups=(), kind=None, status="in-use"):
    """Gives a service such as RDS an interface in the subnet, and returns its id. `kind` is its `InterfaceType`."""
    return attach_for_service(ec2_backends[ACCOUNT][REGION], description, subnet, list(groups), kind, status).id


@control
def ec2_release_service(description):
    release_for_service(ec2_backends[ACCOUNT][REGION], description)

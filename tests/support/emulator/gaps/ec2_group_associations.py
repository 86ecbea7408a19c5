"""A security group can be associated with other VPCs, and then neither it nor they can be deleted."""

from moto.core.responses import ActionResult
from moto.ec2.models.security_groups import SecurityGroupBackend
from moto.ec2.models.vpcs import VPCBackend
from moto.ec2.responses.security_groups import SecurityGroups

from support.emulator.hooks import patch, refusal
from support.sealed import ACCOUNT

FILTERS = {
    "group-id": "GroupId",
    "group-owner-id": "GroupOwnerId",
    "state": "State",
    "vpc-id": "VpcId",
    "vpc-owner-id": "VpcOwnerId",
}


def _associations(ec2):
    """Pairs of a group and a VPC. They are kept on moto's backend, so that its reset drops them."""
    return vars(ec2).setdefault("group_associations", set())


def _named(response):
    return response._get_param("GroupId"), response._get_param("VpcId")


@patch(SecurityGroups)
def associate_security_group_vpc(_original, response):
    _associations(response.ec2_backend).add(_named(response))
    return ActionResult({"State": "associated"})


@patch(SecurityGroups)
def disassociate_security_group_vpc(_original, response):
    _associations(response.ec2_backend).discard(_named(response))
    return ActionResult({"State": "disassociated"})


@patch(SecurityGroups)
def describe_security_group_vpc_associations(_original, response):
    size = response._get_int_param("MaxResults")
    if size is not None and not 5 <= size <= 1000:
        raise refusal("InvalidParameterValue", "MaxResults must be between 5 and 1000")
    usual = {"GroupOwnerId": ACCOUNT, "VpcOwnerId": ACCOUNT, "State": "associated"}
    found = [usual | {"GroupId": group, "VpcId": vpc} for group, vpc in sorted(_associations(response.ec2_backend))]
    for name, values in response._filters_from_querystring().items():
        if name not in FILTERS:
            raise refusal("InvalidParameterValue", f"The filter '{name}' is invalid")
        found = [each for each in found if each[FILTERS[name]] in values]
    return ActionResult({"SecurityGroupVpcAssociations": found})


@patch(SecurityGroupBackend)
def _delete_security_group(original, ec2, vpc_id, group_id):
    if any(group == group_id for group, _ in _associations(ec2)):
        raise refusal("DependencyViolation", f"resource {group_id} has a dependent object")
    return original(ec2, vpc_id, group_id)


@patch(VPCBackend)
def delete_vpc(original, ec2, vpc_id):
    if any(vpc == vpc_id for _, vpc in _associations(ec2)):
        raise refusal("DependencyViolation", f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")
    return original(ec2, vpc_id)

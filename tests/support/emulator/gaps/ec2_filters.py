"""EC2 filters: several values are alternatives, and filters that moto lacks."""

from fnmatch import fnmatchcase

from moto.ec2 import utils
from moto.ec2.models.elastic_network_interfaces import NetworkInterface

from support.emulator.hooks import patch

utils.filter_dict_attribute_mapping |= {
    "client-token": "client_token",
    "instance-lifecycle": "lifecycle",
    "network-interface.group-id": "security_groups.id",
    "network-interface.vpc-id": "vpc_id",
    "iam-instance-profile.arn": "iam_instance_profile.Arn",
}


@patch(utils)
def is_filter_matching(original, resource, name, patterns):
    values = resource.get_filter_value(name)
    if isinstance(values, list) and isinstance(patterns, list):
        return any(fnmatchcase(str(value), pattern) for value in values for pattern in patterns)
    return original(resource, name, patterns)


@patch(NetworkInterface)
def get_filter_value(original, interface, name, method_name=None):
    if name == "attachment.status":
        return "attached" if interface.instance else "detached"
    return original(interface, name, method_name)

"""Listings refuse the page sizes that AWS refuses. With `page_size` set they come in short pages, the first empty."""

from dataclasses import dataclass

from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from moto.ec2.responses.elastic_block_store import ElasticBlockStore
from moto.ec2.responses.elastic_network_interfaces import ElasticNetworkInterfaces
from moto.ec2.responses.instances import InstanceResponse
from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.responses.security_groups import SecurityGroups
from moto.eks.responses import EKSResponse
from moto.elb.responses import ELBResponse
from moto.elbv2.responses import ELBV2Response
from moto.iam.responses import IamResponse

from support.emulator.hooks import Setting, patch, refusal

PAGE_SIZE = Setting("page_size", None)


@dataclass(frozen=True)
class Protocol:
    size: str
    token_in: str
    token_out: str


EC2 = Protocol("MaxResults", "NextToken", "NextToken")
EKS = Protocol("maxResults", "nextToken", "nextToken")
ELB = Protocol("PageSize", "Marker", "NextMarker")
IAM = Protocol("MaxItems", "Marker", "Marker")
SCALING = Protocol("MaxRecords", "NextToken", "NextToken")


def _key(item):
    if isinstance(item, dict):
        return item["LaunchTemplateId"]
    return next((getattr(item, name) for name in ("id", "name", "capability_name") if hasattr(item, name)), item)


def _page(owner, method, field, protocol, smallest, largest):
    def paged(original, response):
        size = response._get_int_param(protocol.size)
        if size is not None and not smallest <= size <= largest:
            raise refusal("InvalidParameterValue", f"{protocol.size} must be between {smallest} and {largest}")
        if PAGE_SIZE.value is None:
            return original(response)
        token = response._get_param(protocol.token_in)
        params = getattr(response, "params", response.querystring)
        params.pop(protocol.token_in, None)
        names_its_items = any(name.endswith(("Ids", "Names", "Arns")) for name in params)
        if token is None and names_its_items:
            return original(response)
        if token is None:
            return ActionResult({field: [], protocol.token_out: "after:", "IsTruncated": True})
        # The token names the last item, so that a deletion between two pages hides nothing.
        rest = sorted((item for item in original(response).result[field] if f"after:{_key(item)}" > token), key=_key)
        page, more = rest[: PAGE_SIZE.value], len(rest) > PAGE_SIZE.value
        following = f"after:{_key(page[-1])}" if more else None
        return ActionResult({field: page, protocol.token_out: following, "IsTruncated": more})

    paged.__name__ = method
    patch(owner)(paged)


_page(EKSResponse, "list_nodegroups", "nodegroups", EKS, 1, 100)
_page(EKSResponse, "list_fargate_profiles", "fargateProfileNames", EKS, 1, 100)
_page(EKSResponse, "list_capabilities", "capabilities", EKS, 1, 100)
_page(InstanceResponse, "describe_instances", "Reservations", EC2, 5, 1000)
_page(SecurityGroups, "describe_security_groups", "SecurityGroups", EC2, 5, 1000)
_page(SecurityGroups, "describe_security_group_rules", "SecurityGroupRules", EC2, 5, 1000)
_page(ElasticNetworkInterfaces, "describe_network_interfaces", "NetworkInterfaces", EC2, 5, 1000)
_page(ElasticBlockStore, "describe_volumes", "Volumes", EC2, 5, 1000)
_page(LaunchTemplates, "describe_launch_templates", "LaunchTemplates", EC2, 1, 200)
_page(ELBResponse, "describe_load_balancers", "LoadBalancerDescriptions", ELB, 1, 400)
_page(ELBV2Response, "describe_load_balancers", "LoadBalancers", ELB, 1, 400)
_page(ELBV2Response, "describe_target_groups", "TargetGroups", ELB, 1, 400)
_page(AutoScalingResponse, "describe_auto_scaling_groups", "AutoScalingGroups", SCALING, 1, 100)
_page(IamResponse, "list_instance_profiles", "InstanceProfiles", IAM, 1, 1000)

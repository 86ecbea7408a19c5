"""Load balancers: protection holds, tags come 20 a call, and a deleted one pins its groups a little longer."""

from moto.ec2.models import ec2_backends
from moto.elb.models import ELBBackend
from moto.elb.responses import ELBResponse
from moto.elbv2.exceptions import LoadBalancerNotFoundError, TargetGroupNotFoundError
from moto.elbv2.models import ELBv2Backend

from support.emulator.gaps.ec2_service_interfaces import attach_for_service, release_for_service
from support.emulator.hooks import Setting, later, patch, refusal

RELEASE_SECONDS = Setting("elb_release_seconds", 0.3)
MOST_TAGGED_A_CALL = 20


def _ec2(backend):
    return ec2_backends[backend.account_id][backend.region_name]


def _release_later(backend, description):
    later(RELEASE_SECONDS.value, lambda: release_for_service(_ec2(backend), description))


def _check_batch(names):
    if not 1 <= len(names) <= MOST_TAGGED_A_CALL:
        raise refusal("ValidationError", f"Between 1 and {MOST_TAGGED_A_CALL} resources can be described at a time")


@patch(ELBBackend)
def create_load_balancer(original, backend, *args, **kwargs):
    balancer = original(backend, *args, **kwargs)
    attach_for_service(_ec2(backend), f"ELB {balancer.name}", balancer.subnets[0], balancer.security_groups)
    return balancer


@patch(ELBBackend)
def delete_load_balancer(original, backend, name):
    original(backend, name)
    _release_later(backend, f"ELB {name}")


@patch(ELBResponse)
def describe_tags(original, response):
    _check_batch(response._get_param("LoadBalancerNames", []))
    return original(response)


def _interface_description(arn):
    return "ELB " + arn.partition("loadbalancer/")[2]


@patch(ELBv2Backend)
def create_load_balancer(original, backend, *args, **kwargs):  # noqa: F811
    balancer = original(backend, *args, **kwargs)
    description = _interface_description(balancer.arn)
    attach_for_service(_ec2(backend), description, balancer.subnets[0].id, balancer.security_groups)
    return balancer


@patch(ELBv2Backend)
def delete_load_balancer(original, backend, arn):  # noqa: F811
    balancer = backend.load_balancers.get(arn)
    if balancer and balancer.attrs.get("deletion_protection.enabled") == "true":
        raise refusal("OperationNotPermitted", f"Load balancer '{arn}' has deletion protection enabled")
    original(backend, arn)
    for group in backend.target_groups.values():
        group.load_balancer_arns = [user for user in group.load_balancer_arns if user != arn]
    _release_later(backend, _interface_description(arn))


@patch(ELBv2Backend)
def describe_tags(original, backend, resource_arns):  # noqa: F811
    _check_batch(resource_arns)
    for arn in resource_arns:
        if ":loadbalancer/" in arn and arn not in backend.load_balancers:
            raise LoadBalancerNotFoundError()
        if ":targetgroup/" in arn and arn not in backend.target_groups:
            raise TargetGroupNotFoundError()
    return original(backend, resource_arns)

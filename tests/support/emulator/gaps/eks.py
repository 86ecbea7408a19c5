"""EKS: deletions take time and have an order, a cluster has a group and interfaces, and its endpoint is on loopback."""

import base64
import socket
import uuid
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

from moto.autoscaling.models import autoscaling_backends
from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.eks import urls
from moto.eks.models import EKSBackend, eks_backends
from moto.eks.responses import EKSResponse

from support.certificates import Authority
from support.emulator.gaps.ec2_instances import end_now
from support.emulator.gaps.ec2_service_interfaces import attach_for_service, release_for_service
from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

DELETION_SECONDS = Setting("eks_deletion_seconds", 0.3)
UPDATE_SECONDS = Setting("eks_update_seconds", 0.3)

# Bound and never listening: it refuses connections, and no other program can take the port.
_dead_end = socket.socket()
_dead_end.bind(("127.0.0.1", 0))
_authority = base64.b64encode(Authority().pem).decode()

for path in ("capabilities", "capabilities/(?P<child>[^/]+)", "updates", "updates/(?P<child>[^/]+)", "addons"):
    urls.url_paths[f"{{0}}/clusters/(?P<name>[^/]+)/{path}$"] = urls.response.dispatch


def _ec2(backend):
    return ec2_backends[backend.account_id][backend.region_name]


def _cluster(response):
    return response.eks_backend.describe_cluster(response._get_param("name") or response._get_param("clusterName"))


@patch(EKSBackend)
def create_cluster(original, backend, **arguments):
    cluster = original(backend, **arguments)
    cluster.endpoint = f"https://127.0.0.1:{_dead_end.getsockname()[1]}"
    cluster.certificate_authority = {"data": _authority}
    cluster.identity = {"oidc": {"issuer": f"https://oidc.eks.{backend.region_name}.invalid/id/{uuid.uuid4().hex}"}}
    cluster.deletion_protection = False
    cluster.capabilities, cluster.updates = {}, {}
    subnets = cluster.resources_vpc_config.get("subnetIds", [])
    if known := [subnet for subnet in _ec2(backend).describe_subnets() if subnet.id in subnets]:
        _join_network(_ec2(backend), cluster, known[0])
    return cluster


def _join_network(ec2, cluster, subnet):
    name = f"eks-cluster-sg-{cluster.name}-{uuid.uuid4().hex[:9]}"
    group = ec2.create_security_group(name, "EKS created security group", vpc_id=subnet.vpc_id)
    group.add_tags({f"kubernetes.io/cluster/{cluster.name}": "owned", "aws:eks:cluster-name": cluster.name})
    cluster.resources_vpc_config |= {"vpcId": subnet.vpc_id, "clusterSecurityGroupId": group.id}
    groups = [group.id, *cluster.resources_vpc_config.get("securityGroupIds", [])]
    attach_for_service(ec2, f"Amazon EKS {cluster.name}", subnet.id, groups)


def _leave_network(ec2, cluster):
    release_for_service(ec2, f"Amazon EKS {cluster.name}")
    if group := cluster.resources_vpc_config.get("clusterSecurityGroupId"):
        # EKS abandons a group that is still in use, and says nothing.
        with suppress(ServiceException):
            ec2.delete_security_group(group_id=group)


def _delete_slowly(resource, remove):
    if resource.status != "DELETING":
        resource.status = "DELETING"
        later(DELETION_SECONDS.value, remove)
    return resource


@patch(EKSBackend)
def create_nodegroup(original, backend, **arguments):
    group = original(backend, **arguments)
    group.resources = {"autoScalingGroups": []}
    group.blocker = None
    return group


def _blocking_issue(ec2, blocker):
    """A blocker is the id of an interface, which blocks while it exists, or an issue code, which always does."""
    if blocker and not blocker.startswith("eni-"):
        return {"code": blocker, "message": "The node group cannot be drained", "resourceIds": []}
    if blocker in ec2.enis:
        groups = [group.id for group in ec2.enis[blocker].group_set]
        return {"code": "Ec2SecurityGroupDeletionFailure", "message": "DependencyViolation", "resourceIds": groups}
    return None


@patch(EKSBackend)
def delete_nodegroup(original, backend, cluster_name, nodegroup_name):
    group = backend.describe_nodegroup(cluster_name, nodegroup_name)
    scaling = autoscaling_backends[backend.account_id][backend.region_name]

    def finish():
        for resource in group.resources["autoScalingGroups"]:
            if nodes := scaling.autoscaling_groups.pop(resource["name"], None):
                for state in nodes.instance_states:
                    end_now(state.instance)
        if issue := _blocking_issue(_ec2(backend), group.blocker):
            group.status, group.health = "DELETE_FAILED", {"issues": [issue]}
        else:
            original(backend, cluster_name, nodegroup_name)

    return _delete_slowly(group, finish)


@patch(EKSBackend)
def delete_fargate_profile(original, backend, cluster_name, fargate_profile_name):
    profile = backend.describe_fargate_profile(cluster_name, fargate_profile_name)
    for other in backend.clusters[cluster_name].fargate_profiles.values():
        if other is not profile and other.status == "DELETING":
            raise refusal("ResourceInUseException", f"Fargate profile {other.fargate_profile_name} is DELETING")
    return _delete_slowly(profile, lambda: original(backend, cluster_name, fargate_profile_name))


@patch(EKSBackend)
def delete_cluster(original, backend, name):
    cluster = backend.describe_cluster(name)
    if cluster.deletion_protection and cluster.status not in ("CREATING", "FAILED", "DELETING"):
        raise refusal("InvalidRequestException", "The cluster has deletion protection enabled.")
    if any(update["status"] == "InProgress" for update in cluster.updates.values()):
        raise refusal("ResourceInUseException", f"Cannot delete because cluster {name} has an update in progress")
    for children in ("nodegroups", "fargate_profiles", "capabilities"):
        if getattr(cluster, children):
            raise refusal("ResourceInUseException", f"Cluster has {children} attached")
    return _delete_slowly(cluster, lambda: _leave_network(_ec2(backend), original(backend, name)))


@patch(EKSBackend)
def list_nodegroups(original, backend, cluster_name, **page):
    backend.describe_cluster(cluster_name)
    return original(backend, cluster_name, **page)


@patch(EKSBackend)
def list_fargate_profiles(original, backend, cluster_name, **page):
    backend.describe_cluster(cluster_name)
    return original(backend, cluster_name, **page)


@patch(EKSResponse)
def list_addons(_original, response):
    _cluster(response)
    return ActionResult({"addons": []})


def _child(children, name):
    if name not in children:
        raise refusal("ResourceNotFoundException", f"Nothing found for name: {name}.")
    return children[name]


@patch(EKSResponse)
def list_capabilities(_original, response):
    return ActionResult({"capabilities": list(_cluster(response).capabilities.values())})


@patch(EKSResponse)
def describe_capability(_original, response):
    return ActionResult({"capability": _child(_cluster(response).capabilities, response._get_param("capabilityName"))})


@patch(EKSResponse)
def delete_capability(_original, response):
    capabilities, name = _cluster(response).capabilities, response._get_param("capabilityName")
    return ActionResult({"capability": _delete_slowly(_child(capabilities, name), lambda: capabilities.pop(name))})


@patch(EKSResponse)
def list_updates(_original, response):
    return ActionResult({"updateIds": list(_cluster(response).updates)})


@patch(EKSResponse)
def describe_update(_original, response):
    return ActionResult({"update": _child(_cluster(response).updates, response._get_param("updateId"))})


def _start_update(cluster, kind, **changes):
    """The cluster's status stays ACTIVE meanwhile, as it can on AWS."""
    if any(update["status"] == "InProgress" for update in cluster.updates.values()):
        raise refusal("ResourceInUseException", f"Cluster {cluster.name} currently has an update in progress")
    update = {"id": str(uuid.uuid4()), "status": "InProgress", "type": kind}
    cluster.updates[update["id"]] = update

    def finish():
        vars(cluster).update(changes)
        update["status"] = "Successful"

    later(UPDATE_SECONDS.value, finish)
    return update


@patch(EKSResponse)
def update_cluster_config(original, response):
    protection = response._get_param("deletionProtection")
    if protection is None:
        return original(response)
    update = _start_update(_cluster(response), "DeletionProtection", deletion_protection=protection)
    return ActionResult({"update": update})


@control
def eks_change(name, region=REGION, **attributes):
    """Sets attributes of moto's cluster, such as `status`, `endpoint` or `deletion_protection`."""
    vars(eks_backends[ACCOUNT][region].clusters[name]).update(attributes)


@control
def eks_change_nodegroup(name, nodegroup, region=REGION, **attributes):
    vars(eks_backends[ACCOUNT][region].clusters[name].nodegroups[nodegroup]).update(attributes)


@control
def eks_age(name, seconds, region=REGION, nodegroup=None):
    cluster = eks_backends[ACCOUNT][region].clusters[name]
    (cluster.nodegroups[nodegroup] if nodegroup else cluster).created_at -= timedelta(seconds=seconds)


@control
def eks_add_capability(name, capability, region=REGION):
    added = SimpleNamespace(capability_name=capability, cluster_name=name, type="ARGOCD", status="ACTIVE")
    eks_backends[ACCOUNT][region].clusters[name].capabilities[capability] = added


@control
def eks_start_upgrade(name, region=REGION):
    _start_update(eks_backends[ACCOUNT][region].clusters[name], "VersionUpdate", version="1.34")

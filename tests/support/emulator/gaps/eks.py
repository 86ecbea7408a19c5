"""EKS: deletions take time and have an order, clusters can be protected, and the endpoint is on loopback."""

import base64
import socket
import uuid

from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.eks import urls
from moto.eks.models import EKSBackend, eks_backends
from moto.eks.responses import EKSResponse

from support.certificates import Authority
from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

DELETION_SECONDS = Setting("eks_deletion_seconds", 0.3)

# Bound and never listening: it refuses connections, and no other program can take the port.
_dead_end = socket.socket()
_dead_end.bind(("127.0.0.1", 0))
_authority = base64.b64encode(Authority().pem).decode()

for collection in ("capabilities", "updates", "addons"):
    urls.url_paths[f"{{0}}/clusters/(?P<name>[^/]+)/{collection}$"] = urls.response.dispatch


@patch(EKSBackend)
def create_cluster(original, backend, **arguments):
    cluster = original(backend, **arguments)
    cluster.endpoint = f"https://127.0.0.1:{_dead_end.getsockname()[1]}"
    cluster.certificate_authority = {"data": _authority}
    cluster.identity = {"oidc": {"issuer": f"https://oidc.eks.{backend.region_name}.invalid/id/{uuid.uuid4().hex}"}}
    cluster.deletion_protection = False
    subnets = cluster.resources_vpc_config.get("subnetIds", [])
    ec2 = ec2_backends[backend.account_id][backend.region_name]
    if known := [subnet for subnet in ec2.describe_subnets() if subnet.id in subnets]:
        cluster.resources_vpc_config["vpcId"] = known[0].vpc_id
    return cluster


def _delete_slowly(resource, remove):
    if resource.status != "DELETING":
        resource.status = "DELETING"
        later(DELETION_SECONDS.value, remove)
    return resource


@patch(EKSBackend)
def delete_nodegroup(original, backend, cluster_name, nodegroup_name):
    group = backend.describe_nodegroup(cluster_name, nodegroup_name)
    return _delete_slowly(group, lambda: original(backend, cluster_name, nodegroup_name))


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
    if cluster.nodegroups:
        raise refusal("ResourceInUseException", "Cluster has nodegroups attached")
    if cluster.fargate_profiles:
        raise refusal("ResourceInUseException", "Cluster has Fargate profiles attached")
    return _delete_slowly(cluster, lambda: original(backend, name))


@patch(EKSBackend)
def list_nodegroups(original, backend, cluster_name, **page):
    backend.describe_cluster(cluster_name)
    return original(backend, cluster_name, **page)


@patch(EKSBackend)
def list_fargate_profiles(original, backend, cluster_name, **page):
    backend.describe_cluster(cluster_name)
    return original(backend, cluster_name, **page)


def _empty_listing(response, field):
    response.eks_backend.describe_cluster(response._get_param("name"))
    return ActionResult({field: []})


@patch(EKSResponse)
def list_capabilities(_original, response):
    return _empty_listing(response, "capabilities")


@patch(EKSResponse)
def list_updates(_original, response):
    return _empty_listing(response, "updateIds")


@patch(EKSResponse)
def list_addons(_original, response):
    return _empty_listing(response, "addons")


@patch(EKSResponse)
def update_cluster_config(original, response):
    protection = response._get_param("deletionProtection")
    if protection is None:
        return original(response)
    response.eks_backend.describe_cluster(response._get_param("name")).deletion_protection = protection
    return ActionResult({"update": {"id": str(uuid.uuid4()), "status": "Successful", "type": "DeletionProtection"}})


@control
def eks_change(name, region=REGION, **attributes):
    """Sets attributes of moto's cluster, such as `status`, `endpoint` or `deletion_protection`."""
    vars(eks_backends[ACCOUNT][region].clusters[name]).update(attributes)

"""Terraform states, as `terraform state pull` prints them."""

import json
from datetime import UTC, timedelta
from typing import Any

from support.aws import Aws
from support.emr import cluster_arn

SECRET = "password-that-must-never-be-printed"
FROM_STDIN = ("--terraform-state", "-")


def resource(kind: str, label: str, mode: str = "managed", **attributes: object) -> dict[str, Any]:
    provider = 'provider["registry.terraform.io/hashicorp/aws"]'
    instances = [{"attributes": {"password": SECRET, **attributes}}]
    return {"mode": mode, "type": kind, "name": label, "provider": provider, "instances": instances}


def emr_resource(cluster: str, mode: str = "managed") -> dict[str, Any]:
    return resource("aws_emr_cluster", cluster.lower(), mode, id=cluster, arn=cluster_arn(cluster))


def eks_resource(aws: Aws, name: str, earlier_by: int = 0, mode: str = "managed") -> dict[str, Any]:
    """The live cluster `name`, or with `earlier_by` one that had its name that many seconds before."""
    return eks_resource_from(aws.eks.describe_cluster(name=name)["cluster"], earlier_by, mode)


def eks_resource_from(cluster: dict[str, Any], earlier_by: int = 0, mode: str = "managed") -> dict[str, Any]:
    """`cluster` is what DescribeCluster returned."""
    name = cluster["name"]
    created = cluster["createdAt"].astimezone(UTC) - timedelta(seconds=earlier_by)
    return resource(
        "aws_eks_cluster",
        name,
        mode,
        id=name,
        name=name,
        arn=cluster["arn"],
        created_at=created.strftime("%Y-%m-%dT%H:%M:%SZ"),
        identity=[{"oidc": [cluster["identity"]["oidc"]]}],
        vpc_config=[{"vpc_id": cluster["resourcesVpcConfig"]["vpcId"]}],
    )


def state(*resources: dict[str, Any]) -> bytes:
    return json.dumps({"version": 4, "serial": 1, "lineage": "1", "resources": resources}).encode()

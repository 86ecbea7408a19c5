"""The way out when `terraform destroy` dials localhost for Kubernetes."""

import errno
import socket
from contextlib import ExitStack

import pytest

from support import faults
from support.eks import inventory
from support.kubernetes import ADMIN_TOKEN, CONFIG_MAP, Kubernetes
from support.terraform import EKS_CLUSTER, NETWORK, Terraform

SECRET = "password-that-must-never-be-printed"

WORKLOADS = """
variable "password" {}

resource "kubernetes_secret_v1" "database" {
  metadata {
    name = "database"
  }
  data = { password = var.password }
}

module "apps" {
  source   = "./apps"
  for_each = { "it's $(web) \\"one\\"" = "web", "api" = "api" }
  name     = each.value
}
"""

APPS = """
variable "name" {}

resource "kubernetes_config_map_v1" "settings" {
  count = 2
  metadata {
    name = "${var.name}-${count.index}"
  }
}
"""


@pytest.fixture
def dead_localhost():
    """The provider's fallback is localhost:80 and cannot be moved. Held here, it refuses and reaches nobody else."""
    with ExitStack() as held:
        for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
            try:
                held.enter_context(socket.socket(family)).bind((host, 80))
            except OSError as error:
                if error.errno not in (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL):
                    pytest.fail(
                        f"cannot hold port 80 of {host}: {error}. It must be free, and on Linux a user other than root "
                        "needs `sysctl net.ipv4.ip_unprivileged_port_start=80`."
                    )
        yield


@pytest.fixture
def kubernetes(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as server:
        yield server


@pytest.mark.usefixtures("dead_localhost")
def test_destroy_works_again_after_the_printed_commands(settle, proxy, aws, kubernetes):
    proxy.inject(faults.set_json("/cluster/endpoint", kubernetes.url), "eks:*Cluster")
    proxy.inject(faults.set_json("/cluster/certificateAuthority/data", kubernetes.authority_data), "eks:*Cluster")
    (settle.folder / "main.tf").write_text(NETWORK + EKS_CLUSTER + WORKLOADS)
    (settle.folder / "apps").mkdir()
    (settle.folder / "apps/main.tf").write_text(APPS)
    terraform = Terraform(settle)
    terraform.apply(token=ADMIN_TOKEN, password=SECRET)
    assert kubernetes.state(f"{CONFIG_MAP.collection()}/web-1") == "present"
    vpc = aws.eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]["vpcId"]

    teardown = terraform.shell(
        "terraform state pull | settle eks teardown shop --yes --terraform-state - --output json"
    )
    commands = teardown.report()["terraform_commands"]
    assert "shop" not in inventory(aws)
    assert SECRET not in teardown.stdout + teardown.stderr

    writes = len(proxy.writes())
    stuck = terraform.destroy().expect(1)
    assert 'Get "http://localhost/api/v1/namespaces/default/' in stuck.stderr
    assert "connection refused" in stuck.stderr
    assert len(proxy.writes()) == writes

    for command in commands:
        terraform.shell(command).expect(0)
    assert {"aws_vpc.main", "aws_subnet.nodes"} <= set(terraform.resources())
    terraform.destroy().expect(0)

    assert terraform.resources() == []
    assert vpc not in [each["VpcId"] for each in aws.ec2.describe_vpcs()["Vpcs"]]

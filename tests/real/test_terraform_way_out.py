"""One line of settle, and what it prints, are enough for `terraform destroy` to end with an empty state."""

import pytest

from support import faults
from support.bill import whole_inventory
from support.kubernetes import ADMIN_TOKEN, Kubernetes
from support.terraform import EKS_CLUSTER, NETWORK, Terraform

EMR = """
resource "aws_emr_cluster" "etl" {
  name                              = "etl"
  release_label                     = "emr-7.5.0"
  service_role                      = "EMR_DefaultRole"
  keep_job_flow_alive_when_no_steps = true
  ec2_attributes {
    subnet_id        = aws_subnet.nodes.id
    instance_profile = "EMR_EC2_DefaultRole"
  }
  master_instance_group {
    instance_type = "m5.xlarge"
  }
}
"""

WORKLOADS = """
resource "kubernetes_config_map_v1" "settings" {
  for_each = toset(["web", "api"])
  metadata {
    name = each.key
  }
}

resource "kubernetes_secret_v1" "database" {
  metadata {
    name = "database"
  }
}
"""


def printed_commands(text):
    return [line.strip() for line in text.splitlines() if line.startswith("  terraform ")]


def test_emr(settle, emulator, aws):
    emulator.configure(emr_makes_groups=True)
    before = whole_inventory(aws)
    (settle.folder / "main.tf").write_text(NETWORK + EMR)
    terraform = Terraform(settle)
    terraform.apply()
    names = [group["GroupName"] for group in aws.ec2.describe_security_groups()["SecurityGroups"]]
    assert sum(name.startswith("ElasticMapReduce-") for name in names) == 3

    line = "terraform state pull | settle emr terminate --terraform-state - --delete-security-groups --yes"
    assert printed_commands(terraform.shell(line).expect(0).stdout) == ["terraform destroy"]
    terraform.destroy().expect(0)

    assert terraform.resources() == []
    # moto starts the node in the default VPC, and never ends it.
    assert {each for each in whole_inventory(aws) if not each.startswith(("i-", "eni-", "vol-"))} == before.keys()


@pytest.mark.parametrize("is_gone", [False, True], ids=["live", "gone"])
def test_eks(settle, proxy, emulator, aws, tmp_path_factory, is_gone):
    before = whole_inventory(aws)
    (settle.folder / "main.tf").write_text(NETWORK + EKS_CLUSTER + WORKLOADS)
    terraform = Terraform(settle)
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as kubernetes:
        proxy.inject(faults.set_json("/cluster/endpoint", kubernetes.url), "eks:*Cluster")
        proxy.inject(faults.set_json("/cluster/certificateAuthority/data", kubernetes.authority_data), "eks:*Cluster")
        terraform.apply(token=ADMIN_TOKEN)
        vpc = aws.eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]
        # What a controller leaves is in no state, and would hold the subnet and the VPC.
        mark = [{"Key": "elbv2.k8s.aws/cluster", "Value": "shop"}]
        group = aws.ec2.create_security_group(GroupName="k8s-web", Description="web", VpcId=vpc["vpcId"])["GroupId"]
        aws.ec2.create_tags(Resources=[group], Tags=mark)
        aws.elbv2.create_load_balancer(Name="k8s-web", Subnets=vpc["subnetIds"], SecurityGroups=[group], Tags=mark)
        if is_gone:
            aws.eks.delete_cluster(name="shop")
            emulator.skip_ahead()

        text = terraform.shell("terraform state pull | settle eks teardown --terraform-state - --yes").expect(0).stdout

    forget, destroy = printed_commands(text)
    terraform.shell(forget).expect(0)
    # With anything of Kubernetes left, its provider would dial localhost:80.
    assert terraform.resources() == ["aws_eks_cluster.shop", "aws_subnet.nodes", "aws_vpc.main"]
    terraform.shell(f"{destroy} -auto-approve").expect(0)

    assert terraform.resources() == []
    assert whole_inventory(aws) == before

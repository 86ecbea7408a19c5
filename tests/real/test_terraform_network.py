"""A plain `eks teardown` leaves the network to the Terraform that made it."""

from support.bill import whole_inventory
from support.terraform import NETWORK, Terraform

MAIN = """
resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_eip" "nat" {
  domain = "vpc"
}

resource "aws_nat_gateway" "main" {
  subnet_id     = aws_subnet.nodes.id
  allocation_id = aws_eip.nat.id
  depends_on    = [aws_internet_gateway.main]
}

resource "aws_eks_cluster" "shop" {
  name     = "shop"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config {
    subnet_ids = [aws_subnet.nodes.id]
  }
}
"""


def test_destroy_removes_the_vpc_after_a_plain_teardown(settle, proxy, aws):
    before = whole_inventory(aws)
    (settle.folder / "main.tf").write_text(NETWORK + MAIN)
    terraform = Terraform(settle)
    terraform.apply()
    vpc = aws.eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]
    # What a controller leaves is in no state, and would hold the subnet and the VPC.
    mark = [{"Key": "elbv2.k8s.aws/cluster", "Value": "shop"}]
    group = aws.ec2.create_security_group(GroupName="k8s-web", Description="web", VpcId=vpc["vpcId"])["GroupId"]
    aws.ec2.create_tags(Resources=[group], Tags=mark)
    aws.elbv2.create_load_balancer(Name="k8s-web", Subnets=vpc["subnetIds"], SecurityGroups=[group], Tags=mark)
    earlier = len(proxy.writes())

    report = settle.report("eks", "teardown", "shop", "--yes", "--skip-kubernetes")

    assert sorted(each["kind"] for each in report["remains"]) == ["ec2:address", "ec2:nat-gateway"]
    network = {vpc["vpcId"], *vpc["subnetIds"], *(each["id"] for each in report["remains"])}
    assert not network & {str(value) for call in proxy.writes()[earlier:] for value in call.params.values()}

    terraform.destroy().expect(0)

    assert terraform.resources() == []
    assert whole_inventory(aws) == before

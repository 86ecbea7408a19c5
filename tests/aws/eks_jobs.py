"""The jobs of `eks teardown`, each with a cluster of its own."""

import json
from functools import partial
from typing import Any

from aws.account import TAG, Account, despite, until
from aws.scaffold import Scaffold
from support.states import FROM_STDIN, eks_resource_from, state


def cluster_role(account: Account, scaffold: Scaffold, cluster: str) -> str:
    return scaffold.role(f"eks{cluster.removeprefix(account.name)}", "eks", "AmazonEKSClusterPolicy")


def control_plane(account: Account, scaffold: Scaffold, name: str) -> str:
    """Returns its ARN once it is active."""
    client, role = account.client("eks"), cluster_role(account, scaffold, name)
    request = {"name": name, "roleArn": role, "resourcesVpcConfig": {"subnetIds": scaffold.subnets}}
    arn = despite("InvalidParameterException", lambda: client.create_cluster(**request))["cluster"]["arn"]
    client.get_waiter("cluster_active").wait(name=name)
    return str(arn)


def has_vpc(account: Account, vpc_id: str) -> bool:
    return bool(account.find("ec2", "describe_vpcs", "Vpcs[]", Filters=[{"Name": "vpc-id", "Values": [vpc_id]}]))


def marked_groups(account: Account, cluster: str) -> set[str]:
    marked = [{"Name": "tag-key", "Values": [f"kubernetes.io/cluster/{cluster}"]}]
    return set(account.find("ec2", "describe_security_groups", "SecurityGroups[].GroupId", Filters=marked))


def marked_group(account: Account, scaffold: Scaffold, cluster: str, mark: str) -> str:
    """Returns the id of a new security group once searches show it."""
    tags = [{"ResourceType": "security-group", "Tags": [{"Key": f"kubernetes.io/cluster/{cluster}", "Value": mark}]}]
    request = {"GroupName": f"{cluster}-{mark}", "Description": mark, "VpcId": scaffold.vpc, "TagSpecifications": tags}
    group = str(account.client("ec2").create_security_group(**request)["GroupId"])
    until(lambda: group in marked_groups(account, cluster), "the group to be listed")
    return group


def cluster(account: Account, scaffold: Scaffold) -> None:
    client, name = account.client("eks"), account.name
    node_policies = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
    node_role = scaffold.role("eks-node", "ec2", *node_policies)
    arn = control_plane(account, scaffold, name)
    nodes = {"clusterName": name, "nodegroupName": "nodes"}
    size = {"minSize": 1, "maxSize": 1, "desiredSize": 1}
    client.create_nodegroup(
        **nodes, nodeRole=node_role, subnets=scaffold.subnets, instanceTypes=["t3.small"], scalingConfig=size
    )
    client.get_waiter("nodegroup_active").wait(**nodes)

    owned, shared = (marked_group(account, scaffold, name, mark) for mark in ("owned", "shared"))

    plan = account.settle("eks", "teardown", name, "--dry-run")
    assert plan.target(owned)["status"] == "planned"
    account.settle("eks", "teardown", name, "--yes")
    assert name not in account.find("eks", "list_clusters", "clusters[]"), "the cluster is still there"
    groups = marked_groups(account, name)
    assert groups == {shared}, f"only the shared group should remain: {groups}"
    account.settle("eks", "teardown", arn, "--yes")


def terraform_state(account: Account, scaffold: Scaffold) -> None:
    """The state names a live cluster, and then vouches for what that cluster left."""
    client, name = account.client("eks"), f"{account.name}-state"
    control_plane(account, scaffold, name)
    described = client.describe_cluster(name=name)["cluster"]
    ours, of_a_namesake = (state(eks_resource_from(described, earlier_by)) for earlier_by in (0, 3600))
    way_out = ["eks", "teardown", *FROM_STDIN, "--yes"]

    errors = account.settle(*way_out, stdin=of_a_namesake, code=1).errors()
    assert {error["code"] for error in errors} == {"StateForAnotherCluster"}, errors
    assert client.describe_cluster(name=name)["cluster"]["status"] == "ACTIVE"
    account.settle(*way_out, stdin=ours)
    assert name not in account.find("eks", "list_clusters", "clusters[]"), "the cluster is still there"

    owned, shared = (marked_group(account, scaffold, name, mark) for mark in ("owned", "shared"))
    errors = account.settle("eks", "teardown", name, "--yes", code=1).errors()
    assert "UnvouchedLeftover" in {error["code"] for error in errors}, errors
    assert marked_groups(account, name) == {owned, shared}, "a group went without the state"
    account.settle(*way_out, stdin=ours)
    groups = marked_groups(account, name)
    assert groups == {shared}, f"only the shared group should remain: {groups}"


def furnish(account: Account, network: Scaffold) -> set[str]:
    """Adds the other parts of a network. Returns the ids of those that bill."""
    ec2, vpc_id, subnet = account.client("ec2"), network.vpc, network.subnets[0]
    address = ec2.allocate_address(Domain="vpc", **network.tagged("elastic-ip"))["AllocationId"]
    create = partial(ec2.create_nat_gateway, SubnetId=subnet, AllocationId=address)
    gateway = despite("InvalidAllocationID.NotFound", create)["NatGateway"]["NatGatewayId"]
    prefix = "cn.com.amazonaws" if account.partition == "aws-cn" else "com.amazonaws"
    service = {"VpcEndpointType": "Interface", "ServiceName": f"{prefix}.{account.region}.sts"}
    endpoint = ec2.create_vpc_endpoint(VpcId=vpc_id, SubnetIds=[subnet], PrivateDnsEnabled=False, **service)
    table = ec2.create_route_table(VpcId=vpc_id)["RouteTable"]["RouteTableId"]
    associate = partial(ec2.associate_route_table, RouteTableId=table, SubnetId=network.subnets[1])
    despite("InvalidRouteTableID.NotFound", associate)
    ec2.create_network_acl(VpcId=vpc_id)
    ec2.create_egress_only_internet_gateway(VpcId=vpc_id)
    return {address, gateway, endpoint["VpcEndpoint"]["VpcEndpointId"]}


def publish(account: Account, network: Scaffold, name: str) -> tuple[str, set[str]]:
    """Gives the cluster a load balancer with records in a private zone. Returns the zone, and the names that stay."""
    dns, elb, domain = account.client("route53"), account.client("elbv2"), f"{account.name}.internal."
    marks = [{"Key": "elbv2.k8s.aws/cluster", "Value": name}, {"Key": "service.k8s.aws/stack", "Value": "default/web"}]
    options = {"Type": "network", "Scheme": "internal", "Subnets": network.subnets[:1], "Tags": marks}
    [balancer] = elb.create_load_balancer(Name=account.name, **options)["LoadBalancers"]
    place = {"VPC": {"VPCRegion": account.region, "VPCId": network.vpc}, "HostedZoneConfig": {"PrivateZone": True}}
    zone = dns.create_hosted_zone(Name=domain, CallerReference=account.name, **place)["HostedZone"]["Id"]
    zone, host = zone.removeprefix("/hostedzone/"), balancer["DNSName"]

    def alias(target_zone: str, target: str) -> dict[str, Any]:
        return {
            "Type": "A",
            "AliasTarget": {"HostedZoneId": target_zone, "DNSName": target, "EvaluateTargetHealth": True},
        }

    def plain(kind: str, value: str) -> dict[str, Any]:
        return {"Type": kind, "TTL": 60, "ResourceRecords": [{"Value": value}]}

    records = {
        "www": alias(balancer["CanonicalHostedZoneId"], host),
        "a-www": plain("TXT", '"heritage=external-dns,external-dns/owner=trial"'),
        "*.preview": alias(balancer["CanonicalHostedZoneId"], host) | {"SetIdentifier": "a&b", "Weight": 1},
        "legacy": plain("CNAME", host),
        "other": plain("CNAME", f"x{host}"),
        "chained": alias(zone, f"www.{domain}"),
    }
    for label, record in records.items():
        change = {"Action": "CREATE", "ResourceRecordSet": {"Name": f"{label}.{domain}", **record}}
        dns.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})
    return zone, {domain, f"other.{domain}", f"chained.{domain}"}


def vpc(account: Account, _: Scaffold) -> None:
    network, name = Scaffold(account), f"{account.name}-vpc"
    arn = control_plane(account, network, name)
    billed = furnish(account, network)
    zone, staying = publish(account, network, name)
    waiter = account.client("elbv2").get_waiter("load_balancer_available")
    waiter.wait(Names=[account.name])

    remains = account.settle("eks", "teardown", arn, "--dry-run")["remains"]
    assert billed <= {each["id"] for each in remains}, f"not all that bills is foreseen: {remains}"
    teardown = ["eks", "teardown", arn, f"--delete-vpc={network.vpc}", f"--delete-dns={account.name}.internal"]
    plan = account.settle(*teardown, "--dry-run")
    assert "VpcInUse" not in {warning["code"] for warning in plan.warnings()}, plan.warnings()
    report = account.apply(plan, *teardown)

    assert not has_vpc(account, network.vpc), "the VPC is still there"
    assert not billed & {each["AllocationId"] for each in account.client("ec2").describe_addresses()["Addresses"]}
    names = set(account.find("route53", "list_resource_record_sets", "ResourceRecordSets[].Name", HostedZoneId=zone))
    assert names == staying, f"other records should remain: {names}"
    dangling = f"{zone}/chained.{account.name}.internal/A"
    assert [each["id"] for each in report["remains"]] == [dangling], report["remains"]
    account.apply(plan, *teardown)


def stacks(account: Account, scaffold: Scaffold) -> None:
    """Two protected stacks, named and tagged as eksctl's are. The second imports from the first."""
    client, name = account.client("cloudformation"), f"{account.name}-stacks"
    tags = [{"Key": "alpha.eksctl.io/cluster-name", "Value": name}, {"Key": TAG, "Value": account.name}]

    def create(suffix: str, resources: dict[str, tuple[str, dict[str, Any]]], **exports: str) -> str:
        template = {
            "Resources": {key: {"Type": kind, "Properties": given} for key, (kind, given) in resources.items()},
            "Outputs": {key: {"Value": {"Ref": key}, "Export": {"Name": export}} for key, export in exports.items()},
        }
        body = json.dumps({section: entries for section, entries in template.items() if entries})
        stack = {"StackName": f"eksctl-{name}-{suffix}", "TemplateBody": body, "Tags": tags}
        arn = client.create_stack(**stack, EnableTerminationProtection=True)["StackId"]
        client.get_waiter("stack_create_complete").wait(StackName=arn)
        return str(arn)

    subnets = {
        f"Subnet{n}": (
            "AWS::EC2::Subnet",
            {"VpcId": {"Ref": "VPC"}, "CidrBlock": f"10.77.{n}.0/24", "AvailabilityZone": zone},
        )
        for n, zone in enumerate(scaffold.zones)
    }
    plane = {
        "Name": name,
        "RoleArn": cluster_role(account, scaffold, name),
        "ResourcesVpcConfig": {"SubnetIds": [{"Ref": subnet} for subnet in subnets]},
    }
    held = {"VPC": ("AWS::EC2::VPC", {"CidrBlock": "10.77.0.0/16"}), **subnets, "Plane": ("AWS::EKS::Cluster", plane)}
    # Nothing imports the second export.
    first = create("cluster", held, VPC=f"{name}-vpc", Subnet0=f"{name}-subnet")
    group = {"VpcId": {"Fn::ImportValue": f"{name}-vpc"}, "GroupDescription": "nodes"}
    second = create("nodegroup-web", {"Group": ("AWS::EC2::SecurityGroup", group)})
    described = account.client("eks").describe_cluster(name=name)["cluster"]
    vpc_id, teardown = described["resourcesVpcConfig"]["vpcId"], ["eks", "teardown", described["arn"], "--yes"]

    for flag, code in ((f"--delete-vpc={vpc_id}", "VpcInStack"), ("--delete-stacks", "DeletionProtected")):
        errors = account.settle(*teardown, flag, code=1).errors()
        assert code in {error["code"] for error in errors}, errors
    assert account.client("eks").describe_cluster(name=name)["cluster"]["status"] == "ACTIVE"
    account.settle(*teardown, "--delete-stacks", "--disable-protection")

    states = [client.describe_stacks(StackName=arn)["Stacks"][0]["StackStatus"] for arn in (first, second)]
    assert states == ["DELETE_COMPLETE"] * 2, states
    assert not has_vpc(account, vpc_id), "the VPC is still there"
    account.settle(*teardown, "--delete-stacks")

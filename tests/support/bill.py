"""What a cluster's teardown leaves unless it is asked: gateways, eksctl's stacks and DNS records."""

import json
import uuid
from typing import Any

from support.aws import Aws
from support.ec2 import Network
from support.eks import AGE_SECONDS, Cluster, inventory
from support.emulator import Emulator
from support.sealed import REGION


class Gateways:
    """A network's ways out. Its first subnet becomes public, and its second goes through a NAT gateway."""

    def __init__(self, aws: Aws, network: Network) -> None:
        self._ec2, self._network = aws.ec2, network
        public, private = network.subnets
        self.internet: str = self._ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        self._ec2.attach_internet_gateway(InternetGatewayId=self.internet, VpcId=network.vpc)
        address = self._ec2.allocate_address(Domain="vpc")
        self.address: str = address["AllocationId"]
        self.public_ip: str = address["PublicIp"]
        nat = self._ec2.create_nat_gateway(SubnetId=public, AllocationId=self.address)
        self.nat: str = nat["NatGateway"]["NatGatewayId"]
        self.tables = [self._table(public, GatewayId=self.internet), self._table(private, NatGatewayId=self.nat)]

    def _table(self, subnet: str, **target: str) -> str:
        table: str = self._ec2.create_route_table(VpcId=self._network.vpc)["RouteTable"]["RouteTableId"]
        self._ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        self._ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        return table

    def second_nat(self) -> str:
        """Adds a NAT gateway that is in no stack, and returns its address."""
        address: str = self._ec2.allocate_address(Domain="vpc")["AllocationId"]
        self._ec2.create_nat_gateway(SubnetId=self._network.subnets[0], AllocationId=address)
        return address

    def transit_attachment(self) -> str:
        gateway = self._ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]
        attachment = self._ec2.create_transit_gateway_vpc_attachment(
            TransitGatewayId=gateway, VpcId=self._network.vpc, SubnetIds=self._network.subnets
        )
        return str(attachment["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"])

    def vpn_gateway(self) -> str:
        gateway: str = self._ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
        self._ec2.attach_vpn_gateway(VpnGatewayId=gateway, VpcId=self._network.vpc)
        return gateway

    def endpoint(self, service: str = "guardduty-data", group: str | None = None) -> str:
        """An interface endpoint, by default with a security group of its own. Neither is in a stack."""
        endpoint = self._ec2.create_vpc_endpoint(
            VpcId=self._network.vpc,
            VpcEndpointType="Interface",
            ServiceName=f"com.amazonaws.{REGION}.{service}",
            SubnetIds=self._network.subnets,
            SecurityGroupIds=[group or self._network.security_group(service)],
        )
        return str(endpoint["VpcEndpoint"]["VpcEndpointId"])

    def resources(self) -> dict[str, tuple[str, str]]:
        """The whole network as a stack holds it."""
        return {
            "VPC": ("AWS::EC2::VPC", self._network.vpc),
            **{f"Subnet{n}": ("AWS::EC2::Subnet", subnet) for n, subnet in enumerate(self._network.subnets)},
            **{f"RouteTable{n}": ("AWS::EC2::RouteTable", table) for n, table in enumerate(self.tables)},
            "InternetGateway": ("AWS::EC2::InternetGateway", self.internet),
            "NATIP": ("AWS::EC2::EIP", self.public_ip),
            "NATGateway": ("AWS::EC2::NatGateway", self.nat),
        }


def eksctl_mark(name: str) -> dict[str, str]:
    return {"alpha.eksctl.io/cluster-name": name, "eksctl.cluster.k8s.io/v1alpha1/cluster-name": name}


class Eksctl:
    """The stacks of a cluster that eksctl made, by ARN. Without `gateways` it was given its network.

    `changes` go to the emulator's `stack_add` for the cluster's stack.
    """

    def __init__(self, emulator: Emulator, cluster: Cluster, gateways: Gateways | None, **changes: object) -> None:
        self._emulator, self._name = emulator, cluster.name
        self.export = f"eksctl-{cluster.name}-cluster::VPC"
        self.role = f"eksctl-{cluster.name}-nodes"
        Aws(emulator.endpoint).iam.create_role(RoleName=self.role, AssumeRolePolicyDocument="{}")
        self.cluster = self.add(
            "cluster",
            resources=(gateways.resources() if gateways else {})
            | {"ControlPlane": ("AWS::EKS::Cluster", cluster.name)},
            exports={
                self.export: cluster.network.vpc,
                f"eksctl-{cluster.name}-cluster::ClusterSecurityGroupId": cluster.group,
            },
            age=AGE_SECONDS + 60,
            **changes,
        )
        role = {"NodeInstanceRole": ("AWS::IAM::Role", self.role)}
        self.nodes = self.add("nodegroup-web", resources=role, imports=[self.export])

    def gain(self, stack: str, **resources: tuple[str, str]) -> None:
        """Adds resources to a stack: for each logical id, a type and a physical id."""
        self._emulator.control("stack_gain", arn=stack, resources=resources)

    def add(self, suffix: str, **fields: object) -> str:
        usual = {"name": f"eksctl-{self._name}-{suffix}", "tags": eksctl_mark(self._name), "age": AGE_SECONDS / 2}
        return str(self._emulator.control("stack_add", **usual | fields))


class Zone:
    """A hosted zone. A record set is known by its name, its type and, if it has one, its identifier."""

    def __init__(self, aws: Aws, name: str = "example.com") -> None:
        self._aws, self.name = aws, name
        zone = aws.route53.create_hosted_zone(Name=name, CallerReference=uuid.uuid4().hex)
        self.id: str = zone["HostedZone"]["Id"].removeprefix("/hostedzone/")

    def _add(self, label: str, kind: str, share: str | None, **fields: object) -> None:
        weight = {"SetIdentifier": share, "Weight": 1} if share else {}
        record = {"Name": f"{label}.{self.name}", "Type": kind, **weight, **fields}
        batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
        self._aws.route53.change_resource_record_sets(HostedZoneId=self.id, ChangeBatch=batch)

    def record(self, label: str, kind: str, value: str, share: str | None = None) -> None:
        self._add(label, kind, share, TTL=60, ResourceRecords=[{"Value": value}])

    def alias(self, label: str, host: str, kind: str = "A", share: str | None = None) -> None:
        target = {"HostedZoneId": "Z35SXDOTRQ7X7K", "DNSName": host, "EvaluateTargetHealth": True}
        self._add(label, kind, share, AliasTarget=target)

    def claim(self, label: str, owner: str = "shop", share: str | None = None) -> None:
        """An ownership record of external-dns."""
        self.record(label, "TXT", f'"heritage=external-dns,external-dns/owner={owner}"', share)

    def records(self) -> set[tuple[str, str, str | None]]:
        pages = self._aws.route53.get_paginator("list_resource_record_sets").paginate(HostedZoneId=self.id)
        return set(map(tuple, pages.search("ResourceRecordSets[].[Name, Type, SetIdentifier]")))


def host_of(aws: Aws, balancer: str) -> str:
    """The DNS name of a load balancer, given its ARN or a classic one's name."""
    if balancer.startswith("arn:"):
        [found] = aws.elbv2.describe_load_balancers(LoadBalancerArns=[balancer])["LoadBalancers"]
    else:
        [found] = aws.elb.describe_load_balancers(LoadBalancerNames=[balancer])["LoadBalancerDescriptions"]
    return str(found["DNSName"])


# Service, listing, and a JMESPath expression for each resource's id and what must not change about it.
_LISTINGS = [
    ("ec2", "describe_vpcs", "Vpcs[].[VpcId]"),
    ("ec2", "describe_subnets", "Subnets[].[SubnetId]"),
    ("ec2", "describe_route_tables", "RouteTables[].[RouteTableId, Routes, Associations]"),
    ("ec2", "describe_network_acls", "NetworkAcls[].[NetworkAclId]"),
    ("ec2", "describe_internet_gateways", "InternetGateways[].[InternetGatewayId, Attachments]"),
    ("ec2", "describe_nat_gateways", "NatGateways[?State!='deleted'].[NatGatewayId, State]"),
    ("ec2", "describe_vpc_endpoints", "VpcEndpoints[].[VpcEndpointId, State]"),
    ("cloudformation", "describe_stacks", "Stacks[].[StackId, StackStatus]"),
]


def whole_inventory(aws: Aws) -> dict[str, str]:
    """`inventory`, with the networks and the stacks."""
    rows: list[Any] = [[each["AllocationId"], each["PublicIp"]] for each in aws.ec2.describe_addresses()["Addresses"]]
    for service, listing, expression in _LISTINGS:
        rows += aws.client(service).get_paginator(listing).paginate().search(expression)
    return inventory(aws) | {row[0]: json.dumps(row[1:]) for row in rows}

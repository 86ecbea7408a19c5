"""EKS clusters in the emulator, what their controllers leave in the account, and an inventory of that account.

network = Network(aws)
before = inventory(aws)
cluster = Cluster(emulator, network).live_in()
settle.report(*cluster.teardown, "--delete-volumes", "--delete-logs")
assert inventory(aws) == before
"""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Self

from support.aws import Aws
from support.ec2 import Network
from support.emulator import Emulator
from support.sealed import ACCOUNT, REGION

Tags = Mapping[str, str]

ROLE = f"arn:aws:iam::{ACCOUNT}:role/eks"
AGE_SECONDS = 3600
_serial = count()


def owned_by(name: str) -> dict[str, str]:
    return {f"kubernetes.io/cluster/{name}": "owned"}


def controller_mark(name: str) -> dict[str, str]:
    return {"elbv2.k8s.aws/cluster": name, "ingress.k8s.aws/stack": "default/web"}


def karpenter_mark(name: str) -> dict[str, str]:
    return owned_by(name) | {"eks:eks-cluster-name": name, "karpenter.sh/nodepool": "default"}


def tag_list(tags: Tags) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def _tagged(resource_type: str, tags: Tags) -> dict[str, Any]:
    return {"TagSpecifications": [{"ResourceType": resource_type, "Tags": tag_list(tags)}]} if tags else {}


def _unique(prefix: str) -> str:
    return f"{prefix}-{next(_serial)}"


class Leftovers:
    """Makes resources in one network. Each method returns the id that settle reports.

    Without `tags`, a resource gets the marks that its controller would give it for the cluster `name`, and its id goes
    into `owned`, or into `data` if settle keeps it by default. With `tags` it gets only those, and is not recorded.
    """

    def __init__(self, emulator: Emulator, network: Network, name: str = "shop") -> None:
        self.name, self.network = name, network
        self.arn = f"arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{name}"
        self.teardown = ("eks", "teardown", name, "--yes")
        self.owned: set[str] = set()
        self.data: set[str] = set()
        self._emulator, self._aws = emulator, Aws(emulator.endpoint)

    def _record(self, resource: str, tags: Tags | None = None) -> str:
        if tags is None:
            self.owned.add(resource)
        return resource

    def security_group(self, tags: Tags | None = None) -> str:
        marks = _tagged("security-group", controller_mark(self.name) if tags is None else tags)
        group = self._aws.ec2.create_security_group(
            GroupName=_unique("k8s-traffic"), Description="traffic", VpcId=self.network.vpc, **marks
        )
        return self._record(group["GroupId"], tags)

    def allow(self, group: str, source: str, port: int = 443, egress: bool = False) -> None:
        """Adds a rule to `group` that names another group or a CIDR block."""
        is_group = source.startswith("sg-")
        peer = {"UserIdGroupPairs": [{"GroupId": source}]} if is_group else {"IpRanges": [{"CidrIp": source}]}
        ec2 = self._aws.ec2
        authorize = ec2.authorize_security_group_egress if egress else ec2.authorize_security_group_ingress
        authorize(GroupId=group, IpPermissions=[{"IpProtocol": "tcp", "FromPort": port, "ToPort": port, **peer}])

    def interface(self, groups: Sequence[str] = (), tags: Tags | None = None) -> str:
        marks = {"cluster.k8s.amazonaws.com/name": self.name, "eks:eni:owner": "amazon-vpc-cni"}
        interface = self._aws.ec2.create_network_interface(
            SubnetId=self.network.subnets[0],
            Description="aws-K8S-i-0123456789abcdef0" if tags is None else "database",
            Groups=list(groups),
            **_tagged("network-interface", marks if tags is None else tags),
        )
        return self._record(interface["NetworkInterface"]["NetworkInterfaceId"], tags)

    def instance(self, groups: Sequence[str] = (), tags: Tags | None = None) -> str:
        reservation = self._aws.ec2.run_instances(
            ImageId=self.network.image,
            MinCount=1,
            MaxCount=1,
            SubnetId=self.network.subnets[0],
            SecurityGroupIds=list(groups),
            **_tagged("instance", karpenter_mark(self.name) if tags is None else tags),
        )
        return self._record(reservation["Instances"][0]["InstanceId"], tags)

    def launch_template(self, tags: Tags | None = None) -> str:
        template = self._aws.ec2.create_launch_template(
            LaunchTemplateName=_unique("karpenter.k8s.aws/nodes"),
            LaunchTemplateData={"ImageId": self.network.image, "InstanceType": "m5.large"},
            **_tagged("launch-template", karpenter_mark(self.name) if tags is None else tags),
        )
        return self._record(template["LaunchTemplate"]["LaunchTemplateId"], tags)

    def instance_profile(self, tags: Tags | None = None, path: str = "/") -> str:
        name, iam = f"{self.name}_{next(_serial)}", self._aws.iam
        marks = karpenter_mark(self.name) | {"topology.kubernetes.io/region": REGION}
        iam.create_instance_profile(InstanceProfileName=name, Path=path, Tags=tag_list(marks if tags is None else tags))
        iam.create_role(RoleName=name, AssumeRolePolicyDocument="{}")
        iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        return self._record(name, tags)

    def scaling_group(
        self, groups: Sequence[str] = (), tags: Tags | None = None, propagate: bool = True, **changes: object
    ) -> str:
        """A group of one instance, which inherits the tags if they `propagate`."""
        name, scaling = _unique("workers"), self._aws.autoscaling
        scaling.create_launch_configuration(
            LaunchConfigurationName=name, ImageId=self.network.image, InstanceType="m5.large", SecurityGroups=groups
        )
        marks = tag_list(owned_by(self.name) if tags is None else tags)
        usual = {"LaunchConfigurationName": name, "MinSize": 1, "VPCZoneIdentifier": self.network.subnets[0]}
        scaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            MaxSize=1,
            Tags=[tag | {"PropagateAtLaunch": propagate} for tag in marks],
            **{name: value for name, value in (usual | changes).items() if value is not None},
        )
        return self._record(name, tags)

    def classic_balancer(self, groups: Sequence[str], tags: Tags | None = None) -> str:
        name = _unique("classic")
        marks = owned_by(self.name) | {"kubernetes.io/service-name": "default/web"}
        self._aws.elb.create_load_balancer(
            LoadBalancerName=name,
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}],
            Subnets=self.network.subnets,
            SecurityGroups=groups,
            Tags=tag_list(marks if tags is None else tags),
        )
        return self._record(name, tags)

    def target_group(self, tags: Tags | None = None, protocol: str = "HTTP") -> str:
        marks = tag_list(controller_mark(self.name) if tags is None else tags)
        group = self._aws.elbv2.create_target_group(
            Name=_unique("k8s-web"), Protocol=protocol, Port=80, VpcId=self.network.vpc, Tags=marks
        )
        return self._record(group["TargetGroups"][0]["TargetGroupArn"], tags)

    def balancer(
        self, groups: Sequence[str] = (), target: str | None = None, tags: Tags | None = None, kind: str = "application"
    ) -> str:
        marks = tag_list(controller_mark(self.name) if tags is None else tags)
        arn = self._aws.elbv2.create_load_balancer(
            Name=_unique("k8s-web"), Type=kind, Subnets=self.network.subnets, SecurityGroups=groups, Tags=marks
        )["LoadBalancers"][0]["LoadBalancerArn"]
        if target:
            self._aws.elbv2.create_listener(
                LoadBalancerArn=arn,
                Protocol="HTTP" if kind == "application" else "TCP",
                Port=80,
                DefaultActions=[{"Type": "forward", "TargetGroupArn": target}],
            )
        return self._record(arn, tags)

    def volume(self, tags: Tags | None = None) -> str:
        marks = owned_by(self.name) | {"CSIVolumeName": "pvc-1", "ebs.csi.aws.com/cluster": "true"}
        volume: str = self._aws.ec2.create_volume(
            Size=1, AvailabilityZone=REGION + "a", **_tagged("volume", marks if tags is None else tags)
        )["VolumeId"]
        if tags is None:
            self.data.add(volume)
        return volume

    def log_group(self) -> str:
        name = f"/aws/eks/{self.name}/cluster"
        self._aws.logs.create_log_group(logGroupName=name)
        self.data.add(name)
        return name


class Cluster(Leftovers):
    """A control plane, an hour old, with the security group that EKS makes. Its endpoint refuses connections."""

    def __init__(
        self, emulator: Emulator, network: Network, name: str = "shop", tags: Tags | None = None, role: str = ROLE
    ) -> None:
        super().__init__(emulator, network, name)
        cluster = self._aws.eks.create_cluster(
            name=name, roleArn=role, resourcesVpcConfig={"subnetIds": network.subnets}, tags=dict(tags or {})
        )["cluster"]
        emulator.control("eks_age", name=name, seconds=AGE_SECONDS)
        self.issuer: str = cluster["identity"]["oidc"]["issuer"]
        self.group: str = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
        self.owned |= {name, self.group}

    def change(self, **attributes: object) -> None:
        """Sets attributes of moto's cluster, such as `status`, `endpoint` or `deletion_protection`."""
        self._emulator.control("eks_change", name=self.name, **attributes)

    def nodegroup(
        self,
        name: str = "web",
        with_node: bool = False,
        blocker: str | None = None,
        marked: bool = True,
        role: str = ROLE,
    ) -> str:
        """Deleting it ends in DELETE_FAILED while `blocker`, an interface, exists; always, if that is an issue code."""
        self._aws.eks.create_nodegroup(
            clusterName=self.name, nodegroupName=name, nodeRole=role, subnets=self.network.subnets
        )
        marks = {"eks:cluster-name": self.name, "eks:nodegroup-name": name} | (owned_by(self.name) if marked else {})
        nodes = [{"name": self.scaling_group([self.group], marks)}] if with_node else []
        changes = {"resources": {"autoScalingGroups": nodes}, "blocker": blocker}
        self._emulator.control("eks_change_nodegroup", name=self.name, nodegroup=name, **changes)
        return self._record(f"{self.name}/{name}")

    def fargate_profile(self, name: str = "jobs", role: str = ROLE) -> str:
        self._aws.eks.create_fargate_profile(
            clusterName=self.name, fargateProfileName=name, podExecutionRoleArn=role, selectors=[{"namespace": name}]
        )
        return self._record(f"{self.name}/{name}")

    def capability(self, name: str = "argocd") -> str:
        self._emulator.control("eks_add_capability", name=self.name, capability=name)
        return self._record(f"{self.name}/{name}")

    def oidc_provider(self) -> str:
        provider = self._aws.iam.create_open_id_connect_provider(Url=self.issuer, ThumbprintList=["a" * 40])
        return self._record(provider["OpenIDConnectProviderArn"])

    def live_in(self) -> Self:
        """Adds every kind that settle removes, tied together as in a cluster that has been used."""
        self.capability()
        self.nodegroup(with_node=True)
        self.fargate_profile("jobs")
        self.fargate_profile("batch")
        self.scaling_group([self.group])
        node = self.instance([self.group])
        self.launch_template()
        self.instance_profile()
        classic_group, controller_group = self.security_group(owned_by(self.name)), self.security_group()
        self.owned.add(classic_group)
        self.allow(self.group, classic_group)
        self.allow(self.group, controller_group)
        self.classic_balancer([classic_group])
        self.balancer([controller_group], self.target_group())
        self.balancer([controller_group], self.target_group(protocol="TCP"), kind="network")
        self.interface([self.group])
        self.oidc_provider()
        self._aws.ec2.attach_volume(VolumeId=self.volume(), InstanceId=node, Device="/dev/xvdba")
        self.log_group()
        return self

    def delete_control_plane(self) -> None:
        """What `aws eks delete-cluster` does; the cluster must have no children."""
        self._aws.eks.delete_cluster(name=self.name)
        self._emulator.skip_ahead()


# Service, listing, and a JMESPath expression for each resource's id and what must not change about it.
_LISTINGS = [
    ("ec2", "describe_instances", "Reservations[].Instances[] | [?State.Name!='terminated'].[InstanceId, State, Tags]"),
    ("ec2", "describe_security_groups", "SecurityGroups[].[GroupId, IpPermissions, IpPermissionsEgress, Tags]"),
    ("ec2", "describe_network_interfaces", "NetworkInterfaces[].[NetworkInterfaceId, Status, TagSet]"),
    ("ec2", "describe_launch_templates", "LaunchTemplates[].[LaunchTemplateId, Tags]"),
    ("ec2", "describe_volumes", "Volumes[].[VolumeId, Tags]"),
    ("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups[].[AutoScalingGroupName, Status, MaxSize]"),
    ("elb", "describe_load_balancers", "LoadBalancerDescriptions[].[LoadBalancerName, SecurityGroups]"),
    ("elbv2", "describe_load_balancers", "LoadBalancers[].[LoadBalancerArn, SecurityGroups]"),
    ("elbv2", "describe_target_groups", "TargetGroups[].[TargetGroupArn]"),
    ("iam", "list_instance_profiles", "InstanceProfiles[].[InstanceProfileName, Roles[].RoleName]"),
    ("logs", "describe_log_groups", "logGroups[].[logGroupName]"),
]
_CHILDREN = {
    "list_nodegroups": "nodegroups",
    "list_fargate_profiles": "fargateProfileNames",
    "list_capabilities": "capabilities[].capabilityName",
}


def inventory(aws: Aws) -> dict[str, str]:
    """All that a teardown could touch, by id, each with a text that changes when the resource does."""

    def search(service: str, listing: str, expression: str, **arguments: str) -> list[Any]:
        return list(aws.client(service).get_paginator(listing).paginate(**arguments).search(expression))

    found = {row[0]: json.dumps(row[1:]) for listing in _LISTINGS for row in search(*listing)}
    found |= {each["Arn"]: "" for each in aws.iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]}
    for name in search("eks", "list_clusters", "clusters"):
        found[name] = aws.eks.describe_cluster(name=name)["cluster"]["status"]
        for listing, expression in _CHILDREN.items():
            found |= {f"{name}/{child}": "" for child in search("eks", listing, expression, clusterName=name)}
    return found

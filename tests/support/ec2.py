"""A network and an image to launch into, and a view of what exists there."""

from typing import Any

from support.aws import Aws
from support.proxy import Call
from support.sealed import REGION

INSTANCE = "ec2:instance"


def tags_of(resource: dict[str, Any]) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in resource.get("Tags", [])}


class Network:
    def __init__(self, aws: Aws) -> None:
        self._ec2 = aws.ec2
        self.vpc: str = self._ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnets = [self._subnet("10.0.0.0/20", "a"), self._subnet("10.0.16.0/20", "b")]
        self.image: str = self._ec2.register_image(Name="builder", RootDeviceName="/dev/sda1")["ImageId"]

    def _subnet(self, block: str, zone: str) -> str:
        subnet = self._ec2.create_subnet(VpcId=self.vpc, CidrBlock=block, AvailabilityZone=REGION + zone)
        return str(subnet["Subnet"]["SubnetId"])

    def security_group(self, name: str) -> str:
        return str(self._ec2.create_security_group(GroupName=name, Description=name, VpcId=self.vpc)["GroupId"])

    def launch(self, name: str, types: str = "m5.xlarge,m5.large") -> list[str]:
        """The arguments of a launch into this network."""
        return ["ec2", "launch", name, "--image", self.image, "--instance-types", types, "--subnets", self.subnets[0]]

    def instances(self) -> list[dict[str, Any]]:
        """Every instance that was ever started, ended ones too."""
        pages = self._ec2.get_paginator("describe_instances").paginate()
        return list(pages.search("Reservations[].Instances[]"))

    def live(self) -> dict[str, str]:
        """The state of each instance that is not terminated."""
        states = {instance["InstanceId"]: instance["State"]["Name"] for instance in self.instances()}
        return {instance: state for instance, state in states.items() if state != "terminated"}

    def templates(self) -> list[dict[str, Any]]:
        return list(self._ec2.describe_launch_templates()["LaunchTemplates"])

    def is_proof(self, write: Call, name: str) -> bool:
        """Whether this is a rerun's one write: the tag that the only template already has, to show that it exists."""
        [template] = self.templates()
        tag = {"ResourceId.1": template["LaunchTemplateId"], "Tag.1.Key": "settle:launch", "Tag.1.Value": name}
        return write.params == {"Action": "CreateTags", "Version": "2016-11-15", **tag}

    def template_data(self) -> dict[str, Any]:
        """What the only launch template says in its latest version."""
        [template] = self.templates()
        versions = self._ec2.describe_launch_template_versions(LaunchTemplateId=template["LaunchTemplateId"])
        return dict(versions["LaunchTemplateVersions"][-1]["LaunchTemplateData"])

    def groups(self) -> list[dict[str, Any]]:
        """The security groups but the VPCs' default ones."""
        groups = self._ec2.describe_security_groups()["SecurityGroups"]
        return [group for group in groups if group["GroupName"] != "default"]

    def everything(self) -> list[str]:
        """The ids of all that a launch could leave behind."""
        templates = [template["LaunchTemplateId"] for template in self.templates()]
        return sorted([*self.live(), *templates, *(group["GroupId"] for group in self.groups())])

"""The networks, buckets and roles that the jobs need. All of it is free of charge."""

from functools import cached_property

from aws.account import TAG, Account, despite, policy

# AmazonEMRServicePolicy_v2 lets EMR use only what carries this tag.
FOR_EMR = {"Key": "for-use-with-amazon-emr-managed-policies", "Value": "true"}


class Scaffold:
    def __init__(self, account: Account) -> None:
        self._account = account

    def tagged(self, kind: str) -> dict[str, object]:
        tags = [{"Key": TAG, "Value": self._account.name}, FOR_EMR]
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": tags}]}

    @cached_property
    def vpc(self) -> str:
        """With a way out to the internet, which EMR's and EKS's nodes need."""
        ec2 = self._account.client("ec2")
        vpc = ec2.create_vpc(CidrBlock="10.77.0.0/16", **self.tagged("vpc"))["Vpc"]["VpcId"]
        despite(
            "InvalidVpcID.NotFound", lambda: ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
        )
        created = ec2.create_internet_gateway(**self.tagged("internet-gateway"))
        gateway = created["InternetGateway"]["InternetGatewayId"]
        despite(
            "InvalidInternetGatewayID.NotFound",
            lambda: ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc),
        )
        table = ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["RouteTables"][0]
        ec2.create_route(RouteTableId=table["RouteTableId"], DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
        return str(vpc)

    @cached_property
    def zones(self) -> list[str]:
        """Two that sell a current instance type; the oldest zones refuse EKS too."""
        offered = self._account.find(
            "ec2",
            "describe_instance_type_offerings",
            "InstanceTypeOfferings[].Location",
            LocationType="availability-zone",
            Filters=[{"Name": "instance-type", "Values": ["m5.xlarge"]}],
        )
        # The names of Local Zones are longer, and would sort first.
        return sorted(offered, key=lambda zone: (len(zone), zone))[:2]

    @cached_property
    def subnets(self) -> list[str]:
        return [self._subnet(zone, f"10.77.{number}.0/24") for number, zone in enumerate(self.zones)]

    def _subnet(self, zone: str, block: str) -> str:
        ec2 = self._account.client("ec2")
        created = ec2.create_subnet(VpcId=self.vpc, CidrBlock=block, AvailabilityZone=zone, **self.tagged("subnet"))
        subnet = created["Subnet"]["SubnetId"]
        despite(
            "InvalidSubnetID.NotFound",
            lambda: ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": True}),
        )
        return str(subnet)

    def bucket(self, purpose: str, versioning: str | None = "Enabled", **options: object) -> str:
        s3, name, region = self._account.client("s3"), f"{self._account.name}-{purpose}", self._account.region
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        s3.create_bucket(Bucket=name, **place, **options)
        if versioning:
            status = {"Status": versioning}
            despite("NoSuchBucket", lambda: s3.put_bucket_versioning(Bucket=name, VersioningConfiguration=status))
        return name

    def role(self, purpose: str, service: str, *managed_policies: str) -> str:
        """Returns the ARN of a new role that `service` may assume."""
        iam, name = self._account.client("iam"), f"{self._account.name}-{purpose}"
        trust = policy(Principal={"Service": f"{service}.amazonaws.com"}, Action="sts:AssumeRole")
        arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        for managed in managed_policies:
            iam.attach_role_policy(RoleName=name, PolicyArn=f"arn:{self._account.partition}:iam::aws:policy/{managed}")
        return str(arn)

    @cached_property
    def emr_roles(self) -> dict[str, str]:
        """The arguments of RunJobFlow that name the roles."""
        iam, name = self._account.client("iam"), self._account.name
        node_role = self.role("emr-node", "ec2")
        iam.create_instance_profile(InstanceProfileName=name)
        iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=f"{name}-emr-node")
        service_role = self.role("emr", "elasticmapreduce", "service-role/AmazonEMRServicePolicy_v2")
        pass_role = policy(Action="iam:PassRole", Resource=node_role)
        iam.put_role_policy(RoleName=f"{name}-emr", PolicyName="pass-node-role", PolicyDocument=pass_role)
        return {"JobFlowRole": name, "ServiceRole": service_role}

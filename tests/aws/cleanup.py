"""Removes all that a trial made. It finds it by the trial's name and does not rely on settle."""

from collections.abc import Callable
from functools import partial
from typing import Any

from aws.account import LONGEST_WAIT, TAG, Account, despite, until

ACTIVE_EMR_STATES = ["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING"]


def _filter(name: str, value: str) -> list[dict[str, object]]:
    return [{"Name": name, "Values": [value]}]


def emr_clusters(account: Account) -> None:
    def active() -> list[str]:
        ours = f"Clusters[?Name=='{account.name}'].Id"
        return account.find("emr", "list_clusters", ours, ClusterStates=ACTIVE_EMR_STATES)

    if clusters := active():
        emr = account.client("emr")
        emr.set_termination_protection(JobFlowIds=clusters, TerminationProtected=False)
        despite("ValidationException", lambda: emr.terminate_job_flows(JobFlowIds=clusters))
        until(lambda: not active(), "the EMR cluster to end")


def eks_cluster(account: Account) -> None:
    eks, name = account.client("eks"), account.name

    def is_gone() -> bool:
        try:
            groups = eks.list_nodegroups(clusterName=name)["nodegroups"]
            for group in groups:
                eks.delete_nodegroup(clusterName=name, nodegroupName=group)
            if not groups:
                eks.delete_cluster(name=name)
        except (eks.exceptions.ResourceInUseException, eks.exceptions.ResourceNotFoundException):
            pass
        return name not in account.find("eks", "list_clusters", "clusters[]")

    until(is_gone, "the EKS cluster to go")


def launch_templates(account: Account) -> None:
    tagged = _filter("tag:settle:launch", account.name)
    for template in account.find("ec2", "describe_launch_templates", "LaunchTemplates[]", Filters=tagged):
        account.client("ec2").delete_launch_template(LaunchTemplateId=template["LaunchTemplateId"])


def network(account: Account) -> None:
    ec2, tagged = account.client("ec2"), _filter(f"tag:{TAG}", account.name)
    vpcs = account.find("ec2", "describe_vpcs", "Vpcs[].VpcId", Filters=tagged)
    for vpc in vpcs:
        _empty(account, vpc)
    for gateway in account.find("ec2", "describe_internet_gateways", "InternetGateways[]", Filters=tagged):
        gateway_id = gateway["InternetGatewayId"]
        for attachment in gateway.get("Attachments", []):
            _once_free(ec2.detach_internet_gateway, InternetGatewayId=gateway_id, VpcId=attachment["VpcId"])
        _once_free(ec2.delete_internet_gateway, InternetGatewayId=gateway_id)
    for vpc in vpcs:
        _once_free(ec2.delete_vpc, VpcId=vpc)


def _empty(account: Account, vpc: str) -> None:
    ec2 = account.client("ec2")

    def inside(listing: str, path: str) -> list[Any]:
        return account.find("ec2", listing, path, Filters=_filter("vpc-id", vpc))

    def live() -> list[str]:
        return inside("describe_instances", "Reservations[].Instances[] | [?State.Name!='terminated'].InstanceId")

    if instances := live():
        ec2.terminate_instances(InstanceIds=instances)
        until(lambda: not live(), "the instances to end")
    for interface in inside("describe_network_interfaces", "NetworkInterfaces[?Status=='available']"):
        ec2.delete_network_interface(NetworkInterfaceId=interface["NetworkInterfaceId"])
    groups = inside("describe_security_groups", "SecurityGroups[?GroupName!='default']")
    # EMR's groups name each other.
    for group in groups:
        if group["IpPermissions"]:
            ec2.revoke_security_group_ingress(GroupId=group["GroupId"], IpPermissions=group["IpPermissions"])
    for group in groups:
        _once_free(ec2.delete_security_group, GroupId=group["GroupId"])
    for subnet in inside("describe_subnets", "Subnets[].SubnetId"):
        _once_free(ec2.delete_subnet, SubnetId=subnet)


def _once_free(call: Callable[..., object], **arguments: str) -> None:
    despite("DependencyViolation", partial(call, **arguments), seconds=LONGEST_WAIT / 2)


def roles(account: Account) -> None:
    iam = account.client("iam")
    ours = f"InstanceProfiles[?InstanceProfileName=='{account.name}']"
    for profile in account.find("iam", "list_instance_profiles", ours):
        for role in profile["Roles"]:
            iam.remove_role_from_instance_profile(InstanceProfileName=account.name, RoleName=role["RoleName"])
        iam.delete_instance_profile(InstanceProfileName=account.name)
    for role in account.find("iam", "list_roles", f"Roles[?starts_with(RoleName, '{account.name}-')].RoleName"):
        for attached in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
            iam.detach_role_policy(RoleName=role, PolicyArn=attached["PolicyArn"])
        for inline in iam.list_role_policies(RoleName=role)["PolicyNames"]:
            iam.delete_role_policy(RoleName=role, PolicyName=inline)
        iam.delete_role(RoleName=role)


def bucket(account: Account) -> None:
    s3, name = account.client("s3"), account.name
    if name not in account.find("s3", "list_buckets", "Buckets[].Name"):
        return
    for upload in account.find("s3", "list_multipart_uploads", "Uploads[]", Bucket=name):
        s3.abort_multipart_upload(Bucket=name, Key=upload["Key"], UploadId=upload["UploadId"])
    for version in account.find("s3", "list_object_versions", "[Versions, DeleteMarkers][]", Bucket=name):
        s3.delete_object(Bucket=name, Key=version["Key"], VersionId=version["VersionId"])
    s3.delete_bucket(Bucket=name)


# In order: what bills most goes first, and the roles last, since EMR and EKS clean up through them.
STEPS: list[tuple[Callable[[Account], None], set[str]]] = [
    (emr_clusters, {"emr"}),
    (eks_cluster, {"eks"}),
    (launch_templates, {"ec2"}),
    (network, {"ec2", "emr", "eks"}),
    (bucket, {"s3"}),
    (roles, {"emr", "eks"}),
]


def remove_everything(account: Account, jobs: list[str]) -> list[str]:
    """Returns what went wrong; a step that fails does not stop the next."""
    failures = []
    for step, needed_by in STEPS:
        if needed_by.intersection(jobs):
            try:
                step(account)
            except Exception as error:
                failures.append(f"{step.__name__.replace('_', ' ')}: {error}")
    return failures

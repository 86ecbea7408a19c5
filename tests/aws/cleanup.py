"""Removes all that a trial made. It finds it by the trial's name and does not rely on settle."""

from collections.abc import Callable
from contextlib import suppress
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


def serverless_application(account: Account) -> None:
    client = account.client("emr-serverless")
    ours = f"applications[?name=='{account.name}' && state!='TERMINATED']"
    unfinished = "jobRuns[?!contains(['SUCCESS', 'FAILED', 'CANCELLED', 'CANCELLING'], state)].id"

    def is_gone() -> bool:
        applications = account.find("emr-serverless", "list_applications", ours)
        for application in applications:
            named = {"applicationId": application["id"]}
            # Each call is refused until the one before it has taken effect.
            with suppress(client.exceptions.ValidationException, client.exceptions.ResourceNotFoundException):
                for job in account.find("emr-serverless", "list_job_runs", unfinished, **named):
                    client.cancel_job_run(**named, jobRunId=job)
                is_stopped = application["state"] in ("CREATED", "STOPPED")
                (client.delete_application if is_stopped else client.stop_application)(**named)
        return not applications

    until(is_gone, "the application to go")


def eks_clusters(account: Account) -> None:
    eks = account.client("eks")

    def are_gone() -> bool:
        names = account.find("eks", "list_clusters", f"clusters[?starts_with(@, '{account.name}')]")
        for name in names:
            with suppress(eks.exceptions.ResourceInUseException, eks.exceptions.ResourceNotFoundException):
                groups = eks.list_nodegroups(clusterName=name)["nodegroups"]
                for group in groups:
                    eks.delete_nodegroup(clusterName=name, nodegroupName=group)
                if not groups:
                    eks.delete_cluster(name=name)
        return not names

    until(are_gone, "the EKS clusters to go")


def load_balancer(account: Account) -> None:
    ours = f"LoadBalancers[?LoadBalancerName=='{account.name}'].LoadBalancerArn"
    for arn in account.find("elbv2", "describe_load_balancers", ours):
        account.client("elbv2").delete_load_balancer(LoadBalancerArn=arn)


def hosted_zone(account: Account) -> None:
    dns, domain = account.client("route53"), f"{account.name}.internal."
    for zone in account.find("route53", "list_hosted_zones", f"HostedZones[?Name=='{domain}'].Id"):
        added = f"ResourceRecordSets[?Name!='{domain}']"
        records = account.find("route53", "list_resource_record_sets", added, HostedZoneId=zone)
        if changes := [{"Action": "DELETE", "ResourceRecordSet": record} for record in records]:
            dns.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": changes})
        dns.delete_hosted_zone(Id=zone)


def _vpcs(account: Account) -> list[str]:
    return account.find("ec2", "describe_vpcs", "Vpcs[].VpcId", Filters=_filter(f"tag:{TAG}", account.name))


def _nat_gateways(account: Account, vpc: str) -> list[str]:
    live = "NatGateways[?State!='deleted' && State!='failed'].NatGatewayId"
    return account.find("ec2", "describe_nat_gateways", live, Filter=_filter("vpc-id", vpc))


def gateways(account: Account) -> None:
    """GuardDuty may have added an endpoint to any of the VPCs."""
    ec2 = account.client("ec2")
    for vpc in _vpcs(account):
        inside = _filter("vpc-id", vpc)
        if endpoints := account.find("ec2", "describe_vpc_endpoints", "VpcEndpoints[].VpcEndpointId", Filters=inside):
            ec2.delete_vpc_endpoints(VpcEndpointIds=endpoints)
        for gateway in _nat_gateways(account, vpc):
            ec2.delete_nat_gateway(NatGatewayId=gateway)
    until(lambda: not any(_nat_gateways(account, vpc) for vpc in _vpcs(account)), "the NAT gateway to go")
    for address in ec2.describe_addresses(Filters=_filter(f"tag:{TAG}", account.name))["Addresses"]:
        # This is how EC2 says that the gateway has not let go yet.
        despite("AuthFailure", partial(ec2.release_address, AllocationId=address["AllocationId"]))


def stacks(account: Account) -> None:
    client = account.client("cloudformation")
    ours = f"Stacks[?starts_with(StackName, 'eksctl-{account.name}-')].StackId"

    def state(arn: str) -> str:
        return str(client.describe_stacks(StackName=arn)["Stacks"][0]["StackStatus"])

    def delete(arn: str) -> None:
        if state(arn) != "DELETE_IN_PROGRESS":
            client.update_termination_protection(StackName=arn, EnableTerminationProtection=False)
            client.delete_stack(StackName=arn)
        until(lambda: state(arn) in ("DELETE_COMPLETE", "DELETE_FAILED"), "the stack to go")
        assert state(arn) == "DELETE_COMPLETE", f"{arn} could not be deleted"

    # By name, the node group's stack comes after the cluster's, from which it imports.
    for arn in sorted(account.find("cloudformation", "describe_stacks", ours), reverse=True):
        delete(arn)


def launch_templates(account: Account) -> None:
    tagged = _filter("tag:settle:launch", account.name)
    for template in account.find("ec2", "describe_launch_templates", "LaunchTemplates[]", Filters=tagged):
        account.client("ec2").delete_launch_template(LaunchTemplateId=template["LaunchTemplateId"])


def network(account: Account) -> None:
    ec2, tagged = account.client("ec2"), _filter(f"tag:{TAG}", account.name)
    vpcs = _vpcs(account)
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
        if outward := [rule for rule in group["IpPermissionsEgress"] if rule["UserIdGroupPairs"]]:
            ec2.revoke_security_group_egress(GroupId=group["GroupId"], IpPermissions=outward)
    for group in groups:
        _once_free(ec2.delete_security_group, GroupId=group["GroupId"])
    for subnet in inside("describe_subnets", "Subnets[].SubnetId"):
        _once_free(ec2.delete_subnet, SubnetId=subnet)
    for table in inside("describe_route_tables", "RouteTables[?!(Associations[?Main])].RouteTableId"):
        _once_free(ec2.delete_route_table, RouteTableId=table)
    for acl in inside("describe_network_acls", "NetworkAcls[?!IsDefault].NetworkAclId"):
        _once_free(ec2.delete_network_acl, NetworkAclId=acl)
    attached = f"EgressOnlyInternetGateways[?Attachments[?VpcId=='{vpc}']].EgressOnlyInternetGatewayId"
    for gateway in account.find("ec2", "describe_egress_only_internet_gateways", attached):
        ec2.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=gateway)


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


def buckets(account: Account) -> None:
    s3 = account.client("s3")
    for name in account.find("s3", "list_buckets", f"Buckets[?starts_with(Name, '{account.name}-')].Name"):
        # Any other bucket refuses the header.
        bypass = {"BypassGovernanceRetention": True} if name.endswith("-lock") else {}
        for upload in account.find("s3", "list_multipart_uploads", "Uploads[]", Bucket=name):
            s3.abort_multipart_upload(Bucket=name, Key=upload["Key"], UploadId=upload["UploadId"])
        for found in account.find("s3", "list_object_versions", "[Versions, DeleteMarkers][]", Bucket=name):
            version = {"Bucket": name, "Key": found["Key"], "VersionId": found["VersionId"]}
            if bypass and "ETag" in found:
                s3.put_object_legal_hold(**version, LegalHold={"Status": "OFF"})
            s3.delete_object(**version, **bypass)
        s3.delete_bucket(Bucket=name)


EMR_JOBS = {"emr", "emr-groups", "emr-state"}
EKS_JOBS = {"eks", "eks-state", "vpc", "stacks"}

# In order: what bills most goes first, and the roles last, since EMR and EKS clean up through them.
STEPS: list[tuple[Callable[[Account], None], set[str]]] = [
    (emr_clusters, EMR_JOBS),
    (serverless_application, {"serverless"}),
    (load_balancer, {"vpc"}),
    (eks_clusters, EKS_JOBS),
    (gateways, {"ec2", *EMR_JOBS, *EKS_JOBS}),
    (hosted_zone, {"vpc"}),
    (stacks, {"stacks"}),
    (launch_templates, {"ec2"}),
    (network, {"ec2", *EMR_JOBS, *EKS_JOBS}),
    (buckets, {"s3", "get", "unversioned", "mirror", "sse-c", "lock"}),
    (roles, {"serverless", *EMR_JOBS, *EKS_JOBS}),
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

"""CloudFormation, in place of moto's: a stack adopts what a test made, and its deletion can fail or be cancelled."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from moto.cloudformation.models import cloudformation_backends
from moto.cloudformation.responses import CloudFormationResponse
from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult, EmptyResult
from moto.ec2.models import ec2_backends
from moto.eks.models import eks_backends
from moto.iam.models import iam_backends

from support.emulator.gaps.ec2_networks import end_nat_gateway
from support.emulator.gaps.lambda_functions import lambda_delete
from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

DELETION_SECONDS = Setting("stack_deletion_seconds", 0.3)
PAGE_SIZE = 100
GONE = "DELETE_COMPLETE"


@dataclass
class Stack:
    id: str
    name: str
    created: datetime
    tags: dict
    resources: list  # In the order of their creation.
    retained: list  # Logical ids.
    exports: dict
    imports: list
    protected: bool
    status: str
    reason: str | None = None
    deleted: datetime | None = None

    def summary(self):
        return {
            "StackId": self.id,
            "StackName": self.name,
            "CreationTime": self.created,
            "DeletionTime": self.deleted,
            "StackStatus": self.status,
            "StackStatusReason": self.reason,
        }

    def described(self):
        outputs = [
            {"OutputKey": name.rpartition(":")[2], "OutputValue": value, "ExportName": name}
            for name, value in self.exports.items()
        ]
        return self.summary() | {"Tags": self.tags, "Outputs": outputs}


def _stacks(backend):
    """By id. They are kept on moto's backend, so that its reset drops them."""
    return vars(backend).setdefault("adopting_stacks", {})


def _live(backend):
    return [stack for stack in _stacks(backend).values() if stack.status != GONE]


def _find(backend, name):
    """A deleted stack answers only to its id."""
    return _stacks(backend).get(name) or next((stack for stack in _live(backend) if stack.name == name), None)


def _named(response):
    name = response._get_param("StackName")
    if stack := _find(response.cloudformation_backend, name):
        return stack
    raise refusal("ValidationError", f"Stack with id {name} does not exist")


def _importers(backend, export):
    return [stack.name for stack in _live(backend) if export in stack.imports]


def _page(response, field, items, shown=lambda item: item):
    start = int(response._get_param("NextToken") or 0)
    end = start + PAGE_SIZE
    return ActionResult({field: list(map(shown, items[start:end])), "NextToken": str(end) if items[end:] else None})


@patch(CloudFormationResponse)
def describe_stacks(_original, response):
    if response._get_param("StackName") is None:
        # A listing may leave the protection out.
        return _page(response, "Stacks", _live(response.cloudformation_backend), Stack.described)
    stack = _named(response)
    return ActionResult({"Stacks": [stack.described() | {"EnableTerminationProtection": stack.protected}]})


@patch(CloudFormationResponse)
def list_stacks(_original, response):
    statuses = response._get_param("StackStatusFilter")
    stacks = [
        each for each in _stacks(response.cloudformation_backend).values() if each.status in (statuses or [each.status])
    ]
    return _page(response, "StackSummaries", stacks, Stack.summary)


@patch(CloudFormationResponse)
def list_stack_resources(_original, response):
    return _page(response, "StackResourceSummaries", _named(response).resources)


@patch(CloudFormationResponse)
def describe_stack_resources(_original, response):
    physical = response._get_param("PhysicalResourceId")
    stacks = _stacks(response.cloudformation_backend).values() if physical else [_named(response)]
    # A deleted stack answers too, for 90 days.
    for stack in sorted(stacks, key=lambda stack: stack.status == GONE):
        if not physical or any(resource["PhysicalResourceId"] == physical for resource in stack.resources):
            whose = {"StackId": stack.id, "StackName": stack.name, "Timestamp": stack.created}
            return ActionResult({"StackResources": [resource | whose for resource in stack.resources[:PAGE_SIZE]]})
    raise refusal("ValidationError", f"Stack for {physical} does not exist")


@patch(CloudFormationResponse)
def list_imports(_original, response):
    export = response._get_param("ExportName")
    if importers := _importers(response.cloudformation_backend, export):
        return _page(response, "Imports", importers)
    raise refusal("ValidationError", f"Export '{export}' is not imported by any stack.")


@patch(CloudFormationResponse)
def update_termination_protection(_original, response):
    stack = _named(response)
    stack.protected = response._get_bool_param("EnableTerminationProtection")
    return ActionResult({"StackId": stack.id})


@patch(CloudFormationResponse)
def delete_stack(_original, response):
    backend = response.cloudformation_backend
    stack = _find(backend, response._get_param("StackName"))
    if stack is None or stack.status in (GONE, "DELETE_IN_PROGRESS"):
        return EmptyResult()
    if stack.protected:
        message = f"Stack [{stack.name}] cannot be deleted while TerminationProtection is enabled"
        raise refusal("ValidationError", message)
    if stack.status.startswith("UPDATE") and stack.status.endswith("IN_PROGRESS"):
        raise refusal("ValidationError", f"Stack [{stack.name}] cannot be deleted while in status {stack.status}")
    used = [(export, importer) for export in stack.exports for importer in _importers(backend, export)]
    before, stack.status, stack.reason = stack.status, "DELETE_IN_PROGRESS", None

    def cancel():
        stack.status = before
        stack.reason = "Delete canceled. Cannot delete export {} as it is in use by {}.".format(*used[0])

    later(DELETION_SECONDS.value, cancel if used else lambda: _delete_resources(stack))
    return EmptyResult()


def _delete_resources(stack):
    """It goes on past a failure, and rolls nothing back."""
    for resource in reversed(stack.resources):
        status, reason = GONE, None
        if resource["LogicalResourceId"] in stack.retained:
            status = "DELETE_SKIPPED"
        elif resource["ResourceStatus"] != GONE:
            try:
                _delete(resource["ResourceType"], resource["PhysicalResourceId"])
            except ServiceException as error:
                if "NotFound" not in error.code and error.code != "NoSuchEntity":
                    status, reason = "DELETE_FAILED", error.message
        resource |= {"ResourceStatus": status, "ResourceStatusReason": reason}
    failed = [each["LogicalResourceId"] for each in stack.resources if each["ResourceStatus"] == "DELETE_FAILED"]
    stack.status, stack.deleted = "DELETE_FAILED" if failed else GONE, datetime.now(UTC)
    stack.reason = f"The following resource(s) failed to delete: [{', '.join(failed)}]." if failed else None


def _delete(kind, physical):
    ec2 = ec2_backends[ACCOUNT][REGION]
    match kind:
        case "AWS::EKS::Cluster":
            # The id is only a name, so a stale stack takes a newer cluster with it.
            eks_backends[ACCOUNT][REGION].clusters.pop(physical, None)
        case "AWS::IAM::Role":
            iam_backends[ACCOUNT]["aws"].delete_role(physical)
        case "AWS::Lambda::Function":
            lambda_delete(physical)
        case "AWS::EC2::Volume":
            ec2.delete_volume(physical)
        case "AWS::EC2::TransitGatewayAttachment":
            if physical in ec2.transit_gateway_attachments:
                ec2.delete_transit_gateway_vpc_attachment(physical)
        case "AWS::EC2::VPNGateway":
            for attachment in ec2.delete_vpn_gateway(physical).attachments.values():
                attachment.state = "detached"
        case "AWS::EC2::NatGateway":
            end_nat_gateway(ec2, physical)
        case "AWS::EC2::EIP":
            ec2.release_address(address=physical)
        case "AWS::EC2::InternetGateway":
            if vpc := ec2.get_internet_gateway(physical).vpc:
                ec2.detach_internet_gateway(physical, vpc.id)
            ec2.delete_internet_gateway(physical)
        case "AWS::EC2::RouteTable":
            ec2.get_route_table(physical)._associations.clear()
            ec2.delete_route_table(physical)
        case "AWS::EC2::SecurityGroup":
            ec2.delete_security_group(group_id=physical)
        case "AWS::EC2::Subnet":
            ec2.delete_subnet(physical)
        case "AWS::EC2::VPC":
            ec2.delete_vpc(physical)
        case _:
            raise NotImplementedError(kind)


def _stamp(stack, resource):
    kind, physical = resource["ResourceType"], resource["PhysicalResourceId"]
    own = {"stack-id": stack.id, "stack-name": stack.name, "logical-id": resource["LogicalResourceId"]}
    tags = stack.tags | {f"aws:cloudformation:{key}": value for key, value in own.items()}
    ec2 = ec2_backends[ACCOUNT][REGION]
    if kind == "AWS::EKS::Cluster":
        with suppress(KeyError):
            eks_backends[ACCOUNT][REGION].clusters[physical].tags |= tags
    elif kind == "AWS::EC2::EIP":
        ec2.address_by_ip([physical])[0].add_tags(tags)
    elif kind.startswith("AWS::EC2::"):
        ec2.create_tags([physical], tags)


def _adopt(stack, resources, when, stamped):
    for logical, (kind, physical) in resources.items():
        resource = {
            "LogicalResourceId": logical,
            "ResourceType": kind,
            "PhysicalResourceId": physical,
            "ResourceStatus": "CREATE_COMPLETE",
            "LastUpdatedTimestamp": when,
        }
        stack.resources.append(resource)
        if stamped:
            _stamp(stack, resource)


@control
def stack_add(
    name,
    tags=(),
    resources=(),
    retained=(),
    exports=(),
    imports=(),
    age=0,
    protected=False,
    status="CREATE_COMPLETE",
    stamped=True,
):
    """`resources` maps each logical id to a type and a physical id. Unless `stamped`, they get none of its tags."""
    created = datetime.now(UTC) - timedelta(seconds=age)
    arn = f"arn:aws:cloudformation:{REGION}:{ACCOUNT}:stack/{name}/{uuid.uuid4()}"
    stack = Stack(arn, name, created, dict(tags), [], retained, dict(exports), imports, protected, status)
    _stacks(cloudformation_backends[ACCOUNT][REGION])[arn] = stack
    _adopt(stack, dict(resources), created, stamped)
    return arn


@control
def stack_gain(arn, resources):
    """An update that adds resources, and is complete at once."""
    stack = _stacks(cloudformation_backends[ACCOUNT][REGION])[arn]
    stack.status = "UPDATE_COMPLETE"
    _adopt(stack, resources, datetime.now(UTC), stamped=True)


@control
def stack_add_many(count):
    for number in range(count):
        stack_add(f"service-{number}", tags={"team": "payments"}, exports={f"service-{number}::Url": "none"})

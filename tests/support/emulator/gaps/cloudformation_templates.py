"""CreateStack, for the few types and functions in the templates of tests/aws. The stack is complete at once."""

import json

from moto.cloudformation.responses import CloudFormationResponse
from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.eks.models import eks_backends

from support.emulator.gaps.cloudformation import stack_add
from support.emulator.hooks import patch
from support.sealed import ACCOUNT, REGION


def _create(kind, given):
    """Returns the physical id."""
    ec2 = ec2_backends[ACCOUNT][REGION]
    match kind:
        case "AWS::EC2::VPC":
            return ec2.create_vpc(given["CidrBlock"]).id
        case "AWS::EC2::Subnet":
            return ec2.create_subnet(given["VpcId"], given["CidrBlock"], availability_zone=given["AvailabilityZone"]).id
        case "AWS::EC2::SecurityGroup":
            return ec2.create_security_group("from-stack", given["GroupDescription"], vpc_id=given["VpcId"]).id
        case "AWS::EKS::Cluster":
            network = {"subnetIds": given["ResourcesVpcConfig"]["SubnetIds"]}
            cluster = {"name": given["Name"], "role_arn": given["RoleArn"], "resources_vpc_config": network}
            return eks_backends[ACCOUNT][REGION].create_cluster(**cluster, tags={}).name
    raise NotImplementedError(kind)


@patch(CloudFormationResponse)
def create_stack(_original, response):
    template, made, imports = json.loads(response._get_param("TemplateBody")), {}, []
    stacks = vars(response.cloudformation_backend).get("adopting_stacks", {})

    def resolved(node):
        match node:
            case {"Ref": logical}:
                return made[logical][1]
            case {"Fn::ImportValue": export}:
                imports.append(export)
                return next(stack.exports[export] for stack in stacks.values() if export in stack.exports)
            case dict():
                return {name: resolved(value) for name, value in node.items()}
            case list():
                return list(map(resolved, node))
        return node

    for logical, resource in template["Resources"].items():
        made[logical] = resource["Type"], _create(resource["Type"], resolved(resource["Properties"]))
    arn = stack_add(
        response._get_param("StackName"),
        tags={tag["Key"]: tag["Value"] for tag in response._get_param("Tags", [])},
        resources=made,
        exports={each["Export"]["Name"]: resolved(each["Value"]) for each in template.get("Outputs", {}).values()},
        imports=imports,
        protected=response._get_bool_param("EnableTerminationProtection", False),
    )
    return ActionResult({"StackId": arn})

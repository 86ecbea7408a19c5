"""Lambda: functions are only listed. One that is configured for a VPC has no interface there, as when it is idle."""

import json

from moto.awslambda.models import lambda_backends
from moto.awslambda.responses import LambdaResponse
from moto.ec2.models import ec2_backends

from support.emulator.hooks import control, patch
from support.sealed import ACCOUNT, REGION

PAGE_SIZE = 50
LATEST = "$LATEST"


def _versions(backend):
    """By name and version. They are kept on moto's backend, so that its reset drops them."""
    return vars(backend).setdefault("listed_versions", {})


@patch(LambdaResponse)
def list_functions(_original, response):
    query = {name: values[0] for name, values in response.querystring.items()}
    versions = list(_versions(response.backend).values())
    if query.get("FunctionVersion") == "ALL":
        listed = [each | {"FunctionArn": f"{each['FunctionArn']}:{each['Version']}"} for each in versions]
    else:
        listed = [each for each in versions if each["Version"] == LATEST]
    start = int(query.get("Marker", 0))
    end = start + min(int(query.get("MaxItems", PAGE_SIZE)), PAGE_SIZE)
    return json.dumps({"Functions": listed[start:end], "NextMarker": str(end) if listed[end:] else None})


@control
def lambda_add(name, subnets=(), groups=(), version=LATEST):
    function = {
        "FunctionName": name,
        "FunctionArn": f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}",
        "Version": version,
    }
    if subnets:
        vpc = ec2_backends[ACCOUNT][REGION].get_subnet(subnets[0]).vpc_id
        function["VpcConfig"] = {"VpcId": vpc, "SubnetIds": subnets, "SecurityGroupIds": groups}
    _versions(lambda_backends[ACCOUNT][REGION])[name, version] = function


@control
def lambda_delete(name):
    versions = _versions(lambda_backends[ACCOUNT][REGION])
    for key in [key for key in versions if key[0] == name]:
        del versions[key]

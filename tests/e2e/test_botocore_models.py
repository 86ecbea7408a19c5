"""settle's own AWS client against botocore's models, because moto accepts much that AWS would refuse.

The files in tests/contract list what the client sends and reads. `make generate` writes them.
"""

import json
import re
from copy import deepcopy
from functools import cache
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from botocore.endpoint_provider import EndpointProvider
from botocore.exceptions import EndpointResolutionError
from botocore.loaders import Loader
from botocore.model import ServiceModel
from botocore.serialize import create_serializer
from botocore.utils import parse_timestamp
from botocore.validate import ParamValidator

from support.sealed import ROOT

CONTRACT = ROOT / "tests/contract"
SERVICES = ("autoscaling", "cloudformation", "cloudwatch", "ec2", "elb", "elbv2", "iam", "lambda", "logs", "ssm")
# Their calls are not in calls.json.
OTHER_SERVICES = ("emr-serverless", "route53")
# Of the protocols that these services accept, the one that settle speaks.
CHOSEN_PROTOCOLS = {"cloudwatch": "query"}
PAGE_TOKEN = "PAGE-TOKEN"
# Operations that have pages, and why settle never asks for a second one.
NEVER_PAGED = {
    ("ec2", "DescribeImages"): "looks up one image by id",
}
# FIPS and dual-stack, in the order of the columns of endpoints.tsv.
VARIANTS = ((False, False), (True, False), (False, True), (True, True))

LOADER = Loader(extra_search_paths=[Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)


class Mismatch(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Mismatch(message)


@cache
def model(service):
    description = LOADER.load_service_model(service, "service-2")
    if protocol := CHOSEN_PROTOCOLS.get(service):
        assert protocol in description["metadata"]["protocols"]
        description = description | {"metadata": description["metadata"] | {"protocol": protocol}}
    return ServiceModel(description, service)


def paginator(service, action):
    return LOADER.load_service_model(service, "paginators-1")["pagination"].get(action)


def element_name(name, shape):
    return shape.serialization.get("name", name)


def parameter_name(name, shape, protocol):
    if protocol != "ec2":
        return element_name(name, shape)
    name = element_name(name, shape)
    return shape.serialization.get("queryName", name[0].upper() + name[1:])


def nest(fields):
    """Turns {"A.1": "x"} into {"A": {"1": "x"}}."""
    tree = {}
    for name, value in fields.items():
        *parents, last = name.split(".")
        node = tree
        for step in parents:
            node = node.setdefault(step, {})
            require(isinstance(node, dict), f"{name} lies below a value")
        require(last not in node, f"{name} is a value and has members")
        node[last] = value
    return tree


def decode(node, shape, protocol, where):
    """Turns nested form fields into the arguments that boto3 would take."""
    kind = shape.type_name
    if kind == "list" and protocol == "query" and node == "":
        return []
    require(isinstance(node, dict) == (kind in ("structure", "list")), f"{where} must be a {kind}")
    if kind == "structure":
        names = {parameter_name(name, member, protocol): name for name, member in shape.members.items()}
        for key in node:
            require(key in names, f"{where} has no parameter {key}")
        return {names[key]: decode(node[key], shape.members[names[key]], protocol, f"{where}.{key}") for key in node}
    if kind == "list":
        if protocol == "query" and not shape.serialization.get("flattened"):
            step = element_name("member", shape.member)
            require(list(node) == [step] and isinstance(node[step], dict), f"{where} must go on with .{step}.N")
            node = node[step]
        numbers = [str(number + 1) for number in range(len(node))]
        require(set(node) == set(numbers), f"{where} must be numbered from 1, not {list(node)}")
        return [decode(node[number], shape.member, protocol, f"{where}.{number}") for number in numbers]
    if kind == "boolean":
        require(node in ("true", "false"), f"{where} must be true or false, not {node}")
        return node == "true"
    if kind in ("integer", "long"):
        require(re.fullmatch(r"-?\d+", node), f"{where} must be an integer, not {node}")
        return int(node)
    return {"timestamp": parse_timestamp, "double": float, "float": float}.get(kind, str)(node)


def check_limits(value, shape, where):
    """botocore's validator leaves maxima and enums to the server."""
    if shape.type_name == "structure":
        for name, member in value.items():
            check_limits(member, shape.members[name], f"{where}.{name}")
    if shape.type_name == "list":
        for member in value:
            check_limits(member, shape.member, where)
    if "enum" in shape.metadata:
        require(value in shape.metadata["enum"], f"{where} cannot be {value}")
    if "max" in shape.metadata:
        size = value if isinstance(value, int | float) else len(value)
        require(size <= shape.metadata["max"], f"{where} is above its maximum of {shape.metadata['max']}")


def check_parameters(parameters, operation):
    """Returns the parameters as boto3's arguments."""
    shape, protocol = operation.input_shape, operation.metadata["protocol"]
    if shape is None:
        require(not parameters, "it takes no parameters")
        return {}
    arguments = parameters if protocol == "json" else decode(nest(parameters), shape, protocol, "request")
    errors = ParamValidator().validate(arguments, shape)
    require(not errors.has_errors(), errors.generate_report())
    check_limits(arguments, shape, "request")

    body = create_serializer(protocol, include_validation=False).serialize_to_request(arguments, operation)["body"]
    if protocol == "json":
        expected = json.loads(body)
    else:
        expected = {name: str(value) for name, value in body.items() if name not in ("Action", "Version")}
    require(parameters == expected, f"botocore would send {expected}")
    return arguments


def check_filters(arguments, operation):
    for used in arguments.get("Filters", []):
        manual = operation.input_shape.members["Filters"].documentation
        documented = set(re.findall(r"<li>\s*<p>\s*<code>([^<]+)</code>", manual))
        # The manual spells tag:KEY in both ways.
        tag_filter = {"tag", "tag:&lt;key&gt;"}
        name = used.get("Name", "")
        known = documented & tag_filter if re.fullmatch("tag:.+", name) else name in documented - tag_filter
        require(known, f"there is no filter {name}")
        require(used.get("Values"), f"the filter {name} has no value")


def reply_type(path, operation):
    shape, is_json = operation.output_shape, operation.metadata["protocol"] in ("json", "rest-json")
    require(shape is not None, "it has no reply")
    for step in path.split("/"):
        children = {}
        if shape.type_name == "structure":
            children = {element_name(name, member): member for name, member in shape.members.items()}
        elif shape.type_name == "list":
            children = {element_name("member", shape.member): shape.member}
        require(step in children, f"the reply has no {step} in {path}")
        shape = children[step]
        while shape.type_name == "list" and (is_json or shape.serialization.get("flattened")):
            shape = shape.member
    return "integer" if shape.type_name == "long" else shape.type_name


def check_reply(reply, operation):
    for path, read_as in reply.items():
        actual = reply_type(path, operation)
        require(read_as == actual, f"{path} has the type {actual}, not {read_as}")
    if reply and operation.metadata["protocol"] == "query":
        wrapper = operation.output_shape.serialization.get("resultWrapper")
        require(wrapper == f"{operation.name}Result", f"the reply is wrapped in {wrapper}")


def asks_for_a_page(call):
    return PAGE_TOKEN in call["parameters"].values() or PAGE_TOKEN in call.get("url", "")


def check_paging(call, arguments, operation):
    pages = paginator(call["service"], call["action"])
    require(pages, "it has no pages")
    carriers = [name for name, value in arguments.items() if value == PAGE_TOKEN]
    require(carriers == [pages["input_token"]], f"the token belongs in {pages['input_token']}")
    for name in filter(None, (pages["output_token"], pages.get("more_results"))):
        element = element_name(name, operation.output_shape.members[name])
        require(element in call["reply"], f"{element} must be read to find the next page")


def check_call(call):
    service = model(call["service"])
    require(call["action"] in service.operation_names, "there is no such action")
    version = service.metadata["targetPrefix"] if service.protocol == "json" else service.api_version
    require(call["version"] == version, f"the version is {version}")
    require(call["signing_name"] == service.signing_name, f"the signing name is {service.signing_name}")
    operation = service.operation_model(call["action"])
    is_rest = service.protocol == "rest-json"
    arguments = check_rest_request(call, operation) if is_rest else check_parameters(call["parameters"], operation)
    if call["service"] == "ec2":
        check_filters(arguments, operation)
    check_reply(call["reply"], operation)
    if asks_for_a_page(call):
        check_paging(call, arguments, operation)


def mismatches(calls):
    found = []
    for call in calls:
        try:
            check_call(call)
        except Mismatch as mismatch:
            found.append(f"{call['service']} {call['action']}: {mismatch}")
    return found


def never_paged(calls):
    with_pages = {(call["service"], call["action"]) for call in calls if paginator(call["service"], call["action"])}
    return with_pages - {(call["service"], call["action"]) for call in calls if asks_for_a_page(call)}


@cache
def endpoint_provider(service):
    return EndpointProvider(LOADER.load_service_model(service, "endpoint-rule-set-1"), LOADER.load_data("partitions"))


def resolve(service, region, fips, dual_stack):
    """A cell of endpoints.tsv."""
    try:
        endpoint = endpoint_provider(service).resolve_endpoint(Region=region, UseFIPS=fips, UseDualStack=dual_stack)
    except EndpointResolutionError:
        return "-"
    (scheme,) = endpoint.properties.get("authSchemes", [{}])
    return f"{endpoint.url} {scheme.get('signingRegion', region)}"


@pytest.fixture(scope="module")
def calls():
    return json.loads((CONTRACT / "calls.json").read_text())


@pytest.fixture(scope="module")
def endpoints():
    _header, *rows = (line.split("\t") for line in (CONTRACT / "endpoints.tsv").read_text().splitlines())
    return {(service, region): cells for service, region, *cells in rows}


def test_every_call_fits_its_model(calls):
    assert {call["service"] for call in calls} == set(SERVICES)
    assert mismatches(calls) == []


def test_every_listing_is_read_to_its_last_page(calls):
    assert never_paged(calls) == set(NEVER_PAGED)


def test_every_region_is_listed_for_every_service(endpoints):
    regions = [region for partition in LOADER.load_data("partitions")["partitions"] for region in partition["regions"]]
    # Names such as aws-global stand for the endpoints of global services. Nothing of EC2's or EKS's lives in them.
    regions = [region for region in regions if not region.endswith("-global")]

    assert {(service, region) for service in SERVICES + OTHER_SERVICES for region in regions} - set(endpoints) == set()


def test_every_endpoint_and_signing_region_is_botocores(endpoints):
    assert endpoints == {row: [resolve(*row, *variant) for variant in VARIANTS] for row in endpoints}


# EMR Serverless and Lambda speak REST with JSON: the method, the path and the query are the whole request.

# What settle reads as optional in EMR Serverless's replies. The model must promise every other field.
OPTIONAL_FIELDS = {"name", "nextToken", "tags", "livyEndpointEnabled", "sessionEnabled", "studioEnabled"}


@pytest.fixture(scope="module")
def serverless():
    return json.loads((CONTRACT / "emr_serverless.json").read_text())


def rest_arguments(call, operation):
    """Turns a path and a query into the arguments that boto3 would take."""
    url, members = urlsplit(call["url"]), operation.input_shape.members
    route = operation.http["requestUri"]
    labels = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route), url.path)
    require(labels, f"the path is {route}")
    arguments = {name: unquote(value) for name, value in labels.groupdict().items()}
    for name, values in parse_qs(url.query, keep_blank_values=True).items():
        require(name in members and members[name].serialization["location"] == "querystring", f"no parameter {name}")
        is_list = members[name].type_name == "list"
        require(is_list or len(values) == 1, f"{name} is repeated")
        arguments[name] = values if is_list else decode(values[0], members[name], "rest-json", name)
    return arguments


def check_rest_request(call, operation):
    """Returns the path and the query as boto3's arguments."""
    url, arguments = urlsplit(call["url"]), rest_arguments(call, operation)
    errors = ParamValidator().validate(arguments, operation.input_shape)
    require(not errors.has_errors(), errors.generate_report())
    check_limits(arguments, operation.input_shape, "request")

    theirs = create_serializer("rest-json", include_validation=False).serialize_to_request(arguments, operation)
    query = {name: value if isinstance(value, list) else [str(value)] for name, value in theirs["query_string"].items()}
    expected = (theirs["method"], theirs["url_path"], query, b"")
    require((call["method"], url.path, parse_qs(url.query), b"") == expected, f"botocore would send {expected}")
    return arguments


def check_rest_call(call):
    service = model("emr-serverless")
    require(call["action"] in service.operation_names, "there is no such action")
    require(call["scope"].endswith(f"/{service.signing_name}"), f"the signing name is {service.signing_name}")
    operation = service.operation_model(call["action"])
    arguments = check_rest_request(call, operation)

    for path, read_as in call["reply"].items():
        shape = operation.output_shape
        for step in path.split("/"):
            require(step in shape.members, f"the reply has no {step} in {path}")
            is_required, shape = step in shape.required_members, shape.members[step]
            shape = shape.member if shape.type_name == "list" else shape
        require(read_as == shape.type_name, f"{path} has the type {shape.type_name}, not {read_as}")
        require(is_required or step in OPTIONAL_FIELDS, f"{path} may be missing")
    if PAGE_TOKEN in arguments.values():
        check_paging(call | {"service": "emr-serverless"}, arguments, operation)


def test_every_serverless_call_fits_its_model(serverless):
    assert serverless["service_id"] == model("emr-serverless").service_id
    for call in serverless["calls"]:
        check_rest_call(call)


def test_every_serverless_listing_is_read_to_its_last_page(serverless):
    listings = {call["action"] for call in serverless["calls"] if paginator("emr-serverless", call["action"])}

    assert listings == {call["action"] for call in serverless["calls"] if PAGE_TOKEN in call["url"]} != set()


def test_the_regions_taken_to_have_serverless_have_it(serverless):
    services = (partition["services"] for partition in LOADER.load_data("endpoints")["partitions"])
    offered = {region for service in services for region in service.get("emr-serverless", {}).get("endpoints", {})}

    assert set(serverless["regions"].split()) - offered == set()


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ('"GET"', '"POST"', "botocore would send"),
        ("/jobruns", "/jobRuns", "the path is"),
        ("states=", "state=", "no parameter state"),
        ("QUEUED", "WAITING", "cannot be WAITING"),
        ("maxResults=50", "maxResults=51", "above its maximum"),
        ("jobRuns/id", "jobRuns/jobRunId", "no jobRunId"),
    ],
)
def test_a_mistake_in_a_rest_call_is_caught(serverless, right, wrong, complaint):
    call = next(call for call in serverless["calls"] if "states=" in call["url"])

    with pytest.raises(Mismatch, match=complaint):
        check_rest_call(json.loads(json.dumps(call).replace(right, wrong)))


# The rest shows that the checks above can fail.

VOLUMES = {
    "service": "ec2",
    "action": "DescribeVolumes",
    "version": "2016-11-15",
    "signing_name": "ec2",
    "parameters": {"Filter.1.Name": "tag-key", "Filter.1.Value.1": "x", "DryRun": "false", "NextToken": PAGE_TOKEN},
    "reply": {"volumeSet/item/volumeId": "string", "volumeSet/item/size": "integer", "nextToken": "string"},
}
TAGS = {
    "service": "elbv2",
    "action": "DescribeTags",
    "version": "2015-12-01",
    "signing_name": "elasticloadbalancing",
    "parameters": {"ResourceArns.member.1": "arn"},
    "reply": {"TagDescriptions/member/Tags/member/Key": "string"},
}
PROFILES = {
    "service": "iam",
    "action": "ListInstanceProfiles",
    "version": "2010-05-08",
    "signing_name": "iam",
    "parameters": {"MaxItems": "1000", "Marker": PAGE_TOKEN},
    "reply": {"Marker": "string", "IsTruncated": "boolean"},
}
LOG_GROUPS = {
    "service": "logs",
    "action": "DescribeLogGroups",
    "version": "Logs_20140328",
    "signing_name": "logs",
    "parameters": {"logGroupClass": "STANDARD", "limit": 50, "nextToken": PAGE_TOKEN},
    "reply": {"logGroups/logGroupName": "string", "nextToken": "string"},
}

FUNCTIONS = {
    "service": "lambda",
    "action": "ListFunctions",
    "version": "2015-03-31",
    "signing_name": "lambda",
    "parameters": {},
    "method": "GET",
    "url": f"https://lambda.eu-west-1.amazonaws.com/2015-03-31/functions?FunctionVersion=ALL&Marker={PAGE_TOKEN}",
    "reply": {"Functions/VpcConfig/VpcId": "string", "NextMarker": "string"},
}


@pytest.mark.parametrize(
    ("call", "right", "wrong", "complaint"),
    [
        (VOLUMES, "DescribeVolumes", "DescribeVolume", "no such action"),
        (VOLUMES, "2016-11-15", "2016-11-16", "the version is"),
        (TAGS, "elasticloadbalancing", "elbv2", "the signing name is"),
        (VOLUMES, "Filter.1.Value.1", "Filter.1.Values.1", "no parameter Values"),
        (VOLUMES, "Filter.1.Value.1", "Filter.1.Value.0", "numbered from 1"),
        (VOLUMES, "Filter.1.Value.1", "Filter.1.Value", "must be a list"),
        (VOLUMES, "false", "False", "true or false"),
        (TAGS, "ResourceArns.member.1", "ResourceArns.1", ".member.N"),
        (TAGS, '"ResourceArns.member.1": "arn"', "", "Missing required parameter"),
        (PROFILES, "1000", "1e3", "must be an integer"),
        (PROFILES, "1000", "1001", "above its maximum"),
        (PROFILES, "1000", "0", "valid min value"),
        (LOG_GROUPS, "limit", "Limit", "Unknown parameter"),
        (LOG_GROUPS, "STANDARD", "Standard", "cannot be Standard"),
        (VOLUMES, "tag-key", "tag-keys", "no filter tag-keys"),
        (VOLUMES, "tag-key", "tag", "no filter tag"),
        (VOLUMES, "item/volumeId", "item/VolumeId", "no VolumeId"),
        (VOLUMES, "integer", "boolean", "has the type integer"),
        (TAGS, "Tags/member", "Tags/item", "no item"),
        (LOG_GROUPS, "logGroupName", "name", "no name"),
        (PROFILES, '"Marker": "PAGE', '"PathPrefix": "PAGE', "the token belongs in Marker"),
        (VOLUMES, "NextToken", "nextToken", "no parameter nextToken"),
        (VOLUMES, "nextToken", "NextToken", "no NextToken"),
        (VOLUMES, ', "nextToken": "string"', "", "nextToken must be read"),
        (PROFILES, ', "IsTruncated": "boolean"', "", "IsTruncated must be read"),
        (FUNCTIONS, "=ALL", "=All", "cannot be All"),
        (FUNCTIONS, "&Marker", "&MasterRegion", "the token belongs in Marker"),
        (FUNCTIONS, "VpcId", "VpcID", "no VpcID"),
    ],
)
def test_a_mistake_is_caught(call, right, wrong, complaint):
    mistaken = json.loads(json.dumps(call).replace(right, wrong))

    (found,) = mismatches([mistaken])

    assert mismatches([call]) == []
    assert complaint in found


def test_a_listing_that_stops_at_its_first_page_is_caught():
    first_page = deepcopy(VOLUMES)
    del first_page["parameters"]["NextToken"]

    assert never_paged([first_page, TAGS]) == {("ec2", "DescribeVolumes")}
    assert never_paged([first_page, VOLUMES]) == set()


def test_the_endpoint_rules_give_the_signing_region():
    assert resolve("iam", "eu-west-1", False, False) == "https://iam.amazonaws.com us-east-1"
    assert resolve("ec2", "us-west-2", True, False) == "https://ec2-fips.us-west-2.amazonaws.com us-west-2"

"""The binary's Route 53 calls against botocore's model, by which a server reads each request and writes each reply."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import botocore.session
import pytest
from botocore.serialize import create_serializer
from botocore.validate import ParamValidator

from support.bill import host_of
from support.eks import Cluster

MODEL = botocore.session.get_session().get_service_model("route53")
ZONE = {"Id": "/hostedzone/Z1", "Name": "example.com.", "CallerReference": "first"}
CHANGE = "ChangeResourceRecordSets"


def wire_name(name, shape):
    return shape.serialization.get("name", name)


def check(value, shape):
    errors = ParamValidator().validate(value, shape)
    assert not errors.has_errors(), errors.generate_report()


def read_xml(element, shape):
    children = {wire_name(name, member): name for name, member in getattr(shape, "members", {}).items()}
    if shape.type_name == "structure":
        names = [children[child.tag.rpartition("}")[2]] for child in element]
        return {name: read_xml(child, shape.members[name]) for name, child in zip(names, element, strict=True)}
    if shape.type_name == "list":
        return [read_xml(child, shape.member) for child in element]
    assert element.text in shape.metadata.get("enum", [element.text])
    return {"boolean": "true".__eq__, "integer": int, "long": int}.get(shape.type_name, str)(element.text)


def write_xml(tag, value, shape):
    element = ElementTree.Element(tag)
    if shape.type_name == "structure":
        members = ((name, member) for name, member in shape.members.items() if name in value)
        element.extend([write_xml(wire_name(name, member), value[name], member) for name, member in members])
    elif shape.type_name == "list":
        element.extend([write_xml(wire_name("member", shape.member), each, shape.member) for each in value])
    else:
        element.text = str(value).lower() if shape.type_name == "boolean" else str(value)
    return element


def read_request(method, target, body):
    """Returns the operation and boto3's arguments, provided that botocore would send just this request for them."""
    url = urlsplit(target)
    routes = []
    for operation in map(MODEL.operation_model, MODEL.operation_names):
        pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", operation.http["requestUri"].rstrip("/"))
        if operation.http["method"] == method and (match := re.fullmatch(f"{pattern}/?", url.path)):
            routes.append((operation, {name: unquote(text) for name, text in match.groupdict().items()}))
    [(operation, in_path)] = routes
    shape, query = operation.input_shape, dict(parse_qsl(url.query, keep_blank_values=True))
    names = {wire_name(name, member): name for name, member in shape.members.items()}
    arguments = {names[name]: value for name, value in (in_path | query).items()}
    arguments |= read_xml(ElementTree.fromstring(body), shape) if body else {}
    check(arguments, shape)

    theirs = create_serializer(MODEL.protocol).serialize_to_request(arguments, operation)
    assert theirs["query_string"] == query
    assert (body and ElementTree.canonicalize(body)) == (theirs["body"] and ElementTree.canonicalize(theirs["body"]))
    return operation, arguments


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            assert f"/{MODEL.signing_name}/aws4_request" in self.headers["authorization"]
            operation, arguments = read_request(self.command, self.path, body)
            self.server.calls.append((operation.name, arguments))
            reply = getattr(self.server, botocore.xform_name(operation.name))(**arguments)
            check(reply, operation.output_shape)
            root = write_xml(f"{operation.name}Response", reply, operation.output_shape)
            root.set("xmlns", f"https://route53.amazonaws.com/doc/{MODEL.api_version}/")
            status, text = 200, ElementTree.tostring(root)
        except Exception as error:
            self.server.mismatches.append(f"{self.command} {self.path}: {error!r}")
            status, text = 400, b"<ErrorResponse><Error><Code>InvalidInput</Code></Error></ErrorResponse>"
        self.send_response(status)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def position(record):
    fields = {"Name": record["Name"], "Type": record["Type"], "Identifier": record.get("SetIdentifier")}
    return {name: value for name, value in fields.items() if value}


class Route53(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.zone, self.next_zone, self.records, self.page_size = ZONE, {}, [], 300
        self.calls, self.mismatches = [], []

    def get_hosted_zone(self, Id):
        assert Id == "Z1"
        return {"HostedZone": self.zone}

    def list_hosted_zones_by_name(self, DNSName):
        assert DNSName == ZONE["Name"]
        return {"HostedZones": [self.zone], "IsTruncated": bool(self.next_zone), "MaxItems": "1", **self.next_zone}

    def list_resource_record_sets(self, HostedZoneId, **start):
        assert HostedZoneId == "Z1"
        wanted = {name.removeprefix("StartRecord"): value for name, value in start.items()}
        first = list(map(position, self.records)).index(wanted) if wanted else 0
        page, rest = self.records[first:][: self.page_size], self.records[first + self.page_size :]
        following = {f"NextRecord{name}": value for name, value in position(rest[0]).items()} if rest else {}
        return {"ResourceRecordSets": page, "IsTruncated": bool(rest), "MaxItems": str(self.page_size), **following}

    def change_resource_record_sets(self, HostedZoneId, ChangeBatch):
        assert HostedZoneId == "Z1"
        changes = ChangeBatch["Changes"]
        values = [
            each["Value"] for change in changes for each in change["ResourceRecordSet"].get("ResourceRecords", [])
        ]
        assert max(len(changes), len(values)) <= 1000 and sum(map(len, values)) <= 32_000
        for change in changes:
            assert change["Action"] == "DELETE"
            self.records.remove(change["ResourceRecordSet"])
        return {"ChangeInfo": {"Id": "/change/C1", "Status": "PENDING", "SubmittedAt": "2026-01-01T00:00:00Z"}}


@pytest.fixture
def route53():
    with Route53() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def host(emulator, aws, network):
    """The name of a load balancer of the cluster `shop`."""
    emulator.configure(eks_deletion_seconds=0, elb_release_seconds=0)
    return host_of(aws, Cluster(emulator, network).balancer())


@pytest.fixture
def tear_down(settle, route53, host):
    def run(zones, code=0):
        env = {"AWS_ENDPOINT_URL_ROUTE_53": f"http://127.0.0.1:{route53.server_port}"}
        flags = ("--skip-kubernetes", "--yes", "--output=json", f"--delete-dns={zones}")
        result = settle.run("eks", "teardown", "shop", *flags, env=env)
        assert route53.mismatches == []
        return result.report(code)

    return run


def alias(label, host, **fields):
    target = {"HostedZoneId": "Z35SXDOTRQ7X7K", "DNSName": f"{host}.", "EvaluateTargetHealth": False}
    return {"Name": f"{label}.example.com.", "Type": "A", "AliasTarget": target, **fields}


def plain(label, kind, value):
    return {"Name": f"{label}.example.com.", "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": value}]}


def test_every_call_fits_and_a_deletion_repeats_each_kind_of_routing(tear_down, route53, host):
    routings = [
        {"Weight": 0, "HealthCheckId": "check"},
        {"Region": "eu-west-1"},
        {"Failover": "PRIMARY"},
        {"GeoLocation": {"CountryCode": "*"}},
        {"GeoProximityLocation": {"Coordinates": {"Latitude": "1.5", "Longitude": "-2"}, "Bias": -5}},
        {"CidrRoutingConfig": {"CollectionId": "c8c02a84-aaaa-bbbb-e0d2-d833a2f80106", "LocationName": "office"}},
    ]
    staying = [plain("mail", "MX", "10 mx.example.com"), alias("policy", host, TrafficPolicyInstanceId="policy")]
    route53.page_size = 2
    route53.records = [
        *staying,
        alias(r"\052", host),
        plain("legacy", "CNAME", host),
        plain("cname-legacy", "TXT", '"heritage=external-dns,external-dns/owner=<a&b>"'),
        *(alias(f"way-{n}", host, SetIdentifier="a&b c+d/é", **routing) for n, routing in enumerate(routings)),
    ]

    tear_down("Z1,example.com")

    assert route53.records == staying
    assert {name for name, _ in route53.calls} == {
        "GetHostedZone",
        "ListHostedZonesByName",
        "ListResourceRecordSets",
        CHANGE,
    }
    assert any("StartRecordIdentifier" in arguments for _, arguments in route53.calls)


def test_batches_keep_to_the_limit_on_characters(tear_down, route53, host):
    claim = f'"heritage=external-dns,external-dns/owner=shop,external-dns/resource=ingress/{"x" * 170}/web"'
    for number in range(150):
        route53.records += [plain(f"web-{number}", "CNAME", host), plain(f"cname-web-{number}", "TXT", claim)]

    tear_down("Z1")

    assert route53.records == []
    assert [name for name, _ in route53.calls].count(CHANGE) == 2


def test_a_zone_of_another_service_is_recognised(tear_down, route53):
    route53.zone = ZONE | {"LinkedService": {"ServicePrincipal": "servicediscovery.amazonaws.com"}}

    assert "ZoneNotEditable" in {error["code"] for error in tear_down("Z1", code=1).errors()}


def test_a_namesake_on_the_next_page_is_recognised(tear_down, route53):
    route53.next_zone = {"NextDNSName": ZONE["Name"], "NextHostedZoneId": "Z2"}

    assert "ZoneAmbiguous" in {error["code"] for error in tear_down("example.com", code=1).errors()}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("POST", "PUT"),
        ("2013-04-01/hostedzone", "2013-04-01/hostedzones"),
        ("rrset/", "rrset/?type=A"),
        ("/doc/2013-04-01/", "/doc/2012-12-12/"),
        ("SetsRequest", "SetRequest"),
        ("Change>", "member>"),
        ("DELETE", "Delete"),
        ("<Type>A</Type>", ""),
    ],
)
def test_a_mistake_is_caught(right, wrong):
    request = (
        "POST|/2013-04-01/hostedzone/Z1/rrset/|"
        '<ChangeResourceRecordSetsRequest xmlns="https://route53.amazonaws.com/doc/2013-04-01/"><ChangeBatch><Changes>'
        "<Change><Action>DELETE</Action><ResourceRecordSet><Name>a.</Name><Type>A</Type></ResourceRecordSet></Change>"
        "</Changes></ChangeBatch></ChangeResourceRecordSetsRequest>"
    )

    assert read_request(*request.split("|"))[0].name == CHANGE
    with pytest.raises((AssertionError, KeyError, ValueError)):
        read_request(*request.replace(right, wrong).split("|"))

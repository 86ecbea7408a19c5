"""`settle schema` and `settle iam-policy`, held against what the commands really print and call."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator

from support import faults
from support.aws import Aws
from support.bill import Eksctl, Gateways, Zone, host_of
from support.eks import Cluster
from support.emr import UNKNOWN_CLUSTER
from support.emr_serverless import DELETE, STOP
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_tree
from support.scenes import SCENES, Ec2Run

# These calls are authorised by an action of another name.
ALLOWED_BY = {
    "monitoring:GetMetricData": "cloudwatch:GetMetricData",
    "s3:HeadObject": "s3:GetObject",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:CreateMultipartUpload": "s3:PutObject",
    "s3:UploadPart": "s3:PutObject",
    "s3:CompleteMultipartUpload": "s3:PutObject",
    "s3:ListParts": "s3:ListMultipartUploadParts",
    "s3:ListMultipartUploads": "s3:ListBucketMultipartUploads",
}


@pytest.fixture
def schema(settle):
    document = json.loads(settle.run("schema").expect(0).stdout)
    Draft202012Validator.check_schema(document)
    return Draft202012Validator(document)


@pytest.fixture
def emr_terminate(clusters):
    clusters.create(protected=True)
    return ["emr", "terminate", "--match-name=etl", "--drain", "--disable-protection", "--yes"]


@pytest.fixture
def emr_sweep(clusters):
    clusters.add_session(clusters.create(), "TERMINATED")
    return ["emr", "terminate", "--match-name=etl", "--yes"]


@pytest.fixture
def emr_serverless_stop(applications):
    applications.create(busy=True)
    return [*STOP, "--match-name=etl", "--cancel-jobs", "--regions=all", "--yes"]


@pytest.fixture
def emr_serverless_delete(applications):
    applications.create(tags={"env": "ci"}, busy=True)
    return [*DELETE, "--match-tag=env=ci", "--cancel-jobs", "--yes"]


@pytest.fixture
def s3_put(aws, tmp_path):
    tree = write_tree(tmp_path / "site", numbered_files(30) | {"video.mp4": content(PART + 1)})
    return ["s3", "put", tree, Bucket(aws).url(), "--recursive", SMALL_PARTS]


@pytest.fixture
def eks_teardown(emulator, network):
    emulator.configure(eks_deletion_seconds=0)
    cluster = Cluster(emulator, network).live_in()
    cluster.change(deletion_protection=True)
    return [*cluster.teardown, "--disable-protection", "--delete-volumes", "--delete-logs"]


@pytest.fixture
def ec2_launch(network):
    return [*network.launch("build"), "--temporary-security-group", "--allow=22:10.0.0.0/8", "--disk-size=20"]


@pytest.fixture
def ec2_teardown(settle, ec2_launch):
    settle.report(*ec2_launch)
    return ["ec2", "teardown", "build", "--grace=0"]


def allowed_actions(settle, *command):
    policy = json.loads(settle.run("iam-policy", *command).expect(0).stdout)
    assert policy["Version"] == "2012-10-17"
    assert {statement["Effect"] for statement in policy["Statement"]} == {"Allow"}
    return {action for statement in policy["Statement"] for action in statement["Action"]}


@pytest.mark.parametrize(
    "job",
    [
        "emr_terminate",
        "emr_sweep",
        "emr_serverless_stop",
        "emr_serverless_delete",
        "s3_put",
        "eks_teardown",
        "ec2_launch",
        "ec2_teardown",
    ],
)
def test_the_schema_fits_the_output_and_the_policy_covers_the_calls(request, settle, proxy, schema, job):
    arguments = request.getfixturevalue(job)

    for mode in (["--dry-run"], []):
        earlier_calls = len(proxy.calls())
        proxy.inject(faults.RESET, times=1)
        events = settle.run(*arguments, *mode, "--output=jsonl").expect(0).events

        for event in events:
            schema.validate(event)
        called = {f"{call.service}:{call.action}" for call in proxy.calls()[earlier_calls:]}
        allowed = allowed_actions(settle, *arguments[:2], *mode)
        assert {ALLOWED_BY.get(action, action) for action in called} - allowed == set()
        assert not any("*" in action or "?" in action for action in allowed)
        assert {"start", "retry", "report"} <= {event["type"] for event in events}


@pytest.mark.parametrize("scene_type", [*SCENES, Ec2Run])
def test_every_command_keeps_to_the_account_the_schema_and_its_policy(settle, proxy, emulator, schema, scene_type):
    scene = scene_type(emulator, settle)
    flags = {"--force", "--all-versions"}.intersection(scene.arguments)
    allowed = allowed_actions(settle, scene.command, *flags)
    writes = proxy.writes()

    refused = settle.report("--expect-account=999999999999", *scene.arguments, code=4)
    assert (refused["error"]["code"], proxy.writes()) == ("WrongAccount", writes)

    before = len(proxy.calls())
    for event in settle.run("--output=jsonl", *scene.arguments).expect(0).events:
        schema.validate(event)
    called = {f"{call.service}:{call.action}" for call in proxy.calls()[before:]}
    assert {ALLOWED_BY.get(action, action) for action in called} - allowed == set()


@pytest.mark.parametrize(
    ("switch", "write"),
    [
        ("--delete-stacks", "cloudformation:DeleteStack"),
        ("--delete-vpc", "ec2:DeleteVpc"),
        ("--delete-dns", "route53:ChangeResourceRecordSets"),
    ],
)
def test_a_further_deletion_is_in_the_policy_only_with_its_flag(
    settle, proxy, emulator, network, schema, switch, write
):
    emulator.configure(eks_deletion_seconds=0, elb_release_seconds=0, nat_deletion_seconds=0, stack_deletion_seconds=0)
    aws = Aws(emulator.endpoint)
    cluster, gateways, zone = Cluster(emulator, network), Gateways(aws, network), Zone(aws)
    gateways.endpoint()
    zone.alias("www", host_of(aws, cluster.balancer()))
    if switch == "--delete-stacks":
        Eksctl(emulator, cluster, gateways, protected=True)
    values = {"--delete-vpc": [network.vpc], "--delete-dns": [zone.name]}.get(switch, [])

    run = settle.run(*cluster.teardown, "--skip-kubernetes", "--disable-protection", switch, *values, "--output=jsonl")

    for event in run.expect(0).events:
        schema.validate(event)
    called = {f"{call.service}:{call.action}" for call in proxy.calls()}
    assert called - allowed_actions(settle, "eks teardown", switch) == set()
    assert write in called - allowed_actions(settle, "eks teardown")


def test_the_searches_for_what_remains_have_a_statement_of_their_own(settle):
    policy = json.loads(settle.run("iam-policy", "eks teardown").expect(0).stdout)

    [optional] = [each["Action"] for each in policy["Statement"] if "cloudformation:DescribeStacks" in each["Action"]]
    assert {"ec2:DescribeNatGateways", "ec2:DescribeVpcEndpoints"} <= set(optional)
    assert all(action.split(":")[1].startswith(("Describe", "List")) for action in optional)
    assert "eks:DescribeCluster" not in optional


def test_the_schema_accepts_every_outcome_and_rejects_an_unknown_one(settle, clusters, schema):
    ids = (clusters.create(), UNKNOWN_CLUSTER)
    report = settle.report("emr", "terminate", *ids, "--wait-only", "--timeout=0", code=1)
    odd_target = copy.deepcopy(report)
    odd_target["targets"][0]["status"] = "probably"

    schema.validate(report)
    schema.validate(report | {"added_later": 1})
    for wrong in (report | {"status": "probably"}, report | {"type": "report", "status": "probably"}, odd_target, {}):
        assert not schema.is_valid(wrong), wrong
    assert not schema.is_valid({"type": "target", "kind": "emr:cluster", "id": ids[0], "status": "x", "state": None})


def test_a_policy_has_what_no_call_shows_and_no_more_than_is_needed(settle):
    assert {"iam:PassRole", "ec2:RunInstances", "ec2:CreateTags"} <= allowed_actions(settle, "ec2 launch")
    assert not any(":Create" in action for action in allowed_actions(settle, "ec2 teardown"))
    assert "emr-serverless:DeleteApplication" not in allowed_actions(settle, "emr-serverless stop")
    assert "s3:DeleteObject" not in allowed_actions(settle, "s3 put")
    for action in allowed_actions(settle, "eks teardown", "--dry-run"):
        assert action.split(":")[1].startswith(("Describe", "List", "Get")), action
    assert "emr terminate" in settle.usage_error("iam-policy", "emr", "start")

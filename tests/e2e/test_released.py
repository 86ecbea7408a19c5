"""A program that was written against a release keeps working, and what a release stored opens whole.

The files in tests/released are the releases' own output. If a test here fails, mend the code and leave them alone.
"""

import hashlib
import json
import re

import pytest
from botocore.exceptions import ClientError
from jsonschema import Draft202012Validator

from released import stage
from released.stage import post, recorded, replay, replay_launch
from support import faults
from support.aws import Aws
from support.ec2 import INSTANCE
from support.eks import Cluster, inventory
from support.emulator import NEVER
from support.s3 import PART, write_file
from support.scenes import SCENES

COMMAND_LINES, POLICIES, SCHEMA = recorded("command_lines"), recorded("policies"), recorded("schema")
LAUNCHES, UPLOADS, SELECTIONS = recorded("launches"), recorded("uploads"), recorded("selections")
# What the first release hashed for an upload without flags, given the type that it guessed.
FIRST_SETTINGS = (
    '[{"content_type":null,"cache_control":null,"content_encoding":null,"content_disposition":null,'
    '"content_language":null,"website_redirect":null,"expires":null,"metadata":{},"storage_class":null,'
    '"sse":null,"kms_key":null,"tags":{},"acl":null},"%s",null]'
)

# The calls that S3 authorises by an action of another name.
ALSO_ALLOWS = {
    "s3:GetObject": ["s3:HeadObject"],
    "s3:ListBucket": ["s3:HeadBucket", "s3:ListObjectsV2"],
    "s3:PutObject": ["s3:CreateMultipartUpload", "s3:UploadPart", "s3:CompleteMultipartUpload"],
    "s3:ListMultipartUploadParts": ["s3:ListParts"],
    "s3:ListBucketMultipartUploads": ["s3:ListMultipartUploads"],
}


@pytest.mark.parametrize("command", COMMAND_LINES, ids=lambda command: command or "settle")
def test_each_flag_and_value_is_still_accepted(settle, command):
    everywhere = [argument for argument in COMMAND_LINES[""] if argument not in ("-V", "--version")]
    arguments = {"-h", *everywhere, *COMMAND_LINES[command]}

    # What comes before --help is parsed, and nothing is run.
    refused = [argument for argument in arguments if settle.run(*command.split(), argument, "--help").code != 0]

    assert sorted(refused) == []
    for wrong in ("--no-such-flag", "--output=yaml"):
        settle.run(*command.split(), wrong, "--help").expect(2)


def schema_facts(node, path=""):
    """Each type's name, and each field with its type, its values and whether it is always there."""
    if tag := node.get("properties", {}).get("type", {}).get("const"):
        path += f"[{tag}]"
    yield path
    if kind := node.get("type", node.get("$ref")):
        yield f"{path} is {sorted(kind) if isinstance(kind, list) else kind}"
    yield from (f"{path} may be {value}" for value in node.get("enum", [node["const"]] if "const" in node else []))
    yield from (f"{path}.{name} is always there" for name in node.get("required", []))
    for name, child in (node.get("$defs", {}) | node.get("properties", {})).items():
        yield from schema_facts(child, f"{path}.{name}".lstrip("."))
    for child in (*node.get("anyOf", []), *node.get("oneOf", []), *node.get("allOf", [])):
        yield from schema_facts(child, path)
    if "items" in node:
        yield from schema_facts(node["items"], f"{path}[]")


def test_the_schema_has_lost_nothing(settle):
    released = set(schema_facts(SCHEMA))

    current = set(schema_facts(json.loads(settle.run("schema").expect(0).stdout)))

    assert sorted(released - current) == []
    assert {"Status may be kept", "Event[state].previous", "Target.id is always there"} <= released


def test_the_python_package_has_lost_nothing_and_needs_no_more():
    released, current = recorded("python"), stage.python_surface()

    assert sorted(released.keys() - current.keys()) == []
    for name, uses in released.items():
        lost, gained = set(uses) - set(current[name]), set(current[name]) - set(uses)
        assert [use for use in lost if not use.startswith("needs ")] == [], name
        assert [use for use in gained if use.startswith("needs ")] == [], name


@pytest.mark.parametrize("command", POLICIES)
def test_the_policy_still_holds_each_action(settle, command):
    policy = json.loads(settle.run("iam-policy", *command.split()).expect(0).stdout)

    actions = {action for statement in policy["Statement"] for action in statement["Action"]}
    assert sorted(set(POLICIES[command]) - actions) == []


def all_but(names):
    """Globs that match every other name."""
    for start in sorted({name[:length] for name in names for length in range(len(name) + 1)}):
        following = {name[len(start)] for name in names if name.startswith(start) and name != start}
        yield f"{start}[!{''.join(sorted(following))}]*" if following else f"{start}?*"
        if start not in names:
            yield start


def allow_only_the_released_policy(proxy, command, *added):
    proxy.heal()
    allowed = {}
    for action in (*POLICIES[command], *added):
        for call in (action, *ALSO_ALLOWS.get(action, [])):
            service, name = call.split(":")
            allowed.setdefault(service, set()).add(name)
    proxy.inject(faults.DENY, *(f"{other}:*" for other in all_but(allowed)))
    for service, names in allowed.items():
        proxy.inject(faults.DENY, *(f"{service}:{other}" for other in all_but(names)))


def test_the_proxy_denies_what_the_released_policy_lacks(proxy):
    allow_only_the_released_policy(proxy, "ec2 teardown")
    aws = Aws(proxy.endpoint)

    assert aws.ec2.describe_instances()["Reservations"] == []
    for call in (aws.ec2.describe_instance_status, aws.ec2.describe_key_pairs, aws.eks.list_clusters):
        with pytest.raises(ClientError, match=r"Unauthorized|AccessDenied"):
            call()


@pytest.mark.parametrize("kind", [kind for kind in SCENES if kind.command in POLICIES], ids=lambda kind: kind.command)
def test_the_released_policy_is_enough_and_the_released_schema_fits(settle, proxy, emulator, kind):
    scene = kind(emulator, settle)

    allow_only_the_released_policy(proxy, f"{scene.command} --dry-run")
    plan = settle.report(*scene.arguments, "--dry-run")
    allow_only_the_released_policy(proxy, scene.command)
    report = settle.report(*scene.arguments)

    scene.check_finished(report)
    assert plan["status"] == "planned"
    for document in (plan, report):
        Draft202012Validator(SCHEMA).validate(document)


@pytest.mark.parametrize(
    ("flags", "added"),
    [
        (["--include-busy"], []),
        (["--drain"], ["elasticmapreduce:ListNotebookExecutions"]),
        ([], ["elasticmapreduce:ListNotebookExecutions", "monitoring:GetMetricData"]),
    ],
)
def test_the_released_policy_and_what_the_changelog_adds_select_and_unprotect(settle, proxy, clusters, flags, added):
    cluster = clusters.create(tags={"team": "data"}, protected=True)
    allow_only_the_released_policy(proxy, "emr terminate", *added)

    settle.report("emr", "terminate", "--match-tag=team=data", *flags, "--disable-protection", "--yes")

    assert clusters.state(cluster) == "TERMINATED"


def test_the_released_policy_is_enough_for_a_cluster_that_was_lived_in(settle, proxy, aws, emulator, network):
    emulator.configure(eks_deletion_seconds=0, eks_update_seconds=0, elb_release_seconds=0)
    before = inventory(aws)
    cluster = Cluster(emulator, network).live_in()
    cluster.change(deletion_protection=True)
    allow_only_the_released_policy(proxy, "eks teardown")

    settle.report(*cluster.teardown, "--disable-protection", "--delete-volumes", "--delete-logs")

    assert inventory(aws) == before


@pytest.fixture
def site(emulator, settle):
    return stage.launch_site(emulator, settle)


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_rerun_recognises_a_released_launch(settle, proxy, emulator, site, name):
    launch = LAUNCHES[name]
    replay_launch(emulator, proxy, launch)
    before, writes = site.everything(), len(proxy.writes())

    report = settle.report(*launch["arguments"])

    assert report.statuses() == dict.fromkeys(launch["made"], "confirmed")
    *renewals, proof = proxy.writes()[writes:]
    assert site.is_proof(proof, name)
    assert all((call.action, call.params["Tag.1.Key"]) == ("CreateTags", "settle:expires") for call in renewals)
    renewed = [value for call in renewals for key, value in call.params.items() if key.startswith("ResourceId.")]
    # The recorded --ttl ran out long ago.
    assert sorted(renewed) == (sorted(launch["made"]) if "--ttl=1h" in launch["arguments"] else [])
    assert site.everything() == before


@pytest.mark.parametrize("name", LAUNCHES)
def test_the_tokens_of_a_released_launch_hold_while_searches_lag(settle, proxy, emulator, site, name):
    launch = LAUNCHES[name]
    *until_the_last_fleet, reached = launch["writes"]
    assert reached["Tag.1.Key"] == "settle:reached"
    emulator.configure(ec2_search_lag=NEVER)
    replay_launch(emulator, proxy, launch, until_the_last_fleet)
    started, fleets = site.live(), proxy.calls("CreateFleet")

    report = settle.report(*launch["arguments"])

    assert len(site.instances()) == len(started) and report.statuses(INSTANCE).keys() == started.keys()
    resent = proxy.calls("CreateFleet")[len(fleets) :]
    assert {call.params["ClientToken"] for call in resent} == {call.params["ClientToken"] for call in fleets}


@pytest.mark.parametrize(("selector", "name"), [("plain", "plain"), ("full", "full"), ("--expired", "full")])
def test_a_released_launch_is_torn_down(settle, proxy, emulator, site, selector, name):
    for launch in LAUNCHES.values():
        replay_launch(emulator, proxy, launch)
    before, made = set(site.everything()), set(LAUNCHES[name]["made"])

    report = settle.report("ec2", "teardown", selector, "--yes", "--grace=0")

    assert made <= before and made <= report.statuses().keys()
    assert set(site.everything()) == before - made


@pytest.mark.parametrize("is_gone", [False, True], ids=["the cluster stands", "the cluster is gone"])
def test_a_teardown_that_the_release_began_is_finished(settle, proxy, aws, emulator, network, is_gone):
    before = inventory(aws)
    cluster = stage.used_cluster(emulator, network)
    replay(proxy, recorded("teardown")["writes"])
    if is_gone:
        cluster.delete_control_plane()
    assert any("settle:teardown" in resource for resource in inventory(aws).values())

    settle.report(*cluster.teardown, "--skip-kubernetes")

    assert inventory(aws) == before


@pytest.mark.parametrize("name", SELECTIONS)
def test_the_same_selectors_finish_a_released_teardown_whose_cluster_is_gone(
    settle, proxy, aws, emulator, network, name
):
    before, selection = inventory(aws), SELECTIONS[name]
    cluster = stage.used_cluster(emulator, network)
    replay(proxy, selection["writes"])
    cluster.delete_control_plane()
    assert any("settle:selector" in resource for resource in inventory(aws).values())
    teardown = ("eks", "teardown", "--yes", "--skip-kubernetes")

    assert settle.report(*teardown, "--match-name=sho?").targets() == []
    settle.report(*teardown, *selection["selectors"])

    assert inventory(aws) == before


def leave_unfinished(settle, proxy, bucket, upload, key):
    """Stores the first part and the resume record. Returns the upload's id and the record's path."""
    created = post(proxy, "s3", f"/{bucket.name}/{key}?uploads", upload["create_headers"])
    upload_id = re.search(r"<UploadId>(.*?)<", created)[1]
    bucket.s3.upload_part(Bucket=bucket.name, Key=key, UploadId=upload_id, PartNumber=1, Body=stage.DATA[:PART])
    text = upload["record"].replace(json.loads(upload["record"])["upload_id"], upload_id)
    return upload_id, write_file(stage.resume_record(settle, bucket, key), text.encode())


@pytest.mark.parametrize("name", UPLOADS)
def test_an_upload_resumes_from_a_released_record(settle, proxy, emulator, name):
    upload = UPLOADS[name]
    key = upload.get("key", stage.KEY)
    bucket = stage.upload_site(emulator, settle, upload["replaces"], key)
    with stage.over_tls(emulator, settle) as secure:
        upload_id, record = leave_unfinished(settle, proxy, bucket, upload, key)

        settle.report("s3", "put", key, bucket.url(), *upload["flags"])

        sent = {(call.params["uploadId"], call.params["partNumber"]) for call in secure.calls("UploadPart")}
    assert sent == {(upload_id, "2"), (upload_id, "3")}
    assert bucket.get(key) == stage.DATA
    assert (bucket.uploads(), record.exists()) == ([], False)


def test_an_upload_ends_well_from_a_record_with_a_type_that_is_no_longer_guessed(settle, proxy, emulator):
    """It may resume or start anew. The record is the first release's for a video, with its guess for an RPM put in."""
    key, guess, video = "app.rpm", "audio/x-pn-realaudio-plugin", UPLOADS["plain"]
    recorded_digest, digest = (
        hashlib.sha256((FIRST_SETTINGS % content_type).encode()).hexdigest() for content_type in ("video/mp4", guess)
    )
    assert recorded_digest in video["record"]
    upload = {
        "create_headers": video["create_headers"] | {"content-type": guess},
        "record": video["record"].replace(recorded_digest, digest),
    }
    bucket = stage.upload_site(emulator, settle, False, key)
    _, record = leave_unfinished(settle, proxy, bucket, upload, key)

    settle.report("s3", "put", key, bucket.url(), *video["flags"])

    assert bucket.get(key) == stage.DATA
    assert (bucket.uploads(), record.exists()) == ([], False)

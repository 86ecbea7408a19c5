"""Request ids, `--debug`, and the check of the account when credentials are renewed."""

from base64 import b64encode

import pytest

from support import faults
from support.eks_fixtures import *  # noqa: F403
from support.sealed import ACCOUNT, REGION

EXPIRED = faults.error(400, "ExpiredTokenException", "The security token included in the request is expired")


def origin(part):
    return part["operation"].rpartition(":")[2], part["http_status"], part["request_id"]


@pytest.mark.parametrize(
    ("action", "header"),
    [
        ("TerminateJobFlows", "x-amzn-requestid"),
        ("DeleteCluster", "x-amzn-requestid"),
        ("ListInstanceProfiles", "x-amzn-requestid"),
        ("PutObject", "x-amz-request-id"),
    ],
)
def test_a_retry_and_an_error_each_name_their_call(settle, proxy, aws, clusters, cluster, action, header):
    aws.s3.create_bucket(Bucket="site")
    commands = {
        "TerminateJobFlows": ("emr", "terminate", clusters.create()),
        "PutObject": ("s3", "put", __file__, "s3://site/key", "--path-style"),
    }
    command = commands.get(action, (*cluster.teardown, "--skip-kubernetes"))
    proxy.inject(faults.error(500, "InternalError", headers={header: "req-passing"}), action, times=1)
    proxy.inject(faults.error(403, "AccessDenied", headers={header: "req-final"}), action)

    *events, report = settle.run(*command, "--output=jsonl").expect(4).events

    retries = [(*origin(event), event["region"]) for event in events if event["type"] == "retry"]
    errors = [part["error"] for part in (report, *report["targets"]) if part["error"]]
    assert retries == [(action, 500, "req-passing", REGION)]
    assert {origin(error) for error in errors if error["code"] == "AccessDenied"} == {(action, 403, "req-final")}
    assert "req-final" in settle.run(*command).expect(4).stderr


def test_ec2_has_its_request_id_in_the_body(settle, proxy):
    error = "<Errors><Error><Code>UnauthorizedOperation</Code><Message>No.</Message></Error></Errors>"
    proxy.inject(faults.reply(403, f"<Response>{error}<RequestID>req-1</RequestID></Response>"), "DescribeInstances")

    [error] = settle.report("ec2", "teardown", "build", code=4).errors()

    assert origin(error) == ("DescribeInstances", 403, "req-1")


def test_what_had_no_reply_or_no_call_makes_up_no_id(settle, proxy, clusters):
    proxy.inject(faults.RESET, "DescribeCluster", times=1)

    *events, report = settle.run("emr", "terminate", clusters.create(protected=True), "--output=jsonl").events

    [retry] = [event for event in events if event["type"] == "retry"]
    assert "DescribeCluster" in retry["operation"]
    assert not {"http_status", "request_id"} & (retry.keys() | report["targets"][0]["error"].keys())


def test_debug_logs_each_call_to_stderr_and_no_secret(settle, proxy, network):
    script = b"#!/bin/sh\necho hunter2-hunter2 | passwd --stdin\n"
    env = {"AWS_SESSION_TOKEN": "token-of-this-session", "RUST_LOG": "trace"}
    proxy.inject(faults.error(503, "Unavailable", headers={"x-amzn-requestid": "req-1"}), "CreateFleet", times=1)

    result = settle.run(*network.launch("build"), "--user-data=-", "--debug", "--output=json", env=env, stdin=script)

    assert result.report()["status"] == "confirmed"
    assert all(call.action in result.stderr for call in proxy.calls())
    assert any("503" in line and "req-1" in line for line in result.stderr.splitlines())
    signatures = [call.headers["authorization"][-64:] for call in proxy.calls()]
    secrets = [
        settle.env["AWS_SECRET_ACCESS_KEY"],
        env["AWS_SESSION_TOKEN"],
        "hunter2",
        b64encode(script).decode()[:24],
    ]
    assert [secret for secret in secrets + signatures if secret in result.stderr] == []


def test_debug_hides_what_signs_in(settle, proxy, clusters):
    token = settle.folder / "token"
    token.write_text("web-identity-token")
    role = {"AWS_WEB_IDENTITY_TOKEN_FILE": str(token), "AWS_ROLE_ARN": f"arn:aws:iam::{ACCOUNT}:role/ci"}
    no_keys = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}

    log = settle.run("--debug", "emr", "terminate", clusters.create(), env=role | no_keys).expect(0).stderr

    assert "TerminateJobFlows" in log
    assert "web-identity-token" not in log
    assert proxy.calls("TerminateJobFlows")[0].headers["x-amz-security-token"][:24] not in log


def test_without_debug_no_variable_turns_a_log_on(settle, clusters):
    result = settle.run("emr", "terminate", clusters.create(), "--quiet", env={"RUST_LOG": "trace"}).expect(0)

    assert result.stderr == ""


@pytest.mark.parametrize(("account", "code"), [(ACCOUNT, 0), ("9" * 12, 4)], ids=["same account", "another"])
def test_renewed_credentials_are_used_only_in_the_same_account(settle, proxy, clusters, account, code):
    def store(key):
        settle.write_aws_file("credentials", f"[default]\naws_access_key_id = {key}\naws_secret_access_key = fake\n")

    cluster = clusters.create()
    store("AKIAOLD")
    search = proxy.inject(faults.applied(faults.HOLD), "ListClusters", times=1)
    proxy.inject(EXPIRED, header="authorization: AKIAOLD", after=search)
    proxy.inject(faults.replace_text(ACCOUNT, account), "GetCallerIdentity", header="authorization: AKIANEW")
    no_keys = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    run = settle.start("emr", "terminate", "--match-name=etl", "--yes", "--output=json", env=no_keys)
    search.wait_held()
    store("AKIANEW")
    search.release()

    report = run.wait().report(code)

    renewed = [call.action for call in proxy.calls() if call.access_key == "AKIANEW"]
    assert renewed[0] == "GetCallerIdentity"
    assert (set(renewed) == {"GetCallerIdentity"}) == bool(code)
    assert {error["code"] for error in report.errors()} == ({"WrongAccount"} if code else set())
    assert clusters.state(cluster) == ("WAITING" if code else "TERMINATED")

"""Where credentials come from, and what happens when they are absent, wrong or expire."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from support import faults
from support.sealed import ACCOUNT

TERMINATE = ("emr", "terminate")
EXPIRED = faults.error(400, "ExpiredTokenException", "The security token included in the request is expired")
ROLE = f"""\
[profile base]
aws_access_key_id = AKIABASE
aws_secret_access_key = fake
[profile ops]
source_profile = base
role_arn = arn:aws:iam::{ACCOUNT}:role/ops
"""


@pytest.fixture
def settle(settle):
    del settle.env["AWS_ACCESS_KEY_ID"], settle.env["AWS_SECRET_ACCESS_KEY"]
    return settle


def store_in_file(settle, key):
    settle.write_aws_file("credentials", f"[default]\naws_access_key_id = {key}\naws_secret_access_key = fake\n")


def store_in_process(settle, key):
    answer = settle.folder / "answer.json"
    answer.write_text(json.dumps({"Version": 1, "AccessKeyId": key, "SecretAccessKey": "fake"}))
    settle.write_aws_file("config", f"[default]\ncredential_process = cat {answer}\n")


def test_no_credentials(settle, proxy, clusters):
    report = settle.report(*TERMINATE, clusters.create(), code=4)

    error = report.fatal_error()
    assert "no credentials" in error["message"]
    assert "AWS_ACCESS_KEY_ID" in error["hint"]
    assert (report["status"], report["retries"], proxy.calls()) == ("failed", 0, [])


def test_unknown_keys_are_not_retried(settle, proxy, clusters):
    store_in_file(settle, "AKIAWRONG")
    proxy.inject(faults.error(400, "UnrecognizedClientException", "The security token is invalid."))

    settle.report(*TERMINATE, clusters.create(), code=4)

    assert [call.action for call in proxy.calls()] == ["GetCallerIdentity", "DescribeCluster"]


@pytest.mark.parametrize("store", [store_in_file, store_in_process])
def test_credentials_that_expire_in_the_run_are_loaded_anew(settle, proxy, clusters, store):
    cluster = clusters.create()
    store(settle, "AKIAOLD")
    write = proxy.inject(faults.applied(faults.HOLD), "TerminateJobFlows")
    expiry = proxy.inject(EXPIRED, header="authorization: AKIAOLD", after=write)

    run = settle.start(*TERMINATE, cluster, "--output=json")
    write.wait_held()
    store(settle, "AKIANEW")
    write.release()

    assert run.wait().report().target()["state"] == "TERMINATED"
    assert (expiry.hits, proxy.calls()[-1].access_key) == (1, "AKIANEW")


def test_credentials_that_stay_expired(settle, proxy, clusters):
    store_in_file(settle, "AKIAOLD")
    proxy.inject(EXPIRED)

    [error] = settle.report(*TERMINATE, clusters.create(), code=4).errors()

    assert "expired" in error["message"]
    assert "aws sso login" in error["hint"]


def test_a_credential_process_that_fails_is_quoted(settle, proxy, clusters):
    settle.write_aws_file("config", "[default]\ncredential_process = sh -c 'echo the vault is locked >&2; exit 1'\n")

    error = settle.report(*TERMINATE, clusters.create(), code=4).fatal_error()

    assert "the vault is locked" in error["message"]
    assert proxy.calls() == []


@pytest.mark.parametrize(
    "fault",
    [
        faults.RESET,
        faults.THROTTLE,
        faults.reply(200),
        faults.reply(200, "<html>Sign in</html>"),
        faults.reply(408),
        faults.SILENCE,
    ],
    ids=["reset", "throttled", "empty", "web page", "timeout", "silence"],
)
def test_a_role_is_assumed_once_and_through_a_passing_fault(settle, proxy, clusters, fault):
    settle.write_aws_file("config", ROLE)
    cluster = clusters.create()
    proxy.inject(fault, "AssumeRole", times=1)

    settle.report(*TERMINATE, cluster, "--profile=ops")

    assert [call.access_key for call in proxy.calls("AssumeRole")] == ["AKIABASE"] * 2
    assert all(call.access_key.startswith("ASIA") for call in proxy.calls("elasticmapreduce:*"))
    assert clusters.state(cluster) == "TERMINATED"


def test_a_wrong_clock_is_corrected_while_a_role_is_assumed(settle, proxy, clusters):
    settle.write_aws_file("config", ROLE)
    server_time = datetime.now(UTC) - timedelta(days=3)
    date = {"date": format_datetime(server_time, usegmt=True)}
    proxy.inject(faults.error(403, "SignatureDoesNotMatch", "Signature not yet current", date), "AssumeRole", times=1)

    settle.report(*TERMINATE, clusters.create(), "--profile=ops", "--dry-run")

    signed = datetime.fromisoformat(proxy.calls("AssumeRole")[-1].headers["x-amz-date"])
    assert abs(signed - server_time) < timedelta(minutes=15)


def test_a_role_that_may_not_be_assumed(settle, proxy, clusters):
    settle.write_aws_file("config", ROLE)
    proxy.inject(faults.DENY, "AssumeRole")

    error = settle.report(*TERMINATE, clusters.create(), "--profile=ops", code=4).fatal_error()

    assert "AssumeRole" in error["message"]
    assert len(proxy.calls()) == 1


def test_a_profile_that_needs_an_mfa_code(settle, proxy, clusters):
    settle.write_aws_file("config", f"{ROLE}mfa_serial = arn:aws:iam::{ACCOUNT}:mfa/phone\n")

    error = settle.report(*TERMINATE, clusters.create(), "--profile=ops", code=4).fatal_error()

    assert "aws sts get-caller-identity --profile ops" in error["hint"]
    assert proxy.calls() == []


def test_no_secret_is_printed(settle, proxy, clusters):
    secrets = {"AWS_SECRET_ACCESS_KEY": "fake-secret-key", "AWS_SESSION_TOKEN": "fake-session-token"}
    proxy.inject(faults.RESET, times=1)
    proxy.inject(faults.DENY, "TerminateJobFlows")
    variables = {"AWS_ACCESS_KEY_ID": "ASIAFAKE", "RUST_LOG": "trace", **secrets}

    result = settle.run(*TERMINATE, clusters.create(), "-v", "--output=jsonl", env=variables).expect(4)

    assert proxy.calls()[0].headers["x-amz-security-token"] == "fake-session-token"
    assert not any(secret in result.stdout + result.stderr for secret in (*secrets.values(), "Signature="))


def test_a_key_without_its_secret_does_not_fall_back_to_a_profile(settle, proxy, clusters):
    store_in_file(settle, "AKIAFILE")
    variables = {"AWS_ACCESS_KEY_ID": "AKIACI", "AWS_SECRET_ACCESS_KEY": ""}

    error = settle.report(*TERMINATE, clusters.create(), env=variables, code=4).fatal_error()

    assert ("AWS_SECRET_ACCESS_KEY is not" in error["message"], proxy.calls()) == (True, [])


def test_a_web_identity_outranks_the_default_profiles_keys(settle, proxy, clusters, tmp_path):
    store_in_file(settle, "AKIAFILE")
    (tmp_path / "token").write_text("fake-token")
    role = f"arn:aws:iam::{ACCOUNT}:role/ci"

    settle.report(*TERMINATE, clusters.create(), env={"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": role})

    assert {call.access_key[:4] for call in proxy.calls("elasticmapreduce:*")} == {"ASIA"}


def test_keys_in_the_credentials_file_outrank_a_process(settle, proxy, clusters):
    store_in_file(settle, "AKIAFILE")
    store_in_process(settle, "AKIAPROCESS")

    settle.report(*TERMINATE, clusters.create())

    assert {call.access_key for call in proxy.calls()} == {"AKIAFILE"}

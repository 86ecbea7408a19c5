"""The AWS CLI's files in the forms that people save them in, MFA, and the hint for an SSO login that has expired."""

import hashlib
import json
import stat
from datetime import UTC, datetime, timedelta

import pytest

from support.config_files import ALIKE, MFA, ONLY_SETTLE, PORTAL, REFUSED, S3_HOSTS, SSO_ROLE, START, Files, ops, role
from support.sealed import ACCOUNT
from support.settle import Settle
from support.terminal import CTRL_C, CTRL_D, Terminal
from support.witness import LOOK, MFA_CODE, Witness, cache_sso_token

READABLE = ALIKE | ONLY_SETTLE
AS_OPS = (*LOOK, "--profile=ops")
PROMPT = f"MFA code for arn:aws:iam::{ACCOUNT}:mfa/phone"


@pytest.fixture
def witness():
    with Witness() as witness:
        yield witness


@pytest.fixture
def settle(witness, tmp_path, tmp_path_factory):
    runner = Settle(witness.endpoint, home=tmp_path_factory.mktemp("home"), folder=tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def use(settle, witness):
    def use(files):
        settle.env = files.write(settle.home, settle.folder, witness)

    return use


@pytest.fixture
def cache_entry(settle, use):
    """Sets up a role with an MFA device, and returns where its session is cached."""
    use(ops(role("ops", "default") + MFA))
    arguments = {"RoleArn": f"arn:aws:iam::{ACCOUNT}:role/ops", "SerialNumber": f"arn:aws:iam::{ACCOUNT}:mfa/phone"}
    return settle.home / f".aws/cli/cache/{hashlib.sha1(json.dumps(arguments).encode()).hexdigest()}.json"


def cache_session(entry, minutes):
    expiry = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
    keys = {"AccessKeyId": "ASIACACHED", "SecretAccessKey": "fake", "SessionToken": "fake", "Expiration": expiry}
    entry.parent.mkdir(parents=True)
    entry.write_text(json.dumps({"Credentials": keys}))


def answer(settle, keys):
    with Terminal(settle, *AS_OPS) as terminal:
        terminal.wait_for(PROMPT)
        terminal.type(keys)
        return terminal.wait()


@pytest.mark.parametrize("files", READABLE.values(), ids=READABLE)
def test_identity_region_and_endpoint(settle, witness, use, files):
    use(files)

    settle.report(*LOOK, *files.flags)

    last = witness.take()[-1]
    assert (last.access_key, last.region, last.endpoint) == (files.access_key, "eu-west-1", files.endpoint)


@pytest.mark.parametrize(("files", "code", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_broken_file_is_explained_and_not_quoted(settle, witness, use, files, code, cause):
    use(files)

    result = settle.run(*LOOK, *files.flags, "-v").expect(code)

    said = " ".join((result.stdout + result.stderr).split())
    assert (cause in said, "fake-secret" in said, witness.take()) == (True, False, []), said


def test_a_role_is_assumed_with_the_profiles_settings(settle, witness, use):
    use(ALIKE["role"])

    settle.report(*AS_OPS)

    wanted = {"DurationSeconds": "7200", "ExternalId": "x=1", "RoleSessionName": "ana"}
    assert witness.take()[0].params.items() >= wanted.items()


def test_the_endpoint_flag_does_not_hide_mistyped_services_from_a_role(settle, witness, use):
    use(ops(f"{role('ops', 'default')}services = lba\n"))

    error = settle.report(*AS_OPS, "--endpoint-url", witness.url, code=4).fatal_error()

    assert ("lba" in error["message"], witness.take()) == (True, [])


@pytest.mark.parametrize(("settings", "host"), S3_HOSTS.items())
def test_the_s3_settings_choose_the_host(settle, witness, use, settings, host):
    use(Files(f"[default]\nregion = eu-west-1\n{settings}"))

    settle.run("s3", "put", "token", "s3://bucket/", "--timeout=0")

    assert {call.endpoint for call in witness.take()} == {f"{host}:443"}


def test_one_code_serves_the_next_run_too(settle, witness, cache_entry):
    answer(settle, "not a code\n123 456\n").expect(0)
    assert [call.params.get("TokenCode") for call in witness.take()] == [MFA_CODE, None]

    settle.report(*AS_OPS)

    assert [call.access_key for call in witness.take()] == ["ASIAOPS"]
    assert stat.S_IMODE(cache_entry.stat().st_mode) == 0o600


def test_a_wrong_code_is_sent_once(settle, witness, cache_entry):
    assert "AccessDenied" in answer(settle, "654321\n").expect(4).stderr
    assert [call.action for call in witness.seen] == ["AssumeRole"]


@pytest.mark.parametrize(("key", "code"), [(CTRL_C, 130), (CTRL_D, 4)])
def test_leaving_the_prompt(settle, witness, cache_entry, key, code):
    answer(settle, key).expect(code)
    assert witness.take() == []


def test_a_session_near_its_end_is_used_only_if_nobody_can_be_asked(settle, witness, cache_entry):
    cache_session(cache_entry, minutes=5)

    settle.report(*AS_OPS)
    answer(settle, f"{MFA_CODE}\n").expect(0)

    assert [call.access_key for call in witness.take()] == ["ASIACACHED", "AKIAFILE", "ASIAOPS"]


def test_an_expired_session_and_no_terminal(settle, witness, cache_entry):
    cache_session(cache_entry, minutes=-1)

    error = settle.report(*AS_OPS, code=4).fatal_error()

    assert error["hint"].endswith("aws sts get-caller-identity --profile ops")
    assert witness.take() == []


@pytest.mark.parametrize("portal", [PORTAL, f"sso_session = corp\n[sso-session corp]\n{PORTAL}"], ids=["own", "shared"])
def test_an_expired_sso_login_names_the_profile_to_sign_in_with(settle, use, portal):
    use(ops(f"{role('ops', 'my portal')}[profile 'my portal']\n{SSO_ROLE}{portal}"))
    for name in ("corp", START):
        cache_sso_token(settle.home, name, "old-token", "2020-01-01T00:00:00Z")

    error = settle.report(*AS_OPS, code=4).fatal_error()

    assert error["hint"] == "Sign in, then run it again: aws sso login --profile 'my portal'"

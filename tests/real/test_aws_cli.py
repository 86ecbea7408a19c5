"""The real AWS CLI and settle read the same files, and must make the same calls."""

import shutil
import subprocess

import pytest

from support.config_files import ALIKE, MFA, ONLY_SETTLE, REFUSED, S3_HOSTS, Files, ops, role
from support.settle import Settle
from support.terminal import Terminal
from support.waiting import PATIENCE
from support.witness import CLUSTER, LOOK, MFA_CODE, Witness

DESCRIBE = ("emr", "describe-cluster", "--cluster-id", CLUSTER)


@pytest.fixture
def witness():
    with Witness() as witness:
        yield witness


@pytest.fixture
def settle(witness, tmp_path, tmp_path_factory):
    runner = Settle(witness.endpoint, home=tmp_path_factory.mktemp("home"), folder=tmp_path)
    yield runner
    runner.close()


def aws_cli(settle, *arguments, typed=""):
    program = shutil.which("aws")
    assert program, "aws is not on PATH; make test-real installs it"
    # In a session of its own it has no terminal, and takes an MFA code from stdin.
    return subprocess.run(
        [program, *arguments],
        env=settle.env | {"AWS_MAX_ATTEMPTS": "1"},
        cwd=settle.folder,
        input=typed,
        text=True,
        capture_output=True,
        timeout=PATIENCE,
        start_new_session=True,
    )


@pytest.mark.parametrize("files", ALIKE.values(), ids=ALIKE)
def test_the_same_identity_region_and_endpoint(settle, witness, files):
    settle.env = files.write(settle.home, settle.folder, witness)
    said = aws_cli(settle, *DESCRIBE, *files.flags).stderr
    theirs = witness.take()
    assert [(call.access_key, call.endpoint) for call in theirs[-1:]] == [(files.access_key, files.endpoint)], said

    settle.report(*LOOK, *files.flags)

    assert witness.take() == theirs


@pytest.mark.parametrize(("files", "code"), [case[:2] for case in REFUSED.values()], ids=REFUSED)
def test_both_refuse(settle, witness, files, code):
    settle.env = files.write(settle.home, settle.folder, witness)

    assert aws_cli(settle, *DESCRIBE, *files.flags).returncode != 0
    assert witness.take() == []
    settle.run(*LOOK, *files.flags).expect(code)
    assert witness.take() == []


@pytest.mark.parametrize("files", ONLY_SETTLE.values(), ids=ONLY_SETTLE)
def test_what_only_settle_reads_has_no_other_meaning_to_the_aws_cli(settle, witness, files):
    settle.env = files.write(settle.home, settle.folder, witness)

    assert aws_cli(settle, *DESCRIBE).returncode != 0
    assert witness.take() == []


@pytest.mark.parametrize(
    "settings",
    [*S3_HOSTS, "use_fips_endpoint = true\n", "endpoint_url = URL/main\ns3 =\n  use_dualstack_endpoint = true\n"],
)
def test_an_upload_goes_to_the_same_host(settle, witness, settings):
    settle.env = Files(f"[default]\nregion = eu-west-1\n{settings}").write(settle.home, settle.folder, witness)
    said = aws_cli(settle, "s3", "cp", "token", "s3://bucket/").stderr
    theirs = {(call.endpoint, call.access_key, call.region) for call in witness.take()}
    assert theirs, said

    settle.run("s3", "put", "token", "s3://bucket/", "--timeout=0")

    assert {(call.endpoint, call.access_key, call.region) for call in witness.take()} == theirs


@pytest.mark.parametrize("more", ["", "duration_seconds = 7200\nexternal_id = a/b\nrole_session_name = ana\n"])
def test_settle_uses_the_aws_clis_mfa_session(settle, witness, more):
    settle.env = ops(role("ops", "default") + MFA + more).write(settle.home, settle.folder, witness)
    aws_cli(settle, "sts", "get-caller-identity", "--profile=ops", typed=f"{MFA_CODE}\n").check_returncode()
    witness.take()

    settle.report(*LOOK, "--profile=ops")

    assert [(call.action, call.access_key) for call in witness.take()] == [("DescribeCluster", "ASIAOPS")]


def test_the_aws_cli_uses_settles_mfa_session(settle, witness):
    settle.env = ops(role("ops", "default") + MFA).write(settle.home, settle.folder, witness)
    with Terminal(settle, *LOOK, "--profile=ops") as terminal:
        terminal.wait_for("MFA code")
        terminal.type(f"{MFA_CODE}\n")
        terminal.wait().expect(0)
    witness.take()

    aws_cli(settle, *DESCRIBE, "--profile=ops")

    assert [(call.action, call.access_key) for call in witness.take()] == [("DescribeCluster", "ASIAOPS")]

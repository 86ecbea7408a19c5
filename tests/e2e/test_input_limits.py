"""Input past a stated limit is refused before any call, under a cap on memory and CPU time."""

import subprocess

import pytest

from support.limits import capped
from support.s3 import MIB, write_file

CAPS = capped(data=1024 * MIB, cpu=20, core=0)
ID = b"j-2AXXXXXXGAPLF"

ID_LIST = ("emr", "terminate", "--from-file")
STATE = ("eks", "teardown", "shop", "--yes", "--terraform-state")
LAUNCH = ("ec2", "launch", "build", "--image=ami-12345678", "--subnets=subnet-12345678", "--instance-types=m5.large")
USER_DATA = (*LAUNCH, "--user-data")
INPUTS = [
    pytest.param(ID_LIST, "16 MiB", id="id list"),
    # A state is parsed as it is read.
    pytest.param(STATE, "not valid JSON (line 1, column 1)", id="Terraform state"),
    pytest.param(USER_DATA, "16 KiB", id="user data"),
]


def ids(count):
    return b"".join(b"j-%013d\n" % number for number in range(count))


@pytest.fixture
def refusal(settle, proxy):
    """Runs under the caps, checks that nothing was sent, and gives the message."""

    def run(*arguments, caps=CAPS, **streams):
        result = settle.start(*arguments, preexec_fn=caps, **streams).wait().expect(2)
        assert proxy.calls() == []
        assert result.stdout == ""
        assert len(result.stderr) < 1000, "the message repeats the input"
        return result.stderr

    return run


@pytest.mark.parametrize(("command", "complaint"), INPUTS)
def test_an_endless_file_is_refused(command, complaint, refusal):
    assert complaint in refusal(*command, "/dev/zero")


@pytest.mark.parametrize(("command", "complaint"), INPUTS)
def test_an_endless_pipe_is_refused(command, complaint, refusal):
    with subprocess.Popen(["yes", ID], stdout=subprocess.PIPE) as producer:
        assert complaint in refusal(*command, "-", stdin=producer.stdout)


def test_a_state_that_stays_valid_without_end_is_refused(refusal):
    start, output = '{"version":4,"outputs":[', f'"{"x" * 4096}",'
    endless = ["sh", "-c", 'printf %s "$1"; exec yes "$2"', "sh", start, output]
    # An unoptimised build needs about 10 s to parse that much. It must not hold it.
    caps = capped(data=128 * MIB, cpu=60, core=0)

    with subprocess.Popen(endless, stdout=subprocess.PIPE) as producer:
        assert "128 MiB" in refusal(*STATE, "-", caps=caps, stdin=producer.stdout)


@pytest.mark.parametrize(
    ("start", "filler", "end"),
    [(b"", b"a line of a log\n", b""), (b"[", b"1,", b"1]"), (b'{"Records":[', b'{"a":1},', b"{}]}")],
    ids=["text", "an array", "other JSON"],
)
def test_a_large_file_that_is_no_plan_is_refused_in_little_memory(settle, start, filler, end):
    path = write_file(settle.folder / "input", start + filler * (32 * MIB // len(filler)) + end)

    # As a tree of JSON values, the array would take 16 times its size.
    result = settle.run("emr", "terminate", ID, "--plan", path, preexec_fn=capped(data=128 * MIB, core=0))

    assert "plan" in result.expect(2).stderr


def test_an_endless_ca_bundle_is_refused(refusal):
    assert "limit" in refusal("emr", "terminate", ID, "--ca-bundle=/dev/zero")


def test_a_list_may_have_16_mib_and_not_a_byte_more(settle, refusal):
    comment = b"#" * (16 * MIB)
    path = write_file(settle.folder / "list", comment)
    settle.run(*ID_LIST, path, preexec_fn=CAPS).expect(0)

    assert "16 MiB" in refusal(*ID_LIST, write_file(path, comment + b"#"))


def test_a_list_may_have_100_000_ids_and_not_one_more(settle, refusal):
    assert "line 100001: a list may hold 100,000 ids" in refusal(
        *ID_LIST, write_file(settle.folder / "list", ids(100_001))
    )

    # The wrong account ends the run at its first call, once the list has been accepted.
    path = write_file(settle.folder / "list", ids(100_000))
    result = settle.run(*ID_LIST, path, "--expect-account=999999999999", "--quiet", preexec_fn=CAPS)
    assert result.code == 4, result.stderr[:1000]


def test_user_data_one_byte_past_ec2s_limit_is_refused(settle, refusal):
    assert "16 KiB" in refusal(*USER_DATA, write_file(settle.folder / "script", b"#" * (16 * 1024 + 1)))


@pytest.mark.parametrize(
    ("command", "text"),
    [
        pytest.param(ID_LIST, b"[" * MIB + ID, id="a list of open brackets"),
        pytest.param(ID_LIST, b"j-" + b"A" * MIB + b"!", id="one endless id"),
        pytest.param(ID_LIST, b"x#" * (MIB // 2), id="a line of false comments"),
        pytest.param(
            ("emr", "terminate", "--column=id", "--from-file"), b'id,x\n"' + b"a," * (MIB // 2), id="an open quote"
        ),
        pytest.param(STATE, b'{"version":4,"resources":' + b"[" * MIB, id="a state nested without end"),
    ],
)
def test_input_that_is_costly_to_parse_is_refused_within_the_caps(command, text, settle, refusal):
    assert "input" in refusal(*command, write_file(settle.folder / "input", text))

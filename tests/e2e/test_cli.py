"""What every command shares: help, usage errors, the streams and signals."""

import os
import signal
from pathlib import Path

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.emulator import NEVER

TERMINATE = ("emr", "terminate")
COMMANDS = [
    "",
    "emr terminate",
    "emr-serverless stop",
    "emr-serverless delete",
    "s3 put",
    "eks teardown",
    "ec2 launch",
    "ec2 teardown",
    "schema",
    "iam-policy",
]


def test_help_and_version_need_no_configuration(settle, proxy):
    broken = {"AWS_REGION": None, "AWS_ACCESS_KEY_ID": None, "AWS_PROFILE": "absent"}

    assert settle.run("--version", env=broken).expect(0).stdout.startswith("settle ")
    for command in COMMANDS:
        last_section = settle.run(*command.split(), "--help", env=broken).expect(0).stdout.split("\n\n")[-1]
        assert last_section.startswith("Examples:"), command
        assert f"settle {command}" in last_section
    assert proxy.calls() == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--timeout=soon"], "90s"),
        (["--timeout=-5m"], "negative"),
        (["--grace=99999999999999999999d"], "duration"),
        (["--expect-account=1234"], "twelve digits"),
        (["--dry-run", "--wait-only"], "together"),
        (["--dry-rnu"], "--dry-run"),
    ],
)
def test_a_bad_flag_is_named(settle, proxy, flags, cause):
    assert cause in settle.usage_error(*TERMINATE, UNKNOWN_CLUSTER, *flags)
    assert proxy.calls() == []


def test_flags_go_before_or_after_the_command(settle):
    result = settle.run("--region=eu-west-1", "emr", "--dry-run", "terminate", UNKNOWN_CLUSTER, "--output=json")

    assert result.report(1).target()["region"] == "eu-west-1"


def test_jsonl_has_each_change_and_retry_as_it_happens(settle, proxy, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)
    proxy.inject(faults.THROTTLE, "DescribeCluster", times=1)

    run = settle.start(*TERMINATE, clusters.create(), "--output=jsonl")
    run.wait_for_stderr("TERMINATING")
    assert '"TERMINATING"' in run.stdout
    emulator.skip_ahead()
    events = run.wait().expect(0).events

    assert [event["type"] for event in events] == ["start", "retry", "state", "state", "state", "target", "report"]
    assert [event["state"] for event in events[2:5]] == ["WAITING", "TERMINATING", "TERMINATED"]
    assert (events[1]["action"], "Throttling" in events[1]["reason"]) == ("DescribeCluster", True)
    assert (events[-1]["status"], events[-1]["retries"]) == ("confirmed", 1)


def test_in_a_log_results_go_to_stdout_and_plain_progress_to_stderr(settle, proxy, clusters):
    cluster = clusters.create()
    proxy.inject(faults.error(503, "ServiceUnavailable"), times=1)

    result = settle.run(*TERMINATE, cluster, env={"TERM": "xterm-256color"}).expect(0)

    row, summary = result.stdout.splitlines()
    assert row.split()[:5] == ["confirmed", "emr:cluster", cluster, '"etl",', "TERMINATED,"]
    assert summary.startswith("emr terminate: 1 confirmed")
    assert "ServiceUnavailable" in result.stderr
    assert f"{cluster}: WAITING" in result.stderr
    assert not set("\x1b\r") & set(result.stdout + result.stderr)


def test_a_long_wait_has_a_heartbeat(settle, clusters):
    cluster = clusters.create()

    run = settle.start(*TERMINATE, cluster, "--wait-only")
    run.wait_for_stderr(f"still waiting for {cluster} (WAITING)")

    assert len(run.stderr.splitlines()) == 2


def test_quiet_prints_only_errors_and_verbose_every_call(settle, proxy, clusters):
    quiet = settle.run(*TERMINATE, clusters.create(), "-q").expect(0)
    failed = settle.run(*TERMINATE, UNKNOWN_CLUSTER, "-q").expect(1)
    calls_before = len(proxy.calls())
    verbose = settle.run(*TERMINATE, clusters.create(), "-v").expect(0)

    assert (quiet.stdout, quiet.stderr, failed.stdout) == ("", "", "")
    assert failed.stderr.startswith(f"error: {UNKNOWN_CLUSTER}")
    printed = [line.split()[1].rstrip(":") for line in verbose.stderr.splitlines() if line.startswith("call ")]
    assert printed == [call.action for call in proxy.calls()[calls_before:]]


def test_colour_can_be_forced(settle):
    assert "\x1b[" in settle.run(*TERMINATE, UNKNOWN_CLUSTER, "--color=always").expect(1).stdout


def test_control_characters_from_aws_or_the_user_are_escaped(settle, proxy, clusters):
    name = "etl\x1b]0;title\x07\r\n\x9b2J\u202e"
    cluster = clusters.create(name)
    proxy.inject(faults.error(500, "InternalError", name), "ListClusters", times=1)
    proxy.inject(faults.error(400, "ValidationException", name), "TerminateJobFlows")
    select = (*TERMINATE, "--match-name=etl*", "--yes", "--color=always")

    results = [settle.run(*select).expect(1), settle.run(*TERMINATE, name).expect(2)]

    for result in results:
        assert "title" in result.stderr
        assert not any(raw in result.stdout + result.stderr for raw in ("\x1b]", "\x07", "\r", "\x9b", "\u202e"))
    assert settle.report(*select, "--dry-run").target(cluster)["evidence"]["name"] == name


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_still_gives_a_report(settle, proxy, clusters, number, code):
    write = proxy.inject(faults.HOLD, "TerminateJobFlows")
    run = settle.start(*TERMINATE, clusters.create(), "--output=json")
    write.wait_held()

    report = run.stop(number).report(code)

    assert report["status"] == report.target()["status"] == "unconfirmed"
    assert (report.target()["changed"], report["error"]["code"]) == (None, "Interrupted")


@pytest.mark.parametrize("output", ["text", "jsonl"])
def test_closed_pipes_change_neither_the_work_nor_the_exit_code(settle, clusters, output):
    cluster = clusters.create()
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer) as pipe:
        good = settle.run(*TERMINATE, cluster, "--output", output, stdout=pipe, stderr=pipe)
        bad = settle.run(*TERMINATE, UNKNOWN_CLUSTER, "--output", output, stdout=pipe)

    assert (good.code, bad.code, clusters.state(cluster)) == (0, 1, "TERMINATED")


def test_a_report_that_cannot_be_stored_is_a_failure(settle, clusters):
    with Path("/dev/full").open("w") as full_disk:
        result = settle.run(*TERMINATE, clusters.create(), "--output=json", stdout=full_disk)

    assert "could not be written" in result.expect(1).stderr

"""Sources of unknown length: stdin, pipes and --exec."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import MIB, PART, SMALL_PARTS, content, write_file
from support.waiting import wait_for


def start_piped(settle, bucket, *flags):
    return settle.start("--output=json", "s3", "put", "-", bucket.url("key"), *flags, stdin=subprocess.PIPE)


def feed(run, data):
    run.process.stdin.write(data)
    run.process.stdin.flush()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("size", [1, PART, PART + 1, 2 * PART])
def test_stdin_around_the_part_size(settle, bucket, size):
    data = content(size)

    run = start_piped(settle, bucket, SMALL_PARTS)
    run.process.communicate(data)

    assert run.wait().report().target()["evidence"]["size"] == size
    assert bucket.get("key") == data
    assert bucket.uploads() == []


def test_parts_go_out_before_the_stream_ends_and_nothing_is_spooled(settle, proxy, bucket):
    data = content(3 * PART)

    run = start_piped(settle, bucket, SMALL_PARTS)
    feed(run, data[: 2 * PART + MIB])
    proxy.wait_for_calls("UploadPart", 2)
    open_files = [path for path in Path(f"/proc/{run.process.pid}/fd").iterdir() if path.is_file()]
    assert all(path.stat().st_size < MIB for path in open_files)
    assert bucket.keys() == []
    run.process.communicate(data[2 * PART + MIB :])

    run.wait().expect(0)
    assert bucket.get("key") == data


def test_a_part_of_a_stream_is_kept_until_it_has_arrived_whole(settle, proxy, bucket):
    data = content(2 * PART + 1)
    kinds = [faults.RESET, faults.LOST_REPLY, faults.THROTTLE]
    rules = [proxy.inject(kind, "UploadPart", times=1) for kind in kinds]
    rules.append(proxy.inject(faults.FLIP_BYTE, "UploadPart", times=1))

    settle.report("s3", "put", "-", bucket.url("key"), SMALL_PARTS, stdin=data)

    assert [rule.hits for rule in rules] == [1, 1, 1, 1]
    assert bucket.get("key") == data


@pytest.mark.parametrize("size", [10, PART + 1], ids=["whole", "in parts"])
def test_the_same_stream_twice_makes_one_version(settle, bucket, size):
    command = ["s3", "put", "-", bucket.url("key"), SMALL_PARTS]

    changed = [settle.report(*command, stdin=content(size)).target()["changed"] for _ in range(2)]

    assert changed == [True, False]
    assert bucket.versions() == 1
    assert bucket.uploads() == []


def test_an_empty_stream_needs_allow_empty(settle, bucket):
    bucket.put("key", b"old")

    for source in (["-", bucket.url("key")], [bucket.url("key"), "--exec", "--", "true"]):
        assert "--allow-empty" in settle.report("s3", "put", *source, code=1).target()["error"]["hint"]
    assert bucket.get("key") == b"old"

    settle.report("s3", "put", "-", bucket.url("key"), "--allow-empty")
    assert bucket.get("key") == b""


def test_waiting_for_input_is_no_stall(settle, bucket):
    producer = ["sh", "-c", "echo one; sleep 5; echo two"]

    settle.report("s3", "put", bucket.url("key"), "--stall-timeout=3", "--exec", "--", *producer)

    assert bucket.get("key") == b"one\ntwo\n"


def test_a_pipe_given_as_the_source_is_a_stream(settle, bucket, tmp_path):
    data = content(PART + 1)
    write_file(tmp_path / "file", data)

    with subprocess.Popen(["cat", tmp_path / "file"], stdout=subprocess.PIPE) as producer:
        pipe = producer.stdout.fileno()
        settle.run("s3", "put", f"/dev/fd/{pipe}", bucket.url("key"), SMALL_PARTS, pass_fds=[pipe]).expect(0)

    assert bucket.get("key") == data


def test_a_size_hint_sets_the_part_size_but_not_the_size(settle, proxy, bucket):
    data = content(3 * PART)

    settle.report("s3", "put", "-", bucket.url("key"), SMALL_PARTS, "--expected-size=100GiB", stdin=data)

    assert max(call.body_size for call in proxy.calls("UploadPart")) * 10_000 >= 100 * 1024 * MIB
    assert bucket.get("key") == data


def test_exec_uses_no_shell_and_lets_stderr_through(settle, bucket):
    producer = ["sh", "-c", 'printf %s "$1"; echo remark >&2', "sh", "$HOME * --force"]

    result = settle.run("s3", "put", bucket.url("key"), "--exec", "--", *producer).expect(0)

    assert bucket.get("key") == b"$HOME * --force"
    assert "remark" in result.stderr


@pytest.mark.parametrize(
    ("producer", "cause"),
    [
        (["sh", "-c", f"head -c {2 * PART + 1} /dev/zero; exit 42"], "42"),
        (["sh", "-c", "echo half; kill -KILL $$"], "signal"),
        (["sh", "-c", "echo all; exec >&-; sleep 0.5; exit 42"], "42"),
    ],
    ids=["after some parts", "killed", "after closing its output"],
)
def test_a_failed_producer_commits_nothing(settle, bucket, producer, cause):
    bucket.put("key", b"old")

    report = settle.report("s3", "put", bucket.url("key"), SMALL_PARTS, "--exec", "--", *producer, code=1)

    assert cause in report.target()["error"]["message"]
    assert bucket.get("key") == b"old"
    assert bucket.uploads() == []


def test_a_producer_that_does_not_exist_is_named(settle, proxy, bucket):
    result = settle.run("s3", "put", bucket.url("key"), "--exec", "--", "no-such-program").expect(1)

    assert "no-such-program" in result.stdout + result.stderr
    assert proxy.writes() == []


def test_a_dry_run_does_not_start_the_producer(settle, proxy, bucket, tmp_path):
    report = settle.report("s3", "put", bucket.url("key"), "--dry-run", "--exec", "--", "touch", "started")

    assert report.target()["status"] == "planned"
    assert not (tmp_path / "started").exists()
    assert proxy.writes() == []


def test_sigterm_stops_the_producer_and_commits_nothing(settle, proxy, bucket, tmp_path):
    bucket.put("key", b"old")
    producer = ["sh", "-c", f"echo $$ >pid; head -c {PART + MIB} /dev/zero; exec sleep 100"]

    run = settle.start("--output=json", "s3", "put", bucket.url("key"), SMALL_PARTS, "--exec", "--", *producer)
    # A part that is still in flight could outlive the abort.
    wait_for(lambda: any(call.applied for call in proxy.calls("UploadPart")), "the first part")
    report = run.stop(signal.SIGTERM).report(143)

    wait_for(lambda: has_ended(int((tmp_path / "pid").read_text())), "the producer to end", timeout=30)
    assert report["status"] == "unconfirmed"
    # No rerun can use a stream's parts, so they are removed, or else named.
    assert all(upload in str(report.warnings()) for upload in bucket.uploads())
    assert bucket.get("key") == b"old"


def test_ctrl_c_in_a_pipeline_does_not_commit_the_half_that_came(settle, proxy, bucket):
    bucket.put("key", b"old")

    run = start_piped(settle, bucket, SMALL_PARTS)
    feed(run, content(PART + MIB))
    proxy.wait_for_calls("UploadPart")
    # The terminal signals the whole pipeline, so the input ends at the same moment.
    os.killpg(run.process.pid, signal.SIGINT)
    run.process.stdin.close()

    run.wait().report(130)
    assert bucket.get("key") == b"old"


def test_the_deadline_ends_a_wait_for_input(settle, bucket):
    run = start_piped(settle, bucket, "--timeout=1")
    feed(run, b"half")

    assert run.wait().report(3)["status"] == "unconfirmed"
    assert bucket.keys() == []

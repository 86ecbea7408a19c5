"""A terminal that hangs up, and standard streams that another process has made non-blocking."""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
import termios

import pytest

from support import faults
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_tree
from support.waiting import wait_for


def test_sighup_ends_a_stream_with_a_report_and_no_parts(settle, proxy, aws):
    bucket = Bucket(aws)
    put = ("--output=json", "s3", "put", "-", bucket.url("dump"), SMALL_PARTS)
    run = settle.start(*put, stdin=subprocess.PIPE)
    run.process.stdin.write(content(PART + 1))
    run.process.stdin.flush()
    wait_for(bucket.stray_parts, "a part")

    report = run.stop(signal.SIGHUP).report(129)

    assert (report["status"], report["error"]["code"]) == ("unconfirmed", "Interrupted")
    assert (bucket.keys(), bucket.uploads()) == ([], [])


def test_under_nohup_sighup_stays_ignored(settle, proxy, clusters):
    cluster = clusters.create()
    held = proxy.inject(faults.HOLD)
    run = settle.start("emr", "terminate", cluster, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    held.wait_held()

    run.process.send_signal(signal.SIGHUP)
    held.release()

    run.wait().expect(0)
    assert clusters.state(cluster) == "TERMINATED"


def unread(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


@pytest.mark.parametrize(
    ("stream", "flag"), [("stdout", "--output=json"), ("stdout", "--output=jsonl"), ("stderr", "-v")]
)
def test_a_full_non_blocking_pipe_loses_nothing(settle, aws, tmp_path, stream, flag):
    # Their names are more than a pipe holds.
    files = {f"{'a' * 250}/{'b' * 250}/{'c' * 250}/{name}": data for name, data in numbered_files(100).items()}
    write_tree(tmp_path / "tree", files)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    run = settle.start("s3", "put", "tree", Bucket(aws).url(), "--recursive", flag, **{stream: writer})

    wait_for(lambda: not select.select([], [writer], [], 0)[1], "the pipe to fill")
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()

    run.wait().expect(0)
    assert [name for name in files if name not in text] == []
    assert stream == "stderr" or len(json.loads(text.splitlines()[-1])["targets"]) == len(files)


def feed_in_two_halves(settle, arguments, first, second):
    """The run finds its non-blocking stdin empty between the two."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    run = settle.start("--output=json", *arguments, stdin=reader)
    os.write(writer, first)
    wait_for(lambda: unread(reader) == 0, "the first half to be read")
    os.write(writer, second)
    os.close(writer)
    os.close(reader)
    return run.wait().report()


def test_a_stream_from_a_non_blocking_stdin_arrives_whole(settle, aws):
    bucket = Bucket(aws)

    feed_in_two_halves(settle, ("s3", "put", "-", bucket.url("key")), b"first, ", b"second")

    assert bucket.get("key") == b"first, second"


def test_a_list_from_a_non_blocking_stdin_is_read_whole(settle, clusters):
    ids = [clusters.create(), clusters.create()]

    feed_in_two_halves(settle, ("emr", "terminate", "--from-file=-"), *(f"{each}\n".encode() for each in ids))

    assert clusters.states() == dict.fromkeys(ids, "TERMINATED")

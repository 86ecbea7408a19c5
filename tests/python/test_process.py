"""The child process: it is never left running, never blocks on a pipe, and is never wrongly taken for a success."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import settle_aws
from settle_aws import SettleError, Unconfirmed, _child, aio
from support import faults
from support.sealed import ROOT

CLUSTER = "j-2AXXXXXXGAPLF"


@pytest.fixture
def children(monkeypatch):
    """Fills with the processes that the package starts."""
    started, spawn = [], _child.Child._spawn

    def watched(*arguments):
        started.append(spawn(*arguments))
        return started[-1]

    monkeypatch.setattr(_child.Child, "_spawn", watched)
    return started


@pytest.fixture
def held(sealed, proxy):
    """Keeps the real binary running."""
    return proxy.inject(faults.HOLD)


def stop_the_run(_event):
    raise LookupError("from the handler")


def in_a_loop(*arguments, **keywords):
    return asyncio.run(aio.emr_terminate(*arguments, **keywords))


@pytest.mark.parametrize("terminate", [settle_aws.emr_terminate, in_a_loop])
def test_an_exception_in_the_handler_stops_the_child(terminate, held, children):
    with pytest.raises(LookupError, match="from the handler"):
        terminate(CLUSTER, on_event=stop_the_run)

    assert [child.returncode for child in children] == [143]


@pytest.mark.parametrize("cancellations", [1, 2])
def test_cancelling_stops_the_child(held, children, cancellations):
    async def main():
        task = asyncio.create_task(aio.emr_terminate(CLUSTER))
        await asyncio.to_thread(held.wait_held)
        for _ in range(cancellations):
            task.cancel()
            await asyncio.sleep(0)
        with pytest.raises(asyncio.CancelledError):
            await task
        return [child.returncode for child in children]

    assert asyncio.run(main()) == [143]


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the caller", "to the group, as a terminal does"])
def test_ctrl_c_stops_the_child(held, send):
    program = f"""
import os, signal, settle_aws
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    settle_aws.emr_terminate("{CLUSTER}")
except KeyboardInterrupt:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        print("no child is left")
"""
    environment = {**os.environ, "PYTHONPATH": ROOT / "python"}
    with subprocess.Popen(
        [sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, start_new_session=True
    ) as caller:
        held.wait_held()
        send(caller.pid, signal.SIGINT)

        assert caller.stdout.read() == b"no child is left\n"


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, None)])
def test_a_child_that_someone_else_ends_is_unconfirmed(held, children, number, code):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(settle_aws.emr_terminate, CLUSTER)
        held.wait_held()
        children[0].send_signal(number)

    assert type(call.exception()) is Unconfirmed
    assert getattr(call.exception().report, "exit_code", None) == code


def test_a_child_that_ignores_the_signal_is_killed(stand_in, children, monkeypatch):
    monkeypatch.setattr(_child, "_SECONDS_TO_STOP", 0.1)
    stand_in("""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        emit({"type": "start"})
        signal.pause()
    """)

    with pytest.raises(LookupError):
        settle_aws.ec2_teardown("name", on_event=stop_the_run)

    assert children[0].returncode == -signal.SIGKILL


def test_floods_on_all_three_streams_do_not_deadlock(stand_in, caplog):
    stand_in("""
        target = dict(kind="s3:object", id="x" * 1000, region="r", action="put", status="confirmed")
        for _ in range(500):
            sys.stderr.buffer.write(b"\\xff" * 1000 + b"\\n")
            emit({"type": "state", "id": target["id"]})
        received = 0
        while length := int.from_bytes(sys.stdin.buffer.read(4), "big"):
            received += len(sys.stdin.buffer.read(length))
        emit(REPORT | {"requests": received, "targets": [target] * 2000})
    """)
    events = []

    with caplog.at_level(logging.INFO, "settle_aws"):
        report = settle_aws.s3_put("s3://bucket/key", data=bytes(4 << 20), on_event=events.append)

    assert (report.requests, len(report.targets), len(events), len(caplog.records)) == (4 << 20, 2000, 501, 500)


def test_a_grandchild_that_keeps_stderr_open_does_not_hold_up_the_call(stand_in):
    stand_in("""
        grandchild = os.fork()
        if grandchild == 0:
            os.close(1)
            signal.pause()
        emit(REPORT | {"requests": grandchild})
    """)

    grandchild = settle_aws.ec2_teardown("name").requests

    os.kill(grandchild, signal.SIGKILL)  # Raises unless it outlived the call.


def test_stdin_is_not_inherited(stand_in):
    stand_in('emit(REPORT | {"command": sys.stdin.read()})')
    program = "import settle_aws; print(repr(settle_aws.ec2_teardown('name').command), input())"

    printed = subprocess.check_output(
        [sys.executable, "-c", program], env={**os.environ, "PYTHONPATH": ROOT / "python"}, input=b"ours\n"
    )

    assert printed == b"'' ours\n"


def test_fields_and_events_of_a_newer_binary_are_no_error(stand_in):
    stand_in("""
        new = {"added": {"later": True}}
        note = dict(code="Code", message="message", hint="hint", retryable=False) | new
        target = dict(kind="k", id="i", region="r", action="a", status="kept", warnings=[note], error=note) | new
        emit({"type": "added"})
        emit(REPORT | {"targets": [target], "warnings": [note]} | new)
    """)
    events = []

    report = settle_aws.ec2_teardown("name", on_event=events.append)

    assert report.warnings == report.targets[0].warnings == [settle_aws.WarningInfo(code="Code", message="message")]
    assert [event["type"] for event in events] == ["added", "report"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print(json.dumps(REPORT)[:40])", "exited with 0 and wrote no report"),
        ("emit({'status': 'confirmed'})", "unreadable report"),
        ("print('it broke', file=sys.stderr); sys.exit(101)", "exited with 101 and wrote no report\nit broke"),
    ],
)
def test_no_whole_report_is_no_success(stand_in, code, message):
    stand_in(code)

    with pytest.raises(SettleError, match=message):
        settle_aws.ec2_teardown("name")

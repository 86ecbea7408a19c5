"""SIGINT and SIGTERM end each command with a true report, and the same command then finishes the job.

The faults last until after the run has ended, so a run that waited for AWS would never stop.
"""

import os
import signal
import subprocess

import pytest

from support import faults
from support.emr import Clusters
from support.s3 import PART, SMALL_PARTS, Bucket, content
from support.scenes import SCENES, Ec2Run, confirmed
from support.waiting import wait_for


def interrupted(run, number):
    report = run.stop(number).report(128 + number)
    assert report["status"] == "unconfirmed"
    assert report["error"]["code"] == "Interrupted"
    return report


def finish(scene, settle, proxy):
    """From another machine: nothing that the first run kept on disk is there."""
    proxy.heal()
    scene.check_finished(settle.report(*scene.arguments, env={"HOME": str(settle.folder / "elsewhere")}))


@pytest.mark.parametrize("scene_type", SCENES)
def test_sigint_while_a_call_has_taken_effect_but_has_no_reply(scene_type, settle, proxy, emulator):
    scene = scene_type(emulator, settle)
    held = proxy.inject(faults.applied(faults.HOLD), scene.main_call)
    run = settle.start("--output=json", *scene.arguments)
    held.wait_held()

    report = interrupted(run, signal.SIGINT)

    scene.check_true(report)
    is_owned_up_to = any(target["changed"] is not False for target in report.targets())
    assert is_owned_up_to or not scene.writes
    finish(scene, settle, proxy)


@pytest.mark.parametrize("scene_type", SCENES)
def test_sigterm_in_an_outage_that_follows_an_accepted_call(scene_type, settle, proxy, emulator):
    scene = scene_type(emulator, settle)
    call = proxy.inject(faults.WATCH, scene.main_call)
    outage = proxy.inject(faults.RESET, after=call)
    run = settle.start("--output=json", *scene.arguments)
    outage.wait(hits=2)

    report = interrupted(run, signal.SIGTERM)

    scene.check_true(report)
    assert any(target["status"] == "unconfirmed" for target in report.targets(scene.main_kind))
    finish(scene, settle, proxy)


def test_sigint_while_a_fleet_has_no_reply_tears_down_and_runs_no_command(settle, proxy, emulator):
    scene = Ec2Run(emulator, settle)
    held = proxy.inject(faults.applied(faults.HOLD), scene.main_call, times=1)
    run = settle.start("--output=json", *scene.arguments)
    held.wait_held()

    report = interrupted(run, signal.SIGINT)

    scene.check_true(report)
    assert (scene.ran_on(), scene.left()) == ([], set())
    assert confirmed(report, scene.main_kind) == scene.touched() != set()
    finish(scene, settle, proxy)


def test_two_signals_in_an_outage_after_the_command_leave_a_teardown_to_finish(settle, proxy, emulator):
    scene = Ec2Run(emulator, settle)
    outage = proxy.inject(faults.RESET, after=proxy.inject(faults.WATCH, "TerminateInstances"))
    run = settle.start("--output=json", *scene.arguments)
    outage.wait(hits=2)

    # Two that come together count as one.
    wait_for(lambda: run.process.send_signal(signal.SIGTERM) or not run.is_running, "a second signal to end the run")
    report = run.wait().report(143)

    scene.check_true(report)
    assert report.statuses(scene.main_kind) == dict.fromkeys(scene.touched(), "unconfirmed")
    assert (scene.ran_on(), report["command_exit_code"]) == ([scene.touched()], 0)
    proxy.heal()
    settle.report("ec2", "teardown", "build", "--grace=0")
    assert scene.left() == set()


def test_the_event_stream_still_ends_with_the_report(settle, proxy, emulator):
    cluster = Clusters(emulator).create()
    silence = proxy.inject(faults.SILENCE)
    run = settle.start("emr", "terminate", cluster, "--output=jsonl")
    silence.wait()

    last = run.stop(signal.SIGTERM).expect(143).events[-1]

    assert (last["type"], last["exit_code"]) == ("report", 143)
    assert [(target["state"], target["changed"]) for target in last["targets"]] == [(None, False)]


@pytest.mark.parametrize(
    "command", [("emr", "terminate", "--from-file"), ("eks", "teardown", "shop", "--yes", "--terraform-state")]
)
def test_a_signal_while_the_input_is_still_being_read_gets_its_report(settle, proxy, tmp_path, command):
    os.mkfifo(tmp_path / "pipe")
    run = settle.start("--output=json", *command, "pipe")

    # Opening a pipe returns once its reader has opened it too.
    with (tmp_path / "pipe").open("w"):
        report = interrupted(run, signal.SIGTERM)

    assert report.targets() == proxy.calls() == []


def test_a_stream_that_is_cut_short_is_not_committed_and_leaves_no_parts(settle, proxy, aws):
    bucket = Bucket(aws)
    bucket.put("dump", b"yesterday")
    run = settle.start("--output=json", "s3", "put", "-", bucket.url("dump"), SMALL_PARTS, stdin=subprocess.PIPE)
    run.process.stdin.write(content(2 * PART + 1))
    run.process.stdin.flush()
    proxy.wait_for_calls("UploadPart")
    abort = proxy.inject(faults.applied(faults.HOLD), "AbortMultipartUpload")

    run.process.send_signal(signal.SIGINT)
    abort.wait()
    # As when a wrapper passes on what its process group has had already.
    run.process.send_signal(signal.SIGTERM)
    abort.release()
    report = run.wait().report(130)

    assert (report["status"], report["error"]["code"]) == ("unconfirmed", "Interrupted")
    assert report.target()["changed"] is False
    assert bucket.get("dump") == b"yesterday"


def test_a_reader_that_has_stopped_reading_cannot_keep_the_process_alive(settle, proxy):
    ids = [f"j-{number:013}" for number in range(2000)]  # Their report is larger than a pipe holds.
    silence = proxy.inject(faults.SILENCE)
    run = settle.start("emr", "terminate", *ids, "--output=json", stdout=subprocess.PIPE)
    silence.wait()

    with run.process.stdout:
        run.stop(signal.SIGTERM).expect(143)

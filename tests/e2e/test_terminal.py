"""Prompts and the live display, on a real pseudo-terminal."""

import json
import re
import subprocess

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.emulator import NEVER
from support.s3 import Bucket, numbered_files, write_tree
from support.sealed import ACCOUNT, REGION
from support.terminal import CTRL_C, CTRL_D, Terminal
from support.waiting import wait_for

TERMINATE = ("emr", "terminate")
SELECT = (*TERMINATE, "--match-name=etl")
PROMPT = "[y/N]"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def test_the_plan_is_shown_and_nothing_happens_until_the_answer(settle, proxy, clusters):
    cluster = clusters.create()

    with Terminal(settle, *SELECT, "--quiet") as terminal:
        screen = terminal.wait_for("Terminate 1 cluster", PROMPT)
        assert all(text in screen for text in (ACCOUNT, REGION, cluster))
        assert proxy.writes() == []
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert clusters.state(cluster) == "TERMINATED"


@pytest.mark.parametrize(("keys", "code"), [("\n", 2), ("yet\n", 2), (CTRL_D, 2), (CTRL_C, 130)])
def test_any_other_answer_changes_nothing(settle, proxy, clusters, keys, code):
    clusters.create()

    with Terminal(settle, *SELECT) as terminal:
        terminal.wait_for(PROMPT)
        terminal.type(keys)
        screen = terminal.wait().expect(code).stderr

    assert proxy.writes() == []
    assert re.search(r"\[y/N\] *(yet|\^C)?\n", screen), screen


def test_the_time_at_the_prompt_does_not_count(settle, clusters):
    def answer_late(timeout):
        with Terminal(settle, *SELECT, timeout) as terminal:
            wait_for(lambda: PROMPT in terminal.text or not terminal.run.is_running, "the prompt")
            if terminal.run.is_running:
                # A later run with the same deadline shows that it has passed.
                settle.report(*TERMINATE, clusters.create("other"), "--wait-only", timeout, code=3)
                terminal.type("yes\n")
            return terminal.wait()

    # On a slow machine the work itself may outlast a short deadline.
    for seconds in (2, 6, 20):
        clusters.create()
        result = answer_late(f"--timeout={seconds}")
        if result.code != 3:
            break

    assert PROMPT in result.expect(0).stderr


@pytest.mark.parametrize(("mode", "code"), [(["--dry-run"], 0), (["--wait-only", "--timeout=0"], 3)])
def test_the_read_only_modes_never_ask(settle, clusters, mode, code):
    clusters.create()

    with Terminal(settle, *SELECT, *mode) as terminal:
        assert PROMPT not in terminal.wait().expect(code).stderr


def test_the_prompt_and_the_display_stay_out_of_redirected_json(settle, clusters, tmp_path):
    clusters.create()
    path = tmp_path / "report.json"

    with path.open("w") as file, Terminal(settle, *SELECT, "--output=json", stdout=file) as terminal:
        terminal.wait_for(PROMPT)
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert json.loads(path.read_text())["status"] == "confirmed"


def test_a_piped_answer_is_no_answer(settle, proxy, clusters):
    clusters.create()

    with Terminal(settle, *SELECT, stdin=subprocess.DEVNULL) as terminal:
        assert "--yes" in terminal.wait().expect(2).stderr


def test_the_display_shows_states_time_and_retries_and_leaves_only_the_result(settle, proxy, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)
    ending, busy = clusters.create(), clusters.create(busy=True)

    with Terminal(settle, *TERMINATE, ending, busy, "--drain") as terminal:
        screen = terminal.wait_for(f"{ending} TERMINATING", f"{busy} RUNNING, waiting for 1 step")
        assert re.search(r"0 of 2 settled, \d+s", screen)
        outage = proxy.inject(faults.error(503, "ServiceUnavailable", "Try later"))
        terminal.wait_for("retrying", "Try later")
        emulator.configure(emr_termination_seconds=0)
        emulator.skip_ahead()
        clusters.change(busy, steps="COMPLETED")
        outage.release()
        lines = terminal.wait().expect(0).stderr.splitlines()

    assert [line.split()[0] for line in lines] == ["confirmed", "confirmed", "emr"]
    assert COLOUR.search(terminal.raw)


@pytest.mark.parametrize(("ending", "code"), [("", 0), (CTRL_C, 130)])
def test_keys_pressed_during_the_display_leave_no_trace(settle, emulator, clusters, ending, code):
    emulator.configure(emr_termination_seconds=NEVER)

    with Terminal(settle, *TERMINATE, clusters.create()) as terminal:
        terminal.wait_for("0 of 1 settled", "TERMINATING")
        terminal.type(f"hurry\n\n{ending}")
        if not ending:
            emulator.skip_ahead()
        screen = terminal.wait().expect(code).stderr
        assert terminal.echoes

    assert "settled" not in screen
    assert "hurry" not in screen


def test_many_targets_get_counts_in_place_of_a_line_each(settle, clusters):
    ids = [clusters.create() for _ in range(41)]

    with Terminal(settle, *TERMINATE, *ids, env={"TERM": "dumb"}) as terminal:
        assert ": WAITING" not in terminal.wait().expect(0).stderr


def test_many_targets_fit_a_small_screen(settle, proxy, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)
    ids = [clusters.create() for _ in range(50)]

    with Terminal(settle, *TERMINATE, *ids, columns=60, rows=12) as terminal:
        screen = terminal.wait_for("TERMINATING", "more")
        emulator.skip_ahead()
        last_screen = terminal.wait().expect(0).stderr

    assert len(screen.splitlines()) <= 12
    *rows, summary = re.split(r"\n(?! )", last_screen.strip())
    assert [row.split()[:2] for row in rows] == [["confirmed", "emr:cluster"]] * 20 + [["and", "30"]]
    assert summary.startswith("emr terminate: 50 confirmed")
    assert terminal.overflowing == []


def test_an_upload_shows_bytes_rate_and_counts_and_leaves_a_summary(settle, proxy, aws, tmp_path):
    tree = write_tree(tmp_path / "site", numbered_files(12, size=1024))
    last_file = proxy.inject(faults.HOLD, "PutObject", contains="000011")

    with Terminal(settle, "s3", "put", tree, Bucket(aws).url(), "--recursive") as terminal:
        terminal.wait_for("12.00 KiB", "B/s", "left", "11 sent")
        last_file.release()
        screen = terminal.wait().expect(0).stderr

    *rows, summary = re.split(r"\n(?! )", screen.strip())
    assert [row.split()[:2] for row in rows] == [["confirmed", "s3:object"]] * 12
    assert summary.startswith("s3 put: 12 confirmed")
    assert terminal.overflowing == []


def test_what_a_producer_says_stays_on_the_screen(settle, aws):
    # The pauses let the display be drawn before and after the complaint.
    producer = ("sh", "-c", "echo rows; sleep 0.3; echo the database is down >&2; sleep 0.3; exit 3")

    with Terminal(settle, "s3", "put", Bucket(aws).url("dump"), "--exec", "--", *producer) as terminal:
        assert "the database is down" in terminal.wait().expect(1).stderr


def test_errors_and_hints_break_between_words(settle):
    with Terminal(settle, *TERMINATE, UNKNOWN_CLUSTER) as failed, Terminal(settle, *TERMINATE, "j_1") as misused:
        assert "hint:" in failed.wait().expect(1).stderr
        assert "not a cluster id" in misused.wait().expect(2).stderr

    assert failed.overflowing + misused.overflowing == []


@pytest.mark.parametrize(("flags", "env"), [([], {"NO_COLOR": "1"}), (["--color=never"], {})])
def test_without_colour_the_display_still_runs(settle, clusters, flags, env):
    cluster = clusters.create()

    with Terminal(settle, *TERMINATE, cluster, "--wait-only", *flags, env=env) as terminal:
        terminal.wait_for("0 of 1 settled", "WAITING")
        terminal.type(CTRL_C)
        screen = terminal.wait().expect(130).stderr

    assert not COLOUR.search(terminal.raw)
    assert "settled" not in screen
    assert "Last seen: WAITING" in " ".join(screen.split())


def test_a_dumb_terminal_gets_plain_lines(settle, clusters):
    cluster = clusters.create()

    with Terminal(settle, *TERMINATE, cluster, env={"TERM": "dumb"}) as terminal:
        assert f"{cluster}: WAITING" in terminal.wait().expect(0).stderr

    assert "\x1b" not in terminal.raw


def test_the_question_names_no_region_in_which_nothing_will_be_done(settle, proxy, clusters):
    clusters.create()
    proxy.inject(faults.DENY, header="authorization: /eu-west-1/")

    with Terminal(settle, *SELECT, f"--regions={REGION},eu-west-1") as terminal:
        screen = terminal.wait_for(PROMPT)
        terminal.type("n\n")
        terminal.wait().expect(2)

    assert f"in account {ACCOUNT}, {REGION}?" in screen

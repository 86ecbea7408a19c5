"""An unfinished session stops `emr-serverless stop` and `delete` as a job run does, but is never cancelled."""

import json

import pytest

from support import faults
from support.emr_serverless import DELETE, STOP

UNFINISHED = ("SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY")
SELECT = ("--match-name=etl", "--yes")
SESSIONS = "/sessions"
HOUR, DAY = 3600, 86400


def codes(notes):
    return {note["code"] for note in notes}


def session_listings(proxy):
    return [call.path for call in proxy.calls() if call.path.endswith(SESSIONS)]


def test_each_unfinished_state_fails_a_named_application_and_keeps_a_selected_one(
    settle, proxy, emulator, applications
):
    emulator.configure(page_size=2)
    idle, busy = applications.create(), [applications.create() for _ in UNFINISHED]
    for state in ("TERMINATED", "FAILED"):
        applications.add_session(idle, state)
    for application, state in zip(busy, UNFINISHED, strict=True):
        applications.add_session(application, state)

    plan = settle.report(*DELETE, idle, *busy, "--dry-run", code=1)
    named = settle.report(*DELETE, idle, *busy, code=1)
    selected = settle.report(*DELETE, *SELECT)

    assert plan.statuses() == dict.fromkeys(busy, "failed") | {idle: "planned"}
    assert selected.statuses() == dict.fromkeys(busy, "kept")
    assert applications.states() == dict.fromkeys(busy, "STARTED")
    assert all(idle in write.path for write in proxy.writes())
    for application in busy:
        error = named.target(application)["error"]
        assert (error["code"], error["retryable"]) == ("SessionsRunning", True)
        assert "--drain" in error["hint"]
        assert "session" in selected.target(application)["reason"]


def test_cancel_jobs_cancels_nothing_while_a_session_is_unfinished(settle, proxy, applications):
    application = applications.create(busy=True)
    applications.add_session(application)

    named = settle.report(*STOP, application, "--cancel-jobs", code=1)
    selected = settle.report(*STOP, *SELECT, "--cancel-jobs")

    assert named.target(application)["error"]["code"] == "SessionsRunning"
    assert selected.target(application)["status"] == "kept"
    assert proxy.writes() == []


@pytest.mark.parametrize("by", ["id", "selector"])
def test_drain_writes_nothing_until_the_sessions_have_finished(settle, proxy, applications, by):
    application = applications.create()
    applications.add_session(application)
    looks = proxy.inject(faults.WATCH, contains=SESSIONS)
    run = settle.start(*STOP, *([application] if by == "id" else SELECT), "--drain", "--output=json")
    looks.wait(3)
    writes_meanwhile = proxy.writes()
    applications.change(application, sessions="TERMINATED")

    assert run.wait().report().target()["state"] == "STOPPED"
    assert writes_meanwhile == []


def test_a_session_that_is_ending_is_waited_for_with_no_flag(settle, proxy, applications):
    application = applications.create()
    applications.add_session(application, "TERMINATING")
    looks = proxy.inject(faults.WATCH, contains=SESSIONS)
    run = settle.start(*STOP, application)
    looks.wait(3)
    writes_meanwhile = proxy.writes()
    applications.change(application, sessions="TERMINATED")

    run.wait().expect(0)

    assert (writes_meanwhile, applications.state(application)) == ([], "STOPPED")


@pytest.mark.parametrize(
    ("switch", "warnings"),
    [
        ("sessionEnabled", set()),
        ("studioEnabled", {"SessionsNotChecked"}),
        ("livyEndpointEnabled", {"SessionsNotChecked"}),
    ],
)
def test_any_switch_has_sessions_listed_and_two_leave_a_doubt(settle, proxy, applications, switch, warnings):
    interactive, switched_off, _ = (applications.create() for _ in range(3))
    applications.change(interactive, interactive={switch: True})
    applications.change(switched_off, interactive={switch: False})

    report = settle.report(*STOP, *SELECT)

    assert set(applications.states().values()) == {"STOPPED"}
    assert set(session_listings(proxy)) == {f"/applications/{interactive}{SESSIONS}"}
    assert codes(report.warnings()) == warnings


@pytest.mark.parametrize("by", ["id", "selector"])
def test_a_denied_listing_of_sessions_fails_only_where_there_can_be_some(settle, proxy, applications, by):
    interactive, batch = applications.create(), applications.create()
    applications.change(interactive, interactive={"sessionEnabled": True})
    proxy.inject(faults.DENY, contains=SESSIONS)

    report = settle.report(*STOP, *([interactive, batch] if by == "id" else SELECT), code=4)

    assert "emr-serverless:ListSessions" in report.target(interactive)["error"]["hint"]
    assert applications.states() == {interactive: "STARTED", batch: "STOPPED"}


@pytest.mark.parametrize(
    "refusal",
    [
        faults.error(404, "UnknownOperationException"),
        faults.error(403, "AccessDeniedException", "Unable to determine service/operation name to be authorized"),
    ],
    ids=["404", "403"],
)
def test_a_region_without_the_listing_fails_only_an_application_with_sessions_on(settle, proxy, applications, refusal):
    studio, with_sessions = applications.create(), applications.create()
    applications.change(studio, interactive={"studioEnabled": True})
    applications.change(with_sessions, interactive={"sessionEnabled": True})
    proxy.inject(refusal, contains=SESSIONS)

    settle.run(*STOP, studio, with_sessions, "--grace=0")

    assert applications.states() == {studio: "STOPPED", with_sessions: "STARTED"}


def test_a_session_that_starts_after_the_plan_saves_its_application(settle, applications):
    used, unused = applications.create(), applications.create()
    plan = settle.report(*DELETE, *SELECT, "--dry-run")
    applications.add_session(used)

    report = settle.report(*DELETE, *SELECT, "--plan=-", stdin=json.dumps(plan).encode())

    assert report.statuses() == {used: "kept", unused: "confirmed"}
    assert applications.states() == {used: "STARTED"}


def test_idle_time_counts_from_the_last_change_of_any_session(settle, applications):
    recent, old = applications.create(age_seconds=DAY), applications.create(age_seconds=DAY)
    applications.add_session(recent, "TERMINATED", age_seconds=HOUR)
    applications.add_session(old, "TERMINATED", age_seconds=5 * HOUR)

    settle.report(*STOP, "--idle-for=4h", "--yes")

    assert applications.states() == {recent: "STARTED", old: "STOPPED"}


@pytest.mark.parametrize("command", [STOP, DELETE], ids=lambda command: command[1])
def test_the_policy_has_the_listing(settle, command):
    assert "emr-serverless:ListSessions" in settle.run("iam-policy", *command, "--dry-run").expect(0).stdout

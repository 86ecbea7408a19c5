"""`emr-serverless stop` and `delete` on named applications: goals, inputs and faults."""

import json

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.emr_serverless import APPLICATION, DELETE, STOP, UNKNOWN_APPLICATION, Applications, application_arn
from support.emulator import NEVER
from support.sealed import REGION

both_commands = pytest.mark.parametrize("command", [STOP, DELETE], ids=lambda command: command[1])
STATES = ("STARTING", "STARTED", "CREATED", "STOPPED", "TERMINATED")


@pytest.mark.parametrize(
    ("command", "goals"),
    [(STOP, ["STOPPED", "STOPPED", "CREATED", "STOPPED", "TERMINATED"]), (DELETE, ["TERMINATED"] * 5)],
    ids=["stop", "delete"],
)
def test_each_state_leads_to_the_goal_and_a_rerun_writes_nothing(settle, proxy, applications, command, goals):
    named, bystander = [applications.create(state=state) for state in STATES], applications.create()

    report = settle.report(*command, *named)

    for application, before, goal in zip(named, STATES, goals, strict=True):
        target = report.target(application)
        assert target["state"] == applications.state(application) == goal
        assert (target["kind"], target["action"], target["changed"]) == (APPLICATION, command[1], before != goal)
    assert applications.state(bystander) == "STARTED"
    writes = proxy.writes()
    assert all(write.applied for write in writes)

    assert not any(target["changed"] for target in settle.report(*command, *named).targets())
    assert proxy.writes() == writes


def test_a_deletion_waits_for_the_stop(settle, proxy, emulator, applications):
    emulator.configure(serverless_stop_seconds=NEVER)
    application = applications.create()
    stop = proxy.inject(faults.WATCH, "StopApplication")
    looks = proxy.inject(faults.WATCH, "GetApplication", after=stop)
    run = settle.start(*DELETE, application, "--output=json")
    looks.wait(hits=2)
    emulator.skip_ahead()

    assert run.wait().report().target()["state"] == "TERMINATED"
    assert [write.action for write in proxy.writes()] == ["StopApplication", "DeleteApplication"]


def test_an_application_that_is_still_being_created_is_waited_for(settle, proxy, applications):
    application = applications.create(state="CREATING")
    run = settle.start(*DELETE, application)
    proxy.wait_for_calls("GetApplication", 3)
    applications.change(application, state="CREATED")

    run.wait().expect(0)

    assert [(write.action, write.applied) for write in proxy.writes()] == [("DeleteApplication", True)]


def test_an_accepted_stop_is_no_success_until_it_is_seen(settle, proxy, emulator, applications):
    emulator.configure(serverless_stop_seconds=NEVER)
    application = applications.create()

    unfinished = settle.report(*STOP, application, "--timeout=0", code=3).target()
    settle.report(*STOP, application, "--wait-only", "--timeout=0", code=3)
    emulator.skip_ahead()
    finished = settle.report(*STOP, application, "--wait-only").target()

    assert (unfinished["status"], unfinished["changed"]) == ("unconfirmed", True)
    assert (finished["state"], finished["changed"]) == ("STOPPED", False)
    assert len(proxy.writes()) == 1


@both_commands
def test_a_dry_run_and_wait_only_write_nothing(settle, proxy, applications, command):
    application = applications.create()

    assert settle.report(*command, application, "--dry-run").statuses() == {application: "planned"}
    settle.report(*command, application, "--wait-only", "--timeout=0", code=3)

    assert proxy.writes() == []


@pytest.mark.parametrize("shows_terminated", [True, False])
@pytest.mark.parametrize("write", ["StopApplication", "DeleteApplication"])
def test_a_lost_reply_is_settled_by_a_look(settle, proxy, emulator, applications, write, shows_terminated):
    emulator.configure(serverless_shows_terminated=shows_terminated)
    application = applications.create()
    lost = proxy.inject(faults.LOST_REPLY, write, times=1)

    target = settle.report(*DELETE, application).target()

    assert (target["state"], target["changed"]) == ("TERMINATED" if shows_terminated else "gone", True)
    assert (applications.states(), lost.hits) == ({}, 1)


def test_a_stale_read_and_the_refusal_that_follows_are_no_failure(settle, proxy, applications):
    application = applications.create()
    lost = proxy.inject(faults.LOST_REPLY, "StopApplication", times=1)
    stale = proxy.inject(faults.set_json("/application/state", "STARTED"), "GetApplication", after=lost, times=2)

    target = settle.report(*STOP, application).target()

    assert (target["state"], target["changed"], stale.hits) == ("STOPPED", True, 2)


def test_one_404_does_not_prove_a_stop(settle, proxy, applications):
    application = applications.create()
    unsent = proxy.inject(faults.RESET, "StopApplication", times=1)
    lag = proxy.inject(faults.error(404, "ResourceNotFoundException"), "GetApplication", after=unsent, times=1)

    assert settle.report(*STOP, application).target()["state"] == applications.state(application) == "STOPPED"
    assert lag.hits == 1


def test_a_refusal_that_lasts_is_reported_in_aws_words(settle, proxy, applications):
    proxy.inject(faults.error(400, "ValidationException", "not today"), "StopApplication")

    target = settle.report(*STOP, applications.create(), "--grace=0", code=1).target()

    assert (target["error"]["code"], target["changed"]) == ("ValidationException", False)
    assert "not today" in target["error"]["message"]


@pytest.mark.parametrize("call", ["GetApplication", "ListJobRuns", "StopApplication", "DeleteApplication"])
def test_a_denied_call_is_named_and_the_others_go_on(settle, proxy, applications, call):
    denied, other = applications.create(), applications.create()
    proxy.inject(faults.DENY, call, contains=denied)

    report = settle.report(*DELETE, denied, other, code=4)

    assert f"emr-serverless:{call}" in report.target(denied)["error"]["hint"]
    assert applications.states() == {denied: "STOPPED" if call == "DeleteApplication" else "STARTED"}


@both_commands
def test_an_unknown_application_fails_alone_unless_it_may_be_missing(settle, applications, command):
    known = applications.create()

    report = settle.report(*command, UNKNOWN_APPLICATION, known, code=1)
    forgiven = settle.report(*command, UNKNOWN_APPLICATION, "--missing-ok").target()

    error = report.target(UNKNOWN_APPLICATION)["error"]
    assert report.statuses() == {UNKNOWN_APPLICATION: "failed", known: "confirmed"}
    assert error["code"] == "NotFound" and REGION in error["message"]
    assert [warning["code"] for warning in forgiven["warnings"]] == ["NotFound"]


def test_an_arn_gives_the_region_and_must_be_of_this_account(settle, emulator, applications):
    ireland = Applications(emulator, "eu-west-1")
    far, near = ireland.create(), applications.create()

    foreign = settle.report(*STOP, application_arn(near, account="000000000000"), code=4)
    report = settle.report(*STOP, application_arn(far, "eu-west-1"))

    assert {error["code"] for error in foreign.errors()} == {"WrongAccount"}
    assert report.target(far)["region"] == "eu-west-1"
    assert (ireland.state(far), applications.state(near)) == ("STOPPED", "STARTED")


def test_the_aws_clis_listing_is_a_list(settle, aws, applications):
    listed = [applications.create(), applications.create()]
    records = aws.client("emr-serverless").list_applications()["applications"]
    listing, later = json.dumps({"applications": records}, default=str).encode(), applications.create()

    assert "--column" in settle.usage_error(*STOP, "--from-file=-", stdin=listing)
    settle.report(*STOP, "--from-file=-", "--column=id", stdin=listing)

    assert applications.states() == dict.fromkeys(listed, "STOPPED") | {later: "STARTED"}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ((*STOP, UNKNOWN_CLUSTER), "settle emr terminate"),
        (("emr", "terminate", UNKNOWN_APPLICATION), "settle emr-serverless"),
        (("emr", "terminate", application_arn(UNKNOWN_APPLICATION)), "settle emr-serverless"),
        ((*DELETE, "nightly-etl"), "--match-name"),
        ((*DELETE, f"{application_arn(UNKNOWN_APPLICATION)}/jobruns/00yyyyyyyyyyyyyy"), "job run"),
        ((*STOP, UNKNOWN_APPLICATION, "--drain", "--cancel-jobs"), "--cancel-jobs"),
        ((*STOP, "--idle-for=1h", "--cancel-jobs", "--yes"), "--idle-for"),
        ((*STOP, UNKNOWN_APPLICATION, "--match-name=etl", "--yes"), "selectors"),
        ((*STOP, UNKNOWN_APPLICATION, "--regions=all"), "--regions"),
    ],
)
def test_a_wrong_id_or_mix_of_flags_is_refused_with_advice(settle, proxy, arguments, advice):
    assert advice in settle.usage_error(*arguments)
    assert proxy.calls() == []

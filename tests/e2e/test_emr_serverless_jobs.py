"""Unfinished job runs stop `emr-serverless stop` and `delete`, unless `--drain` or `--cancel-jobs` deals with them."""

import json

from support import faults
from support.emr_serverless import DELETE, STOP
from support.emulator import NEVER

UNFINISHED = ("SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING")
JOB_RUN = "emr-serverless:job-run"


def test_each_unfinished_state_fails_its_application_alone(settle, proxy, emulator, applications):
    emulator.configure(page_size=2)
    idle, busy = applications.create(), [applications.create() for _ in UNFINISHED]
    for state in ("SUCCESS", "FAILED", "CANCELLED"):
        applications.submit(idle, state)
    for application, state in zip(busy, UNFINISHED, strict=True):
        applications.submit(application, state)

    plan = settle.report(*DELETE, idle, *busy, "--dry-run", code=1)
    report = settle.report(*DELETE, idle, *busy, code=1)

    assert plan.statuses() == dict.fromkeys(busy, "failed") | {idle: "planned"}
    assert applications.states() == dict.fromkeys(busy, "STARTED")
    assert all(idle in write.path for write in proxy.writes())
    for application in busy:
        error = report.target(application)["error"]
        assert (error["code"], error["retryable"]) == ("JobsRunning", True)
        assert "--drain" in error["hint"] and "--cancel-jobs" in error["hint"]


def test_drain_writes_nothing_until_the_jobs_have_finished(settle, proxy, applications):
    application = applications.create(busy=True)
    run = settle.start(*STOP, application, "--drain", "--output=json")
    proxy.wait_for_calls("ListJobRuns", 3)
    writes_meanwhile = proxy.writes()
    applications.change(application, jobs="SUCCESS")

    assert run.wait().report().target()["state"] == "STOPPED"
    assert writes_meanwhile == []
    assert [write.action for write in proxy.writes()] == ["StopApplication"]


def test_a_drain_that_runs_out_of_time_leaves_the_job_running(settle, proxy, applications):
    target = settle.report(*DELETE, applications.create(busy=True), "--drain", "--timeout=0", code=3).target()

    assert (target["error"]["code"], target["changed"]) == ("DeadlineExceeded", False)
    assert proxy.writes() == []


def test_cancel_jobs_takes_every_page_and_only_what_is_unfinished(settle, proxy, emulator, applications):
    emulator.configure(page_size=2)
    application, bystander = applications.create(), applications.create(busy=True)
    finished = applications.submit(application, "SUCCESS")
    jobs = [applications.submit(application, state) for state in UNFINISHED]

    report = settle.report(*STOP, application, "--cancel-jobs")

    assert applications.jobs(application) == dict.fromkeys(jobs, "CANCELLED") | {finished: "SUCCESS"}
    rows = {row["id"]: (row["owner"], row["state"], row["changed"]) for row in report.targets(JOB_RUN)}
    assert rows == dict.fromkeys(jobs, (application, "CANCELLED", True))
    assert applications.states() == {application: "STOPPED", bystander: "STARTED"}
    assert [write.action for write in proxy.writes()] == ["CancelJobRun"] * len(jobs) + ["StopApplication"]


def test_a_cancellation_whose_reply_is_lost_is_waited_for(settle, proxy, emulator, applications):
    emulator.configure(serverless_cancel_seconds=NEVER)
    application = applications.create()
    job = applications.submit(application)
    lost = proxy.inject(faults.LOST_REPLY, "CancelJobRun", times=1)
    looks = proxy.inject(faults.WATCH, "ListJobRuns", "GetJobRun", after=lost)
    run = settle.start(*DELETE, application, "--cancel-jobs", "--output=json")
    looks.wait(hits=2)
    stops_meanwhile = proxy.calls("StopApplication")
    emulator.skip_ahead()

    target = run.wait().report().target(job)

    assert (target["state"], target["changed"]) == ("CANCELLED", True)
    assert (stops_meanwhile, applications.states()) == ([], {})


def test_a_job_that_ends_just_before_its_cancellation_is_no_failure(settle, proxy, applications):
    application = applications.create()
    job = applications.submit(application)
    held = proxy.inject(faults.HOLD, "CancelJobRun")
    run = settle.start(*STOP, application, "--cancel-jobs", "--output=json")
    held.wait_held()
    applications.change(application, jobs="SUCCESS")
    held.release()

    target = run.wait().report().target(job)

    assert (target["state"], target["changed"]) == ("SUCCESS", False)
    assert applications.state(application) == "STOPPED"


def test_a_job_that_is_being_cancelled_is_waited_for_with_no_flag(settle, proxy, applications):
    application = applications.create()
    applications.submit(application, "CANCELLING")
    run = settle.start(*STOP, application)
    proxy.wait_for_calls("ListJobRuns", 3)
    applications.change(application, jobs="CANCELLED")

    run.wait().expect(0)

    assert [(write.action, write.applied) for write in proxy.writes()] == [("StopApplication", True)]


def test_a_job_that_starts_the_application_again_is_not_cancelled(settle, proxy, applications):
    application = applications.create()
    held = proxy.inject(faults.HOLD, "DeleteApplication")
    run = settle.start(*DELETE, application, "--grace=0", "--output=json")
    held.wait_held()
    job = applications.submit(application)
    held.release()

    assert run.wait().report(1).target()["error"]["code"] == "JobsRunning"
    assert (applications.state(application), applications.jobs(application)) == ("STARTED", {job: "RUNNING"})


def test_a_denied_cancellation_leaves_the_application(settle, proxy, applications):
    application = applications.create()
    job = applications.submit(application)
    proxy.inject(faults.DENY, "CancelJobRun")

    report = settle.report(*DELETE, application, "--cancel-jobs", code=4)

    assert "emr-serverless:CancelJobRun" in report.target(job)["error"]["hint"]
    assert report.target(application)["error"]["code"] == "Blocked"
    assert {write.action for write in proxy.writes()} == {"CancelJobRun"}


def test_a_saved_plan_cancels_only_the_jobs_that_it_lists(settle, applications):
    same, busier = applications.create(busy=True), applications.create(busy=True)
    command = (*STOP, same, busier, "--cancel-jobs")
    plan = settle.report(*command, "--dry-run")
    later = applications.submit(busier)

    report = settle.report(*command, "--plan=-", stdin=json.dumps(plan).encode(), code=1)

    assert list(plan.statuses(JOB_RUN).values()) == ["planned"] * 2
    assert "NotInPlan" in {error["code"] for error in report.errors()}
    assert applications.states() == {same: "STOPPED", busier: "STARTED"}
    assert applications.jobs(busier)[later] == "RUNNING"

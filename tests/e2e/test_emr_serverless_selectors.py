"""Selectors, plans and regions of `emr-serverless stop` and `delete`."""

import json

import pytest

from support import faults
from support.emr_serverless import APPLICATION, DELETE, STOP, Applications
from support.sealed import ACCOUNT, REGION
from support.terminal import Terminal

IRELAND, MUMBAI = "eu-west-1", "ap-south-1"
HOUR, DAY = 3600, 86400
CI = {"env": "ci"}


def codes(notes):
    return {note["code"] for note in notes}


def test_all_selectors_must_match_on_whichever_page(settle, emulator, applications):
    def create(name="etl-1", tags=CI, age=8 * DAY, **options):
        return applications.create(name, tags, age_seconds=age, **options)

    emulator.configure(page_size=2)
    chosen = [create(), create(state="STOPPED"), create(state="CREATED")]
    spared = [
        create("ml"),
        create(None),
        create("etl-Shared"),
        create(tags={}),
        create(tags={"env": "prod"}),
        create(tags=CI | {"Keep": ""}),
        create(age=6 * DAY),
    ]
    matches = ("--match-name=etl-*", "--match-tag=env=ci", "--older-than=7d")

    report = settle.report(*DELETE, *matches, "--exclude-name=*-shared", "--exclude-tag=keep", "--yes")

    assert report.statuses() == dict.fromkeys(chosen, "confirmed")
    assert applications.states() == dict.fromkeys(spared, "STARTED")


def test_idle_time_counts_from_the_last_change_of_any_job(settle, emulator, applications):
    emulator.configure(page_size=2)
    idle, recent, busy = (applications.create(age_seconds=DAY) for _ in range(3))
    young = applications.create(age_seconds=HOUR)
    for application in (idle, recent, busy) * 3:
        applications.submit(application, "SUCCESS", age_seconds=5 * HOUR)
    applications.submit(recent, "FAILED", age_seconds=HOUR)
    applications.submit(busy, "RUNNING", age_seconds=5 * HOUR)

    report = settle.report(*STOP, "--idle-for=4h", "--yes")

    assert applications.states() == {idle: "STOPPED"} | dict.fromkeys((recent, busy, young), "STARTED")
    assert "idle_since" in report.target(idle)["evidence"]
    assert report.target(recent)["reason"].startswith("idle for ")


def test_the_history_is_read_only_up_to_the_first_sign_of_work(settle, proxy, emulator, applications):
    emulator.configure(page_size=2)
    application = applications.create(age_seconds=DAY)
    for _ in range(40):
        applications.submit(application, "SUCCESS", age_seconds=HOUR)

    assert settle.report(*STOP, "--idle-for=4h", "--dry-run").statuses() == {application: "kept"}
    # The history has 20 pages, and the emulator starts each listing with an empty one.
    assert len(proxy.calls("ListJobRuns")) <= 4


@pytest.fixture
def stopped_by_a_plan(settle, proxy, applications):
    """An idle application, and the command that was killed between its stop and its deletion."""
    application = applications.create(age_seconds=DAY)
    command = (*DELETE, "--idle-for=4h")
    (settle.folder / "plan.json").write_text(json.dumps(settle.report(*command, "--dry-run")))
    stop = proxy.inject(faults.applied(faults.HOLD), "StopApplication")
    run = settle.start(*command, "--plan=plan.json")
    stop.wait_held()
    run.stop()
    stop.release()
    assert applications.state(application) == "STOPPED"
    return application, (*command, "--plan=plan.json")


def test_under_a_plan_its_own_stop_does_not_undo_the_idle_time(settle, applications, stopped_by_a_plan):
    application, command = stopped_by_a_plan

    assert settle.report(*command).statuses() == {application: "confirmed"}
    assert applications.states() == {}


def test_a_job_since_the_plan_does_undo_the_idle_time(settle, applications, stopped_by_a_plan):
    application, command = stopped_by_a_plan
    applications.submit(application, "SUCCESS")

    assert settle.report(*command).statuses() == {application: "kept"}
    assert applications.states() == {application: "STOPPED"}


def test_a_busy_match_is_kept_unless_its_jobs_may_be_cancelled(settle, applications):
    idle, busy = applications.create(), applications.create(busy=True)

    report = settle.report(*STOP, "--match-name=etl", "--yes")

    assert report.statuses() == {idle: "confirmed", busy: "kept"}
    assert report.target(busy)["reason"].startswith("busy")
    assert report.warnings() == []

    report = settle.report(*STOP, "--match-name=etl", "--yes", "--cancel-jobs")

    assert report.statuses(APPLICATION) == {busy: "confirmed"}
    assert applications.state(busy) == "STOPPED"


def test_selectors_need_consent_and_have_a_limit(settle, proxy, applications):
    applications.create(), applications.create()

    assert "--yes" in settle.usage_error(*DELETE, "--match-name=etl")
    assert "--max-targets" in settle.usage_error(*DELETE, "--match-name=etl", "--max-targets=1", "--yes")
    assert "NoMatch" in codes(settle.report(*DELETE, "--match-name=ml", "--yes").warnings())
    assert proxy.writes() == []


def test_a_job_or_a_tag_that_comes_during_the_prompt_saves_an_application(settle, applications):
    idle, busy, tagged = (applications.create() for _ in range(3))

    with Terminal(settle, *DELETE, "--match-name=etl", "--exclude-tag=keep") as terminal:
        terminal.wait_for(ACCOUNT, REGION, idle, busy, tagged, "[y/N]")
        applications.submit(busy)
        applications.change(tagged, tags={"keep": "yes"})
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert applications.states() == {busy: "STARTED", tagged: "STARTED"}


def test_a_saved_plan_only_narrows_and_serves_a_rerun(settle, proxy, applications):
    planned, busy = applications.create(), applications.create()
    plan = json.dumps(settle.report(*DELETE, "--match-name=etl", "--dry-run")).encode()
    assert proxy.writes() == []
    later = applications.create()
    applications.submit(busy)

    report = settle.report(*DELETE, "--match-name=etl", "--plan=-", stdin=plan)
    settle.report(*DELETE, "--match-name=etl", "--plan=-", stdin=plan)

    assert report.statuses() == {planned: "confirmed", busy: "kept"}
    assert applications.states() == {busy: "STARTED", later: "STARTED"}


def test_a_plan_to_stop_is_no_consent_to_delete(settle, proxy, applications):
    applications.create()
    plan = json.dumps(settle.report(*STOP, "--match-name=etl", "--dry-run")).encode()

    assert "emr-serverless stop" in settle.usage_error(*DELETE, "--match-name=etl", "--plan=-", stdin=plan)
    assert proxy.writes() == []


def test_an_application_whose_tags_cannot_be_read_is_left(settle, proxy, applications):
    hidden, _ = applications.create(), applications.create()
    proxy.inject(faults.DENY, "GetApplication", contains=hidden)

    report = settle.report(*DELETE, "--match-name=etl", "--exclude-tag=keep", "--yes", code=4)

    assert report.target(hidden)["status"] == "failed"
    assert applications.states() == {hidden: "STARTED"}


@pytest.fixture
def unswept(emulator, applications):
    """Puts an application in each region, and tells in which there still is one."""
    regions = {region: Applications(emulator, region) for region in (REGION, IRELAND, MUMBAI)}
    for each in regions.values():
        each.create()
    return lambda: {region for region, each in regions.items() if each.states()}


def test_regions_share_one_plan_and_one_limit(settle, unswept):
    command = (*DELETE, "--match-name=etl", "--regions=all", f"--exclude-regions={MUMBAI}")
    assert "--max-targets" in settle.usage_error(*command, "--max-targets=1", "--yes")
    plan = settle.report(*command, "--dry-run")

    report = settle.report(*command, "--plan=-", stdin=json.dumps(plan).encode())

    assert sorted(target["region"] for target in report.targets()) == [IRELAND, REGION]
    assert unswept() == {MUMBAI}


def test_a_region_that_denies_the_search_is_not_taken_for_empty(settle, proxy, unswept):
    proxy.inject(faults.DENY, "ListApplications", header=f"authorization: /{IRELAND}/")

    report = settle.report(*DELETE, "--match-name=etl", "--regions=all", "--yes", code=4)

    assert report.statuses("aws:region") == {IRELAND: "failed"}
    assert "emr-serverless:ListApplications" in report.target(IRELAND)["error"]["hint"]
    assert unswept() == {IRELAND}

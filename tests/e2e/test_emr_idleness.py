"""A WAITING cluster may be at work: sessions, notebook runs and YARN applications count as steps do."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support import faults
from support.terminal import Terminal

TERMINATE = ("emr", "terminate")
SWEEP = (*TERMINATE, "--match-name=etl")
MINUTE, HOUR = 60, 3600
UNFINISHED_SESSIONS = ("SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING")
UNFINISHED_NOTEBOOK_RUNS = ("START_PENDING", "STARTING", "RUNNING", "FINISHING", "FAILING", "STOP_PENDING", "STOPPING")
CHECKS = {
    "ListSteps": "elasticmapreduce:ListSteps",
    "ListSessions": "elasticmapreduce:ListSessions",
    "ListNotebookExecutions": "elasticmapreduce:ListNotebookExecutions",
    "GetMetricData": "cloudwatch:GetMetricData",
}
START_WORK = {
    "session": lambda clusters, cluster: clusters.add_session(cluster),
    "notebook run": lambda clusters, cluster: clusters.add_notebook_run(cluster),
    "YARN application": lambda clusters, cluster: clusters.add_sample(cluster, 30, IsIdle=0, AppsRunning=1),
}


@pytest.fixture
def create(emulator, clusters):
    """Makes a cluster that has been ready for nine hours."""

    def create(**options):
        cluster = clusters.create(**options)
        emulator.control("emr_history", cluster_id=cluster, ready=9 * HOUR)
        return cluster

    return create


@pytest.fixture
def idle(clusters, create):
    """A cluster that needs every check, and passes each."""
    cluster = create()
    clusters.add_session(cluster, "TERMINATED", changed=8 * HOUR)
    clusters.add_sample(cluster)
    return cluster


def assert_swept(clusters, report, taken, kept):
    assert report.statuses() == dict.fromkeys(taken, "confirmed") | dict.fromkeys(kept, "kept")
    assert clusters.states() == dict.fromkeys(taken, "TERMINATED") | dict.fromkeys(kept, "WAITING")


@pytest.mark.parametrize(
    ("add", "word", "unfinished", "finished"),
    [
        ("add_session", "session", UNFINISHED_SESSIONS, ("TERMINATED", "FAILED")),
        ("add_notebook_run", "notebook", UNFINISHED_NOTEBOOK_RUNS, ("FINISHED", "FAILED", "STOPPED")),
    ],
    ids=["sessions", "notebook runs"],
)
def test_each_unfinished_state_keeps_its_cluster_alone(settle, clusters, create, add, word, unfinished, finished):
    kept, taken = [create() for _ in unfinished], [create() for _ in finished]
    for cluster, state in zip(kept + taken, unfinished + finished, strict=True):
        getattr(clusters, add)(cluster, state)

    plan, report = settle.report(*SWEEP, "--dry-run"), settle.report(*SWEEP, "--yes")

    assert plan.statuses() == dict.fromkeys(taken, "planned") | dict.fromkeys(kept, "kept")
    assert_swept(clusters, report, taken, kept)
    assert all(word in report.target(cluster)["reason"] for cluster in kept)
    assert report.warnings() == []


@pytest.mark.parametrize(("add", "finished"), [("add_session", "TERMINATED"), ("add_notebook_run", "FINISHED")])
def test_old_unfinished_work_is_found_behind_pages_of_newer(settle, emulator, clusters, create, add, finished):
    emulator.configure(page_size=2)
    busy, done = create(), create()
    getattr(clusters, add)(busy, changed=8 * HOUR)
    for cluster in (busy, done) * 3:
        getattr(clusters, add)(cluster, finished, changed=5 * HOUR)

    assert_swept(clusters, settle.report(*SWEEP, "--yes"), [done], [busy])


def test_a_notebook_run_that_is_older_than_the_default_listing_counts(settle, emulator, clusters):
    cluster = clusters.create()
    emulator.control("emr_history", cluster_id=cluster, ready=50 * 24 * HOUR)
    clusters.add_notebook_run(cluster, changed=40 * 24 * HOUR)

    assert_swept(clusters, settle.report(*SWEEP, "--yes"), [], [cluster])


def test_a_notebook_run_that_names_no_cluster_keeps_all_until_it_ends(settle, proxy, clusters, create):
    both = [create(), create()]
    clusters.add_notebook_run(both[0])
    proxy.inject(faults.replace_text('"ExecutionEngineId"', '"Unknown"'), "ListNotebookExecutions")

    assert settle.report(*SWEEP, "--dry-run").statuses() == dict.fromkeys(both, "kept")
    clusters.finish_work(both[0])
    assert_swept(clusters, settle.report(*SWEEP, "--yes"), both, [])


def test_the_latest_sample_decides_and_with_none_the_rest_does(settle, clusters, create):
    signs = [{"IsIdle": 0}, {"AppsRunning": 2}, {"AppsPending": 1}]
    kept, calmed, silent = [create() for _ in signs], create(), create()
    for cluster, sign in zip(kept, signs, strict=True):
        clusters.add_sample(cluster, 8 * MINUTE)
        clusters.add_sample(cluster, 2 * MINUTE, **sign)
    clusters.add_sample(calmed, 8 * MINUTE, IsIdle=0, AppsRunning=1)
    clusters.add_sample(calmed, 2 * MINUTE)

    report = settle.report(*SWEEP, "--yes")

    assert_swept(clusters, report, [calmed, silent], kept)
    assert all("YARN" in report.target(cluster)["reason"] for cluster in kept)


def test_an_engine_outside_yarn_is_never_known_to_be_idle(settle, clusters, create):
    engines = {create(applications=["Hadoop", name]): name for name in ("Presto", "PrestoDB", "Trino", "HBase")}
    hive = create(applications=["Hadoop", "Hive"])

    report = settle.report(*SWEEP, "--yes")

    assert_swept(clusters, report, [hive], engines)
    assert all(name in report.target(cluster)["reason"] for cluster, name in engines.items())
    assert settle.report(*SWEEP, "--include-busy", "--yes").statuses() == dict.fromkeys(engines, "confirmed")


@pytest.mark.parametrize("flags", [[], ["--idle-for=2h"]], ids=["idle", "idle for"])
@pytest.mark.parametrize("call", CHECKS)
def test_a_denied_check_is_never_idleness(settle, proxy, idle, call, flags):
    proxy.inject(faults.DENY, call)

    for mode in ("--dry-run", "--yes"):
        target = settle.report(*SWEEP, *flags, mode, code=4).target(idle)

        assert target["status"] == "failed"
        assert CHECKS[call] in target["error"]["hint"]
    assert proxy.writes() == []


@pytest.mark.parametrize("call", ["ListSteps", "ListSessions"])
def test_a_check_that_is_denied_for_one_cluster_fails_no_other(settle, proxy, clusters, create, idle, call):
    other = create()
    proxy.inject(faults.DENY, call, contains=idle)

    assert settle.report(*SWEEP, "--yes", code=4).statuses() == {idle: "failed", other: "confirmed"}
    assert clusters.states() == {idle: "WAITING", other: "TERMINATED"}


@pytest.mark.parametrize("call", ["ListSteps", "ListSessions"])
def test_eight_clusters_whose_check_keeps_failing_do_not_starve_a_ninth(settle, proxy, clusters, create, call):
    *broken, sound = (create() for _ in range(9))
    for cluster in (*broken, sound):
        clusters.add_session(cluster, "TERMINATED", changed=8 * HOUR)
    for cluster in broken:
        proxy.inject(faults.error(500, "InternalServerError"), call, contains=cluster)

    settle.start(*SWEEP, "--yes").wait_for_stderr(f"{sound}: TERMINATED")

    assert clusters.states() == dict.fromkeys(broken, "WAITING") | {sound: "TERMINATED"}


def status_code(code):
    return faults.replace_text("<StatusCode>Complete<", f"<StatusCode>{code}<")


def test_a_metric_that_is_forbidden_inside_a_success_is_a_denial(settle, proxy, idle):
    proxy.inject(status_code("Forbidden"), "GetMetricData")

    error = settle.report(*SWEEP, "--yes", code=4).target(idle)["error"]

    assert "cloudwatch:GetMetricData" in error["hint"]
    assert proxy.writes() == []


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        *(pytest.param(call, faults.error(500, "InternalServerError"), id=call) for call in CHECKS),
        pytest.param("GetMetricData", status_code("InternalError"), id="an error inside a success"),
    ],
)
def test_a_check_with_no_answer_holds_the_write_back_until_it_has_one(settle, proxy, clusters, idle, call, fault):
    outage = proxy.inject(fault, call)
    run = settle.start(*SWEEP, "--yes")
    outage.wait(3)
    writes_meanwhile = proxy.writes()
    outage.release()

    run.wait().expect(0)

    assert (writes_meanwhile, clusters.state(idle)) == ([], "TERMINATED")


@pytest.mark.parametrize("call", ["ListSteps", "ListSessions"])
def test_a_dry_run_plans_no_cluster_whose_check_has_no_answer(settle, proxy, create, idle, call):
    other = create()
    proxy.inject(faults.error(500, "InternalServerError"), call, contains=idle)

    plan = settle.report(*SWEEP, "--dry-run", "--timeout=0", code=3)

    assert plan.statuses() == {idle: "unconfirmed", other: "planned"}


def test_include_busy_and_plain_ids_need_none_of_the_checks(settle, proxy, clusters, create):
    named, selected = create(), create()
    for cluster in (named, selected):
        for start in START_WORK.values():
            start(clusters, cluster)

    settle.report(*TERMINATE, named)
    settle.report(*SWEEP, "--include-busy", "--yes")

    assert clusters.states() == dict.fromkeys((named, selected), "TERMINATED")
    assert proxy.calls(*CHECKS) == []


def test_a_plan_reads_notebook_runs_and_metrics_once_for_all_clusters(settle, proxy, create, idle):
    for _ in range(7):
        create()

    assert set(settle.report(*SWEEP, "--dry-run").statuses().values()) == {"planned"}

    [notebooks], [_], [sessions] = map(proxy.calls, ("ListNotebookExecutions", "GetMetricData", "ListSessions"))
    assert "ExecutionEngineId" not in notebooks.params
    assert sessions.params["ClusterId"] == idle


def test_notebook_runs_of_a_single_cluster_are_listed_by_its_id(settle, proxy, idle):
    settle.report(*SWEEP, "--dry-run")

    assert [call.params["ExecutionEngineId"] for call in proxy.calls("ListNotebookExecutions")] == [idle]


@pytest.mark.parametrize("work", START_WORK)
def test_work_that_starts_after_a_saved_plan_saves_its_cluster(settle, clusters, create, work):
    used, unused = create(), create()
    plan = settle.report(*SWEEP, "--dry-run")
    START_WORK[work](clusters, used)

    report = settle.report(*SWEEP, "--plan=-", stdin=json.dumps(plan).encode())

    assert_swept(clusters, report, [unused], [used])


@pytest.mark.parametrize("work", ["session", "notebook run"])
def test_work_that_starts_during_the_prompt_saves_its_cluster(settle, clusters, create, idle, work):
    unused = create()

    with Terminal(settle, *SWEEP) as terminal:
        terminal.wait_for("[y/N]")
        START_WORK[work](clusters, idle)
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert clusters.states() == {idle: "WAITING", unused: "TERMINATED"}


@pytest.mark.parametrize("work", START_WORK)
def test_idle_time_counts_from_the_end_of_any_work(settle, clusters, create, work):
    recent, old = create(), create()
    for cluster, ended in ((recent, HOUR), (old, 3 * HOUR + 30 * MINUTE)):
        if work == "session":
            clusters.add_session(cluster, "TERMINATED", changed=ended, started=8 * HOUR)
            clusters.add_session(cluster, "FAILED", changed=7 * HOUR)
        elif work == "notebook run":
            clusters.add_notebook_run(cluster, "FINISHED", changed=ended, started=8 * HOUR)
            clusters.add_notebook_run(cluster, "FAILED", changed=7 * HOUR)
        else:
            clusters.add_sample(cluster, ended, IsIdle=0, AppsRunning=1)
            clusters.add_sample(cluster)

    report = settle.report(*SWEEP, "--idle-for=2h", "--yes")

    assert_swept(clusters, report, [old], [recent])
    assert report.target(recent)["reason"].startswith("idle for ")
    idle_since = datetime.fromisoformat(report.target(recent)["evidence"]["idle_since"])
    assert abs(datetime.now(UTC) - timedelta(hours=1) - idle_since) < timedelta(minutes=10)


@pytest.mark.parametrize("by", ["id", "selector"])
@pytest.mark.parametrize(("work", "call"), [("session", "ListSessions"), ("notebook run", "ListNotebookExecutions")])
def test_drain_waits_for_the_work_and_holds_up_no_idle_cluster(settle, proxy, clusters, create, work, call, by):
    busy, unused = create(), create()
    START_WORK[work](clusters, busy)
    targets = [busy, unused] if by == "id" else ["--match-name=etl", "--yes"]

    run = settle.start(*TERMINATE, *targets, "--drain")
    run.wait_for_stderr(f"{unused}: TERMINATED")
    proxy.wait_for_calls(call, len(proxy.calls(call)) + 1)
    assert clusters.state(busy) == "WAITING"
    clusters.finish_work(busy)
    run.wait().expect(0)

    assert clusters.state(busy) == "TERMINATED"
    assert proxy.calls("GetMetricData") == []


@pytest.mark.parametrize("work", ["session", "notebook run"])
def test_a_drain_that_runs_out_of_time_names_the_work(settle, proxy, clusters, idle, work):
    START_WORK[work](clusters, idle)

    target = settle.report(*TERMINATE, idle, "--drain", "--timeout=0", code=3).target()

    assert work in target["error"]["message"]
    assert proxy.writes() == []


@pytest.mark.parametrize("call", ["ListSteps", "ListSessions", "ListNotebookExecutions"])
def test_a_drain_that_may_not_look_ends_nothing(settle, proxy, idle, call):
    proxy.inject(faults.DENY, call)

    error = settle.report(*TERMINATE, idle, "--drain", code=4).target()["error"]

    assert CHECKS[call] in error["hint"]
    assert proxy.writes() == []


def test_the_policy_has_each_check_also_for_a_dry_run(settle):
    for mode in ([], ["--dry-run"]):
        policy = json.loads(settle.run("iam-policy", *TERMINATE, *mode).expect(0).stdout)

        assert set(CHECKS.values()) <= {action for statement in policy["Statement"] for action in statement["Action"]}

"""`emr terminate` with selectors in place of ids."""

import pytest

from support import faults
from support.sealed import ACCOUNT
from support.terminal import Terminal

TERMINATE = ("emr", "terminate")
ALL_BUT_KEPT = ("--match-name=etl", "--exclude-tag=keep")
DAY = 86400


def test_every_selector_must_match(settle, clusters):
    def create(name="etl-a", tags=None, days=8):
        cluster = clusters.create(name, {"team": "data"} | (tags or {}))
        clusters.change(cluster, age_seconds=days * DAY)
        return cluster

    taken = [create(), create("etl-b", {"env": "test"})]
    spared = [
        create("old-etl-a"),
        create(tags={"team": "database"}),
        create(tags={"keep": "false"}),
        create(tags={"env": "prod"}),
        create(days=6),
    ]
    selectors = ["--match-name=etl-*", "--match-tag=team=data", "--exclude-tag=keep", "--exclude-tag=env=prod"]

    report = settle.report(*TERMINATE, *selectors, "--older-than=7d", "--yes")

    assert report.statuses() == dict.fromkeys(taken, "confirmed")
    assert clusters.states() == dict.fromkeys(taken, "TERMINATED") | dict.fromkeys(spared, "WAITING")


def test_busy_clusters_are_kept_unless_included(settle, clusters):
    idle, busy, starting = clusters.create(), clusters.create(busy=True), clusters.create()
    clusters.change(starting, state="STARTING")

    report = settle.report(*TERMINATE, "--match-name=etl", "-y")

    assert report.statuses() == {idle: "confirmed", busy: "kept", starting: "kept"}
    assert "--include-busy" in report.target(busy)["reason"]
    assert clusters.states() == {idle: "TERMINATED", busy: "RUNNING", starting: "STARTING"}

    report = settle.report(*TERMINATE, "--match-name=etl", "--include-busy", "-y")

    assert report.statuses() == {busy: "confirmed", starting: "confirmed"}
    assert clusters.step_states(busy) == ["CANCELLED"]


def test_drain_takes_a_busy_cluster_once_its_steps_are_done(settle, proxy, clusters):
    busy = clusters.create(busy=True)

    run = settle.start(*TERMINATE, "--match-name=etl", "--drain", "--yes")
    proxy.wait_for_calls("ListSteps", 2)
    clusters.change(busy, steps="COMPLETED")
    run.wait().expect(0)

    assert (clusters.state(busy), clusters.step_states(busy)) == ("TERMINATED", ["COMPLETED"])


def test_after_the_plan_a_cluster_can_drop_out_but_none_can_join(settle, proxy, clusters):
    idle, turning_busy = clusters.create(), clusters.create()
    search = proxy.inject(faults.applied(faults.HOLD), "ListClusters", times=1)

    run = settle.start(*TERMINATE, "--match-name=etl", "--yes", "--output=json")
    search.wait_held()
    clusters.add_step(turning_busy)
    latecomer = clusters.create()
    search.release()

    assert run.wait().report().statuses() == {idle: "confirmed", turning_busy: "kept"}
    assert clusters.states() == {idle: "TERMINATED", turning_busy: "RUNNING", latecomer: "WAITING"}


def test_the_search_reads_every_page(settle, clusters):
    ends = [clusters.create("wanted")]
    for _ in range(50):
        clusters.create()
    ends.append(clusters.create("wanted"))

    assert settle.report(*TERMINATE, "--match-name=wanted", "--dry-run").statuses() == dict.fromkeys(ends, "planned")


def test_the_plan_names_the_account_the_region_and_the_cluster(settle, proxy, clusters):
    cluster = clusters.create("nightly")

    result = settle.run(*TERMINATE, "--match-name=night*", "--dry-run").expect(0)

    assert all(text in result.stdout for text in (ACCOUNT, "us-east-1", cluster, "nightly"))
    assert proxy.writes() == []


def test_no_match_is_success_with_a_warning(settle, clusters):
    clusters.create()

    report = settle.report(*TERMINATE, "--match-name=other", "--yes")

    assert (report.targets(), [warning["code"] for warning in report.warnings()]) == ([], ["NoMatch"])


def test_a_denied_search_is_not_an_empty_one(settle, proxy, clusters):
    clusters.create(tags={"keep": "yes"})
    proxy.inject(faults.DENY, "DescribeCluster")

    [error] = settle.report(*TERMINATE, *ALL_BUT_KEPT, "--yes", code=4).errors()

    assert "elasticmapreduce:DescribeCluster" in error["hint"]
    assert proxy.writes() == []


def test_more_matches_than_allowed_change_nothing(settle, proxy, clusters):
    for _ in range(21):
        clusters.create()

    assert "--max-targets (20)" in settle.usage_error(*TERMINATE, "--match-name=etl", "--yes")
    assert proxy.writes() == []
    assert len(settle.report(*TERMINATE, "--match-name=etl", "--max-targets=21", "--yes").targets()) == 21


def test_with_no_terminal_it_takes_yes(settle, proxy, clusters):
    clusters.create()

    assert "--yes" in settle.usage_error(*TERMINATE, "--match-name=etl", stdin=b"y\n")
    assert proxy.writes() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--match-name="], "empty"),
        (["--match-name=*"], "every cluster"),
        (["--match-tag=team="], "empty"),
        (["--match-tag=team"], "KEY=VALUE"),
        (["--exclude-tag="], "empty"),
        (["--exclude-tag=keep,prod"], "repeat the flag"),
        (["--exclude-tag=keep=*"], "no wildcards"),
        (["--exclude-tag=keep=true env=prod"], "comma"),
        (["--exclude-tag=keep\r"], "protect nothing"),
        (["j-2AXXXXXXGAPLF", "j-3BYYYYYYHBQMG", "--max-targets=1"], "--max-targets (1)"),
        (["--older-than=7"], "unit"),
        (["--match-name=etl", "j-2AXXXXXXGAPLF"], "not both"),
    ],
)
def test_a_selector_that_could_take_too_much_is_refused(settle, proxy, arguments, cause):
    assert cause in settle.usage_error(*TERMINATE, *arguments, "--yes")
    assert proxy.calls() == []


def test_of_two_ages_both_must_match(settle, clusters):
    clusters.create()

    assert settle.report(*TERMINATE, "--older-than=7d", "--older-than=0s", "--dry-run").targets() == []


def test_a_stale_busy_state_after_a_lost_reply_does_not_make_an_ended_cluster_kept(settle, proxy, clusters):
    clusters.create()
    lost = proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", times=1)
    stale = proxy.inject(faults.set_json("/Cluster/Status/State", "RUNNING"), "DescribeCluster", after=lost, times=1)

    target = settle.report(*TERMINATE, "--match-name=etl", "--yes").target()

    assert (stale.hits, target["status"], target["state"]) == (1, "confirmed", "TERMINATED")


def test_a_cluster_whose_tags_may_not_be_read_does_not_stop_the_rest(settle, proxy, clusters):
    hidden, idle = clusters.create(), clusters.create()
    proxy.inject(faults.DENY, "DescribeCluster", contains=hidden)

    report = settle.report(*TERMINATE, *ALL_BUT_KEPT, "--yes", code=4)

    assert report.statuses() == {hidden: "failed", idle: "confirmed"}
    assert clusters.states() == {hidden: "WAITING", idle: "TERMINATED"}


@pytest.mark.parametrize("tags", [{}, {"keep": "yes"}], ids=["matching", "excluded"])
def test_a_cluster_that_emr_fails_to_describe_goes_later_and_only_if_it_matches(settle, proxy, clusters, tags):
    broken, idle = clusters.create(tags=tags), clusters.create()
    outage = proxy.inject(faults.error(500, "InternalServerError"), "DescribeCluster", contains=broken)

    run = settle.start(*TERMINATE, *ALL_BUT_KEPT, "--yes", "--output=jsonl")
    proxy.wait_for_calls("TerminateJobFlows")
    outage.release()
    *events, report = run.wait().expect(0).events

    [plan] = [event for event in events if event["type"] == "plan"]
    assert {target["id"]: target["status"] for target in plan["targets"]} == {broken: "planned", idle: "planned"}
    assert {target["id"] for target in report["targets"]} == ({idle} if tags else {idle, broken})
    assert clusters.states() == {broken: "WAITING" if tags else "TERMINATED", idle: "TERMINATED"}


def test_a_cluster_that_is_tagged_during_the_prompt_is_kept(settle, aws, clusters):
    saved, *rest = (clusters.create() for _ in range(4))

    with Terminal(settle, *TERMINATE, *ALL_BUT_KEPT) as terminal:
        terminal.wait_for("[y/N]")
        aws.client("emr").add_tags(ResourceId=saved, Tags=[{"Key": "keep", "Value": "yes"}])
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert clusters.states() == dict.fromkeys(rest, "TERMINATED") | {saved: "WAITING"}


def waiting_with_a_step_pending(clusters):
    cluster = clusters.create(busy=True)
    clusters.change(cluster, state="WAITING", steps="PENDING")
    return cluster


def test_a_waiting_cluster_with_a_pending_step_is_not_idle(settle, clusters):
    pending, finished = waiting_with_a_step_pending(clusters), waiting_with_a_step_pending(clusters)
    clusters.change(finished, steps="COMPLETED")
    select = ("emr", "terminate", "--match-name=etl", "--yes")

    plan, report = settle.report(*select, "--dry-run"), settle.report(*select)

    assert plan.statuses() == {pending: "kept", finished: "planned"}
    assert "1 step unfinished" in report.target(pending)["reason"]
    assert clusters.states() == {pending: "WAITING", finished: "TERMINATED"}
    assert settle.report(*select, "--include-busy").statuses() == {pending: "confirmed"}

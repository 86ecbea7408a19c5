"""`emr terminate` through a broken network, refusals and crashes."""

import json
import signal

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.emulator import NEVER
from support.waiting import wait_for

TERMINATE = ("emr", "terminate")
NO_CLUSTERS = faults.set_json("/Clusters", [])


def test_a_lost_reply_and_then_an_outage(settle, proxy, clusters):
    cluster = clusters.create()
    lost = proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", times=1)
    # More than the three tries after which the SDK's own waiter gives up.
    outage = proxy.inject(faults.RESET, after=lost, times=4)

    result = settle.run(*TERMINATE, cluster, "--output=json")

    report = result.report()
    assert (report.target()["state"], report.target()["changed"]) == ("TERMINATED", True)
    assert clusters.state(cluster) == "TERMINATED"
    assert (outage.hits, report["retries"], len(proxy.writes())) == (4, 5, 1)
    assert "retrying" in result.stderr


def test_a_write_that_never_arrived_is_sent_again(settle, proxy, clusters):
    cluster = clusters.create()
    proxy.inject(faults.RESET, "TerminateJobFlows", times=1)

    settle.report(*TERMINATE, cluster)

    assert [call.applied for call in proxy.writes()] == [False, True]
    assert clusters.state(cluster) == "TERMINATED"


@pytest.mark.parametrize(
    "damage",
    [
        faults.CUT_REPLY,
        faults.gateway_page(403),
        faults.error(400, "InvalidSignatureException", "Signature expired: 20200101T000000Z is now earlier than ..."),
        faults.reply(200, "<html>Sign in to the guest network</html>"),
        faults.reply(200, "{}"),
        faults.reply(404),
    ],
    ids=["cut off", "gateway", "clock skew", "captive portal", "empty", "bare 404"],
)
def test_a_damaged_reply_is_not_taken_for_an_answer(settle, proxy, clusters, damage):
    rule = proxy.inject(damage, times=1)

    target = settle.report(*TERMINATE, clusters.create(), "--missing-ok").target()

    assert (rule.hits, target["state"]) == (1, "TERMINATED")


def test_many_clusters_in_a_storm(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(25)]
    storm = proxy.storm(share=0.4, seed=1)

    report = settle.report(*TERMINATE, *ids)

    assert sum(rule.hits for rule in storm) > 0
    assert all(target["changed"] for target in report.targets())
    assert clusters.states() == dict.fromkeys(ids, "TERMINATED")


def test_a_cluster_that_never_ends_is_unconfirmed(settle, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)

    # On a slow machine a short deadline may pass before the run has got that far.
    for seconds in (2, 6, 20):
        report = settle.report(*TERMINATE, clusters.create(), f"--timeout={seconds}", code=3)
        target = report.target()
        if target["state"] == "TERMINATING":
            break

    assert report["status"] == target["status"] == "unconfirmed"
    assert (target["state"], target["changed"], target["error"]["retryable"]) == ("TERMINATING", True, True)
    assert "AWS may still finish" in target["error"]["message"]


def test_a_server_that_falls_silent_leaves_the_write_unknown(settle, proxy, clusters):
    cluster = clusters.create()
    silence = proxy.inject(faults.applied(faults.SILENCE), "TerminateJobFlows")

    # On a slow machine a short deadline may pass before the write.
    for seconds in (2, 6, 20):
        target = settle.report(*TERMINATE, cluster, f"--timeout={seconds}", code=3).target()
        if silence.hits:
            break

    assert (silence.hits, target["status"], target["changed"]) == (1, "unconfirmed", None)
    wait_for(lambda: proxy.writes()[0].applied, "the write to be carried out")
    assert clusters.state(cluster) == "TERMINATED"


def test_a_denial_ends_the_run_at_once_and_names_the_action(settle, proxy, clusters):
    cluster = clusters.create()
    denial = proxy.inject(faults.DENY, "TerminateJobFlows")

    report = settle.report(*TERMINATE, cluster, code=4)

    target = report.target()
    assert (denial.hits, report["retries"], target["status"], target["changed"]) == (1, 0, "failed", False)
    assert "elasticmapreduce:TerminateJobFlows" in target["error"]["hint"]
    assert clusters.state(cluster) == "WAITING"


def test_a_denial_of_one_cluster_spares_the_rest_of_its_batch(settle, proxy, clusters):
    forbidden, *allowed = (clusters.create() for _ in range(5))
    proxy.inject(faults.DENY, "TerminateJobFlows", contains=forbidden)

    report = settle.report(*TERMINATE, forbidden, *allowed, code=4)

    assert report.statuses() == {forbidden: "failed"} | dict.fromkeys(allowed, "confirmed")
    assert clusters.states() == {forbidden: "WAITING"} | dict.fromkeys(allowed, "TERMINATED")


def test_an_accepted_write_that_may_not_be_read_is_unconfirmed_and_not_failed(settle, proxy, clusters):
    write = proxy.inject(faults.WATCH, "TerminateJobFlows")
    proxy.inject(faults.DENY, after=write)

    target = settle.report(*TERMINATE, clusters.create(), code=3).target()

    assert (target["status"], target["changed"]) == ("unconfirmed", True)
    assert "elasticmapreduce:DescribeCluster" in target["error"]["hint"]


def test_denied_outranks_failed_and_failed_outranks_unconfirmed(settle, proxy, clusters):
    live, forbidden = clusters.create(), clusters.create()
    proxy.inject(faults.DENY, contains=forbidden)
    check_once = (*TERMINATE, "--wait-only", "--timeout=0")

    assert settle.report(*check_once, live, UNKNOWN_CLUSTER, code=1).statuses()[live] == "unconfirmed"
    assert settle.report(*check_once, live, UNKNOWN_CLUSTER, forbidden, code=4)["status"] == "failed"


def test_absence_from_a_list_is_no_proof(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(5)]
    blind = proxy.inject(NO_CLUSTERS, "ListClusters")

    report = settle.report(*TERMINATE, *ids, "--wait-only", "--missing-ok", "--timeout=0", code=3)

    assert blind.hits > 0
    assert [target["state"] for target in report.targets()] == ["WAITING"] * 5


def test_a_role_that_may_not_list_describes_each_cluster(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(4)]
    denial = proxy.inject(faults.DENY, "ListClusters")

    settle.report(*TERMINATE, *ids)

    assert denial.hits == 1
    assert clusters.states() == dict.fromkeys(ids, "TERMINATED")


def test_a_cluster_that_emr_denies_knowing_after_it_was_seen_is_not_gone(settle, proxy, clusters):
    cluster = clusters.create()
    unknown = {"__type": "InvalidRequestException", "ErrorCode": "NoSuchCluster", "Message": "Cluster id is not valid."}
    blip = proxy.inject(faults.reply(400, json.dumps(unknown)), "DescribeCluster", skip=1, times=1)

    target = settle.report(*TERMINATE, cluster, "--missing-ok").target()

    assert (blip.hits, target["state"], target["warnings"]) == (1, "TERMINATED", [])


def test_a_rerun_finishes_what_a_killed_run_began(settle, proxy, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)
    ids = [clusters.create() for _ in range(12)]
    second_batch = proxy.inject(faults.SILENCE, "TerminateJobFlows", skip=1, times=1)
    first = settle.start(*TERMINATE, *ids)
    second_batch.wait()
    first.stop()

    rerun = settle.start(*TERMINATE, *ids, "--output=json")
    rerun.wait_for_stderr("TERMINATING")
    emulator.configure(emr_termination_seconds=0)
    emulator.skip_ahead()
    report = rerun.wait().report()

    assert sum(target["changed"] for target in report.targets()) == 2
    assert sorted(id for call in proxy.writes() if call.applied for id in call.params["JobFlowIds"]) == sorted(ids)


def test_a_denial_is_reported_although_the_run_ends_before_each_cluster_has_met_it(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(3)]
    proxy.inject(faults.DENY, "TerminateJobFlows", times=1)
    alone = proxy.inject(faults.HOLD, "TerminateJobFlows")
    run = settle.start("emr", "terminate", *ids, "--output=json")
    alone.wait_held()

    report = run.stop(signal.SIGTERM).report(143)

    assert "TerminateJobFlows" in report["error"]["hint"]
    assert "BatchDenied" in str(report.warnings())


def test_a_denial_that_has_passed_is_not_reported(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(2)]
    denial = proxy.inject(faults.DENY, "TerminateJobFlows", times=1)
    last_write = proxy.inject(faults.WATCH, "TerminateJobFlows", after=denial, skip=1)
    look = proxy.inject(faults.HOLD, "DescribeCluster", after=last_write)
    run = settle.start("emr", "terminate", *ids, "--output=json")
    look.wait_held()

    assert run.stop(signal.SIGTERM).report(143)["error"]["code"] == "Interrupted"


@pytest.mark.parametrize(
    ("call", "flags"), [("DescribeCluster", []), ("ListSteps", ["--drain"]), ("TerminateJobFlows", ["--grace=0"])]
)
def test_server_errors_over_one_cluster_do_not_hold_up_another(settle, proxy, clusters, call, flags):
    broken, sound = clusters.create(), clusters.create()
    errors = proxy.inject(faults.error(500, "InternalServerError"), call, contains=broken)
    run = settle.start("emr", "terminate", broken, sound, *flags, "--output=jsonl")

    wait_for(lambda: '"confirmed"' in run.stdout, "the sound cluster to be confirmed")
    assert clusters.states() == {broken: "WAITING", sound: "TERMINATED"}
    errors.release()

    run.wait().expect(0)


def test_clusters_are_described_while_the_listing_keeps_failing(settle, proxy, clusters):
    errors = proxy.inject(faults.error(500, "InternalServerError"), "ListClusters")

    settle.report("emr", "terminate", *(clusters.create() for _ in range(4)))

    assert errors.hits > 0


@pytest.mark.parametrize(("call", "flags"), [("DescribeCluster", []), ("ListSteps", ["--drain"])])
def test_an_idle_cluster_is_not_left_to_turn_busy_while_another_is_being_read(settle, proxy, clusters, call, flags):
    slow, idle = clusters.create(), clusters.create()
    read = proxy.inject(faults.HOLD, call, contains=slow)
    run = settle.start("emr", "terminate", "--match-name=etl", "--yes", *flags)

    proxy.wait_for_calls("TerminateJobFlows")
    [write] = proxy.writes()
    assert idle in str(write.params)
    assert slow not in str(write.params)
    read.release()

    run.wait().expect(0)


def test_the_plan_says_that_protection_will_be_lifted(settle, clusters):
    report = settle.report("emr", "terminate", clusters.create(protected=True), "--disable-protection", "--dry-run")

    assert report.target()["why"] == "its protection will be lifted"


def test_a_cluster_whose_reads_are_always_slower_is_not_passed_over(settle, proxy, clusters):
    busy, slow = clusters.create(busy=True), clusters.create()
    proxy.inject(faults.delay(1.5), "ListSteps", contains=slow)
    run = settle.start("emr", "terminate", busy, slow, "--drain")

    proxy.wait_for_calls("TerminateJobFlows")
    assert clusters.state(busy) == "RUNNING"
    clusters.change(busy, steps="COMPLETED")

    run.wait().expect(0)

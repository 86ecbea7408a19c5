"""`emr terminate` with named clusters, on a sound network."""

from datetime import UTC

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER, Clusters, cluster_arn
from support.emulator import NEVER
from support.sealed import REGION

TERMINATE = ("emr", "terminate")


def test_success_comes_only_once_the_cluster_has_ended(settle, proxy, aws, emulator, clusters):
    emulator.configure(emr_termination_seconds=NEVER)
    cluster, bystander = clusters.create(), clusters.create()

    run = settle.start(*TERMINATE, cluster, "--output=json")
    proxy.wait_for_calls("DescribeCluster", 3)
    assert run.is_running
    emulator.skip_ahead()
    report = run.wait().report()

    created = aws.emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]["Timeline"]["CreationDateTime"]
    assert report.target() == {
        "kind": "emr:cluster",
        "id": cluster,
        "region": REGION,
        "action": "terminate",
        "status": "confirmed",
        "changed": True,
        "state": "TERMINATED",
        "evidence": {
            "name": "etl",
            "reason": "USER_REQUEST",
            "created": f"{created.astimezone(UTC):%FT%TZ}",
            "tags": {},
        },
        "warnings": [],
        "error": None,
    }
    assert (report["schema"], report["command"], report["status"]) == (1, "emr terminate", "confirmed")
    assert (report["requests"], report["retries"]) == (len(proxy.calls()), 0)
    assert [call.action for call in proxy.writes()] == ["TerminateJobFlows"]
    assert clusters.states() == {cluster: "TERMINATED", bystander: "WAITING"}


def test_an_ended_cluster_needs_no_write_and_its_errors_are_a_warning(settle, proxy, clusters):
    ended, crashed = clusters.create(), clusters.create()
    clusters.change(ended, state="TERMINATED")
    clusters.change(crashed, state="TERMINATED_WITH_ERRORS", reason={"Code": "STEP_FAILURE", "Message": "load failed"})

    report = settle.report(*TERMINATE, ended, crashed)

    assert [target["changed"] for target in report.targets()] == [False, False]
    assert report.target(ended)["warnings"] == []
    [warning] = report.target(crashed)["warnings"]
    assert "STEP_FAILURE: load failed" in warning["message"]
    assert proxy.writes() == []


def test_a_protected_cluster_fails_and_the_rest_end(settle, proxy, clusters):
    protected, *others = clusters.create(protected=True), *(clusters.create() for _ in range(5))

    report = settle.report(*TERMINATE, *others[:2], protected, *others[2:], code=1)

    assert report.statuses() == {protected: "failed"} | dict.fromkeys(others, "confirmed")
    assert "--disable-protection" in report.target(protected)["error"]["hint"]
    assert report.target(protected)["changed"] is False
    assert all(report.target(other)["changed"] for other in others)
    assert clusters.states() == {protected: "WAITING"} | dict.fromkeys(others, "TERMINATED")
    assert proxy.calls("SetTerminationProtection") == []


def test_protection_is_lifted_by_the_flag_even_when_that_lags(settle, proxy, clusters):
    protected, plain = clusters.create(protected=True), clusters.create()
    still_protected = "Could not shut down one or more job flows since they are termination protected."
    lag = proxy.inject(
        faults.error(400, "ValidationException", still_protected), "TerminateJobFlows", contains=protected, times=1
    )

    settle.report(*TERMINATE, protected, plain, "--disable-protection")

    assert lag.hits == 1
    assert [call.params["JobFlowIds"] for call in proxy.calls("SetTerminationProtection")] == [[protected]]
    assert set(clusters.states().values()) == {"TERMINATED"}


def test_an_unknown_id_fails_and_names_the_region(settle, clusters):
    cluster = clusters.create()

    report = settle.report(*TERMINATE, UNKNOWN_CLUSTER, cluster, code=1)

    error = report.target(UNKNOWN_CLUSTER)["error"]
    assert REGION in error["message"]
    assert error["retryable"] is False
    assert clusters.state(cluster) == "TERMINATED"


def test_missing_ok_confirms_an_unknown_id_with_a_warning(settle, proxy):
    target = settle.report(*TERMINATE, UNKNOWN_CLUSTER, "--missing-ok").target()

    assert (target["status"], target["changed"], target["state"]) == ("confirmed", False, None)
    assert [warning["code"] for warning in target["warnings"]] == ["NotFound"]
    assert proxy.writes() == []


def test_drain_waits_for_the_steps_and_holds_up_no_idle_cluster(settle, proxy, clusters):
    busy, idle = clusters.create(busy=True), clusters.create()
    # Between two steps a cluster can look idle.
    clusters.change(busy, state="WAITING")

    run = settle.start(*TERMINATE, busy, idle, "--drain", "--output=json")
    run.wait_for_stderr(f"{idle}: TERMINATED")
    proxy.wait_for_calls("ListSteps", 4)
    assert clusters.state(busy) == "WAITING"
    clusters.change(busy, steps="COMPLETED")
    run.wait().report()

    assert (clusters.state(busy), clusters.step_states(busy)) == ("TERMINATED", ["COMPLETED"])


def test_a_drain_that_runs_out_of_time_changes_nothing(settle, proxy, clusters):
    busy = clusters.create(busy=True, protected=True)

    target = settle.report(*TERMINATE, busy, "--drain", "--disable-protection", "--timeout=0", code=3).target()

    assert "1 step" in target["error"]["message"]
    assert proxy.writes() == []


@pytest.mark.parametrize("flag", ["--dry-run", "--dryrun"])
def test_a_dry_run_only_plans(settle, proxy, clusters, flag):
    cluster = clusters.create(protected=True)

    report = settle.report(flag, *TERMINATE, cluster, "--disable-protection")

    assert (report["status"], report.statuses()) == ("planned", {cluster: "planned"})
    assert proxy.writes() == []


def test_a_dry_run_fails_where_the_real_run_would_be_refused(settle, proxy, clusters):
    protected, plain = clusters.create(protected=True), clusters.create()

    report = settle.report(*TERMINATE, protected, plain, "--dry-run", code=1)

    assert report.statuses() == {protected: "failed", plain: "planned"}
    assert proxy.writes() == []


def test_wait_only_confirms_what_another_tool_started(settle, proxy, aws, clusters):
    cluster = clusters.create(protected=True)
    assert settle.report(*TERMINATE, cluster, "--wait-only", "--timeout=0", code=3).target()["state"] == "WAITING"
    assert [call.action for call in proxy.calls()] == ["GetCallerIdentity", "DescribeCluster"]

    run = settle.start(*TERMINATE, cluster, "--wait-only", "--output=json")
    run.wait_for_stderr("WAITING")
    aws.emr.set_termination_protection(JobFlowIds=[cluster], TerminationProtected=False)
    aws.emr.terminate_job_flows(JobFlowIds=[cluster])
    target = run.wait().report().target()

    assert (target["state"], target["changed"]) == ("TERMINATED", False)
    assert proxy.writes() == []


def test_each_arn_supplies_its_own_region(settle, emulator, clusters):
    in_ireland = Clusters(emulator, "eu-west-1")
    near, far = clusters.create(), in_ireland.create()

    report = settle.report(*TERMINATE, cluster_arn(near), cluster_arn(far, "eu-west-1"), env={"AWS_REGION": None})

    assert {target["id"]: target["region"] for target in report.targets()} == {near: REGION, far: "eu-west-1"}
    assert (clusters.state(near), in_ireland.state(far)) == ("TERMINATED", "TERMINATED")


def test_an_arn_of_another_account_is_refused_even_with_missing_ok(settle, proxy, clusters):
    cluster = clusters.create()

    report = settle.report(*TERMINATE, cluster_arn(cluster, account="999999999999"), "--missing-ok", code=4)

    assert "999999999999" in report.target()["error"]["message"]
    assert proxy.writes() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a cluster"),
        ([""], "not a cluster id"),
        (["nightly-etl"], "--match-name"),
        (["j\u20132AXXXXXXGAPLF"], "not a cluster id"),
        (["00f1cbsc6anuij25"], "EMR Serverless"),
        (["arn:aws:emr-containers:us-east-1:123456789012:/virtualclusters/abc"], "EMR on EKS"),
    ],
)
def test_what_is_not_a_cluster_is_called_what_it_is(settle, proxy, arguments, cause):
    assert cause in settle.usage_error(*TERMINATE, *arguments)
    assert proxy.calls() == []


def test_a_hundred_clusters_stay_inside_the_quotas(settle, proxy, clusters):
    ids = [clusters.create() for _ in range(100)]
    quotas = [
        proxy.inject(faults.quota(10, 1), "DescribeCluster"),
        proxy.inject(faults.quota(20, 0.5), "ListClusters"),
        proxy.inject(faults.quota(10, 0.5), "TerminateJobFlows"),
        proxy.inject(faults.quota(25, 5), "elasticmapreduce:*"),
    ]

    report = settle.report(*TERMINATE, *ids)

    assert report.statuses() == dict.fromkeys(ids, "confirmed")
    assert clusters.states() == dict.fromkeys(ids, "TERMINATED")
    assert [len(call.params["JobFlowIds"]) for call in proxy.writes()] == [10] * 10
    assert report["requests"] < 30
    assert [quota.hits for quota in quotas] == [0] * 4

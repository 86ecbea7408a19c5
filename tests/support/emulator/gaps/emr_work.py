"""EMR: sessions and notebook runs, which leave a cluster WAITING. Lists give the newest first."""

import secrets
from datetime import timedelta

from moto.core.responses import ActionResult
from moto.core.utils import utcnow
from moto.emr.models import Cluster, emr_backends
from moto.emr.responses import ElasticMapReduceResponse

from support.emulator.gaps.paging import PAGE_SIZE
from support.emulator.hooks import control, patch, refusal
from support.sealed import ACCOUNT, REGION

FINAL_SESSION_STATES = {"TERMINATED", "FAILED"}
SESSION_STATES = FINAL_SESSION_STATES | {"SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"}
FINAL_NOTEBOOK_STATES = {"FINISHED", "FAILED", "STOPPED"}
LARGEST_PAGE = 100
NOTEBOOK_PAGE = 50
DEFAULT_NOTEBOOK_HISTORY = timedelta(days=30)

Cluster.session_enabled = False


def _ago(seconds):
    return utcnow() - timedelta(seconds=seconds)


def _work(cluster, kind):
    """The cluster's "sessions" or "notebook_runs", each as it is listed."""
    return vars(cluster).setdefault(kind, [])


def _page(response, field, token_name, items, size):
    token = response._get_param(token_name)
    if token is None and PAGE_SIZE.value:
        return ActionResult({field: [], token_name: "0"})
    start = int(token or 0)
    end = start + min(size, PAGE_SIZE.value or size)
    return ActionResult({field: items[start:end], token_name: str(end) if items[end:] else None})


@patch(ElasticMapReduceResponse)
def list_sessions(_original, response):
    cluster = response.backend.describe_cluster(response._get_param("ClusterId"))
    size, states = response._get_param("MaxResults", LARGEST_PAGE), response._get_param("SessionStates", [])
    # AWS does not say how it answers for a cluster without sessions; a refusal is the harder case.
    if not cluster.session_enabled:
        raise refusal("InvalidRequestException", f"Sessions are not enabled on cluster {cluster.id}")
    if not 1 <= size <= LARGEST_PAGE or not set(states) <= SESSION_STATES:
        raise refusal("ValidationException", "MaxResults or SessionStates is not valid")
    sessions = [session for session in _work(cluster, "sessions") if not states or session["State"] in states]
    sessions.sort(key=lambda session: session["CreatedAt"], reverse=True)
    return _page(response, "Sessions", "NextToken", sessions, size)


@patch(ElasticMapReduceResponse)
def list_notebook_executions(_original, response):
    engine, status = response._get_param("ExecutionEngineId"), response._get_param("Status")
    since = response._get_param("From", utcnow() - DEFAULT_NOTEBOOK_HISTORY).replace(tzinfo=None)
    clusters = [cluster for cluster in response.backend.clusters.values() if engine in (None, cluster.id)]
    runs = [run for cluster in clusters for run in _work(cluster, "notebook_runs")]
    runs = [run for run in runs if run["StartTime"] >= since and status in (None, run["Status"])]
    runs.sort(key=lambda run: run["StartTime"], reverse=True)
    return _page(response, "NotebookExecutions", "Marker", runs, NOTEBOOK_PAGE)


@control
def emr_add_session(cluster_id, state, started, changed, region=REGION):
    """Times are in seconds ago. This also enables sessions on the cluster."""
    cluster, session_id = emr_backends[ACCOUNT][region].clusters[cluster_id], f"is-{secrets.token_hex(8).upper()}"
    cluster.session_enabled = True
    names = {"Id": session_id, "ClusterId": cluster_id, "Arn": f"{cluster.arn}/session/{session_id}"}
    times = {"CreatedAt": _ago(started), "UpdatedAt": _ago(changed)}
    end = {"EndedAt": _ago(changed)} if state in FINAL_SESSION_STATES else {}
    _work(cluster, "sessions").append({"State": state, **names, **times, **end})
    return session_id


@control
def emr_add_notebook_run(cluster_id, state, started, changed, region=REGION):
    """Times are in seconds ago."""
    cluster, run_id = emr_backends[ACCOUNT][region].clusters[cluster_id], f"ex-{secrets.token_hex(14).upper()}"
    names = {"NotebookExecutionId": run_id, "ExecutionEngineId": cluster_id}
    end = {"EndTime": _ago(changed)} if state in FINAL_NOTEBOOK_STATES else {}
    _work(cluster, "notebook_runs").append({"Status": state, "StartTime": _ago(started), **names, **end})
    return run_id


@control
def emr_finish_work(cluster_id, region=REGION):
    """Ends the cluster's sessions and notebook runs now."""
    cluster = emr_backends[ACCOUNT][region].clusters[cluster_id]
    for session in _work(cluster, "sessions"):
        if session["State"] not in FINAL_SESSION_STATES:
            session.update(State="TERMINATED", UpdatedAt=utcnow(), EndedAt=utcnow())
    for run in _work(cluster, "notebook_runs"):
        if run["Status"] not in FINAL_NOTEBOOK_STATES:
            run.update(Status="FINISHED", EndTime=utcnow())

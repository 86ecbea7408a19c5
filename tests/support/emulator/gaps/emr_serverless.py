"""EMR Serverless, in place of moto's: stops and cancellations take time, writes are refused, and lists have pages."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from moto.core.responses import ActionResult, EmptyResult
from moto.emrserverless.models import emrserverless_backends
from moto.emrserverless.responses import EMRServerlessResponse
from moto.emrserverless.urls import url_paths

from support.emulator.gaps.paging import PAGE_SIZE
from support.emulator.hooks import Setting, control, later, patch, refusal
from support.sealed import ACCOUNT, REGION

STOP_SECONDS = Setting("serverless_stop_seconds", 0.3)
CANCEL_SECONDS = Setting("serverless_cancel_seconds", 0.3)
# AWS does not say how long GetApplication shows a deleted application. False makes it a 404 at once.
SHOWS_TERMINATED = Setting("serverless_shows_terminated", True)

LARGEST_PAGE = 50
FINAL_JOB_STATES = {"SUCCESS", "FAILED", "CANCELLED"}
JOB_STATES = FINAL_JOB_STATES | {"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING"}
FINAL_SESSION_STATES = {"TERMINATED", "FAILED"}
SESSION_STATES = FINAL_SESSION_STATES | {"SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"}
APPLICATION_STATES = {"CREATING", "CREATED", "STARTING", "STARTED", "STOPPING", "STOPPED", "TERMINATED"}

url_paths["{0}/applications/(?P<applicationId>[^/]+)/sessions$"] = EMRServerlessResponse.dispatch


@dataclass
class Stateful:
    id: str
    arn: str
    state: str
    created: datetime
    updated: datetime

    def become(self, state):
        self.state, self.updated = state, datetime.now(UTC)

    def pass_through(self, state, seconds, end):
        def finish():
            if self.state == state:
                self.become(end)

        self.become(state)
        later(seconds, finish)

    def summary(self):
        times = {"createdAt": self.created, "updatedAt": self.updated}
        return {"id": self.id, "arn": self.arn, "state": self.state, "releaseLabel": "emr-7.5.0", **times}


@dataclass
class Application(Stateful):
    name: str | None
    tags: dict
    jobs: dict = field(default_factory=dict)
    sessions: dict = field(default_factory=dict)
    interactive: dict | None = None

    def summary(self):
        return super().summary() | {"name": self.name, "type": "Spark"}


@dataclass
class Job(Stateful):
    application_id: str

    def summary(self):
        role = f"arn:aws:iam::{ACCOUNT}:role/jobs"
        details = {"applicationId": self.application_id, "createdBy": role, "executionRole": role, "stateDetails": ""}
        return super().summary() | details


@dataclass
class Session(Stateful):
    application_id: str

    def summary(self):
        role = f"arn:aws:iam::{ACCOUNT}:role/sessions"
        names = {"applicationId": self.application_id, "sessionId": self.id}
        return super().summary() | names | {"createdBy": role, "executionRoleArn": role, "stateDetails": self.state}


def _new_id():
    return "00" + secrets.token_hex(7)


def _ago(seconds):
    return datetime.now(UTC) - timedelta(seconds=seconds)


def _applications(region):
    """By id. They are kept on moto's backend, so that its reset drops them."""
    return vars(emrserverless_backends[ACCOUNT][region]).setdefault("modelled_applications", {})


def _application(response):
    application_id = response._get_param("applicationId")
    application = _applications(response.region).get(application_id)
    if application is None or (application.state == "TERMINATED" and not SHOWS_TERMINATED.value):
        raise refusal("ResourceNotFoundException", f"Application {application_id} does not exist")
    return application


def _job(response):
    job_id = response._get_param("jobRunId")
    if job := _application(response).jobs.get(job_id):
        return job
    raise refusal("ResourceNotFoundException", f"Job run {job_id} does not exist")


def _require_state(application, *states):
    if application.state not in states:
        wanted = ", ".join(states)
        raise refusal("ValidationException", f"Application {application.id} must be in one of the statuses [{wanted}]")


def _page(response, name, items, known_states, most_states):
    size, states = response._get_param("maxResults", LARGEST_PAGE), response._get_param("states", [])
    if not 1 <= size <= LARGEST_PAGE:
        raise refusal("ValidationException", f"maxResults must be between 1 and {LARGEST_PAGE}")
    if len(states) > most_states or not set(states) <= known_states:
        raise refusal("ValidationException", f"states takes at most {most_states} of {sorted(known_states)}")
    token = response._get_param("nextToken")
    if token is None and PAGE_SIZE.value:
        return ActionResult({name: [], "nextToken": "after="})
    # The token names the last item, so that a change between two pages hides nothing.
    rest = [item for item in items if f"after={item.id}" > (token or "") and (not states or item.state in states)]
    page = sorted(rest, key=lambda item: item.id)[: min(size, PAGE_SIZE.value or size)]
    following = f"after={page[-1].id}" if len(rest) > len(page) else None
    return ActionResult({name: [item.summary() for item in page], "nextToken": following})


@patch(EMRServerlessResponse)
def list_applications(_original, response):
    listed = [each for each in _applications(response.region).values() if each.state != "TERMINATED"]
    return _page(response, "applications", listed, APPLICATION_STATES, most_states=7)


@patch(EMRServerlessResponse)
def get_application(_original, response):
    application = _application(response)
    details = {"applicationId": application.id, "tags": application.tags}
    details["interactiveConfiguration"] = application.interactive
    return ActionResult({"application": application.summary() | details})


@patch(EMRServerlessResponse)
def stop_application(_original, response):
    application = _application(response)
    _require_state(application, "STARTING", "STARTED")
    if any(job.state not in FINAL_JOB_STATES for job in application.jobs.values()):
        raise refusal("ValidationException", f"Application {application.id} has job runs that have not finished")
    application.pass_through("STOPPING", STOP_SECONDS.value, "STOPPED")
    return EmptyResult()


@patch(EMRServerlessResponse)
def delete_application(_original, response):
    application = _application(response)
    _require_state(application, "CREATED", "STOPPED")
    application.become("TERMINATED")
    return EmptyResult()


def _new_enough(response, items):
    since = response._get_param("createdAtAfter")
    return [item for item in items if not since or item.created > since.replace(tzinfo=since.tzinfo or UTC)]


@patch(EMRServerlessResponse)
def list_job_runs(_original, response):
    jobs = _new_enough(response, _application(response).jobs.values())
    return _page(response, "jobRuns", jobs, JOB_STATES, most_states=8)


@patch(EMRServerlessResponse)
def list_sessions(_original, response):
    sessions = _new_enough(response, _application(response).sessions.values())
    return _page(response, "sessions", sessions, SESSION_STATES, most_states=8)


@patch(EMRServerlessResponse)
def get_job_run(_original, response):
    job = _job(response)
    return ActionResult({"jobRun": job.summary() | {"jobRunId": job.id}})


@patch(EMRServerlessResponse)
def cancel_job_run(_original, response):
    job = _job(response)
    # AWS does not say whether it refuses a job that is already being cancelled; a refusal is the harder case.
    if job.state in (*FINAL_JOB_STATES, "CANCELLING"):
        raise refusal("ValidationException", f"Job run {job.id} is not in a cancellable state")
    job.pass_through("CANCELLING", CANCEL_SECONDS.value, "CANCELLED")
    return ActionResult({"applicationId": job.application_id, "jobRunId": job.id})


@control
def serverless_add(name, state, tags, age_seconds, region=REGION):
    application_id, made = _new_id(), _ago(age_seconds)
    arn = f"arn:aws:emr-serverless:{region}:{ACCOUNT}:/applications/{application_id}"
    _applications(region)[application_id] = Application(application_id, arn, state, made, made, name, tags)
    return application_id


@control
def serverless_submit(application_id, state, age_seconds, region=REGION):
    """An unfinished job starts its application, as AWS's does by default."""
    application, job_id, made = _applications(region)[application_id], _new_id(), _ago(age_seconds)
    application.jobs[job_id] = Job(job_id, f"{application.arn}/jobruns/{job_id}", state, made, made, application_id)
    if state not in FINAL_JOB_STATES and application.state != "STARTED":
        application.become("STARTED")
    return job_id


@control
def serverless_add_session(application_id, state, age_seconds, region=REGION):
    """This also enables sessions, unless the application has an `interactiveConfiguration`."""
    application, session_id, made = _applications(region)[application_id], _new_id(), _ago(age_seconds)
    application.interactive = application.interactive or {"sessionEnabled": True}
    arn = f"{application.arn}/sessions/{session_id}"
    application.sessions[session_id] = Session(session_id, arn, state, made, made, application_id)
    return session_id


@control
def serverless_change(application_id, region=REGION, state=None, tags=None, jobs=None, sessions=None, interactive=None):
    """`jobs` and `sessions` are the states that the unfinished ones move to."""
    application = _applications(region)[application_id]
    application.tags |= tags or {}
    application.interactive = interactive or application.interactive
    if state:
        application.become(state)
    for job in application.jobs.values():
        if jobs and job.state not in FINAL_JOB_STATES:
            job.become(jobs)
    for session in application.sessions.values():
        if sessions and session.state not in FINAL_SESSION_STATES:
            session.become(sessions)

//! The job runs of an EMR Serverless application. Their removal is a cancellation, which takes time.

use async_trait::async_trait;
use serde::Deserialize;

use super::emr_serverless::{FAST, SLOW, listing_form, read, resource, serverless_type, write};
use super::{Calls, Details, Phase, Query, Resource, ResourceType, application};
use crate::aws::protocols::{Client, EMR_SERVERLESS, Form, JsonTime};
use crate::engine::{Action, Api, CallError, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("emr-serverless:job-run");
pub const CANCELLED: &str = "CANCELLED";
const UNFINISHED: [&str; 6] = ["SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING"];

static LIST: Api = read("ListJobRuns", SLOW);
static GET: Api = read("GetJobRun", FAST);
static CANCEL: Api = write("CancelJobRun", Action::Delete);

pub static TYPE: ResourceType = ResourceType {
    action: "cancel",
    details: Some(Details { api: &GET, per_call: 1 }),
    phase: |job| match &*job.state {
        "SUCCESS" | "FAILED" | CANCELLED => Phase::Gone,
        "CANCELLING" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..serverless_type(KIND, &LIST, &CANCEL, |session| Box::new(JobRuns(Client::new(session, &EMR_SERVERLESS))))
};

/// Every call about a job run also names its application.
pub fn of_application(application: &str, job: Resource) -> Resource {
    Resource { used_by: vec![application::KIND.id(application)], ..job }
}

/// The application's id and the job run's own.
pub fn ids(batch: &[Resource]) -> CallResult<(&str, &str)> {
    let job = Resource::only(batch)?;
    let application = job.used_by.first().ok_or_else(|| CallError::incomplete("application"))?;
    Ok((&application.id, &job.id))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    job_runs: Vec<Summary>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    application_id: String,
    id: String,
    name: Option<String>,
    state: String,
    created_at: JsonTime,
    updated_at: JsonTime,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    job_run: JobRun,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobRun {
    job_run_id: String,
    name: Option<String>,
    state: String,
    created_at: JsonTime,
    updated_at: JsonTime,
}

struct JobRuns(Client);

fn naming((application, job): (&str, &str)) -> Form {
    Form::new().set("applicationId", application).set("jobRunId", job)
}

#[async_trait(?Send)]
impl Calls for JobRuns {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let (application, form) = listing_form(query, &UNFINISHED, token);
        let page: Listing = self.0.call_json(&LIST, form).await?;
        let read = |one: Summary| {
            if one.application_id != application {
                return Err(CallError::incomplete("list of this application's job runs"));
            }
            Ok(of_application(application, resource(&one.id, one.name, one.state, [one.created_at, one.updated_at])?))
        };
        Page::of(page.job_runs.into_iter().map(read), page.next_token.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let (application, id) = ids(&batch)?;
        let Described { job_run: one } = self.0.call_json(&GET, naming((application, id))).await?;
        if one.job_run_id != id {
            return Err(CallError::incomplete("description of this job run"));
        }
        Ok(vec![of_application(application, resource(id, one.name, one.state, [one.created_at, one.updated_at])?)])
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, &CANCEL, naming(ids(batch)?)).await
    }
}

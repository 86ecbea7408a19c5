//! EMR Serverless applications. One can be deleted only while it is stopped, and a new job run starts it again.

use async_trait::async_trait;
use serde::Deserialize;

use super::emr_serverless::{FAST, PAGE_SIZE, read, resource, serverless_type, write};
use super::{Calls, Details, Facts, Phase, Query, Resource, ResourceType};
use crate::aws::Session;
use crate::aws::protocols::{Client, EMR_SERVERLESS, Form, JsonTime};
use crate::engine::{Action, Api, CallError, CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence, Tags};

pub const KIND: Kind = Kind("emr-serverless:application");

static LIST: Api = read("ListApplications", FAST);
static GET: Api = read("GetApplication", FAST);
static STOP: Api = write("StopApplication", Action::Stop);
static DELETE: Api = write("DeleteApplication", Action::Delete);

pub static TO_DELETE: ResourceType = ResourceType {
    stop: Some(&STOP),
    phase: |application| match &*application.state {
        "TERMINATED" => Phase::Gone,
        "CREATED" | "STOPPED" => Phase::Ready,
        "STOPPING" => Phase::Leaving,
        "STARTING" | "STARTED" => Phase::Running,
        state => Phase::Later(format!("{state} to end")),
    },
    ..application_type(&DELETE, |session| Applications::connect(session, &DELETE))
};

/// Its removal is the stop, so it counts as gone once it does not run.
pub static TO_STOP: ResourceType = ResourceType {
    action: "stop",
    phase: |application| match (TO_DELETE.phase)(application) {
        Phase::Ready => Phase::Gone,
        Phase::Running => Phase::Ready,
        phase => phase,
    },
    ..application_type(&STOP, |session| Applications::connect(session, &STOP))
};

const fn application_type(removal: &'static Api, connect: fn(&Session) -> Box<dyn Calls>) -> ResourceType {
    ResourceType {
        lingers: true,
        details: Some(Details { api: &GET, per_call: 1 }),
        ..serverless_type(KIND, &LIST, removal, connect)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    applications: Vec<Summary>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    id: String,
    name: Option<String>,
    state: String,
    created_at: JsonTime,
    updated_at: JsonTime,
}

#[derive(Deserialize)]
struct Described {
    application: Application,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Application {
    application_id: String,
    name: Option<String>,
    state: String,
    created_at: JsonTime,
    updated_at: JsonTime,
    tags: Option<Tags>,
    interactive_configuration: Option<Interactive>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Interactive {
    session_enabled: Option<bool>,
    studio_enabled: Option<bool>,
    livy_endpoint_enabled: Option<bool>,
}

struct Applications {
    client: Client,
    removal: &'static Api,
}

impl Applications {
    fn connect(session: &Session, removal: &'static Api) -> Box<dyn Calls> {
        Box::new(Self { client: Client::new(session, &EMR_SERVERLESS), removal })
    }
}

fn naming(id: &str) -> Form {
    Form::new().set("applicationId", id)
}

#[async_trait(?Send)]
impl Calls for Applications {
    /// The listing shows no tags.
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("maxResults", PAGE_SIZE).set("nextToken", token);
        let page: Listing = self.client.call_json(&LIST, form).await?;
        let read = |one: Summary| resource(&one.id, one.name, one.state, [one.created_at, one.updated_at]);
        Page::of(page.applications.into_iter().map(read), page.next_token.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let id = Resource::only_id(&batch)?;
        let Described { application: one } = self.client.call_json(&GET, naming(id)).await?;
        if one.application_id != id {
            return Err(CallError::incomplete("description of this application"));
        }
        let mut application = resource(id, one.name, one.state, [one.created_at, one.updated_at])?;
        if let Facts::Serverless { has_sessions, has_notebooks, .. } = &mut application.facts {
            let switches = one.interactive_configuration.unwrap_or_default();
            *has_sessions = switches.session_enabled == Some(true);
            *has_notebooks = [switches.studio_enabled, switches.livy_endpoint_enabled].contains(&Some(true));
        }
        let tags = one.tags.unwrap_or_default();
        let evidence = ResourceEvidence { tags: Some(tags.clone()), ..application.evidence.clone() };
        Ok(vec![Resource { tags, evidence, ..application }])
    }

    async fn stop(&self, permit: &Permit, application: &Resource) -> CallResult<()> {
        self.client.send(permit, &STOP, naming(&application.id)).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.client.send(permit, self.removal, naming(Resource::only_id(batch)?)).await
    }
}

//! The interactive sessions of an EMR Serverless application, which settle only reads.

use async_trait::async_trait;
use serde::Deserialize;

use super::eks::NOT_IN_REGION;
use super::emr_serverless::{SLOW, listing_form, read, resource, serverless_type};
use super::{Calls, Phase, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, EMR_SERVERLESS, JsonTime};
use crate::engine::{Api, CallError, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("emr-serverless:session");
const UNFINISHED: [&str; 6] = ["SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"];

static LIST: Api = read("ListSessions", SLOW);

pub static TYPE: ResourceType = ResourceType {
    phase: |session| match &*session.state {
        "TERMINATED" | "FAILED" => Phase::Gone,
        "TERMINATING" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..serverless_type(KIND, &LIST, &LIST, |session| Box::new(Sessions(Client::new(session, &EMR_SERVERLESS))))
};

/// Releases before 7.13.0 have no sessions to list, and a region may lack the call.
pub fn is_not_offered(error: &CallError) -> bool {
    matches!(&*error.code, "ValidationException" | "UnknownOperationException") || error.message.contains(NOT_IN_REGION)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    sessions: Vec<Summary>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    session_id: String,
    name: Option<String>,
    state: String,
    created_at: JsonTime,
    updated_at: JsonTime,
}

struct Sessions(Client);

#[async_trait(?Send)]
impl Calls for Sessions {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let (_, form) = listing_form(query, &UNFINISHED, token);
        let page: Listing = self.0.call_json(&LIST, form).await?;
        let read = |one: Summary| resource(&one.session_id, one.name, one.state, [one.created_at, one.updated_at]);
        Page::of(page.sessions.into_iter().map(read), page.next_token.as_deref())
    }
}

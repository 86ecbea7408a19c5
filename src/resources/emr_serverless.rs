//! What EMR Serverless applications, their job runs and their sessions have in common.

use jiff::Timestamp;

use super::{Calls, Facts, Query, Resource, ResourceType};
use crate::aws::Session;
use crate::aws::protocols::{Form, JsonTime};
use crate::engine::{Action, Api, CallError, CallResult, Quota};
use crate::model::{Kind, ResourceEvidence};

const SERVICE: &str = "emr-serverless";
pub(super) const PAGE_SIZE: u32 = 50;

// Each call has a quota of its own in each region.
pub(super) const FAST: Quota = Quota { burst: 50.0, per_second: 10.0 };
pub(super) const SLOW: Quota = Quota { burst: 25.0, per_second: 1.0 };

pub(super) const fn read(name: &'static str, quota: Quota) -> Api {
    Api { quota: Some(quota), ..Api::read(SERVICE, name) }
}

pub(super) const fn write(name: &'static str, action: Action) -> Api {
    Api { quota: Some(SLOW), ..Api::write(SERVICE, name, action) }
}

pub(super) const fn serverless_type(
    kind: Kind,
    list: &'static Api,
    delete: &'static Api,
    connect: fn(&Session) -> Box<dyn Calls>,
) -> ResourceType {
    ResourceType {
        not_found: &["ResourceNotFoundException"],
        // Every refusal by state has this code, also that of a write whose first reply was lost.
        ambiguous: &["ValidationException"],
        ..ResourceType::new(kind, list, delete, connect)
    }
}

/// The application, and the request for its job runs or sessions. A query by its id gives only the unfinished ones.
pub(super) fn listing_form<'q>(query: &'q Query, unfinished: &[&str], token: Option<String>) -> (&'q str, Form) {
    let (application, form) = match query {
        Query::History(id, since) => (&**id, Form::new().set("createdAtAfter", since.map(|time| format!("{time:.0}")))),
        Query::Named(id) => (&**id, Form::new().list("states", unfinished.iter().copied())),
        _ => ("", Form::new()),
    };
    (application, form.set("applicationId", application).set("maxResults", PAGE_SIZE).set("nextToken", token))
}

pub(super) fn resource(
    id: &str,
    name: Option<String>,
    state: String,
    [created, updated]: [JsonTime; 2],
) -> CallResult<Resource> {
    let time = |time: JsonTime| time.in_seconds().ok_or_else(|| CallError::incomplete("sound time"));
    Ok(Resource {
        label: name.clone().unwrap_or_default(),
        state,
        created: Some(time(created)?),
        evidence: ResourceEvidence::named(name),
        facts: Facts::Serverless { updated: time(updated)?, has_sessions: false, has_notebooks: false },
        ..Resource::named(id)?
    })
}

/// When an application, a job run or a session last changed.
pub fn updated(resource: &Resource) -> Option<Timestamp> {
    if let Facts::Serverless { updated, .. } = resource.facts { Some(updated) } else { None }
}

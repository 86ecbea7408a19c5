//! What a stack holds, which stacks import an export, and which stack holds a resource. Each takes `Query::Named`.

use async_trait::async_trait;
use serde::Deserialize;

use super::stack::{NOT_FOUND, name_refusal};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{CLOUDFORMATION, Client, Form, Members, Time};
use crate::engine::{Api, CallResult, Page};
use crate::model::{Kind, ResourceEvidence};

/// Each has its logical id, its physical id as its label, and its type as its name.
pub static RESOURCES: ResourceType = ResourceType {
    not_found: &[NOT_FOUND],
    ..ResourceType::read_only(
        Kind("cloudformation:resource"),
        &Api::read("cloudformation", "ListStackResources"),
        |session| Box::new(Resources(Client::new(session, &CLOUDFORMATION))),
    )
};

/// Each has a stack's name as its id.
pub static IMPORTERS: ResourceType = ResourceType {
    not_found: &[NOT_FOUND],
    ..ResourceType::read_only(Kind("cloudformation:importer"), &Api::read("cloudformation", "ListImports"), |session| {
        Box::new(Importers(Client::new(session, &CLOUDFORMATION)))
    })
};

/// The stacks that hold a physical id, or held it until their deletion. Each has its ARN, and its name as its label.
pub static HOLDERS: ResourceType = ResourceType {
    not_found: &[NOT_FOUND],
    ..ResourceType::read_only(
        Kind("cloudformation:holder"),
        &Api::read("cloudformation", "DescribeStackResources"),
        |session| Box::new(Holders(Client::new(session, &CLOUDFORMATION))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summaries {
    stack_resource_summaries: Members<Summary>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    logical_resource_id: String,
    physical_resource_id: Option<String>,
    resource_type: String,
    resource_status: String,
    resource_status_reason: Option<String>,
    last_updated_timestamp: Option<Time>,
}

fn resource(summary: Summary) -> CallResult<Resource> {
    Ok(Resource {
        label: summary.physical_resource_id.unwrap_or_default(),
        state: summary.resource_status,
        created: Time::in_seconds(summary.last_updated_timestamp),
        issues: summary.resource_status_reason.into_iter().collect(),
        evidence: ResourceEvidence::named(Some(summary.resource_type)),
        ..Resource::named(&summary.logical_resource_id)?
    })
}

struct Resources(Client);

#[async_trait(?Send)]
impl Calls for Resources {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("StackName", query.name()?).set("NextToken", token);
        let page: Summaries = self.0.call(RESOURCES.list, form).await.map_err(name_refusal)?;
        Page::of(page.stack_resource_summaries.into_iter().map(resource), page.next_token.as_deref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Imports {
    imports: Members<String>,
    next_token: Option<String>,
}

struct Importers(Client);

#[async_trait(?Send)]
impl Calls for Importers {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("ExportName", query.name()?).set("NextToken", token);
        let page: Imports = self.0.call(IMPORTERS.list, form).await.map_err(name_refusal)?;
        Page::of(page.imports.into_iter().map(|name| Resource::named(&name)), page.next_token.as_deref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Described {
    stack_resources: Members<Held>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Held {
    stack_id: Option<String>,
    stack_name: String,
}

fn holder(held: Held) -> CallResult<Resource> {
    let named = Resource::named(held.stack_id.as_ref().unwrap_or(&held.stack_name))?;
    Ok(Resource { label: held.stack_name, ..named })
}

struct Holders(Client);

#[async_trait(?Send)]
impl Calls for Holders {
    async fn list(&self, query: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("PhysicalResourceId", query.name()?);
        let found: Described = self.0.call(HOLDERS.list, form).await.map_err(name_refusal)?;
        Page::of(found.stack_resources.into_iter().map(holder), None)
    }
}

//! CloudWatch log groups.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, LOGS};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Billing, Kind};

pub const KIND: Kind = Kind("logs:log-group");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: 1,
    billing: Some(Billing::Storage),
    not_found: &["ResourceNotFoundException"],
    ..ResourceType::new(
        KIND,
        &Api::read("logs", "DescribeLogGroups"),
        &Api::delete("logs", "DeleteLogGroup"),
        |session| Box::new(LogGroups(Client::new(session, &LOGS))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    log_groups: Vec<LogGroup>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogGroup {
    log_group_name: String,
    deletion_protection_enabled: Option<bool>,
}

fn resource(group: LogGroup) -> CallResult<Resource> {
    Ok(Resource { protected: group.deletion_protection_enabled, ..Resource::named(&group.log_group_name)? })
}

struct LogGroups(Client);

#[async_trait(?Send)]
impl Calls for LogGroups {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let prefix = match query {
            Query::Named(name) => Some(&**name),
            Query::Ids(names) => names.first().map(String::as_str),
            _ => None,
        };
        let form = Form::new().set("logGroupNamePrefix", prefix).set("nextToken", token);
        let page: Listing = self.0.call_json(TYPE.list, form).await?;
        Page::of(page.log_groups.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("logGroupName", Resource::only_id(batch)?)).await
    }
}

//! CloudWatch log groups.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Query, Resource, ResourceType};
use crate::aws::query::{Client, Form, LOGS};
use crate::engine::{Api, CallResult, Page};

pub const NAME: &str = "logs:log-group";

pub static TYPE: ResourceType = ResourceType {
    not_found: &["ResourceNotFoundException"],
    ..ResourceType::new(
        NAME,
        &Api::read("logs", "DescribeLogGroups"),
        &Api::write("logs", "DeleteLogGroup"),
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
        let prefix = if let Query::Named(name) = query { Some(&**name) } else { None };
        let form = Form::new().set("logGroupNamePrefix", prefix).set("nextToken", token);
        let page: Listing = self.0.call(TYPE.list, form).await?;
        Page::of(page.log_groups.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, batch: &[Resource]) -> CallResult<()> {
        self.0.send(TYPE.delete, Form::new().set("logGroupName", Resource::only_id(batch)?)).await
    }
}

//! Launch templates.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Operator, Tag};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items, Time};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:launch-template");

pub static TYPE: ResourceType = ResourceType {
    // One id that is not found fails the whole call.
    ids_per_query: 1,
    not_found: &["InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeLaunchTemplates"),
        &Api::delete("ec2", "DeleteLaunchTemplate"),
        |session| Box::new(Templates(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    launch_templates: Items<LaunchTemplate>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaunchTemplate {
    launch_template_id: String,
    launch_template_name: Option<String>,
    tag_set: Option<Items<Tag>>,
    create_time: Option<Time>,
    operator: Option<Operator>,
}

pub fn resource(template: LaunchTemplate) -> CallResult<Resource> {
    Ok(Resource {
        label: template.launch_template_name.clone().unwrap_or_default(),
        evidence: ResourceEvidence::named(template.launch_template_name),
        tags: ec2::tags(template.tag_set),
        created: Time::in_seconds(template.create_time),
        managed: ec2::is_managed(template.operator),
        ..Resource::named(&template.launch_template_id)?
    })
}

struct Templates(Client);

#[async_trait(?Send)]
impl Calls for Templates {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = match query {
            Query::Named(name) => Form::new().list("LaunchTemplateName", [&**name]).set("NextToken", token),
            Query::Ids(ids) => Form::new().set("LaunchTemplateId", &ids[..]).set("NextToken", token),
            _ => ec2::search(query, "launch-template-name", token).set("MaxResults", 200),
        };
        let page: Listing = self.0.call(TYPE.list, form.set("IncludeManagedResources", true)).await?;
        Page::of(page.launch_templates.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("LaunchTemplateId", Resource::only_id(batch)?)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}

//! Launch templates.

use async_trait::async_trait;
use aws_sdk_ec2::types::LaunchTemplate;

use super::{Ec2, connect, filters};
use crate::aws;
use crate::engine::{Api, Page, Reply};
use crate::sweep::{Calls, Query, Resource, Type};

pub const NAME: &str = "ec2:launch-template";

pub static TYPE: Type = Type {
    not_found: &["InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException"],
    ..Type::new(
        NAME,
        &Api::read("ec2", "DescribeLaunchTemplates"),
        &Api::write("ec2", "DeleteLaunchTemplate"),
        |session| Box::new(Templates(connect(session))),
    )
};

struct Templates(Ec2);

pub fn resource(template: &LaunchTemplate) -> Reply<Resource> {
    Ok(Resource {
        label: template.launch_template_name().unwrap_or_default().into(),
        tags: super::tags(template.tags()),
        created: aws::timestamp(template.create_time()),
        managed: super::is_managed(template.operator()),
        ..Resource::named(template.launch_template_id())?
    })
}

#[async_trait(?Send)]
impl Calls for Templates {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request = self.0.client.describe_launch_templates().include_managed_resources(true).set_next_token(token);
        let request = match query {
            Query::Named(name) => request.launch_template_names(name),
            _ => request.set_filters(filters(query, "launch-template-name")).max_results(200),
        };
        let output = self.0.reply(request.send().await)?;
        Page::of(output.launch_templates().iter().map(resource), output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let request = self.0.client.delete_launch_template().launch_template_id(&Resource::only(batch)?.id);
        self.0.reply(request.send().await).map(drop)
    }

    async fn tag(&self, ids: &[String], key: &str, value: &str) -> Reply<()> {
        super::tag(&self.0, ids, key, value).await
    }
}

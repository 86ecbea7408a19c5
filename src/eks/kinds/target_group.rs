//! Target groups.

use async_trait::async_trait;
use aws_sdk_elasticloadbalancingv2::types::TargetGroup;

use super::Kind;
use super::balancer::{self, Elb, SERVICE};
use crate::engine::{Api, Page, Reply};
use crate::sweep::{Calls, Query, Resource, Type};

pub const NAME: &str = "elbv2:target-group";

pub static TYPE: Type = Type {
    details: balancer::TAGS,
    not_found: &["TargetGroupNotFound"],
    busy: &["ResourceInUse"],
    ..Type::new(
        NAME,
        &Api::read(SERVICE, "DescribeTargetGroups"),
        &Api::write(SERVICE, "DeleteTargetGroup"),
        |session| Box::new(TargetGroups(balancer::connect(session))),
    )
};

pub static KIND: Kind = Kind { after: &[balancer::NAME], ..balancer::kind(&TYPE) };

struct TargetGroups(Elb);

fn resource(group: &TargetGroup) -> Reply<Resource> {
    Ok(Resource {
        vpc: group.vpc_id().map(Into::into),
        used_by: group.load_balancer_arns().iter().map(|arn| (balancer::NAME, arn.clone())).collect(),
        ..Resource::named(group.target_group_arn())?
    })
}

#[async_trait(?Send)]
impl Calls for TargetGroups {
    async fn list(&self, _: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let output = self.0.reply(
            self.0.client.describe_target_groups().page_size(balancer::PAGE_SIZE).set_marker(token).send().await,
        )?;
        Page::of(output.target_groups().iter().map(resource), output.next_marker())
    }

    async fn details(&self, batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        balancer::with_tags(&self.0, batch).await
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0
            .reply(self.0.client.delete_target_group().target_group_arn(&Resource::only(batch)?.id).send().await)
            .map(drop)
    }
}

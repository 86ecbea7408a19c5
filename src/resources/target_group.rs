//! Target groups.

use async_trait::async_trait;
use serde::Deserialize;

use super::elb::{self, SERVICE};
use super::{Calls, Query, Resource, ResourceType, load_balancer};
use crate::aws::protocols::{Client, ELB_V2, Form, Members};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("elbv2:target-group");

pub static TYPE: ResourceType = ResourceType {
    details: elb::TAGS,
    not_found: &["TargetGroupNotFound"],
    busy: &["ResourceInUse"],
    ..ResourceType::new(
        KIND,
        &Api::read(SERVICE, "DescribeTargetGroups"),
        &Api::delete(SERVICE, "DeleteTargetGroup"),
        |session| Box::new(TargetGroups(Client::new(session, &ELB_V2))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    target_groups: Members<TargetGroup>,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TargetGroup {
    target_group_arn: String,
    vpc_id: Option<String>,
    load_balancer_arns: Option<Members<String>>,
}

fn resource(group: TargetGroup) -> CallResult<Resource> {
    Ok(Resource {
        vpc: group.vpc_id,
        used_by: load_balancer::KIND.ids(group.load_balancer_arns.unwrap_or_default()),
        evidence: elb::named_by_arn(&group.target_group_arn),
        ..Resource::named(&group.target_group_arn)?
    })
}

struct TargetGroups(Client);

#[async_trait(?Send)]
impl Calls for TargetGroups {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, elb::page(token)).await?;
        Page::of(page.target_groups.into_iter().map(resource), page.next_marker.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        elb::with_v2_tags(&self.0, batch).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("TargetGroupArn", Resource::only_id(batch)?)).await
    }
}

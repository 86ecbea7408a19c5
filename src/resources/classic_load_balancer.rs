//! Classic load balancers.

use async_trait::async_trait;
use serde::Deserialize;

use super::elb::{self, TagDescriptions};
use super::{Calls, Query, Resource, ResourceType, security_group};
use crate::aws::protocols::{Client, ELB, Form, MemberTags, Members, Time};
use crate::engine::{CallResult, Page, Permit};
use crate::model::{Billing, Kind};

pub const KIND: Kind = Kind("elb:load-balancer");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    details: elb::TAGS,
    not_found: &["LoadBalancerNotFound"],
    ..ResourceType::new(KIND, &elb::LIST, &elb::DELETE, |session| Box::new(LoadBalancers(Client::new(session, &ELB))))
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    load_balancer_descriptions: Members<LoadBalancer>,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LoadBalancer {
    load_balancer_name: String,
    created_time: Option<Time>,
    #[serde(rename = "DNSName")]
    dns_name: Option<String>,
    #[serde(rename = "VPCId")]
    vpc_id: Option<String>,
    security_groups: Option<Members<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TaggedByName {
    load_balancer_name: String,
    tags: Option<MemberTags>,
}

fn resource(balancer: LoadBalancer) -> CallResult<Resource> {
    Ok(Resource {
        label: balancer.dns_name.unwrap_or_default(),
        vpc: balancer.vpc_id,
        created: Time::in_seconds(balancer.created_time),
        uses: security_group::KIND.ids(balancer.security_groups.unwrap_or_default()),
        ..Resource::named(&balancer.load_balancer_name)?
    })
}

struct LoadBalancers(Client);

#[async_trait(?Send)]
impl Calls for LoadBalancers {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, elb::page(token)).await?;
        Page::of(page.load_balancer_descriptions.into_iter().map(resource), page.next_marker.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let form = Form::new().list("LoadBalancerNames", batch.iter().map(|balancer| &*balancer.id));
        let reply: TagDescriptions<TaggedByName> = self.0.call(&elb::DESCRIBE_TAGS, form).await?;
        elb::add_tags(batch, reply.tag_descriptions.into_iter().map(|each| (each.load_balancer_name, each.tags)))
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("LoadBalancerName", Resource::only_id(batch)?)).await
    }
}

//! Application, network and gateway load balancers.

use async_trait::async_trait;
use serde::Deserialize;

use super::elb::{self, SERVICE};
use super::{Calls, Protection, Query, Resource, ResourceType, security_group};
use crate::aws::protocols::{Client, ELB_V2, Form, MemberTags, Members};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Billing, Kind, Tags};

pub const KIND: Kind = Kind("elbv2:load-balancer");

static DESCRIBE_ATTRIBUTES: Api = Api::read(SERVICE, "DescribeLoadBalancerAttributes");
static MODIFY_ATTRIBUTES: Api = Api::delete(SERVICE, "ModifyLoadBalancerAttributes");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    details: elb::TAGS,
    protection: Some(Protection {
        read: Some(&DESCRIBE_ATTRIBUTES),
        lift: &MODIFY_ATTRIBUTES,
        guards: &["deletion_protection.enabled"],
    }),
    not_found: &["LoadBalancerNotFound"],
    ..ResourceType::new(KIND, &elb::LIST, &elb::DELETE, |session| {
        Box::new(LoadBalancers(Client::new(session, &ELB_V2)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    load_balancers: Members<LoadBalancer>,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LoadBalancer {
    load_balancer_arn: String,
    #[serde(rename = "DNSName")]
    dns_name: Option<String>,
    vpc_id: Option<String>,
    security_groups: Option<Members<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Attributes {
    attributes: MemberTags,
}

fn resource(balancer: LoadBalancer) -> CallResult<Resource> {
    Ok(Resource {
        label: balancer.dns_name.unwrap_or_default(),
        vpc: balancer.vpc_id,
        uses: security_group::KIND.ids(balancer.security_groups.unwrap_or_default()),
        evidence: elb::named_by_arn(&balancer.load_balancer_arn),
        ..Resource::named(&balancer.load_balancer_arn)?
    })
}

struct LoadBalancers(Client);

#[async_trait(?Send)]
impl Calls for LoadBalancers {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, elb::page(token)).await?;
        Page::of(page.load_balancers.into_iter().map(resource), page.next_marker.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        elb::with_v2_tags(&self.0, batch).await
    }

    async fn is_protected(&self, balancer: &Resource, guard: &str) -> CallResult<bool> {
        let form = Form::new().set("LoadBalancerArn", &*balancer.id);
        let shown: Attributes = self.0.call(&DESCRIBE_ATTRIBUTES, form).await?;
        Ok(Tags::from(shown.attributes).get(guard).is_some_and(|value| value == "true"))
    }

    async fn unprotect(&self, permit: &Permit, balancer: &Resource, guard: &str) -> CallResult<()> {
        let off = Form::new().set("Key", guard).set("Value", "false");
        let form = Form::new().set("LoadBalancerArn", &*balancer.id).list("Attributes", [off]);
        self.0.send(permit, &MODIFY_ATTRIBUTES, form).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("LoadBalancerArn", Resource::only_id(batch)?)).await
    }
}

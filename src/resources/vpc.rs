//! VPCs.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Facts, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:vpc");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    not_found: &["InvalidVpcID.NotFound"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(KIND, &Api::read("ec2", "DescribeVpcs"), &Api::delete("ec2", "DeleteVpc"), |session| {
        Box::new(Vpcs(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    vpc_set: Items<Vpc>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vpc {
    vpc_id: String,
    owner_id: Option<String>,
    is_default: Option<bool>,
    tag_set: Option<Items<Tag>>,
}

fn resource(vpc: Vpc) -> CallResult<Resource> {
    Ok(Resource {
        tags: ec2::tags(vpc.tag_set),
        vpc: Some(vpc.vpc_id.clone()),
        facts: Facts::Network { account: vpc.owner_id, is_default: vpc.is_default == Some(true) },
        ..Resource::named(&vpc.vpc_id)?
    })
}

struct Vpcs(Client);

#[async_trait(?Send)]
impl Calls for Vpcs {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "vpc-id", token)).await?;
        Page::of(page.vpc_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("VpcId", Resource::only_id(batch)?)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}

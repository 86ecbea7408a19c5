//! Subnets.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:subnet");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    not_found: &["InvalidSubnetID.NotFound"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(KIND, &Api::read("ec2", "DescribeSubnets"), &Api::delete("ec2", "DeleteSubnet"), |session| {
        Box::new(Subnets(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    subnet_set: Items<Subnet>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subnet {
    subnet_id: String,
    vpc_id: Option<String>,
    tag_set: Option<Items<Tag>>,
}

fn resource(subnet: Subnet) -> CallResult<Resource> {
    Ok(Resource { tags: ec2::tags(subnet.tag_set), vpc: subnet.vpc_id, ..Resource::named(&subnet.subnet_id)? })
}

struct Subnets(Client);

#[async_trait(?Send)]
impl Calls for Subnets {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "subnet-id", token)).await?;
        Page::of(page.subnet_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("SubnetId", Resource::only_id(batch)?)).await
    }
}

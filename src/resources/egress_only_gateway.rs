//! Egress-only internet gateways.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag, VpcAttachment};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:egress-only-internet-gateway");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidGatewayID.NotFound"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeEgressOnlyInternetGateways"),
        &Api::delete("ec2", "DeleteEgressOnlyInternetGateway"),
        |session| Box::new(Gateways(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    egress_only_internet_gateway_set: Items<Gateway>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Gateway {
    egress_only_internet_gateway_id: String,
    attachment_set: Option<Items<VpcAttachment>>,
    tag_set: Option<Items<Tag>>,
}

fn resource(gateway: Gateway) -> CallResult<Resource> {
    Ok(Resource {
        tags: ec2::tags(gateway.tag_set),
        vpc: ec2::attached_vpc(gateway.attachment_set),
        ..Resource::named(&gateway.egress_only_internet_gateway_id)?
    })
}

struct Gateways(Client);

#[async_trait(?Send)]
impl Calls for Gateways {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("NextToken", token)).await?;
        Page::of(page.egress_only_internet_gateway_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0
            .send(permit, TYPE.delete, Form::new().set("EgressOnlyInternetGatewayId", Resource::only_id(batch)?))
            .await
    }
}

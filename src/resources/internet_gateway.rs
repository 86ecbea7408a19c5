//! Internet gateways, which are detached and then deleted.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag, VpcAttachment};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:internet-gateway");

static DETACH: Api = Api::delete("ec2", "DetachInternetGateway");

pub static TYPE: ResourceType = ResourceType {
    empty: Some(&DETACH),
    not_found: &["InvalidInternetGatewayID.NotFound", "Gateway.NotAttached"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeInternetGateways"),
        &Api::delete("ec2", "DeleteInternetGateway"),
        |session| Box::new(InternetGateways(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    internet_gateway_set: Items<InternetGateway>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InternetGateway {
    internet_gateway_id: String,
    attachment_set: Option<Items<VpcAttachment>>,
    tag_set: Option<Items<Tag>>,
}

fn resource(gateway: InternetGateway) -> CallResult<Resource> {
    let vpc = ec2::attached_vpc(gateway.attachment_set);
    Ok(Resource {
        tags: ec2::tags(gateway.tag_set),
        contents: vpc.iter().cloned().collect(),
        vpc,
        ..Resource::named(&gateway.internet_gateway_id)?
    })
}

struct InternetGateways(Client);

#[async_trait(?Send)]
impl Calls for InternetGateways {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("NextToken", token)).await?;
        Page::of(page.internet_gateway_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("InternetGatewayId", Resource::only_id(batch)?)).await
    }

    async fn take_out(&self, permit: &Permit, gateway: &Resource, vpc: &str) -> CallResult<()> {
        self.0.send(permit, &DETACH, Form::new().set("InternetGatewayId", &*gateway.id).set("VpcId", vpc)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}

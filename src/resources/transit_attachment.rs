//! Attachments of a VPC to a transit gateway, which settle only reads.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Phase, Query, Resource, ResourceType, ec2};
use crate::aws::protocols::{Client, Items};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:transit-gateway-attachment");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    phase: |attachment| {
        if matches!(&*attachment.state, "deleted" | "rejected" | "failed") { Phase::Gone } else { Phase::Ready }
    },
    ..ResourceType::read_only(KIND, &Api::read("ec2", "DescribeTransitGatewayVpcAttachments"), |session| {
        Box::new(Attachments(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    transit_gateway_vpc_attachments: Items<Attachment>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    transit_gateway_attachment_id: String,
    vpc_id: Option<String>,
    state: Option<String>,
}

fn resource(attachment: Attachment) -> CallResult<Resource> {
    Ok(Resource {
        state: attachment.state.unwrap_or_else(|| "unknown".into()),
        vpc: attachment.vpc_id,
        ..Resource::named(&attachment.transit_gateway_attachment_id)?
    })
}

struct Attachments(Client);

#[async_trait(?Send)]
impl Calls for Attachments {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "transit-gateway-attachment-id", token)).await?;
        Page::of(page.transit_gateway_vpc_attachments.into_iter().map(resource), page.next_token.as_deref())
    }
}

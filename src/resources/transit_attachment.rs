//! Attachments of a VPC to a transit gateway, which settle only reads.

use serde::Deserialize;

use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType};
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:transit-gateway-attachment");

pub static TYPE: ResourceType = ResourceType {
    phase: |attachment| {
        if matches!(&*attachment.state, "deleted" | "rejected" | "failed") { Phase::Gone } else { Phase::Ready }
    },
    ..ec2_type::<Attachment>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    transit_gateway_attachment_id: String,
    vpc_id: Option<String>,
    state: Option<String>,
}

impl Ec2Item for Attachment {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeTransitGatewayVpcAttachments");
    const REPLY: &[&str] = &["transitGatewayVpcAttachments", "nextToken"];
    const ID_FILTER: Option<&str> = Some("transit-gateway-attachment-id");

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource {
            state: self.state.unwrap_or_else(|| "unknown".into()),
            vpc: self.vpc_id,
            ..Resource::named(&self.transit_gateway_attachment_id)?
        })
    }
}

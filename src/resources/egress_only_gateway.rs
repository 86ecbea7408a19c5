//! Egress-only internet gateways.

use serde::Deserialize;

use super::ec2::{self, Tag, VpcAttachment};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Resource, ResourceType};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:egress-only-internet-gateway");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidGatewayID.NotFound"],
    busy: &["DependencyViolation"],
    ..ec2_type::<Gateway>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Gateway {
    egress_only_internet_gateway_id: String,
    attachment_set: Option<Items<VpcAttachment>>,
    tag_set: Option<Items<Tag>>,
}

impl Ec2Item for Gateway {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeEgressOnlyInternetGateways");
    const REPLY: &[&str] = &["egressOnlyInternetGatewaySet", "nextToken"];
    const DELETE: Option<(&Api, &str)> =
        Some((&Api::delete("ec2", "DeleteEgressOnlyInternetGateway"), "EgressOnlyInternetGatewayId"));

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource {
            tags: ec2::tags(self.tag_set),
            vpc: ec2::attached_vpc(self.attachment_set),
            ..Resource::named(&self.egress_only_internet_gateway_id)?
        })
    }
}

//! Virtual private gateways, which settle only reads.

use serde::Deserialize;

use super::ec2::VpcAttachment;
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Resource, ResourceType, ec2};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:vpn-gateway");

pub static TYPE: ResourceType = ec2_type::<VpnGateway>(KIND);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VpnGateway {
    vpn_gateway_id: String,
    attachments: Option<Items<VpcAttachment>>,
}

impl Ec2Item for VpnGateway {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeVpnGateways");
    const REPLY: &[&str] = &["vpnGatewaySet"];

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource { vpc: ec2::attached_vpc(self.attachments), ..Resource::named(&self.vpn_gateway_id)? })
    }
}

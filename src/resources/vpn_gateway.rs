//! Virtual private gateways, which settle only reads.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::VpcAttachment;
use super::{Calls, Query, Resource, ResourceType, ec2};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:vpn-gateway");

pub static TYPE: ResourceType = ResourceType::read_only(KIND, &Api::read("ec2", "DescribeVpnGateways"), |session| {
    Box::new(VpnGateways(ec2::connect(session)))
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    vpn_gateway_set: Items<VpnGateway>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VpnGateway {
    vpn_gateway_id: String,
    attachments: Option<Items<VpcAttachment>>,
}

fn resource(gateway: VpnGateway) -> CallResult<Resource> {
    Ok(Resource { vpc: ec2::attached_vpc(gateway.attachments), ..Resource::named(&gateway.vpn_gateway_id)? })
}

struct VpnGateways(Client);

#[async_trait(?Send)]
impl Calls for VpnGateways {
    async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new()).await?;
        Page::of(page.vpn_gateway_set.into_iter().map(resource), None)
    }
}

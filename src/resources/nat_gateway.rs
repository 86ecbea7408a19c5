//! NAT gateways. A deleted one stays listed for about an hour, and its addresses stay allocated.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType, address, network_interface};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::{Billing, Kind};

pub const KIND: Kind = Kind("ec2:nat-gateway");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    not_found: &["NatGatewayNotFound"],
    phase: |gateway| match &*gateway.state {
        "deleted" | "failed" => Phase::Gone,
        "deleting" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..ec2_type::<NatGateway>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NatGateway {
    nat_gateway_id: String,
    vpc_id: Option<String>,
    state: Option<String>,
    nat_gateway_address_set: Option<Items<GatewayAddress>>,
    tag_set: Option<Items<Tag>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GatewayAddress {
    allocation_id: Option<String>,
    network_interface_id: Option<String>,
}

impl Ec2Item for NatGateway {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeNatGateways");
    const REPLY: &[&str] = &["natGatewaySet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("nat-gateway-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteNatGateway"), "NatGatewayId"));

    fn resource(self) -> CallResult<Resource> {
        let addresses = self.nat_gateway_address_set.into_iter().flatten();
        let (allocations, interfaces): (Vec<_>, Vec<_>) =
            addresses.map(|its| (its.allocation_id, its.network_interface_id)).unzip();
        Ok(Resource {
            state: self.state.unwrap_or_else(|| "unknown".into()),
            tags: ec2::tags(self.tag_set),
            vpc: self.vpc_id,
            uses: address::KIND.ids(allocations.into_iter().filter_map(ec2::given)),
            members: network_interface::KIND.ids(interfaces.into_iter().filter_map(ec2::given)),
            ..Resource::named(&self.nat_gateway_id)?
        })
    }
}

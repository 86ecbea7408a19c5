//! NAT gateways. A deleted one stays listed for about an hour, and its addresses stay allocated.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Phase, Query, Resource, ResourceType, address, network_interface};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Billing, Kind};

pub const KIND: Kind = Kind("ec2:nat-gateway");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    billing: Some(Billing::Hourly),
    not_found: &["NatGatewayNotFound"],
    phase: |gateway| match &*gateway.state {
        "deleted" | "failed" => Phase::Gone,
        "deleting" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeNatGateways"),
        &Api::delete("ec2", "DeleteNatGateway"),
        |session| Box::new(NatGateways(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    nat_gateway_set: Items<NatGateway>,
    next_token: Option<String>,
}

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

fn resource(gateway: NatGateway) -> CallResult<Resource> {
    let addresses = gateway.nat_gateway_address_set.unwrap_or_default().item;
    Ok(Resource {
        state: gateway.state.unwrap_or_else(|| "unknown".into()),
        tags: ec2::tags(gateway.tag_set),
        vpc: gateway.vpc_id,
        uses: addresses
            .iter()
            .filter_map(|its| Some(address::KIND.id(ec2::given(its.allocation_id.clone())?)))
            .collect(),
        members: addresses
            .into_iter()
            .filter_map(|its| Some(network_interface::KIND.id(ec2::given(its.network_interface_id)?)))
            .collect(),
        ..Resource::named(&gateway.nat_gateway_id)?
    })
}

struct NatGateways(Client);

#[async_trait(?Send)]
impl Calls for NatGateways {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "nat-gateway-id", token)).await?;
        Page::of(page.nat_gateway_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("NatGatewayId", Resource::only_id(batch)?)).await
    }
}

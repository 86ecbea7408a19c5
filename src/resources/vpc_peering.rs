//! Peering connections, which settle only reads.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Phase, Query, Resource, ResourceType, ec2, vpc};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:vpc-peering-connection");

pub static TYPE: ResourceType = ResourceType {
    phase: |peering| {
        if matches!(&*peering.state, "deleted" | "rejected" | "failed" | "expired") {
            Phase::Gone
        } else {
            Phase::Ready
        }
    },
    ..ResourceType::read_only(KIND, &Api::read("ec2", "DescribeVpcPeeringConnections"), |session| {
        Box::new(Peerings(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    vpc_peering_connection_set: Items<Peering>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Peering {
    vpc_peering_connection_id: String,
    status: Option<Status>,
    requester_vpc_info: Option<Side>,
    accepter_vpc_info: Option<Side>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    code: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Side {
    vpc_id: Option<String>,
}

fn resource(peering: Peering) -> CallResult<Resource> {
    let sides = [peering.requester_vpc_info, peering.accepter_vpc_info];
    Ok(Resource {
        state: peering.status.and_then(|status| status.code).unwrap_or_else(|| "unknown".into()),
        uses: sides.into_iter().filter_map(|side| Some(vpc::KIND.id(side?.vpc_id?))).collect(),
        ..Resource::named(&peering.vpc_peering_connection_id)?
    })
}

struct Peerings(Client);

#[async_trait(?Send)]
impl Calls for Peerings {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("NextToken", token)).await?;
        Page::of(page.vpc_peering_connection_set.into_iter().map(resource), page.next_token.as_deref())
    }
}

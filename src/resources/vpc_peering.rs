//! Peering connections, which settle only reads.

use serde::Deserialize;

use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType, vpc};
use crate::engine::{Api, CallResult};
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
    ..ec2_type::<Peering>(KIND)
};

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

impl Ec2Item for Peering {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeVpcPeeringConnections");
    const REPLY: &[&str] = &["vpcPeeringConnectionSet", "nextToken"];

    fn resource(self) -> CallResult<Resource> {
        let sides = [self.requester_vpc_info, self.accepter_vpc_info];
        Ok(Resource {
            state: self.status.and_then(|status| status.code).unwrap_or_else(|| "unknown".into()),
            uses: sides.into_iter().filter_map(|side| Some(vpc::KIND.id(side?.vpc_id?))).collect(),
            ..Resource::named(&self.vpc_peering_connection_id)?
        })
    }
}

//! VPCs.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Facts, Resource, ResourceType};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:vpc");

pub static TYPE: ResourceType =
    ResourceType { not_found: &["InvalidVpcID.NotFound"], busy: &["DependencyViolation"], ..ec2_type::<Vpc>(KIND) };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vpc {
    vpc_id: String,
    owner_id: Option<String>,
    is_default: Option<bool>,
    tag_set: Option<Items<Tag>>,
}

impl Ec2Item for Vpc {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeVpcs");
    const REPLY: &[&str] = &["vpcSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("vpc-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteVpc"), "VpcId"));

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource {
            tags: ec2::tags(self.tag_set),
            vpc: Some(self.vpc_id.clone()),
            facts: Facts::Network { account: self.owner_id, is_default: self.is_default == Some(true) },
            ..Resource::named(&self.vpc_id)?
        })
    }
}

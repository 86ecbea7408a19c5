//! Subnets.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Resource, ResourceType};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:subnet");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidSubnetID.NotFound"],
    busy: &["DependencyViolation"],
    ..ec2_type::<Subnet>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subnet {
    subnet_id: String,
    vpc_id: Option<String>,
    tag_set: Option<Items<Tag>>,
}

impl Ec2Item for Subnet {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeSubnets");
    const REPLY: &[&str] = &["subnetSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("subnet-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteSubnet"), "SubnetId"));

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource { tags: ec2::tags(self.tag_set), vpc: self.vpc_id, ..Resource::named(&self.subnet_id)? })
    }
}

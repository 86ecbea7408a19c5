//! Network ACLs, whose associations go with their subnets.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Facts, Resource, ResourceType, subnet};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:network-acl");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidNetworkAclID.NotFound"],
    busy: &["DependencyViolation"],
    ..ec2_type::<NetworkAcl>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkAcl {
    network_acl_id: String,
    vpc_id: Option<String>,
    default: Option<bool>,
    association_set: Option<Items<Association>>,
    tag_set: Option<Items<Tag>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    subnet_id: Option<String>,
}

impl Ec2Item for NetworkAcl {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeNetworkAcls");
    const REPLY: &[&str] = &["networkAclSet", "nextToken"];
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteNetworkAcl"), "NetworkAclId"));

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource {
            tags: ec2::tags(self.tag_set),
            vpc: self.vpc_id,
            used_by: subnet::KIND.ids(self.association_set.into_iter().flatten().filter_map(|its| its.subnet_id)),
            facts: Facts::Network { account: None, is_default: self.default == Some(true) },
            ..Resource::named(&self.network_acl_id)?
        })
    }
}

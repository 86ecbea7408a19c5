//! A cluster's VPC and its network, which go whole or not at all.

mod census;
mod claims;
mod owner;
mod vouching;

pub use owner::{Holder, Network};
pub use vouching::{Checked, check_vpc};

use crate::engine::Api;
use crate::model::Kind;
use crate::resources::ec2::CREATE_TAGS;
use crate::resources::stack_contents::HOLDERS;
use crate::resources::{ResourceType, cluster, stack};

/// The hook, before the cluster's security groups, at which the network lets go of them.
pub const RELEASE_GROUPS: Kind = Kind("ec2:release-groups");

/// What is deleted.
pub fn types() -> impl Iterator<Item = &'static ResourceType> {
    claims::STAGES.iter().filter_map(|stage| stage.of).filter(|of| of.kind != stack::KIND)
}

pub fn calls() -> Vec<&'static Api> {
    let searches = census::USERS.iter().map(|of| of.list).chain([
        &cluster::LIST_CLUSTERS,
        HOLDERS.list,
        stack::TYPE.list,
        &CREATE_TAGS,
    ]);
    types().flat_map(ResourceType::apis).chain(searches).collect()
}

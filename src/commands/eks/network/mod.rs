//! A cluster's VPC and its network, which go whole or not at all.

mod census;
mod claims;
mod occupancy;
mod owner;
mod vouching;

pub use claims::types;
pub use owner::{Holder, Network};
pub use vouching::{Checked, check_vpc};

use crate::engine::Api;
use crate::resources::ec2::CREATE_TAGS;
use crate::resources::stack_contents::HOLDERS;
use crate::resources::{ResourceType, cluster, stack};

pub fn calls() -> Vec<&'static Api> {
    let searches = census::USERS.iter().map(|of| of.list).chain([
        &cluster::LIST_CLUSTERS,
        HOLDERS.list,
        stack::TYPE.list,
        &CREATE_TAGS,
    ]);
    types().flat_map(ResourceType::apis).chain(searches).collect()
}

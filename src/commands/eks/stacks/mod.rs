//! The CloudFormation stacks that eksctl made for a cluster.

pub mod holders;
mod owner;
mod search;
mod survey;
mod warning;

pub use owner::StackOwner;
pub use search::{NAME_TAGS, StackSearch, is_eksctls};
pub use survey::Survey;
pub use warning::warning;

use crate::aws::identity::DESCRIBE_REGIONS;
use crate::engine::Api;
use crate::resources::stack_contents::{IMPORTERS, RESOURCES};
use crate::resources::{cluster, stack};

pub fn calls() -> Vec<&'static Api> {
    stack::TYPE
        .apis()
        .chain([RESOURCES.list, IMPORTERS.list, stack::DELETED.list, &cluster::LIST_CLUSTERS, &DESCRIBE_REGIONS])
        .collect()
}

//! The CloudFormation stacks that eksctl made for a cluster.

mod owner;
mod search;
mod warning;

pub use owner::StackOwner;
pub use search::{Attempts, StackSearch, is_eksctls};
pub use warning::warning;

use crate::engine::Api;
use crate::resources::stack;
use crate::resources::stack_contents::{IMPORTERS, RESOURCES};

pub fn calls() -> Vec<&'static Api> {
    stack::TYPE.apis().chain([RESOURCES.list, IMPORTERS.list]).collect()
}

//! Which stack holds a resource. CloudFormation also answers for a deleted stack, and leaves its tags on what it retains.

use crate::engine::Stop;
use crate::resources::stack_contents::HOLDERS;
use crate::resources::{Query, stack};
use crate::teardown::Finder;

/// The name of the stack with this ARN, unless it has been deleted.
pub async fn if_standing(finder: &Finder, id: &str) -> Result<Option<String>, Stop> {
    let mut stacks = finder.search(&stack::TYPE, &Query::Ids(vec![id.into()]), &[]).await?.into_iter();
    let stack = stacks.find(|stack| stack.id == id || stack.label == id);
    Ok(stack.filter(|stack| !stack::TYPE.is_gone(stack)).map(|stack| stack.label))
}

/// The name of a standing stack that holds it.
pub async fn holder_of(finder: &Finder, physical_id: &str) -> Result<Option<String>, Stop> {
    for holder in finder.search(&HOLDERS, &Query::Named(physical_id.into()), &[]).await? {
        if let Some(name) = if_standing(finder, &holder.id).await? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

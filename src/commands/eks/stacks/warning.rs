//! What a teardown without `--delete-stacks` says of the stack that made the cluster.

use super::search::NAME_TAGS;
use crate::resources::Resource;

const STACK: &str = "aws:cloudformation:stack-name";

/// `parts` are the ARNs of the stacks that made its node groups. CDK makes the cluster itself without the stack's tags.
pub fn warning<'a>(cluster: &'a Resource, mut parts: impl Iterator<Item = &'a str>) -> Option<String> {
    if NAME_TAGS.iter().any(|key| cluster.tag(key).is_some()) {
        let stack = cluster.tag(STACK).map_or_else(|| format!("eksctl-{}-cluster", cluster.id), String::from);
        return Some(format!(
            "The CloudFormation stack {stack} stays, and blocks reuse of the name. --delete-stacks deletes eksctl's stacks, with all that they hold."
        ));
    }
    let stack = cluster.tag(STACK).or(parts.find_map(|id| id.split('/').nth(1)))?;
    Some(format!(
        "The CloudFormation stack {stack} made this cluster or a part of it, and stays: settle deletes only eksctl's stacks. \
         Try deleting the stack first, as with cdk destroy, since its deletion may need the cluster."
    ))
}

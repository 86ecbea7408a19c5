//! CloudFormation stacks, which are never deleted, but block the reuse of the cluster's name.

use crate::resources::Resource;

const STACK: &str = "aws:cloudformation:stack-name";
const BY_EKSCTL: [&str; 2] = ["alpha.eksctl.io/cluster-name", "eksctl.cluster.k8s.io/v1alpha1/cluster-name"];

pub fn warning(cluster: &Resource, region: &str) -> Option<String> {
    let by_eksctl = BY_EKSCTL.iter().any(|key| cluster.tag(key).is_some());
    let stack =
        cluster.tag(STACK).map(String::from).or_else(|| by_eksctl.then(|| format!("eksctl-{}-cluster", cluster.id)))?;
    let target = format!("--region {region} --stack-name {}", shlex::try_quote(&stack).ok()?);
    let others = if by_eksctl {
        format!(" eksctl's other stacks (eksctl-{}-nodegroup-*, -addon-*) must go first.", cluster.id)
    } else {
        String::new()
    };
    Some(format!(
        "The CloudFormation stack {stack} stays, and blocks reuse of the name.{others} To delete it, with all else that it holds: \
         aws cloudformation update-termination-protection --no-enable-termination-protection {target} && \
         aws cloudformation delete-stack {target}"
    ))
}

//! Instances, such as Karpenter's. They go once the nodes that its controller may run on are gone.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{
    Phase, Ref, Resource, auto_scaling_group, fargate_profile, instance, instance_profile, nodegroup, security_group,
    volume,
};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    // Only EKS can end an Auto Mode instance. Karpenter's carry the same tag, so the tag does not decide here.
    phase: |_, node, phase| {
        if node.managed && matches!(phase, Phase::Ready) { Phase::Later("EKS to end it".into()) } else { phase }
    },
    // Where Auto Scaling groups may not be searched, only a node shows which one it is in.
    goes_with: |scope, node| scaling_group_of(node).or_else(|| scope.cluster_of(node).filter(|_| node.managed)),
    after: &[nodegroup::NAME, fargate_profile::NAME, auto_scaling_group::NAME],
    depends_on: &[security_group::NAME, instance_profile::NAME, volume::NAME],
    ..OwnershipRule::new(&instance::TYPE, |scope| scope.marked_in_vpc(), claim)
};

fn scaling_group_of(node: &Resource) -> Option<Ref> {
    Some((auto_scaling_group::NAME, node.tag("aws:autoscaling:groupName")?.into()))
}

fn claim(scope: &Scope, node: &Resource) -> Claim {
    let group = scaling_group_of(node).and_then(|group| scope.holder(&group));
    match (scope.claim_in_vpc(node), group.filter(|holder| !holder.on_request)) {
        (Claim::Ours(_), Some(holder)) => Claim::Kept(format!("its Auto Scaling group {} stays", holder.id)),
        (claim, _) => claim,
    }
}

//! Instances, such as Karpenter's. They go once the nodes that its controller may run on are gone.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::model::ResourceId;
use crate::resources::{
    Phase, Resource, auto_scaling_group, fargate_profile, instance, instance_profile, nodegroup, security_group, volume,
};
use crate::teardown::{Claim, Stays};

pub static RULE: OwnershipRule = OwnershipRule {
    // Only EKS can end an Auto Mode instance. Karpenter's carry the same tag, so the tag does not decide here.
    phase: |_, node, phase| {
        if node.managed && matches!(phase, Phase::Ready) { Phase::Later("EKS to end it".into()) } else { phase }
    },
    // Where Auto Scaling groups may not be searched, only a node shows which one it is in.
    goes_with: |scope, node| scaling_group_of(node).or_else(|| scope.cluster_of(node).filter(|_| node.managed)),
    after: &[nodegroup::KIND, fargate_profile::KIND, auto_scaling_group::KIND],
    depends_on: &[security_group::KIND, instance_profile::KIND, volume::KIND],
    ..OwnershipRule::new(&instance::TYPE, |scope| scope.marked_in_vpc(), claim)
};

fn scaling_group_of(node: &Resource) -> Option<ResourceId> {
    Some(auto_scaling_group::KIND.id(node.tag("aws:autoscaling:groupName")?))
}

fn claim(scope: &Scope, node: &Resource) -> Claim {
    let group = scaling_group_of(node).and_then(|group| scope.dependencies.holder(&group));
    match (scope.claim_in_vpc(node), group.filter(|holder| holder.stays == Stays::ByRule)) {
        (Claim::Ours(_), Some(holder)) => Claim::Kept(format!("its Auto Scaling group {} stays", holder.id)),
        (claim, _) => claim,
    }
}

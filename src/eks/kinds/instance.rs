//! Instances, such as Karpenter's. They go once the nodes that its controller may run on are gone.

use super::{Kind, fargate_profile, instance_profile, nodegroup, scaling_group, volume};
use crate::eks::scope::Scope;
use crate::sweep::ec2::{group, instance};
use crate::sweep::{Claim, Phase, Resource};

pub static KIND: Kind = Kind {
    // Only EKS can end an Auto Mode instance. Karpenter's carry the same tag, so the tag does not decide here.
    phase: |_, node, phase| {
        if node.managed && matches!(phase, Phase::Ready) { Phase::Later("EKS to end it".into()) } else { phase }
    },
    after: &[nodegroup::NAME, fargate_profile::NAME, scaling_group::NAME],
    depends_on: &[group::NAME, instance_profile::NAME, volume::NAME],
    ..Kind::new(&instance::TYPE, |scope| scope.marked_in_vpc(), claim)
};

fn claim(scope: &Scope, node: &Resource) -> Claim {
    let group =
        node.tag("aws:autoscaling:groupName").and_then(|name| scope.holder(&(scaling_group::NAME, name.into())));
    match (scope.claim_in_vpc(node), group.filter(|holder| !holder.on_request)) {
        (Claim::Ours(_), Some(holder)) => Claim::Kept(format!("its Auto Scaling group {} stays", holder.id)),
        (claim, _) => claim,
    }
}

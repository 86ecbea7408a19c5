//! Network interfaces, once they are detached. One that is left makes EKS abandon the cluster's security group.

use super::{Kind, classic_balancer, target_group};
use crate::eks::scope::Scope;
use crate::sweep::ec2::{group, interface};
use crate::sweep::{Claim, Phase, Query, Resource};

pub static KIND: Kind = Kind {
    phase: |scope, interface, phase| {
        let is_needed = is_control_plane(scope, interface) && !scope.cluster_gone;
        if is_needed { Phase::Later("the control plane to go".into()) } else { scope.left_to_eks(interface, phase) }
    },
    after: &[classic_balancer::NAME, target_group::NAME],
    depends_on: &[group::NAME],
    ..Kind::new(&interface::TYPE, |scope| Some(Query::InVpcs(scope.vpcs.clone())), claim)
};

fn is_control_plane(scope: &Scope, interface: &Resource) -> bool {
    interface.label.strip_prefix("Amazon EKS ") == Some(scope.name)
}

pub fn claim(scope: &Scope, interface: &Resource) -> Claim {
    match scope.claim_in_vpc(interface) {
        _ if interface.ephemeral => Claim::Foreign,
        Claim::Foreign if is_control_plane(scope, interface) => {
            scope.within_vpc(interface, Claim::Ours(format!("described as {:?}", interface.label)))
        }
        Claim::Ours(_) if interface.used_by.iter().any(|user| !scope.going.contains(user)) => {
            Claim::Kept("attached to an instance that is not the cluster's".into())
        }
        claim => claim,
    }
}

//! Network interfaces, once they are detached. One that is left makes EKS abandon the cluster's security group.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{
    Phase, Query, Resource, classic_load_balancer, instance, network_interface, security_group, target_group,
};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    phase: |scope, interface, phase| {
        let is_needed = is_control_plane(scope, interface) && !scope.cluster_gone;
        if is_needed { Phase::Later("the control plane to go".into()) } else { scope.left_to_eks(interface, phase) }
    },
    serves_kept,
    after: &[classic_load_balancer::KIND, target_group::KIND],
    depends_on: &[security_group::KIND],
    ..OwnershipRule::new(&network_interface::TYPE, |scope| Some(Query::In(scope.within.clone())), claim)
};

fn is_control_plane(scope: &Scope, interface: &Resource) -> bool {
    interface.label.strip_prefix("Amazon EKS ") == Some(scope.name)
}

/// A pod's interface does not say which node it is on.
fn serves_kept(scope: &Scope, interface: &Resource) -> Option<&'static str> {
    let is_attached_unseen = interface.state != "available" && interface.used_by.is_empty();
    let may_have_user = scope.keeps_cluster() || (scope.keeps(instance::KIND) && !interface.managed);
    (is_attached_unseen && may_have_user).then_some("a node or a pod that stays may be using it")
}

pub fn claim(scope: &Scope, interface: &Resource) -> Claim {
    let is_foreign = |user| !scope.dependencies.going.contains(user) && !scope.dependencies.stays_on_request(user);
    match scope.claim_in_vpc(interface) {
        _ if interface.ephemeral => Claim::Foreign,
        Claim::Foreign if is_control_plane(scope, interface) => {
            scope.within_vpc(interface, Claim::Ours(format!("described as {:?}", interface.label)))
        }
        Claim::Ours(_) if interface.used_by.iter().any(is_foreign) => {
            Claim::Kept("attached to an instance that is not the cluster's".into())
        }
        claim => claim,
    }
}

//! Security groups. They go last, as everything else may use them and they carry the `settle:teardown` tag.

use super::{OwnershipRule, Round, interfaces};
use crate::commands::eks::scope::Scope;
use crate::model::Code;
use crate::resources::network_interface::describe;
use crate::resources::{
    Phase, Resource, auto_scaling_group, fargate_profile, network_interface, security_group, security_group_rule,
};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    phase: |scope, group, _| phase(scope, &group.id),
    group_in_question: Some(|scope, group| claim(scope, group).is_ours().then(|| group.id.clone())),
    serves_kept: |scope, _| {
        scope
            .dependencies
            .stays_on_request(&auto_scaling_group::unseen_groups())
            .then_some("an empty Auto Scaling group stays, and may launch into it")
    },
    round: Round::Groups,
    after: &[security_group_rule::KIND],
    ..OwnershipRule::new(&security_group::TYPE, |scope| scope.marked_in_vpc(), claim)
};

fn claim(scope: &Scope, group: &Resource) -> Claim {
    match scope.claim_in_vpc(group) {
        Claim::Ours(_) if group.label == "default" => Claim::Kept("a VPC's default group cannot be deleted".into()),
        claim => claim,
    }
}

/// Ready only once nothing is attached to the group.
pub fn phase(scope: &Scope, id: &str) -> Phase {
    let own = security_group::KIND.id(id);
    let users = || scope.around.interfaces.iter().filter(|interface| interface.uses.contains(&own));
    let foreign = scope.dependencies.holder(&own).map(|holder| holder.id.clone()).filter(|holder| holder != id);
    if let Some(user) = foreign.as_ref().filter(|user| scope.around.of_siblings.has(user)) {
        return Phase::Later(format!("{user} to go with its own cluster"));
    }
    if let Some(user) = foreign.or_else(|| users().find(|user| is_foreign(scope, user)).map(describe)) {
        let message = format!("The group is still used by {user}, which is not the cluster's.");
        return Phase::stuck(Code::GroupInUse, message, "Take the group off it, or delete it, then run it again.");
    }
    users().next().map_or(Phase::Ready, |user| Phase::Later(format!("{} to let go of it", describe(user))))
}

/// Whether the interface will outlast the teardown. When in doubt it is waited for.
fn is_foreign(scope: &Scope, user: &Resource) -> bool {
    if scope.goes_with_network(user) || scope.around.of_siblings.has(&user.id) {
        return false;
    }
    if let Some(instance) = user.used_by.first() {
        return !scope.dependencies.going.contains(instance) && !scope.around.of_siblings.going.contains(instance);
    }
    // A load balancer's interfaces outlive it for a while. One that stays is known from its own listing.
    let is_balancer = user.label.starts_with("ELB ");
    let label = user.label.to_lowercase();
    let may_be_pod = (label.is_empty() || label.contains("fargate") || label.contains("eks"))
        && !scope.cluster_gone
        && user.state != "available"
        && scope.dependencies.going.iter().any(|it| it.kind == fargate_profile::KIND);
    let is_to_go = matches!(interfaces::claim(scope, user), Claim::Ours(_))
        && scope.dependencies.keeping(&network_interface::KIND.id(&user.id)).is_none();
    !(is_balancer || may_be_pod || user.state == "detaching" || is_to_go)
}

//! Auto Scaling groups.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{
    Query, Resource, auto_scaling_group, capability, classic_load_balancer, instance, launch_template, target_group,
};
use crate::teardown::Claim;

/// All are listed, since a foreign group may hold marked instances.
pub static RULE: OwnershipRule = OwnershipRule {
    is_candidate: |scope, group| scope.is_marked(group),
    after: &[capability::KIND],
    depends_on: &[instance::KIND, launch_template::KIND, classic_load_balancer::KIND, target_group::KIND],
    ..OwnershipRule::new(&auto_scaling_group::TYPE, |_| Some(Query::All), claim)
};

fn claim(scope: &Scope, group: &Resource) -> Claim {
    if scope.is_marked(group) && group.vpc.is_none() && !scope.may_hold(group) {
        return Claim::Kept("tagged for the cluster, but no subnet shows its VPC".into());
    }
    scope.claim_in_vpc(group)
}

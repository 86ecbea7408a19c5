//! Rules in other groups that name one of the cluster's. Each is revoked only once nothing is attached to that group.

use super::{OwnershipRule, groups};
use crate::commands::eks::scope::Scope;
use crate::commands::eks::teardown::Round;
use crate::resources::{Phase, Query, Resource, security_group, security_group_rule};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    phase: |scope, rule, phase| owned_group(scope, rule).map_or(phase, |group| groups::phase(scope, &group)),
    group_in_question: Some(owned_group),
    round: Round::Groups,
    ..OwnershipRule::new(&security_group_rule::TYPE, query, claim)
};

fn query(scope: &Scope) -> Option<Query> {
    (!scope.vpcs.is_empty() && !scope.keeps(security_group::NAME)).then(|| Query::InVpcs(scope.vpcs.clone()))
}

fn owned_group(scope: &Scope, rule: &Resource) -> Option<String> {
    rule.rules
        .first()
        .map(|rule| rule.names.clone())
        .filter(|named| scope.going.contains(&(security_group::NAME, named.clone())))
}

fn claim(scope: &Scope, rule: &Resource) -> Claim {
    match owned_group(scope, rule) {
        None => Claim::Foreign,
        Some(group) if matches!(groups::phase(scope, &group), Phase::Stuck(_)) => {
            Claim::Kept(format!("{group} is still in use"))
        }
        Some(group) => Claim::Ours(format!("it names {group}")),
    }
}

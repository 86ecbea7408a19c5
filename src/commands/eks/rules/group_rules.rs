//! Rules in other groups that name one of the cluster's. Each is revoked only once nothing is attached to that group.

use super::{OwnershipRule, Round, groups};
use crate::commands::eks::scope::Scope;
use crate::resources::{Phase, Query, Resource, security_group, security_group_rule};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    phase: |scope, rule, phase| owned_group(scope, rule).map_or(phase, |group| groups::phase(scope, &group)),
    group_in_question: Some(owned_group),
    round: Round::Groups,
    ..OwnershipRule::new(&security_group_rule::TYPE, query, claim)
};

fn query(scope: &Scope) -> Option<Query> {
    let may_name_ours = scope.knows_vpc() && !scope.keeps(security_group::KIND);
    (may_name_ours || scope.has_planned(security_group_rule::KIND)).then(|| Query::In(scope.within.clone()))
}

fn owned_group(scope: &Scope, rule: &Resource) -> Option<String> {
    rule.rules
        .first()
        .map(|rule| rule.names.clone())
        .filter(|named| scope.dependencies.going.contains(&security_group::KIND.id(named)))
}

fn claim(scope: &Scope, rule: &Resource) -> Claim {
    match owned_group(scope, rule) {
        None => Claim::Foreign,
        Some(group) if matches!(groups::phase(scope, &group), Phase::Stuck(_)) => {
            Claim::Kept(format!("{group} is still in use"))
        }
        Some(group) => {
            let holder = rule.rules.first().map_or(String::new(), |rule| format!("in {}, ", rule.holder));
            Claim::Ours(format!("{holder}it refers to {group}"))
        }
    }
}

//! The kinds of resource that a cluster owns. Each file says how to find one, whether it is ours, and when it goes.

pub(super) mod control_plane;
mod group_rules;
mod groups;
mod interfaces;
mod issuer;
mod logs;
mod nodes;
mod profiles;
mod rule;
mod scaling;
#[cfg(test)]
mod tests;
pub(super) mod volumes;

pub(super) use rule::{OwnershipRule, Round};

use crate::model::Kind;
use crate::resources::{
    Query, ResourceType, auto_scaling_group, capability, classic_load_balancer, cluster, fargate_profile, instance,
    launch_template, load_balancer, nodegroup, security_group, security_group_rule, target_group,
};
use crate::teardown::{Claim, Role, Stage};

/// What EKS lists under the cluster.
const fn child(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule::new(of, |scope| scope.children(), |_, _| Claim::Ours("EKS lists it under the cluster".into()))
}

/// No listing filters by tag, so tags are read for all in the VPC. They go once no controller can make them anew.
const fn load_balancing(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule {
        is_candidate: |scope, resource| scope.may_hold(resource),
        goes_with: |scope, resource| scope.cluster_of(resource).filter(|_| scope.is_by_auto_mode(resource)),
        after: &[instance::KIND],
        ..OwnershipRule::new(of, |_| Some(Query::All), |scope, resource| scope.claim_in_vpc(resource))
    }
}

/// What has no VPC, and so is the cluster's by its mark and its age.
const fn marked(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule::new(of, |scope| scope.marked_anywhere(), |scope, resource| scope.claim_by_age(resource))
}

/// What controllers run on. Kubernetes objects and DNS records go before these, and after the GitOps capabilities that
/// would make them anew.
pub(super) const NODES: &[Kind] = &[nodegroup::KIND, fargate_profile::KIND, auto_scaling_group::KIND];

/// Whatever may use another comes before it, since a resource that stays keeps what it uses.
pub(super) static ALL: &[&OwnershipRule] = &[
    &child(&capability::TYPE),
    &OwnershipRule {
        after: &[capability::KIND],
        depends_on: &[auto_scaling_group::KIND, cluster::KIND],
        ..child(&nodegroup::TYPE)
    },
    &OwnershipRule { after: &[capability::KIND], depends_on: &[cluster::KIND], ..child(&fargate_profile::TYPE) },
    &scaling::RULE,
    &nodes::RULE,
    &OwnershipRule { after: &[instance::KIND], ..marked(&launch_template::TYPE) },
    &profiles::RULE,
    &OwnershipRule { depends_on: &[security_group::KIND], ..load_balancing(&classic_load_balancer::TYPE) },
    &OwnershipRule {
        claim: |scope, balancer| match (scope.claim_in_vpc(balancer), scope.around.foreign_targets.get(&balancer.id)) {
            (Claim::Ours(_), Some(group)) => Claim::Kept(format!("it forwards to {group}, which is not the cluster's")),
            (claim, _) => claim,
        },
        depends_on: &[security_group::KIND, target_group::KIND],
        ..load_balancing(&load_balancer::TYPE)
    },
    &OwnershipRule { after: &[load_balancer::KIND], ..load_balancing(&target_group::TYPE) },
    &interfaces::RULE,
    &volumes::RULE,
    &logs::RULE,
    &issuer::RULE,
    &control_plane::RULE,
    &groups::RULE,
    &group_rules::RULE,
];

pub(super) fn of_kind(kind: Kind) -> Option<&'static OwnershipRule> {
    ALL.iter().copied().find(|rule| rule.of.kind == kind)
}

pub fn types() -> impl Iterator<Item = &'static ResourceType> {
    ALL.iter().map(|rule| rule.of)
}

/// Everything that `--keep` can name. Rules go with the groups that they name, and Kubernetes objects with the cluster.
pub fn keepable() -> impl Iterator<Item = Kind> {
    types().map(|of| of.kind).filter(|kind| *kind != security_group_rule::KIND)
}

pub(super) fn stages() -> Vec<Stage> {
    let stage = |rule: &&OwnershipRule| Stage {
        after: rule.after,
        needs_gone: rule.needs_gone,
        role: if rule.of.kind == cluster::KIND { Role::Parent } else { Role::Ordinary },
        ..Stage::remove(rule.of, rule.round as u8)
    };
    ALL.iter().map(stage).collect()
}

pub(super) fn needed_by(rule: &OwnershipRule) -> Vec<Kind> {
    let further = rule.depends_on.iter().filter_map(|&kind| of_kind(kind)).flat_map(needed_by);
    rule.depends_on.iter().copied().chain(further).collect()
}

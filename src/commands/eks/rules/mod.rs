//! The kinds of resource that a cluster owns. Each file says how to find one, whether it is ours, and when it goes.

pub mod control_plane;
mod group_rules;
mod groups;
mod interfaces;
mod issuer;
mod logs;
mod nodes;
mod profiles;
mod scaling;
mod volumes;

use super::kubernetes;
use super::scope::Scope;
use super::teardown::Round;
use crate::resources::{
    Phase, Query, Ref, Resource, ResourceType, auto_scaling_group, capability, classic_load_balancer, cluster,
    fargate_profile, instance, launch_template, load_balancer, nodegroup, security_group, security_group_rule,
    target_group,
};
use crate::teardown::Claim;

pub struct OwnershipRule {
    pub of: &'static ResourceType,
    /// Nothing if there can be none.
    pub(super) query: fn(&Scope) -> Option<Query>,
    /// Whether one is worth the call for its details.
    pub(super) is_candidate: fn(&Scope, &Resource) -> bool,
    pub(super) claim: fn(&Scope, &Resource) -> Claim,
    /// Why one of the cluster's must stay for the sake of something that is kept, where no link between them shows it.
    pub(super) serves_kept: fn(&Scope, &Resource) -> Option<&'static str>,
    /// What would take one along, where that thing's own description does not say so.
    pub(super) goes_with: fn(&Scope, &Resource) -> Option<Ref>,
    /// May hold back one that would be ready by its own state.
    pub(super) phase: fn(&Scope, &Resource, Phase) -> Phase,
    /// The security group whose users must be known to judge one.
    pub(super) group_in_question: Option<fn(&Scope, &Resource) -> Option<String>>,
    pub(super) round: Round,
    /// The steps that must have done what they can first.
    pub after: &'static [&'static str],
    /// The kinds of which nothing may be left.
    pub(super) needs_gone: &'static [&'static str],
    /// The kinds that stay whole if this one is kept and cannot be searched.
    pub(super) depends_on: &'static [&'static str],
}

impl OwnershipRule {
    const fn new(
        of: &'static ResourceType,
        query: fn(&Scope) -> Option<Query>,
        claim: fn(&Scope, &Resource) -> Claim,
    ) -> Self {
        Self {
            of,
            query,
            is_candidate: |_, _| true,
            claim,
            serves_kept: |_, _| None,
            goes_with: |_, _| None,
            phase: |scope, resource, phase| scope.left_to_eks(resource, phase),
            group_in_question: None,
            round: Round::Main,
            after: &[],
            needs_gone: &[],
            depends_on: &[],
        }
    }
}

/// What EKS lists under the cluster.
const fn child(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule::new(of, |scope| scope.children(), |_, _| Claim::Ours("EKS lists it under the cluster".into()))
}

/// No listing filters by tag, so tags are read for all in the VPC. They go once no controller can make them anew.
const fn load_balancing(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule {
        is_candidate: |scope, resource| scope.may_hold(resource),
        goes_with: |scope, resource| scope.cluster_of(resource).filter(|_| scope.is_by_auto_mode(resource)),
        after: &[instance::NAME],
        ..OwnershipRule::new(of, |_| Some(Query::All), |scope, resource| scope.claim_in_vpc(resource))
    }
}

/// What has no VPC, and so is the cluster's by its mark and its age.
const fn marked(of: &'static ResourceType) -> OwnershipRule {
    OwnershipRule::new(of, |scope| scope.marked_anywhere(), |scope, resource| scope.claim_by_age(resource))
}

/// Whatever may use another comes before it, since a resource that stays keeps what it uses.
pub static ALL: &[&OwnershipRule] = &[
    &child(&capability::TYPE),
    &OwnershipRule {
        after: &[kubernetes::STEP],
        depends_on: &[auto_scaling_group::NAME, cluster::NAME],
        ..child(&nodegroup::TYPE)
    },
    &OwnershipRule { after: &[kubernetes::STEP], depends_on: &[cluster::NAME], ..child(&fargate_profile::TYPE) },
    &scaling::RULE,
    &nodes::RULE,
    &OwnershipRule { after: &[instance::NAME], ..marked(&launch_template::TYPE) },
    &profiles::RULE,
    &OwnershipRule { depends_on: &[security_group::NAME], ..load_balancing(&classic_load_balancer::TYPE) },
    &OwnershipRule { depends_on: &[security_group::NAME, target_group::NAME], ..load_balancing(&load_balancer::TYPE) },
    &OwnershipRule { after: &[load_balancer::NAME], ..load_balancing(&target_group::TYPE) },
    &interfaces::RULE,
    &volumes::RULE,
    &logs::RULE,
    &issuer::RULE,
    &control_plane::RULE,
    &groups::RULE,
    &group_rules::RULE,
];

pub fn named(name: &str) -> Option<&'static OwnershipRule> {
    ALL.iter().copied().find(|kind| kind.of.name == name)
}

/// Everything that `--keep` can name. Rules go with the groups that they name, and Kubernetes objects with the cluster.
pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|kind| kind.of.name).filter(|name| *name != security_group_rule::NAME)
}

/// A round's steps, each listed later than those it comes after.
pub(super) fn steps(round: Round) -> Vec<(&'static str, &'static [&'static str])> {
    let mut steps: Vec<_> =
        ALL.iter().filter(|kind| kind.round == round).map(|kind| (kind.of.name, kind.after)).collect();
    match round {
        // GitOps capabilities would make the deleted objects anew.
        Round::Main => steps.insert(1, (kubernetes::STEP, &[capability::NAME])),
        Round::Groups => steps.reverse(),
    }
    steps
}

pub(super) fn needed_by(kind: &OwnershipRule) -> Vec<&'static str> {
    let further = kind.depends_on.iter().filter_map(|name| named(name)).flat_map(needed_by);
    kind.depends_on.iter().copied().chain(further).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_comes_after_steps_of_its_own_round() {
        for steps in [Round::Main, Round::Groups].map(steps) {
            for (index, (step, after)) in steps.iter().enumerate() {
                assert!(after.iter().all(|earlier| steps[..index].iter().any(|(name, _)| name == earlier)), "{step}");
            }
        }
    }
}

//! How to find one kind of a cluster's resources, whether one is ours, and when it goes.

use crate::commands::eks::scope::Scope;
use crate::model::{Kind, ResourceId};
use crate::resources::{Phase, Query, Resource, ResourceType};
use crate::teardown::Claim;

/// The rounds of a cluster's teardown, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Main,
    /// The security groups carry the `settle:teardown` tag, so they go once a search shows all else of the cluster gone.
    Groups,
    /// A stack that fails to go may still need the network.
    Stacks,
    /// The first of several.
    Network,
}

pub struct OwnershipRule {
    pub of: &'static ResourceType,
    /// Nothing if there can be none.
    pub query: fn(&Scope) -> Option<Query>,
    /// Whether one is worth the call for its details.
    pub is_candidate: fn(&Scope, &Resource) -> bool,
    pub claim: fn(&Scope, &Resource) -> Claim,
    /// Why one of the cluster's must stay for the sake of something that is kept, where no link between them shows it.
    pub serves_kept: fn(&Scope, &Resource) -> Option<&'static str>,
    /// What would take one along, where that thing's own description does not say so.
    pub goes_with: fn(&Scope, &Resource) -> Option<ResourceId>,
    /// May hold back one that would be ready by its own state.
    pub phase: fn(&Scope, &Resource, Phase) -> Phase,
    /// The security group whose users must be known to judge one.
    pub group_in_question: Option<fn(&Scope, &Resource) -> Option<String>>,
    pub round: Round,
    /// The steps that must have done what they can first.
    pub after: &'static [Kind],
    /// The kinds of which nothing may be left.
    pub needs_gone: &'static [Kind],
    /// The kinds that stay whole if this one is kept and cannot be searched.
    pub depends_on: &'static [Kind],
}

impl OwnershipRule {
    pub const fn new(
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

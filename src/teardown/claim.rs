//! An owner's verdict on one resource.

use crate::model::{Problem, Ref};
use crate::resources::{Phase, Resource};

/// Whose a resource is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// With why it counts as ours.
    Ours(String),
    /// It looks like ours, and is left for this reason.
    Kept(String),
    /// It is ours, but nobody has agreed to its deletion.
    NotInPlan,
    Foreign,
}

pub struct Found {
    pub resource: Resource,
    pub claim: Claim,
    pub phase: Phase,
}

pub fn blocked_by((kind, id): &Ref) -> Problem {
    Problem::failed("Blocked", format!("It was not deleted, because of {kind} {id}."), "Mend that, then run it again.")
        .retryable()
}

pub fn protected() -> Problem {
    Problem::failed(
        "DeletionProtected",
        "It has deletion protection.",
        "Pass --disable-protection to lift the protection and delete it.",
    )
}

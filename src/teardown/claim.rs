//! What an owner makes of a look: whose each resource is, and what else its row must say.

use jiff::Timestamp;

use crate::model::{Changed, Code, Kind, Problem, ResourceId};
use crate::resources::{Phase, Resource, ResourceType};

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

impl Claim {
    pub fn is_ours(&self) -> bool {
        matches!(self, Self::Ours(_))
    }
}

pub struct Found {
    pub resource: Resource,
    pub claim: Claim,
    pub phase: Phase,
}

impl Found {
    pub fn is_to_go(&self) -> bool {
        self.claim.is_ours() && !matches!(self.phase, Phase::Gone)
    }
}

/// What holds for one resource besides its claim. It gets a row if it has none.
pub enum Ruling {
    /// It is a target, whether or not a search shows it.
    Expect,
    /// Its state, where no whole search has come to an end.
    Seen(String),
    /// It is not there, and this is its state if it has one.
    Gone(Option<&'static str>),
    /// When it was made, if no look has shown that.
    Created(Timestamp),
    Keep(&'static str),
    /// It may not be deleted. A run that only waits goes on waiting for it.
    Refuse(Problem),
    Fail(Problem),
    Warn(Code, String),
    Why(Option<String>),
    /// What a write whose reply was lost has proved to have done.
    Effect(Changed),
    /// It has proved to be no target.
    Withdraw,
}

#[derive(Default)]
pub struct Findings {
    /// Each is a whole search for one type: what it does not show is gone.
    pub searches: Vec<(&'static ResourceType, Vec<Found>)>,
    /// They take effect after the searches, in order.
    pub rulings: Vec<(&'static ResourceType, String, Ruling)>,
    /// Why nothing of any owner is to go. It counts only before the teardown's first write.
    pub spares_all: Option<&'static str>,
}

impl Findings {
    pub fn of(of: &'static ResourceType, found: Vec<Found>) -> Self {
        Self { searches: vec![(of, found)], ..Self::default() }
    }

    pub fn rule(&mut self, of: &'static ResourceType, id: &str, ruling: Ruling) {
        self.rulings.push((of, id.into(), ruling));
    }

    pub fn to_go(&self) -> impl Iterator<Item = (&'static ResourceType, &Found)> {
        let all = self.searches.iter().flat_map(|(of, found)| found.iter().map(|found| (*of, found)));
        all.filter(|(_, found)| found.is_to_go())
    }

    /// Refuses each that is to go and for which `problem` gives one.
    pub fn refuse(&mut self, problem: impl Fn(Kind, &Found) -> Option<Problem>) {
        let refusal = |(of, found): (&'static ResourceType, &Found)| {
            Some((of, found.resource.id.clone(), Ruling::Refuse(problem(of.kind, found)?)))
        };
        let refusals = Vec::from_iter(self.to_go().filter_map(refusal));
        self.rulings.extend(refusals);
    }
}

pub fn blocked_by(cause: &ResourceId) -> Problem {
    Problem::failed(
        Code::Blocked,
        format!("It was not deleted, because of {cause}."),
        "Fix that resource's error, then run it again.",
    )
    .retryable()
}

pub fn protected() -> Problem {
    Problem::failed(
        Code::DeletionProtected,
        "It has deletion protection.",
        "Pass --disable-protection to lift the protection and delete it.",
    )
}

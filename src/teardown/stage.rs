//! When one type of an owner's resources is removed. The stages of all of a teardown's owners make one graph.

use crate::model::Kind;
use crate::resources::ResourceType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// Others of its round wait for its resources to go, and give up if those cannot.
    Parent,
    /// It runs only in a round that another stage needs, and its failure holds nothing back.
    Optional,
}

/// When a stage has done what it can for one resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// A later look confirms the deletion, as looks are dear.
    Accepted,
    /// Or until it has come back after this many deletions.
    Gone(u32),
}

/// The names in it are those of other stages of its round, of any owner. One that the teardown lacks is passed over.
#[derive(Clone, Copy)]
pub struct Stage {
    /// Its type's kind, unless the type has several stages in one round.
    pub name: Kind,
    pub of: &'static ResourceType,
    /// A round starts only once a whole search shows all of the earlier ones gone.
    pub round: u8,
    /// The stages that must have done what they can first.
    pub after: &'static [Kind],
    /// The stages that must wait for this one.
    pub before: &'static [Kind],
    /// The owner's kinds of which nothing may be left.
    pub needs_gone: &'static [Kind],
    /// The stages whose resources decide whose this one's are, and so are searched first.
    pub rests_on: &'static [Kind],
    pub role: Role,
    pub until: Until,
}

impl Stage {
    pub const fn remove(of: &'static ResourceType, round: u8) -> Self {
        Self {
            name: of.kind,
            of,
            round,
            after: &[],
            before: &[],
            needs_gone: &[],
            rests_on: &[],
            role: Role::Ordinary,
            until: Until::Gone(1),
        }
    }

    pub fn follows(&self, other: &Self) -> bool {
        self.round == other.round && (self.after.contains(&other.name) || other.before.contains(&self.name))
    }
}

//! What an owner may read of its teardown and of the run's other ones.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Deletions, Finder, Inventory, Siblings};
use crate::model::Kind;

/// What the owners of one teardown share.
pub(super) struct Shared {
    pub name: String,
    pub finder: Finder,
    /// One for each owner, in the order of their rounds.
    pub inventories: Vec<Inventory>,
    pub siblings: Rc<Siblings>,
    pub stages_run: RefCell<BTreeSet<Kind>>,
}

#[derive(Clone, Copy)]
pub struct Context<'t> {
    pub finder: &'t Finder,
    pub inventory: &'t Inventory,
    shared: &'t Shared,
    index: usize,
}

impl Shared {
    pub fn context(&self, index: usize) -> Context<'_> {
        Context { finder: &self.finder, inventory: &self.inventories[index], shared: self, index }
    }
}

impl<'t> Context<'t> {
    /// Those of every owner, this one's too.
    pub fn inventories(self) -> &'t [Inventory] {
        &self.shared.inventories
    }

    /// That of the owner which the teardown is named after, such as the cluster.
    pub fn principal(self) -> &'t Inventory {
        &self.shared.inventories[0]
    }

    /// Those of the owners whose rounds come after this one's.
    pub fn later(self) -> impl Iterator<Item = &'t Inventory> {
        let last = *self.inventory.rounds.end();
        self.inventories()[self.index..].iter().filter(move |other| *other.rounds.start() > last)
    }

    /// Whether the stage has come to its end in some round.
    pub fn has_run(self, stage: Kind) -> bool {
        self.shared.stages_run.borrow().contains(&stage)
    }

    /// What the owners of this teardown delete.
    pub fn own_deletions(self) -> Deletions {
        self.inventories().iter().fold(Deletions::default(), |all, each| all.with(&each.deletions.borrow()))
    }

    /// What the run's other teardowns delete, or have deleted.
    pub fn others_deletions(self) -> Deletions {
        self.shared.siblings.of_others(&self.shared.name)
    }

    /// What the run's other teardowns are still at work on.
    pub fn others_pending(self) -> Deletions {
        self.shared.siblings.pending(&self.shared.name)
    }
}

//! Every resource that a teardown has met, each with its row in the report.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};

use super::entry::Entry;
use crate::engine::Run;
use crate::model::{Problem, Target};
use crate::resources::{Phase, Ref, Resource, ResourceType};

/// Whose a resource is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// With why it counts as ours.
    Ours(String),
    /// It looks like ours, and is left for this reason.
    Kept(String),
    Foreign,
}

pub struct Found {
    pub resource: Resource,
    pub claim: Claim,
    pub phase: Phase,
}

pub struct Inventory<'a> {
    run: &'a Run,
    region: &'a str,
    owner: &'a str,
    entries: RefCell<BTreeMap<&'static str, BTreeMap<String, Entry>>>,
}

impl<'a> Inventory<'a> {
    pub fn new(run: &'a Run, region: &'a str, owner: &'a str) -> Self {
        Self { run, region, owner, entries: RefCell::default() }
    }

    pub(super) fn entries(&self, name: &'static str) -> RefMut<'_, BTreeMap<String, Entry>> {
        RefMut::map(self.entries.borrow_mut(), |entries| entries.entry(name).or_default())
    }

    /// The resource's row, which is added if there is none.
    pub fn target(&self, of: &'static ResourceType, id: &str) -> Target {
        let add = || {
            let target = self.run.state.add(of.name, id, self.region, of.action);
            target.edit(|row| row.owner = Some(self.owner.into()));
            Entry::new(target)
        };
        self.entries(of.name).entry(id.into()).or_insert_with(add).target.clone()
    }

    /// Takes in a whole search for one type: what it does not show is gone.
    pub fn record(&self, of: &'static ResourceType, found: Vec<Found>) {
        let is_listed = |found: &&Found| found.claim != Claim::Foreign && !matches!(found.phase, Phase::Gone);
        found.iter().filter(is_listed).for_each(|found| drop(self.target(of, &found.resource.id)));
        let mut shown = BTreeSet::new();
        for found in found {
            let id = found.resource.id.clone();
            if let Some(entry) = self.entries(of.name).get_mut(&id) {
                entry.observe(found);
                shown.insert(id);
            }
        }
        for (_, entry) in self.entries(of.name).iter_mut().filter(|(id, _)| !shown.contains(*id)) {
            entry.observe_absence(of, self.run.grace);
        }
    }

    /// The ids of those that are still to go.
    pub fn open(&self, name: &'static str) -> Vec<String> {
        self.entries(name).iter().filter(|(_, entry)| entry.target.is_open()).map(|(id, _)| id.clone()).collect()
    }

    pub fn has_open(&self, name: &'static str) -> bool {
        self.entries(name).values().any(|entry| entry.target.is_open())
    }

    /// Whether one is open that does not wait for something else to happen first.
    pub fn has_due(&self, name: &'static str) -> bool {
        self.entries(name).values().any(|entry| entry.target.is_open() && !matches!(entry.phase, Phase::Later(_)))
    }

    pub fn first_failure(&self, name: &'static str) -> Option<Ref> {
        self.entries(name).iter().find(|(_, entry)| entry.target.has_error()).map(|(id, _)| (name, id.clone()))
    }

    /// Whether AWS has yet to answer a deletion of the resource with a yes, or with "no such thing".
    pub fn awaits_deletion(&self, of: &ResourceType, id: &str) -> bool {
        self.entries(of.name).get(id).is_none_or(|entry| !entry.deletion_answered)
    }

    pub fn has_changed_any(&self) -> bool {
        self.entries.borrow().values().flat_map(BTreeMap::values).any(|entry| entry.target.changed() != Some(false))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.borrow().values().all(BTreeMap::is_empty)
    }

    /// Visits each row that has no outcome yet, with what was last seen of it.
    pub fn for_each_open(&self, mut visit: impl FnMut(&Target, &Resource, &Phase)) {
        let entries = self.entries.borrow();
        let open = entries.values().flat_map(BTreeMap::values).filter(|entry| entry.target.is_open());
        open.for_each(|entry| visit(&entry.target, &entry.resource, &entry.phase));
    }
}

pub fn blocked_by((kind, id): &Ref) -> Problem {
    Problem::failed("Blocked", format!("It was not deleted, because of {kind} {id}."), "Mend that, then run it again.")
        .retryable()
}

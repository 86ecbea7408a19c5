//! Every resource that a teardown has met, each with its row in the report.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::Timestamp;

use super::entry::Entry;
use super::{Claim, Found};
use crate::engine::{Consent, Due, Mode, Part, Permit, Run};
use crate::model::{
    Changed, Evidence, Item, Kind, NOT_IN_PLAN, Problem, Ref, ResourceEvidence, Status, Target, TargetReport,
    not_in_plan,
};
use crate::resources::{Phase, Resource, ResourceType};

pub struct Inventory {
    run: Run,
    pub owner: String,
    /// Where its rows come among those of other owners.
    position: usize,
    entries: RefCell<BTreeMap<Kind, BTreeMap<String, Entry>>>,
    /// What has been agreed to; nothing until the operator has answered.
    part: RefCell<Option<Rc<Part>>>,
}

impl Inventory {
    /// `late` is as in `Owner::late_kinds`.
    pub fn new(run: &Run, owner: &str, position: usize, late: &'static [Kind]) -> Self {
        let inventory = Self {
            run: run.clone(),
            owner: owner.into(),
            position,
            entries: RefCell::default(),
            part: RefCell::default(),
        };
        run.standing_consent().into_iter().for_each(|consent| inventory.bind(&consent, late));
        inventory
    }

    pub fn bind(&self, consent: &Consent, late: &'static [Kind]) {
        self.part.replace(Some(Rc::new(consent.part(&self.run.region, Some(&self.owner), late))));
    }

    pub fn part(&self) -> Option<Rc<Part>> {
        self.part.borrow().clone()
    }

    pub fn permit(&self, target: &Target, created: Option<Timestamp>) -> Result<Permit, Problem> {
        self.part().ok_or_else(not_in_plan)?.permit(target, created)
    }

    /// The claim, unless it would delete what nobody has agreed to.
    pub fn within_plan(&self, of: &ResourceType, resource: &Resource, claim: Claim) -> Claim {
        let has_gained = |item: &Item| resource.evidence.holds.iter().any(|held| !item.evidence.holds.contains(held));
        let is_refused = |part: Rc<Part>| {
            !part.allows(of.kind, &resource.id, of.action, resource.created)
                || part.item(of.kind, &resource.id).is_some_and(has_gained)
        };
        let is_going_anyway = matches!((of.phase)(resource), Phase::Leaving | Phase::Gone);
        let would_delete = matches!(claim, Claim::Ours(_)) && !is_going_anyway && self.run.mode != Mode::WaitOnly;
        if would_delete && self.part().is_some_and(is_refused) { Claim::NotInPlan } else { claim }
    }

    /// Gives a row to each of the type that a saved plan lists, so that one which is gone already is confirmed.
    pub fn expect_planned(&self, of: &'static ResourceType) {
        for item in self.part().iter().flat_map(|part| part.planned(of.kind)) {
            let created = item.evidence.created;
            let evidence = Evidence::Resource(Box::new(ResourceEvidence { created, ..ResourceEvidence::default() }));
            self.target(of, &item.id).edit(|row| row.evidence = evidence);
            self.entries(of.kind).get_mut(&item.id).into_iter().for_each(|entry| entry.is_only_planned = true);
        }
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    pub(super) fn entries(&self, kind: Kind) -> RefMut<'_, BTreeMap<String, Entry>> {
        RefMut::map(self.entries.borrow_mut(), |entries| entries.entry(kind).or_default())
    }

    /// The resource's row, which is added if there is none.
    pub fn target(&self, of: &'static ResourceType, id: &str) -> Target {
        let add = || {
            let target = self.run.add_target(of.kind, id, of.action);
            target.edit(|row| row.owner = Some(self.owner.as_str().into()));
            Entry::new(target)
        };
        self.entries(of.kind).entry(id.into()).or_insert_with(add).target.clone()
    }

    /// Takes in a whole search for one type: what it does not show is gone.
    pub fn record(&self, of: &'static ResourceType, found: Vec<Found>) {
        let is_listed = |found: &&Found| found.claim != Claim::Foreign && !matches!(found.phase, Phase::Gone);
        found.iter().filter(is_listed).for_each(|found| drop(self.target(of, &found.resource.id)));
        let mut shown = BTreeSet::new();
        for found in found {
            let id = found.resource.id.clone();
            let claim = self.within_plan(of, &found.resource, found.claim);
            if let Some(entry) = self.entries(of.kind).get_mut(&id) {
                entry.observe(Found { claim, ..found });
                shown.insert(id);
            }
        }
        for (_, entry) in self.entries(of.kind).iter_mut().filter(|(id, _)| !shown.contains(*id)) {
            entry.observe_absence(of, self.run.grace);
        }
    }

    /// The ids of those that are still to go.
    pub fn open(&self, kind: Kind) -> Vec<String> {
        self.entries(kind).iter().filter(|(_, entry)| entry.target.is_open()).map(|(id, _)| id.clone()).collect()
    }

    /// The ids of those that are still to go, or are kept.
    pub fn ids(&self, kind: Kind) -> Vec<String> {
        let is_there = |entry: &Entry| entry.target.is_open() || entry.target.status() == Some(Status::Kept);
        self.entries(kind).iter().filter(|(_, entry)| is_there(entry)).map(|(id, _)| id.clone()).collect()
    }

    pub fn has_open(&self, kind: Kind) -> bool {
        self.entries(kind).values().any(|entry| entry.target.is_open())
    }

    /// Whether one is open that does not wait for something else to happen first.
    pub fn has_due(&self, kind: Kind) -> bool {
        self.entries(kind).values().any(|entry| entry.target.is_open() && !matches!(entry.phase, Phase::Later(_)))
    }

    pub fn count_open(&self) -> usize {
        self.entries.borrow().values().flat_map(BTreeMap::values).filter(|entry| entry.target.is_open()).count()
    }

    pub fn has_work(&self) -> bool {
        self.count_open() > 0
    }

    pub fn visit(&self, mut visitor: impl FnMut(&TargetReport)) {
        self.entries
            .borrow()
            .values()
            .flat_map(BTreeMap::values)
            .for_each(|entry| entry.target.read(&mut visitor).unwrap_or_default());
    }

    /// The first whose row passes `test`.
    pub fn find(&self, test: impl Fn(&TargetReport) -> bool) -> Option<Ref> {
        let entries = self.entries.borrow();
        let mut all =
            entries.iter().flat_map(|(kind, entries)| entries.iter().map(move |(id, entry)| (kind, id, entry)));
        all.find(|(.., entry)| entry.target.read(&test) == Some(true)).map(|(kind, id, _)| (*kind, id.clone()))
    }

    pub fn first_failure(&self, kind: Kind) -> Option<Ref> {
        self.entries(kind).iter().find(|(_, entry)| entry.target.has_error()).map(|(id, _)| (kind, id.clone()))
    }

    pub fn any_failure(&self) -> Option<Ref> {
        self.find(|row| row.error.is_some())
    }

    pub fn first_not_in_plan(&self) -> Option<Ref> {
        self.find(|row| row.error.as_ref().is_some_and(|error| error.code == NOT_IN_PLAN))
    }

    /// Whether AWS has yet to answer a deletion of the resource with a yes, or with "no such thing".
    pub fn awaits_deletion(&self, of: &ResourceType, id: &str) -> bool {
        self.entries(of.kind).get(id).is_none_or(|entry| !entry.deletion_answered)
    }

    /// Whether a deletion of the resource was answered, or lost its reply.
    pub fn may_have_deleted(&self, of: &ResourceType, id: &str) -> bool {
        self.entries(of.kind).get(id).is_some_and(|entry| entry.deletion_answered || entry.deletion.reply_was_lost())
    }

    /// Whether a deletion of the resource was accepted so lately that it would not be sent again.
    pub fn has_just_deleted(&self, of: &ResourceType, id: &str) -> bool {
        self.entries(of.kind).get(id).is_some_and(|entry| matches!(entry.deletion.next(1), Due::Wait))
    }

    pub fn has_changed_any(&self) -> bool {
        self.find(|row| row.changed != Changed::No).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.borrow().values().all(BTreeMap::is_empty)
    }

    /// Visits each row that has no outcome yet, with what was last seen of it.
    pub fn for_each_open(&self, mut visit: impl FnMut(Kind, &Target, &Resource, &Phase)) {
        for (kind, entries) in self.entries.borrow().iter() {
            let open = entries.values().filter(|entry| entry.target.is_open());
            open.for_each(|entry| visit(*kind, &entry.target, &entry.resource, &entry.phase));
        }
    }
}

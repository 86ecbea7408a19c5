//! Every resource that a teardown has met of one owner, each with its row in the report. Owners can only read it.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::entry::Entry;
use super::{Claim, Deletions, Findings, Found, Ruling, Setup};
use crate::engine::{Consent, Mode, Part, Permit, Run};
use crate::model::{Changed, Code, Item, Kind, Problem, ResourceId, Status, TargetReport, not_in_plan};
use crate::resources::{Phase, Resource, ResourceType};

pub struct Inventory {
    run: Run,
    pub owner: String,
    pub(super) rounds: RangeInclusive<u8>,
    /// As of the owner's latest whole search.
    pub(super) deletions: RefCell<Deletions>,
    entries: RefCell<BTreeMap<Kind, BTreeMap<String, Entry>>>,
    /// What has been agreed to; nothing until the operator has answered.
    part: RefCell<Option<Rc<Part>>>,
}

impl Inventory {
    pub(super) fn new(run: &Run, setup: &Setup) -> Self {
        let inventory = Self {
            run: run.clone(),
            owner: setup.name.clone(),
            rounds: setup.rounds.clone(),
            deletions: RefCell::default(),
            entries: RefCell::default(),
            part: RefCell::default(),
        };
        if let Some(consent) = run.standing_consent() {
            inventory.bind(&consent, setup.late_kinds);
        }
        for &of in &setup.planned {
            for item in inventory.part().iter().flat_map(|part| part.planned(of.kind)) {
                inventory.entry(of, &item.id).expect_as_planned(item.evidence.created);
            }
        }
        inventory
    }

    pub(super) fn bind(&self, consent: &Consent, late: &'static [Kind]) {
        self.part.replace(Some(Rc::new(consent.part(&self.run.region, Some(&self.owner), late))));
    }

    fn part(&self) -> Option<Rc<Part>> {
        self.part.borrow().clone()
    }

    /// The resource's row in the plan that was agreed to.
    pub fn planned(&self, kind: Kind, id: &str) -> Option<Item> {
        self.part()?.item(kind, id).cloned()
    }

    pub(super) fn permit(&self, entries: &[&mut Entry]) -> Result<Permit, Problem> {
        self.part().ok_or_else(not_in_plan)?.permit_all(entries.iter().map(|it| (&it.target, it.resource.created)))
    }

    pub fn permit_tag(&self, kind: Kind, id: &str) -> Option<Permit> {
        self.part()?.permit_tag(kind, id)
    }

    /// The claim, unless it would delete what nobody has agreed to.
    pub fn within_plan(&self, of: &ResourceType, resource: &Resource, claim: Claim) -> Claim {
        let has_gained = |item: &Item| resource.evidence.holds.iter().any(|held| !item.evidence.holds.contains(held));
        let is_refused = |part: Rc<Part>| {
            !part.allows(of.kind, &resource.id, of.action, resource.created)
                || part.item(of.kind, &resource.id).is_some_and(has_gained)
        };
        let is_going_anyway = of.is_leaving_or_gone(resource);
        let would_delete = claim.is_ours() && !is_going_anyway && self.run.mode != Mode::WaitOnly;
        if would_delete && self.part().is_some_and(is_refused) { Claim::NotInPlan } else { claim }
    }

    pub(super) fn entries(&self, kind: Kind) -> RefMut<'_, BTreeMap<String, Entry>> {
        RefMut::map(self.entries.borrow_mut(), |entries| entries.entry(kind).or_default())
    }

    /// The resource's entry, which is added with a row if there is none.
    fn entry(&self, of: &'static ResourceType, id: &str) -> RefMut<'_, Entry> {
        let add = || {
            let target = self.run.add_target(of.kind, id, of.action);
            target.edit(|row| row.owner = Some(self.owner.as_str().into()));
            Entry::new(target, of)
        };
        RefMut::map(self.entries(of.kind), |entries| entries.entry(id.into()).or_insert_with(add))
    }

    pub(super) fn record(&self, findings: Findings) {
        // A search takes a write whose reply was lost to have had its effect, unless a ruling has said otherwise.
        let (effects, rulings): (Vec<_>, Vec<_>) =
            findings.rulings.into_iter().partition(|(.., ruling)| matches!(ruling, Ruling::Effect(_)));
        effects.into_iter().for_each(|(of, id, effect)| self.rule(of, &id, effect));
        for (of, found) in findings.searches {
            self.record_search(of, found);
        }
        for (of, id, ruling) in rulings {
            self.rule(of, &id, ruling);
        }
    }

    fn record_search(&self, of: &'static ResourceType, found: Vec<Found>) {
        let mut shown = BTreeSet::new();
        for found in found {
            let id = found.resource.id.clone();
            let gets_row = found.claim != Claim::Foreign && !matches!(found.phase, Phase::Gone);
            if gets_row || self.has(of.kind, &id) {
                let claim = self.within_plan(of, &found.resource, found.claim);
                self.entry(of, &id).observe(Found { claim, ..found });
                shown.insert(id);
            }
        }
        for (_, entry) in self.entries(of.kind).iter_mut().filter(|(id, _)| !shown.contains(*id)) {
            entry.observe_absence(of, self.run.grace);
        }
    }

    pub(super) fn rule(&self, of: &'static ResourceType, id: &str, ruling: Ruling) {
        if !(matches!(ruling, Ruling::Refuse(_)) && self.run.mode == Mode::WaitOnly) {
            self.entry(of, id).apply(ruling);
        }
    }

    /// Visits each that has no outcome yet.
    pub(super) fn for_each_open(&self, mut visit: impl FnMut(Kind, &Entry)) {
        self.visit(|kind, entry| {
            if entry.is_open() {
                visit(kind, entry);
            }
        });
    }

    pub(super) fn kinds(&self) -> Vec<Kind> {
        self.entries.borrow().keys().copied().collect()
    }

    pub fn visit(&self, mut visit: impl FnMut(Kind, &Entry)) {
        for (kind, entries) in self.entries.borrow().iter() {
            entries.values().for_each(|entry| visit(*kind, entry));
        }
    }

    /// Nothing if the resource has no row.
    pub fn read<T>(&self, kind: Kind, id: &str, read: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.entries.borrow().get(&kind)?.get(id).map(read)
    }

    pub fn has(&self, kind: Kind, id: &str) -> bool {
        self.read(kind, id, |_| ()).is_some()
    }

    pub fn status(&self, kind: Kind, id: &str) -> Option<Status> {
        self.read(kind, id, Entry::status)?
    }

    /// The ids of those of the kind that pass `test`.
    pub fn ids_where(&self, kind: Kind, test: impl Fn(&Entry) -> bool) -> Vec<String> {
        let entries = self.entries.borrow();
        entries.get(&kind).into_iter().flatten().filter(|(_, entry)| test(entry)).map(|(id, _)| id.clone()).collect()
    }

    fn any(&self, kind: Kind, test: impl Fn(&Entry) -> bool) -> bool {
        self.entries.borrow().get(&kind).is_some_and(|entries| entries.values().any(test))
    }

    /// The ids of those that are still to go.
    pub fn open(&self, kind: Kind) -> Vec<String> {
        self.ids_where(kind, Entry::is_open)
    }

    /// The ids of those that are still to go, or are kept.
    pub fn ids(&self, kind: Kind) -> Vec<String> {
        self.ids_where(kind, |entry| entry.is_open() || entry.status() == Some(Status::Kept))
    }

    pub fn has_open(&self, kind: Kind) -> bool {
        self.any(kind, Entry::is_open)
    }

    /// Whether one is open that does not wait for something else to happen first.
    pub(super) fn has_due(&self, kind: Kind) -> bool {
        self.any(kind, |entry| entry.is_open() && !matches!(entry.phase, Phase::Later(_)))
    }

    pub(super) fn count_open(&self) -> usize {
        self.entries.borrow().values().flat_map(BTreeMap::values).filter(|entry| entry.is_open()).count()
    }

    pub fn has_work(&self) -> bool {
        self.count_open() > 0
    }

    /// The first whose row passes `test`.
    pub fn find(&self, test: impl Fn(&TargetReport) -> bool) -> Option<ResourceId> {
        let entries = self.entries.borrow();
        let mut all =
            entries.iter().flat_map(|(kind, entries)| entries.iter().map(move |(id, entry)| (kind, id, entry)));
        all.find(|(.., entry)| entry.target.read(&test) == Some(true)).map(|(kind, id, _)| kind.id(id))
    }

    pub fn first_failure(&self, kind: Kind) -> Option<ResourceId> {
        Some(kind.id(self.ids_where(kind, Entry::has_failed).into_iter().next()?))
    }

    pub fn any_failure(&self) -> Option<ResourceId> {
        self.find(|row| row.error.is_some())
    }

    pub(super) fn first_not_in_plan(&self) -> Option<ResourceId> {
        self.find(|row| row.error.as_ref().is_some_and(|error| error.code == Code::NotInPlan))
    }

    pub fn has_changed_any(&self) -> bool {
        self.find(|row| row.changed != Changed::No).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.borrow().values().all(BTreeMap::is_empty)
    }
}

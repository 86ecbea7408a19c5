//! One teardown: its owners, the graph of all their stages, and the looks that fill its rows.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::context::Shared;
use super::{Context, Finder, Findings, Focus, Inventory, Owner, Ruling, Setup, Siblings, Stage};
use crate::engine::{Consent, Run, Stop};
use crate::resources::{Phase, ResourceType};

pub(super) struct Member<'a> {
    pub owner: Rc<dyn Owner + 'a>,
    pub setup: Setup,
    has_looked: Cell<bool>,
}

/// All that goes with one cluster, launch or application, under one consent.
pub struct Teardown<'a> {
    pub(super) shared: Shared,
    /// Each has the inventory of its index.
    pub(super) members: Vec<Member<'a>>,
    /// Where its rows come among those of other teardowns.
    pub(super) position: usize,
    /// Why everything stays, if the latest look says so.
    pub(super) spares_all: Cell<Option<&'static str>>,
}

impl<'a> Teardown<'a> {
    pub fn new(finder: Finder, name: &str, position: usize, siblings: Rc<Siblings>) -> Self {
        let shared =
            Shared { name: name.into(), finder, inventories: Vec::new(), siblings, stages_run: RefCell::default() };
        Self { shared, members: Vec::new(), position, spares_all: Cell::default() }
    }

    /// For an owner that has nothing to do with any other.
    pub fn of(finder: Finder, position: usize, owner: Rc<dyn Owner + 'a>) -> Self {
        let mut teardown = Self::new(finder, &owner.setup().name, position, Rc::default());
        teardown.add(owner);
        teardown
    }

    /// The first owner is the principal. Each is looked at after those of its rounds that were added before it.
    pub fn add(&mut self, owner: Rc<dyn Owner + 'a>) {
        let setup = owner.setup();
        let inventory = Inventory::new(self.run(), &setup);
        inventory.deletions.replace(owner.deletions());
        let index = self.members.partition_point(|other| other.setup.rounds.start() <= setup.rounds.start());
        self.shared.inventories.insert(index, inventory);
        self.members.insert(index, Member { owner, setup, has_looked: Cell::default() });
    }

    pub fn finder(&self) -> &Finder {
        &self.shared.finder
    }

    pub fn run(&self) -> &Run {
        &self.finder().run
    }

    pub fn principal(&self) -> &Inventory {
        self.context(0).inventory
    }

    pub fn inventories(&self) -> &[Inventory] {
        &self.shared.inventories
    }

    pub fn has_work(&self) -> bool {
        self.inventories().iter().any(Inventory::has_work)
    }

    /// For one of the principal's resources.
    pub fn rule(&self, of: &'static ResourceType, id: &str, ruling: Ruling) {
        self.principal().rule(of, id, ruling);
    }

    pub fn bind(&self, consent: &Consent) {
        for (member, inventory) in self.members.iter().zip(self.inventories()) {
            inventory.bind(consent, member.setup.late_kinds);
        }
    }

    /// Makes the plan's search for each owner that has had none.
    pub async fn look_ahead(&self) -> Result<(), Stop> {
        for (index, member) in self.members.iter().enumerate() {
            if !member.has_looked.replace(true) {
                self.search(index, Focus::Ahead).await?;
                if index == 0 {
                    self.wait_for_siblings().await?;
                }
            }
        }
        Ok(())
    }

    /// What looks like a stranger may go with another teardown of this run.
    async fn wait_for_siblings(&self) -> Result<(), Stop> {
        let context = self.context(0);
        let mut is_stuck = false;
        context.inventory.visit(|_, entry| is_stuck |= entry.is_open() && matches!(entry.phase, Phase::Stuck(_)));
        if is_stuck || context.later().next().is_some() {
            self.run().within_deadline(self.shared.siblings.wait_for_plans()).await?;
        }
        if is_stuck && !context.others_pending().is_empty() {
            self.search(0, Focus::Ahead).await?;
        }
        Ok(())
    }

    pub(super) fn context(&self, index: usize) -> Context<'_> {
        self.shared.context(index)
    }

    /// Every stage, with its owner's index.
    pub(super) fn stages(&self) -> impl Iterator<Item = (usize, &Stage)> {
        let members = self.members.iter().enumerate();
        members.flat_map(|(index, member)| member.setup.stages.iter().map(move |stage| (index, stage)))
    }

    pub(super) fn has_changed_any(&self) -> bool {
        self.inventories().iter().any(Inventory::has_changed_any)
    }

    pub(super) fn has_failure(&self) -> bool {
        self.inventories().iter().any(|inventory| inventory.any_failure().is_some())
    }

    pub(super) fn count_open(&self) -> usize {
        self.inventories().iter().map(Inventory::count_open).sum()
    }

    pub(super) async fn look(&self, index: usize, focus: Focus) -> Result<Findings, Stop> {
        self.members[index].owner.look(focus, self.context(index)).await
    }

    /// Looks, and records what the owner has found.
    pub(super) async fn search(&self, index: usize, focus: Focus) -> Result<(), Stop> {
        let findings = self.look(index, focus).await?;
        let spares_all = findings.spares_all;
        let context = self.context(index);
        context.inventory.record(findings);
        if matches!(focus, Focus::Ahead | Focus::Whole(_)) {
            let before = context.inventory.deletions.replace(self.members[index].owner.deletions());
            if index == 0 {
                self.spares_all.set(spares_all);
            }
            if index == 0 || !before.is_empty() {
                self.shared.siblings.publish(&self.shared.name, context.own_deletions());
            }
        }
        Ok(())
    }
}

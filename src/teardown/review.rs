//! The outcomes that the driver gives from the rows alone: before the first write, after a round, and at the end.

use super::obstacles::Obstacles;
use super::{Inventory, Role, Ruling, Setup, Teardown, blocked_by, protected};
use crate::engine::{Mode, Stop};
use crate::model::{Changed, Code, PROTECTION_WILL_BE_LIFTED, Problem, ResourceId};
use crate::resources::{Phase, ResourceType};

impl Teardown<'_> {
    /// Protection anywhere, something that cannot go, or something outside the plan stops the whole teardown. AWS would
    /// say so only at the very end.
    pub fn check_before_first_write(&self) {
        if let Some(reason) = self.spares_all.get() {
            self.shared.siblings.finish(&self.shared.name, false);
            return self.inventories().iter().for_each(|each| each.for_each_open(|_, entry| entry.target.keep(reason)));
        }
        if self.run().mode == Mode::WaitOnly {
            return;
        }
        let refused = Vec::from_iter((0..self.members.len()).filter_map(|index| self.fail_what_cannot_go(index)));
        let cause =
            refused.into_iter().next().or_else(|| self.inventories().iter().find_map(Inventory::first_not_in_plan));
        self.refuse(self.inventories(), cause);
    }

    /// Returns the first.
    fn fail_what_cannot_go(&self, index: usize) -> Option<ResourceId> {
        let setup = &self.members[index].setup;
        let mut first = None;
        let is_parent = |kind| setup.stages.iter().any(|stage| (stage.of.kind, stage.role) == (kind, Role::Parent));
        // What holds one of the principal's resources, such as a security group, may let go while the rest is deleted.
        let may_come_loose = |kind| index == 0 && !is_parent(kind) && self.run().mode == Mode::Apply;
        self.inventories()[index].for_each_open(|kind, entry| {
            let is_protected = entry.resource.protected == Some(true) && !matches!(entry.phase, Phase::Leaving);
            match &entry.phase {
                _ if is_protected && !setup.lifts_protection => entry.target.fail(protected()),
                Phase::Stuck(problem) if may_come_loose(kind) => {
                    entry.target.warn_relayed(&problem.code, &problem.message)
                }
                Phase::Stuck(problem) => entry.target.fail((**problem).clone()),
                _ if is_protected => entry.target.note(PROTECTION_WILL_BE_LIFTED),
                _ => {}
            }
            if entry.target.has_error() {
                first.get_or_insert_with(|| kind.id(&entry.resource.id));
            }
        });
        first
    }

    /// The owners of a round, such as a network, also go whole or not at all, until their own first write.
    pub(super) fn check_plan_covers(&self, round: u8) {
        let due = || self.inventories().iter().filter(|inventory| inventory.rounds.contains(&round));
        if !due().any(Inventory::has_changed_any) {
            self.refuse(due(), due().find_map(Inventory::first_not_in_plan));
        }
    }

    /// A dry run goes on to show the rest.
    fn refuse<'i>(&self, inventories: impl IntoIterator<Item = &'i Inventory>, cause: Option<ResourceId>) {
        let Some(cause) = cause.filter(|_| self.run().mode == Mode::Apply) else { return };
        for inventory in inventories {
            inventory.for_each_open(|_, entry| entry.target.fail(blocked_by(&cause)));
        }
    }

    /// For a round after which nothing has gone: a deletion that has just failed would fail again.
    pub(super) fn give_up_slow_failures(&self, round: u8) {
        for (index, stage) in self.stages().filter(|(_, stage)| stage.round == round && stage.of.fails_slowly) {
            self.inventories()[index].for_each_open(|kind, entry| {
                if kind == stage.of.kind && entry.has_just_failed() {
                    let resource = &entry.resource;
                    let message = format!("The deletion of {} failed. {}", resource.label, resource.issues.join(" "));
                    let hint = "Remove what the reason names, then run it again.";
                    entry.target.fail(Problem::failed(Code::DeleteFailed, message, hint).retryable());
                }
            });
        }
    }

    /// Ends a teardown that could not be planned. The row of the resource that it is named after says why.
    pub fn abandon(&mut self, principal: &'static ResourceType, stop: Stop) {
        if self.members.is_empty() {
            let inventory = Inventory::new(self.run(), &Setup::new(&self.shared.name, &[]));
            self.shared.inventories.push(inventory);
        }
        self.rule(principal, &self.shared.name, Ruling::Expect);
        self.close(&Err(stop));
    }

    /// Gives an outcome to each row that has none.
    pub fn close(&self, outcome: &Result<(), Stop>) {
        let run = self.run();
        let obstacles = Obstacles::of(self);
        let had_failure = self.has_failure();
        for (index, inventory) in self.inventories().iter().enumerate() {
            let kinds = inventory.kinds();
            let causes =
                Vec::from_iter(kinds.into_iter().filter_map(|kind| Some((kind, obstacles.cause(index, kind)?))));
            inventory.for_each_open(|_, entry| match outcome {
                Ok(()) => entry.target.plan(),
                Err(stop) => run.give_up(&entry.target, stop),
            });
            for (kind, cause) in causes.iter().filter(|_| outcome.is_ok()) {
                inventory.entries(*kind).values().for_each(|entry| entry.apply(Ruling::Refuse(blocked_by(cause))));
            }
        }
        // Every row may have its outcome while the last search, which alone justifies success, has not been made.
        if let Err(stop) = outcome
            && (had_failure || !self.has_failure())
        {
            run.give_up_unnamed(stop, if self.has_changed_any() { Changed::Yes } else { Changed::No });
        }
        self.shared.siblings.finish(&self.shared.name, outcome.is_ok() && !self.has_failure());
    }
}

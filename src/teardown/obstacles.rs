//! What a teardown's failures so far hold back.

use super::{Role, Stage, Teardown};
use crate::model::{Kind, ResourceId};

pub(super) struct Obstacles<'t, 'a> {
    teardown: &'t Teardown<'a>,
    failed: Vec<Failure<'t>>,
}

/// The first failure of a stage that is not optional.
struct Failure<'t> {
    stage: &'t Stage,
    /// Every later round is held back.
    round: u8,
    cause: ResourceId,
}

impl<'t, 'a> Obstacles<'t, 'a> {
    pub fn of(teardown: &'t Teardown<'a>) -> Self {
        let is_unfinished_before = |round: u8| {
            let mut earlier = teardown.stages().filter(|(_, it)| it.round < round && it.role != Role::Optional);
            earlier.any(|(index, it)| teardown.inventories()[index].has_open(it.of.kind))
        };
        let failure = |(index, stage): (usize, &'t Stage)| {
            let cause = teardown.inventories()[index].first_failure(stage.of.kind)?;
            // An endpoint that failed in its early stage also holds back the stacks, which come before its own round.
            let setup = &teardown.members[index].setup;
            let early = setup.stages.iter().find(|it| it.of.kind == stage.of.kind && it.round < *setup.rounds.start());
            let round = early.filter(|_| is_unfinished_before(stage.round)).unwrap_or(stage).round;
            Some(Failure { stage, round, cause })
        };
        let failed = teardown.stages().filter(|(_, stage)| stage.role != Role::Optional).filter_map(failure).collect();
        Self { teardown, failed }
    }

    /// The failure for which the stage cannot go on.
    fn blocking(&self, stage: &Stage) -> Option<ResourceId> {
        self.failed.first()?;
        let direct = self.failed.iter().find(|failed| stage.follows(failed.stage) || failed.round < stage.round);
        let mut earlier = self.teardown.stages().filter(|(_, earlier)| stage.follows(earlier));
        direct.map(|failed| failed.cause.clone()).or_else(|| earlier.find_map(|(_, earlier)| self.blocking(earlier)))
    }

    /// Why a parent of the round, such as the cluster, cannot be deleted. What waits for it will then never go.
    fn parent_failure(&self, round: u8) -> Option<ResourceId> {
        let mut parents =
            self.teardown.stages().filter(|(_, stage)| (stage.role, stage.round) == (Role::Parent, round));
        parents.find_map(|(index, parent)| {
            let inventory = &self.teardown.inventories()[index];
            let mut needed = [&parent.of.kind].into_iter().chain(parent.needs_gone);
            let failure = needed.find_map(|&kind| inventory.first_failure(kind));
            failure.or_else(|| self.blocking(parent).filter(|_| inventory.has_open(parent.of.kind)))
        })
    }

    /// The first round in which something is still to go, and can.
    pub fn next_round(&self) -> Option<u8> {
        let can_go = |(index, stage): &(usize, &Stage)| {
            let inventory = &self.teardown.inventories()[*index];
            stage.role != Role::Optional
                && inventory.has_open(stage.of.kind)
                && self.blocking(stage).is_none()
                && (inventory.has_due(stage.of.kind) || self.parent_failure(stage.round).is_none())
        };
        self.teardown.stages().filter(can_go).map(|(_, stage)| stage.round).min()
    }

    /// Why those of an owner's kind that are left will never go.
    pub fn cause(&self, owner: usize, kind: Kind) -> Option<ResourceId> {
        let (_, stage) =
            self.teardown.stages().filter(|(index, stage)| (*index, stage.of.kind) == (owner, kind)).last()?;
        self.blocking(stage).or_else(|| self.parent_failure(stage.round))
    }
}

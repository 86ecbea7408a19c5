//! The goal: of one type, all that can go now has gone.

use futures::StreamExt;

use super::Owner;
use super::entry::Need;
use super::finder::CALLS_AT_ONCE;
use crate::engine::{Batch, Batches, Goal, Look, Next, Stop, Verdict};
use crate::resources::{Resource, ResourceType};

/// Deletes what is ready and waits for what is leaving. The rest is left for a later round, or has failed.
pub async fn remove(owner: &impl Owner, of: &'static ResourceType) -> Result<(), Stop> {
    owner.inventory().entries(of.kind).values_mut().for_each(|entry| entry.begin_round());
    owner.finder().run.converge(&mut Removal { owner, of, look: Look::default(), turn: 0 }).await
}

struct Removal<'a, O> {
    owner: &'a O,
    of: &'static ResourceType,
    look: Look,
    /// Of those that go one at a time, a different one is tried each time.
    turn: usize,
}

type Call = Batch<Need, Resource>;

impl<O: Owner> Removal<'_, O> {
    async fn send(&self, Batch { key: need, members: resources, permit }: &Call) -> Result<(), Stop> {
        let (run, calls) = (&self.owner.finder().run, self.owner.finder().calls(self.of));
        if let (Need::Unprotect, Some(protection), [resource]) = (need, &self.of.protection, &resources[..]) {
            for guard in if protection.read.is_some() { &resource.guards } else { protection.guards } {
                run.write(protection.lift, permit, || calls.unprotect(permit, resource, guard)).await?;
            }
            return Ok(());
        }
        if let (Need::Stop, Some(api), [resource]) = (need, self.of.stop, &resources[..]) {
            return run.write(api, permit, || calls.stop(permit, resource)).await;
        }
        if let (Some(api), [resource]) = (self.of.empty, &resources[..]) {
            for content in &resource.contents {
                match run.write(api, permit, || calls.take_out(permit, resource, content)).await {
                    Err(Stop::Call(error)) if self.of.is_not_found(&error) => {}
                    outcome => outcome?,
                }
            }
        }
        run.write(self.of.delete, permit, || calls.delete(permit, resources)).await
    }

    /// Returns when to look again.
    fn record(&self, Batch { key: need, members: resources, .. }: &Call, outcome: &Result<(), Stop>) -> Next {
        let (mut entries, mut next) = (self.owner.inventory().entries(self.of.kind), Next::AfterPause);
        for resource in resources {
            let Some(entry) = entries.get_mut(&resource.id) else { continue };
            next = next.min(entry.record(self.of, *need, outcome, resources.len(), self.owner.finder().run.grace));
        }
        if outcome.is_ok() {
            entries.values_mut().for_each(|entry| entry.deletion.widen());
        }
        next
    }
}

impl<O: Owner> Goal for Removal<'_, O> {
    type Seen = ();
    type Step = Vec<Call>;

    async fn look(&mut self) -> Result<(), Stop> {
        self.look.begin();
        self.owner.survey(self.of).await
    }

    fn judge(&mut self, (): ()) -> Result<Verdict<Vec<Call>>, Stop> {
        let inventory = self.owner.inventory();
        let mut batches = Batches::default();
        let mut waits = false;
        for entry in inventory.entries(self.of.kind).values_mut().filter(|entry| entry.target.is_open()) {
            let need = entry.need(self.of, self.owner.lifts_protection());
            let (need, limit) = match need {
                Ok(Need::Wait | Need::Defer) => {
                    waits |= matches!(need, Ok(Need::Wait));
                    continue;
                }
                Ok(need @ (Need::Unprotect | Need::Stop)) => (need, 1),
                Ok(need @ Need::Delete { batch_limit }) => (need, batch_limit),
                Err(stop) => {
                    self.owner.finder().run.give_up(&entry.target, &stop);
                    continue;
                }
            };
            match inventory.permit(&entry.target, entry.resource.created) {
                Ok(permit) => batches.add(need, limit, entry.resource.clone(), permit),
                Err(problem) => entry.target.fail(problem),
            }
        }
        let mut batches = batches.into_vec();
        if self.of.one_at_a_time {
            let next = self.turn.checked_rem(batches.len()).unwrap_or(0);
            batches.rotate_left(next);
            batches.truncate(usize::from(!waits));
        }
        Ok(match (batches.is_empty(), waits) {
            (false, _) => Verdict::Act(batches),
            (true, true) => Verdict::Wait,
            (true, false) => Verdict::Done,
        })
    }

    async fn act(&mut self, batches: Vec<Call>) -> Result<Next, Stop> {
        self.owner.check_identity().await?;
        if self.look.must_be_repeated() {
            return Ok(Next::Now);
        }
        self.turn += 1;
        let this = &*self;
        let sends = futures::stream::iter(&batches).map(|batch| async move { (batch, this.send(batch).await) });
        let (mut next, mut passing) = (Next::AfterPause, None);
        for (batch, outcome) in sends.buffer_unordered(CALLS_AT_ONCE).collect::<Vec<_>>().await {
            next = next.min(self.record(batch, &outcome));
            passing = passing.or(outcome.err().filter(|stop| stop.refusal().is_none()));
        }
        passing.map_or(Ok(next), Err)
    }
}

//! The goal: of one type, all that can go now has gone.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::Instant;

use super::entry::Need;
use super::finder::CALLS_AT_ONCE;
use super::{Finder, Inventory};
use crate::engine::{CallError, Goal, Next, Stop, Verdict};
use crate::model::Target;
use crate::resources::{Resource, ResourceType};

/// Whose a resource is may change, so nothing is deleted on a look that began longer ago than this.
const OLDEST_LOOK: Duration = Duration::from_secs(15);

/// A teardown, which knows whose each resource is.
pub trait Owner {
    fn finder(&self) -> &Finder<'_>;
    fn inventory(&self) -> &Inventory<'_>;
    fn lifts_protection(&self) -> bool;

    /// Searches for one type, and records the result in the ledger.
    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop>;

    /// Stops the teardown if it should no longer go on.
    async fn before_writing(&self) -> Result<(), Stop>;
}

/// Deletes what is ready and waits for what is leaving. The rest is left for a later round, or has failed.
pub async fn remove(owner: &impl Owner, of: &'static ResourceType) -> Result<(), Stop> {
    owner.inventory().entries(of.name).values_mut().for_each(|entry| entry.begin_round());
    owner
        .finder()
        .run
        .converge(&mut Removal { owner, of, looked: Instant::now(), oldest_look: OLDEST_LOOK, turn: 0 })
        .await
}

struct Removal<'a, O> {
    owner: &'a O,
    of: &'static ResourceType,
    looked: Instant,
    /// It doubles each time it is passed, so that an account where every look is slow still gets done.
    oldest_look: Duration,
    /// Of those that go one at a time, a different one is tried each time.
    turn: usize,
}

struct Batch {
    need: Need,
    resources: Vec<Resource>,
    targets: Vec<Target>,
}

impl<O: Owner> Removal<'_, O> {
    async fn send(&self, Batch { need, resources, targets }: &Batch) -> Result<(), Stop> {
        let (run, calls) = (self.owner.finder().run, self.owner.finder().calls(self.of));
        let targets: Vec<_> = targets.iter().collect();
        if let (Need::Unprotect, Some(protection), [resource]) = (need, &self.of.protection, &resources[..]) {
            for guard in if protection.read.is_some() { &resource.guards } else { protection.guards } {
                run.write(protection.lift, &targets, || calls.unprotect(resource, guard)).await?;
            }
            return Ok(());
        }
        if let (Some(api), [resource]) = (self.of.empty, &resources[..]) {
            for content in &resource.contents {
                match run.write(api, &targets, || calls.take_out(resource, content)).await {
                    Err(Stop::Call(error)) if self.of.is_not_found(&error) => {}
                    outcome => outcome?,
                }
            }
        }
        run.write(self.of.delete, &targets, || calls.delete(resources)).await
    }

    /// Returns whether the next look may follow at once.
    fn note(&self, batch: &Batch, outcome: &Result<(), Stop>) -> bool {
        let (mut entries, mut at_once) = (self.owner.inventory().entries(self.of.name), false);
        for resource in &batch.resources {
            let Some(entry) = entries.get_mut(&resource.id) else { continue };
            if outcome.as_ref().is_err_and(|stop| stop.error().is_some_and(CallError::may_have_applied)) {
                entry.narrowing.note_failure(batch.resources.len(), self.owner.finder().run.grace);
            }
            match outcome.as_ref().map_err(Stop::refusal) {
                Ok(()) => entry.note_accepted(batch.need),
                Err(Some(error)) if entry.note_refusal(self.of, batch.need, error, batch.resources.len()) => {}
                Err(_) => continue,
            }
            at_once = true;
        }
        if outcome.is_ok() {
            entries.values_mut().for_each(|entry| entry.narrowing.widen());
        }
        at_once
    }
}

impl<O: Owner> Goal for Removal<'_, O> {
    type Seen = ();
    type Step = Vec<Batch>;

    async fn look(&mut self) -> Result<(), Stop> {
        self.looked = Instant::now();
        self.owner.survey(self.of).await
    }

    fn judge(&mut self, (): ()) -> Result<Verdict<Vec<Batch>>, Stop> {
        let (mut waits, mut batches) = (false, Vec::<Batch>::new());
        let mut filling = BTreeMap::new();
        for entry in self.owner.inventory().entries(self.of.name).values_mut().filter(|entry| entry.target.is_open()) {
            match entry.need(self.owner.lifts_protection()) {
                Ok(Need::Wait) => waits = true,
                Ok(Need::Defer) => {}
                Ok(need) => {
                    let most = if need == Need::Delete { self.of.per_delete } else { 1 };
                    let limit = entry.narrowing.apply(entry.batch_limit.min(most));
                    let has_room = |&index: &usize| batches[index].resources.len() < limit;
                    let index = filling.get(&limit).copied().filter(has_room).unwrap_or(batches.len());
                    if index == batches.len() {
                        batches.push(Batch { need, resources: Vec::new(), targets: Vec::new() });
                        filling.insert(limit, index);
                    }
                    batches[index].resources.push(entry.resource.clone());
                    batches[index].targets.push(entry.target.clone());
                }
                Err(stop) => self.owner.finder().run.give_up(&entry.target, &stop),
            }
        }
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

    async fn act(&mut self, batches: Vec<Batch>) -> Result<Next, Stop> {
        self.owner.before_writing().await?;
        if self.looked.elapsed() > self.oldest_look {
            self.oldest_look *= 2;
            return Ok(Next::Now);
        }
        self.turn += 1;
        let this = &*self;
        let sends = futures::stream::iter(&batches).map(|batch| async move { (batch, this.send(batch).await) });
        let (mut next, mut passing) = (Next::AfterPause, None);
        for (batch, outcome) in sends.buffer_unordered(CALLS_AT_ONCE).collect::<Vec<_>>().await {
            if self.note(batch, &outcome) {
                next = Next::Now;
            }
            passing = passing.or(outcome.err().filter(|stop| stop.refusal().is_none()));
        }
        passing.map_or(Ok(next), Err)
    }
}

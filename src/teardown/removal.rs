//! The goal of one stage: of its type, all that can go now has gone.

use std::collections::BTreeMap;

use futures::StreamExt;

use super::entry::{Entry, Need};
use super::finder::CALLS_AT_ONCE;
use super::{Context, Findings, Focus, Stage, Teardown, Until};
use crate::engine::{Batch, Batches, Goal, Look, Next, Stop, Verdict};
use crate::resources::Resource;

/// A transaction that was turned away is sent again this often before a new look, which can take a minute.
const MOST_RESENDS: u32 = 4;

/// Deletes what is ready and waits for what is leaving. The rest is left for a later round, or has failed.
pub(super) async fn remove(teardown: &Teardown<'_>, owner: usize, stage: &Stage) -> Result<(), Stop> {
    let context = teardown.context(owner);
    context.inventory.entries(stage.of.kind).values_mut().for_each(|entry| entry.begin_stage(stage));
    let mut removal = Removal { teardown, owner, context, stage, look: Look::default(), turn: 0, is_done: false };
    teardown.run().converge(&mut removal).await
}

struct Removal<'t, 'a> {
    teardown: &'t Teardown<'a>,
    owner: usize,
    context: Context<'t>,
    stage: &'t Stage,
    look: Look,
    /// Of those that go one at a time, a different one is tried each time.
    turn: usize,
    is_done: bool,
}

/// Its key has what the members need, and the scope of a transaction. A member is what no split may part.
type Call = Batch<(Need, String), Vec<Resource>>;

impl Removal<'_, '_> {
    async fn look_once(&mut self) -> Result<Findings, Stop> {
        self.look.begin();
        let is_needed = |other: &Stage| other.round == self.stage.round && self.stage.rests_on.contains(&other.name);
        for (owner, other) in self.teardown.stages().filter(|(_, other)| is_needed(other)) {
            self.teardown.search(owner, Focus::Stage(*other)).await?;
        }
        self.teardown.look(self.owner, Focus::Stage(*self.stage)).await
    }

    /// What is due for the most hindered of those that go together.
    fn need(&self, entries: &mut [&mut Entry]) -> Result<Need, Stop> {
        let lifts_protection = self.teardown.members[self.owner].setup.lifts_protection;
        let needs = entries.iter_mut().map(|entry| entry.need(self.stage.of, lifts_protection));
        let needs = needs.collect::<Result<Vec<_>, _>>()?;
        Ok(if needs.contains(&Need::Wait) { Need::Wait } else { needs.into_iter().min().unwrap_or(Need::Defer) })
    }

    async fn send(&self, Batch { key: (need, _), members, permit }: &Call) -> Result<(), Stop> {
        let run = self.teardown.run();
        let of = self.stage.of;
        let resources = members.concat();
        let calls = self.context.finder.calls(of);
        if let (Need::Unprotect, Some(protection), [resource]) = (need, &of.protection, &resources[..]) {
            for guard in if protection.read.is_some() { &resource.guards } else { protection.guards } {
                run.write(protection.lift, permit, || calls.unprotect(permit, resource, guard)).await?;
            }
            return Ok(());
        }
        if let (Need::Stop, Some(api), [resource]) = (need, of.stop, &resources[..]) {
            return run.write(api, permit, || calls.stop(permit, resource)).await;
        }
        if let (Some(api), [resource]) = (of.empty, &resources[..]) {
            for content in &resource.contents {
                match run.write(api, permit, || calls.take_out(permit, resource, content)).await {
                    Err(Stop::Call(error)) if of.is_not_found(&error) => {}
                    outcome => outcome?,
                }
            }
        }
        let mut resends = 0;
        loop {
            let may_resend = of.transaction.is_some() && resends < MOST_RESENDS;
            match run.write(of.delete, permit, || calls.delete(permit, &resources)).await {
                Err(Stop::Call(error)) if may_resend && error.should_retry() && !error.may_have_applied() => {
                    resends += 1;
                    run.back_off(&error, resends).await?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Returns when to look again.
    fn record(&self, Batch { key: (need, _), members, .. }: &Call, outcome: &Result<(), Stop>) -> Next {
        let mut entries = self.context.inventory.entries(self.stage.of.kind);
        let mut next = Next::AfterPause;
        for resource in members.iter().flatten() {
            let Some(entry) = entries.get_mut(&resource.id) else { continue };
            next = next.min(entry.record(self.stage.of, *need, outcome, members.len(), self.teardown.run().grace));
        }
        if outcome.is_ok() {
            entries.values_mut().for_each(|entry| entry.deletion.widen());
        }
        next
    }
}

impl Goal for Removal<'_, '_> {
    /// Nothing once the stage needs no further look.
    type Seen = Option<Findings>;
    type Step = Vec<Call>;

    async fn look(&mut self) -> Result<Option<Findings>, Stop> {
        if self.is_done {
            return Ok(None);
        }
        let findings = self.look_once().await?;
        // After a slow search of its own, the owner needs only those that it rests on made anew.
        let is_outdated = !self.stage.rests_on.is_empty() && self.look.is_ageing();
        Ok(Some(if is_outdated { self.look_once().await? } else { findings }))
    }

    fn judge(&mut self, findings: Option<Findings>) -> Result<Verdict<Vec<Call>>, Stop> {
        let Some(findings) = findings else { return Ok(Verdict::Done) };
        let inventory = self.context.inventory;
        let of = self.stage.of;
        inventory.record(findings);
        let mut entries = inventory.entries(of.kind);
        let mut together = BTreeMap::<_, Vec<_>>::new();
        for (id, entry) in entries.iter_mut().filter(|(_, entry)| entry.is_open()) {
            let key = of.transaction.as_ref().map(|transaction| (transaction.group)(&entry.resource));
            together.entry(key.unwrap_or_else(|| (String::new(), id.clone()))).or_default().push(entry);
        }
        let mut batches = Batches::default();
        let mut waits = false;
        for ((scope, _), mut entries) in together {
            let need = self.need(&mut entries);
            waits |= matches!(need, Ok(Need::Wait));
            if matches!(need, Ok(Need::Wait | Need::Defer)) {
                continue;
            }
            match need.and_then(|need| Ok((need, inventory.permit(&entries)?))) {
                Ok((need, permit)) => {
                    let resources = Vec::from_iter(entries.iter().map(|entry| entry.resource.clone()));
                    let (limit, weight) = of.share_of_call(&resources, need.batch_limit());
                    batches.add_weighing((need, scope), limit, weight, resources, permit);
                }
                Err(stop) => entries.iter().for_each(|entry| self.teardown.run().give_up(&entry.target, &stop)),
            }
        }
        let mut batches = batches.into_vec();
        if of.one_at_a_time {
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
        self.teardown.members[self.owner].owner.check_identity(self.context).await?;
        let mut next = Next::AfterPause;
        let mut are_accepted = true;
        // A service makes one transaction at a time.
        for wave in batches.chunks(if self.stage.of.transaction.is_some() { 1 } else { usize::MAX }) {
            if self.look.must_be_repeated() {
                return Ok(Next::Now);
            }
            self.turn += 1;
            let this = &*self;
            let mut passing = None;
            let sends = futures::stream::iter(wave).map(|batch| async move { (batch, this.send(batch).await) });
            for (batch, outcome) in sends.buffer_unordered(CALLS_AT_ONCE).collect::<Vec<_>>().await {
                next = next.min(self.record(batch, &outcome));
                are_accepted &= outcome.is_ok();
                passing = passing.or(outcome.err().filter(|stop| stop.refusal().is_none()));
            }
            passing.map_or(Ok(()), Err)?;
        }
        self.is_done = are_accepted && self.stage.until == Until::Accepted;
        Ok(next)
    }
}

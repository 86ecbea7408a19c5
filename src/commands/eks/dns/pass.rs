//! The goal of one pass over the zones: each record of the cluster's has been deleted.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::records::{Name, Records};
use crate::commands::eks::search::Search;
use crate::engine::{Batch, Batches, CallError, Due, Goal, Look, Next, Permit, Refusal, Stop, Verdict, WriteState};
use crate::model::Problem;
use crate::resources::record::{self, Record};
use crate::resources::{classic_load_balancer, load_balancer};

/// Route 53 takes 1,000 values and 32,000 characters in a request.
const MOST_VALUES: usize = 1000;
const MOST_CHARACTERS: usize = 32_000;
const MOST_NAMES: usize = 200;
/// How often one record is deleted in a run before whatever puts it back is taken to outlive the cluster.
const MOST_DELETIONS: u32 = 12;
/// A batch that was turned away is sent again this often before the zones are read anew, which can take a minute.
const MOST_RESENDS: u32 = 4;

/// How often Route 53 has accepted the deletion of each record.
pub type Deletions = RefCell<BTreeMap<String, u32>>;

pub struct Pass<'r, 'a> {
    records: &'r Records,
    search: &'r Search<'a>,
    in_run: &'r Deletions,
    /// Whether the load balancers go next. Otherwise external-dns may be at work still, and one deletion is enough.
    is_last: bool,
    may_reuse_reading: bool,
    /// Whether every batch of an early pass has been accepted. A later look confirms them.
    is_done: bool,
    in_pass: BTreeMap<String, u32>,
    writes: BTreeMap<String, WriteState>,
    look: Look,
}

/// The names of one zone that go in one request.
type Call = Batch<String, Name>;

/// The share of a request that a name takes, in characters, by whichever limit it comes closest to.
fn weight(name: &Name, most_names: usize) -> usize {
    let (mut values, mut characters) = (0, 0);
    for (_, record, _) in &name.records {
        values += record.values.len().max(1);
        characters += record.values.iter().chain(&record.alias).map(String::len).sum::<usize>();
    }
    characters.max(values * (MOST_CHARACTERS / MOST_VALUES)).max(MOST_CHARACTERS / most_names)
}

fn keeps_coming_back() -> Problem {
    Problem::failed(
        "RecordComesBack",
        format!("It was deleted {MOST_DELETIONS} times, and something puts it back."),
        "Stop what makes it, such as an external-dns outside the cluster, then run it again.",
    )
    .retryable()
}

impl<'r, 'a> Pass<'r, 'a> {
    pub fn new(records: &'r Records, search: &'r Search<'a>, in_run: &'r Deletions) -> Self {
        Self {
            records,
            search,
            in_run,
            is_last: false,
            may_reuse_reading: false,
            is_done: false,
            in_pass: BTreeMap::new(),
            writes: BTreeMap::new(),
            look: Look::default(),
        }
    }

    pub fn first(self) -> Self {
        Self { may_reuse_reading: true, ..self }
    }

    pub fn last(self) -> Self {
        Self { is_last: true, ..self }
    }

    async fn look_at_balancers(&mut self) -> Result<(), Stop> {
        self.look.begin();
        self.search.survey(&classic_load_balancer::TYPE).await?;
        self.search.survey(&load_balancer::TYPE).await?;
        self.records.note_balancers(self.search);
        Ok(())
    }

    /// What is due for the most hindered of a name's records.
    fn due(&mut self, name: &Name) -> Due {
        let (mut most_names, mut waits) = (MOST_NAMES, false);
        for (id, ..) in &name.records {
            match self.writes.entry(id.clone()).or_insert_with(WriteState::atomic).next(MOST_NAMES) {
                Due::Send { batch_limit } => most_names = most_names.min(batch_limit),
                Due::Wait => waits = true,
                Due::Fail(error) => return Due::Fail(error),
            }
        }
        if waits { Due::Wait } else { Due::Send { batch_limit: most_names } }
    }

    /// One permit for all of a name's records.
    fn permit(&self, name: &Name) -> Result<Option<Permit>, Problem> {
        let mut joint = Batches::default();
        for (.., row) in &name.records {
            joint.add((), usize::MAX, (), self.search.inventory.permit(row, None)?);
        }
        Ok(joint.into_vec().pop().map(|batch| batch.permit))
    }

    async fn send(&self, Batch { key: zone, members, permit }: &Call) -> Result<(), Stop> {
        let records: Vec<Record> =
            members.iter().flat_map(|name| &name.records).map(|(_, record, _)| record.clone()).collect();
        let (run, mut resends) = (&self.search.finder.run, 0);
        self.records.forget_reading();
        loop {
            match run.write(&record::CHANGE, permit, || self.records.dns.delete(permit, zone, &records)).await {
                Err(Stop::Call(error))
                    if error.should_retry() && !error.may_have_applied() && resends < MOST_RESENDS =>
                {
                    resends += 1;
                    run.back_off(&error, resends).await?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Returns when to look again.
    fn note_outcome(&mut self, batch: &Call, outcome: &Result<(), Stop>) -> Next {
        let meaning = |error: &CallError| if record::is_outdated(error) { Refusal::Lagging } else { Refusal::Final };
        let (grace, mut next) = (self.search.finder.run.grace, Next::AfterPause);
        for (id, _, row) in batch.members.iter().flat_map(|name| &name.records) {
            let write = self.writes.entry(id.clone()).or_insert_with(WriteState::atomic);
            next = next.min(write.record(row, outcome, batch.members.len(), grace, meaning));
            if outcome.is_ok() {
                *self.in_pass.entry(id.clone()).or_default() += 1;
                *self.in_run.borrow_mut().entry(id.clone()).or_default() += 1;
            }
        }
        next
    }
}

impl Goal for Pass<'_, '_> {
    type Seen = Vec<Name>;
    type Step = Vec<Call>;

    async fn look(&mut self) -> Result<Vec<Name>, Stop> {
        if self.is_done {
            return Ok(Vec::new());
        }
        let was_fresh = std::mem::take(&mut self.may_reuse_reading) && self.records.is_fresh(self.search);
        self.look_at_balancers().await?;
        if !(was_fresh && self.records.is_fresh(self.search)) {
            self.records.read(self.search).await?;
        }
        if self.look.is_ageing() {
            self.look_at_balancers().await?;
            // The reading has passed over the records of a load balancer that was not known yet.
            if self.records.has_moved_on(self.search) {
                self.records.read(self.search).await?;
            }
        }
        Ok(self.records.take_in(self.search))
    }

    fn judge(&mut self, names: Vec<Name>) -> Result<Verdict<Vec<Call>>, Stop> {
        // Under Auto Mode external-dns runs until the cluster is gone, so what it puts back is left for a later round.
        let enough = if self.is_last { 2 } else { 1 };
        let (mut batches, mut waits) = (Batches::default(), false);
        for name in names {
            let fewest = |counts: &BTreeMap<String, u32>| {
                name.records.iter().map(|(id, ..)| counts.get(id).copied().unwrap_or(0)).min().unwrap_or(0)
            };
            let (in_pass, in_run) = (fewest(&self.in_pass), fewest(&self.in_run.borrow()));
            if in_run >= MOST_DELETIONS {
                name.records.iter().for_each(|(.., row)| row.fail(keeps_coming_back()));
            } else if in_pass < enough {
                match self.due(&name) {
                    Due::Send { batch_limit } => {
                        if let Some(permit) = self.permit(&name)? {
                            let weight = weight(&name, batch_limit);
                            batches.add_weighing(name.zone.clone(), MOST_CHARACTERS, weight, name, permit);
                        }
                    }
                    Due::Wait => waits = true,
                    Due::Fail(error) => {
                        let stop = Stop::Call(error);
                        name.records.iter().for_each(|(.., row)| self.search.finder.run.give_up(row, &stop));
                    }
                }
            }
        }
        let batches = batches.into_vec();
        Ok(match (batches.is_empty(), waits) {
            (false, _) => Verdict::Act(batches),
            (true, true) => Verdict::Wait,
            (true, false) => Verdict::Done,
        })
    }

    /// Route 53 makes one change to a zone at a time, so the batches go in turn.
    async fn act(&mut self, batches: Vec<Call>) -> Result<Next, Stop> {
        self.search.same_cluster(1).await?;
        let (mut next, mut are_accepted) = (Next::AfterPause, true);
        for batch in &batches {
            if self.look.must_be_repeated() {
                return Ok(Next::Now);
            }
            let outcome = self.send(batch).await;
            next = next.min(self.note_outcome(batch, &outcome));
            match outcome {
                Ok(()) => {}
                Err(stop) if stop.refusal().is_some() => are_accepted = false,
                Err(stop) => return Err(stop),
            }
        }
        self.is_done = are_accepted && !self.is_last;
        Ok(next)
    }
}

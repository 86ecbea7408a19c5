//! The goal of one pass over the zones: each record of the cluster's has been deleted.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::records::{Name, Records};
use crate::commands::eks::search::Search;
use crate::engine::{CallError, Due, Goal, Next, Refusal, Stop, Verdict, WriteState};
use crate::model::{Permit, Problem};
use crate::resources::record::{self, Record};
use crate::resources::{classic_load_balancer, load_balancer};

/// Route 53 takes 1,000 values and 32,000 characters in a request.
const MOST_VALUES: usize = 1000;
const MOST_CHARACTERS: usize = 32_000;
const MOST_NAMES: usize = 200;
/// Whose a load balancer is may change, so no record is deleted on an older search for them.
const OLDEST_LOOK: Duration = Duration::from_secs(15);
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
    looked: Instant,
    oldest_look: Duration,
}

pub struct Batch {
    names: Vec<Name>,
    most_names: usize,
    size: (usize, usize),
}

/// Its values, and their characters.
fn size_of_name(name: &Name) -> (usize, usize) {
    let (mut values, mut characters) = (0, 0);
    for (_, record, _) in &name.records {
        values += record.values.len().max(1);
        characters += record.values.iter().chain(&record.alias).map(String::len).sum::<usize>();
    }
    (values, characters)
}

fn add_to(batches: &mut Vec<Batch>, name: Name, most_names: usize) {
    let (values, characters) = size_of_name(&name);
    let with_room = batches.iter().rposition(|batch| {
        batch.most_names == most_names
            && batch.names.len() < most_names
            && batch.names.iter().all(|other| other.zone == name.zone)
            && batch.size.0 + values <= MOST_VALUES
            && batch.size.1 + characters <= MOST_CHARACTERS
    });
    match with_room.and_then(|index| batches.get_mut(index)) {
        Some(batch) => {
            batch.size = (batch.size.0 + values, batch.size.1 + characters);
            batch.names.push(name);
        }
        None => batches.push(Batch { names: vec![name], most_names, size: (values, characters) }),
    }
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
            looked: Instant::now(),
            oldest_look: OLDEST_LOOK,
        }
    }

    pub fn first(self) -> Self {
        Self { may_reuse_reading: true, ..self }
    }

    pub fn last(self) -> Self {
        Self { is_last: true, ..self }
    }

    async fn look_at_balancers(&mut self) -> Result<(), Stop> {
        self.looked = Instant::now();
        self.search.survey(&classic_load_balancer::TYPE).await?;
        self.search.survey(&load_balancer::TYPE).await?;
        self.records.note_balancers(self.search);
        Ok(())
    }

    /// What is due for the most hindered of a name's records.
    fn due(&mut self, name: &Name) -> Due {
        let (mut most_names, mut waits) = (MOST_NAMES, false);
        for (id, ..) in &name.records {
            match self.writes.entry(id.clone()).or_default().next(MOST_NAMES) {
                Due::Send { batch_limit } => most_names = most_names.min(batch_limit),
                Due::Wait => waits = true,
                Due::Fail(error) => return Due::Fail(error),
            }
        }
        if waits { Due::Wait } else { Due::Send { batch_limit: most_names } }
    }

    async fn send(&self, batch: &Batch) -> Result<(), Stop> {
        let mut permit: Option<Permit> = None;
        let mut records: Vec<Record> = Vec::new();
        for (_, record, row) in batch.names.iter().flat_map(|name| &name.records) {
            let own = self.search.inventory.permit(row, None)?;
            permit = Some(match permit {
                Some(others) => others.and(own),
                None => own,
            });
            records.push(record.clone());
        }
        let (Some(permit), Some(first)) = (permit, batch.names.first()) else { return Ok(()) };
        let (run, mut resends) = (&self.search.finder.run, 0);
        self.records.forget_reading();
        loop {
            match run.write(&record::CHANGE, &permit, || self.records.dns.delete(&permit, &first.zone, &records)).await
            {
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
    fn note_outcome(&mut self, batch: &Batch, outcome: &Result<(), Stop>) -> Next {
        let meaning = |error: &CallError| if record::is_outdated(error) { Refusal::Lagging } else { Refusal::Final };
        let (grace, mut next) = (self.search.finder.run.grace, Next::AfterPause);
        for (id, _, row) in batch.names.iter().flat_map(|name| &name.records) {
            let (write, before) = (self.writes.entry(id.clone()).or_default(), row.changed());
            next = next.min(write.record(row, outcome, batch.names.len(), grace, meaning));
            // A batch is all or nothing, so one that is refused has changed none of its records.
            row.set_changed(before);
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
    type Step = Vec<Batch>;

    async fn look(&mut self) -> Result<Vec<Name>, Stop> {
        if self.is_done {
            return Ok(Vec::new());
        }
        let was_fresh = std::mem::take(&mut self.may_reuse_reading) && self.records.is_fresh(self.search);
        self.look_at_balancers().await?;
        if !(was_fresh && self.records.is_fresh(self.search)) {
            self.records.read(self.search).await?;
        }
        if self.looked.elapsed() > OLDEST_LOOK / 2 {
            self.look_at_balancers().await?;
            // The reading has passed over the records of a load balancer that was not known yet.
            if self.records.has_moved_on(self.search) {
                self.records.read(self.search).await?;
            }
        }
        Ok(self.records.take_in(self.search))
    }

    fn judge(&mut self, names: Vec<Name>) -> Result<Verdict<Vec<Batch>>, Stop> {
        // Under Auto Mode external-dns runs until the cluster is gone, so what it puts back is left for a later round.
        let enough = if self.is_last { 2 } else { 1 };
        let (mut batches, mut waits) = (Vec::new(), false);
        for name in names {
            let fewest = |counts: &BTreeMap<String, u32>| {
                name.records.iter().map(|(id, ..)| counts.get(id).copied().unwrap_or(0)).min().unwrap_or(0)
            };
            let (in_pass, in_run) = (fewest(&self.in_pass), fewest(&self.in_run.borrow()));
            if in_run >= MOST_DELETIONS {
                name.records.iter().for_each(|(.., row)| row.fail(keeps_coming_back()));
            } else if in_pass < enough {
                match self.due(&name) {
                    Due::Send { batch_limit } => add_to(&mut batches, name, batch_limit),
                    Due::Wait => waits = true,
                    Due::Fail(error) => {
                        let stop = Stop::Call(error);
                        name.records.iter().for_each(|(.., row)| self.search.finder.run.give_up(row, &stop));
                    }
                }
            }
        }
        Ok(match (batches.is_empty(), waits) {
            (false, _) => Verdict::Act(batches),
            (true, true) => Verdict::Wait,
            (true, false) => Verdict::Done,
        })
    }

    /// Route 53 makes one change to a zone at a time, so the batches go in turn.
    async fn act(&mut self, batches: Vec<Batch>) -> Result<Next, Stop> {
        self.search.same_cluster(1).await?;
        let (mut next, mut are_accepted) = (Next::AfterPause, true);
        for batch in &batches {
            if self.looked.elapsed() > self.oldest_look {
                // It doubles, so that an account where every look is slow still gets done.
                self.oldest_look *= 2;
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

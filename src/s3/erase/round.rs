//! One listing, with each page's deletions sent while the next is read.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

use super::pages::{Found, pages};
use super::sweep::{Bounds, Sweep, count};
use crate::engine::{CallError, Class, Mode, Stop};
use crate::model::{Changed, Code, Problem, not_in_plan};
use crate::s3::OBJECT;
use crate::s3::deleter::{EtagCheck, Order, Outcome};
use crate::s3::store::api::{ABORT_UNFINISHED, Entry, EntryKind, UploadRef};
use crate::s3::store::bucket::Work;

const PAGES_AT_ONCE: usize = 4;
const ABORTS_AT_ONCE: usize = 16;
const MOST_ROWS: usize = 1000;
/// Past this many, an entry that a listing shows again is sent again.
const MOST_FATES: usize = 100_000;
const NEWEST_NAMED: usize = 3;
/// The time for each key after the first `SlowDown`, which is S3's rate for one prefix, and the most that it grows to.
const FIRST_PACE: Duration = Duration::from_micros(1_000_000 / 3500);
const SLOWEST_PACE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Accepted,
    /// Its reply was lost. It counts as deleted unless it is seen again.
    Unknown,
    Contested,
    /// It stays.
    Ended,
}

/// What became of the deletions that a sweep's rounds have sent, and how fast the next may go.
#[derive(Default)]
pub struct SentSoFar {
    fates: RefCell<HashMap<u64, Fate>>,
    /// The folder markers that have been sent a second time.
    resent_folders: RefCell<HashSet<u64>>,
    pace: Cell<Duration>,
    next_turn: Cell<Option<Instant>>,
    pub changed: Cell<Option<Changed>>,
    /// The gravest reason for which an entry stays.
    pub problem: RefCell<Option<Problem>>,
}

#[derive(Default)]
pub struct Tally {
    /// The entries that were listed, and of those:
    pub seen: u64,
    pub accepted: u64,
    /// sent already or only watched, so that the next step is another listing;
    pub lagging: u64,
    /// refused, or outside what was agreed to.
    pub staying: u64,
    pub fault: Option<Box<CallError>>,
    pub newest: BTreeSet<(Option<Timestamp>, String)>,
}

pub struct Round<'a, 's> {
    pub sweep: &'s Sweep<'a>,
    pub bounds: &'s Bounds,
    pub sent: &'s SentSoFar,
    /// Whether what was sent before has had its time, and is sent again.
    pub is_overdue: bool,
    pub tally: RefCell<Tally>,
}

fn id_of(entry: &Entry) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(entry)
}

/// The one version that a write can replace.
fn is_null_version(entry: &Entry) -> bool {
    entry.kind == EntryKind::Object && entry.id.as_deref() == Some("null")
}

fn refusal(entry: &Entry, error: &CallError) -> Problem {
    let message = error.message.to_lowercase();
    // A lock's code is that of a missing permission.
    if entry.id.is_none()
        || !["object lock", "worm", "legal hold", "retention"].iter().any(|word| message.contains(word))
    {
        return error.problem();
    }
    let message =
        "Object Lock protects this version, so it stays, and so does its key's latest version or delete marker.";
    let hint = "Wait until its retention ends, or have its owner lift the legal hold. settle never bypasses a lock.";
    Problem { origin: Box::new(error.origin()), ..Problem::failed(Code::ObjectLocked, message, hint) }
}

impl Round<'_, '_> {
    pub async fn run(self, work: Work<'_>) -> Result<Tally, Stop> {
        let sweep = self.sweep;
        for listing in sweep.listings() {
            let cleared = pages(sweep.bucket, sweep.scope, listing, work).map_ok(|page| self.clear(page));
            cleared.try_buffer_unordered(PAGES_AT_ONCE).try_collect::<()>().await?;
        }
        Ok(self.tally.into_inner())
    }

    fn note(&self, entry: &Entry, fate: Fate) {
        let mut fates = self.sent.fates.borrow_mut();
        let id = id_of(entry);
        if fates.len() < MOST_FATES || fates.contains_key(&id) {
            fates.insert(id, fate);
        }
    }

    /// The entry stays, and gets a row of its own while there is room.
    fn end(&self, entry: &Entry, problem: Problem) {
        let sweep = self.sweep;
        let bucket = self.sweep.bucket;
        self.tally.borrow_mut().staying += 1;
        self.note(entry, Fate::Ended);
        let id = match (&entry.id, entry.kind) {
            (Some(id), EntryKind::Upload) => format!("{}?uploadId={id}", bucket.url(&entry.key)),
            (Some(id), _) => format!("{}?versionId={id}", bucket.url(&entry.key)),
            (None, _) => bucket.url(&entry.key),
        };
        if sweep.spent.rows.get() < MOST_ROWS && sweep.target.read(|row| row.id != id) == Some(true) {
            sweep.spent.rows.update(|rows| rows + 1);
            self.sent.fates.borrow_mut().insert(id_of(entry), Fate::Ended);
            let row = bucket.run.state.add(OBJECT, &id, &bucket.store.region(), "delete");
            row.saw("present");
            row.fail(problem.clone());
        }
        let mut gravest = self.sent.problem.borrow_mut();
        if gravest.as_ref().is_none_or(|gravest| problem.exit > gravest.exit) {
            *gravest = Some(problem);
        }
    }

    /// For an entry that has outlasted its deletion. A folder marker gets one more try.
    fn is_stuck_folder(&self, entry: &Entry) -> bool {
        entry.key.ends_with('/')
            && self.sweep.may_have_versions()
            && !self.sweep.bucket.features.keeps_keys_apart()
            && !self.sent.resent_folders.borrow_mut().insert(id_of(entry))
    }

    /// The entries of a page that are to be sent now, each with its ETag check.
    fn due(&self, page: Vec<Found>) -> Vec<(Entry, EtagCheck)> {
        let sweep = self.sweep;
        let mut due = Vec::new();
        for Found { entry, covers_others } in page.into_iter().filter(|found| sweep.takes(&found.entry)) {
            let fate = self.sent.fates.borrow().get(&id_of(&entry)).copied();
            let mut tally = self.tally.borrow_mut();
            tally.seen += 1;
            if tally.newest.len() < NEWEST_NAMED || tally.newest.first().is_some_and(|(time, _)| entry.modified > *time)
            {
                tally.newest.insert((entry.modified, entry.key.clone()));
                if tally.newest.len() > NEWEST_NAMED {
                    tally.newest.pop_first();
                }
            }
            match fate {
                _ if sweep.bucket.run.mode != Mode::Apply => tally.lagging += 1,
                Some(Fate::Ended) => tally.staying += 1,
                Some(Fate::Accepted | Fate::Contested) if !self.is_overdue => tally.lagging += 1,
                _ => {
                    drop(tally);
                    if !self.bounds.covers(&entry) {
                        self.end(&entry, not_in_plan());
                    } else if let Err(problem) = sweep.check_spelling(&entry.key) {
                        self.end(&entry, problem);
                    } else if !covers_others {
                        if matches!(fate, Some(Fate::Accepted | Fate::Unknown)) {
                            self.sent.fates.borrow_mut().remove(&id_of(&entry));
                            sweep.edit(|evidence| count(evidence, &entry, -1));
                            sweep.spent.deletions.update(|spent| spent.saturating_sub(1));
                        }
                        if fate == Some(Fate::Accepted) && self.is_stuck_folder(&entry) {
                            let message =
                                "The store has twice accepted the deletion of this folder marker, and still lists it.";
                            let hint = "SeaweedFS does so in a bucket with versioning. Delete the folder with the store's own tools.";
                            self.end(&entry, Problem::failed(Code::FolderStays, message, hint));
                            continue;
                        }
                        // Every listing since has shown that its condition holds, so the store fails true ones.
                        let is_overruled = fate == Some(Fate::Contested) && !sweep.bucket.features.keeps_conditions();
                        due.push((entry, if is_overruled { EtagCheck::Overruled } else { EtagCheck::Quoted }));
                    }
                }
            }
        }
        due
    }

    async fn clear(&self, page: Vec<Found>) -> Result<(), Stop> {
        let sweep = self.sweep;
        let mut due = self.due(page);
        sweep.spent.deletions.update(|spent| spent + due.len() as u64);
        if let Some(most) = sweep.options.max_delete.filter(|most| sweep.spent.deletions.get() > *most) {
            let message = format!("More keys have appeared than --max-delete {most} allows.");
            return Err(Problem::failed(
                Code::TooManyDeletions,
                message,
                "Find out who writes there, then run it again.",
            )
            .into());
        }
        while !due.is_empty() {
            self.wait_for_turn(due.len()).await?;
            let outcomes = self.send(&due).await?;
            let mut again = Vec::new();
            let mut was_throttled = false;
            for ((entry, _), outcome) in due.into_iter().zip(outcomes) {
                let (fate, changed) = match outcome {
                    Outcome::Again(check) => {
                        again.push((entry, check));
                        continue;
                    }
                    Outcome::Accepted => (Some(Fate::Accepted), Changed::Yes),
                    Outcome::Contested => (Some(Fate::Contested), Changed::No),
                    Outcome::Fault(error) => {
                        was_throttled |= error.class() == Class::Throttled;
                        let is_unknown = self.tally.borrow_mut().fault.insert(error).may_have_applied();
                        if is_unknown { (Some(Fate::Unknown), Changed::Unknown) } else { (None, Changed::No) }
                    }
                    Outcome::Refused(error) => {
                        self.end(&entry, refusal(&entry, &error));
                        (None, Changed::No)
                    }
                };
                self.record(&entry, fate, changed);
            }
            let pace = self.sent.pace.get();
            self.sent.pace.set(if was_throttled {
                (pace * 2).clamp(FIRST_PACE, SLOWEST_PACE)
            } else {
                pace.mul_f64(0.9)
            });
            sweep.target.set_changed(sweep.target.changed().max(self.sent.changed.get().unwrap_or(Changed::No)));
            due = again;
        }
        Ok(())
    }

    fn record(&self, entry: &Entry, fate: Option<Fate>, changed: Changed) {
        if let Some(fate) = fate {
            self.note(entry, fate);
        }
        let mut tally = self.tally.borrow_mut();
        tally.accepted += u64::from(fate == Some(Fate::Accepted));
        tally.lagging += u64::from(fate == Some(Fate::Contested));
        self.sent.changed.update(|so_far| so_far.max(Some(changed)));
        if changed == Changed::No {
            self.sweep.spent.deletions.update(|spent| spent.saturating_sub(1));
        } else {
            self.sweep.edit(|evidence| count(evidence, entry, 1));
        }
    }

    /// Each key of a batch counts against S3's rate, so it is the keys that are slowed.
    async fn wait_for_turn(&self, keys: usize) -> Result<(), Stop> {
        let now = Instant::now();
        let booked = self.sent.next_turn.get();
        let turn = booked.map_or(now, |booked| booked.max(now));
        self.sent.next_turn.set(Some(turn + self.sent.pace.get() * keys as u32));
        if turn > now { self.sweep.bucket.run.within_deadline(sleep_until(turn)).await } else { Ok(()) }
    }

    async fn send(&self, due: &[(Entry, EtagCheck)]) -> Result<Vec<Outcome>, Stop> {
        let sweep = self.sweep;
        let bucket = self.sweep.bucket;
        if due.iter().all(|(entry, _)| entry.kind != EntryKind::Upload) {
            // A condition keeps a repeated deletion from adding a marker, and spares what is rewritten after a plan.
            let is_conditional = sweep.adds_markers() || self.bounds.before.is_some();
            if self.bounds.before.is_some() && due.iter().any(|(entry, _)| is_null_version(entry)) {
                let message = "S3 takes no condition with a version's ID, so a version null that is rewritten just after \
                               the last listing would be deleted.";
                bucket.run.state.warn(Code::ConditionsDropped, message);
            }
            let mut orders = Vec::new();
            for (entry, check) in due {
                let etag = entry.etag.as_deref().filter(|_| is_conditional && entry.id.is_none());
                let permit = self.bounds.permit_for(entry)?.clone();
                orders.push(Order { key: &entry.key, version: entry.id.as_deref(), etag, check: *check, permit });
            }
            return sweep.deleter.send(&orders).await;
        }
        let abort = async |(entry, _): &(Entry, EtagCheck)| {
            let permit = self.bounds.permit_for(entry)?;
            let upload = UploadRef { key: &entry.key, id: entry.id.as_deref().unwrap_or_default() };
            match bucket
                .attempt(&ABORT_UNFINISHED, Work::Lengthy, Some(permit), || bucket.store.abort(permit, upload))
                .await
            {
                Ok(()) => Ok(Outcome::Accepted),
                Err(stop) if stop.has_code("NoSuchUpload") => Ok(Outcome::Accepted),
                Err(Stop::Call(error)) if error.should_retry() => Ok(Outcome::Fault(error)),
                Err(Stop::Call(error)) if !error.is_about_credentials() => Ok(Outcome::Refused(error)),
                Err(stop) => Err(stop),
            }
        };
        futures::stream::iter(due).map(abort).buffered(ABORTS_AT_ONCE).try_collect().await
    }
}

//! Reads one application's job runs or sessions. `ListJobRuns` allows one call a second for the whole region, so it is spared.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::engine::{Lag, Stop};
use crate::model::Changed;
use crate::resources::emr_serverless::updated;
use crate::resources::{Phase, Query, Resource, ResourceType, job_run};
use crate::teardown::{Claim, Entry, Finder, Findings, Found, Inventory, Ruling};

/// A look that begins this soon after the last one ended shares its listing. Any pause between two looks is longer.
const BACK_TO_BACK: Duration = Duration::from_millis(40);
const OLDEST_SHARED: Duration = Duration::from_secs(2);

struct Listing {
    unfinished: Vec<Resource>,
    /// The application's state at the time.
    state: String,
    answered: Instant,
    used: Instant,
}

pub struct JobReader {
    of: &'static ResourceType,
    latest: RefCell<Option<Listing>>,
    /// The job runs that were made before this time have been read.
    history_since: Cell<Option<Timestamp>>,
    /// The latest change of any job run that has been read.
    pub last_change: Cell<Option<Timestamp>>,
}

fn is_finished(job: &Resource) -> bool {
    job_run::TYPE.is_gone(job)
}

impl JobReader {
    pub fn new(of: &'static ResourceType) -> Self {
        Self { of, latest: RefCell::default(), history_since: Cell::default(), last_change: Cell::default() }
    }

    /// The next look makes a listing of its own.
    pub fn forget(&self) {
        self.latest.take();
    }

    /// The job runs that have not finished, for a look that `began` then. Nothing if the listing does not know the
    /// application, which proves nothing about them.
    ///
    /// With `idle_for` it reads the finished ones too, until one shows work within that time.
    pub async fn unfinished(
        &self,
        finder: &Finder,
        application: &Resource,
        idle_for: Option<Duration>,
        began: Instant,
    ) -> Result<Option<Vec<Resource>>, Stop> {
        let is_shared = |listing: &&mut Listing| {
            began.saturating_duration_since(listing.used) < BACK_TO_BACK
                && listing.answered.elapsed() < OLDEST_SHARED
                && listing.state == application.state
        };
        if let Some(listing) = self.latest.borrow_mut().as_mut().filter(is_shared) {
            listing.used = Instant::now();
            return Ok(Some(listing.unfinished.clone()));
        }
        let id = application.id.clone();
        let started = finder.run.clock.now();
        // AWS promises no order, and an old job run may be the last to end. So only every page proves idleness.
        let query = if idle_for.is_some() { Query::History(id, self.history_since.get()) } else { Query::Named(id) };
        let calls = finder.calls(self.of);
        let is_finished = |job: &Resource| self.of.is_gone(job);
        let shows_work = |job: &Resource| {
            let is_recent = |least| updated(job).is_some_and(|time| finder.run.clock.since(time) < least);
            idle_for.is_some_and(|least| !is_finished(job) || is_recent(least))
        };
        let mut jobs = match finder.run.read_until(self.of.list, |token| calls.list(&query, token), shows_work).await {
            Err(Stop::Call(error)) if self.of.is_not_found(&error) => return Ok(None),
            jobs => jobs?,
        };
        let is_whole = !jobs.iter().any(shows_work);
        self.last_change.update(|known| jobs.iter().map(updated).fold(known, Ord::max));
        let mut ids = BTreeSet::new();
        jobs.retain(|job| !is_finished(job) && ids.insert(job.id.clone()));
        if is_whole && jobs.is_empty() {
            // Later readings reach back before this one, which may have lagged.
            self.history_since.update(|since| since.or(started.checked_sub(Lag::NewResource.most()).ok()));
        }
        let state = application.state.clone();
        let now = Instant::now();
        self.latest.replace(Some(Listing { unfinished: jobs.clone(), state, answered: now, used: now }));
        Ok(Some(jobs))
    }
}

/// Adds those of `expected` that `jobs` lacks, each read by its id: absence from a listing is no proof of an end.
pub async fn add_unlisted(
    finder: &Finder,
    application: &str,
    jobs: &mut Vec<Resource>,
    mut expected: Vec<String>,
) -> Result<(), Stop> {
    let listed: BTreeSet<_> = jobs.iter().map(|job| &job.id).collect();
    expected.retain(|id| !listed.contains(id));
    let unlisted =
        expected.into_iter().map(|id| job_run::of_application(application, Resource { id, ..Resource::default() }));
    jobs.extend(finder.with_details(&job_run::TYPE, unlisted.collect()).await?);
    Ok(())
}

/// A job run gets a row only if it is to be cancelled.
pub fn judge(inventory: &Inventory, jobs: Vec<Resource>, may_cancel: bool, findings: &mut Findings) {
    let with_rows = inventory.ids(job_run::KIND);
    let mut found = Vec::new();
    for job in jobs {
        let changed = inventory.read(job_run::KIND, &job.id, Entry::changed).filter(|_| with_rows.contains(&job.id));
        let mut phase = (job_run::TYPE.phase)(&job);
        let claim = match changed {
            _ if may_cancel => Claim::Ours("it has not finished".into()),
            Some(Changed::Yes) => {
                phase = if is_finished(&job) { phase } else { Phase::Leaving };
                Claim::Foreign
            }
            Some(_) => Claim::Kept("its application is left as it is".into()),
            None => Claim::Foreign,
        };
        // A cancellation whose reply was lost took no effect if the job run came to another end.
        if is_finished(&job) && job.state != job_run::CANCELLED && changed == Some(Changed::Unknown) {
            findings.rule(&job_run::TYPE, &job.id, Ruling::Effect(Changed::No));
        }
        found.push(Found { resource: job, claim, phase });
    }
    findings.searches.push((&job_run::TYPE, found));
}

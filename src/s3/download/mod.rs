//! Gets one object out of the store: into a file or a stream, or only to compare it.

pub mod commit;
pub mod file;
mod partial;
pub mod place;
mod proof;
mod ranges;
mod refusals;
pub mod stream;
mod writeback;

use std::cell::Cell;
use std::time::Duration;

use super::store::api::{GET_OBJECT, GET_VERSION, Get, HEAD_OBJECT, HEAD_VERSION, ObjectRef, Stored};
use super::store::bucket::{Bucket, Work};
use super::store::concurrency::Slot;
use crate::engine::{Api, CallError, Class, GraceTimer, Stop, poll_interval};
use crate::model::{Code, Evidence, FileEvidence, Problem, Proof, Target};

const MOST_RESTARTS: u32 = 5;
const MOST_MISMATCHES: u32 = 4;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub version: Option<String>,
    pub require_checksum: bool,
    pub ignore_etag: bool,
}

/// Why one try at an object came to nothing.
#[derive(Debug)]
pub enum Setback {
    Missing,
    /// The store now has another object than the one that was begun.
    Replaced,
    Mismatch,
    IgnoresRanges,
    Stop(Stop),
}

impl<T: Into<Stop>> From<T> for Setback {
    fn from(stop: T) -> Self {
        Self::Stop(stop.into())
    }
}

/// What all the downloads of a run share.
pub struct Downloader<'a> {
    pub bucket: &'a Bucket<'a>,
    options: &'a Options,
    ignores_ranges: Cell<bool>,
}

impl<'a> Downloader<'a> {
    pub fn new(bucket: &'a Bucket<'a>, options: &'a Options) -> Self {
        Self { bucket, options, ignores_ranges: Cell::default() }
    }

    fn object<'k>(&'k self, key: &'k str) -> ObjectRef<'k> {
        ObjectRef { key, version: self.options.version.as_deref() }
    }

    fn get_api(&self) -> &'static Api {
        if self.options.version.is_some() { &GET_VERSION } else { &GET_OBJECT }
    }

    async fn head(&self, key: &str, part: Option<i32>) -> Result<Option<Stored>, Stop> {
        let api = if self.options.version.is_some() { &HEAD_VERSION } else { &HEAD_OBJECT };
        self.bucket.call(api, || self.bucket.store.head_of(self.object(key), part)).await
    }

    /// The headers of a GET, whose refusal has a reason. That also mends expired credentials and a wrong clock.
    async fn probe(&self, key: &str) -> Result<Stored, Setback> {
        let bucket = self.bucket;
        let get = Get { object: self.object(key), range: None, if_etag: None };
        let attempt = async || bucket.attempt(self.get_api(), Work::Brief, None, || bucket.store.get(&get)).await;
        bucket.retry(attempt).await.map(|reading| reading.stored).map_err(|stop| self.explain(key, stop))
    }

    /// The object with its size and its checksums.
    pub async fn look(&self, key: &str) -> Result<Stored, Setback> {
        let stored = match self.head(key, None).await {
            Ok(None) => return Err(Setback::Missing),
            Ok(Some(stored)) if stored.size.is_some() && (stored.etag.is_some() || stored.has_checksum()) => stored,
            Err(stop) if stop.refusal().is_none() => return Err(stop.into()),
            _ => self.probe(key).await?,
        };
        // Some stores ignore the version, and answer with the current object.
        if self
            .options
            .version
            .as_ref()
            .is_some_and(|asked| asked != "null" && stored.version_id.as_ref() != Some(asked))
        {
            let message = "The store answered with another version, or keeps none.";
            return Err(Stop::from(Problem::failed(Code::NoSuchVersion, message, "Check --version-id.")).into());
        }
        if stored.size.is_some() {
            return Ok(stored);
        }
        let listed = self.bucket.look(key).await?.into_stored().filter(|listed| listed.etag == stored.etag);
        let size = listed.and_then(|listed| listed.size).ok_or_else(|| CallError::incomplete("size"))?;
        Ok(Stored { size: Some(size), ..stored })
    }

    /// Repeats `attempt` until it has an outcome. Nothing if the key stays missing for `patience`.
    ///
    /// `listed` stands in for the first look. The object holds its place only during a try, so it holds up no other.
    pub async fn persist<T>(
        &self,
        key: &str,
        mut listed: Option<Stored>,
        mut slot: Slot<'a>,
        patience: Duration,
        mut attempt: impl AsyncFnMut(Stored, Slot<'a>) -> Result<T, Setback>,
    ) -> Result<Option<T>, Stop> {
        let run = self.bucket.run;
        let size = listed.as_ref().and_then(|listed| listed.size).unwrap_or(0);
        let mut missing = GraceTimer::default();
        let mut mismatching = GraceTimer::default();
        let mut faults = 0;
        let mut restarts = 0;
        let mut mismatches = 0;
        loop {
            self.bucket.check_usable()?;
            let once = async {
                let stored = match listed.take() {
                    Some(stored) => stored,
                    None => self.look(key).await?,
                };
                attempt(stored, slot).await
            };
            match once.await {
                Ok(done) => return Ok(Some(done)),
                Err(Setback::Stop(Stop::Call(error))) if error.should_retry() => {
                    faults += 1;
                    run.back_off(&error, faults).await?;
                }
                Err(Setback::Stop(stop)) => return Err(stop),
                Err(Setback::IgnoresRanges) => self.ignores_ranges.set(true),
                Err(Setback::Missing) => match missing.extend() {
                    waited if waited >= run.affordable(patience) => return Ok(None),
                    waited => run.pause(poll_interval(waited)).await?,
                },
                Err(Setback::Replaced) if restarts == MOST_RESTARTS => {
                    return Err(refusals::replaced("again and again"));
                }
                Err(Setback::Replaced) => restarts += 1,
                Err(Setback::Mismatch) => {
                    mismatches += 1;
                    let lasted = mismatching.extend();
                    // One mismatch may be damage on the way, so even a run with no time tries again.
                    if mismatches == MOST_MISMATCHES || (mismatches > 1 && (run.looks_once() || lasted >= run.grace)) {
                        return Err(refusals::mismatch(&format!("in {mismatches} tries. No file was written")));
                    }
                    let error =
                        CallError::new(Class::NotApplied, Code::ContentMismatch, "what arrived is not the object");
                    if !run.looks_once() {
                        run.back_off(&error, mismatches).await?;
                    }
                }
            }
            slot = self.bucket.concurrency.admit_object(size).await;
        }
    }

    /// Fails an object that has nothing to compare, if `--require-checksum` forbids that.
    fn check_proof(&self, proof: Proof) -> Result<(), Problem> {
        if proof == Proof::Size && self.options.require_checksum {
            let message = "The object has no checksum, and its ETag cannot be computed.";
            return Err(Problem::failed(
                Code::NoChecksum,
                message,
                "Upload it with a checksum, or drop --require-checksum.",
            ));
        }
        Ok(())
    }

    /// Puts on the object's row what it was compared with.
    pub fn record(&self, target: &Target, path: &str, stored: &Stored, level: Proof) {
        let text = |text: &Option<String>| text.as_deref().map(Into::into);
        let size = stored.size.unwrap_or(0);
        let etag = text(&stored.etag);
        let version_id = text(&stored.version_id);
        let evidence = FileEvidence { path: path.into(), size, etag, version_id, level };
        target.edit(|row| row.evidence = Evidence::File(Box::new(evidence)));
        target.set_region(&self.bucket.store.region());
        if level == Proof::Size {
            target.warn(
                Code::NoChecksum,
                "Only its size was compared: it has no checksum, and no ETag that can be computed.",
            );
        }
    }
}

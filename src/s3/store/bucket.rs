//! What all the objects of a run share, and how they call the store.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use jiff::Timestamp;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::api::{
    Download, GET_OBJECT, GET_VERSIONING, Get, HEAD_OBJECT, LIST_OBJECTS, ListRange, ObjectRef, Store, Stored,
    Versioning,
};
use super::concurrency::ConcurrencyLimit;
use super::features::StoreFeatures;
use super::meter::Meter;
use crate::engine::{
    Action, Api, CallError, CallResult, Class, FAILURES_TO_SKIP, GraceTimer, Page, Part, Permit, Run, Stop, Traffic,
};
use crate::model::{Code, Problem, Target};
use crate::s3::source::digest::{Algorithm, Hasher};
use crate::s3::source::payload::Bandwidth;
use crate::s3::spelling::ancestors;
use crate::s3::{Options, is_directory_bucket};

/// A bucket or a KMS key that was made a moment ago gets `--grace` to become known.
const MAY_BE_NEW: [&str; 2] = ["NoSuchBucket", "KMS.NotFoundException"];
const LISTING_RESTS: Duration = Duration::from_secs(60);
const FAILURES_TO_GIVE_WAY: u32 = 2;
pub const PATH_STYLE_REFUSED: &str = Code::PathStyleRefused.as_str();

/// What a call adds to the upload's progress.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// Nothing, as it may be repeated without end.
    Brief,
    /// Its reply, which may be long in coming.
    Lengthy,
    Body(&'a Meter<'a>),
}

/// What a look at one key showed.
#[derive(Clone, Debug)]
pub enum KeyStatus {
    Absent,
    /// Boxed, since a survey holds one for each key of a tree.
    Present(Box<Stored>),
    /// Reading is denied. Without `s3:ListBucket`, that is also how a missing key looks.
    Unreadable,
    /// The store keeps objects as files, and has a folder of this name.
    Folder,
}

impl KeyStatus {
    pub fn into_stored(self) -> Option<Stored> {
        if let Self::Present(stored) = self { Some(*stored) } else { None }
    }
}

pub struct Bucket<'a> {
    pub run: &'a Run,
    pub store: &'a dyn Store,
    pub name: &'a str,
    pub options: &'a Options,
    pub part: Part,
    /// For multipart uploads and their parts, which change no object.
    pub creation: Permit,
    pub concurrency: ConcurrencyLimit,
    pub features: StoreFeatures,
    pub bandwidth: Option<Arc<Bandwidth>>,
    /// Nothing if the role may not ask.
    versioning: OnceCell<Option<Versioning>>,
    pub listing_denied: Cell<bool>,
    listing_failed: Cell<Option<Instant>>,
    /// Whether a written object has stayed unreadable, while none has been readable.
    write_only: Cell<Option<bool>>,
    missing: RefCell<GraceTimer>,
    /// A refusal that every further object would meet too.
    fatal: RefCell<Option<Stop>>,
}

impl<'a> Bucket<'a> {
    pub fn new(run: &'a Run, store: &'a dyn Store, name: &'a str, options: &'a Options) -> Result<Self, Stop> {
        // The command line names the uploads. A saved plan bounds only the deletions.
        let part = run.unplanned_part();
        Ok(Self {
            creation: part.permit_creation()?,
            part,
            run,
            store,
            name,
            options,
            concurrency: ConcurrencyLimit::new(options.concurrency, options.descriptors),
            features: StoreFeatures::new(options.on_aws),
            bandwidth: options.max_bandwidth.map(|rate| Arc::new(Bandwidth::new(rate))),
            versioning: OnceCell::new(),
            listing_denied: Cell::default(),
            listing_failed: Cell::default(),
            write_only: Cell::default(),
            missing: RefCell::default(),
            fatal: RefCell::default(),
        })
    }

    /// When the run began, by the store's clock.
    pub fn began(&self) -> Timestamp {
        self.run.clock.now().saturating_sub(self.run.state.elapsed()).unwrap_or(Timestamp::MIN)
    }

    pub fn meter(&self, size: u64) -> Meter<'a> {
        Meter::new(&self.run.state.transfer, size)
    }

    pub fn is_write_only(&self) -> bool {
        self.write_only.get() == Some(true)
    }

    pub fn note_write_only(&self) {
        self.write_only.set(self.write_only.get().or(Some(true)));
    }

    pub fn check_usable(&self) -> Result<(), Stop> {
        if self.run.is_over() { Err(Stop::Deadline) } else { self.fatal.borrow().clone().map_or(Ok(()), Err) }
    }

    pub fn give_up(&self, target: &Target, stop: &Stop) {
        let is_fatal = match stop {
            Stop::Call(error) => error.is_about_credentials() || error.code == PATH_STYLE_REFUSED,
            Stop::Problem(problem) => problem.code == Code::NoSuchBucket,
            _ => false,
        };
        if is_fatal {
            self.fatal.replace(Some(stop.clone()));
        }
        self.run.give_up(target, stop);
    }

    /// Makes one attempt at a call, within the limit on requests.
    pub async fn attempt<T, F>(
        &self,
        api: &'static Api,
        work: Work<'_>,
        permit: Option<&Permit>,
        call: impl Fn() -> F,
    ) -> Result<T, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        let size = if let Work::Body(meter) = work { meter.size() } else { 0 };
        let _slot = self.run.within_deadline(self.concurrency.admit_request(size)).await?;
        let began = Instant::now();
        let delivered = Cell::new(0);
        let reach = |position| match work {
            Work::Body(meter) => meter.advance(delivered.replace(position), position),
            Work::Lengthy => self.run.state.transfer.other_progress.update(|count| count + 1),
            Work::Brief => {}
        };
        // That a request has arrived is no progress unless it is the payload.
        let moved = |traffic: Traffic| {
            if size > 0 || traffic.received > 0 {
                reach(if api.writes() { traffic.delivered } else { traffic.received });
            }
        };
        let outcome = self.run.attempt(api, &moved, permit, call).await;
        match &outcome {
            Ok(_) => {
                reach(size);
                self.concurrency.note_success(size);
                if api.writes() {
                    self.missing.take();
                }
            }
            Err(Stop::Call(error)) if error.class() == Class::Throttled || error.is_silence() => {
                self.concurrency.note_overload(began)
            }
            Err(Stop::Call(error)) if api.does == Some(Action::Create) && MAY_BE_NEW.contains(&&*error.code) => {
                if !self.missing.borrow_mut().outlasts(self.run.grace) {
                    return Err(error.clone().not_yet().into());
                } else if error.code == "NoSuchBucket" {
                    return Err(self.missing().into());
                }
            }
            Err(_) => {}
        }
        outcome
    }

    pub fn missing(&self) -> Problem {
        let hint = "Check the bucket's name. If it was made a moment ago, a longer --grace waits for it.";
        Problem::failed(Code::NoSuchBucket, format!("There is no bucket named {}.", self.name), hint)
    }

    /// Repeats what is safe to repeat until it gets a definite answer. If it keeps failing while other objects wait for a
    /// place, it gives way with its fault.
    pub async fn retry<T>(&self, attempt: impl AsyncFnMut() -> Result<T, Stop>) -> Result<T, Stop> {
        self.run
            .retry_unless(|failures| failures >= FAILURES_TO_GIVE_WAY && self.concurrency.is_crowded(), attempt)
            .await
    }

    pub async fn call<T, F>(&self, api: &'static Api, call: impl Fn() -> F) -> Result<T, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        self.retry(async || self.attempt(api, Work::Brief, None, &call).await).await
    }

    /// A listing is only a shortcut, so one that keeps failing gives nothing, and is left alone for a while.
    pub async fn list(&self, range: &ListRange, work: Work<'_>) -> Result<Option<Page<(String, Stored)>>, Stop> {
        if self.listing_failed.get().is_some_and(|at| at.elapsed() < LISTING_RESTS) {
            return Ok(None);
        }
        let attempt = async || self.attempt(&LIST_OBJECTS, work, None, || self.store.list(range)).await;
        let page = Stop::skipped(self.run.retry_unless(|failures| failures >= FAILURES_TO_SKIP, attempt).await)?;
        self.listing_failed.set(page.is_none().then(Instant::now));
        Ok(page)
    }

    /// Nothing if the object may not be downloaded.
    pub async fn download(&self, key: &str) -> Result<Option<Download>, Stop> {
        let read = async || {
            let get = Get { object: ObjectRef { key, version: None }, range: None, if_etag: None };
            let mut reading = self.store.get(&get).await?;
            let mut hasher = Hasher::new(Algorithm::Md5);
            while let Some(bytes) = reading.body.try_next().await? {
                hasher.update(&bytes);
            }
            Ok(Download { md5: hasher.finish(), etag: reading.stored.etag })
        };
        match self.retry(async || self.attempt(&GET_OBJECT, Work::Lengthy, None, &read).await).await {
            Err(stop) if stop.refusal().is_some() => Ok(None),
            download => download.map(Some),
        }
    }

    pub async fn look(&self, key: &str) -> Result<KeyStatus, Stop> {
        // A policy may allow reads under one prefix and not under another, so every key gets at least one.
        if self.is_write_only() && self.head(key, false).await?.err() == Some(403) {
            return Ok(KeyStatus::Unreadable);
        }
        let status = match self.head(key, true).await? {
            Ok(observation) => return Ok(observation),
            Err(status) => status,
        };
        // A HEAD cannot say why it was refused. A listing can, which mends expired credentials and a wrong clock.
        let listed = if status == 400 || !self.listing_denied.get() { self.find_in_listing(key).await? } else { None };
        // Reading a checksum may need a KMS permission that reading the rest does not.
        match self.head(key, false).await? {
            Ok(KeyStatus::Absent) => Ok(KeyStatus::Absent),
            Ok(plain) => Ok(self.head(key, true).await?.unwrap_or(plain)),
            Err(_) => Ok(listed.unwrap_or(KeyStatus::Unreadable)),
        }
    }

    /// The inner error is the status of a refusal.
    async fn head(&self, key: &str, with_checksums: bool) -> Result<Result<KeyStatus, u16>, Stop> {
        let attempt = async || {
            let head = || self.store.head(key, with_checksums);
            match self.attempt(&HEAD_OBJECT, Work::Brief, None, head).await? {
                Some(stored) if stored.etag.is_some() || stored.has_checksum() => Ok(KeyStatus::Present(stored.into())),
                Some(stored) => Box::pin(self.explain_bare_head(key, stored)).await,
                None => Ok(KeyStatus::Absent),
            }
        };
        match self.retry(attempt).await {
            Ok(observation) => {
                if matches!(observation, KeyStatus::Present(_)) {
                    self.write_only.set(Some(false));
                }
                Ok(Ok(observation))
            }
            Err(stop) => stop
                .refusal()
                .and_then(|error| error.status)
                .filter(|status| matches!(status, 400 | 403))
                .map(Err)
                .ok_or(stop),
        }
    }

    /// A 200 with neither an ETag nor a checksum proves nothing by itself. SeaweedFS answers so for a folder.
    async fn explain_bare_head(&self, key: &str, shown: Stored) -> Result<KeyStatus, Stop> {
        if !self.features.keeps_keys_apart() {
            if let Some(KeyStatus::Present(listed)) = self.find_in_listing(key).await?
                && listed.size == shown.size
            {
                return Ok(KeyStatus::Present(Stored { etag: listed.etag, ..shown }.into()));
            } else if self.first_under(key).await?.is_some() {
                return Ok(KeyStatus::Folder);
            }
        }
        Err(CallError::incomplete("ETag").into())
    }

    pub async fn first_under(&self, key: &str) -> Result<Option<String>, Stop> {
        let range = ListRange { prefix: format!("{key}/"), most: 1, ..ListRange::default() };
        match self.list(&range, Work::Brief).await {
            Ok(page) => Ok(page.and_then(|page| Some(page.items.into_iter().next()?.0))),
            Err(stop) => self.note_refused_listing(stop).map(|()| None),
        }
    }

    /// An object that a store which keeps objects as files cannot hold beside `key`: one above it, or one under it.
    pub async fn in_the_way_of(&self, key: &str) -> Result<Option<String>, Stop> {
        for above in ancestors(key).filter(|above| !above.is_empty()) {
            if matches!(self.look(above).await?, KeyStatus::Present(_)) {
                return Ok(Some(above.into()));
            }
        }
        self.first_under(key).await
    }

    /// Whether an object that is replaced stays as a version. `old` is the object, if it could be read.
    pub async fn keeps_as_version(&self, old: Option<&Stored>) -> Result<bool, Stop> {
        let has_version_id = old.is_some_and(|old| old.version_id.is_some());
        let versioning = match self.versioning().await {
            Err(stop) if stop.has_code("NoSuchBucket") => Some(Versioning::Off),
            answer => answer?,
        };
        Ok(match versioning {
            Some(Versioning::Enabled) => true,
            Some(Versioning::Off) => false,
            Some(Versioning::Suspended | Versioning::MfaDelete) | None => has_version_id,
        })
    }

    /// Nothing if the role may not ask. A store that lacks the call has no versions.
    pub async fn versioning(&self) -> Result<Option<Versioning>, Stop> {
        if is_directory_bucket(self.name) {
            return Ok(Some(Versioning::Off));
        }
        let ask = async || match self.call(&GET_VERSIONING, || self.store.versioning()).await {
            Ok(versioning) => Ok(Some(versioning)),
            Err(stop) if stop.is_denial() => Ok(None),
            Err(stop) if stop.has_code("NoSuchBucket") || stop.has_code(PATH_STYLE_REFUSED) => Err(stop),
            Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => {
                // An access point lacks the call too, whatever its bucket keeps.
                let is_unknown_call = stop.has_code("NotImplemented")
                    || stop.error().is_some_and(|error| matches!(error.status, Some(404 | 405 | 501)));
                let lacks_versions =
                    is_unknown_call && !self.features.has_whole_api() && !self.name.starts_with("arn:");
                Ok(lacks_versions.then_some(Versioning::Off))
            }
            Err(stop) => Err(stop),
        };
        self.versioning.get_or_try_init(ask).await.copied()
    }

    pub fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }

    pub async fn find_in_listing(&self, key: &str) -> Result<Option<KeyStatus>, Stop> {
        let range = ListRange { prefix: key.into(), most: 1, ..ListRange::default() };
        match self.list(&range, Work::Brief).await {
            Ok(None) => Ok(None),
            Ok(Some(page)) => Ok(match page.items.into_iter().next() {
                Some((first, stored)) if first == key => Some(KeyStatus::Present(stored.into())),
                None if page.next.is_some() => None,
                _ => Some(KeyStatus::Absent),
            }),
            Err(stop) => self.note_refused_listing(stop).map(|()| None),
        }
    }

    /// Listing is optional, so only bad credentials or the deadline are an error.
    pub fn note_refused_listing(&self, stop: Stop) -> Result<(), Stop> {
        match stop.refusal().map(|error| error.class()) {
            Some(Class::Denied) => self.listing_denied.set(true),
            Some(Class::Refused) if !stop.has_code(PATH_STYLE_REFUSED) => {}
            _ => return Err(stop),
        }
        Ok(())
    }
}

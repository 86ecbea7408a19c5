//! The goal: the destination holds every source, and none of the sourceless objects that the run's first listing showed.

use std::collections::BTreeMap;

use tokio::time::Instant;

use super::folder::{self, Folder};
use super::guards;
use super::stale::{KeyState, Stale};
use crate::engine::{Goal, GraceTimer, Lag, Mode, Next, Part, Stop, Verdict};
use crate::model::{Changed, Code, Evidence, Problem, ResourceEvidence, Status, Target};
use crate::s3::deleter::{Deleter, EtagCheck, Order, Outcome, is_ambiguous};
use crate::s3::store::api::{Stored, Versioning};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::features::{hides_keys_under_objects, strands_objects};
use crate::s3::store::obstacles::{self, Obstacles};
use crate::s3::{OBJECT, Sources, pairing};

const DELETE: &str = "delete";

pub struct Mirror<'a> {
    bucket: &'a Bucket<'a>,
    sources: &'a Sources,
    /// The sources' rows.
    uploads: &'a [Target],
    deleter: Deleter<'a>,
    part: Part,
    keys: BTreeMap<String, Stale>,
    /// A listing that is only repeated is no progress, or a stall would never end the run.
    expects_news: bool,
    /// When the latest listing began, which is how old its first page is.
    looked: Instant,
    /// For how long looks have missed the object of some source.
    source_missing: GraceTimer,
    /// The sources, by their index, that the latest listing lacked.
    unlisted_sources: Vec<usize>,
}

fn add_row(bucket: &Bucket<'_>, key: &str, stored: Option<&Stored>) -> Target {
    let target = bucket.run.state.add(OBJECT, &bucket.url(key), &bucket.store.region(), DELETE);
    let evidence = ResourceEvidence {
        created: stored.and_then(|stored| stored.modified),
        etag: stored.and_then(|stored| stored.etag.clone()),
        ..ResourceEvidence::default()
    };
    target.edit(|row| (row.evidence, row.why) = (Evidence::Resource(Box::new(evidence)), Some("no source".into())));
    target
}

/// Whether uploading under an object's name, and then deleting the object, leaves a sound folder.
async fn can_become_folder(bucket: &Bucket<'_>) -> Result<bool, Stop> {
    let server = bucket.store.server();
    if !hides_keys_under_objects(server) {
        return Ok(!strands_objects(server));
    }
    // With versioning, the delete marker would go on hiding the folder.
    let versioning = bucket.run.retry(async || bucket.versioning().await).await?;
    Ok(versioning.is_none_or(|versioning| versioning == Versioning::Off))
}

impl<'a> Mirror<'a> {
    /// Makes the first listing and the checks that come before any write.
    pub async fn plan(bucket: &'a Bucket<'a>, sources: &'a Sources, uploads: &'a [Target]) -> Result<Self, Stop> {
        let run = bucket.run;
        let options = bucket.options;
        guards::check_sources(sources, options)?;
        let mut exclusions = sources.exclusions.clone();
        let mut is_listed = vec![false; sources.items.len()];
        let note = |key: &str, index: Option<usize>, _: &Stored| {
            exclusions.note(key, false);
            if let Some(index) = index {
                is_listed[index] = true;
            }
        };
        let mut listing = pairing::sourceless(bucket, sources, Work::Lengthy, note).await?;
        exclusions.deletes = true;
        listing.keys().for_each(|key| exclusions.note(key, true));
        exclusions.check("sent or deleted").map_err(Stop::Usage)?;
        if let Some(key) = listing.keys().find(|key| sources.count_under(&format!("{key}/")) > 0)
            && !can_become_folder(bucket).await?
        {
            return Err(obstacles::conflict(bucket, key).into());
        }
        // Only now is the bucket's own region known.
        let region = bucket.store.region();
        run.check_plan_regions(std::slice::from_ref(&region))?;
        let part = run.named_part(&region)?;
        let mut keys = BTreeMap::new();
        let start = format!("s3://{}/", bucket.name);
        let planned = part.planned(OBJECT).filter(|item| part.allows(OBJECT, &item.id, DELETE, None));
        let unlisted: Vec<String> = planned
            .filter_map(|item| item.id.strip_prefix(start.as_str()))
            .filter(|key| sources.proves_absent(&options.folder, key) && !listing.contains_key(*key))
            .map(Into::into)
            .collect();
        let maybe_hidden = unlisted.iter().filter(|key| folder::may_hide(bucket, sources, key)).cloned().collect();
        for (key, mut stored) in folder::find_hidden(bucket, maybe_hidden).await? {
            stored.take_finer_time(part.item(OBJECT, &format!("{start}{key}")).and_then(|item| item.evidence.created));
            listing.insert(key, stored);
        }
        for (key, stored) in listing {
            let id = format!("{start}{key}");
            let target = add_row(bucket, &key, Some(&stored));
            let is_agreed = part.allows(OBJECT, &id, DELETE, stored.modified)
                && part.item(OBJECT, &id).is_none_or(|item| item.evidence.etag == stored.etag);
            target.saw("present");
            let stale = Stale::new(target, Some(stored));
            if !is_agreed {
                stale.keep(Code::NotInPlan, "the plan does not list this object");
            } else if !bucket.features.keeps_keys_apart()
                && key.strip_prefix(options.folder.as_str()).is_some_and(is_ambiguous)
            {
                stale.keep(Code::AmbiguousKey, "the store may take its name for another key's");
            }
            keys.insert(key, stale);
        }
        for key in unlisted {
            keys.entry(key).or_insert_with_key(|key| {
                let gone = Stale::new(add_row(bucket, key, None), None);
                gone.note(None);
                gone
            });
        }
        let mirror = Self {
            bucket,
            sources,
            uploads,
            deleter: Deleter::new(bucket),
            part,
            keys,
            expects_news: true,
            looked: Instant::now(),
            source_missing: GraceTimer::default(),
            unlisted_sources: (0..is_listed.len()).filter(|&index| !is_listed[index]).collect(),
        };
        let doomed: Vec<_> = mirror.open().map(|(key, _)| key.as_str()).collect();
        if let Err(problem) = guards::check_deletions(&doomed, sources, options, run.saved_plan().is_some()) {
            mirror.call_off("there are more deletions than --max-delete allows");
            return Err(problem.into());
        }
        Ok(mirror)
    }

    fn open(&self) -> impl Iterator<Item = (&String, &Stale)> {
        self.keys.iter().filter(|(_, stale)| stale.target.is_open())
    }

    /// Keeps the keys whose deletion has not been sent.
    pub fn call_off(&self, reason: &str) {
        let untouched = self.open().filter(|(_, stale)| stale.target.changed() == Changed::No);
        untouched.for_each(|(_, stale)| stale.target.keep(reason));
    }

    /// To be called only once every upload is confirmed, or in a dry run planned.
    pub async fn settle(&mut self) {
        let run = self.bucket.run;
        if run.mode == Mode::DryRun {
            return self.open().for_each(|(_, stale)| stale.target.plan());
        }
        let has_work = self.open().next().is_some() || run.state.transfer.sent.get() > 0;
        let outcome = if has_work { run.converge(self).await } else { Ok(()) };
        let Err(stop) = outcome else { return self.fail_hidden_sources().await };
        if self.open().next().is_none() {
            run.give_up_unnamed(&stop, Changed::Yes);
        }
        self.open().for_each(|(_, stale)| run.give_up(&stale.target, &stop));
    }

    /// No restore finds an object that listings hide, and no mirror finds the stale keys beside it.
    async fn fail_hidden_sources(&self) {
        if !hides_keys_under_objects(self.bucket.store.server()) {
            return;
        }
        let obstacles = Obstacles::default();
        for &index in &self.unlisted_sources {
            let upload = &self.uploads[index];
            if upload.status() == Some(Status::Confirmed)
                && let Err(stop) = obstacles.check(self.bucket, &self.sources.items[index].key).await
            {
                upload.reopen();
                self.bucket.run.give_up(upload, &stop);
            }
        }
    }

    /// Returns false while some source's object is not seen, which after `--grace` fails that source.
    fn has_every_source(&mut self, missing: &[usize]) -> bool {
        let run = self.bucket.run;
        let is_final = !missing.is_empty() && self.source_missing.outlasts(run.affordable(run.grace));
        for (index, upload) in self.uploads.iter().enumerate().filter(|(_, upload)| !upload.has_error()) {
            if missing.binary_search(&index).is_err() {
                if upload.is_open() {
                    upload.confirm();
                }
            } else if is_final {
                let message = "It was in place, and has been deleted or replaced since. No more keys are deleted.";
                let hint = "Find out who else writes to this prefix, such as a second deploy. Then run it again.";
                upload.fail(Problem::failed(Code::SourceNotListed, message, hint).retryable());
            } else {
                upload.reopen();
                upload.waiting_for(Some("a listing to show it".into()));
            }
        }
        if is_final {
            self.call_off("a source's object is not in place, so nothing more is deleted");
        } else if missing.is_empty() {
            self.source_missing = GraceTimer::default();
        }
        missing.is_empty()
    }
}

impl Goal for Mirror<'_> {
    type Seen = Folder;
    type Step = Vec<String>;

    async fn look(&mut self) -> Result<Folder, Stop> {
        let bucket = self.bucket;
        let sources = self.sources;
        let work = if std::mem::take(&mut self.expects_news) { Work::Lengthy } else { Work::Brief };
        self.looked = Instant::now();
        let mut seen = folder::after_uploads(bucket, sources, self.uploads, work).await?;
        let is_in_doubt = |(key, stale): &(&String, &Stale)| {
            let went_unasked = stale.target.changed() == Changed::No && !bucket.features.keeps_keys_apart();
            !seen.sourceless.contains_key(*key) && (went_unasked || folder::may_hide(bucket, sources, key))
        };
        let doubtful = self.open().filter(is_in_doubt).map(|(key, _)| key.clone()).collect();
        for (key, mut stored) in folder::find_hidden(bucket, doubtful).await? {
            stored.take_finer_time(self.keys.get(&key).and_then(|stale| stale.first.as_ref()?.modified));
            seen.sourceless.insert(key, stored);
        }
        Ok(seen)
    }

    fn judge(&mut self, seen: Folder) -> Result<Verdict<Vec<String>>, Stop> {
        let may_delete = self.has_every_source(&seen.missing);
        self.unlisted_sources = seen.unlisted(self.sources);
        let bucket = self.bucket;
        let looked = self.looked;
        let respelled = seen.respelled();
        let mut due = Vec::new();
        for (key, stale) in self.keys.iter_mut().filter(|(_, stale)| stale.target.is_open()) {
            if respelled.contains(key) && stale.target.changed() == Changed::No {
                stale.keep(Code::AmbiguousKey, "the store may list a source under this name");
                continue;
            }
            stale.note(seen.sourceless.get(key));
            if !stale.target.is_open() {
                continue;
            }
            stale.target.saw("present");
            match stale.state {
                KeyState::Due => due.push(key.clone()),
                KeyState::Accepted => stale.target.waiting_for(Some("the listing to drop it".into())),
                KeyState::Contested(since)
                    if looked.saturating_duration_since(since) < Lag::DeletedKey.under(bucket.run.grace) => {}
                KeyState::Contested(_) if bucket.features.keeps_conditions() => {
                    let message =
                        "It was not deleted: S3 refuses the condition on its ETag, which listings still show.";
                    stale.target.fail(Problem::failed(Code::PreconditionFailed, message, "Run it again.").retryable());
                }
                // Every listing since has shown that the condition holds, so the store fails true ones.
                KeyState::Contested(_) => {
                    stale.check = EtagCheck::Overruled;
                    stale.state = KeyState::Due;
                    due.push(key.clone());
                }
            }
        }
        for (key, stored) in seen.sourceless.into_iter().filter(|(key, _)| !respelled.contains(key)) {
            self.keys.entry(key).or_insert_with_key(|key| {
                let new = Stale::new(add_row(bucket, key, Some(&stored)), None);
                new.keep_rewritten();
                new
            });
        }
        if self.uploads.iter().any(Target::has_error) {
            due.iter().filter_map(|key| self.keys.get(key)).for_each(|stale| stale.target.keep("an upload failed"));
        }
        Ok(if may_delete && !due.is_empty() {
            Verdict::Act(due)
        } else if self.open().next().is_some() || self.uploads.iter().any(Target::is_open) {
            Verdict::Wait
        } else {
            Verdict::Done
        })
    }

    async fn act(&mut self, mut due: Vec<String>) -> Result<Next, Stop> {
        let has_file = |key: &String| {
            key.strip_prefix(self.bucket.options.folder.as_str())
                .is_some_and(|path| self.sources.coverage.has_now(path))
        };
        for stale in due.extract_if(.., |key| has_file(key)).filter_map(|key| self.keys.get(&key)) {
            stale.keep(Code::SourceCameBack, "its file has appeared since the source was read");
        }
        let mut orders = Vec::new();
        for (key, stale) in due.iter().filter_map(|key| self.keys.get_key_value(key)) {
            let first = stale.first.as_ref();
            let permit = self.part.permit(&stale.target, first.and_then(|first| first.modified))?;
            let etag = first.and_then(|first| first.etag.as_deref());
            orders.push(Order { key, version: None, etag, check: stale.check, permit });
        }
        let outcomes = self.deleter.send(&orders).await?;
        let mut next = Ok(Next::Now);
        for (key, outcome) in due.iter().zip(outcomes) {
            let Some(stale) = self.keys.get_mut(key) else { continue };
            match outcome {
                Outcome::Again(check) => stale.check = check,
                Outcome::Accepted => (stale.state, self.expects_news) = (KeyState::Accepted, true),
                Outcome::Contested => stale.state = KeyState::Contested(Instant::now()),
                Outcome::Fault(error) => next = Err(Stop::Call(error)),
                Outcome::Refused(error) => self.bucket.run.give_up(&stale.target, &Stop::Call(error)),
            }
        }
        next
    }
}

//! One key or folder that is to go: what it holds, and what was agreed to.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::pages::{Found, Listing, pages};
use super::roll::{self, Roll};
use super::{Options, Scope, Spent};
use crate::engine::{Consent, Permit, Stop};
use crate::model::{Code, Evidence, Exit, PrefixEvidence, Problem, Target, not_in_plan};
use crate::s3::deleter::{Deleter, is_ambiguous};
use crate::s3::is_directory_bucket;
use crate::s3::source::filter::Exclusions;
use crate::s3::store::api::{Entry, EntryKind, LIST_OBJECTS, ListRange, Versioning};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::features::hides_keys_under_objects;

const FIRST_KEYS: usize = 5;
const PAGES_FOR_A_HINT: usize = 10;
/// A listing that took longer is not repeated for the sake of keys that were written in its own second.
const QUICK_LISTING: Duration = Duration::from_secs(2);

pub struct Sweep<'a> {
    pub bucket: &'a Bucket<'a>,
    pub(super) deleter: &'a Deleter<'a>,
    pub(super) options: &'a Options,
    pub(super) spent: &'a Spent,
    pub scope: &'a Scope,
    pub target: Target,
    /// Nothing if the role may not ask.
    versioning: Cell<Option<Versioning>>,
    /// True if it found nothing to delete, and earlier deletions have left versions or may have.
    pub has_old_versions: Cell<bool>,
}

/// What was agreed to.
pub struct Bounds {
    pub(super) before: Option<Timestamp>,
    /// The hashes of the only entries that may go, where a plan bounds them.
    agreed: Option<BTreeSet<u32>>,
    /// True if the listing under a plan showed an entry that the plan does not cover.
    has_uncovered: bool,
    objects: Result<Permit, Problem>,
    versions: Result<Permit, Problem>,
}

fn is_before(entry: &Entry, before: Timestamp) -> bool {
    entry.modified.is_some_and(|time| time.as_second() < before.as_second())
}

impl Bounds {
    pub(super) fn permit_for(&self, entry: &Entry) -> Result<&Permit, Problem> {
        if entry.id.is_some() { &self.versions } else { &self.objects }.as_ref().map_err(Problem::clone)
    }

    pub(super) fn covers(&self, entry: &Entry) -> bool {
        self.permit_for(entry).is_ok()
            && self.before.is_none_or(|before| is_before(entry, before))
            && self.agreed.as_ref().is_none_or(|agreed| agreed.contains(&roll::hash(entry)))
    }

    /// Fails a dry run where the real one would leave something.
    pub fn check_covers_all(&self) -> Result<(), Problem> {
        let message = "There are keys or versions that the plan does not cover, and those would stay.";
        if self.has_uncovered { Err(Problem { message: message.into(), ..not_in_plan() }) } else { Ok(()) }
    }

    /// For the target itself.
    pub fn permit(&self) -> Result<&Permit, Problem> {
        self.objects.as_ref().map_err(Problem::clone)
    }
}

/// Adds the entry to the counts, or with a `sign` of -1 takes it out again.
pub(super) fn count(evidence: &mut PrefixEvidence, entry: &Entry, sign: i64) {
    let counter = match entry.kind {
        EntryKind::Object if entry.is_latest => &mut evidence.objects,
        EntryKind::Object => &mut evidence.versions,
        EntryKind::Marker => &mut evidence.markers,
        EntryKind::Upload => &mut evidence.uploads,
    };
    *counter = counter.saturating_add_signed(sign);
    evidence.bytes = evidence.bytes.saturating_add_signed(sign * i64::try_from(entry.size).unwrap_or(0));
    if evidence.first_keys.len() < FIRST_KEYS && !evidence.first_keys.contains(&entry.key) {
        evidence.first_keys.push(entry.key.clone());
    }
}

impl<'a> Sweep<'a> {
    pub fn new(
        deleter: &'a Deleter<'a>,
        options: &'a Options,
        spent: &'a Spent,
        scope: &'a Scope,
        target: Target,
    ) -> Self {
        let sweep = Self {
            bucket: deleter.bucket,
            deleter,
            options,
            spent,
            scope,
            target,
            versioning: Cell::default(),
            has_old_versions: Cell::default(),
        };
        sweep.target.edit(|row| row.evidence = Evidence::Prefix(Box::new(sweep.no_counts())));
        sweep
    }

    pub(super) fn no_counts(&self) -> PrefixEvidence {
        PrefixEvidence {
            all_versions: self.options.all_versions,
            filters: self.options.filter.spelt(),
            ..Default::default()
        }
    }

    pub(super) fn edit(&self, change: impl FnOnce(&mut PrefixEvidence)) {
        self.target.edit(|row| {
            if let Evidence::Prefix(evidence) = &mut row.evidence {
                change(evidence);
            }
        });
    }

    /// What the latest survey found, or what has been deleted since the sweep began.
    pub fn deletions(&self) -> u64 {
        self.target.read(|row| if let Evidence::Prefix(it) = &row.evidence { it.deletions() } else { 0 }).unwrap_or(0)
    }

    pub(super) fn takes(&self, entry: &Entry) -> bool {
        self.scope.takes(&entry.key, &self.options.filter)
    }

    pub(super) fn may_have_versions(&self) -> bool {
        self.versioning.get() != Some(Versioning::Off)
    }

    pub(super) fn adds_markers(&self) -> bool {
        self.may_have_versions() && !self.options.all_versions
    }

    /// Whether what it deletes is known to stay as versions.
    pub fn leaves_versions(&self) -> bool {
        self.adds_markers() && self.versioning.get().is_some()
    }

    /// Whether its delete markers may destroy the versions whose ID is `null`. MFA delete hides the status.
    pub fn may_be_suspended(&self) -> bool {
        self.adds_markers() && matches!(self.versioning.get(), Some(Versioning::Suspended | Versioning::MfaDelete))
    }

    /// What to say of the versions that it leaves.
    pub fn versions_hint(&self) -> String {
        let mut hint = String::from(if self.may_be_suspended() {
            "The bucket keeps only the versions that were written while versioning was enabled."
        } else {
            "The bucket keeps their versions."
        });
        if matches!(self.scope, Scope::Folder(_)) && hides_keys_under_objects(self.bucket.store.server()) {
            hint += " This store also keeps, unlisted, any key under a delete marker's name.";
        }
        hint + " --all-versions deletes those too, for good."
    }

    pub(super) fn listings(&self) -> impl Iterator<Item = Listing> + use<> {
        let all = self.options.all_versions;
        let first = if all && self.may_have_versions() { Listing::Versions } else { Listing::Objects };
        [first].into_iter().chain(all.then_some(Listing::Uploads))
    }

    /// Refuses a key that another store could take for one which the scope spares.
    pub(super) fn check_spelling(&self, key: &str) -> Result<(), Problem> {
        let Scope::Folder(folder) = self.scope else { return Ok(()) };
        let relative = key.get(folder.len()..).unwrap_or_default().trim_end_matches('/');
        let may_leave = !folder.is_empty() && relative.split('/').any(|part| part == "..");
        let may_dodge = !self.options.filter.0.is_empty() && !relative.is_empty() && is_ambiguous(relative);
        if (may_leave || may_dodge) && !self.bucket.features.keeps_keys_apart() {
            let message = "It was kept, because the store may take its name for another key's.";
            return Err(Problem::failed(Code::AmbiguousKey, message, "Delete it with the store's own tools."));
        }
        Ok(())
    }

    /// The first call. It shows the bucket's region and the store's time.
    pub async fn open(&self) -> Result<(), Stop> {
        let bucket = self.bucket;
        // A directory bucket is not asked for its versioning, so a listing is its first call.
        if is_directory_bucket(bucket.name) {
            let range = ListRange { most: 1, ..ListRange::default() };
            match bucket.run.retry(async || bucket.call(&LIST_OBJECTS, || bucket.store.list(&range)).await).await {
                Err(stop) if !stop.is_denial() => return Err(stop),
                _ => {}
            }
        }
        self.versioning.set(self.bucket.run.retry(async || self.bucket.versioning().await).await?);
        self.target.set_region(&self.bucket.store.region());
        if self.options.all_versions && self.versioning.get() == Some(Versioning::MfaDelete) {
            let message =
                "The bucket has MFA delete, so no version goes without a code of the root user. Nothing was changed.";
            let hint = "Have the root user turn it off with aws s3api put-bucket-versioning --mfa, then run it again.";
            return Err(Problem::failed(Code::MfaDelete, message, hint).into());
        }
        Ok(())
    }

    async fn has_any(&self, scope: &Scope, listing: Listing) -> Result<bool, Stop> {
        let mut pages = pin!(pages(self.bucket, scope, listing, Work::Lengthy));
        while let Some(page) = pages.try_next().await? {
            if !page.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn has_objects(&self) -> Result<bool, Stop> {
        self.has_any(self.scope, Listing::Objects).await
    }

    /// Whether the bucket has versions or markers, or would have once its objects are deleted.
    pub async fn has_versions(&self) -> Result<bool, Stop> {
        Ok(self.may_have_versions() && self.has_any(self.scope, Listing::Versions).await?)
    }

    /// For a sweep that found nothing. A run that was killed has not said what it left.
    pub async fn look_for_old_versions(&self) -> Result<(), Stop> {
        if !self.leaves_versions() {
            return Ok(());
        }
        let mut pages = pin!(pages(self.bucket, self.scope, Listing::Versions, Work::Lengthy).take(PAGES_FOR_A_HINT));
        let is_kept = |found: &Found| found.entry.kind == EntryKind::Object && self.takes(&found.entry);
        let has_any = loop {
            match pages.try_next().await {
                Ok(Some(page)) if !page.iter().any(is_kept) => {}
                Ok(page) => break page.is_some(),
                Err(stop) if stop.refusal().is_some() => break true,
                Err(stop) => return Err(stop),
            }
        };
        self.has_old_versions.set(has_any);
        Ok(())
    }

    /// Whether a named key is the name of a folder that has keys.
    pub async fn names_folder(&self) -> Result<bool, Stop> {
        let Scope::Key(key) = self.scope else { return Ok(false) };
        self.has_keys_from(format!("{}/", key.trim_end_matches('/')), Listing::Objects).await
    }

    /// Whether its name has `mark` in it, and keys start with what comes before that.
    pub async fn has_keys_before(&self, mark: &str) -> Result<bool, Stop> {
        let Some((start, _)) = self.scope.name().split_once(mark) else { return Ok(false) };
        self.has_keys_from(start.into(), self.listings().next().unwrap_or(Listing::Objects)).await
    }

    async fn has_keys_from(&self, start: String, listing: Listing) -> Result<bool, Stop> {
        match self.has_any(&Scope::Folder(start), listing).await {
            Err(stop) if stop.is_denial() => Ok(false),
            answer => answer,
        }
    }

    /// An empty listing proves nothing on a store where an object of the folder's own name hides its keys.
    pub async fn check_nothing_is_hidden(&self) -> Result<(), Stop> {
        let Scope::Folder(folder) = self.scope else { return Ok(()) };
        let Some(name) = folder.strip_suffix('/').filter(|_| hides_keys_under_objects(self.bucket.store.server()))
        else {
            return Ok(());
        };
        let has_versions = self.versioning.get().is_some_and(|versioning| versioning != Versioning::Off);
        let own = Scope::Key(name.into());
        let listing = if has_versions { Listing::Versions } else { Listing::Objects };
        let found = match pin!(pages(self.bucket, &own, listing, Work::Lengthy)).try_next().await {
            // A policy may allow the folder and nothing beside it.
            Err(stop) if stop.problem().exit == Exit::Denied => None,
            page => page?,
        };
        if !found.iter().flatten().any(|found| found.entry.key == name) {
            return Ok(());
        }
        let url = self.bucket.url(name);
        let message = format!(
            "{url} is an object or has versions, so this store lists no key under {folder}, and some may be left."
        );
        let hint = format!("Copy {url} elsewhere if it is needed, delete it with --all-versions, then run it again.");
        Err(Problem::failed(Code::KeyConflict, message, hint).into())
    }

    /// Counts what `counts` accepts.
    async fn count_up(&self, mut counts: impl FnMut(&Entry) -> bool) -> Result<(PrefixEvidence, Roll), Stop> {
        let mut exclusions = Exclusions::of_deletion(&self.options.filter, self.bucket.name, self.scope.name());
        let mut evidence = self.no_counts();
        let mut roll = Roll::default();
        for listing in self.listings() {
            let mut pages = pin!(pages(self.bucket, self.scope, listing, Work::Lengthy));
            while let Some(page) = pages.try_next().await? {
                for entry in
                    page.iter().map(|found| &found.entry).filter(|entry| entry.key.starts_with(self.scope.name()))
                {
                    exclusions.note(&entry.key, self.takes(entry));
                    if self.takes(entry) && counts(entry) {
                        count(&mut evidence, entry, 1);
                        roll.add(entry);
                    }
                }
            }
        }
        exclusions.check("deleted").map_err(Stop::Usage).map(|()| (evidence, roll))
    }

    /// Puts on the row what would go. `is_plan` says that a prompt or a saved plan will rest on it.
    pub async fn survey(&self, is_plan: bool) -> Result<(), Stop> {
        let run = self.bucket.run;
        let began = Instant::now();
        let mut has_fresh = false;
        let mut before = run.clock.of_last_reply();
        let note = |entry: &Entry| {
            has_fresh |= !is_before(entry, before);
            true
        };
        let (mut evidence, mut roll) = self.count_up(note).await?;
        // What was written just before the run would count as later than the plan.
        if is_plan && has_fresh && began.elapsed() < QUICK_LISTING {
            run.within_deadline(sleep(Duration::from_secs(1))).await?;
            before = before.saturating_add(Duration::from_secs(1)).unwrap_or(before);
            (evidence, roll) = self.count_up(|_| true).await?;
        }
        if is_plan {
            evidence.before = Some(before);
            evidence.hashes = roll.into_hashes();
        }
        self.edit(|own| *own = evidence);
        Ok(())
    }

    /// What `consent` lets it delete. Under a plan it counts that, and refuses more than the plan has counted.
    pub async fn bounds(&self, consent: &Consent) -> Result<Bounds, Stop> {
        let part = consent.part(&self.bucket.store.region(), None, &[]);
        let mut bounds = Bounds {
            before: None,
            agreed: None,
            has_uncovered: false,
            objects: part.permit(&self.target, None),
            versions: part.permit_versions(&self.target),
        };
        let planned = self.target.read(|row| part.item(row.kind, &row.id).map(|item| item.evidence.clone())).flatten();
        let Some(planned) = planned else { return Ok(bounds) };
        if planned.all_versions != self.options.all_versions || planned.filters != self.options.filter.spelt() {
            let flags = planned.filters.iter().cloned().chain(planned.all_versions.then(|| "--all-versions".into()));
            let flags = Some(Vec::from_iter(flags).join(" ")).filter(|flags| !flags.is_empty());
            return Err(Stop::Usage(format!(
                "--plan: it was made with {}; give the same, or plan again",
                flags.as_deref().unwrap_or("no filter and no --all-versions")
            )));
        }
        bounds.before = Some(planned.before.unwrap_or(Timestamp::MIN));
        let mut has_uncovered = false;
        let note = |entry: &Entry| {
            let is_covered = bounds.covers(entry);
            has_uncovered |= !is_covered;
            is_covered
        };
        let (covered, roll) = self.count_up(note).await?;
        // A multipart upload is dated by its start and a replica by its original, so either can look older than the plan.
        if covered.objects + covered.versions > planned.objects.saturating_add(planned.versions)
            || covered.bytes > planned.bytes
            || covered.uploads > planned.uploads
            || roll.contradicts(planned.deletions(), &planned.hashes)
        {
            let message = "More or other objects are dated before the plan than the plan counted. Nothing was deleted.";
            return Err(Problem::failed(Code::NotInPlan, message, "Plan again, and check the new plan.").into());
        }
        bounds.has_uncovered = has_uncovered || roll.exceeds(planned.deletions(), &planned.hashes);
        bounds.agreed = roll.into_agreed(planned.deletions(), &planned.hashes);
        self.edit(|own| *own = covered);
        Ok(bounds)
    }
}

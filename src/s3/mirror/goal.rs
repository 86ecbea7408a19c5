//! The goal: the destination holds none of the sourceless objects that the run's first listing showed.

use std::time::Duration;

use tokio::time::Instant;

use super::folder::{self, Listing};
use super::sender::{Keys, Sender};
use super::stale::{Form, Stage, Stale};
use crate::engine::{Goal, Mode, Next, Stop, Verdict};
use crate::model::{Evidence, NOT_IN_PLAN, Problem, ResourceEvidence, Target};
use crate::s3::store::api::Stored;
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::{OBJECT, Sources};

const DELETE: &str = "delete";
/// However short `--grace` is, listings get this long to show the write that a condition met.
const LEAST_CONTEST: Duration = Duration::from_secs(10);

pub struct Mirror<'a> {
    bucket: &'a Bucket<'a>,
    sources: &'a Sources,
    sender: Sender<'a>,
    keys: Keys,
    /// A listing that is only repeated is no progress, or a stall would never end the run.
    expects_news: bool,
    /// When the latest listing began, which is how old its first page is.
    looked: Instant,
}

fn add_row(bucket: &Bucket<'_>, key: &str, stored: Option<&Stored>) -> Target {
    let target = bucket.run.state.add(OBJECT, &format!("s3://{}/{key}", bucket.name), &bucket.store.region(), DELETE);
    let evidence = ResourceEvidence {
        created: stored.and_then(|stored| stored.modified),
        etag: stored.and_then(|stored| stored.etag.clone()),
        ..ResourceEvidence::default()
    };
    target.edit(|row| (row.evidence, row.why) = (Evidence::Resource(Box::new(evidence)), Some("no source".into())));
    target
}

/// A store that keeps objects as files may take `a//b` or `a/../b` for another key.
fn is_ambiguous(relative: &str) -> bool {
    relative.split('/').any(|part| matches!(part, "" | "." | ".."))
}

impl<'a> Mirror<'a> {
    /// Makes the first listing and the checks that come before any write.
    pub async fn plan(bucket: &'a Bucket<'a>, sources: &'a Sources) -> Result<Self, Stop> {
        let (run, options) = (bucket.run, bucket.options);
        if let Some(root) = sources.coverage.roots.iter().find(|root| root.is_empty && !options.allow_empty) {
            let message = format!(
                "{}/ holds no file to upload, which is how a disk that is not mounted looks. Nothing was changed.",
                root.path
            );
            let hint = "Check the folder and the filters. To delete its keys all the same, pass --allow-empty.";
            return Err(Problem::failed("EmptySource", message, hint).into());
        }
        let listing = folder::list(bucket, sources, Work::Lengthy).await?;
        // Only now is the bucket's own region known.
        let region = bucket.store.region();
        run.check_plan_regions(std::slice::from_ref(&region))?;
        let (part, mut keys) = (run.named_part(&region)?, Keys::new());
        let start = format!("s3://{}/", bucket.name);
        for (key, stored) in listing {
            let (id, target) = (format!("{start}{key}"), add_row(bucket, &key, Some(&stored)));
            let is_agreed = part.allows(OBJECT, &id, DELETE, stored.modified)
                && part.item(OBJECT, &id).is_none_or(|item| item.evidence.etag == stored.etag);
            let stale = Stale::new(target, Some(stored));
            if !is_agreed {
                stale.keep(NOT_IN_PLAN, "the plan does not list this object");
            } else if !options.on_aws && key.strip_prefix(options.folder.as_str()).is_some_and(is_ambiguous) {
                stale.keep("AmbiguousKey", "the store may take its name for another key's");
            }
            keys.insert(key, stale);
        }
        let count = keys.values().filter(|stale| stale.target.is_open()).count();
        for item in part.planned(OBJECT).filter(|item| part.allows(OBJECT, &item.id, DELETE, None)) {
            if let Some(key) = item.id.strip_prefix(start.as_str())
                && sources.proves_absent(&options.folder, key)
                && !keys.contains_key(key)
            {
                let gone = Stale::new(add_row(bucket, key, None), None);
                gone.note(None);
                keys.insert(key.into(), gone);
            }
        }
        let mirror = Self {
            bucket,
            sources,
            sender: Sender::new(bucket, part),
            keys,
            expects_news: true,
            looked: Instant::now(),
        };
        if let Some(most) = options.max_delete.filter(|most| count > *most) {
            mirror.call_off("there are more deletions than --max-delete allows");
            let message = format!("{count} keys have no source, and --max-delete allows {most}. Nothing was changed.");
            let hint = "Check the source and the keys that the report lists, then raise --max-delete.";
            return Err(Problem::failed("TooManyDeletions", message, hint).into());
        }
        Ok(mirror)
    }

    fn open(&self) -> impl Iterator<Item = &Target> {
        self.keys.values().map(|stale| &stale.target).filter(|target| target.is_open())
    }

    pub fn call_off(&self, reason: &str) {
        self.open().for_each(|target| target.keep(reason));
    }

    /// To be called only once every upload is confirmed, or in a dry run planned.
    pub async fn settle(&mut self) {
        let run = self.bucket.run;
        if run.mode == Mode::DryRun {
            return self.open().for_each(Target::plan);
        }
        if self.open().next().is_none() && run.state.transfer.sent.get() == 0 {
            return;
        }
        if let Err(stop) = run.converge(self).await {
            self.open().for_each(|target| run.give_up(target, &stop));
        }
    }
}

impl Goal for Mirror<'_> {
    type Seen = Listing;
    type Step = Vec<String>;

    async fn look(&mut self) -> Result<Listing, Stop> {
        let work = if std::mem::take(&mut self.expects_news) { Work::Lengthy } else { Work::Brief };
        self.looked = Instant::now();
        folder::list_after_uploads(self.bucket, self.sources, work).await
    }

    fn judge(&mut self, seen: Listing) -> Result<Verdict<Vec<String>>, Stop> {
        let (bucket, looked, mut due) = (self.bucket, self.looked, Vec::new());
        for (key, stale) in self.keys.iter_mut().filter(|(_, stale)| stale.target.is_open()) {
            stale.note(seen.get(key));
            if !stale.target.is_open() {
                continue;
            }
            stale.target.saw("present");
            match stale.stage {
                Stage::Due => due.push(key.clone()),
                Stage::Accepted => stale.target.waiting_for(Some("the listing to drop it".into())),
                Stage::Contested(since)
                    if looked.saturating_duration_since(since) < bucket.run.grace.max(LEAST_CONTEST) => {}
                Stage::Contested(_) if bucket.options.on_aws => {
                    let message =
                        "It was not deleted: S3 refuses the condition on its ETag, which listings still show.";
                    stale.target.fail(Problem::failed("PreconditionFailed", message, "Run it again.").retryable());
                }
                // Every listing since has shown that the condition holds, so the store fails true ones.
                Stage::Contested(_) => {
                    (stale.form, stale.stage) = (Form::Overruled, Stage::Due);
                    due.push(key.clone());
                }
            }
        }
        for (key, stored) in seen {
            self.keys.entry(key).or_insert_with_key(|key| {
                let new = Stale::new(add_row(bucket, key, Some(&stored)), None);
                new.keep_rewritten();
                new
            });
        }
        Ok(if !due.is_empty() {
            Verdict::Act(due)
        } else if self.open().next().is_some() {
            Verdict::Wait
        } else {
            Verdict::Done
        })
    }

    async fn act(&mut self, due: Vec<String>) -> Result<Next, Stop> {
        let accepted = |keys: &Keys| keys.values().filter(|stale| stale.stage == Stage::Accepted).count();
        let before = accepted(&self.keys);
        let outcome = self.sender.send(&mut self.keys, due).await;
        self.expects_news = accepted(&self.keys) > before;
        outcome.map(|()| Next::Now)
    }
}

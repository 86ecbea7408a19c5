//! The goal: one key holds the source's content.

mod looking;
mod sending;

use self::sending::cannot_resend;
use super::compare::Likeness;
use super::history::{Decision, History, Rules, Seen};
use super::multipart::Multipart;
use super::{applied, stored_type};
use crate::engine::{CallError, Goal, Mode, Next, Stop, Verdict};
use crate::model::{Changed, Evidence, Level, ObjectEvidence, Problem, Target};
use crate::s3::source::content::Content;
use crate::s3::source::{content_type, digest};
use crate::s3::store::api::{Condition, NewObject, Stored};
use crate::s3::store::bucket::{Bucket, Observation};
use crate::s3::store::features::is_mismatch;
use crate::s3::store::meter::Meter;
use crate::s3::{Overwrite, ReadBack, Settings};

/// Two failed writes, one silent one, or about three seconds of waiting.
const SETBACKS_TO_GIVE_WAY: u32 = 7;

pub struct Object<'a> {
    bucket: &'a Bucket<'a>,
    pub key: &'a str,
    target: Target,
    content: Content<'a>,
    history: History,
    multipart: Option<Box<Multipart<'a>>>,
    meter: Meter<'a>,
    /// What a listing has just shown, which stands in for the next look.
    pub listed: Option<Observation>,
    /// Stop at the receipt, because a listing will read back many objects at once.
    pub pause_at_receipt: bool,
    restarts: u32,
    /// A Complete whose reply was lost uses up its parts, which is no fault of the store.
    lost_completes: u32,
    /// Whether that may have happened to the present parts.
    may_be_completed: bool,
    /// How often the store has called the checksum of a whole object wrong.
    mismatches: u32,
    /// Grows with each look that ends in a wait, and faster with each write that fails.
    setbacks: u32,
    gives_way: bool,
    /// This run's own write as it was read back, until its settings have been checked.
    unchecked: Option<Box<Stored>>,
}

/// Why an object is handed back without an outcome.
pub enum Pause {
    /// A listing will read back many at once.
    AtReceipt,
    /// It is getting nowhere, and others wait for its place.
    GaveWay,
}

/// The object to create. Its type is guessed from the file's name, or else from the key.
pub fn new_object<'a>(bucket: &'a Bucket<'a>, key: &'a str, path: Option<&std::path::Path>) -> NewObject<'a> {
    let settings = bucket.options.settings_for(key, path);
    let name = path.unwrap_or(key.as_ref());
    let guess =
        || content_type::guess(name, settings.content_encoding.is_some()).filter(|_| !bucket.options.no_type_guess);
    NewObject { key, settings, content_type: settings.content_type.as_deref().or_else(guess) }
}

impl<'a> Object<'a> {
    /// `sent` holds the parts of a stream.
    pub fn new(
        bucket: &'a Bucket<'a>,
        key: &'a str,
        target: Target,
        content: Content<'a>,
        sent: Option<Multipart<'a>>,
    ) -> Self {
        let in_parts = content.size > bucket.options.part_size && bucket.run.mode == Mode::Apply;
        let multipart = sent.or_else(|| {
            in_parts.then(|| Multipart::of_file(bucket, new_object(bucket, key, content.path()), &content))
        });
        Self {
            bucket,
            key,
            target,
            meter: bucket.meter(content.size),
            content,
            history: History::default(),
            multipart: multipart.map(Box::new),
            listed: None,
            pause_at_receipt: false,
            restarts: 0,
            lost_completes: 0,
            may_be_completed: false,
            mismatches: 0,
            setbacks: 0,
            gives_way: false,
            unchecked: None,
        }
    }

    /// For a stream, whose key was looked at before its parts were sent.
    pub fn first_seen_as(mut self, stored: Option<&Stored>) -> Self {
        self.history.note_first_look(stored);
        self
    }

    /// Drives the object to its outcome. Or says why it has paused.
    pub async fn settle(&mut self) -> Option<Pause> {
        let run = self.bucket.run;
        (self.setbacks, self.gives_way) = (0, false);
        let outcome = match self.bucket.check_usable() {
            Ok(()) => run.converge(self).await,
            unusable => unusable,
        };
        let outcome = match (outcome, self.unchecked.take()) {
            (Ok(()), Some(stored)) => {
                let checked = Box::pin(applied::check(self.bucket, self.wanted(), &stored)).await;
                checked.map(|()| self.confirm(Some(*stored)))
            }
            (outcome, _) => outcome,
        };
        // A look returns a fault that may pass only in order to give way.
        if self.gives_way || outcome.as_ref().is_err_and(|stop| stop.error().is_some_and(CallError::should_retry)) {
            self.content.let_go();
            return Some(Pause::GaveWay);
        }
        self.target.set_region(&self.bucket.store.region());
        match &outcome {
            Err(stop) => self.bucket.give_up(&self.target, stop),
            Ok(()) if self.target.is_open() && run.mode == Mode::DryRun => self.target.plan(),
            Ok(()) => {}
        }
        if let Some(multipart) = self.multipart.take().or_else(|| self.outgrown_upload()) {
            Box::pin(multipart.wind_up(&self.target, outcome.as_ref().err())).await;
        }
        self.content.let_go();
        (outcome.is_ok() && self.target.is_open()).then_some(Pause::AtReceipt)
    }

    fn wanted(&self) -> NewObject<'a> {
        new_object(self.bucket, self.key, self.content.path())
    }

    /// The file that it comes from, and its row.
    pub fn origin(&self) -> Option<(&'a std::path::Path, Target)> {
        Some((self.content.path()?, self.target.clone()))
    }

    pub fn size(&self) -> u64 {
        self.content.size
    }

    /// Whether a listing has shown the write that was acknowledged, so that no further call is needed.
    pub fn is_listed_as_written(&self) -> bool {
        matches!(&self.listed, Some(Observation::Present(stored)) if self.is_our_write(stored))
    }

    /// What an earlier run began in parts, for a file that now goes in one piece.
    fn outgrown_upload(&self) -> Option<Box<Multipart<'a>>> {
        let (bucket, path) = (self.bucket, self.content.path()?);
        let is_one_piece = bucket.run.mode == Mode::Apply && self.content.size <= bucket.options.part_size;
        (is_one_piece && bucket.options.cache.as_ref()?.had_record(bucket.name, self.key, path))
            .then(|| Box::new(Multipart::of_file(bucket, new_object(bucket, self.key, Some(path)), &self.content)))
    }

    fn rules(&self) -> Rules {
        let Bucket { run, options, .. } = self.bucket;
        Rules {
            overwrite: options.overwrite,
            read_back: options.read_back,
            wait_only: run.mode == Mode::WaitOnly,
            denial_is_final: self.bucket.is_write_only() || run.looks_once(),
            reads_may_lag: !options.on_aws,
            etags_are_md5: self.bucket.features.etags_are_md5.get(),
            grace: run.grace,
            run_began: self.bucket.began(),
        }
    }

    fn confirm(&self, stored: Option<Stored>) {
        let level = if stored.is_some() { Level::ReadBack } else { Level::Receipt };
        let receipt = self.history.receipt.clone().unwrap_or_default();
        let (etag, version_id) = match stored {
            Some(stored) => {
                let from_receipt = receipt.version_id.filter(|_| receipt.etag == stored.etag);
                (stored.etag, stored.version_id.or(from_receipt))
            }
            None => (receipt.etag, receipt.version_id),
        };
        let checksum = self.content.crc().map_or(String::new(), |crc| digest::encode(crc.to_be_bytes()));
        let evidence = ObjectEvidence {
            level,
            size: self.content.size,
            checksum: checksum.into(),
            etag: etag.map(Into::into),
            version_id: version_id.map(Into::into),
            source_removed: false,
        };
        self.target.edit(|row| row.evidence = Evidence::Object(Box::new(evidence)));
        self.target.saw_effect();
        self.target.saw(if level == Level::ReadBack { "present" } else { "acknowledged" });
        self.target.confirm();
        if self.history.receipt.is_none() {
            let transfer = &self.bucket.run.state.transfer;
            let count = if self.target.changed() == Changed::Yes { &transfer.sent } else { &transfer.skipped };
            count.set(count.get() + 1);
            if self.multipart.as_ref().is_none_or(|multipart| !multipart.has_sent()) && self.content.can_be_read() {
                self.meter.finish();
            }
        }
    }
}

impl Goal for Object<'_> {
    /// Nothing, when no look is wanted.
    type Seen = Option<Seen>;
    type Step = Condition;

    async fn look(&mut self) -> Result<Option<Seen>, Stop> {
        if self.history.receipt.is_some() && (self.pause_at_receipt || self.bucket.options.read_back == ReadBack::Never)
        {
            return Ok(None);
        }
        self.gives_way = self.setbacks >= SETBACKS_TO_GIVE_WAY && self.bucket.concurrency.is_crowded();
        if self.gives_way {
            return Ok(None);
        }
        self.setbacks += 1;
        if let Some(observation) = self.listed.take() {
            let seen = self.compare(observation).await?;
            if self.is_settled_by_listing(&seen) {
                if self.history.receipt.is_none() && matches!(seen, Seen::Present { content: Likeness::Same, .. }) {
                    let object = new_object(self.bucket, self.key, self.content.path());
                    Box::pin(stored_type::sample(self.bucket, object, &self.target)).await;
                }
                return Ok(Some(seen));
            }
        }
        let observation = Box::pin(self.bucket.look(self.key)).await?;
        let seen = self.compare(observation).await?;
        if self.history.lost && self.history.receipt.is_none() {
            self.bucket.run.await_input(self.content.verify()).await??;
        }
        Ok(Some(seen))
    }

    fn judge(&mut self, seen: Option<Seen>) -> Result<Verdict<Condition>, Stop> {
        let Some(seen) = seen else {
            if self.bucket.options.read_back == ReadBack::Never && !self.gives_way {
                if self.wanted().settings.protects() {
                    self.bucket
                        .run
                        .state
                        .warn("ProtectionNotShown", "With --no-read-back, the encryption or lock was not seen.");
                }
                self.confirm(None);
            }
            return Ok(Verdict::Done);
        };
        let decision = self.history.decide(&seen, self.rules());
        match (&decision, &seen) {
            (Ok(Decision::Confirm | Decision::ConfirmByReceipt), _) => {}
            (_, Seen::Absent) => self.target.saw("absent"),
            (_, Seen::Unreadable) => self.target.saw("unreadable"),
            (_, Seen::Present { content: Likeness::Same, .. }) => self.target.saw("present"),
            (_, Seen::Present { .. }) => self.target.saw("different"),
        }
        let out_of_parts =
            !self.content.can_be_read() && self.multipart.as_ref().is_some_and(|multipart| !multipart.is_open());
        match (decision?, seen) {
            (Decision::Confirm, Seen::Present { stored, settings_hold, .. }) => {
                let wanted = self.wanted().settings;
                let is_protected = stored.detail.as_ref().map(|detail| &detail.settings).is_some_and(|seen| {
                    wanted.encryption_holds_in(seen)
                        && wanted.retention_holds_in(seen)
                        && wanted.legal_hold_holds_in(seen)
                });
                let must_be = wanted.protects() && (self.bucket.options.remove_source || wanted.customer_key.is_some());
                if must_be && !(settings_hold || is_protected || self.history.lost || self.history.receipt.is_some()) {
                    let message =
                        "The content is in place, but does not show the encryption or lock that the flags ask for.";
                    return Err(Problem::failed("NotApplied", message, "Drop --no-overwrite to send it again.").into());
                } else if !settings_hold {
                    self.target
                        .warn("SettingsNotShown", "The content is in place, but not with all that the flags ask for.");
                } else if self.history.receipt.is_none() {
                    stored_type::check(new_object(self.bucket, self.key, self.content.path()), &stored, &self.target);
                }
                let was_written = self.history.receipt.is_some() || self.history.lost;
                if was_written && *self.wanted().settings != Settings::default() {
                    self.unchecked = Some(Box::new(stored));
                } else {
                    self.confirm(Some(stored));
                }
            }
            (Decision::Confirm | Decision::ConfirmByReceipt, _) => {
                self.bucket.note_write_only();
                let message = "This role may not read the object (s3:GetObject), so the proof is the checksum that the store acknowledged.";
                self.target.warn("ReadBackDenied", message);
                self.confirm(None);
            }
            // The parts may be gone because the Complete whose reply was lost has used them.
            (Decision::Send(_) | Decision::SendWithout(_), _) if out_of_parts && self.history.lost => {
                return Ok(Verdict::Wait);
            }
            // The denial has lasted, so the rest of the run need not try a condition first.
            (Decision::Send(Condition::Always), Seen::Unreadable)
                if self.bucket.options.overwrite != Overwrite::Always =>
            {
                self.bucket.note_write_only();
                return Ok(Verdict::Act(Condition::Always));
            }
            (Decision::Send(condition), seen) => {
                if seen.may_be_unchanged()
                    && self.bucket.options.overwrite != Overwrite::Always
                    && self.bucket.run.mode != Mode::WaitOnly
                {
                    let message = "An object of the same size is replaced, because it shows this role no checksum or headers to compare.";
                    self.target.warn("SentAgain", message);
                }
                return Ok(Verdict::Act(condition));
            }
            (Decision::SendWithout(_), _) if self.bucket.options.overwrite == Overwrite::Never => {
                let message =
                    "The store fails the If-None-Match condition that --no-overwrite needs, though the key is free.";
                return Err(
                    Problem::failed("PreconditionFailed", message, "Drop --no-overwrite for this store.").into()
                );
            }
            (Decision::SendWithout(condition), _) => {
                self.bucket.features.note_condition_refused(&condition);
                let message = "The store fails conditions that hold, so writes go without them, and one that lands late may add a version.";
                self.bucket.run.state.warn("ConditionsDropped", message);
                return Ok(Verdict::Act(Condition::Always));
            }
            (Decision::Wait(what), _) => {
                self.target.waiting_for(Some(what.into()));
                return Ok(Verdict::Wait);
            }
        }
        Ok(Verdict::Done)
    }

    async fn act(&mut self, condition: Condition) -> Result<Next, Stop> {
        self.content.check_unchanged()?;
        let outcome = match &mut self.multipart {
            Some(multipart) if !multipart.is_open() && !self.content.can_be_read() => return Err(cannot_resend()),
            Some(multipart) => {
                Box::pin(multipart.commit(&mut self.content, self.history.old_etag(), &condition, &self.target)).await
            }
            None => self.put(&condition).await,
        };
        self.history.lost |= self.target.changed() != Changed::No && outcome.is_err();
        let is_unclear = outcome.as_ref().is_err_and(|stop| stop.error().is_some_and(CallError::may_have_applied));
        self.may_be_completed |= is_unclear && self.multipart.is_some();
        match outcome {
            Ok((receipt, Some(true))) => {
                self.history.receipt = Some(receipt);
                let sent = &self.bucket.run.state.transfer.sent;
                sent.set(sent.get() + 1);
                self.setbacks = 0;
                self.bucket.run.await_input(self.content.verify()).await?.map(|()| Next::Now)
            }
            Ok((receipt, Some(false))) => {
                self.history.note_damaged(receipt, self.content.size);
                // The next look finds out whether it is the ETag that is odd.
                if self.restarts == 0 && !self.bucket.features.etags_are_md5.get() {
                    self.restarts += 1;
                    return Ok(Next::Now);
                }
                self.restart("it arrived damaged")
            }
            // The receipt proves nothing, so the object must show its checksum as after a lost reply.
            Ok((_, None)) => {
                self.history.lost = true;
                self.restart("the store showed no checksum for it")
            }
            Err(Stop::Call(error)) if !error.should_retry() => self.after_refusal(error, &condition).await,
            Err(Stop::Call(error)) if is_mismatch(&error) => self.after_mismatch(error).await,
            Err(stop) => {
                self.setbacks +=
                    SETBACKS_TO_GIVE_WAY / if stop.error().is_some_and(CallError::is_silence) { 1 } else { 2 };
                Err(stop)
            }
        }
    }
}

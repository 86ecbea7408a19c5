//! The goal: one key holds the source's content.

mod looking;
mod sending;

use self::sending::cannot_resend;
use super::fit::Fit;
use super::history::{Decision, History, Rules, Seen};
use super::multipart::Multipart;
use super::naming::new_object;
use super::{Uploader, broken, resume};
use crate::engine::{CallError, Goal, Mode, Next, Stop, Verdict};
use crate::model::{Changed, Code, Evidence, Level, ObjectEvidence, Problem, Target};
use crate::s3::compare::Likeness;
use crate::s3::source::content::Content;
use crate::s3::source::digest;
use crate::s3::store::api::{Condition, NewObject, Stored};
use crate::s3::store::bucket::{Bucket, KeyStatus};
use crate::s3::store::features::{Guard, is_mismatch};
use crate::s3::store::meter::Meter;
use crate::s3::{Overwrite, ReadBack, Settings};

/// Two failed writes, one silent one, or about three seconds of waiting.
const SETBACKS_TO_GIVE_WAY: u32 = 7;

pub struct Object<'a> {
    uploader: &'a Uploader<'a>,
    bucket: &'a Bucket<'a>,
    pub key: &'a str,
    target: Target,
    content: Content<'a>,
    history: History,
    multipart: Option<Box<Multipart<'a>>>,
    meter: Meter<'a>,
    /// What a listing has just shown, which stands in for the next look.
    pub listed: Option<KeyStatus>,
    /// True if the latest listing lacked the key, and nothing has been written since.
    is_unlisted: bool,
    /// Stop at the receipt, because a listing will read back many objects at once.
    pub pause_at_receipt: bool,
    /// True for a pipe, whose producer may have died.
    pub may_be_cut_short: bool,
    guards_only_copy: bool,
    /// What to send the same content with again, in place of the flags' settings.
    kept: Option<Box<Settings>>,
    mishaps: Mishaps,
    /// Grows with each look that ends in a wait, and faster with each write that fails.
    setbacks: u32,
    gives_way: bool,
    /// This run's own write as it was read back, until its settings have been checked.
    unchecked: Option<Box<Stored>>,
}

/// What has gone wrong with an object's writes so far.
#[derive(Default)]
struct Mishaps {
    /// Writes in a row that were answered with a 500.
    server_errors: u32,
    restarts: u32,
    /// A Complete whose reply was lost uses up its parts, which is no fault of the store.
    lost_completes: u32,
    /// True if a Complete of the present parts got no clear reply.
    may_be_completed: bool,
    /// How often the store has called the checksum of a whole object wrong.
    mismatches: u32,
}

/// Why an object is handed back without an outcome.
pub enum Pause {
    /// A listing will read back many at once.
    AtReceipt,
    /// It is getting nowhere, and others wait for its place.
    GaveWay,
}

fn wanted<'a>(flags: NewObject<'a>, kept: Option<&'a Settings>) -> NewObject<'a> {
    kept.map_or(flags, |settings| NewObject { settings, content_type: settings.content_type.as_deref(), ..flags })
}

/// Nothing in a run that may not write, as it takes over the file's resume record.
fn claim_multipart<'a>(bucket: &'a Bucket<'a>, key: &'a str, content: &Content<'_>) -> Option<Multipart<'a>> {
    (bucket.run.mode == Mode::Apply).then(|| Multipart::of_file(bucket, key, content))
}

impl<'a> Object<'a> {
    /// `sent` holds the parts of a stream.
    pub fn new(
        uploader: &'a Uploader<'a>,
        key: &'a str,
        target: Target,
        content: Content<'a>,
        sent: Option<Multipart<'a>>,
    ) -> Self {
        let bucket = uploader.bucket;
        let in_parts = content.size > bucket.options.part_size;
        let multipart = if in_parts && sent.is_none() { claim_multipart(bucket, key, &content) } else { sent };
        Self {
            uploader,
            bucket,
            key,
            target,
            meter: bucket.meter(content.size),
            content,
            history: History::default(),
            multipart: multipart.map(Box::new),
            listed: None,
            is_unlisted: false,
            pause_at_receipt: false,
            may_be_cut_short: false,
            guards_only_copy: false,
            kept: None,
            mishaps: Mishaps::default(),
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
        self.setbacks = 0;
        self.gives_way = false;
        let outcome = match self.bucket.check_usable() {
            Ok(()) => run.converge(self).await,
            unusable => unusable,
        };
        let outcome = match (outcome, self.unchecked.take()) {
            (Ok(()), Some(stored)) => {
                let checked = Box::pin(self.check_applied(&stored)).await;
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
            Ok(()) => self.target.plan(),
        }
        if let Some(multipart) = self.multipart.take().or_else(|| self.outgrown_upload()) {
            Box::pin(multipart.wind_up(&self.target, outcome.as_ref().err())).await;
        }
        self.content.let_go();
        (outcome.is_ok() && self.target.is_open()).then_some(Pause::AtReceipt)
    }

    fn wanted(&self) -> NewObject<'_> {
        wanted(new_object(self.bucket, self.key, self.content.path()), self.kept.as_deref())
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
        matches!(&self.listed, Some(KeyStatus::Present(stored)) if self.is_our_write(stored))
    }

    /// What an earlier run began in parts, for a file that now goes in one piece.
    fn outgrown_upload(&self) -> Option<Box<Multipart<'a>>> {
        let bucket = self.bucket;
        let path = self.content.path()?;
        let is_one_piece = self.content.size <= bucket.options.part_size;
        let cache = bucket.options.cache.as_ref().filter(|_| is_one_piece)?;
        let records = self.uploader.records.get_or_init(|| resume::all(cache));
        let has_record =
            !records.is_empty() && records.contains(&resume::path(cache, bucket.name, self.key, path).ok()?);
        if has_record { claim_multipart(bucket, self.key, &self.content).map(Box::new) } else { None }
    }

    /// True if a write must not go without its condition, as it might replace what it may not.
    fn must_spare(&self) -> bool {
        self.bucket.options.overwrite == Overwrite::Never || self.guards_only_copy
    }

    fn rules(&self) -> Rules {
        let Bucket { run, options, .. } = self.bucket;
        Rules {
            overwrite: options.overwrite,
            read_back: options.read_back,
            wait_only: run.mode == Mode::WaitOnly,
            denial_is_final: self.bucket.is_write_only() || run.looks_once(),
            reads_may_lag: !self.bucket.features.is_consistent(),
            etags_are_md5: self.bucket.features.etags_are_md5.get(),
            if_match_works: self.bucket.features.has_met_if_match(),
            guards_only_copy: self.guards_only_copy,
            grace: run.grace,
            run_began: self.bucket.began(),
        }
    }

    /// The content is in place, and will not be sent again.
    fn accept(&mut self, stored: Stored, fit: Fit) -> Result<(), Problem> {
        let wanted = self.wanted();
        if (self.history.receipt.is_some() || self.history.lost) && *wanted.settings != Settings::default() {
            self.unchecked = Some(Box::new(stored));
            return Ok(());
        }
        let must_be_seen =
            wanted.settings.customer_key.is_some() || (wanted.settings.protects() && self.bucket.options.remove_source);
        let flaw = match fit {
            Fit::Lacks(what) => format!("lacks the {what} that the flags ask for"),
            Fit::Unseen(why) if must_be_seen => format!("its encryption or lock was not seen: {why}"),
            Fit::Unseen(why) => {
                let message = format!("The content is in place, but not all that the flags ask for was seen: {why}.");
                self.target.warn(Code::SettingsNotShown, message);
                self.confirm(Some(stored));
                return Ok(());
            }
            Fit::Holds => {
                if let Some(detail) = stored.detail.as_ref().filter(|_| self.history.receipt.is_none()) {
                    broken::warn_of_other_type(wanted, &detail.settings, &self.target);
                }
                self.confirm(Some(stored));
                return Ok(());
            }
        };
        let hint = "Run it again without --no-overwrite, which sends it anew.";
        Err(Problem::failed(Code::NotApplied, format!("The content is in place, but {flaw}."), hint))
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
            self.is_unlisted = matches!(observation, KeyStatus::Absent);
            let seen = self.compare(observation).await?;
            if self.is_settled_by_listing(&seen) {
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
                        .warn(Code::ProtectionNotShown, "With --no-read-back, the encryption or lock was not seen.");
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
            (Decision::Confirm, Seen::Present { stored, fit, .. }) => self.accept(stored, fit)?,
            (Decision::Confirm | Decision::ConfirmByReceipt, _) => {
                self.bucket.note_write_only();
                let message = "This role may not read the object (s3:GetObject), so the proof is the checksum that the store acknowledged.";
                self.target.warn(Code::ReadBackDenied, message);
                self.confirm(None);
            }
            // The parts may be gone because the Complete whose reply was lost has used them.
            (Decision::Send(_) | Decision::SendWithout(_), seen) if out_of_parts && self.history.lost => {
                self.history.check_can_be_seen(&seen, self.rules())?;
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
                if self.bucket.options.overwrite != Overwrite::Always && !self.rules().wait_only {
                    if let Seen::Present { fit: Fit::Unseen(why), .. } = &seen {
                        self.bucket
                            .run
                            .state
                            .warn(Code::SentAgain, format!("Unchanged objects are sent again, because {why}."));
                    } else if matches!(seen, Seen::Present { content: Likeness::Unknown, .. }) {
                        let message =
                            "An object of the same size is replaced, because it shows no checksum that matches.";
                        self.target.warn(Code::SentAgain, message);
                    }
                }
                return Ok(Verdict::Act(condition));
            }
            (Decision::SendWithout(_), _) if self.must_spare() => {
                let message =
                    "The store fails the If-None-Match condition that --no-overwrite needs, though the key is free.";
                return Err(
                    Problem::failed(Code::PreconditionFailed, message, "Drop --no-overwrite for this store.").into()
                );
            }
            (Decision::SendWithout(condition), _) => {
                self.bucket.features.note_condition_refused(&condition);
                let message = "The store fails conditions that hold, so writes go without them, and one that lands late may add a version.";
                self.bucket.run.state.warn(Code::ConditionsDropped, message);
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
        self.content.forget_remembered();
        let guard = Guard { condition: &condition, must_hold: self.must_spare() };
        let looks_again = self.must_look_just_before();
        let outcome = match &mut self.multipart {
            Some(multipart) if !multipart.is_open() && !self.content.can_be_read() => return Err(cannot_resend()),
            Some(multipart) => {
                let object = wanted(new_object(self.bucket, self.key, self.content.path()), self.kept.as_deref());
                let was_ready = multipart.is_ready(self.content.size);
                match Box::pin(multipart.send(object, &mut self.content, self.history.old_etag(), &self.target)).await {
                    Ok(()) if looks_again && !was_ready => return Ok(Next::Now),
                    Ok(()) => Box::pin(multipart.commit(&mut self.content, guard, &self.target)).await,
                    Err(stop) => Err(stop),
                }
            }
            None => self.put(guard).await,
        };
        let is_server_error = outcome.as_ref().is_err_and(|stop| stop.error().is_some_and(|it| it.status == Some(500)));
        if !is_server_error {
            self.mishaps.server_errors = 0;
        }
        self.history.lost |= self.target.changed() != Changed::No && outcome.is_err();
        let is_unclear = outcome.as_ref().is_err_and(|stop| stop.error().is_some_and(CallError::may_have_applied));
        self.mishaps.may_be_completed |= is_unclear && self.multipart.is_some();
        match outcome {
            Ok((receipt, Some(true))) => {
                self.history.receipt = Some(receipt);
                self.is_unlisted = false;
                let sent = &self.bucket.run.state.transfer.sent;
                sent.set(sent.get() + 1);
                self.setbacks = 0;
                self.bucket.run.await_input(self.content.verify()).await?.map(|()| Next::Now)
            }
            Ok((receipt, Some(false))) => {
                self.history.note_damaged(receipt, self.content.size);
                // The next look finds out whether it is the ETag that is odd.
                if self.mishaps.restarts == 0 && !self.bucket.features.etags_are_md5.get() {
                    self.mishaps.restarts += 1;
                    return Ok(Next::Now);
                }
                self.restart("it arrived damaged")
            }
            // The receipt proves nothing, so the object must show its checksum as after a lost reply.
            Ok((_, None)) => {
                self.history.lost = true;
                self.restart("the store showed no checksum for it")
            }
            // Garage calls a damaged body an `InvalidDigest`, which elsewhere is a refusal.
            Err(Stop::Call(error)) if is_mismatch(&error) => self.after_mismatch(error.not_yet()).await,
            Err(Stop::Call(error)) if !error.should_retry() => self.after_refusal(error, &condition).await,
            Err(stop) => {
                self.setbacks +=
                    SETBACKS_TO_GIVE_WAY / if stop.error().is_some_and(CallError::is_silence) { 1 } else { 2 };
                Err(if is_server_error { Box::pin(self.after_server_error(stop)).await } else { stop })
            }
        }
    }
}

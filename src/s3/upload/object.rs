//! The goal: one key holds the source's content.

use super::compare::{Likeness, compare};
use super::history::{Decision, History, Rules, Seen};
use super::multipart::Multipart;
use super::{applied, stored_type};
use crate::engine::{CallError, Class, Goal, Mode, Next, Stop, Verdict};
use crate::model::{Changed, Evidence, Level, ObjectEvidence, Problem, Target};
use crate::s3::source::content::Content;
use crate::s3::source::content_type;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::Payload;
use crate::s3::store::api::{Condition, Download, Integrity, NewObject, PUT_OBJECT, Receipt, Stored, UPLOAD_PART};
use crate::s3::store::bucket::{Bucket, Observation, Work};
use crate::s3::store::features::{MISMATCHES_TO_DROP_CRC, MOST_MISMATCHES, arrived_whole, is_mismatch};
use crate::s3::store::meter::Meter;
use crate::s3::{Overwrite, ReadBack, Settings};

/// How often an object is sent anew after it arrived damaged, or its parts were lost.
const MOST_RESTARTS: u32 = 3;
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
        self.target.edit(|row| row.region = self.bucket.store.region());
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

    async fn compare(&mut self, observation: Observation) -> Result<Seen, Stop> {
        let mut stored = match observation {
            Observation::Absent => return Ok(Seen::Absent),
            Observation::Unreadable => return Ok(Seen::Unreadable),
            Observation::Present(stored) => stored,
        };
        let has_checksum = stored.detail.as_ref().is_some_and(|detail| !detail.checksums.is_empty());
        let content = if !has_checksum && self.is_our_write(&stored) {
            Likeness::Same
        } else {
            match self.bucket.run.await_input(compare(&mut self.content, &stored)).await?? {
                // Our own write would show its CRC, so this is another's, and without proof it counts as different.
                Likeness::Unknown if has_checksum => Likeness::Different,
                likeness if !has_checksum => Box::pin(self.double_check_etag(&stored, likeness)).await?,
                likeness => likeness,
            }
        };
        let may_have_been_missed = !self.bucket.options.on_aws && !self.bucket.listing_denied.get();
        if content != Likeness::Same
            && may_have_been_missed
            && self.history.is_hard_to_date(&stored, self.bucket.began())
            && let Some(Observation::Present(listed)) = self.bucket.find_in_listing(self.key).await?
            && listed.etag == stored.etag
        {
            stored.modified = listed.modified;
        }
        let settings_hold = content == Likeness::Same
            && (self.history.receipt.is_some()
                || self.bucket.settings_hold(self.key, self.wanted().settings, &stored).await?);
        Ok(Seen::Present { stored, content, settings_hold })
    }

    /// Some stores give ETags that only look like MD5s. Until one has proved to be an MD5, an object whose ETag alone
    /// differs is downloaded and compared.
    async fn double_check_etag(&self, stored: &Stored, by_etag: Likeness) -> Result<Likeness, Stop> {
        let (etags_are_md5, same_size) = (&self.bucket.features.etags_are_md5, stored.size == Some(self.content.size));
        let Some(ours) = self.content.md5().filter(|_| !etags_are_md5.get()) else { return Ok(by_etag) };
        if by_etag == Likeness::Same {
            etags_are_md5.set(true);
        } else if by_etag == Likeness::Different
            && same_size
            && let Some(Download { md5: theirs, etag }) = self.bucket.download(self.key).await?
// Otherwise one of the two reads was stale, and the download says nothing of the object that was seen.
&& etag == stored.etag
        {
            if theirs == ours {
                return Ok(Likeness::Same);
            }
            etags_are_md5.set(stored.etag == Some(hex::encode(theirs)));
        }
        Ok(by_etag)
    }

    /// Whether the ETag is that of bytes which the store has checked against the source.
    fn is_our_write(&self, stored: &Stored) -> bool {
        let expected = || self.multipart.as_ref()?.expected_etag();
        let etag = self.history.receipt.as_ref().and_then(|receipt| receipt.etag.clone()).or_else(expected);
        etag.is_some() && etag == stored.etag && stored.size.is_none_or(|size| size == self.content.size)
    }

    /// Whether a listing leaves nothing that a HEAD would add.
    fn is_settled_by_listing(&self, seen: &Seen) -> bool {
        match seen {
            Seen::Present { content: Likeness::Same, settings_hold, .. } => {
                self.history.receipt.is_some() || (*settings_hold && self.bucket.options.overwrite != Overwrite::Always)
            }
            Seen::Present { content: Likeness::Unknown, .. } => false,
            _ => self.history.receipt.is_none(),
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
        let evidence = ObjectEvidence { level, size: self.content.size, checksum, etag, version_id };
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

    /// Returns the receipt, and whether it shows that the bytes arrived whole.
    async fn put(&mut self, condition: &Condition) -> Result<(Receipt, Option<bool>), Stop> {
        let (bucket, with_md5) = (self.bucket, !self.bucket.features.checks_crc());
        bucket.run.await_input(self.content.hash(with_md5.then_some(Algorithm::Md5))).await??;
        let piece = self.content.piece().await?.ok_or_else(cannot_resend)?;
        let object = new_object(bucket, self.key, self.content.path());
        let permit = &bucket.part.permit(&self.target, None)?;
        let send = async |crc: bool, condition: &Condition| {
            let integrity =
                Integrity { crc: self.content.crc().filter(|_| crc), md5: self.content.md5().filter(|_| with_md5) };
            let call = || {
                let body = Payload::new(&piece, bucket.bandwidth.clone());
                bucket.store.put(permit, object, body, integrity, condition)
            };
            Ok((bucket.attempt(&PUT_OBJECT, Work::Body(&self.meter), Some(permit), call).await?, integrity))
        };
        let must_hold = bucket.options.overwrite == Overwrite::Never;
        let (receipt, mut sent) = bucket.features.negotiate(true, condition, must_hold, send).await?;
        if receipt.crc.is_some() && sent.crc.is_some() {
            bucket.features.note_crc_echoed();
        } else if !with_md5 && !receipt.opaque_etag && receipt.etag.as_deref().and_then(digest::md5_in).is_some() {
            self.content.hash(Some(Algorithm::Md5)).await?;
            sent.md5 = self.content.md5();
        }
        let whole = arrived_whole(sent, &receipt);
        if sent.md5.is_some() && receipt.etag.as_deref().and_then(digest::md5_in) == sent.md5 {
            bucket.features.etags_are_md5.set(true);
        }
        Ok((receipt, whole))
    }

    fn restart(&mut self, why: &str) -> Result<Next, Stop> {
        self.restarts += 1;
        if self.restarts > MOST_RESTARTS + self.lost_completes {
            let message = format!("The object was sent {} times, and each time {why}.", self.restarts);
            return Err(Problem::failed("UploadNotKept", message, "Check the store and the way to it.")
                .retryable()
                .into());
        }
        Err(CallError::new(Class::NotApplied, "UploadNotKept", why).into())
    }

    /// The source may have changed, the body may have been damaged, or the store may get this kind of checksum wrong.
    async fn after_mismatch(&mut self, error: Box<CallError>) -> Result<Next, Stop> {
        self.bucket.run.await_input(self.content.read_again()).await??;
        self.mismatches += 1;
        if self.mismatches >= MOST_MISMATCHES {
            let message = format!("The store has called the checksum wrong {} times: {error}", self.mismatches);
            return Err(Problem::failed("UploadNotKept", message, "Check the store and the way to it.")
                .retryable()
                .into());
        }
        if self.mismatches == MISMATCHES_TO_DROP_CRC && !self.bucket.options.on_aws {
            self.bucket.features.note_crc_refused();
            if let Some(multipart) = &mut self.multipart {
                multipart.discard(&self.target).await;
            }
        }
        Err(error.into())
    }

    async fn after_refusal(&mut self, error: Box<CallError>, condition: &Condition) -> Result<Next, Stop> {
        let conflict = error.code == "ConditionalRequestConflict";
        // Complete may state its error inside a 200 reply.
        let condition_failed = error.status == Some(412)
            || error.code == "PreconditionFailed"
            || (error.code == "NoSuchKey" && matches!(condition, Condition::IfEtag(_)));
        if condition_failed && error.api.is_some_and(|api| api.name != UPLOAD_PART.name) {
            self.history.note_contested(condition);
            return Ok(Next::Now);
        }
        match &mut self.multipart {
            Some(multipart) if conflict || matches!(&*error.code, "NoSuchUpload" | "NoSuchKey" | "InvalidPart") => {
                multipart.discard(&self.target).await;
                self.restart("the store lost its parts")
            }
            _ if conflict => Err(error.not_yet().into()),
            _ if self.bucket.options.overwrite == Overwrite::Never && error.status == Some(501) => {
                let hint = "The store may not support the If-None-Match condition that --no-overwrite needs.".into();
                Err(Problem { hint, ..error.problem() }.into())
            }
            _ if error.class() == Class::Denied && self.bucket.options.settings.customer_key.is_some() => {
                let mut problem = error.problem();
                problem.hint += " On AWS a bucket also refuses SSE-C until its BlockedEncryptionTypes is NONE.";
                Err(problem.into())
            }
            _ => Err(error.into()),
        }
    }
}

fn cannot_resend() -> Stop {
    let message = "The store lost the upload's parts, and a stream cannot be read twice.";
    Problem::failed("UploadNotKept", message, "Run the producer and settle again.").retryable().into()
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
        self.lost_completes += u32::from(is_unclear && self.multipart.is_some());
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

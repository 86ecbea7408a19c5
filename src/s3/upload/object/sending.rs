//! A put in one piece, and what follows from a write that the store turned down.

use super::Object;
use crate::engine::{CallError, Class, Next, Stop};
use crate::model::{Code, Problem};
use crate::s3::Overwrite;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::Payload;
use crate::s3::store::api::{Condition, Integrity, PUT_OBJECT, Receipt, UPLOAD_PART};
use crate::s3::store::bucket::Work;
use crate::s3::store::features::{Guard, MISMATCHES_TO_DROP_CRC, MOST_MISMATCHES, arrived_whole};

/// How often an object is sent anew after it arrived damaged, or its parts were lost.
const MOST_RESTARTS: u32 = 3;
/// So many 500s in a row, about 15 s of them, are no bad luck if another key is in the way.
const ERRORS_TO_SUSPECT_CONFLICT: u32 = 9;

impl Object<'_> {
    /// Returns the receipt, and whether it shows that the bytes arrived whole.
    pub(super) async fn put(&mut self, guard: Guard<'_>) -> Result<(Receipt, Option<bool>), Stop> {
        let bucket = self.bucket;
        let with_md5 = !bucket.features.checks_crc() || self.wanted().settings.locks();
        bucket.run.await_input(self.content.hash(with_md5.then_some(Algorithm::Md5))).await??;
        let piece = self.content.piece().await?.ok_or_else(cannot_resend)?;
        let object = self.wanted();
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
        let (receipt, mut sent) = bucket.features.negotiate(true, guard, send).await?;
        if receipt.crc.is_some() && sent.crc.is_some() {
            bucket.features.note_crc_echoed();
        } else if !with_md5 && !receipt.opaque_etag && receipt.etag.as_deref().and_then(digest::md5_in).is_some() {
            self.content.hash(Some(Algorithm::Md5)).await?;
            sent.md5 = self.content.md5();
        }
        let whole = arrived_whole(sent, &receipt);
        let in_etag = receipt.etag.as_deref().and_then(digest::md5_in);
        if sent.md5.is_some() && in_etag == sent.md5 {
            bucket.features.etags_are_md5.set(true);
        }
        let is_md5 = whole == Some(true) && bucket.features.etags_are_md5.get() && !receipt.opaque_etag;
        if let Some(md5) = in_etag.filter(|_| is_md5) {
            self.content.remember_md5(md5);
        }
        Ok((receipt, whole))
    }

    /// rclone and SeaweedFS answer with a 500 for ever if a file and a folder would have one name.
    pub(super) async fn after_server_error(&mut self, stop: Stop) -> Stop {
        self.mishaps.server_errors += 1;
        if self.mishaps.server_errors != ERRORS_TO_SUSPECT_CONFLICT || self.bucket.features.keeps_keys_apart() {
            return stop;
        }
        match self.bucket.in_the_way_of(self.key).await {
            Ok(Some(other)) => self.conflict(&format!("{other:?}")),
            _ => stop,
        }
    }

    pub(super) fn restart(&mut self, why: &str) -> Result<Next, Stop> {
        self.mishaps.restarts += 1;
        self.mishaps.lost_completes += u32::from(std::mem::take(&mut self.mishaps.may_be_completed));
        if self.mishaps.restarts > MOST_RESTARTS + self.mishaps.lost_completes {
            let message = format!("The object was sent {} times, and each time {why}.", self.mishaps.restarts);
            return Err(Problem::failed(Code::UploadNotKept, message, "Check the store and the way to it.")
                .retryable()
                .into());
        }
        Err(CallError::new(Class::NotApplied, Code::UploadNotKept, why).into())
    }

    /// The source may have changed, the body may have been damaged, or the store may get this kind of checksum wrong.
    pub(super) async fn after_mismatch(&mut self, error: Box<CallError>) -> Result<Next, Stop> {
        self.bucket.run.await_input(self.content.read_again()).await??;
        self.mishaps.mismatches += 1;
        if self.mishaps.mismatches >= MOST_MISMATCHES {
            let message = format!("The store has called the checksum wrong {} times: {error}", self.mishaps.mismatches);
            return Err(Problem::failed(Code::UploadNotKept, message, "Check the store and the way to it.")
                .retryable()
                .into());
        }
        if self.mishaps.mismatches == MISMATCHES_TO_DROP_CRC && !self.bucket.features.has_whole_api() {
            self.bucket.features.note_crc_refused();
            if let Some(multipart) = &mut self.multipart {
                multipart.discard(&self.target).await;
            }
        }
        Err(error.into())
    }

    pub(super) async fn after_refusal(&mut self, error: Box<CallError>, condition: &Condition) -> Result<Next, Stop> {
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

pub(super) fn cannot_resend() -> Stop {
    let message = "The store lost the upload's parts, and a stream cannot be read twice.";
    Problem::failed(Code::UploadNotKept, message, "Run the producer and settle again.").retryable().into()
}

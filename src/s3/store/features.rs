//! What a store makes of checksums and conditions. Those other than AWS may ignore or refuse either.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::api::{Condition, Integrity, Receipt};
use crate::engine::{CallError, Stop};
use crate::s3::source::digest::md5_in;

/// A body can be damaged on the way once or twice. A checksum that is refused this often is one that the store gets wrong.
pub const MISMATCHES_TO_DROP_CRC: u32 = 3;
pub const MOST_MISMATCHES: u32 = 6;

/// The ways in which stores have been seen to refuse a header that they do not know.
const UNKNOWN_HEADER: &[&str] = &[
    "BadRequest",
    "Http501",
    "InvalidArgument",
    "InvalidChecksum",
    "InvalidHeader",
    "InvalidRequest",
    "NotImplemented",
    "SignatureDoesNotMatch",
    "UnsupportedHeader",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CrcSupport {
    /// Not shown so far, so Content-MD5 is sent as well.
    Unproven,
    Checked,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum IfMatch {
    Unproven,
    Quoted,
    /// Ceph fails every condition whose ETag has its quotes.
    Bare,
    Refused,
}

/// The optional headers of one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteHeaders {
    pub crc: bool,
    pub conditional: bool,
}

/// The condition of a write.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub condition: &'a Condition,
    /// If so, a store that refuses the condition does not get the write without it.
    pub must_hold: bool,
}

impl Guard<'_> {
    pub const NONE: Self = Self { condition: &Condition::Always, must_hold: false };
}

pub struct StoreFeatures {
    on_aws: bool,
    crc: Cell<CrcSupport>,
    refuses_if_absent: Cell<bool>,
    if_match: Cell<IfMatch>,
    /// Whether an ETag has proved to be the MD5 that it looks like.
    pub etags_are_md5: Cell<bool>,
    /// Whether the store refuses a part whose Content-MD5 is wrong; unknown until that has been tried.
    pub checks_md5: tokio::sync::OnceCell<bool>,
    /// By name: true for a call that has worked, and false for one that the store keeps answering with something else.
    pub has_call: RefCell<BTreeMap<&'static str, bool>>,
}

impl StoreFeatures {
    pub fn new(on_aws: bool) -> Self {
        Self {
            on_aws,
            crc: Cell::new(if on_aws { CrcSupport::Checked } else { CrcSupport::Unproven }),
            refuses_if_absent: Cell::default(),
            if_match: Cell::new(if on_aws { IfMatch::Quoted } else { IfMatch::Unproven }),
            etags_are_md5: Cell::new(on_aws),
            checks_md5: tokio::sync::OnceCell::new(),
            has_call: RefCell::default(),
        }
    }

    /// True if every key is an object of its own. A store that keeps objects as files may fold or hide some.
    pub fn keeps_keys_apart(&self) -> bool {
        self.on_aws
    }

    /// True if a condition that is accepted is also kept. Ceph, Garage and rclone ignore some.
    pub fn keeps_conditions(&self) -> bool {
        self.on_aws
    }

    /// True if a read shows every write that was acknowledged before it, and a listing every key.
    pub fn is_consistent(&self) -> bool {
        self.on_aws
    }

    /// True if it has every call and header of S3's, and each works as documented. Others refuse or misread some.
    pub fn has_whole_api(&self) -> bool {
        self.on_aws
    }

    /// True if an ETag that looks like an MD5 is one, unless the object's encryption says otherwise.
    pub fn etags_prove_difference(&self) -> bool {
        self.on_aws
    }

    /// True if the parts of one upload may differ in size.
    pub fn takes_growing_parts(&self) -> bool {
        self.on_aws
    }

    /// True if STS is sure to know the caller.
    pub fn has_accounts(&self) -> bool {
        self.on_aws
    }

    /// True once a write with `If-Match` has succeeded.
    pub fn has_met_if_match(&self) -> bool {
        matches!(self.if_match.get(), IfMatch::Quoted | IfMatch::Bare)
    }

    /// Whether conditions of this kind are still sent.
    pub fn takes(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Always => false,
            Condition::IfAbsent => !self.refuses_if_absent.get(),
            Condition::IfEtag(_) | Condition::IfBareEtag(_) => self.if_match.get() != IfMatch::Refused,
        }
    }

    pub fn note_condition_refused(&self, condition: &Condition) {
        match condition {
            Condition::Always => {}
            Condition::IfAbsent => self.refuses_if_absent.set(true),
            Condition::IfEtag(_) | Condition::IfBareEtag(_) => self.if_match.set(IfMatch::Refused),
        }
    }

    /// Until the store has taken an `If-Match`, one that fails is tried again without its quotes. That is as safe.
    async fn in_either_spelling<T>(
        &self,
        condition: &Condition,
        send: impl AsyncFn(&Condition) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let Condition::IfEtag(etag) = condition else { return send(condition).await };
        if self.if_match.get() != IfMatch::Bare {
            match send(condition).await {
                Err(Stop::Call(error)) if error.status == Some(412) && self.if_match.get() != IfMatch::Quoted => {}
                outcome => return outcome.inspect(|_| self.if_match.set(IfMatch::Quoted)),
            }
        }
        send(&Condition::IfBareEtag(etag.clone())).await.inspect(|_| self.if_match.set(IfMatch::Bare))
    }

    pub fn checks_crc(&self) -> bool {
        self.crc.get() == CrcSupport::Checked
    }

    /// A store may echo the checksum of a single put, and still get that of a multipart upload wrong.
    pub fn note_crc_echoed(&self) {
        self.crc.update(|known| if known == CrcSupport::Refused { known } else { CrcSupport::Checked });
    }

    pub fn note_crc_refused(&self) {
        self.crc.set(CrcSupport::Refused);
    }

    /// Sends a write in its fullest form, then in plainer ones while the store refuses them, and remembers what worked.
    pub async fn negotiate<T>(
        &self,
        offers_crc: bool,
        Guard { condition, must_hold }: Guard<'_>,
        send: impl AsyncFn(bool, &Condition) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let fullest = WriteHeaders {
            crc: offers_crc && self.crc.get() != CrcSupport::Refused,
            conditional: *condition != Condition::Always && (must_hold || self.takes(condition)),
        };
        let send = async |form: WriteHeaders| {
            let condition = if form.conditional { condition } else { &Condition::Always };
            self.in_either_spelling(condition, async |condition| send(form.crc, condition).await).await
        };
        let first = match send(fullest).await {
            Err(Stop::Call(error)) if may_be_about_form(&error, condition) => error,
            outcome => return outcome,
        };
        // Only If-Match needs a permission of its own, so a denial says nothing against the checksum.
        let may_drop_crc = fullest.crc && !self.checks_crc() && may_be_about_header(&first);
        for form in plainer(fullest, may_drop_crc, fullest.conditional && !must_hold, &first) {
            match send(form).await {
                Err(Stop::Call(error)) if may_be_about_form(&error, condition) => {}
                Ok(reply) => {
                    if form.crc != fullest.crc {
                        self.note_crc_refused();
                    }
                    if form.conditional != fullest.conditional {
                        self.note_condition_refused(condition);
                    }
                    return Ok(reply);
                }
                failure => return failure,
            }
        }
        Err(first.into())
    }
}

/// Whether, by its `Server` header, the store can neither list nor delete an object that gets keys under its name.
pub fn strands_objects(server: &str) -> bool {
    server.starts_with("SeaweedFS")
}

/// Whether, by its `Server` header, the store lists nothing under `a/` while `a` is an object or a delete marker.
pub fn hides_keys_under_objects(server: &str) -> bool {
    server.starts_with("MinIO")
}

pub fn may_be_about_header(error: &CallError) -> bool {
    UNKNOWN_HEADER.contains(&&*error.code)
}

/// Whether the store says that what it got is not what the checksum stands for.
pub fn is_mismatch(error: &CallError) -> bool {
    matches!(&*error.code, "BadDigest" | "InvalidDigest" | "XAmzContentChecksumMismatch" | "XAmzContentSHA256Mismatch")
}

fn may_be_about_form(error: &CallError, condition: &Condition) -> bool {
    match (&*error.code, condition) {
        // One release of MinIO says of If-None-Match that the key is not there.
        ("AccessDenied", Condition::IfEtag(_)) | ("NoSuchKey", Condition::IfAbsent) => true,
        _ => may_be_about_header(error),
    }
}

/// The forms to try after `error`, the likeliest first.
fn plainer(
    fullest: WriteHeaders,
    may_drop_crc: bool,
    may_drop_condition: bool,
    error: &CallError,
) -> Vec<WriteHeaders> {
    let mut forms = [
        may_drop_crc.then_some(WriteHeaders { crc: false, ..fullest }),
        may_drop_condition.then_some(WriteHeaders { conditional: false, ..fullest }),
        (may_drop_crc && may_drop_condition).then_some(WriteHeaders { crc: false, conditional: false }),
    ];
    let message = error.message.to_lowercase();
    if !message.contains("checksum")
        && (error.status == Some(501) || message.contains("if-") || message.contains("condition"))
    {
        forms.swap(0, 1);
    }
    forms.into_iter().flatten().collect()
}

/// Whether a receipt shows that the bytes arrived whole; `None` if it shows nothing either way.
pub fn arrived_whole(sent: Integrity, receipt: &Receipt) -> Option<bool> {
    if let (Some(ours), Some(theirs)) = (sent.crc, receipt.crc) {
        return Some(ours == theirs);
    }
    let etag = receipt.etag.as_deref().and_then(md5_in).filter(|_| !receipt.opaque_etag);
    sent.md5.map(|ours| etag.is_none_or(|theirs| ours == theirs))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Class;

    /// The forms that two writes take against a store that refuses what `refuses` says.
    async fn forms_sent(must_hold: bool, refuses: impl Fn(bool, bool) -> bool) -> Vec<(bool, bool)> {
        let (features, sent) = (StoreFeatures::new(false), RefCell::new(Vec::new()));
        for _ in 0..2 {
            let send = async |crc, condition: &Condition| {
                let conditional = *condition != Condition::Always;
                sent.borrow_mut().push((crc, conditional));
                if refuses(crc, conditional) {
                    Err(CallError::relayed(Class::Refused, "InvalidArgument", "").into())
                } else {
                    Ok(())
                }
            };
            drop(features.negotiate(true, Guard { condition: &Condition::IfAbsent, must_hold }, send).await);
        }
        sent.take()
    }

    #[tokio::test]
    async fn only_what_is_refused_is_dropped_and_that_is_remembered() {
        assert_eq!(forms_sent(false, |crc, _| crc).await, [(true, true), (false, true), (false, true)]);
        let without_condition = [(true, true), (false, true), (true, false), (true, false)];
        assert_eq!(forms_sent(false, |_, conditional| conditional).await, without_condition);
    }

    #[tokio::test]
    async fn a_condition_that_must_hold_is_never_dropped() {
        assert!(forms_sent(true, |_, conditional| conditional).await.iter().all(|&(_, conditional)| conditional));
    }

    #[test]
    fn an_echo_does_not_bring_back_a_checksum_that_the_store_gets_wrong() {
        let features = StoreFeatures::new(false);
        features.note_crc_echoed();
        assert!(features.checks_crc());
        features.note_crc_refused();
        features.note_crc_echoed();
        assert!(!features.checks_crc());
    }
}

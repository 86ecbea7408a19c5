//! What a store makes of checksums and conditions. Those other than AWS may ignore or refuse either.

use std::cell::Cell;

use super::api::{Condition, Integrity, Receipt};
use super::digest::md5_in;
use crate::engine::{Fault, Stop};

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

/// The optional headers of one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub crc: bool,
    pub conditional: bool,
}

pub struct Dialect {
    crc: Cell<CrcSupport>,
    refuses_if_absent: Cell<bool>,
    refuses_if_etag: Cell<bool>,
}

impl Dialect {
    pub fn new(on_aws: bool) -> Self {
        let crc = Cell::new(if on_aws { CrcSupport::Checked } else { CrcSupport::Unproven });
        Self { crc, refuses_if_absent: Cell::default(), refuses_if_etag: Cell::default() }
    }

    pub fn checks_crc(&self) -> bool {
        self.crc.get() == CrcSupport::Checked
    }

    pub fn note_crc_echoed(&self) {
        self.crc.set(CrcSupport::Checked);
    }

    pub fn note_crc_refused(&self) {
        self.crc.set(CrcSupport::Refused);
    }

    /// Sends a write in its fullest form, then in plainer ones while the store refuses them, and remembers what worked.
    /// The condition is never dropped if it `must_hold`.
    pub async fn negotiate<T>(
        &self,
        offers_crc: bool,
        condition: &Condition,
        must_hold: bool,
        send: impl AsyncFn(bool, &Condition) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let refuses_condition =
            if *condition == Condition::IfAbsent { &self.refuses_if_absent } else { &self.refuses_if_etag };
        let fullest = Form {
            crc: offers_crc && self.crc.get() != CrcSupport::Refused,
            conditional: *condition != Condition::Always && (must_hold || !refuses_condition.get()),
        };
        let send =
            async |form: Form| send(form.crc, if form.conditional { condition } else { &Condition::Always }).await;
        let first = match send(fullest).await {
            Err(Stop::Fault(fault)) if may_be_about_form(&fault, condition) => fault,
            outcome => return outcome,
        };
        // Only If-Match needs a permission of its own, so a denial says nothing against the checksum.
        let may_drop_crc = fullest.crc && !self.checks_crc() && may_be_about_header(&first);
        for form in plainer(fullest, may_drop_crc, fullest.conditional && !must_hold, &first) {
            match send(form).await {
                Err(Stop::Fault(fault)) if may_be_about_form(&fault, condition) => {}
                Ok(reply) => {
                    if form.crc != fullest.crc {
                        self.note_crc_refused();
                    }
                    refuses_condition.set(refuses_condition.get() || form.conditional != fullest.conditional);
                    return Ok(reply);
                }
                failure => return failure,
            }
        }
        Err(first.into())
    }
}

pub fn may_be_about_header(fault: &Fault) -> bool {
    UNKNOWN_HEADER.contains(&&*fault.code)
}

fn may_be_about_form(fault: &Fault, condition: &Condition) -> bool {
    may_be_about_header(fault) || (fault.code == "AccessDenied" && matches!(condition, Condition::IfEtag(_)))
}

/// The forms to try after `fault`, the likeliest first.
fn plainer(fullest: Form, may_drop_crc: bool, may_drop_condition: bool, fault: &Fault) -> Vec<Form> {
    let mut forms = [
        may_drop_crc.then_some(Form { crc: false, ..fullest }),
        may_drop_condition.then_some(Form { conditional: false, ..fullest }),
        (may_drop_crc && may_drop_condition).then_some(Form { crc: false, conditional: false }),
    ];
    let message = fault.message.to_lowercase();
    if !message.contains("checksum")
        && (fault.status == Some(501) || message.contains("if-") || message.contains("condition"))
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
    use std::cell::RefCell;

    use super::*;
    use crate::engine::Class;

    /// The forms that two writes take against a store that refuses what `refuses` says.
    async fn forms_sent(must_hold: bool, refuses: impl Fn(bool, bool) -> bool) -> Vec<(bool, bool)> {
        let (dialect, sent) = (Dialect::new(false), RefCell::new(Vec::new()));
        for _ in 0..2 {
            let send = async |crc, condition: &Condition| {
                let conditional = *condition != Condition::Always;
                sent.borrow_mut().push((crc, conditional));
                if refuses(crc, conditional) {
                    Err(Fault::new(Class::Refused, "InvalidArgument", "").into())
                } else {
                    Ok(())
                }
            };
            drop(dialect.negotiate(true, &Condition::IfAbsent, must_hold, send).await);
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
}

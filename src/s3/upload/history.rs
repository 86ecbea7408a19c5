//! What has happened to one key during the run, and what follows from the next look at it.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use super::fit::Fit;
use crate::engine::{GraceTimer, Lag};
use crate::model::{Code, Problem};
use crate::s3::compare::Likeness;
use crate::s3::store::api::{Condition, Receipt, Stored};
use crate::s3::{Overwrite, ReadBack};

/// An object dated in whole seconds is taken to be older than the run only by this margin.
const CLOCK_MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// A look, with the object compared to the source.
#[derive(Debug)]
pub enum Seen {
    Absent,
    Unreadable,
    Present { stored: Stored, content: Likeness, fit: Fit },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    /// The object that was seen is the goal.
    Confirm,
    ConfirmByReceipt,
    Send(Condition),
    /// The store has failed this condition, though it holds.
    SendWithout(Condition),
    Wait(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub overwrite: Overwrite,
    pub read_back: ReadBack,
    pub wait_only: bool,
    /// Whether a denial is final at once: the role is known not to read, or there will be no second look.
    pub denial_is_final: bool,
    pub reads_may_lag: bool,
    /// True once this store has returned an ETag equal to a body's MD5.
    pub etags_are_md5: bool,
    /// True once this store has accepted a write with `If-Match`.
    pub if_match_works: bool,
    /// True if the source may be cut short unseen, and other content would not be kept as a version.
    pub guards_only_copy: bool,
    pub grace: Duration,
    pub run_began: Timestamp,
}

#[derive(Debug, Default)]
pub struct History {
    looked: bool,
    /// The object that this run is to replace.
    old: Option<Stored>,
    /// True if `old` is this run's own write, which arrived damaged.
    old_is_ours: bool,
    /// For how long looks have not shown that write.
    own_unseen: GraceTimer,
    /// Whether a write got no clear reply.
    pub lost: bool,
    pub receipt: Option<Receipt>,
    /// Since when a write's condition has been found to fail, and which.
    contested: Option<(Instant, Condition)>,
    /// Whether a look may have missed an object: it was denied, or showed nothing after a write had met one.
    look_missed: bool,
    denied: GraceTimer,
}

/// Whether two sightings are of one write. A listing and a HEAD may round its time differently.
fn is_same_write(a: &Stored, b: &Stored) -> bool {
    a.etag == b.etag
        && a.version_id.as_ref().zip(b.version_id.as_ref()).is_none_or(|(a, b)| a == b)
        && a.modified.zip(b.modified).is_none_or(|(a, b)| a.duration_since(b).abs().as_secs() <= 1)
}

/// The margin allows for a time that was cut to whole seconds.
fn is_older(stored: &Stored, moment: Timestamp, margin: SignedDuration) -> bool {
    let margin = |modified: Timestamp| if modified.subsec_nanosecond() == 0 { margin } else { SignedDuration::ZERO };
    stored.modified.is_some_and(|modified| moment.duration_since(modified) >= margin(modified))
}

impl History {
    /// What the first look shows is the object to replace. Anything that comes later is another writer's.
    pub fn note_first_look(&mut self, stored: Option<&Stored>) {
        if !std::mem::replace(&mut self.looked, true) {
            self.old = stored.map(|stored| Stored { detail: None, ..stored.clone() });
        }
    }

    /// Whether it takes a finer time than a HEAD gives to tell if the object is older than the run.
    pub fn is_hard_to_date(&self, stored: &Stored, run_began: Timestamp) -> bool {
        self.looked
            && !self.is_old(stored)
            && is_older(stored, run_began, SignedDuration::ZERO)
            && !is_older(stored, run_began, CLOCK_MARGIN)
    }

    pub fn old_etag(&self) -> Option<String> {
        self.old.as_ref()?.etag.clone()
    }

    /// For a write whose reply was lost, and that cannot be sent again. A role that may not read will never know.
    pub fn check_can_be_seen(&mut self, seen: &Seen, rules: Rules) -> Result<(), Problem> {
        if matches!(seen, Seen::Unreadable) && self.own_unseen.outlasts(Lag::StaleRead.under(rules.grace)) {
            let message = "The end of the stream's upload got no reply, and this role may not read the object.";
            return Err(Problem::unconfirmed(Code::Unverifiable, message, "Allow s3:GetObject, then run it again."));
        }
        Ok(())
    }

    pub fn note_contested(&mut self, condition: &Condition) {
        self.contested = Some((Instant::now(), condition.clone()));
    }

    /// The store took the write, but not whole, so that object is the one to replace.
    pub fn note_damaged(&mut self, receipt: Receipt, size: u64) {
        self.old =
            Some(Stored { size: Some(size), etag: receipt.etag, version_id: receipt.version_id, ..Stored::default() });
        self.old_is_ours = true;
        self.own_unseen = GraceTimer::default();
    }

    pub fn decide(&mut self, seen: &Seen, rules: Rules) -> Result<Decision, Problem> {
        self.note_first_look(if let Seen::Present { stored, .. } = seen { Some(stored) } else { None });
        if self.awaits_own_write(seen, rules) {
            return Ok(Decision::Wait("the object to become visible"));
        }
        match seen {
            Seen::Unreadable if self.receipt.is_some() || rules.wait_only => self.decide_denied(rules),
            _ if self.receipt.is_some() => self.decide_after_receipt(seen, rules),
            // Without `s3:ListBucket`, this run's own write is denied until it is visible.
            Seen::Unreadable
                if self.old_is_ours
                    && !rules.etags_are_md5
                    && !self.own_unseen.outlasts(Lag::StaleRead.under(rules.grace)) =>
            {
                Ok(Decision::Wait("a read to be allowed"))
            }
            Seen::Unreadable | Seen::Present { content: Likeness::Unknown, .. }
                if self.old_is_ours && !rules.etags_are_md5 =>
            {
                let message =
                    "The store gave the object an ETag that is not its MD5, and this role may not read it to compare.";
                Err(Problem::unconfirmed(Code::Unverifiable, message, "Allow s3:GetObject, then run it again."))
            }
            Seen::Unreadable => self.decide_blind(rules),
            Seen::Absent if self.is_contested(rules) => {
                self.look_missed = true;
                Ok(Decision::Wait("the object that is already at the key to become visible"))
            }
            Seen::Absent => Ok(self.send_if(Condition::IfAbsent, rules)),
            Seen::Present { stored, content, fit } => self.decide_present(stored, *content, *fit == Fit::Holds, rules),
        }
    }

    /// A write that only seems damaged, because of an odd ETag, must be seen before it is sent again.
    fn awaits_own_write(&mut self, seen: &Seen, rules: Rules) -> bool {
        let shows_the_past = match seen {
            Seen::Absent => true,
            Seen::Unreadable => false,
            Seen::Present { stored, content, .. } => {
                let came_first = stored.etag == self.old_etag() || is_older(stored, rules.run_began, CLOCK_MARGIN);
                came_first && *content != Likeness::Same && !self.is_old(stored)
            }
        };
        self.old_is_ours && self.receipt.is_none() && shows_the_past && !self.own_unseen.outlasts(rules.grace)
    }

    fn is_contested(&self, rules: Rules) -> bool {
        self.contested.as_ref().is_some_and(|(at, condition)| {
            // Ceph fails every If-Match in a bucket with versioning, and would cost each run all of the grace.
            let may_never_work = *condition != Condition::IfAbsent && !rules.if_match_works;
            at.elapsed() < if may_never_work { Lag::StaleRead.under(rules.grace) } else { rules.grace }
        })
    }

    /// A condition that has failed, and that every look since has shown to hold, is not sent again.
    fn send_if(&self, condition: Condition, rules: Rules) -> Decision {
        let has_failed = rules.reads_may_lag && self.contested.as_ref().is_some_and(|(_, failed)| *failed == condition);
        if has_failed { Decision::SendWithout(condition) } else { Decision::Send(condition) }
    }

    pub fn is_old(&self, stored: &Stored) -> bool {
        self.old.as_ref().is_some_and(|old| is_same_write(old, stored))
    }

    fn decide_denied(&mut self, rules: Rules) -> Result<Decision, Problem> {
        let lasts = rules.denial_is_final || self.denied.outlasts(Lag::DeniedKey.most());
        if !lasts {
            return Ok(Decision::Wait("a read to be allowed"));
        }
        if self.receipt.is_some() && rules.read_back != ReadBack::Required {
            return Ok(Decision::ConfirmByReceipt);
        }
        Err(read_denied(if self.receipt.is_some() {
            "The object was written, but may not be read back."
        } else {
            "The object may not be read."
        }))
    }

    /// After an acknowledged write only reads repeat.
    fn decide_after_receipt(&mut self, seen: &Seen, rules: Rules) -> Result<Decision, Problem> {
        self.denied = GraceTimer::default();
        let (Some(receipt), Seen::Present { stored, content, .. }) = (&self.receipt, seen) else {
            return Ok(Decision::Wait("the object to become visible"));
        };
        let has_our_etag = receipt.etag.is_some() && receipt.etag == stored.etag;
        let is_other_version = receipt.version_id.as_ref().zip(stored.version_id.as_ref()).is_some_and(|(a, b)| a != b);
        let is_known_by_checksum = stored.etag.is_none() && *content == Likeness::Same;
        if self.is_old(stored) && (!(has_our_etag || is_known_by_checksum) || is_other_version) {
            Ok(Decision::Wait("reads to show the new object"))
        } else if *content == Likeness::Same || (has_our_etag && *content == Likeness::Unknown) {
            Ok(Decision::Confirm)
        } else if has_our_etag {
            let message = "The store acknowledged the upload, but shows it with another size or checksum.";
            Err(Problem::failed(Code::ContentMismatch, message, "Check the store, then run it again.").retryable())
        } else if is_older(stored, rules.run_began, CLOCK_MARGIN) {
            Ok(Decision::Wait("reads to show the new object"))
        } else {
            Err(rival())
        }
    }

    /// Without `s3:ListBucket` an absent key is unreadable too, so the write itself finds out whether it is.
    fn decide_blind(&mut self, rules: Rules) -> Result<Decision, Problem> {
        self.look_missed |= self.old.is_none();
        match (rules.overwrite, &self.contested) {
            (overwrite, None) if overwrite == Overwrite::Never || rules.guards_only_copy => {
                Ok(Decision::Send(Condition::IfAbsent))
            }
            (Overwrite::Never, Some(_)) => Err(self.occupied("an object that this role may not read", true, rules)),
            (overwrite, _) if overwrite == Overwrite::Always || (rules.denial_is_final && !rules.guards_only_copy) => {
                Ok(Decision::Send(Condition::Always))
            }
            (_, None) => Ok(Decision::Send(Condition::IfAbsent)),
            _ if !self.denied.outlasts(Lag::DeniedKey.most()) => Ok(Decision::Wait("a read to be allowed")),
            _ if rules.guards_only_copy => Err(self.occupied("an object that this role may not read", true, rules)),
            _ => Ok(Decision::Send(Condition::Always)),
        }
    }

    fn decide_present(
        &mut self,
        stored: &Stored,
        content: Likeness,
        settings_hold: bool,
        rules: Rules,
    ) -> Result<Decision, Problem> {
        let is_own_damage = self.is_old(stored) && self.old_is_ours;
        // The right bytes, which a look had missed, are no sign of a lost write if they are older than the run.
        let was_there =
            content == Likeness::Same && self.look_missed && is_older(stored, rules.run_began, CLOCK_MARGIN);
        let is_old = self.is_old(stored) || was_there;
        let never = rules.overwrite == Overwrite::Never;
        if content == Likeness::Same {
            let must_send = rules.overwrite == Overwrite::Always && is_old && !rules.wait_only;
            if never || (settings_hold && !must_send) || (self.lost && !is_old) || is_own_damage {
                return Ok(Decision::Confirm);
            }
        } else if rules.wait_only {
            return Ok(Decision::Wait("the source's content to be there"));
        } else if (never || rules.guards_only_copy) && !is_own_damage {
            let unknown = content == Likeness::Unknown;
            return Err(self.occupied(
                if unknown { "an object with no checksum to compare" } else { "other content" },
                unknown,
                rules,
            ));
        } else if !is_old {
            let margin = if self.look_missed && !self.lost { SignedDuration::from_secs(1) } else { CLOCK_MARGIN };
            let may_be_ours = self.lost && content == Likeness::Unknown;
            // A rival's multipart upload is dated by its start, so age excuses an object only where a look can miss one.
            let was_missed = (rules.reads_may_lag || self.look_missed) && is_older(stored, rules.run_began, margin);
            if !may_be_ours && !was_missed {
                return Err(rival());
            }
        }
        if is_old && self.is_contested(rules) {
            return Ok(Decision::Wait("the object that is already at the key to become visible"));
        }
        self.old_is_ours = is_own_damage;
        self.old = Some(Stored { detail: None, ..stored.clone() });
        Ok(self.send_if(stored.etag.clone().map_or(Condition::Always, Condition::IfEtag), rules))
    }

    fn occupied(&self, by: &str, may_be_ours: bool, rules: Rules) -> Problem {
        if self.lost && may_be_ours {
            let message = format!("A write got no reply, and the key now holds {by}, which may be that write.");
            return Problem::unconfirmed(
                Code::Unverifiable,
                message,
                "Compare the object with the source by other means.",
            );
        }
        if rules.guards_only_copy {
            let message = format!(
                "The key holds {by}, which no version would keep, and a pipe that breaks looks like one that ends."
            );
            let hint = "Run the producer with --exec, which commits only if it exits 0. Or pass --force.";
            return Problem::failed(Code::OnlyCopy, message, hint);
        }
        Problem::failed(
            Code::ObjectExists,
            format!("The key holds {by}."),
            "Choose another key, or drop --no-overwrite to replace it.",
        )
    }
}

fn read_denied(message: &str) -> Problem {
    Problem::denied(
        Code::ReadBackDenied,
        message,
        "Allow s3:GetObject and s3:ListBucket for this identity, then run it again.",
    )
}

fn rival() -> Problem {
    let message = "Another writer put different content at this key during the run. It was left in place.";
    Problem::failed(
        Code::AnotherWriter,
        message,
        "Find out who else writes this key. Running it again would overwrite theirs.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEGAN: i64 = 1000;

    fn rules(overwrite: Overwrite) -> Rules {
        Rules {
            overwrite,
            read_back: ReadBack::IfAllowed,
            wait_only: false,
            denial_is_final: false,
            reads_may_lag: false,
            etags_are_md5: true,
            if_match_works: true,
            guards_only_copy: false,
            grace: Duration::from_secs(30),
            run_began: Timestamp::from_second(BEGAN).unwrap(),
        }
    }

    fn object(etag: &str, age: i64, content: Likeness) -> Seen {
        let stored =
            Stored { etag: Some(etag.into()), modified: Timestamp::from_second(BEGAN - age).ok(), ..Stored::default() };
        Seen::Present { stored, content, fit: Fit::Holds }
    }

    /// What is decided on `second`, after a first look and whatever `then` records.
    fn verdict(rules: Rules, first: Seen, then: fn(&mut History), second: Seen) -> String {
        let mut history = History::default();
        drop(history.decide(&first, rules));
        then(&mut history);
        history.decide(&second, rules).map_or_else(|problem| problem.code, |decision| format!("{decision:?}"))
    }

    fn acknowledged(history: &mut History) {
        history.receipt = Some(Receipt { etag: Some("ours".into()), ..Receipt::default() });
    }

    fn contested(history: &mut History) {
        history.note_contested(&Condition::IfAbsent);
    }

    fn lost(history: &mut History) {
        history.lost = true;
    }

    #[test]
    fn after_a_receipt_what_is_older_than_the_run_is_waited_out_and_what_is_newer_is_a_rival() {
        for (seen, expected) in [
            (Seen::Absent, "Wait"),
            (object("old", 5, Likeness::Different), "Wait"),
            (object("older", 10, Likeness::Different), "Wait"),
            (object("theirs", 9, Likeness::Different), "AnotherWriter"),
            (object("old", 3, Likeness::Different), "AnotherWriter"),
            (object("theirs", 0, Likeness::Unknown), "AnotherWriter"),
            (object("theirs", 0, Likeness::Same), "Confirm"),
            (object("ours", 0, Likeness::Unknown), "Confirm"),
            (object("ours", 0, Likeness::Different), "ContentMismatch"),
        ] {
            let (case, old) = (format!("{seen:?}"), object("old", 5, Likeness::Different));
            assert!(verdict(rules(Overwrite::IfDifferent), old, acknowledged, seen).starts_with(expected), "{case}");
        }
    }

    #[test]
    fn after_a_lost_reply_only_what_may_be_ours_or_was_missed_is_replaced() {
        for (reads_may_lag, seen, expected) in [
            (false, object("x", 60, Likeness::Different), "AnotherWriter"),
            (true, object("x", 60, Likeness::Different), "Send(IfEtag(\"x\"))"),
            (true, object("x", 5, Likeness::Different), "AnotherWriter"),
            (false, object("x", 0, Likeness::Unknown), "Send(IfEtag(\"x\"))"),
            (false, object("x", 0, Likeness::Same), "Confirm"),
            (false, Seen::Absent, "Send(IfAbsent)"),
        ] {
            let (case, rules) = (format!("{seen:?}"), Rules { reads_may_lag, ..rules(Overwrite::IfDifferent) });
            assert_eq!(verdict(rules, Seen::Absent, lost, seen), expected, "{case}");
        }
    }

    #[test]
    fn no_overwrite_is_unconfirmed_only_where_the_object_may_be_our_own_write() {
        let damaged: fn(&mut History) =
            |history| history.note_damaged(Receipt { etag: Some("x".into()), ..Receipt::default() }, 0);
        for (then, seen, expected) in [
            (lost as fn(&mut History), object("x", 0, Likeness::Unknown), "Unverifiable"),
            (lost, object("x", 0, Likeness::Different), "ObjectExists"),
            (|_| {}, object("x", 0, Likeness::Unknown), "ObjectExists"),
            (contested, Seen::Unreadable, "ObjectExists"),
            (damaged, object("x", 0, Likeness::Different), "Send(IfEtag(\"x\"))"),
            (damaged, object("y", 0, Likeness::Different), "ObjectExists"),
        ] {
            let case = format!("{seen:?}");
            assert_eq!(verdict(rules(Overwrite::Never), Seen::Absent, then, seen), expected, "{case}");
        }
    }

    #[test]
    fn the_same_content_is_sent_only_by_force_and_then_once() {
        let same = |etag| object(etag, 60, Likeness::Same);
        let forced = rules(Overwrite::Always);
        for (rules, seen, expected) in [
            (rules(Overwrite::IfDifferent), same("old"), "Confirm"),
            (forced, same("old"), "Send(IfEtag(\"old\"))"),
            (forced, same("new"), "Confirm"),
            (Rules { wait_only: true, ..forced }, same("old"), "Confirm"),
        ] {
            assert_eq!(verdict(rules, same("old"), |_| {}, seen), expected, "{rules:?}");
        }
    }

    #[test]
    fn an_object_that_appears_before_any_write_is_a_rivals_even_without_a_checksum() {
        let seen = object("x", 0, Likeness::Unknown);
        assert_eq!(verdict(rules(Overwrite::IfDifferent), Seen::Absent, |_| {}, seen), "AnotherWriter");
    }

    #[test]
    fn a_receipt_with_the_old_objects_etag_is_told_from_it_only_by_its_version() {
        let version = |id: &str| {
            let stored = Stored { etag: Some("ours".into()), version_id: Some(id.into()), ..Stored::default() };
            Seen::Present { stored, content: Likeness::Same, fit: Fit::Holds }
        };
        let as_second: fn(&mut History) = |history| {
            acknowledged(history);
            history.receipt.iter_mut().for_each(|receipt| receipt.version_id = Some("2".into()));
        };
        let forced = rules(Overwrite::Always);
        assert_eq!(verdict(forced, version("1"), acknowledged, version("1")), "Confirm");
        assert_eq!(verdict(forced, version("1"), as_second, version("2")), "Confirm");
        assert!(verdict(forced, version("1"), as_second, version("1")).starts_with("Wait"));
    }

    #[test]
    fn only_an_object_from_just_before_the_run_needs_a_finer_date() {
        let mut history = History::default();
        history.note_first_look(None);
        for (age, is_hard) in [(-1, false), (0, true), (9, true), (10, false)] {
            let stored = Stored { modified: Timestamp::from_second(BEGAN - age).ok(), ..Stored::default() };
            assert_eq!(history.is_hard_to_date(&stored, rules(Overwrite::Never).run_began), is_hard, "{age}");
        }
    }

    #[test]
    fn after_a_denied_look_only_an_object_from_before_the_run_is_replaced() {
        for (age, expected) in [(2, "Send(IfEtag(\"x\"))"), (0, "AnotherWriter")] {
            let seen = object("x", age, Likeness::Different);
            assert_eq!(verdict(rules(Overwrite::IfDifferent), Seen::Unreadable, contested, seen), expected);
        }
    }

    #[test]
    fn a_write_that_met_an_unseen_object_replaces_it_only_if_it_is_older_than_the_run() {
        let met_unseen: fn(&mut History) = |history| {
            contested(history);
            drop(history.decide(&Seen::Absent, rules(Overwrite::IfDifferent)));
        };
        for (age, expected) in [(2, "Send(IfEtag(\"x\"))"), (0, "AnotherWriter")] {
            let seen = object("x", age, Likeness::Different);
            assert_eq!(verdict(rules(Overwrite::IfDifferent), Seen::Absent, met_unseen, seen), expected);
        }
    }

    #[test]
    fn the_right_bytes_from_before_the_run_are_not_a_lost_write() {
        for (age, is_ours) in [(3600, false), (0, true)] {
            let (mut history, rules) = (History::default(), rules(Overwrite::Always));
            history.decide(&Seen::Unreadable, rules).unwrap();
            history.lost = true;
            let decision = history.decide(&object("same", age, Likeness::Same), rules).unwrap();
            assert_eq!(decision == Decision::Confirm, is_ours);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_with_an_odd_etag_is_awaited_before_it_is_sent_again() {
        let (mut history, rules) = (History::default(), rules(Overwrite::IfDifferent));
        history.decide(&Seen::Absent, rules).unwrap();
        history.note_damaged(Receipt { etag: Some("odd".into()), ..Receipt::default() }, 1);
        for _ in 0..rules.grace.as_secs() {
            assert!(matches!(history.decide(&Seen::Absent, rules), Ok(Decision::Wait(_))));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        assert_eq!(history.decide(&Seen::Absent, rules).unwrap(), Decision::Send(Condition::IfAbsent));
    }
}

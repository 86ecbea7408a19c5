//! What is known of one resource that is to go, and what it needs next.

use std::time::Duration;

use tokio::time::Instant;

use super::{Claim, Found};
use crate::engine::{BatchLimit, CallError, Class, GraceTimer, Stop};
use crate::model::{Problem, Status, Target};
use crate::resources::{Phase, Resource, ResourceType};

/// How long a resource may go on looking untouched after its deletion was accepted.
const RESEND_AFTER: Duration = Duration::from_secs(15);
/// How long one that is held is waited for before the rest of the teardown goes on.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_FAILED_DELETIONS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Unprotect,
    Delete,
    Wait,
    /// Nothing until the next round.
    Defer,
}

pub struct Entry {
    pub target: Target,
    pub resource: Resource,
    pub phase: Phase,
    /// The most resources in a call that names this one. It halves when such a call is refused.
    pub batch_limit: usize,
    pub narrowing: BatchLimit,
    pub deletion_answered: bool,
    missing: GraceTimer,
    unclaimed: GraceTimer,
    /// When its deletion was accepted, until it is seen to leave.
    accepted: Option<Instant>,
    deletions: u32,
    deleted_this_round: bool,
    held_since: Option<Instant>,
    /// Whether AWS accepted the lifting of its protection, once that has been asked for.
    lifted: Option<bool>,
    refused_since_lift: GraceTimer,
    /// A refusal of this resource alone, which stands unless the next look shows it leaving.
    refusal: Option<Box<CallError>>,
}

impl Entry {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            resource: Resource::default(),
            phase: Phase::Ready,
            batch_limit: usize::MAX,
            deletion_answered: false,
            missing: GraceTimer::default(),
            unclaimed: GraceTimer::default(),
            narrowing: BatchLimit::default(),
            accepted: None,
            deletions: 0,
            deleted_this_round: false,
            held_since: None,
            lifted: None,
            refused_since_lift: GraceTimer::default(),
            refusal: None,
        }
    }

    pub fn begin_round(&mut self) {
        (self.deleted_this_round, self.held_since) = (false, None);
    }

    pub fn observe(&mut self, Found { resource, claim, phase }: Found) {
        // An instance never comes back, so a live state after its end is a stale read.
        if self.target.has_error() || matches!(self.phase, Phase::Gone) {
            return;
        }
        self.missing = GraceTimer::default();
        // After its Auto Scaling group is deleted, a stale read can show a node as running and unowned. Believe that only
        // after `RESEND_AFTER`.
        if claim == Claim::Foreign
            && matches!((&self.phase, &phase), (Phase::Later(_) | Phase::Leaving, Phase::Ready))
            && self.unclaimed.extend() < RESEND_AFTER
        {
            return;
        }
        self.target.saw(&resource.state);
        match (claim, &phase) {
            (_, Phase::Gone) if self.target.is_open() => self.confirm(),
            // What is on its way out is waited for, whoever it counts as belonging to by now.
            (_, Phase::Gone) | (Claim::Foreign, Phase::Leaving) => {}
            (Claim::Ours(why), _) => {
                self.target.reopen();
                self.target.edit(|row| row.why = Some(why));
            }
            (Claim::Kept(reason), _) => self.keep(reason),
            (Claim::Foreign, _) => self.keep("it no longer counts as the owner's".into()),
        }
        match &phase {
            Phase::Leaving => {
                (self.accepted, self.refusal) = (None, None);
                self.target.saw_effect();
                self.target.waiting_for(None);
            }
            Phase::Held(what) | Phase::Later(what) if self.target.is_open() => {
                self.target.waiting_for(Some(what.clone()))
            }
            Phase::Failed => {
                self.target.warn("DeleteFailed", format!("A deletion failed: {}", resource.issues.join("; ")))
            }
            _ => {}
        }
        (self.resource, self.phase) = (resource, phase);
    }

    fn keep(&self, reason: String) {
        if self.target.status() != Some(Status::Kept) {
            self.target.keep(reason);
        }
    }

    pub fn observe_absence(&mut self, of: &ResourceType, grace: Duration) {
        let missing_for = self.missing.extend();
        if self.target.is_open() && (!of.lingers || missing_for >= grace) {
            self.target.saw("gone");
            self.confirm();
        } else if self.target.status() == Some(Status::Kept) {
            self.target.saw("gone");
        }
    }

    fn confirm(&mut self) {
        self.refusal = None;
        self.target.saw_effect();
        self.target.confirm();
    }

    pub fn need(&mut self, lift_protection: bool) -> Result<Need, Stop> {
        let just_accepted = self.accepted.is_some_and(|at| at.elapsed() < RESEND_AFTER);
        match &self.phase {
            _ if self.missing.has_begun() => Ok(Need::Wait),
            Phase::Leaving | Phase::Gone => Ok(Need::Wait),
            // What is to take it along cannot lift its protection.
            Phase::Later(_) if lift_protection && self.resource.protected == Some(true) && self.lifted.is_none() => {
                self.need_when_ready(true)
            }
            Phase::Later(_) => Ok(Need::Defer),
            Phase::Held(_) => Ok(self.while_patient(Need::Wait)),
            Phase::Stuck(problem) => Err(Stop::Problem(problem.clone())),
            Phase::Ready | Phase::Failed if just_accepted => Ok(Need::Wait),
            Phase::Failed if self.deletions >= MOST_FAILED_DELETIONS => {
                let message =
                    format!("Its deletion failed {} times: {}", self.deletions, self.resource.issues.join("; "));
                Err(Problem::failed("DeleteFailed", message, "Remove what the issue names, then run it again.")
                    .retryable()
                    .into())
            }
            // What blocks it, or makes it anew, may be among the things that go after it.
            Phase::Ready | Phase::Failed if self.deleted_this_round => Ok(Need::Defer),
            Phase::Ready | Phase::Failed => self.need_when_ready(lift_protection),
        }
    }

    fn need_when_ready(&mut self, lift_protection: bool) -> Result<Need, Stop> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal.into());
        }
        let need = match (self.resource.protected, self.lifted) {
            (Some(true), _) if !lift_protection => return Err(protected().into()),
            (Some(true), None) => Need::Unprotect,
            (Some(true), Some(true)) => {
                self.target.waiting_for(Some("its protection to be lifted".into()));
                return Ok(Need::Wait);
            }
            // In some states protection can neither be lifted nor is it enforced.
            _ => Need::Delete,
        };
        Ok(if self.held_since.is_some() { self.while_patient(need) } else { need })
    }

    fn while_patient(&mut self, need: Need) -> Need {
        if self.held_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE { need } else { Need::Defer }
    }

    pub fn note_accepted(&mut self, need: Need) {
        self.target.waiting_for(None);
        if need == Need::Unprotect {
            self.lifted = Some(true);
        } else {
            (self.accepted, self.deleted_this_round) = (Some(Instant::now()), true);
            self.deletions += 1;
            self.deletion_answered = true;
        }
    }

    /// Protection may stay in force for a moment after it was lifted.
    fn is_still_lifting(&mut self) -> bool {
        self.lifted == Some(true) && self.refused_since_lift.extend() < RESEND_AFTER
    }

    /// Returns whether the next look may follow at once.
    pub fn note_refusal(&mut self, of: &ResourceType, need: Need, error: &CallError, batch_size: usize) -> bool {
        let is_final = error.class != Class::Refused;
        let is_busy = of.busy.contains(&&*error.code) || of.is_not_found(error);
        self.deletion_answered |= batch_size == 1 && of.is_not_found(error);
        if batch_size > 1 && !error.is_about_credentials() {
            // No refusal says which resource caused it.
            self.batch_limit = batch_size.div_ceil(2);
        } else if !is_final && need == Need::Unprotect && !is_busy {
            self.lifted = Some(false);
        } else if !is_final && (is_busy || self.accepted.is_some() || self.is_still_lifting()) {
            self.held_since.get_or_insert_with(Instant::now);
            self.target.waiting_for(Some(format!("AWS to accept it: {error}")));
            return false;
        } else {
            self.refusal = Some(Box::new(error.clone()));
        }
        true
    }
}

pub fn protected() -> Problem {
    Problem::failed(
        "DeletionProtected",
        "It has deletion protection.",
        "Pass --disable-protection to lift the protection and delete it.",
    )
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::model::RunState;
    use crate::resources::instance::TYPE;

    fn seen(phase: Phase, protected: bool) -> Entry {
        let mut entry = Entry::new(RunState::silent(false).add(TYPE.name, "i-1", "region", "terminate"));
        let resource = Resource { protected: Some(protected), ..Resource::default() };
        entry.observe(Found { resource, claim: Claim::Ours(String::new()), phase });
        entry
    }

    fn refuse(entry: &mut Entry, need: Need, code: &str, batch_size: usize) {
        entry.note_refusal(&TYPE, need, &CallError::new(Class::Refused, code, ""), batch_size);
    }

    #[test]
    fn protection_is_lifted_only_by_the_flag_and_also_from_what_goes_with_another() {
        let later = || Phase::Later(String::new());
        for (phase, protected, lift, need) in [
            (Phase::Ready, true, false, None),
            (Phase::Ready, true, true, Some(Need::Unprotect)),
            (Phase::Ready, false, true, Some(Need::Delete)),
            (later(), true, true, Some(Need::Unprotect)),
            (later(), true, false, Some(Need::Defer)),
            (later(), false, true, Some(Need::Defer)),
        ] {
            assert_eq!(seen(phase, protected).need(lift).ok(), need);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_stands_at_once_unless_protection_has_just_been_lifted() {
        let mut entry = seen(Phase::Ready, false);
        refuse(&mut entry, Need::Delete, "OperationNotPermitted", 1);
        assert!(entry.need(true).is_err());
        entry.note_accepted(Need::Unprotect);
        for is_retried in [true, true, true, false] {
            refuse(&mut entry, Need::Delete, "OperationNotPermitted", 1);
            assert_eq!(entry.need(true).ok(), is_retried.then_some(Need::Delete));
            sleep(RESEND_AFTER / 3).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_refused_batch_is_halved_and_a_busy_resource_is_left_for_the_next_round() {
        let mut entry = seen(Phase::Ready, false);
        refuse(&mut entry, Need::Delete, "OperationNotPermitted", 5);
        refuse(&mut entry, Need::Delete, TYPE.busy[0], 1);
        assert_eq!((entry.batch_limit, entry.need(false).unwrap()), (3, Need::Delete));
        sleep(PATIENCE).await;
        assert_eq!(entry.need(false).unwrap(), Need::Defer);
        entry.begin_round();
        assert_eq!(entry.need(false).unwrap(), Need::Delete);
    }

    #[tokio::test(start_paused = true)]
    async fn an_instance_that_no_search_shows_is_gone_only_after_the_grace() {
        let (mut entry, grace) = (seen(Phase::Ready, false), Duration::from_secs(4));
        for is_open in [true, true, false] {
            entry.observe_absence(&TYPE, grace);
            assert_eq!((entry.target.is_open(), entry.need(false).unwrap()), (is_open, Need::Wait));
            sleep(grace / 2).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_deletion_that_fails_is_tried_once_a_round_and_three_times_in_all() {
        let mut entry = seen(Phase::Failed, false);
        for _ in 0..3 {
            entry.begin_round();
            assert_eq!(entry.need(false).unwrap(), Need::Delete);
            entry.note_accepted(Need::Delete);
            assert_eq!(entry.need(false).unwrap(), Need::Wait);
            sleep(RESEND_AFTER).await;
            assert!(!matches!(entry.need(false), Ok(Need::Delete)));
        }
        assert_eq!(entry.need(false).unwrap_err().problem().code, "DeleteFailed");
    }

    #[test]
    fn only_an_answer_about_it_alone_shows_that_a_resource_is_no_more() {
        for (code, batch_size, is_answered) in
            [(TYPE.not_found[0], 1, true), (TYPE.not_found[0], 2, false), (TYPE.busy[0], 1, false)]
        {
            let mut entry = seen(Phase::Ready, false);
            refuse(&mut entry, Need::Delete, code, batch_size);
            assert_eq!(entry.deletion_answered, is_answered);
        }
    }

    #[test]
    fn a_refusal_to_lift_protection_leaves_the_verdict_to_the_deletion() {
        let mut entry = seen(Phase::Ready, true);
        refuse(&mut entry, Need::Unprotect, "InvalidRequest", 1);
        assert_eq!(entry.need(true).unwrap(), Need::Delete);
    }
}

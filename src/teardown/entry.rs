//! What is known of one resource that is to go, and what it needs next.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::{Claim, Found, Ruling, Stage, Until, protected};
use crate::engine::{CallError, Class, Due, GraceTimer, Lag, Next, Refusal, Stop, WriteState};
use crate::model::{Changed, Code, Evidence, Problem, ResourceEvidence, Status, Target, TargetReport, not_in_plan};
use crate::resources::{Phase, Resource, ResourceType};

/// How long one that is held is waited for before the rest of the teardown goes on.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_FAILED_DELETIONS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Unprotect,
    Stop,
    Delete {
        batch_limit: usize,
    },
    Wait,
    /// Nothing until the next round.
    Defer,
}

impl Need {
    pub fn batch_limit(self) -> usize {
        if let Self::Delete { batch_limit } = self { batch_limit } else { 1 }
    }
}

pub struct Entry {
    pub(super) target: Target,
    /// As it was last seen.
    pub resource: Resource,
    pub phase: Phase,
    /// Whether AWS has answered a deletion with a yes, or with "no such thing".
    pub deletion_answered: bool,
    /// How many of its deletions were accepted.
    pub deletions: u32,
    /// How many writes were sent for it, whatever became of them.
    pub writes: u32,
    pub(super) deletion: WriteState,
    /// Whether only a saved plan tells of it. It is old enough then for any search to show it.
    is_only_planned: bool,
    lift: WriteState,
    stopping: WriteState,
    missing: GraceTimer,
    unclaimed: GraceTimer,
    /// How many more deletions the current stage may send.
    deletions_left: u32,
    held_since: Option<Instant>,
}

/// What an owner may ask.
impl Entry {
    /// Nothing once its row is withdrawn.
    pub fn row<T>(&self, read: impl FnOnce(&TargetReport) -> T) -> Option<T> {
        self.target.read(read)
    }

    pub fn status(&self) -> Option<Status> {
        self.target.status()
    }

    pub fn is_open(&self) -> bool {
        self.target.is_open()
    }

    pub fn has_failed(&self) -> bool {
        self.target.has_error()
    }

    pub fn changed(&self) -> Changed {
        self.target.changed()
    }

    /// Whether a deletion was answered, or lost its reply.
    pub fn may_be_deleted(&self) -> bool {
        self.deletion_answered || self.deletion.reply_was_lost()
    }

    /// Whether a deletion was accepted so lately that it would not be sent again.
    pub fn is_just_deleted(&self) -> bool {
        matches!(self.deletion.next(1), Due::Wait)
    }

    /// The refusal for which its deletion is about to fail.
    pub fn refusal(&self) -> Option<Box<CallError>> {
        if let Due::Fail(error) = self.deletion.next(1) { Some(error) } else { None }
    }
}

impl Entry {
    pub(super) fn new(target: Target, of: &ResourceType) -> Self {
        Self {
            target,
            resource: Resource::default(),
            phase: Phase::Ready,
            deletion: if of.transaction.is_some() { WriteState::atomic() } else { WriteState::default() },
            deletion_answered: false,
            deletions: 0,
            writes: 0,
            is_only_planned: false,
            lift: WriteState::default(),
            stopping: WriteState::default(),
            missing: GraceTimer::default(),
            unclaimed: GraceTimer::default(),
            deletions_left: 1,
            held_since: None,
        }
    }

    pub(super) fn expect_as_planned(&mut self, created: Option<Timestamp>) {
        self.is_only_planned = true;
        let evidence = ResourceEvidence { created, ..ResourceEvidence::default() };
        self.target.edit(|row| row.evidence = Evidence::Resource(Box::new(evidence)));
    }

    pub(super) fn begin_stage(&mut self, stage: &Stage) {
        self.deletions_left = if let Until::Gone(most) = stage.until { most } else { 1 };
        self.held_since = None;
        // A transaction shows at once, so what is still there has come back.
        if stage.of.transaction.is_some() {
            self.deletion.reset();
        }
    }

    pub(super) fn has_just_failed(&self) -> bool {
        matches!(self.phase, Phase::Failed) && self.deletions_left == 0
    }

    pub(super) fn apply(&self, ruling: Ruling) {
        let target = &self.target;
        match ruling {
            Ruling::Seen(state) => target.saw(&state),
            Ruling::Gone(state) => {
                if let Some(state) = state {
                    target.saw(state);
                }
                if target.is_open() {
                    target.confirm();
                }
            }
            Ruling::Created(created) => target.edit(|row| {
                if row.evidence.created().is_none() {
                    let evidence = ResourceEvidence { created: Some(created), ..ResourceEvidence::default() };
                    row.evidence = Evidence::Resource(Box::new(evidence));
                }
            }),
            Ruling::Keep(reason) if target.is_open() => target.keep(reason),
            Ruling::Refuse(problem) if target.is_open() => target.fail(problem),
            Ruling::Fail(problem) => target.fail(problem),
            Ruling::Warn(code, message) => target.warn(code, message),
            Ruling::Why(why) => target.edit(|row| row.why = why.map(Into::into)),
            Ruling::Effect(changed) if target.changed() == Changed::Unknown => target.set_changed(changed),
            Ruling::Withdraw => target.withdraw(),
            Ruling::Expect | Ruling::Keep(_) | Ruling::Refuse(_) | Ruling::Effect(_) => {}
        }
    }

    pub(super) fn observe(&mut self, Found { resource, claim, phase }: Found) {
        // An instance never comes back, so a live state after its end is a stale read.
        if self.target.has_error() || matches!(self.phase, Phase::Gone) {
            return;
        }
        self.missing = GraceTimer::default();
        self.is_only_planned = false;
        // A stale read can show what has been deleted, or a node whose Auto Scaling group has, as there and unowned.
        // Believe that only once it has lasted.
        let was_deleted = self.target.status() == Some(Status::Confirmed) && self.target.changed() == Changed::Yes;
        let was_leaving = matches!((&self.phase, &phase), (Phase::Later(_) | Phase::Leaving, Phase::Ready));
        if claim == Claim::Foreign
            && (was_deleted || was_leaving)
            && !self.unclaimed.outlasts(Lag::AcceptedWrite.most())
        {
            return;
        }
        self.target.saw(&resource.state);
        let name = resource.evidence.name.as_deref().or(resource.tag("Name")).map(String::from);
        let evidence = ResourceEvidence { name, created: resource.created, ..resource.evidence.clone() };
        self.target.edit(|row| row.evidence = Evidence::Resource(Box::new(evidence)));
        match (claim, &phase) {
            (_, Phase::Gone) if self.target.is_open() => self.confirm(),
            // What is on its way out is waited for, whoever it counts as belonging to by now.
            (_, Phase::Gone) | (Claim::Foreign, Phase::Leaving) => {}
            (Claim::Ours(why), _) => {
                self.target.reopen();
                self.target.edit(|row| row.why = Some(why.into()));
            }
            (Claim::NotInPlan, _) => self.target.fail(not_in_plan()),
            (Claim::Kept(reason), _) => self.keep(reason),
            (Claim::Foreign, _) => self.keep("it no longer belongs to what is being deleted".into()),
        }
        // What was answered to a stop, or to a deletion before a restart, says nothing of the next one.
        if matches!(phase, Phase::Running) { &mut self.deletion } else { &mut self.stopping }.reset();
        match &phase {
            Phase::Leaving => {
                self.deletion.reset();
                self.target.saw_effect();
                self.target.waiting_for(None);
            }
            Phase::Held(what) | Phase::Later(what) if self.target.is_open() => {
                self.target.waiting_for(Some(what.clone()))
            }
            Phase::Failed => {
                self.target.warn(Code::DeleteFailed, format!("A deletion failed: {}", resource.issues.join("; ")))
            }
            _ => {}
        }
        self.resource = resource;
        self.phase = phase;
    }

    fn keep(&self, reason: String) {
        if self.target.status() != Some(Status::Kept) {
            self.target.keep(reason);
        }
    }

    pub(super) fn observe_absence(&mut self, of: &ResourceType, grace: Duration) {
        let missing_for = self.missing.extend();
        self.unclaimed = GraceTimer::default();
        if self.target.is_open() && (!of.lingers || self.is_only_planned || missing_for >= grace) {
            self.target.saw("gone");
            self.confirm();
        } else if self.target.status() == Some(Status::Kept) {
            self.target.saw("gone");
        }
    }

    fn confirm(&mut self) {
        self.target.saw_effect();
        self.target.confirm();
    }

    pub(super) fn need(&mut self, of: &ResourceType, lift_protection: bool) -> Result<Need, Stop> {
        match &self.phase {
            _ if self.missing.has_begun() => Ok(Need::Wait),
            Phase::Leaving | Phase::Gone => Ok(Need::Wait),
            // What is to take it along cannot lift its protection.
            Phase::Later(_)
                if lift_protection && self.resource.protected == Some(true) && !self.lift.was_accepted() =>
            {
                Ok(self.need_of_lift()?.unwrap_or(Need::Defer))
            }
            Phase::Later(_) => Ok(Need::Defer),
            Phase::Held(_) => Ok(self.while_patient(Need::Wait)),
            Phase::Stuck(problem) => Err(Stop::Problem(problem.clone())),
            Phase::Running => match self.stopping.next(1) {
                Due::Send { .. } => Ok(Need::Stop),
                Due::Wait => Ok(Need::Wait),
                Due::Fail(error) => Err(error.into()),
            },
            Phase::Ready if self.deletions_left == 0 && of.transaction.is_some() => Ok(Need::Defer),
            Phase::Ready | Phase::Failed if self.is_just_deleted() => Ok(Need::Wait),
            Phase::Failed if self.deletions >= MOST_FAILED_DELETIONS => {
                let message =
                    format!("Its deletion failed {} times: {}", self.deletions, self.resource.issues.join("; "));
                Err(Problem::failed(Code::DeleteFailed, message, "Remove what the issue names, then run it again.")
                    .retryable()
                    .into())
            }
            // What blocks it, or makes it anew, may be among the things that go after it.
            Phase::Ready | Phase::Failed if self.deletions_left == 0 => Ok(Need::Defer),
            Phase::Ready | Phase::Failed => {
                let need = self.need_when_ready(of, lift_protection)?;
                Ok(if self.held_since.is_some() && need != Need::Wait { self.while_patient(need) } else { need })
            }
        }
    }

    /// Nothing if AWS refuses: in some states protection can neither be lifted nor is it enforced.
    fn need_of_lift(&self) -> Result<Option<Need>, Stop> {
        match self.lift.next(1) {
            Due::Send { .. } => Ok(Some(Need::Unprotect)),
            Due::Wait => {
                self.target.waiting_for(Some("its protection to be lifted".into()));
                Ok(Some(Need::Wait))
            }
            Due::Fail(error) if error.class() == Class::Refused => Ok(None),
            Due::Fail(error) => Err(error.into()),
        }
    }

    fn need_when_ready(&self, of: &ResourceType, lift_protection: bool) -> Result<Need, Stop> {
        if self.resource.protected == Some(true) {
            if !lift_protection {
                return Err(protected().into());
            }
            if let Some(need) = self.need_of_lift()? {
                return Ok(need);
            }
        }
        match self.deletion.next(of.per_delete) {
            Due::Send { batch_limit } => Ok(Need::Delete { batch_limit }),
            Due::Wait => Ok(Need::Wait),
            Due::Fail(error) => {
                self.deletion.give_up(&self.target);
                Err(error.into())
            }
        }
    }

    fn while_patient(&mut self, need: Need) -> Need {
        if self.held_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE { need } else { Need::Defer }
    }

    /// Takes in the outcome of the write that it needed. Returns when to look again.
    pub(super) fn record(
        &mut self,
        of: &ResourceType,
        need: Need,
        outcome: &Result<(), Stop>,
        batch_size: usize,
        grace: Duration,
    ) -> Next {
        let was_lifted = self.lift.was_accepted();
        let otherwise = if was_lifted { Refusal::Lagging } else { Refusal::Final };
        let meaning = |error: &CallError| match &*error.code {
            code if of.busy.contains(&code) || of.is_not_found(error) => Refusal::Busy,
            code if of.ambiguous.contains(&code) => Refusal::Lagging,
            _ if of.transaction.as_ref().is_some_and(|transaction| (transaction.is_outdated)(error)) => {
                Refusal::Lagging
            }
            _ => otherwise,
        };
        let write = match need {
            Need::Unprotect => &mut self.lift,
            Need::Stop => &mut self.stopping,
            _ => &mut self.deletion,
        };
        let next = write.record(&self.target, outcome, batch_size, grace, meaning);
        self.target.waiting_for(write.busy().map(|error| format!("AWS to accept it: {error}")));
        self.writes += 1;
        if write.busy().is_some() && of.transaction.is_none() {
            self.held_since.get_or_insert_with(Instant::now);
        }
        match (need, outcome) {
            (Need::Unprotect, _) => {
                if outcome.as_ref().err().is_none_or(Stop::may_have_applied) {
                    self.target.note_protection_lifted();
                }
                self.deletion.reset();
            }
            (Need::Stop, _) => {}
            (_, Ok(())) => {
                self.deletion_answered = true;
                self.deletions_left = self.deletions_left.saturating_sub(1);
                self.deletions += 1;
            }
            (_, Err(stop)) => {
                self.deletion_answered |= batch_size == 1 && stop.refusal().is_some_and(|error| of.is_not_found(error))
            }
        }
        next
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::model::RunState;
    use crate::resources::instance::TYPE;

    const GRACE: Duration = Duration::from_secs(4);
    const DELETE: Need = Need::Delete { batch_limit: TYPE.per_delete };

    fn seen(phase: Phase, protected: bool) -> Entry {
        let mut entry = Entry::new(RunState::silent(false).add(TYPE.kind, "i-1", "region", "terminate"), &TYPE);
        let resource = Resource { protected: Some(protected), ..Resource::default() };
        entry.observe(Found { resource, claim: Claim::Ours(String::new()), phase });
        entry
    }

    fn refuse(entry: &mut Entry, need: Need, code: &str, batch_size: usize) {
        entry.record(&TYPE, need, &Err(CallError::relayed(Class::Refused, code, "").into()), batch_size, GRACE);
    }

    #[test]
    fn protection_is_lifted_only_by_the_flag_and_also_from_what_goes_with_another() {
        let later = || Phase::Later(String::new());
        for (phase, protected, lift, need) in [
            (Phase::Ready, true, false, None),
            (Phase::Ready, true, true, Some(Need::Unprotect)),
            (Phase::Ready, false, true, Some(DELETE)),
            (later(), true, true, Some(Need::Unprotect)),
            (later(), true, false, Some(Need::Defer)),
            (later(), false, true, Some(Need::Defer)),
        ] {
            assert_eq!(seen(phase, protected).need(&TYPE, lift).ok(), need);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_stands_at_once_unless_protection_has_just_been_lifted() {
        let mut entry = seen(Phase::Ready, false);
        refuse(&mut entry, DELETE, "OperationNotPermitted", 1);
        assert!(entry.need(&TYPE, true).is_err());
        entry.record(&TYPE, Need::Unprotect, &Ok(()), 1, GRACE);
        assert_eq!(entry.target.read(|row| row.warnings[0].code.clone()).unwrap(), "ProtectionLifted");
        for is_retried in [true, true, false] {
            refuse(&mut entry, DELETE, "OperationNotPermitted", 1);
            assert_eq!(entry.need(&TYPE, true).ok(), is_retried.then_some(DELETE));
            sleep(GRACE / 2).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_busy_resource_is_left_for_the_next_round() {
        let mut entry = seen(Phase::Ready, false);
        refuse(&mut entry, DELETE, TYPE.busy[0], 1);
        assert_eq!(entry.need(&TYPE, false).unwrap(), DELETE);
        sleep(PATIENCE).await;
        assert_eq!(entry.need(&TYPE, false).unwrap(), Need::Defer);
        entry.begin_stage(&Stage::remove(&TYPE, 0));
        assert_eq!(entry.need(&TYPE, false).unwrap(), DELETE);
    }

    #[tokio::test(start_paused = true)]
    async fn an_instance_that_no_search_shows_is_gone_only_after_the_grace() {
        let mut entry = seen(Phase::Ready, false);
        for is_open in [true, true, false] {
            entry.observe_absence(&TYPE, GRACE);
            assert_eq!((entry.target.is_open(), entry.need(&TYPE, false).unwrap()), (is_open, Need::Wait));
            sleep(GRACE / 2).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_deletion_that_fails_is_tried_once_a_round_and_three_times_in_all() {
        let mut entry = seen(Phase::Failed, false);
        for _ in 0..3 {
            entry.begin_stage(&Stage::remove(&TYPE, 0));
            assert_eq!(entry.need(&TYPE, false).unwrap(), DELETE);
            entry.record(&TYPE, DELETE, &Ok(()), 1, GRACE);
            assert_eq!(entry.need(&TYPE, false).unwrap(), Need::Wait);
            sleep(Lag::AcceptedWrite.most()).await;
            assert!(!matches!(entry.need(&TYPE, false), Ok(DELETE)));
        }
        assert_eq!(entry.need(&TYPE, false).unwrap_err().problem().code, "DeleteFailed");
    }

    #[test]
    fn only_an_answer_about_it_alone_shows_that_a_resource_is_no_more() {
        for (code, batch_size, is_answered) in
            [(TYPE.not_found[0], 1, true), (TYPE.not_found[0], 2, false), (TYPE.busy[0], 1, false)]
        {
            let mut entry = seen(Phase::Ready, false);
            refuse(&mut entry, DELETE, code, batch_size);
            assert_eq!(entry.deletion_answered, is_answered);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn what_runs_is_stopped_first_and_again_after_a_restart() {
        let (of, mut entry) = (&crate::resources::application::TO_DELETE, seen(Phase::Running, false));
        let see = |entry: &mut Entry, phase| {
            entry.observe(Found { resource: Resource::default(), claim: Claim::Ours(String::new()), phase });
            entry.need(of, false).ok()
        };
        assert_eq!(see(&mut entry, Phase::Running), Some(Need::Stop));
        entry.record(of, Need::Stop, &Ok(()), 1, GRACE);
        assert_eq!((see(&mut entry, Phase::Running), entry.deletion_answered), (Some(Need::Wait), false));
        assert_eq!(see(&mut entry, Phase::Ready), Some(Need::Delete { batch_limit: 1 }));
        for is_retried in [true, true, true, false] {
            assert_eq!(see(&mut entry, Phase::Running), is_retried.then_some(Need::Stop));
            entry.record(
                of,
                Need::Stop,
                &Err(CallError::relayed(Class::Refused, of.ambiguous[0], "").into()),
                1,
                GRACE,
            );
            sleep(GRACE / 2).await;
        }
    }

    #[test]
    fn a_refusal_to_lift_protection_leaves_the_verdict_to_the_deletion() {
        let mut entry = seen(Phase::Ready, true);
        refuse(&mut entry, Need::Unprotect, "InvalidRequest", 1);
        assert_eq!(entry.need(&TYPE, true).unwrap(), DELETE);
    }

    #[tokio::test(start_paused = true)]
    async fn what_was_deleted_is_not_kept_for_one_stale_read() {
        let mut entry = seen(Phase::Ready, false);
        entry.target.set_changed(Changed::Yes);
        entry.observe_absence(&TYPE, Duration::ZERO);
        entry.observe(Found { resource: Resource::default(), claim: Claim::Foreign, phase: Phase::Ready });
        assert_eq!(entry.target.status(), Some(Status::Confirmed));
    }
}

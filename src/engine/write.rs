//! What has become of one action on one target, where the write is safe to repeat. There is no I/O here.
//!
//! Uploads and launches have state of their own, since their writes are not safe to repeat.

use std::time::Duration;

use tokio::time::Instant;

use super::batch_limit::BatchLimit;
use super::{CallError, Class, GraceTimer, Lag, Next, Stop};
use crate::model::{Changed, Target};

/// What a refusal means for the call that met it. A denial is always final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Final,
    /// Something else must end first, however long that takes.
    Busy,
    /// A change, such as lifted protection, may not have spread yet. It gets `--grace`.
    Lagging,
}

#[derive(Debug, Default)]
enum Delivery {
    #[default]
    NotSent,
    Unknown,
    Accepted(Instant),
    Busy(Box<CallError>),
    /// It stands unless the next look shows that the write is no longer needed.
    Refused(Box<CallError>),
}

#[derive(Debug)]
pub enum Due {
    Send { batch_limit: usize },
    Wait,
    Fail(Box<CallError>),
}

#[derive(Debug, Default)]
pub struct WriteState {
    stage: Delivery,
    lagging: GraceTimer,
    /// The most targets in a call that names this one, since such a call was refused.
    split_to: Option<usize>,
    failing: BatchLimit,
    reply_lost: bool,
    /// True if the service carries out all of a batch or none of it.
    is_atomic: bool,
}

impl WriteState {
    pub fn atomic() -> Self {
        Self { is_atomic: true, ..Self::default() }
    }

    /// Takes in the outcome of a call that named `batch_size` targets. Returns when to look again.
    pub fn record(
        &mut self,
        target: &Target,
        outcome: &Result<(), Stop>,
        batch_size: usize,
        grace: Duration,
        meaning: impl Fn(&CallError) -> Refusal,
    ) -> Next {
        let was_accepted = self.was_accepted();
        let refusal = outcome.as_ref().err().and_then(Stop::refusal);
        self.stage = match (outcome, refusal) {
            (Ok(()), _) => Delivery::Accepted(Instant::now()),
            (Err(stop), None) => {
                if stop.may_have_applied() {
                    self.reply_lost = true;
                    self.failing.note_failure(batch_size, grace);
                    if !was_accepted {
                        self.stage = Delivery::Unknown;
                    }
                }
                return Next::AfterPause;
            }
            // The first request stands, whatever becomes of its repetition.
            (_, Some(_)) if was_accepted => Delivery::Accepted(Instant::now()),
            // No refusal names the target that caused it.
            (_, Some(error)) if batch_size > 1 && !error.is_about_credentials() => {
                // Where one is denied, many often are.
                self.split_to = Some(if error.class() == Class::Denied { 1 } else { batch_size.div_ceil(2) });
                if error.class() == Class::Refused && !self.is_atomic {
                    // AWS may have acted on the rest of the call all the same.
                    target.set_changed(target.changed().max(Changed::Unknown));
                }
                return Next::Now;
            }
            (_, Some(error)) => match (error.class(), meaning(error)) {
                (Class::Refused, Refusal::Busy) => Delivery::Busy(Box::new(error.clone())),
                (Class::Refused, Refusal::Lagging) if !self.lagging.outlasts(grace) => {
                    Delivery::Busy(Box::new(error.clone()))
                }
                _ => Delivery::Refused(Box::new(error.clone())),
            },
        };
        if self.busy().is_some() { Next::AfterPause } else { Next::Now }
    }

    /// What is due, if the latest look shows that the write is still needed.
    pub fn next(&self, most_per_call: usize) -> Due {
        match &self.stage {
            Delivery::Accepted(at) if at.elapsed() < Lag::AcceptedWrite.most() => Due::Wait,
            Delivery::Refused(error) => Due::Fail(error.clone()),
            _ => Due::Send {
                batch_limit: self.failing.apply(self.split_to.map_or(most_per_call, |most| most.min(most_per_call))),
            },
        }
    }

    /// The write has failed for good. Unless a reply was lost, it is known by now that it changed nothing.
    pub fn give_up(&self, target: &Target) {
        if target.changed() == Changed::Unknown && !self.reply_lost {
            target.set_changed(Changed::No);
        }
    }

    /// What has been answered so far no longer counts, as the resource has moved on.
    pub fn reset(&mut self) {
        (self.stage, self.lagging) = Default::default();
    }

    /// Some other call was accepted, so an outage may be over.
    pub fn widen(&mut self) {
        self.failing.widen();
    }

    pub fn was_accepted(&self) -> bool {
        matches!(self.stage, Delivery::Accepted(_))
    }

    pub fn reply_was_lost(&self) -> bool {
        self.reply_lost
    }

    /// Whether a call that named the target was refused, and none has been accepted since.
    pub fn was_refused(&self) -> bool {
        !self.was_accepted() && (self.split_to.is_some() || matches!(self.stage, Delivery::Refused(_)))
    }

    pub fn busy(&self) -> Option<&CallError> {
        if let Delivery::Busy(error) = &self.stage { Some(error) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::model::{Kind, RunState};

    const GRACE: Duration = Duration::from_secs(4);

    struct Case(WriteState, Target);

    impl Case {
        fn new() -> Self {
            Self(WriteState::default(), RunState::silent(false).add(Kind("thing"), "id", "region", "delete"))
        }

        fn answer(&mut self, class: Option<Class>, batch_size: usize, meaning: Refusal) -> String {
            let outcome = class.map_or(Ok(()), |class| Err(CallError::relayed(class, "Code", "").into()));
            self.0.record(&self.1, &outcome, batch_size, GRACE, |_| meaning);
            match self.0.next(10) {
                Due::Send { batch_limit } => format!("send {batch_limit}"),
                Due::Wait => "wait".into(),
                Due::Fail(_) => "fail".into(),
            }
        }
    }

    #[test]
    fn a_refused_batch_is_halved_and_may_have_changed_its_targets() {
        let mut case = Case::new();
        assert_eq!(
            (&*case.answer(Some(Class::Refused), 5, Refusal::Final), case.1.changed()),
            ("send 3", Changed::Unknown)
        );
        assert_eq!(case.answer(Some(Class::Refused), 1, Refusal::Final), "fail");
        case.0.give_up(&case.1);
        assert_eq!(case.1.changed(), Changed::No);
    }

    #[test]
    fn a_denied_batch_goes_straight_to_single_calls_and_a_denial_is_always_final() {
        let mut case = Case::new();
        assert_eq!((&*case.answer(Some(Class::Denied), 10, Refusal::Busy), case.1.changed()), ("send 1", Changed::No));
        assert!(case.0.was_refused());
        assert_eq!(case.answer(Some(Class::Denied), 1, Refusal::Busy), "fail");
        assert_eq!(Case::new().answer(Some(Class::Unauthenticated), 10, Refusal::Busy), "fail");
    }

    #[tokio::test(start_paused = true)]
    async fn an_accepted_write_is_repeated_late_and_never_fails() {
        let mut case = Case::new();
        assert_eq!(case.answer(None, 1, Refusal::Final), "wait");
        sleep(Lag::AcceptedWrite.most()).await;
        assert_eq!(case.answer(Some(Class::OutcomeUnknown), 1, Refusal::Final), "send 10");
        assert_eq!(case.answer(Some(Class::Denied), 1, Refusal::Final), "wait");
    }

    #[tokio::test(start_paused = true)]
    async fn what_lags_gets_the_grace_and_what_is_busy_any_time() {
        let (mut lagging, mut busy) = (Case::new(), Case::new());
        for due in ["send 10", "send 10", "fail"] {
            assert_eq!(lagging.answer(Some(Class::Refused), 1, Refusal::Lagging), due);
            assert_eq!(busy.answer(Some(Class::Refused), 1, Refusal::Busy), "send 10");
            sleep(GRACE / 2).await;
        }
    }
}

//! The loop: look, judge, act, look again. The reply to a write is a hint; only a look is proof.

use tokio::time::Instant;

use super::timing::poll_interval;
use super::{Mode, Run, Stop};

pub enum Verdict<Step> {
    /// Nothing is left to do or to wait for.
    Done,
    Wait,
    Act(Step),
}

/// When to look again after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Next {
    Now,
    AfterPause,
}

/// A state to bring about.
pub trait Goal {
    type Seen;
    type Step;

    async fn look(&mut self) -> Result<Self::Seen, Stop>;

    /// Decides from what was seen, without any I/O.
    fn judge(&mut self, seen: Self::Seen) -> Result<Verdict<Self::Step>, Stop>;

    /// Sends the step's writes once. A passing fault leads to a pause and a new look.
    async fn act(&mut self, _step: Self::Step) -> Result<Next, Stop> {
        Ok(Next::AfterPause)
    }
}

impl Run {
    /// Drives `goal` until it is done. A dry run returns where it would first act or wait, and
    /// `--wait-only` waits where it would act.
    pub async fn converge(&self, goal: &mut impl Goal) -> Result<(), Stop> {
        let mut waiting_since = Instant::now();
        let mut failures = 0;
        loop {
            let looked = Instant::now();
            let seen = goal.look().await?;
            let next = match (goal.judge(seen)?, self.mode) {
                (Verdict::Done, _) | (_, Mode::DryRun) => return Ok(()),
                (Verdict::Wait, _) | (_, Mode::WaitOnly) => Next::AfterPause,
                (Verdict::Act(step), Mode::Apply) => match goal.act(step).await {
                    Ok(next) => {
                        failures = 0;
                        if next == Next::Now {
                            waiting_since = Instant::now();
                        }
                        next
                    }
                    Err(Stop::Call(error)) if error.should_retry() => {
                        failures += 1;
                        self.back_off(&error, failures).await?;
                        Next::Now
                    }
                    Err(stop) => return Err(stop),
                },
            };
            if next == Next::AfterPause {
                self.pause(poll_interval(waiting_since.elapsed()).saturating_sub(looked.elapsed())).await?;
            }
        }
    }
}

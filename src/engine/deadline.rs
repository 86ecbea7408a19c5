//! The run's one deadline.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::model::text::duration;

const CHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Zero means one pass: every call is tried once and nothing is waited for.
    pub timeout: Option<Duration>,
    /// How much of the timeout went by before the run.
    pub spent: Duration,
    pub without_reply: Option<Duration>,
    pub without_progress: Option<Duration>,
}

pub struct Deadline {
    limits: Limits,
    began: Cell<Instant>,
    progressed: Cell<Instant>,
    replied: Cell<bool>,
    asking: Cell<usize>,
    awaiting_input: Cell<usize>,
    cause: Cell<Option<String>>,
    passed: CancellationToken,
}

/// Counts a wait for as long as it lasts, however it ends.
pub struct Waiting<'a>(&'a Cell<usize>);

impl<'a> Waiting<'a> {
    fn among(waits: &'a Cell<usize>) -> Self {
        waits.set(waits.get() + 1);
        Self(waits)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl Deadline {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            began: Cell::new(Instant::now().checked_sub(limits.spent).unwrap_or_else(Instant::now)),
            progressed: Cell::new(Instant::now()),
            replied: Cell::default(),
            asking: Cell::default(),
            awaiting_input: Cell::default(),
            cause: Cell::default(),
            passed: CancellationToken::new(),
        }
    }

    pub fn is_single_pass(&self) -> bool {
        self.limits.timeout == Some(Duration::ZERO)
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.limits.timeout
    }

    pub fn has_replied(&self) -> bool {
        self.replied.get()
    }

    pub fn note_reply(&self) {
        self.replied.set(true);
    }

    /// Stops the clock while the operator is asked, or a phase runs; `restart` then gives the run its whole time.
    pub fn while_asking(&self) -> Waiting<'_> {
        Waiting::among(&self.asking)
    }

    pub fn while_awaiting_input(&self) -> Waiting<'_> {
        Waiting::among(&self.awaiting_input)
    }

    pub fn restart(&self) {
        self.began.set(Instant::now());
        self.progressed.set(Instant::now());
    }

    pub fn end(&self, cause: String) {
        if !self.passed.is_cancelled() {
            self.cause.set(Some(cause));
            self.passed.cancel();
        }
    }

    pub fn has_passed(&self) -> bool {
        self.passed.is_cancelled()
    }

    pub async fn passed(&self) {
        self.passed.cancelled().await;
    }

    pub fn take_cause(&self) -> String {
        self.cause.take().unwrap_or_else(|| {
            let when = if self.is_single_pass() { "it was checked (--timeout 0)" } else { "the run ended" };
            format!("The final state was not seen when {when}.")
        })
    }

    /// Returns once a limit is reached. `progress` is any number that changes when work gets done.
    pub async fn watch(&self, progress: impl Fn() -> u64) {
        let mut last_progress = progress();
        loop {
            if std::mem::replace(&mut last_progress, progress()) != last_progress || self.awaiting_input.get() > 0 {
                self.progressed.set(Instant::now());
            }
            let began = self.began.get();
            let progressed = self.progressed.get();
            let limits = [
                (self.limits.timeout.filter(|limit| !limit.is_zero()), began, "The deadline passed after"),
                (self.limits.without_reply.filter(|_| !self.replied.get()), progressed, "No reply at all came in"),
                (self.limits.without_progress, progressed, "Nothing moved for"),
            ];
            let mut pause = CHECK_EVERY;
            for (limit, since, cause) in limits {
                let Some(limit) = limit.filter(|_| self.asking.get() == 0) else { continue };
                let left = limit.saturating_sub(since.elapsed());
                if left.is_zero() {
                    return self.end(format!("{cause} {}.", duration(limit)));
                }
                pause = pause.min(left);
            }
            // Time for which the process was suspended is no stall, and no silence of AWS's.
            let due = Instant::now() + pause;
            sleep(pause).await;
            self.progressed.update(|at| (at + due.elapsed()).min(Instant::now()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn lasts(deadline: &Deadline, progress: impl Fn() -> u64) -> u64 {
        let began = Instant::now();
        deadline.watch(progress).await;
        began.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn a_reply_lifts_the_short_limit() {
        let limits = Limits {
            timeout: Some(Duration::from_secs(600)),
            without_reply: Some(Duration::from_secs(120)),
            ..Limits::default()
        };
        assert_eq!(lasts(&Deadline::new(limits), || 0).await, 120);
        let answered = Deadline::new(limits);
        answered.note_reply();
        assert_eq!(lasts(&answered, || 0).await, 600);
    }

    #[tokio::test(start_paused = true)]
    async fn time_spent_suspended_is_no_stall() {
        let deadline = Deadline::new(Limits { without_progress: Some(Duration::from_secs(10)), ..Limits::default() });
        let (lasted, ()) = tokio::join!(biased; lasts(&deadline, || 0), tokio::time::advance(Duration::from_secs(100)));
        assert_eq!(lasted, 109);
    }

    #[tokio::test(start_paused = true)]
    async fn a_stall_counts_from_the_last_progress() {
        let deadline = Deadline::new(Limits { without_progress: Some(Duration::from_secs(10)), ..Limits::default() });
        let began = Instant::now();
        assert_eq!(lasts(&deadline, || began.elapsed().as_secs().min(25)).await, 35);
    }
}

//! The time of day as AWS has it, so that a wrong local clock can neither spoil a signature nor make anything look old.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

/// `Date` headers have whole seconds and take time to arrive, so smaller differences mean nothing.
const TOLERANCE_S: u64 = 5;
/// AWS refuses a signature that is five minutes off.
const SPOILS_SIGNATURES_S: u64 = 240;
/// For this long after a correction, replies may still be to requests that were signed before it.
const IN_FLIGHT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct WallClock {
    origin: (Timestamp, Instant),
    correction: Arc<Mutex<Correction>>,
}

#[derive(Debug, Default)]
struct Correction {
    seconds: i64,
    jumped: Option<Instant>,
    last_said: Option<i64>,
}

impl WallClock {
    pub fn starting_at(now: Timestamp) -> Self {
        Self { origin: (now, Instant::now()), correction: Arc::default() }
    }

    fn correction(&self) -> MutexGuard<'_, Correction> {
        self.correction.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn local(&self) -> Timestamp {
        self.origin.0.saturating_add(self.origin.1.elapsed()).unwrap_or(self.origin.0)
    }

    pub fn now(&self) -> Timestamp {
        self.local().checked_add(SignedDuration::from_secs(self.correction().seconds)).unwrap_or_else(|_| self.local())
    }

    pub fn system_time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.since(Timestamp::UNIX_EPOCH)
    }

    /// How long ago `moment` was; zero if it is still to come.
    pub fn since(&self, moment: Timestamp) -> Duration {
        self.now().duration_since(moment).try_into().unwrap_or_default()
    }

    pub fn server_says(&self, epoch_seconds: i64) {
        let ahead = epoch_seconds.saturating_sub(self.local().as_second());
        let seconds = if ahead.unsigned_abs() > TOLERANCE_S { ahead } else { 0 };
        let mut correction = self.correction();
        correction.last_said = Some(epoch_seconds);
        if std::mem::replace(&mut correction.seconds, seconds).abs_diff(seconds) > SPOILS_SIGNATURES_S {
            correction.jumped = Some(Instant::now());
        }
    }

    /// The time in the latest reply, exactly. It is ours only if no reply has had one.
    pub fn of_last_reply(&self) -> Timestamp {
        let said = self.correction().last_said;
        Timestamp::from_second(said.unwrap_or_else(|| self.now().as_second())).unwrap_or_default()
    }

    pub fn was_just_corrected(&self) -> bool {
        self.correction().jumped.is_some_and(|at| at.elapsed() < IN_FLIGHT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_server_corrects_a_clock_that_is_far_off() {
        let clock = WallClock::starting_at(Timestamp::from_second(1000).unwrap());
        clock.server_says(1005);
        assert_eq!((clock.now().as_second(), clock.was_just_corrected()), (1000, false));
        clock.server_says(2000);
        assert_eq!((clock.now().as_second(), clock.was_just_corrected()), (2000, true));
        tokio::time::sleep(IN_FLIGHT).await;
        clock.server_says(2002);
        assert_eq!(
            (clock.system_time(), clock.was_just_corrected()),
            (SystemTime::UNIX_EPOCH + Duration::from_secs(2002), false)
        );
    }
}

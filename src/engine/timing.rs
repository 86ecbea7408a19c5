//! How long to pause between retries and between looks.

use std::time::Duration;

pub const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const FIRST_POLL: Duration = Duration::from_millis(500);

/// The pause after `failures` failures in a row, if the first one is `first`.
pub fn doubling_pause(first: Duration, failures: u32) -> Duration {
    (first * (1 << failures.saturating_sub(1).min(10))).min(LONGEST_PAUSE)
}

/// The pause before a call is tried again. `jitter` is in `0..1`.
pub fn retry_pause(failures: u32, jitter: f64) -> Duration {
    doubling_pause(FIRST_RETRY, failures).mul_f64(0.5 + jitter / 2.0)
}

/// The time from one look to the next: a tenth of the wait so far, less a margin for the look itself.
pub fn poll_interval(waited: Duration) -> Duration {
    (waited / 10).clamp(FIRST_POLL, LONGEST_PAUSE).mul_f64(0.9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_start_at_once_and_never_pause_past_five_seconds() {
        assert!(retry_pause(1, 0.999) <= FIRST_RETRY);
        for failures in [7, 40, u32::MAX] {
            assert!((LONGEST_PAUSE / 2..=LONGEST_PAUSE).contains(&retry_pause(failures, 0.999)));
        }
    }

    #[test]
    fn polls_stay_within_a_tenth_of_the_wait() {
        for (waited, most) in [(0, 0.5), (4, 0.5), (20, 2.0), (50, 5.0), (3600, 5.0)] {
            let interval = poll_interval(Duration::from_secs(waited)).as_secs_f64();
            assert!(interval < most && interval > most * 0.8, "{interval} after {waited}");
        }
    }
}

//! Keeps all the callers of an API inside its quota, and slows them together when it throttles.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::Quota;
use super::timing::LONGEST_PAUSE;

const FIRST_GAP: Duration = Duration::from_millis(25);
const LONGEST_GAP: Duration = Duration::from_secs(2);
const NEGLIGIBLE_GAP: Duration = Duration::from_millis(2);
/// Requests that leave evenly do not arrive evenly, so the bucket is refilled a little slower than AWS's.
const REFILL_MARGIN: f64 = 0.95;

pub struct RateLimiter {
    quota: Option<Quota>,
    queue: Mutex<()>,
    /// Each caller in line holds a clone.
    callers: Rc<()>,
    tokens: Cell<f64>,
    last_turn: Cell<Instant>,
    /// The least time between two calls; it grows with throttling and shrinks with success.
    gap: Cell<Duration>,
    slowed: Cell<Option<Instant>>,
}

impl RateLimiter {
    pub fn new(quota: Option<Quota>) -> Self {
        Self {
            quota,
            queue: Mutex::new(()),
            callers: Rc::default(),
            tokens: Cell::new(quota.map_or(0.0, |quota| quota.burst)),
            last_turn: Cell::new(Instant::now()),
            gap: Cell::default(),
            slowed: Cell::default(),
        }
    }

    /// Waits until a call may start. Callers go in the order in which they came.
    pub async fn turn(&self) {
        let _caller = self.callers.clone();
        let _first_in_line = self.queue.lock().await;
        // However long a steady line is, throttling alone holds nobody for longer than a retry's pause.
        let in_line = u32::try_from(Rc::strong_count(&self.callers) - 1).unwrap_or(u32::MAX);
        let mut spacing = self.gap.get().min(LONGEST_PAUSE / in_line);
        if let Some(quota) = self.quota {
            let missing = (1.0 - self.tokens.get()).max(0.0);
            spacing = spacing.max(Duration::from_secs_f64(missing / (quota.per_second * REFILL_MARGIN)));
        }
        let wait = spacing.saturating_sub(self.last_turn.get().elapsed());
        if !wait.is_zero() {
            sleep(wait).await;
        }
        let since_last = self.last_turn.replace(Instant::now()).elapsed().as_secs_f64();
        if let Some(quota) = self.quota {
            let refilled = self.tokens.get() + since_last * quota.per_second * REFILL_MARGIN;
            self.tokens.set(refilled.min(quota.burst) - 1.0);
        }
    }

    /// A call that began at `began` was throttled. Calls already under way at the last slowdown add nothing.
    pub fn throttled(&self, began: Instant) {
        if self.slowed.get().is_none_or(|slowed| began >= slowed) {
            self.slowed.set(Some(Instant::now()));
            self.gap.set((self.gap.get() * 2).clamp(FIRST_GAP, LONGEST_GAP));
        }
    }

    pub fn succeeded(&self) {
        let gap = self.gap.get().mul_f64(0.35);
        self.gap.set(if gap < NEGLIGIBLE_GAP { Duration::ZERO } else { gap });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn seconds_for(limiter: &RateLimiter, calls: usize) -> f64 {
        let began = Instant::now();
        futures::future::join_all((0..calls).map(|_| limiter.turn())).await;
        began.elapsed().as_secs_f64()
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_free_and_the_rest_follow_the_refill() {
        let limiter = RateLimiter::new(Some(Quota { burst: 10.0, per_second: 0.5 }));
        assert_eq!(seconds_for(&limiter, 10).await, 0.0);
        assert!((10.0..11.0).contains(&seconds_for(&limiter, 5).await));
    }

    #[tokio::test(start_paused = true)]
    async fn throttling_slows_everyone_until_calls_succeed() {
        let limiter = RateLimiter::new(None);
        (0..4).for_each(|_| limiter.throttled(Instant::now()));
        assert!(seconds_for(&limiter, 10).await >= 1.9);
        (0..20).for_each(|_| limiter.succeeded());
        assert_eq!(seconds_for(&limiter, 10).await, 0.0);
    }

    #[tokio::test(start_paused = true)]
    async fn one_success_eases_a_slowdown_and_each_in_a_line_has_a_turn_every_five_seconds() {
        let limiter = RateLimiter::new(None);
        (0..20).for_each(|_| limiter.throttled(Instant::now()));
        assert_eq!(seconds_for(&limiter, 1).await, 2.0);
        limiter.succeeded();
        assert!((0.6..0.8).contains(&seconds_for(&limiter, 1).await));
        let turns = Cell::new(0);
        let again_and_again = async || {
            loop {
                limiter.turn().await;
                turns.set(turns.get() + 1);
            }
        };
        let line = futures::future::join_all((0..5).map(|_| again_and_again()));
        (0..20).for_each(|_| limiter.throttled(Instant::now()));
        drop(tokio::time::timeout(10 * LONGEST_PAUSE, line).await);
        assert!((48..=50).contains(&turns.get()), "{}", turns.get());
    }

    #[tokio::test(start_paused = true)]
    async fn throttling_of_every_second_call_does_not_add_up() {
        let limiter = RateLimiter::new(None);
        for _ in 0..50 {
            limiter.throttled(Instant::now());
            limiter.succeeded();
        }
        assert!(seconds_for(&limiter, 10).await < 0.2);
    }
}

//! Halves a batch that keeps ending in server errors or resets, since one of its members may be their cause.

use std::time::Duration;

use super::GraceTimer;

/// Kept for each member.
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchLimit {
    failing: GraceTimer,
    limit: Option<usize>,
}

impl BatchLimit {
    pub fn note_failure(&mut self, batch_size: usize, grace: Duration) {
        if self.failing.outlasts(grace) {
            *self = Self { failing: GraceTimer::default(), limit: Some(batch_size.div_ceil(2)) };
        }
    }

    /// Some write was accepted, so an outage may be over. A member that is at fault has fewer companions by now.
    pub fn widen(&mut self) {
        self.limit = None;
    }

    pub fn apply(&self, limit: usize) -> usize {
        self.limit.map_or(limit, |narrowed| narrowed.min(limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_batch_is_halved_once_in_each_grace_until_a_write_is_accepted() {
        let mut narrowing = BatchLimit::default();
        for limit in [10, 10, 5, 5, 5, 3] {
            narrowing.note_failure(narrowing.apply(10), Duration::from_secs(2));
            assert_eq!(narrowing.apply(10), limit);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        narrowing.widen();
        assert_eq!(narrowing.apply(10), 10);
    }
}

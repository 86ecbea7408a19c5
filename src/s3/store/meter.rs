//! Counts the bytes that have reached the store.

use std::cell::Cell;

use crate::model::Transfer;

/// A slow resend is no stall, but a body that is sent again and again is one.
const SENDINGS_THAT_COUNT: u64 = 4;

/// Adds an object's or a part's bytes to the run's total once, however often they are sent.
pub struct Meter<'a> {
    total: &'a Transfer,
    size: u64,
    furthest: Cell<u64>,
    in_all_attempts: Cell<u64>,
}

impl<'a> Meter<'a> {
    pub fn new(total: &'a Transfer, size: u64) -> Self {
        Self { total, size, furthest: Cell::default(), in_all_attempts: Cell::default() }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// One attempt has got from one position in the body to another.
    pub fn advance(&self, from: u64, to: u64) {
        let to = to.min(self.size);
        if self.in_all_attempts.get() < SENDINGS_THAT_COUNT * self.size {
            self.total.other_progress.update(|resent| resent + to.min(self.furthest.get()).saturating_sub(from));
        }
        self.in_all_attempts.update(|sent| sent + to.saturating_sub(from));
        self.total.bytes_done.update(|done| done + to.saturating_sub(self.furthest.get()));
        self.furthest.update(|furthest| furthest.max(to));
    }

    /// The store holds all of it.
    pub fn finish(&self) {
        self.advance(self.furthest.get(), self.size);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resend_counts_once_as_done_and_only_the_first_few_count_against_a_stall() {
        let total = Transfer::default();
        let meter = Meter::new(&total, 100);
        for activity in [100, 200, 300, 400, 400, 400] {
            meter.advance(0, 40);
            meter.advance(40, 130);
            assert_eq!((total.done(), total.activity()), (100, activity));
        }
    }
}

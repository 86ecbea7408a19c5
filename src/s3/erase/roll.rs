//! Which entries a listing showed, in bounded memory.
//!
//! A time is not enough to bound a plan. MinIO shows a hidden key once the key above it is gone, rclone takes times from
//! its clients, and removing a delete marker brings an old object back.

use std::collections::BTreeSet;

use crate::s3::source::digest::{self, Algorithm};
use crate::s3::store::api::Entry;

/// A plan has a hash for each of this many entries. A larger one has only their sum.
const MOST_IN_PLAN: u64 = 1000;
const MOST_IN_MEMORY: u64 = 100_000;

/// Saved plans hold it, so it must not change.
pub fn hash(entry: &Entry) -> u32 {
    let id = entry.id.as_deref().unwrap_or_default();
    let etag = entry.etag.as_deref().unwrap_or_default();
    let md5 = digest::of(Algorithm::Md5, format!("{}\0{id}\0{etag}", entry.key).as_bytes());
    md5.first_chunk().map_or(0, |start| u32::from_be_bytes(*start))
}

#[derive(Default)]
pub struct Roll {
    count: u64,
    sum: u32,
    each: BTreeSet<u32>,
}

impl Roll {
    pub fn add(&mut self, entry: &Entry) {
        let hash = hash(entry);
        self.count += 1;
        self.sum = self.sum.wrapping_add(hash);
        if self.count <= MOST_IN_MEMORY {
            self.each.insert(hash);
        }
    }

    /// For a plan's evidence.
    pub fn into_hashes(self) -> Vec<u32> {
        if self.count <= MOST_IN_PLAN { self.each.into_iter().collect() } else { vec![self.sum] }
    }

    /// Whether a plan that has only a sum counted as many entries, and others.
    pub fn contradicts(&self, planned: u64, hashes: &[u32]) -> bool {
        planned > MOST_IN_PLAN && self.count == planned && !hashes.contains(&self.sum)
    }

    /// Whether a plan that has every hash lacks one of these.
    pub fn exceeds(&self, planned: u64, hashes: &[u32]) -> bool {
        planned <= MOST_IN_PLAN && self.each.iter().any(|hash| !hashes.contains(hash))
    }

    /// The hashes of the only entries that may go under a plan. Nothing if they are too many to hold.
    pub fn into_agreed(self, planned: u64, hashes: &[u32]) -> Option<BTreeSet<u32>> {
        if planned <= MOST_IN_PLAN {
            Some(hashes.iter().copied().collect())
        } else {
            (self.count <= MOST_IN_MEMORY).then_some(self.each)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::s3::store::api::Stored;

    fn entry(number: u64) -> Entry {
        Entry::current(number.to_string(), Stored::default())
    }

    fn roll(numbers: Range<u64>) -> Roll {
        let mut roll = Roll::default();
        numbers.for_each(|number| roll.add(&entry(number)));
        roll
    }

    #[test]
    fn a_large_plan_notices_an_exchange_and_serves_a_rerun() {
        let hashes = roll(0..2000).into_hashes();
        assert_eq!(hashes.len(), 1);
        assert!(roll(1..2001).contradicts(2000, &hashes));
        assert!(!roll(0..2000).contradicts(2000, &hashes) && !roll(500..2000).contradicts(2000, &hashes));
        let agreed = roll(500..2000).into_agreed(2000, &hashes).unwrap();
        assert!(agreed.contains(&hash(&entry(500))) && !agreed.contains(&hash(&entry(2000))));
    }
}

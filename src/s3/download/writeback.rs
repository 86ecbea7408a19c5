//! Sends a large download to the disk as it arrives, and frees its pages.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;

use crate::s3::compare::fingerprints;
use crate::s3::source::digest::Algorithm;
use crate::s3::store::api::Stored;

/// How many ranges arrive while an earlier one is given time to reach the disk.
const LAG: usize = 3;

/// Starts writing the range's dirty pages, and frees its clean ones.
#[cfg(target_os = "linux")]
fn release_pages(file: &File, range: &Range<u64>) {
    let length = (range.end - range.start).try_into().ok();
    rustix::fs::fadvise(file, range.start, length, rustix::fs::Advice::DontNeed).ok();
}

#[cfg(not(target_os = "linux"))]
fn release_pages(_: &File, _: &Range<u64>) {}

pub struct Writeback {
    /// The ranges to drop from the page cache. Nothing if the proof must read the file again.
    pending: Option<RefCell<VecDeque<Range<u64>>>>,
}

impl Writeback {
    pub fn of(stored: &Stored) -> Self {
        let is_proved_by_crc = fingerprints(stored).next().is_some_and(|(kind, _)| kind == Algorithm::Crc64Nvme);
        Self { pending: is_proved_by_crc.then(RefCell::default) }
    }

    /// For a range that has arrived.
    pub fn start(&self, file: &File, range: &Range<u64>) {
        // The last flush then has little left to do.
        release_pages(file, range);
        // Reusing a few pages takes less CPU than filling memory with new ones, and evicts no other program's.
        if let Some(mut ranges) = self.pending.as_ref().map(RefCell::borrow_mut) {
            ranges.push_back(range.clone());
            if ranges.len() > LAG
                && let Some(written) = ranges.pop_front()
            {
                release_pages(file, &written);
            }
        }
    }
}

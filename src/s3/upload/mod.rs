//! Gets one object into the store, in one piece or in parts.

mod applied;
pub mod broken;
mod fit;
pub mod history;
mod kept;
pub mod multipart;
pub mod multipart_upload;
mod naming;
pub mod object;
pub mod resume;
pub mod stream;
pub mod twins;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::store::bucket::Bucket;
use super::store::obstacles::Obstacles;

/// What all the uploads of a run share.
pub struct Uploader<'a> {
    pub bucket: &'a Bucket<'a>,
    samples: applied::Samples,
    pub obstacles: Obstacles,
    /// The resume records that earlier runs left. They are listed once, so that a tree of small files costs nothing.
    records: OnceCell<BTreeSet<PathBuf>>,
}

impl<'a> Uploader<'a> {
    pub fn new(bucket: &'a Bucket<'a>) -> Self {
        Self { bucket, samples: applied::Samples::default(), obstacles: Obstacles::default(), records: OnceCell::new() }
    }
}

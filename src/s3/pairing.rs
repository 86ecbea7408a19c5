//! The one pairing of local files with the keys under a folder.

use std::collections::BTreeMap;

use super::source::walk::Sources;
use super::store::api::Stored;
use super::store::bucket::{Bucket, Work};
use super::store::listing;
use crate::engine::Stop;

pub type Listing = BTreeMap<String, Stored>;

/// The keys that have no source. `saw_other` gets each of the rest, with its source's index if it has one.
///
/// It is whole or an error, since a key that it lacks counts as deleted. The store's order does not matter.
pub async fn sourceless(
    bucket: &Bucket<'_>,
    sources: &Sources,
    work: Work<'_>,
    mut saw_other: impl FnMut(&str, Option<usize>, &Stored),
) -> Result<Listing, Stop> {
    let mut sourceless = Listing::new();
    let sort = |key: String, stored| match sources.position(&key) {
        None if sources.proves_absent(&bucket.options.folder, &key) => drop(sourceless.insert(key, stored)),
        index => saw_other(&key, index, &stored),
    };
    listing::of_folder(bucket, work, sort).await.map(|()| sourceless)
}

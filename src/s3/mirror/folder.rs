//! Looks at the destination: the keys that have no source, and whether every source is there.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt};

use crate::engine::Stop;
use crate::model::{Evidence, Level, ObjectEvidence, Target};
use crate::s3::Sources;
use crate::s3::pairing::{self, Listing};
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::spelling::{ancestors, folded};
use crate::s3::store::api::Stored;
use crate::s3::store::bucket::{Bucket, KeyStatus, Work};

const HEADS_AT_ONCE: usize = 16;

/// The destination once every upload is confirmed.
#[derive(Default)]
pub struct Folder {
    pub sourceless: Listing,
    /// The sources, by their index, whose object is not there.
    pub missing: Vec<usize>,
    /// The sources that the listing lacks, each as its key and its ETag.
    unlisted: Vec<(String, Option<String>)>,
}

impl Folder {
    /// The sources that the listing lacks, by their index.
    pub fn unlisted(&self, sources: &Sources) -> Vec<usize> {
        self.unlisted.iter().filter_map(|(key, _)| sources.position(key)).collect()
    }

    /// The keys that may be how the store lists a source, such as `a/b` for `a\b`.
    pub fn respelled(&self) -> BTreeSet<String> {
        if self.unlisted.is_empty() {
            return BTreeSet::new();
        }
        let spellings: BTreeSet<_> = self.unlisted.iter().map(|(key, _)| folded(key)).collect();
        let etags: BTreeSet<_> = self.unlisted.iter().filter_map(|(_, etag)| etag.as_ref()).collect();
        let hiders: BTreeSet<_> = self.unlisted.iter().flat_map(|(key, _)| ancestors(key)).collect();
        let is_source = |(key, stored): &(&String, &Stored)| {
            spellings.contains(&folded(key))
                || (stored.etag.as_ref().is_some_and(|etag| etags.contains(etag)) && !hiders.contains(key.as_str()))
        };
        self.sourceless.iter().filter(is_source).map(|(key, _)| key.clone()).collect()
    }
}

fn is_as_confirmed(stored: &Stored, confirmed: &ObjectEvidence) -> bool {
    let mut checksums = stored.detail.iter().flat_map(|detail| &detail.checksums);
    match (stored.etag.as_deref(), confirmed.etag.as_deref()) {
        (Some(theirs), Some(ours)) if theirs != ours => checksums.any(|(algorithm, value)| {
            *algorithm == Algorithm::Crc64Nvme && digest::encode(value) == *confirmed.checksum
        }),
        _ => true,
    }
}

/// `uploads` are the sources' rows. One that the listing does not show as it was confirmed gets a HEAD.
pub async fn after_uploads(
    bucket: &Bucket<'_>,
    sources: &Sources,
    uploads: &[Target],
    work: Work<'_>,
) -> Result<Folder, Stop> {
    let confirmed = |index: usize, test: &dyn Fn(&ObjectEvidence) -> bool| {
        uploads[index].read(|row| matches!(&row.evidence, Evidence::Object(object) if test(object))) == Some(true)
    };
    let mut listed = vec![None; uploads.len()];
    let note = |_: &str, index: Option<usize>, stored: &Stored| {
        if let Some(index) = index {
            listed[index] = Some(confirmed(index, &|it| is_as_confirmed(stored, it)));
        }
    };
    let mut folder =
        Folder { sourceless: pairing::sourceless(bucket, sources, work, note).await?, ..Folder::default() };
    let doubtful = futures::stream::iter((0..uploads.len()).filter(|&index| listed[index] != Some(true)));
    let look = async |index: usize| {
        // What was confirmed by its receipt may be gone already, or may not be read.
        let was_read_back = confirmed(index, &|object| object.level == Level::ReadBack);
        let seen = if was_read_back { Some(bucket.look(&sources.items[index].key).await?) } else { None };
        Ok::<_, Stop>((index, seen))
    };
    let mut looks = doubtful.map(look).buffered(HEADS_AT_ONCE);
    while let Some((index, seen)) = looks.try_next().await? {
        let etag = match seen {
            Some(KeyStatus::Present(stored)) if confirmed(index, &|it| is_as_confirmed(&stored, it)) => stored.etag,
            Some(_) => {
                folder.missing.push(index);
                continue;
            }
            None => None,
        };
        if listed[index].is_none() && !bucket.features.keeps_keys_apart() {
            folder.unlisted.push((sources.items[index].key.clone(), etag));
        }
    }
    Ok(folder)
}

/// Whether a listing may hide `key`: MinIO's leave out `a/b` beside an object `a`, and SeaweedFS's one of the two.
pub fn may_hide(bucket: &Bucket<'_>, sources: &Sources, key: &str) -> bool {
    !bucket.features.keeps_keys_apart()
        && (ancestors(key).any(|above| sources.position(above).is_some())
            || sources.count_under(&format!("{key}/")) > 0)
}

/// Those of `keys` that a HEAD shows.
pub async fn find_hidden(bucket: &Bucket<'_>, keys: Vec<String>) -> Result<Listing, Stop> {
    let look = async |key: String| match bucket.look(&key).await? {
        KeyStatus::Present(stored) => Ok::<_, Stop>(Some((key, *stored))),
        _ => Ok(None),
    };
    let looks = futures::stream::iter(keys).map(look).buffered(HEADS_AT_ONCE);
    looks.try_filter_map(async |found| Ok(found)).try_collect().await
}

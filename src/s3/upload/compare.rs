//! Compares a stored object with its source.

use crate::engine::Stop;
use crate::s3::source::content::Content;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::store::api::Stored;

/// How an object compares with the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different,
    /// The size is the same, and there is no checksum to compare.
    Unknown,
}

pub async fn compare(source: &mut Content<'_>, stored: &Stored) -> Result<Likeness, Stop> {
    if stored.size.is_some_and(|size| size != source.size) {
        return Ok(Likeness::Different);
    }
    let usable = fingerprints(stored).find(|(algorithm, _)| source.can_be_read() || source.known(*algorithm).is_some());
    let Some((algorithm, theirs)) = usable else { return Ok(Likeness::Unknown) };
    source.hash(Some(algorithm)).await?;
    Ok(match source.known(algorithm) {
        Some(ours) if ours == theirs => Likeness::Same,
        // Only a HEAD shows whether encryption has changed the ETag.
        Some(_) if stored.detail.is_some() => Likeness::Different,
        _ => Likeness::Unknown,
    })
}

/// The digests by which the object's content can be recognised, the cheapest first.
pub fn fingerprints(stored: &Stored) -> impl Iterator<Item = (Algorithm, Vec<u8>)> {
    let detail = stored.detail.as_ref();
    let md5 = stored
        .etag
        .as_deref()
        .and_then(digest::md5_in)
        .filter(|_| detail.is_none_or(|detail| !detail.settings.has_opaque_etag()));
    detail
        .into_iter()
        .flat_map(|detail| detail.checksums.iter().cloned())
        .chain(md5.map(|md5| (Algorithm::Md5, md5.into())))
}

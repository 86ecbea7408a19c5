//! The one comparison of an object with local content.

use crate::engine::Stop;
use crate::s3::parts;
use crate::s3::source::content::Content;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::CHUNK;
use crate::s3::store::api::{Composite, Stored};

/// How an object compares with the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    Different,
    /// The size is the same, and there is no checksum to compare.
    Unknown,
}

/// `part_size` is this run's, which is the likeliest for an object that came in parts.
pub async fn compare(source: &mut Content<'_>, stored: &Stored, part_size: u64) -> Result<Likeness, Stop> {
    if stored.size.is_some_and(|size| size != source.size) {
        return Ok(Likeness::Different);
    }
    let usable = fingerprints(stored).find(|(algorithm, _)| source.can_be_read() || source.known(*algorithm).is_some());
    let Some((algorithm, theirs)) = usable else { return compare_parts(source, stored, part_size).await };
    // After a listing, a HEAD may show a checksum that is remembered, which spares reading the file for its MD5.
    if stored.detail.is_none() && source.is_remembered && source.known(algorithm).is_none() && source.size > CHUNK {
        return Ok(Likeness::Unknown);
    }
    source.hash(Some(algorithm)).await?;
    Ok(match source.known(algorithm) {
        Some(ours) if ours == theirs => Likeness::Same,
        // Only a HEAD shows whether encryption has changed the ETag.
        Some(_) if stored.detail.is_some() => Likeness::Different,
        _ => Likeness::Unknown,
    })
}

/// An object does not say how large its parts were, so a digest of parts can prove a match, and never a difference.
async fn compare_parts(source: &mut Content<'_>, stored: &Stored, part_size: u64) -> Result<Likeness, Stop> {
    // After a listing, a HEAD may show a checksum of the whole, which is far cheaper to compute.
    let Some(theirs) = composite(stored) else { return Ok(Likeness::Unknown) };
    for size in parts::likely_sizes(source.size, theirs.parts, part_size) {
        if source.digest_of_parts(theirs.algorithm, &[size]).await?.is_some_and(|ours| ours == theirs.value) {
            return Ok(Likeness::Same);
        }
    }
    Ok(Likeness::Unknown)
}

/// The digest of the object's parts, if a HEAD or a GET has shown one that can be computed.
pub fn composite(stored: &Stored) -> Option<Composite> {
    let detail = stored.detail.as_ref()?;
    let of_etag = || Composite::in_etag(stored.etag.as_deref()?).filter(|_| !detail.settings.has_opaque_etag());
    detail.composite.clone().or_else(of_etag)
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

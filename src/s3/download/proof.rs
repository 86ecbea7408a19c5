//! What proves that some content is an object's.

use std::collections::VecDeque;

use futures::{StreamExt, TryStreamExt};

use super::ranges::{Pinned, is_same_object};
use super::{Downloader, Setback};
use crate::model::Proof;
use crate::s3::compare::{Likeness, compare, composite, fingerprints};
use crate::s3::source::content::Content;
use crate::s3::source::digest::{self, Algorithm, Hasher};
use crate::s3::source::payload::CHUNK;
use crate::s3::store::api::Stored;
use crate::s3::{is_directory_bucket, parts};

const HEADS_AT_ONCE: usize = 16;
/// A difference counts once two downloads agree on it, as either may have been damaged on the way.
const MOST_READINGS: usize = 4;

/// Checks bytes as they go by.
pub struct Running {
    algorithm: Algorithm,
    expected: Vec<u8>,
    hasher: Hasher,
    /// For a digest of parts: what is left of each part, and the digests of those that are done.
    parts: Option<(VecDeque<u64>, Vec<u8>)>,
}

impl Running {
    pub fn update(&mut self, mut bytes: &[u8]) {
        let Some((left, digests)) = &mut self.parts else { return self.hasher.update(bytes) };
        while let Some(size) = left.front_mut() {
            let (own, rest) = bytes.split_at((*size).min(bytes.len() as u64) as usize);
            self.hasher.update(own);
            *size -= own.len() as u64;
            bytes = rest;
            if *size > 0 {
                break;
            }
            digests.extend(std::mem::replace(&mut self.hasher, Hasher::new(self.algorithm)).finish());
            left.pop_front();
        }
    }

    pub fn holds(mut self) -> bool {
        self.update(&[]);
        let value = match &self.parts {
            Some((_, digests)) => digest::of(self.algorithm, digests),
            None => self.hasher.finish(),
        };
        value == self.expected
    }
}

fn level(stored: &Stored) -> Proof {
    let has_composite = stored.detail.as_ref().is_some_and(|detail| detail.composite.is_some());
    if stored.has_checksum() || has_composite { Proof::Checksum } else { Proof::Etag }
}

impl Downloader<'_> {
    fn comparable(&self, stored: &Stored) -> Stored {
        // A directory bucket's ETags are random.
        let is_digest = !self.options.ignore_etag && !is_directory_bucket(self.bucket.name);
        Stored { etag: stored.etag.clone().filter(|_| is_digest), ..stored.clone() }
    }

    /// Refuses before its download an object that is known to fail `--require-checksum`.
    pub(super) fn check_provable(&self, stored: &Stored) -> Result<(), Setback> {
        let stored = self.comparable(stored);
        if stored.detail.is_some() && fingerprints(&stored).next().is_none() && composite(&stored).is_none() {
            self.check_proof(Proof::Size)?;
        }
        Ok(())
    }

    /// The size of each part, unless the store does not tell.
    async fn part_sizes(&self, key: &str, stored: &Stored, count: u64) -> Result<Option<Vec<u64>>, Setback> {
        let (1..=parts::MOST, Some(total)) = (count, stored.size) else { return Ok(None) };
        let size_of = async |number: i32| match self.head(key, Some(number)).await {
            Ok(Some(part)) if is_same_object(stored, &part) || part.size < stored.size => Ok(part.size),
            Ok(_) => Err(Setback::Replaced),
            Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => Ok(None),
            Err(stop) => Err(stop.into()),
        };
        if count == 1 {
            return Ok(Some(vec![total]));
        }
        let Some(first) = size_of(1).await?.filter(|first| *first < total) else { return Ok(None) };
        let rest = futures::stream::iter(2..=count as i32).map(size_of).buffered(HEADS_AT_ONCE).try_collect::<Vec<_>>();
        let sizes: Option<Vec<_>> = [Some(first)].into_iter().chain(rest.await?).collect();
        Ok(sizes.filter(|sizes| sizes.iter().try_fold(0, |sum: u64, size| sum.checked_add(*size)) == Some(total)))
    }

    /// Compares by the object's digests. With `Unknown`, the proof is the size alone.
    pub(super) async fn judge(
        &self,
        key: &str,
        content: &mut Content<'_>,
        stored: &Stored,
    ) -> Result<(Likeness, Proof), Setback> {
        let run = self.bucket.run;
        let usable = self.comparable(stored);
        let likeness = run.await_input(compare(content, &usable, self.bucket.options.part_size)).await??;
        if likeness != Likeness::Unknown {
            return Ok((likeness, level(stored)));
        }
        let Some(theirs) = composite(&usable) else { return Ok((likeness, Proof::Size)) };
        let Some(sizes) = self.part_sizes(key, stored, theirs.parts).await? else { return Ok((likeness, Proof::Size)) };
        let ours = run.await_input(content.digest_of_parts(theirs.algorithm, &sizes)).await??;
        Ok((if ours == Some(theirs.value) { Likeness::Same } else { Likeness::Different }, level(stored)))
    }

    /// As `judge`, for a file that was there before. What a listing has shown gives way to a look where that says more.
    pub async fn judge_file(
        &self,
        key: &str,
        file: &mut Content<'_>,
        stored: &mut Stored,
    ) -> Result<(Likeness, Proof), Setback> {
        // An MD5 of a large file costs more than a HEAD, which may show a CRC.
        if stored.detail.is_some() || file.size <= CHUNK || stored.size != Some(file.size) || file.md5().is_some() {
            let judged = self.judge(key, file, stored).await?;
            if judged.0 != Likeness::Unknown || stored.detail.is_some() {
                return Ok(judged);
            }
        }
        *stored = self.look(key).await?;
        self.judge(key, file, stored).await
    }

    /// Compares the file with the object's very bytes.
    pub async fn has_same_bytes(&self, key: &str, file: &mut Content<'_>, stored: &Stored) -> Result<bool, Setback> {
        if stored.size != Some(file.size) {
            return Ok(false);
        }
        self.bucket.run.await_input(file.hash(None)).await??;
        let object = Pinned::new(key, stored.clone());
        let mut crcs = Vec::new();
        while crcs.len() < MOST_READINGS {
            let crc = self.fetch_all(&object, None).await?;
            if file.crc() == Some(crc) || crcs.contains(&crc) {
                return Ok(file.crc() == Some(crc));
            }
            crcs.push(crc);
        }
        Err(Setback::Mismatch)
    }

    /// For bytes that cannot be read twice. Nothing if the object has no digest.
    pub(super) async fn running_check(&self, key: &str, stored: &Stored) -> Result<Option<(Running, Proof)>, Setback> {
        let usable = self.comparable(stored);
        let (algorithm, expected, sizes) = match (fingerprints(&usable).next(), composite(&usable)) {
            (Some((algorithm, value)), _) => (algorithm, value, None),
            (None, Some(theirs)) => match self.part_sizes(key, stored, theirs.parts).await? {
                Some(sizes) => (theirs.algorithm, theirs.value, Some(sizes)),
                None => return Ok(None),
            },
            (None, None) => return Ok(None),
        };
        let parts = sizes.map(|sizes| (sizes.into(), Vec::new()));
        Ok(Some((Running { algorithm, expected, hasher: Hasher::new(algorithm), parts }, level(stored))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_of_parts_does_not_depend_on_how_the_bytes_arrive() {
        let algorithm = Algorithm::Sha256;
        let expected =
            digest::of(algorithm, &[&b"abc"[..], b"defgh", b""].map(|part| digest::of(algorithm, part)).concat());
        for (text, chunk, holds) in [(b"abcdefgh", 1, true), (b"abcdefgh", 4, true), (b"abcdefgX", 8, false)] {
            let parts = Some(([3, 5, 0].into(), Vec::new()));
            let mut check = Running { algorithm, expected: expected.clone(), hasher: Hasher::new(algorithm), parts };
            text.chunks(chunk).for_each(|bytes| check.update(bytes));
            assert_eq!(check.holds(), holds);
        }
    }
}

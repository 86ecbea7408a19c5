//! What a look at the key says of the source.

use super::Object;
use crate::engine::Stop;
use crate::s3::Overwrite;
use crate::s3::store::api::{Download, Stored};
use crate::s3::store::bucket::Observation;
use crate::s3::upload::compare::{Likeness, compare};
use crate::s3::upload::history::Seen;

impl Object<'_> {
    pub(super) async fn compare(&mut self, observation: Observation) -> Result<Seen, Stop> {
        let mut stored = match observation {
            Observation::Absent => return Ok(Seen::Absent),
            Observation::Unreadable => return Ok(Seen::Unreadable),
            Observation::Present(stored) => *stored,
        };
        let has_checksum = stored.detail.as_ref().is_some_and(|detail| !detail.checksums.is_empty());
        let content = if !has_checksum && self.is_our_write(&stored) {
            Likeness::Same
        } else {
            match self.bucket.run.await_input(compare(&mut self.content, &stored)).await?? {
                // Our own write would show its CRC, so this is another's, and without proof it counts as different.
                Likeness::Unknown if has_checksum => Likeness::Different,
                likeness if !has_checksum => Box::pin(self.double_check_etag(&stored, likeness)).await?,
                likeness => likeness,
            }
        };
        let may_have_been_missed = !self.bucket.options.on_aws && !self.bucket.listing_denied.get();
        if content != Likeness::Same
            && may_have_been_missed
            && self.history.is_hard_to_date(&stored, self.bucket.began())
            && let Some(Observation::Present(listed)) = self.bucket.find_in_listing(self.key).await?
            && listed.etag == stored.etag
        {
            stored.modified = listed.modified;
        }
        let settings_hold = content == Likeness::Same
            && (self.history.receipt.is_some()
                || self.bucket.settings_hold(self.key, self.wanted().settings, &stored).await?);
        Ok(Seen::Present { stored, content, settings_hold })
    }

    /// Some stores give ETags that only look like MD5s. Until one has proved to be an MD5, an object whose ETag alone
    /// differs is downloaded and compared.
    async fn double_check_etag(&self, stored: &Stored, by_etag: Likeness) -> Result<Likeness, Stop> {
        let (etags_are_md5, same_size) = (&self.bucket.features.etags_are_md5, stored.size == Some(self.content.size));
        let Some(ours) = self.content.md5().filter(|_| !etags_are_md5.get()) else { return Ok(by_etag) };
        if by_etag == Likeness::Same {
            etags_are_md5.set(true);
        } else if by_etag == Likeness::Different
            && same_size
            && let Some(Download { md5: theirs, etag }) = self.bucket.download(self.key).await?
            // Otherwise one of the two reads was stale, and the download says nothing of the object that was seen.
            && etag == stored.etag
        {
            if theirs == ours {
                return Ok(Likeness::Same);
            }
            etags_are_md5.set(stored.etag == Some(hex::encode(theirs)));
        }
        Ok(by_etag)
    }

    /// Whether the ETag is that of bytes which the store has checked against the source.
    pub(super) fn is_our_write(&self, stored: &Stored) -> bool {
        let expected = || self.multipart.as_ref()?.expected_etag();
        let etag = self.history.receipt.as_ref().and_then(|receipt| receipt.etag.clone()).or_else(expected);
        etag.is_some() && etag == stored.etag && stored.size.is_none_or(|size| size == self.content.size)
    }

    /// Whether a listing leaves nothing that a HEAD would add.
    pub(super) fn is_settled_by_listing(&self, seen: &Seen) -> bool {
        match seen {
            Seen::Present { content: Likeness::Same, settings_hold, .. } => {
                self.history.receipt.is_some() || (*settings_hold && self.bucket.options.overwrite != Overwrite::Always)
            }
            Seen::Present { content: Likeness::Unknown, .. } => false,
            _ => self.history.receipt.is_none(),
        }
    }
}

//! What a look at the key says of the source.

use super::Object;
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::s3::compare::{Likeness, compare};
use crate::s3::store::api::{Download, Stored};
use crate::s3::store::bucket::KeyStatus;
use crate::s3::store::features::{hides_keys_under_objects, strands_objects};
use crate::s3::upload::fit::{self, Fit};
use crate::s3::upload::history::Seen;
use crate::s3::upload::{applied, broken, kept};
use crate::s3::{Overwrite, Settings};

impl Object<'_> {
    pub(super) async fn compare(&mut self, observation: KeyStatus) -> Result<Seen, Stop> {
        if self.may_be_obstructed(&observation) {
            Box::pin(self.uploader.obstacles.check(self.bucket, self.key)).await?;
        }
        let mut stored = match observation {
            KeyStatus::Absent => return Ok(Seen::Absent),
            KeyStatus::Folder => return Err(self.conflict("other keys under it")),
            KeyStatus::Unreadable => return self.note_only_copy(None).await.map(|()| Seen::Unreadable),
            KeyStatus::Present(stored) => *stored,
        };
        let has_checksum = stored.has_checksum();
        let content = if !has_checksum && self.is_our_write(&stored) {
            Likeness::Same
        } else {
            match self
                .bucket
                .run
                .await_input(compare(&mut self.content, &stored, self.bucket.options.part_size))
                .await??
            {
                // Our own write would show its CRC, so this is another's, and without proof it counts as different.
                Likeness::Unknown if has_checksum => Likeness::Different,
                likeness if !has_checksum => Box::pin(self.double_check_etag(&stored, likeness)).await?,
                likeness => likeness,
            }
        };
        let may_have_been_missed = !self.bucket.features.is_consistent() && !self.bucket.listing_denied.get();
        if content != Likeness::Same
            && may_have_been_missed
            && self.history.is_hard_to_date(&stored, self.bucket.began())
            && let Some(KeyStatus::Present(listed)) = self.bucket.find_in_listing(self.key).await?
            && listed.etag == stored.etag
        {
            stored.modified = listed.modified;
        }
        let fit = match content {
            Likeness::Same if self.history.receipt.is_none() => Box::pin(self.fit(&stored)).await?,
            Likeness::Same => Fit::Holds,
            _ => self.note_only_copy(Some(&stored)).await.map(|()| Fit::Holds)?,
        };
        Ok(Seen::Present { stored, content, fit })
    }

    /// Whether to look for an object that has the name of one of the key's folders.
    fn may_be_obstructed(&self, observation: &KeyStatus) -> bool {
        let server = self.bucket.store.server();
        match observation {
            KeyStatus::Absent => strands_objects(server),
            // A mirror checks this itself, after deleting what may be in the way.
            KeyStatus::Present(_) => {
                self.is_unlisted && !self.bucket.options.delete && hides_keys_under_objects(server)
            }
            _ => false,
        }
    }

    async fn note_only_copy(&mut self, old: Option<&Stored>) -> Result<(), Stop> {
        if self.may_be_cut_short
            && self.bucket.options.overwrite == Overwrite::IfDifferent
            && self.history.receipt.is_none()
        {
            self.guards_only_copy = !Box::pin(self.bucket.keeps_as_version(old)).await?;
        }
        Ok(())
    }

    /// Judges the settings of an object that has the right content. If they do not hold, it finds what to send it with.
    async fn fit(&mut self, stored: &Stored) -> Result<Fit, Stop> {
        let bucket = self.bucket;
        let object = super::new_object(self.bucket, self.key, self.content.path());
        let Some(detail) = &stored.detail else {
            let needs_head = *object.settings != Settings::default();
            return Ok(if needs_head {
                Fit::Unseen("this role may not read its headers (s3:GetObject)".into())
            } else {
                Fit::Holds
            });
        };
        let shown = &detail.settings;
        let fit = fit::of_existing(bucket, self.key, object.settings, shown).await?;
        let start = if shown.content_encoding.is_some() {
            self.content.start(broken::START).await?
        } else {
            Default::default()
        };
        let header = broken::header(object, shown, &start);
        let only_broken = header.filter(|_| !matches!(fit, Fit::Lacks(_)));
        let fit = fit.and(header.map_or(Fit::Holds, Fit::Lacks));
        if let (Overwrite::Never, Some(header)) = (bucket.options.overwrite, header) {
            return Err(broken::cannot_mend(header, "--no-overwrite leaves it as it is"));
        }
        if fit == Fit::Holds || bucket.options.overwrite != Overwrite::IfDifferent || self.rules().wait_only {
            return Ok(fit);
        }
        // A multipart upload gets its settings when it starts.
        let has_begun = self.multipart.as_ref().is_some_and(|multipart| multipart.is_open());
        if let Some(header) = only_broken.filter(|_| !self.content.can_be_read()) {
            return Err(broken::cannot_mend(header, "the stream cannot be read again"));
        } else if !has_begun || only_broken.is_some() {
            let headers = broken::mended(object, shown, &start);
            self.kept = Some(Box::new(kept::settings(bucket, object, headers, only_broken).await?));
        } else if self.kept.is_none() {
            kept::warn(bucket, "other headers, tags and ACL", "their parts were sent before the content was known");
        }
        Ok(fit)
    }

    /// Checks the settings of this run's own write.
    pub(super) async fn check_applied(&mut self, stored: &Stored) -> Result<(), Stop> {
        let may_be_old = !self.bucket.features.is_consistent()
            && (self.history.is_old(stored) || self.history.old_etag() == stored.etag);
        applied::check(self.bucket, &self.uploader.samples, self.wanted(), stored, may_be_old).await?;
        // A store may carry the old object's headers over to the new one.
        if let Some(detail) = stored.detail.as_ref().filter(|_| self.kept.is_some()) {
            let start = self.content.start(broken::START).await?;
            if let Some(header) = broken::header(self.wanted(), &detail.settings, &start) {
                return Err(broken::cannot_mend(header, "the store has kept the old header; delete the object first"));
            }
        }
        Ok(())
    }

    pub(super) fn conflict(&self, with: &str) -> Stop {
        let message = format!("The store keeps objects as files, and cannot hold this key beside {with}.");
        Problem::failed(Code::KeyConflict, message, "Delete what is in the way, then run it again.").into()
    }

    /// Some stores give ETags that only look like MD5s. Until one has proved to be an MD5, an object whose ETag alone
    /// differs is downloaded and compared.
    async fn double_check_etag(&self, stored: &Stored, by_etag: Likeness) -> Result<Likeness, Stop> {
        let etags_are_md5 = &self.bucket.features.etags_are_md5;
        let same_size = stored.size == Some(self.content.size);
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

    /// True if only a look can keep a write from replacing other content, as the store may ignore its condition.
    pub(super) fn must_look_just_before(&self) -> bool {
        self.bucket.options.overwrite == Overwrite::Never && !self.bucket.features.keeps_conditions()
    }

    /// Whether a listing leaves nothing that a HEAD would add.
    pub(super) fn is_settled_by_listing(&self, seen: &Seen) -> bool {
        match seen {
            Seen::Present { content: Likeness::Same, fit, .. } => {
                self.history.receipt.is_some()
                    || (*fit == Fit::Holds && self.bucket.options.overwrite != Overwrite::Always)
            }
            Seen::Absent if self.must_look_just_before() => false,
            Seen::Present { content: Likeness::Unknown, .. } => false,
            _ => self.history.receipt.is_none(),
        }
    }
}

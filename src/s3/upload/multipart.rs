//! Sends one object in parts, going on from where an earlier run stopped.

use std::time::SystemTime;

use futures::StreamExt;
use futures::future::ready;

use super::multipart_upload::Upload;
use super::resume::{self, Record};
use crate::engine::{CallError, Stop};
use crate::model::{Code, Problem, Target};
use crate::s3::cache::{CacheFile, digest_of};
use crate::s3::parts;
use crate::s3::source::content::Content;
use crate::s3::source::payload::Piece;
use crate::s3::store::api::{NewObject, Receipt};
use crate::s3::store::bucket::Bucket;
use crate::s3::store::features::Guard;

pub struct Multipart<'a> {
    bucket: &'a Bucket<'a>,
    key: &'a str,
    upload: Option<Upload<'a>>,
    /// The cache file, while it can be written.
    slot: Option<CacheFile>,
    /// The upload that an earlier run left.
    earlier: Option<Record>,
    /// The ETag that a discarded upload has given the object, if a Complete whose reply was lost used it.
    discarded_etag: Option<String>,
    has_sent: bool,
    /// Whether the parts have been checked against the file as a whole.
    is_verified: bool,
}

impl<'a> Multipart<'a> {
    pub fn of_file(bucket: &'a Bucket<'a>, key: &'a str, content: &Content<'_>) -> Self {
        let claim = |(cache, source)| CacheFile::claim(resume::path(cache, bucket.name, key, source)?);
        let claimed = bucket.options.cache.as_ref().zip(content.path()).map(claim);
        let mut slot = claimed.and_then(|claimed| claimed.inspect_err(|error| warn_no_resume(bucket, error)).ok()?);
        let earlier = slot.as_mut().and_then(Record::read);
        Self { bucket, key, upload: None, slot, earlier, discarded_etag: None, has_sent: false, is_verified: false }
    }

    pub fn of_stream(bucket: &'a Bucket<'a>, key: &'a str, upload: Upload<'a>) -> Self {
        Self {
            bucket,
            key,
            upload: Some(upload),
            slot: None,
            earlier: None,
            discarded_etag: None,
            has_sent: true,
            is_verified: true,
        }
    }

    pub fn is_open(&self) -> bool {
        self.upload.is_some()
    }

    pub fn has_sent(&self) -> bool {
        self.has_sent
    }

    pub fn expected_etag(&self) -> Option<String> {
        self.upload.as_ref().map_or_else(|| self.discarded_etag.clone(), Upload::expected_etag)
    }

    /// Whether only Complete is left to send.
    pub fn is_ready(&self, size: u64) -> bool {
        self.is_verified && self.upload.as_ref().is_some_and(|upload| upload.stored_size() == size)
    }

    /// Sends the parts that are missing, and checks them against the file as a whole.
    ///
    /// `replaces` is the ETag at the key. An upload that began before that was written would not become the current version.
    pub async fn send(
        &mut self,
        object: NewObject<'_>,
        content: &mut Content<'_>,
        replaces: Option<String>,
        target: &Target,
    ) -> Result<(), Stop> {
        let settings =
            digest_of(&[&serde_json::to_vec(&(object.settings, object.content_type, replaces)).unwrap_or_default()]);
        if let Some(whole) = content.piece().await? {
            while let Err(stop) = self.send_parts(object, &settings, &whole, content, target).await {
                if !self.upload.as_ref().is_some_and(|upload| upload.may_have_refused_crc(&stop)) {
                    return Err(stop);
                }
                self.bucket.features.note_crc_refused();
                self.discard(target).await;
            }
        }
        content.learn_crc(self.whole_upload(content.size)?.whole_crc())?;
        if !self.is_verified {
            let run_began = SystemTime::now() - self.bucket.run.state.elapsed();
            self.bucket.run.await_input(content.verify_parts(run_began)).await??;
        }
        self.is_verified = true;
        Ok(())
    }

    /// A store completes whatever parts it is given, and their checksum would be right for them.
    fn whole_upload(&self, size: u64) -> Result<&Upload<'a>, Problem> {
        self.upload.as_ref().filter(|upload| upload.stored_size() == size).ok_or_else(|| {
            let message = "Some parts were not sent, so nothing was committed.";
            Problem::failed(Code::PartsMissing, message, "This is a bug in settle; please report it.")
        })
    }

    /// Sends Complete once. Returns the receipt, and whether the object is whole.
    pub async fn commit(
        &mut self,
        content: &mut Content<'_>,
        guard: Guard<'_>,
        target: &Target,
    ) -> Result<(Receipt, Option<bool>), Stop> {
        self.bucket.run.await_input(content.verify()).await??;
        let (receipt, whole) = self.whole_upload(content.size)?.complete(guard, target).await?;
        self.upload = None;
        Ok((receipt, Some(whole)))
    }

    /// `settings` is the digest for the resume record.
    async fn send_parts(
        &mut self,
        object: NewObject<'_>,
        settings: &str,
        whole: &Piece,
        content: &Content<'_>,
        target: &Target,
    ) -> Result<(), Stop> {
        let part_size = parts::fitting(self.bucket.options.part_size, content.size);
        let count = content.size.div_ceil(part_size);
        if count > parts::MOST {
            return Err(
                Problem::failed(Code::EntityTooLarge, "S3 holds no object of this size.", "Split the file.").into()
            );
        }
        let upload = match self.upload.take() {
            Some(upload) => upload,
            None => self.open(object, Record::new(content.size, part_size, settings.into()), target).await?,
        };
        let upload = &*self.upload.insert(upload);
        upload.take_up();
        self.has_sent = true;
        let missing = (1..=count as i32).filter(|&number| !upload.has_part(number));
        let sent = futures::stream::iter(missing)
            .take_while(|_| ready(!upload.is_abandoned()))
            .map(|number| upload.store_part(number, whole.slice((number as u64 - 1) * part_size, part_size), content))
            .buffer_unordered(self.bucket.concurrency.most_parts());
        // Parts in flight are left to finish, since they could outlive an abort.
        sent.fold(Ok(()), |first, outcome| ready(first.and(outcome))).await
    }

    async fn open(&mut self, object: NewObject<'_>, mut record: Record, target: &Target) -> Result<Upload<'a>, Stop> {
        let bucket = self.bucket;
        if let Some(earlier) = &self.earlier {
            let mut upload = Upload::recorded(bucket, self.key, earlier);
            if (earlier.size, earlier.part_size, &earlier.settings) != (record.size, record.part_size, &record.settings)
            {
                upload.abort(target).await;
            } else if upload.find_parts().await? {
                self.earlier = None;
                return Ok(upload);
            }
            self.earlier = None;
        }
        let upload = Upload::create(bucket, self.key, object, target).await?;
        record.upload_id = upload.id.clone();
        record.crc = upload.crc;
        record.crc_echoed = upload.crc_echoed;
        if let Some(Err(error)) = self.slot.as_mut().map(|slot| record.write(slot)) {
            warn_no_resume(bucket, &error);
            if let Some(slot) = self.slot.take() {
                slot.remove();
            }
        }
        Ok(upload)
    }

    /// Gives up the current upload, so that the next attempt starts anew.
    pub async fn discard(&mut self, target: &Target) {
        if let Some(upload) = self.upload.take() {
            self.discarded_etag = upload.expected_etag().filter(|_| self.is_verified);
            upload.abort(target).await;
        }
    }

    /// Leaves no parts behind, unless a rerun can use them.
    pub async fn wind_up(mut self: Box<Self>, target: &Target, stop: Option<&Stop>) {
        let earlier = self.earlier.as_ref().map(|earlier| Upload::recorded(self.bucket, self.key, earlier));
        let upload = self.upload.take().or(earlier);
        // Without credentials the parts could not be removed either.
        let may_resume = stop.is_some_and(|stop| {
            matches!(stop, Stop::Deadline) || stop.error().is_some_and(CallError::is_about_credentials)
        });
        let keep_record = match upload {
            Some(upload) if may_resume && self.slot.is_some() => {
                let message = format!(
                    "The parts of upload {} stay for a rerun on this machine, and are billed until then.",
                    upload.id
                );
                target.warn(Code::PartsKept, message);
                true
            }
            Some(upload) => !upload.abort(target).await,
            None => false,
        };
        if let Some(slot) = self.slot.take().filter(|_| !keep_record) {
            slot.remove();
        }
    }
}

fn warn_no_resume(bucket: &Bucket<'_>, error: &std::io::Error) {
    let message = format!("The resume cache cannot be written ({error}), so an interrupted upload would start over.");
    bucket.run.state.warn(Code::NoResume, message);
}

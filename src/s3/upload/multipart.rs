//! Sends one object in parts, going on from where an earlier run stopped.

use std::time::SystemTime;

use futures::StreamExt;
use futures::future::ready;

use super::multipart_upload::Upload;
use super::parts;
use super::resume::{self, CacheFile, Record};
use crate::engine::{CallError, Stop};
use crate::model::{Problem, Target};
use crate::s3::source::content::Content;
use crate::s3::source::content_type;
use crate::s3::source::payload::Piece;
use crate::s3::store::api::{Condition, NewObject, Receipt};
use crate::s3::store::bucket::Bucket;

pub struct Multipart<'a> {
    bucket: &'a Bucket<'a>,
    object: NewObject<'a>,
    upload: Option<Upload<'a>>,
    /// The cache file, while it can be written.
    slot: Option<CacheFile>,
    /// The upload that an earlier run left.
    earlier: Option<Record>,
    /// The ETag at the key. An upload that began before that was written would not become the current version.
    replaces: Option<String>,
    has_sent: bool,
    /// Whether the parts have been checked against the file as a whole.
    is_verified: bool,
}

impl<'a> Multipart<'a> {
    pub fn of_file(bucket: &'a Bucket<'a>, object: NewObject<'a>, content: &Content<'_>) -> Self {
        let claimed = bucket
            .options
            .cache
            .as_ref()
            .zip(content.path())
            .map(|(cache, path)| cache.claim(bucket.name, object.key, path));
        let mut slot = claimed.and_then(|claimed| claimed.inspect_err(|error| warn_no_resume(bucket, error)).ok()?);
        let earlier = slot.as_mut().and_then(CacheFile::read);
        Self { bucket, object, upload: None, slot, earlier, replaces: None, has_sent: false, is_verified: false }
    }

    pub fn of_stream(bucket: &'a Bucket<'a>, object: NewObject<'a>, upload: Upload<'a>) -> Self {
        Self {
            bucket,
            object,
            upload: Some(upload),
            slot: None,
            earlier: None,
            replaces: None,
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
        self.upload.as_ref()?.expected_etag()
    }

    /// Sends the parts that are missing, and then Complete once. Returns the receipt, and whether the object is whole.
    pub async fn commit(
        &mut self,
        content: &mut Content<'_>,
        replaces: Option<String>,
        condition: &Condition,
        target: &Target,
    ) -> Result<(Receipt, Option<bool>), Stop> {
        self.replaces = replaces;
        if let Some(whole) = content.piece().await? {
            while let Err(stop) = self.send_parts(&whole, content, target).await {
                if !self.upload.as_ref().is_some_and(|upload| upload.may_have_refused_crc(&stop)) {
                    return Err(stop);
                }
                self.bucket.features.note_crc_refused();
                self.discard(target).await;
            }
        }
        // A store completes whatever parts it is given, and their checksum would be right for them.
        let Some(upload) = self.upload.as_ref().filter(|upload| upload.stored_size() == content.size) else {
            let message = "Some parts were not sent, so nothing was committed.";
            return Err(Problem::failed("PartsMissing", message, "This is a bug in settle; please report it.").into());
        };
        let crc = upload.whole_crc();
        content.learn_crc(crc)?;
        if !std::mem::replace(&mut self.is_verified, true) {
            let run_began = SystemTime::now() - self.bucket.run.state.elapsed();
            self.bucket.run.await_input(content.verify_parts(run_began)).await??;
        }
        self.bucket.run.await_input(content.verify()).await??;
        let (receipt, whole) = upload.complete(crc, condition, target).await?;
        self.upload = None;
        Ok((receipt, Some(whole)))
    }

    async fn send_parts(&mut self, whole: &Piece, content: &Content<'_>, target: &Target) -> Result<(), Stop> {
        let part_size = parts::fitting(self.bucket.options.part_size, content.size);
        let count = content.size.div_ceil(part_size);
        if count > parts::MOST {
            return Err(Problem::failed("EntityTooLarge", "S3 holds no object of this size.", "Split the file.").into());
        }
        let upload = match self.upload.take() {
            Some(upload) => upload,
            None => self.open(content, part_size, target).await?,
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

    fn settings_digest(&self, content_type: Option<&str>) -> String {
        let settings = serde_json::to_vec(&(self.object.settings, content_type, &self.replaces)).unwrap_or_default();
        resume::digest_of(&[&settings])
    }

    /// Whether `earlier` has this run's settings. A type that the first release guessed is no reason to start over.
    fn has_settings_of(&self, earlier: &Record, content: &Content<'_>) -> bool {
        let flags = self.object.settings;
        let is_guessed = flags.content_type.is_none() && !self.bucket.options.no_type_guess;
        let former =
            content.path().and_then(|path| content_type::first_release_guess(path, flags.content_encoding.is_some()));
        earlier.settings == self.settings_digest(self.object.content_type)
            || (is_guessed && earlier.settings == self.settings_digest(former))
    }

    async fn open(&mut self, content: &Content<'_>, part_size: u64, target: &Target) -> Result<Upload<'a>, Stop> {
        let (bucket, object, size) = (self.bucket, self.object, content.size);
        let wanted = Record::new(size, part_size, self.settings_digest(object.content_type));
        if let Some(earlier) = &self.earlier {
            let mut upload = Upload::recorded(bucket, object.key, earlier);
            if (earlier.size, earlier.part_size) != (size, part_size) || !self.has_settings_of(earlier, content) {
                upload.abort(target).await;
            } else if upload.find_parts().await? {
                self.earlier = None;
                return Ok(upload);
            }
            self.earlier = None;
        }
        let upload = Upload::create(bucket, object, target).await?;
        let mut record = wanted;
        (record.upload_id, record.crc, record.crc_echoed) = (upload.id.clone(), upload.crc, upload.crc_echoed);
        if let Some(Err(error)) = self.slot.as_mut().map(|slot| slot.write(&record)) {
            warn_no_resume(bucket, &error);
            self.slot.take().into_iter().for_each(CacheFile::remove);
        }
        Ok(upload)
    }

    /// Gives up the current upload, so that the next attempt starts anew.
    pub async fn discard(&mut self, target: &Target) {
        if let Some(upload) = self.upload.take() {
            upload.abort(target).await;
        }
    }

    /// Leaves no parts behind, unless a rerun can use them.
    pub async fn wind_up(mut self: Box<Self>, target: &Target, stop: Option<&Stop>) {
        let earlier = self.earlier.as_ref().map(|earlier| Upload::recorded(self.bucket, self.object.key, earlier));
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
                target.warn("PartsKept", message);
                true
            }
            Some(upload) => !upload.abort(target).await,
            None => false,
        };
        self.slot.take().filter(|_| !keep_record).into_iter().for_each(CacheFile::remove);
    }
}

fn warn_no_resume(bucket: &Bucket<'_>, error: &std::io::Error) {
    let message = format!("The resume cache cannot be written ({error}), so an interrupted upload would start over.");
    bucket.run.state.warn("NoResume", message);
}

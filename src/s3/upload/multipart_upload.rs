//! One multipart upload in the store: created, given parts, completed or aborted.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::resume;
use crate::engine::{CallError, Class, Stop};
use crate::model::{Code, Target};
use crate::s3::source::content::{self, Content};
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::{Payload, Piece};
use crate::s3::store::api::{
    ABORT_UPLOAD, COMPLETE_UPLOAD, CREATE_UPLOAD, Condition, Integrity, LIST_PARTS, NewObject, Part, Receipt,
    UPLOAD_PART, UploadRef,
};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::features::{
    Guard, MISMATCHES_TO_DROP_CRC, MOST_MISMATCHES, arrived_whole, is_mismatch, may_be_about_header,
};

pub struct Upload<'a> {
    bucket: &'a Bucket<'a>,
    key: &'a str,
    pub id: String,
    pub crc: bool,
    pub crc_echoed: bool,
    /// The parts that are known to hold the source's bytes, each with our own CRC.
    parts: RefCell<BTreeMap<i32, Part>>,
    /// The parts that an earlier run left, not checked yet.
    found: BTreeMap<i32, Part>,
    /// Set when one part has failed, so that the others stop after their current attempt.
    abandoned: Cell<bool>,
}

impl<'a> Upload<'a> {
    fn new(bucket: &'a Bucket<'a>, key: &'a str, id: String, crc: bool, crc_echoed: bool) -> Self {
        Self {
            bucket,
            key,
            id,
            crc,
            crc_echoed,
            parts: RefCell::default(),
            found: BTreeMap::new(),
            abandoned: Cell::default(),
        }
    }

    /// A Create whose reply is lost may leave an empty upload, which cannot be told from anyone else's.
    pub async fn create(
        bucket: &'a Bucket<'a>,
        key: &'a str,
        object: NewObject<'_>,
        target: &Target,
    ) -> Result<Self, Stop> {
        let create = async |crc: bool, _: &Condition| {
            let attempt = async || {
                let is_sent = Cell::new(false);
                let call = || {
                    is_sent.set(true);
                    bucket.store.create_upload(&bucket.creation, object, crc)
                };
                let outcome = bucket.attempt(&CREATE_UPLOAD, Work::Brief, Some(&bucket.creation), call).await;
                if is_sent.get() && outcome.as_ref().is_err_and(Stop::may_have_applied) {
                    let message = "CreateMultipartUpload got no reply, so an empty upload may be left at this key. It \
                                   costs nothing, and a lifecycle rule with AbortIncompleteMultipartUpload removes it.";
                    target.warn(Code::UploadIdLost, message);
                }
                outcome
            };
            let (id, echoed) = bucket.retry(attempt).await?;
            Ok(Self::new(bucket, key, id, crc, crc && (echoed || bucket.features.has_whole_api())))
        };
        bucket.features.negotiate(true, Guard::NONE, create).await
    }

    pub fn recorded(bucket: &'a Bucket<'a>, key: &'a str, record: &resume::Record) -> Self {
        Self::new(bucket, key, record.upload_id.clone(), record.crc, record.crc_echoed)
    }

    fn reference(&self) -> UploadRef<'_> {
        UploadRef { key: self.key, id: &self.id }
    }

    /// Asks which parts an earlier run left. Returns whether the upload may still exist.
    pub async fn find_parts(&mut self) -> Result<bool, Stop> {
        let Bucket { run, store, .. } = self.bucket;
        match run.read_all(&LIST_PARTS, |marker| store.list_parts(self.reference(), marker)).await {
            Ok(parts) => self.found = parts.into_iter().map(|part| (part.number, part)).collect(),
            Err(stop) if stop.is_denial() => {}
            Err(stop) if stop.error().is_some_and(|error| error.class() == Class::Refused) => return Ok(false),
            Err(stop) => return Err(stop),
        }
        Ok(true)
    }

    pub fn has_part(&self, number: i32) -> bool {
        self.parts.borrow().contains_key(&number)
    }

    pub fn abandon(&self) {
        self.abandoned.set(true);
    }

    pub fn take_up(&self) {
        self.abandoned.set(false);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.get()
    }

    /// Whether `stop` may mean that the store accepts the checksum's name at creation, but not its value in a part.
    pub fn may_have_refused_crc(&self, stop: &Stop) -> bool {
        self.crc
            && !self.bucket.features.checks_crc()
            && self.parts.borrow().is_empty()
            && stop.refusal().is_some_and(|error| may_be_about_header(error) || is_mismatch(error))
    }

    pub async fn store_part(&self, number: i32, piece: Piece, source: &Content<'_>) -> Result<(), Stop> {
        self.try_store_part(number, piece, source).await.inspect_err(|_| self.abandon())
    }

    async fn try_store_part(&self, number: i32, piece: Piece, source: &Content<'_>) -> Result<(), Stop> {
        let bucket = self.bucket;
        let size = piece.size();
        let _slot = bucket.run.within_deadline(bucket.concurrency.admit_part(size)).await?;
        let found = self.found.get(&number).filter(|part| part.size == size);
        let sends_md5 = !self.crc_echoed || bucket.options.settings.locks();
        let with_md5 = sends_md5 || found.is_some_and(|part| part.crc.is_none());
        let algorithms = &[Algorithm::Crc64Nvme, Algorithm::Md5][..1 + usize::from(with_md5)];
        let digests =
            bucket.run.await_input(piece.digests(algorithms)).await?.map_err(|error| source.failure(&error))?;
        let crc = digests.first().and_then(|crc| digest::crc_from(crc));
        let md5 = digests.get(1).and_then(|md5| md5[..].try_into().ok());
        let is_ours = |part: &&Part| {
            part.crc.map_or(md5.is_some() && md5 == digest::md5_in(&part.etag), |theirs| Some(theirs) == crc)
        };
        let meter = bucket.meter(size);
        let damage = Cell::new(0);
        let integrity = Cell::new(Integrity { crc: crc.filter(|_| self.crc), md5: md5.filter(|_| sends_md5) });
        let damaged = async |why: String| {
            if let Some(path) = source.path()
                && piece.digests(algorithms).await.is_ok_and(|now| now != digests)
            {
                return content::changed(path);
            }
            damage.update(|count| count + 1);
            let may_drop_crc = self.crc && !bucket.features.checks_crc() && self.parts.borrow().is_empty();
            let most = if may_drop_crc { MISMATCHES_TO_DROP_CRC } else { MOST_MISMATCHES };
            let class = if damage.get() < most { Class::NotApplied } else { Class::Refused };
            CallError::new(class, Code::BadDigest, format!("part {number} arrived damaged: {why}")).into()
        };
        let send = async || {
            if self.is_abandoned() {
                return Ok(None);
            }
            let call = || {
                let body = Payload::new(&piece, bucket.bandwidth.clone());
                bucket.store.put_part(&bucket.creation, self.reference(), number, body, integrity.get())
            };
            source.check_unchanged()?;
            let receipt = match bucket.attempt(&UPLOAD_PART, Work::Body(&meter), Some(&bucket.creation), call).await {
                Err(Stop::Call(error)) if is_mismatch(&error) => return Err(damaged(error.message).await),
                receipt => receipt?,
            };
            let mut whole = arrived_whole(integrity.get(), &receipt);
            // The store took up the checksum at creation, and now shows no sign of having checked it.
            if whole.is_none() {
                let md5 = piece.digests(&[Algorithm::Md5]).await.map_err(|error| source.failure(&error))?.concat();
                integrity.set(Integrity { md5: md5.try_into().ok(), ..integrity.get() });
                whole = Some(receipt.etag.as_deref().and_then(digest::md5_in) == integrity.get().md5);
            }
            let has_only_etag_against_it = whole == Some(false) && receipt.crc.is_none() && !self.crc_echoed;
            if whole == Some(true) || (has_only_etag_against_it && self.store_checks_md5(number).await?) {
                return Ok(Some(receipt.etag.ok_or_else(|| CallError::incomplete("ETag"))?));
            }
            Err(damaged("the store shows another checksum for it".into()).await)
        };
        let etag = match found.filter(is_ours) {
            Some(part) => Some(part.etag.clone()),
            None => bucket.retry(send).await?,
        };
        if let Some(etag) = etag {
            meter.finish();
            self.parts.borrow_mut().insert(number, Part { number, size, etag, crc });
        }
        Ok(())
    }

    /// Sends a byte with a wrong Content-MD5 as the part, once a run. If the store refuses that, it has checked the real
    /// part too, and only its ETags are odd. If it does not, the part has to be sent again anyway.
    async fn store_checks_md5(&self, number: i32) -> Result<bool, Stop> {
        let bucket = self.bucket;
        let byte = Piece::Memory(vec![0].into());
        let wrong = Integrity { crc: None, md5: Some([0; 16]) };
        let call =
            || bucket.store.put_part(&bucket.creation, self.reference(), number, Payload::new(&byte, None), wrong);
        let probe = async || match bucket.attempt(&UPLOAD_PART, Work::Brief, Some(&bucket.creation), call).await {
            Err(Stop::Call(error)) if is_mismatch(&error) => Ok(true),
            outcome => outcome.map(|_| false),
        };
        bucket.features.checks_md5.get_or_try_init(probe).await.copied()
    }

    pub fn stored_size(&self) -> u64 {
        self.parts.borrow().values().map(|part| part.size).sum()
    }

    pub fn whole_crc(&self) -> u64 {
        digest::joined_crc(self.parts.borrow().values().map(|part| (part.crc.unwrap_or_default(), part.size)))
    }

    pub fn expected_etag(&self) -> Option<String> {
        digest::joined_etag(self.parts.borrow().values().map(|part| &*part.etag))
    }

    /// Sends Complete once, with the CRC of all parts. Returns the receipt, and whether the object is whole.
    pub async fn complete(&self, guard: Guard<'_>, target: &Target) -> Result<(Receipt, bool), Stop> {
        let bucket = self.bucket;
        let crc = self.whole_crc();
        let parts: Vec<_> = self.parts.borrow().values().cloned().collect();
        let permit = &bucket.part.permit(target, None)?;
        let send = async |with_crc: bool, condition: &Condition| {
            let crc = (self.crc_echoed || with_crc).then_some(crc);
            let call = || bucket.store.complete(permit, self.reference(), &parts, crc, condition);
            bucket.attempt(&COMPLETE_UPLOAD, Work::Lengthy, Some(permit), call).await
        };
        let mut receipt = bucket.features.negotiate(self.crc && !self.crc_echoed, guard, send).await?;
        // Ceph's reply leaves the ETag empty.
        receipt.etag = receipt.etag.or_else(|| self.expected_etag());
        let whole = receipt.crc.is_none_or(|theirs| theirs == crc);
        Ok((receipt, whole))
    }

    /// Removes the parts, also after the deadline. Returns whether they are gone.
    pub async fn abort(&self, target: &Target) -> bool {
        let Bucket { run, store, creation, .. } = self.bucket;
        let gone = match run
            .retry(async || {
                self.bucket
                    .attempt(&ABORT_UPLOAD, Work::Brief, Some(creation), || store.abort(creation, self.reference()))
                    .await
            })
            .await
        {
            Ok(()) => true,
            Err(Stop::Deadline) => run.last_attempt(creation, store.abort(creation, self.reference())).await,
            Err(stop) => stop.has_code("NoSuchUpload"),
        };
        if !gone {
            let message = format!(
                "The parts of upload {} could not be removed (s3:AbortMultipartUpload), and are billed.",
                self.id
            );
            target.warn(Code::PartsLeft, message);
        }
        gone
    }
}

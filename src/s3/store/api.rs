//! The S3 calls that settle makes, all on one bucket.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::aws::apis;
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::Tags;
use crate::s3::Settings;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::payload::Payload;

const BY_FLAGS: &[&str] = &["s3:PutObjectTagging", "s3:PutObjectAcl"];

apis! { CALLS:
    HEAD_OBJECT = Api::read("s3", "HeadObject").allowed_by("GetObject");
    GET_OBJECT = Api::read("s3", "GetObject");
    LIST_OBJECTS = Api::read("s3", "ListObjectsV2").allowed_by("ListBucket");
    GET_OBJECT_TAGGING = Api::read("s3", "GetObjectTagging");
    GET_OBJECT_ACL = Api::read("s3", "GetObjectAcl");
    GET_VERSIONING = Api::read("s3", "GetBucketVersioning");
    LIST_PARTS = Api::read("s3", "ListParts").allowed_by("ListMultipartUploadParts");
    PUT_OBJECT = Api::create("s3", "PutObject").also_needing(BY_FLAGS);
    CREATE_UPLOAD = Api::create("s3", "CreateMultipartUpload").allowed_by("PutObject").also_needing(BY_FLAGS);
    UPLOAD_PART = Api::create("s3", "UploadPart").allowed_by("PutObject");
    COMPLETE_UPLOAD = Api::create("s3", "CompleteMultipartUpload").allowed_by("PutObject");
    ABORT_UPLOAD = Api::create("s3", "AbortMultipartUpload");
}

apis! { MIRROR_CALLS:
    DELETE_OBJECT = Api::delete("s3", "DeleteObject");
    DELETE_OBJECTS = Api::delete("s3", "DeleteObjects").allowed_by("DeleteObject");
}

apis! { LOCK_CALLS:
    GET_RETENTION = Api::read("s3", "GetObjectRetention");
    GET_LEGAL_HOLD = Api::read("s3", "GetObjectLegalHold");
}

/// For the IAM policy: what a write needs if it sets a lock.
pub static PUT_LOCKED: Api =
    Api::create("s3", "PutObject").also_needing(&["s3:PutObjectLegalHold", "s3:PutObjectRetention"]);

pub const PAGE_SIZE: i32 = 1000;

/// An object as a HEAD or a listing shows it.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// Some stores leave it out of a HEAD.
    pub size: Option<u64>,
    pub etag: Option<String>,
    pub version_id: Option<String>,
    pub modified: Option<Timestamp>,
    /// A listing leaves this out.
    pub detail: Option<Box<Detail>>,
}

impl Stored {
    /// Whether it shows a checksum of the whole object.
    pub fn has_checksum(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| !detail.checksums.is_empty())
    }

    /// A HEAD gives whole seconds. Takes over a listing's time if that is the same one.
    pub fn take_finer_time(&mut self, listed: Option<Timestamp>) {
        if self.modified.zip(listed).is_some_and(|(ours, finer)| ours.as_second() == finer.as_second()) {
            self.modified = listed;
        }
    }
}

/// A digest of the digests of an object's parts, which S3 writes as `DIGEST-PARTS`.
#[derive(Clone, Debug)]
pub struct Composite {
    pub algorithm: Algorithm,
    pub value: Vec<u8>,
    pub parts: u64,
}

impl Composite {
    pub fn in_etag(etag: &str) -> Option<Self> {
        let (md5, parts) = etag.split_once('-')?;
        Some(Self { algorithm: Algorithm::Md5, value: digest::md5_in(md5)?.into(), parts: parts.parse().ok()? })
    }

    pub fn in_checksum(algorithm: Algorithm, checksum: &str) -> Option<Self> {
        let (value, parts) = checksum.split_once('-')?;
        Some(Self { algorithm, value: digest::decode(value)?, parts: parts.parse().ok()? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versioning {
    Off,
    Enabled,
    Suspended,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub composite: Option<Composite>,
    /// Checksums of the whole object.
    pub checksums: Vec<(Algorithm, Vec<u8>)>,
    /// Without tags and ACL, which have calls of their own.
    pub settings: Settings,
}

/// The reply to a write.
#[derive(Clone, Debug, Default)]
pub struct Receipt {
    pub etag: Option<String>,
    pub version_id: Option<String>,
    pub crc: Option<u64>,
    /// Whether encryption keeps the ETag from being an MD5, though it looks like one.
    pub opaque_etag: bool,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub number: i32,
    pub size: u64,
    pub etag: String,
    pub crc: Option<u64>,
}

/// What the server is asked to check a body against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integrity {
    pub crc: Option<u64>,
    pub md5: Option<[u8; 16]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    IfAbsent,
    IfEtag(String),
    /// Without its quotes, which is the only way in which Ceph takes it.
    IfBareEtag(String),
}

#[derive(Clone, Copy, Debug)]
pub struct NewObject<'a> {
    pub key: &'a str,
    pub settings: &'a Settings,
    pub content_type: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub struct UploadRef<'a> {
    pub key: &'a str,
    pub id: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct ListRange {
    pub prefix: String,
    pub start_after: Option<String>,
    pub token: Option<String>,
    pub most: i32,
}

/// It names no version, so a bucket with versioning keeps the data.
#[derive(Clone, Debug)]
pub struct Deletion {
    pub key: String,
    pub condition: Condition,
}

/// A key that a batch did not delete.
pub type KeyError = (String, Box<CallError>);

/// What reading a whole object showed.
#[derive(Debug)]
pub struct Download {
    pub md5: Vec<u8>,
    pub etag: Option<String>,
}

#[async_trait(?Send)]
pub trait Store {
    fn region(&self) -> String;
    /// A refused HEAD has no body, so its fault has only a status.
    async fn head(&self, key: &str, with_checksums: bool) -> CallResult<Option<Stored>>;
    async fn download(&self, key: &str) -> CallResult<Download>;
    async fn list(&self, range: &ListRange) -> CallResult<Page<(String, Stored)>>;
    async fn versioning(&self) -> CallResult<Versioning>;
    async fn tags(&self, key: &str) -> CallResult<Tags>;
    /// What the ACL grants to others than the owner, as in `AllUsers:READ` or `Account:FULL_CONTROL`.
    async fn grants(&self, key: &str) -> CallResult<BTreeSet<String>>;
    async fn put(
        &self,
        permit: &Permit,
        object: NewObject<'_>,
        body: Payload,
        integrity: Integrity,
        condition: &Condition,
    ) -> CallResult<Receipt>;
    /// Returns the upload's id, and whether the store took up the checksum.
    async fn create_upload(&self, permit: &Permit, object: NewObject<'_>, with_crc: bool)
    -> CallResult<(String, bool)>;
    async fn put_part(
        &self,
        permit: &Permit,
        upload: UploadRef<'_>,
        number: i32,
        body: Payload,
        integrity: Integrity,
    ) -> CallResult<Receipt>;
    async fn list_parts(&self, upload: UploadRef<'_>, marker: Option<String>) -> CallResult<Page<Part>>;
    async fn complete(
        &self,
        permit: &Permit,
        upload: UploadRef<'_>,
        parts: &[Part],
        crc: Option<u64>,
        condition: &Condition,
    ) -> CallResult<Receipt>;
    async fn abort(&self, permit: &Permit, upload: UploadRef<'_>) -> CallResult<()>;
    /// Settings that hold only the object's legal hold, or else only its retention.
    async fn lock(&self, key: &str, legal_hold: bool) -> CallResult<Settings>;
    async fn delete(&self, permit: &Permit, deletion: &Deletion) -> CallResult<()>;
    async fn delete_many(&self, permit: &Permit, deletions: &[Deletion]) -> CallResult<Vec<KeyError>>;
}

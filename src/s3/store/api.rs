//! The S3 calls that settle makes, all on one bucket.

use std::collections::BTreeSet;
use std::ops::Range;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use jiff::Timestamp;

use crate::aws::apis;
use crate::engine::{Action, Api, CallError, CallResult, Page, Permit};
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

apis! { VERSION_READS:
    HEAD_VERSION = Api::read("s3", "HeadObject").allowed_by("GetObjectVersion");
    GET_VERSION = Api::read("s3", "GetObject").allowed_by("GetObjectVersion");
}

pub static LIST_VERSIONS: Api = Api::read("s3", "ListObjectVersions").allowed_by("ListBucketVersions");
pub static DELETE_BUCKET: Api = Api::delete("s3", "DeleteBucket");

apis! { ALL_VERSIONS_CALLS:
    LIST_UPLOADS = Api::read("s3", "ListMultipartUploads").allowed_by("ListBucketMultipartUploads");
    DELETE_VERSION = Api::write("s3", "DeleteObject", Action::DeleteVersion).allowed_by("DeleteObjectVersion");
    DELETE_VERSIONS = Api::write("s3", "DeleteObjects", Action::DeleteVersion).allowed_by("DeleteObjectVersion");
    ABORT_UNFINISHED = Api::write("s3", "AbortMultipartUpload", Action::DeleteVersion);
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
    /// Enabled or suspended, and no version goes without an MFA code of the root user.
    MfaDelete,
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

#[derive(Clone, Debug)]
pub struct Deletion {
    pub key: String,
    /// Without one, a bucket with versioning keeps the data.
    pub version: Option<String>,
    pub condition: Condition,
}

/// A key that a batch did not delete, with the version if the reply names one.
pub type KeyError = ((String, Option<String>), Box<CallError>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    Object,
    Marker,
    /// An unfinished multipart upload.
    Upload,
}

/// One line of a listing of objects, versions or uploads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub key: String,
    pub kind: EntryKind,
    /// The version's or the upload's.
    pub id: Option<String>,
    pub is_latest: bool,
    pub size: u64,
    pub etag: Option<String>,
    pub modified: Option<Timestamp>,
}

impl Entry {
    pub fn current(key: String, Stored { size, etag, modified, .. }: Stored) -> Self {
        Self { key, kind: EntryKind::Object, id: None, is_latest: true, size: size.unwrap_or(0), etag, modified }
    }
}

/// Where a listing goes on: its token or key marker, and its id marker.
pub type Marker = (String, Option<String>);

#[derive(Clone, Debug, Default)]
pub struct EntryPage {
    /// Versions and markers come in two lists, so their order says nothing.
    pub entries: Vec<Entry>,
    pub next: Option<Marker>,
}

/// An object's current version, or a given one.
#[derive(Clone, Copy, Debug)]
pub struct ObjectRef<'a> {
    pub key: &'a str,
    pub version: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct Get<'a> {
    pub object: ObjectRef<'a>,
    /// Without one, the reply has the object's checksums.
    pub range: Option<Range<u64>>,
    pub if_etag: Option<&'a str>,
}

/// The reply to a GET, with its body still to come.
pub struct Reading {
    /// Its size is that of the whole object.
    pub stored: Stored,
    /// Nothing if the reply is the whole object, as from a store that ignores ranges.
    pub range: Option<Range<u64>>,
    pub body: BoxStream<'static, CallResult<Bytes>>,
}

/// What reading a whole object showed.
#[derive(Debug)]
pub struct Download {
    pub md5: Vec<u8>,
    pub etag: Option<String>,
}

#[async_trait(?Send)]
pub trait Store {
    fn region(&self) -> String;
    /// The `Server` header of its replies; empty before the first listing or `head`.
    fn server(&self) -> &str {
        ""
    }
    /// A refused HEAD has no body, so its fault has only a status.
    async fn head(&self, key: &str, with_checksums: bool) -> CallResult<Option<Stored>>;
    /// With checksums. For a `part`, counted from 1, the size is that part's.
    async fn head_of(&self, object: ObjectRef<'_>, part: Option<i32>) -> CallResult<Option<Stored>>;
    async fn get(&self, get: &Get<'_>) -> CallResult<Reading>;
    async fn list_versions(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage>;
    async fn list_uploads(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage>;
    async fn delete_bucket(&self, permit: &Permit) -> CallResult<()>;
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

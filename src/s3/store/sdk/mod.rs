//! S3 through the AWS SDK.

mod client;
mod deletions;
mod endpoint;
mod overhead;
mod replies;

use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_s3::Client;
use aws_sdk_s3::primitives::ByteStream;
use aws_sdk_s3::types::{
    ChecksumAlgorithm, ChecksumMode, ChecksumType, CompletedMultipartUpload, CompletedPart, EncodingType, RequestPayer,
};
use aws_smithy_types::DateTime;
use futures::FutureExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::client::BucketClient;
use super::api::{
    Condition, Deletion, EntryPage, Get, Integrity, KeyError, ListRange, Marker, NewObject, ObjectRef, PAGE_SIZE, Part,
    Reading, Receipt, Store, Stored, UploadRef, Versioning,
};
use super::customer_key::CustomerKey;
use super::settings::{self, Settings};
use crate::aws::{self, Session};
use crate::engine::{CallError, CallResult, Class, Page, Permit};
use crate::model::Tags;
use crate::s3::is_directory_bucket;
use crate::s3::source::digest;
use crate::s3::source::payload::Payload;

/// How the bucket is reached.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub path_style: bool,
    pub expected_owner: Option<String>,
    pub requester_pays: bool,
    pub customer_key: Option<CustomerKey>,
}

pub struct SdkStore {
    client: BucketClient,
    bucket: String,
    access: Access,
    /// The configured endpoint, unless it is one of AWS's.
    pub foreign_endpoint: Option<String>,
    server: replies::ServerName,
}

impl SdkStore {
    pub fn new(session: &Session, bucket: &str, access: Access) -> Self {
        let endpoint = session.custom_endpoint("S3");
        let by_default = session
            .s3_setting("addressing_style")
            .map_or(endpoint.is_some(), |style| style == "path" || (style != "virtual" && endpoint.is_some()));
        let needs_host = bucket.starts_with("arn:") || is_directory_bucket(bucket) || session.accelerates_s3();
        let client = BucketClient::new(session, access.path_style || (by_default && !needs_host));
        Self {
            client,
            bucket: bucket.into(),
            access,
            foreign_endpoint: endpoint.filter(|url| !is_aws(url)),
            server: replies::ServerName::default(),
        }
    }

    /// A reply with no ETag is no receipt, unless it `names_object`. Under a customer's key no ETag is an MD5.
    fn checked(&self, receipt: Receipt, names_object: bool) -> CallResult<Receipt> {
        if receipt.etag.is_none() && !names_object {
            return Err(CallError::incomplete("ETag"));
        }
        Ok(Receipt { opaque_etag: receipt.opaque_etag || self.access.customer_key.is_some(), ..receipt })
    }
}

/// The reply to a HEAD has no body, so its status is all that there is.
fn found(outcome: CallResult<Stored>) -> CallResult<Option<Stored>> {
    match outcome {
        Err(error) if error.status == Some(404) => Ok(None),
        Err(error) if error.class() == Class::OutcomeUnknown && matches!(error.status, Some(400 | 403 | 405 | 416)) => {
            Err(error.into_refusal())
        }
        outcome => outcome.map(Some),
    }
}

fn is_aws(endpoint: &str) -> bool {
    let host = url::Url::parse(endpoint).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default();
    [".amazonaws.com", ".amazonaws.com.cn", ".api.aws"].iter().any(|suffix| host.ends_with(suffix))
}

// The SDK's request builders share no trait, so what they have in common is set by macros.
macro_rules! on_bucket {
    ($store:ident, $request:expr) => {
        $request
            .bucket(&$store.bucket)
            .set_expected_bucket_owner($store.access.expected_owner.clone())
            .set_request_payer($store.access.requester_pays.then_some(RequestPayer::Requester))
    };
}

/// For the calls that touch an object's content.
macro_rules! with_key {
    ($store:ident, $request:expr) => {{
        let request = on_bucket!($store, $request);
        match &$store.access.customer_key {
            Some(secret) => request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(secret.header())
                .sse_customer_key_md5(secret.md5()),
            None => request,
        }
    }};
}

macro_rules! describing {
    ($object:ident, $request:expr) => {{
        let given = $object.settings;
        let request = $request.key($object.key).set_content_type($object.content_type.map(Into::into));
        let metadata = given.metadata.iter().map(|(name, value)| (name.clone(), settings::to_header(value)));
        // Each setter copies the whole builder.
        if *given == Settings::default() {
            request
        } else {
            request
                .set_cache_control(given.cache_control.clone())
                .set_content_encoding(given.content_encoding.clone())
                .set_content_disposition(given.content_disposition.clone())
                .set_content_language(given.content_language.clone())
                .set_website_redirect_location(given.website_redirect.clone())
                .set_expires(given.expires.map(DateTime::from_secs))
                .set_metadata((!given.metadata.is_empty()).then(|| metadata.collect()))
                .set_storage_class(given.storage_class.as_deref().map(Into::into))
                .set_server_side_encryption(given.sse.as_deref().map(Into::into))
                .set_ssekms_key_id(given.kms_key.clone())
                .set_acl(given.acl.as_deref().map(Into::into))
                .set_object_lock_mode(given.retention.as_ref().map(|lock| lock.mode.as_str().into()))
                .set_object_lock_retain_until_date(given.retention.as_ref().map(|lock| DateTime::from_secs(lock.until)))
                .set_object_lock_legal_hold_status(given.legal_hold.map(|on| (if on { "ON" } else { "OFF" }).into()))
                .set_tagging(tagging(&given.tags))
        }
    }};
}

macro_rules! provided {
    ($condition:ident, $request:expr) => {
        match $condition {
            Condition::Always => $request,
            Condition::IfAbsent => $request.if_none_match("*"),
            Condition::IfEtag(etag) => $request.if_match(format!("\"{etag}\"")),
            Condition::IfBareEtag(etag) => $request.if_match(etag),
        }
    };
}

macro_rules! carrying {
    ($body:ident, $integrity:ident, $request:expr) => {
        $request
            .content_length($body.piece.size() as i64)
            .set_checksum_crc64_nvme($integrity.crc.map(encode_crc))
            .set_content_md5($integrity.md5.map(digest::encode))
            .body(ByteStream::from_body_1_x($body))
    };
}

fn tagging(tags: &Tags) -> Option<String> {
    let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
    let pairs: Vec<_> = tags.iter().map(|(key, value)| format!("{}={}", encode(key), encode(value))).collect();
    (!pairs.is_empty()).then(|| pairs.join("&"))
}

fn encode_crc(crc: u64) -> String {
    digest::encode(crc.to_be_bytes())
}

#[async_trait(?Send)]
impl Store for SdkStore {
    fn region(&self) -> String {
        self.client.region()
    }

    fn server(&self) -> &str {
        self.server.0.get().map_or("", String::as_str)
    }

    async fn head(&self, key: &str, with_checksums: bool) -> CallResult<Option<Stored>> {
        let mode = with_checksums.then_some(ChecksumMode::Enabled);
        let head = async |packed: bool| {
            let send = |s3: &Client| {
                let request = with_key!(self, s3.head_object()).key(key).set_checksum_mode(mode.clone()).customize();
                let request =
                    if self.server.0.get().is_none() { request.interceptor(self.server.clone()) } else { request };
                if packed { request.interceptor(replies::AcceptGzip) } else { request }.send()
            };
            self.client.call(send).await.map(replies::stored)
        };
        match head(false).await {
            Ok(Stored { size: None, .. }) => head(true).await.map(Some),
            outcome => found(outcome),
        }
    }

    async fn head_of(&self, object: ObjectRef<'_>, part: Option<i32>) -> CallResult<Option<Stored>> {
        let send = |s3: &Client| {
            let request = with_key!(self, s3.head_object()).key(object.key).checksum_mode(ChecksumMode::Enabled);
            request.set_version_id(object.version.map(Into::into)).set_part_number(part).send()
        };
        found(self.client.call(send).await.map(replies::stored))
    }

    async fn get(&self, get: &Get<'_>) -> CallResult<Reading> {
        let is_whole = get.range.is_none();
        let send = |s3: &Client| {
            with_key!(self, s3.get_object())
                .key(get.object.key)
                .set_version_id(get.object.version.map(Into::into))
                .set_range(get.range.as_ref().map(|range| format!("bytes={}-{}", range.start, range.end - 1)))
                .set_if_match(get.if_etag.map(|etag| format!("\"{etag}\"")))
                .customize()
                // Given as a field, the mode would have the SDK hash the body a second time.
                .mutate_request(move |request| {
                    if is_whole {
                        request.headers_mut().insert("x-amz-checksum-mode", "ENABLED");
                    }
                })
                .send()
        };
        replies::reading(self.client.call(send).await?)
    }

    async fn list_versions(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage> {
        let output = self.client.call(|s3| {
            on_bucket!(self, s3.list_object_versions())
                .prefix(prefix)
                .set_key_marker(after.map(|(key, _)| key.clone()))
                .set_version_id_marker(after.and_then(|(_, id)| id.clone()))
                .max_keys(PAGE_SIZE)
                .encoding_type(EncodingType::Url)
                .customize()
                .interceptor(self.server.clone())
                .send()
        });
        replies::versions(&output.await?)
    }

    async fn list_uploads(&self, prefix: &str, after: Option<&Marker>) -> CallResult<EntryPage> {
        let output = self.client.call(|s3| {
            on_bucket!(self, s3.list_multipart_uploads())
                .prefix(prefix)
                .set_key_marker(after.map(|(key, _)| key.clone()))
                .set_upload_id_marker(after.and_then(|(_, id)| id.clone()))
                .encoding_type(EncodingType::Url)
                .send()
        });
        replies::uploads(&output.await?)
    }

    async fn delete_bucket(&self, _: &Permit) -> CallResult<()> {
        // A directory bucket answers this header with a 501. The listing just before has checked its owner.
        let owner = self.access.expected_owner.clone().filter(|_| !is_directory_bucket(&self.bucket));
        let send = |s3: &Client| s3.delete_bucket().bucket(&self.bucket).set_expected_bucket_owner(owner).send();
        self.client.call(send).await.map(drop)
    }

    async fn list(&self, range: &ListRange) -> CallResult<Page<(String, Stored)>> {
        let output = self.client.call(|s3| {
            on_bucket!(self, s3.list_objects_v2())
                .prefix(&range.prefix)
                .set_start_after(range.start_after.clone().filter(|_| range.token.is_none()))
                .set_continuation_token(range.token.clone())
                .max_keys(range.most)
                .encoding_type(EncodingType::Url)
                .customize()
                .interceptor(self.server.clone())
                .send()
        });
        replies::page(&output.await?)
    }

    async fn versioning(&self) -> CallResult<Versioning> {
        let owner = self.access.expected_owner.clone();
        let send =
            |s3: &Client| s3.get_bucket_versioning().bucket(&self.bucket).set_expected_bucket_owner(owner).send();
        let output = self.client.call(send).await?;
        Ok(match output.status().map(|status| status.as_str()) {
            _ if output.mfa_delete().is_some_and(|status| status.as_str() == "Enabled") => Versioning::MfaDelete,
            Some("Enabled") => Versioning::Enabled,
            Some("Suspended") => Versioning::Suspended,
            _ => Versioning::Off,
        })
    }

    async fn tags(&self, key: &str) -> CallResult<Tags> {
        let send = |s3: &Client| {
            on_bucket!(self, s3.get_object_tagging()).key(key).customize().interceptor(replies::NotTheObject).send()
        };
        let output = self.client.call(send).await?;
        Ok(aws::tags(output.tag_set().iter().map(|tag| (Some(tag.key()), Some(tag.value())))))
    }

    async fn grants(&self, key: &str) -> CallResult<BTreeSet<String>> {
        let send = |s3: &Client| {
            on_bucket!(self, s3.get_object_acl()).key(key).customize().interceptor(replies::NotTheObject).send()
        };
        let output = self.client.call(send).await?;
        let owner = output.owner().and_then(|owner| owner.id());
        let grants = output.grants().iter().filter_map(|grant| {
            let grantee = grant.grantee()?;
            let account = || grantee.id().filter(|id| !id.is_empty() && Some(*id) != owner).map(|_| "Account");
            let who = grantee.uri().and_then(|group| group.rsplit('/').next()).or_else(account)?;
            Some(format!("{who}:{}", grant.permission()?.as_str()))
        });
        Ok(grants.collect())
    }

    async fn put(
        &self,
        _: &Permit,
        object: NewObject<'_>,
        body: Payload,
        integrity: Integrity,
        condition: &Condition,
    ) -> CallResult<Receipt> {
        let output = self.client.call(|s3| {
            let request = describing!(object, with_key!(self, s3.put_object()));
            carrying!(body, integrity, provided!(condition, request)).send()
        });
        let put = output.await?;
        let receipt =
            replies::receipt(put.e_tag(), put.version_id(), put.checksum_crc64_nvme(), put.server_side_encryption());
        self.checked(receipt, false)
    }

    async fn create_upload(&self, _: &Permit, object: NewObject<'_>, with_crc: bool) -> CallResult<(String, bool)> {
        let output = self.client.call(|s3| {
            describing!(object, with_key!(self, s3.create_multipart_upload()))
                .set_checksum_algorithm(with_crc.then_some(ChecksumAlgorithm::Crc64Nvme))
                .set_checksum_type(with_crc.then_some(ChecksumType::FullObject))
                .send()
                .map(replies::or_created_under_another_root)
        });
        let created = output.await?;
        let id = created.upload_id().filter(|id| !id.is_empty()).ok_or_else(|| CallError::incomplete("upload id"))?;
        Ok((id.into(), created.checksum_algorithm() == Some(&ChecksumAlgorithm::Crc64Nvme)))
    }

    async fn put_part(
        &self,
        _: &Permit,
        upload: UploadRef<'_>,
        number: i32,
        body: Payload,
        integrity: Integrity,
    ) -> CallResult<Receipt> {
        let output = self.client.call(|s3| {
            let request = with_key!(self, s3.upload_part()).key(upload.key).upload_id(upload.id).part_number(number);
            carrying!(body, integrity, request).send()
        });
        let part = output.await?;
        self.checked(
            replies::receipt(part.e_tag(), None, part.checksum_crc64_nvme(), part.server_side_encryption()),
            false,
        )
    }

    async fn list_parts(&self, upload: UploadRef<'_>, marker: Option<String>) -> CallResult<Page<Part>> {
        let output = self.client.call(|s3| {
            with_key!(self, s3.list_parts()).key(upload.key).upload_id(upload.id).set_part_number_marker(marker).send()
        });
        let listed = output.await?;
        let parts = listed.parts().iter().filter_map(|part| {
            let size = replies::size(part.size()).ok()?;
            let etag = replies::etag(part.e_tag())?;
            Some(Part { number: part.part_number()?, size, etag, crc: replies::crc(part.checksum_crc64_nvme()) })
        });
        Ok(Page::new(parts, listed.next_part_number_marker().filter(|_| listed.is_truncated() == Some(true))))
    }

    async fn complete(
        &self,
        _: &Permit,
        upload: UploadRef<'_>,
        parts: &[Part],
        crc: Option<u64>,
        condition: &Condition,
    ) -> CallResult<Receipt> {
        let completed = parts.iter().map(|part| {
            let checksum = part.crc.filter(|_| crc.is_some()).map(encode_crc);
            CompletedPart::builder()
                .part_number(part.number)
                .e_tag(format!("\"{}\"", part.etag))
                .set_checksum_crc64_nvme(checksum)
                .build()
        });
        let output = self.client.call(|s3| {
            let request = with_key!(self, s3.complete_multipart_upload())
                .key(upload.key)
                .upload_id(upload.id)
                .multipart_upload(CompletedMultipartUpload::builder().set_parts(Some(completed.collect())).build())
                .set_checksum_crc64_nvme(crc.map(encode_crc))
                .set_checksum_type(crc.map(|_| ChecksumType::FullObject))
                .set_mpu_object_size(crc.map(|_| parts.iter().map(|part| part.size as i64).sum()));
            provided!(condition, request).send()
        });
        let done = output.await?;
        let receipt = replies::receipt(
            done.e_tag(),
            done.version_id(),
            done.checksum_crc64_nvme(),
            done.server_side_encryption(),
        );
        self.checked(receipt, done.key().is_some())
    }

    async fn abort(&self, _: &Permit, upload: UploadRef<'_>) -> CallResult<()> {
        let send =
            |s3: &Client| on_bucket!(self, s3.abort_multipart_upload()).key(upload.key).upload_id(upload.id).send();
        self.client.call(send).await.map(drop)
    }

    async fn lock(&self, key: &str, legal_hold: bool) -> CallResult<Settings> {
        if legal_hold {
            let send = |s3: &Client| on_bucket!(self, s3.get_object_legal_hold()).key(key).send();
            let output = self.client.call(send).await?;
            let status = output.legal_hold().and_then(|hold| hold.status());
            return Ok(Settings { legal_hold: status.map(|status| status.as_str() == "ON"), ..Settings::default() });
        }
        let send = |s3: &Client| on_bucket!(self, s3.get_object_retention()).key(key).send();
        let output = self.client.call(send).await?;
        let retention = output
            .retention()
            .and_then(|lock| replies::retention(lock.mode().map(|mode| mode.as_str()), lock.retain_until_date()));
        Ok(Settings { retention, ..Settings::default() })
    }

    async fn delete(&self, _: &Permit, deletion: &Deletion) -> CallResult<()> {
        let send = |s3: &Client| {
            let request =
                on_bucket!(self, s3.delete_object()).key(&deletion.key).set_version_id(deletion.version.clone());
            request.set_if_match(deletions::if_match(&deletion.condition)).send()
        };
        self.client.call(send).await.map(drop)
    }

    async fn delete_many(&self, _: &Permit, batch: &[Deletion]) -> CallResult<Vec<KeyError>> {
        let body = deletions::body(batch)?;
        let send = |s3: &Client| {
            let request = on_bucket!(self, s3.delete_objects()).delete(body).customize();
            if self.foreign_endpoint.is_some() { request.mutate_request(deletions::with_md5_alone) } else { request }
                .send()
        };
        Ok(deletions::errors(&self.client.call(send).await?))
    }
}

//! Reads S3's replies.

use std::ops::Range;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use aws_sdk_s3::error::SdkError;
use aws_sdk_s3::operation::create_multipart_upload::{CreateMultipartUploadError, CreateMultipartUploadOutput};
use aws_sdk_s3::operation::get_object::GetObjectOutput;
use aws_sdk_s3::operation::head_object::HeadObjectOutput;
use aws_sdk_s3::operation::list_multipart_uploads::ListMultipartUploadsOutput;
use aws_sdk_s3::operation::list_object_versions::ListObjectVersionsOutput;
use aws_sdk_s3::operation::list_objects_v2::ListObjectsV2Output;
use aws_sdk_s3::types::{ChecksumType, EncodingType, ServerSideEncryption};
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeDeserializationInterceptorContextMut, BeforeTransmitInterceptorContextMut,
};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::DateTime;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::date_time::Format;
use futures::{StreamExt, TryStreamExt};

use crate::aws;
use crate::engine::{CallError, CallResult, Class, Page};
use crate::model::Code;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::store::api::{Composite, Detail, Entry, EntryKind, EntryPage, Marker, Reading, Receipt, Stored};
use crate::s3::store::settings::{self, Retention, Settings};

/// A proxy that compresses may mark an ETag as weak.
pub fn etag(quoted: Option<&str>) -> Option<String> {
    quoted.map(|etag| etag.trim_start_matches("W/").trim_matches('"').to_owned()).filter(|etag| !etag.is_empty())
}

pub fn crc(encoded: Option<&str>) -> Option<u64> {
    digest::crc_from(&digest::decode(encoded?)?)
}

/// Every object of a bucket without versioning has the version `null`.
fn version(id: Option<&str>) -> Option<String> {
    id.filter(|id| *id != "null").map(Into::into)
}

pub fn size(size: Option<i64>) -> CallResult<u64> {
    size.and_then(|size| size.try_into().ok()).ok_or_else(|| CallError::incomplete("size"))
}

pub fn receipt(
    quoted: Option<&str>,
    id: Option<&str>,
    checksum: Option<&str>,
    sse: Option<&ServerSideEncryption>,
) -> Receipt {
    Receipt {
        etag: etag(quoted),
        version_id: version(id),
        crc: crc(checksum),
        opaque_etag: sse.is_some_and(|method| *method != ServerSideEncryption::Aes256),
    }
}

/// `rclone serve s3` leaves `Result` off the name of the reply's root, which the SDK refuses.
#[expect(clippy::result_large_err, reason = "the SDK's own type")]
pub fn or_created_under_another_root(reply: Created) -> Created {
    reply.or_else(|error| created_under_another_root(&error).ok_or(error))
}

type Created = Result<CreateMultipartUploadOutput, SdkError<CreateMultipartUploadError>>;

fn created_under_another_root(error: &SdkError<CreateMultipartUploadError>) -> Option<CreateMultipartUploadOutput> {
    #[derive(serde::Deserialize)]
    struct Initiated {
        #[serde(rename = "UploadId")]
        id: String,
    }
    let reply = error.raw_response().filter(|reply| reply.status().is_success())?;
    let created: Initiated = quick_xml::de::from_reader(reply.body().bytes()?).ok()?;
    Some(CreateMultipartUploadOutput::builder().upload_id(created.id).build())
}

pub fn retention(mode: Option<&str>, until: Option<&DateTime>) -> Option<Retention> {
    Some(Retention { mode: mode?.into(), until: until?.secs() })
}

// The replies to a HEAD and to a GET have the same headers, and share no trait.
macro_rules! stored {
    ($reply:expr) => {{
        let head = $reply;
        let checksums = [
            (Algorithm::Crc64Nvme, head.checksum_crc64_nvme()),
            (Algorithm::Crc32c, head.checksum_crc32_c()),
            (Algorithm::Crc32, head.checksum_crc32()),
            (Algorithm::Sha256, head.checksum_sha256()),
            (Algorithm::Sha512, head.checksum_sha512()),
            (Algorithm::Sha1, head.checksum_sha1()),
            (Algorithm::Md5, head.checksum_md5()),
        ];
        let composite = checksums.iter().find_map(|&(algorithm, value)| Composite::in_checksum(algorithm, value?));
        let is_whole = head.checksum_type() != Some(&ChecksumType::Composite);
        let checksums = checksums.into_iter().filter(|_| is_whole).filter_map(|(algorithm, value)| {
            Some((algorithm, digest::decode(value?).filter(|value| value.len() == algorithm.width())?))
        });
        let text = |value: Option<&str>| value.map(String::from);
        let metadata = head
            .metadata()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.to_lowercase(), settings::from_header(value)));
        let settings = Settings {
            content_type: text(head.content_type()),
            cache_control: text(head.cache_control()),
            content_encoding: text(head.content_encoding()),
            content_disposition: text(head.content_disposition()),
            content_language: text(head.content_language()),
            website_redirect: text(head.website_redirect_location()),
            expires: head
                .expires_string()
                .and_then(|date| DateTime::from_str(date, Format::HttpDate).ok())
                .map(|date| date.secs()),
            metadata: metadata.collect(),
            storage_class: text(head.storage_class().map(|class| class.as_str())),
            sse: text(head.server_side_encryption().map(|method| method.as_str())),
            kms_key: text(head.ssekms_key_id()),
            customer_key: text(head.sse_customer_key_md5()),
            retention: retention(
                head.object_lock_mode().map(|mode| mode.as_str()),
                head.object_lock_retain_until_date(),
            ),
            legal_hold: head.object_lock_legal_hold_status().map(|status| status.as_str() == "ON"),
            ..Settings::default()
        };
        Stored {
            size: size(head.content_length()).ok(),
            etag: etag(head.e_tag()),
            version_id: version(head.version_id()),
            modified: aws::timestamp(head.last_modified()),
            detail: Some(Box::new(Detail { checksums: checksums.collect(), composite, settings })),
        }
    }};
}

pub fn stored(head: HeadObjectOutput) -> Stored {
    stored!(&head)
}

/// From `bytes 0-99/1234`: the range, and the object's size.
fn content_range(header: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (range, total) = header.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, total.parse().ok()))
}

pub fn reading(reply: GetObjectOutput) -> CallResult<Reading> {
    let mut stored = stored!(&reply);
    let mut range = None;
    if let Some(header) = reply.content_range() {
        let (given, total) = content_range(header).ok_or_else(|| CallError::incomplete("valid Content-Range"))?;
        range = Some(given);
        stored.size = total;
    }
    let mut body = reply.body;
    let chunks = futures::stream::poll_fn(move |context| Pin::new(&mut body).poll_next(context));
    Ok(Reading { stored, range, body: chunks.map_err(|_| CallError::incomplete("end")).boxed() })
}

fn key(spelt: Option<&str>, encoding: Option<&EncodingType>) -> CallResult<String> {
    let key = spelt.ok_or_else(|| CallError::incomplete("key"))?;
    if encoding != Some(&EncodingType::Url) {
        return Ok(key.into());
    }
    Ok(percent_encoding::percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned())
}

fn time(time: Option<&DateTime>) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_nanosecond(time?.as_nanos()).ok()
}

fn cannot_continue() -> Box<CallError> {
    CallError::new(Class::Refused, Code::NoContinuation, "the listing cannot be continued")
}

fn marker(
    is_truncated: Option<bool>,
    next_key: Option<&str>,
    id: Option<&str>,
    encoding: Option<&EncodingType>,
) -> CallResult<Option<Marker>> {
    if !is_truncated.ok_or_else(|| CallError::incomplete("end marker"))? {
        return Ok(None);
    }
    let next_key = next_key.filter(|key| !key.is_empty()).ok_or_else(cannot_continue)?;
    Ok(Some((key(Some(next_key), encoding)?, id.filter(|id| !id.is_empty()).map(Into::into))))
}

pub fn versions(output: &ListObjectVersionsOutput) -> CallResult<EntryPage> {
    let encoding = output.encoding_type();
    let entry = |kind, name, id: Option<&str>, is_latest: Option<bool>, modified| {
        // With no id, its deletion would add a marker.
        let id = Some(id.filter(|id| !id.is_empty()).ok_or_else(|| CallError::incomplete("version id"))?.into());
        let key = key(name, encoding)?;
        let is_latest = is_latest.unwrap_or(false);
        CallResult::Ok(Entry { key, kind, id, is_latest, size: 0, etag: None, modified: time(modified) })
    };
    let versions = output.versions().iter().map(|it| {
        let entry = entry(EntryKind::Object, it.key(), it.version_id(), it.is_latest(), it.last_modified())?;
        Ok(Entry { size: size(it.size())?, etag: etag(it.e_tag()), ..entry })
    });
    let markers = output.delete_markers().iter();
    let markers =
        markers.map(|it| entry(EntryKind::Marker, it.key(), it.version_id(), it.is_latest(), it.last_modified()));
    Ok(EntryPage {
        entries: versions.chain(markers).collect::<CallResult<_>>()?,
        next: marker(output.is_truncated(), output.next_key_marker(), output.next_version_id_marker(), encoding)?,
    })
}

pub fn uploads(output: &ListMultipartUploadsOutput) -> CallResult<EntryPage> {
    let encoding = output.encoding_type();
    // rclone leaves the flag out.
    let is_truncated =
        output.is_truncated().or(output.bucket().map(|_| output.next_key_marker().is_some_and(|key| !key.is_empty())));
    let entries = output.uploads().iter().map(|it| {
        let id = Some(it.upload_id().ok_or_else(|| CallError::incomplete("upload id"))?.into());
        let key = key(it.key(), encoding)?;
        let modified = time(it.initiated());
        Ok(Entry { key, kind: EntryKind::Upload, id, is_latest: false, size: 0, etag: None, modified })
    });
    Ok(EntryPage {
        entries: entries.collect::<CallResult<_>>()?,
        next: marker(is_truncated, output.next_key_marker(), output.next_upload_id_marker(), encoding)?,
    })
}

pub fn page(output: &ListObjectsV2Output) -> CallResult<Page<(String, Stored)>> {
    let truncated = output.is_truncated().ok_or_else(|| CallError::incomplete("end marker"))?;
    let next = output.next_continuation_token().filter(|token| truncated && !token.is_empty());
    if truncated && next.is_none() {
        return Err(cannot_continue());
    }
    let entry = |object: &aws_sdk_s3::types::Object| {
        let key = key(object.key(), output.encoding_type())?;
        let modified = time(object.last_modified());
        Ok((
            key,
            Stored { size: Some(size(object.size())?), etag: etag(object.e_tag()), modified, ..Stored::default() },
        ))
    };
    Page::of(output.contents().iter().map(entry), next)
}

/// Notes the first `Server` header.
#[derive(Clone, Debug, Default)]
pub struct ServerName(pub Arc<OnceLock<String>>);

impl Intercept for ServerName {
    fn name(&self) -> &'static str {
        "ServerName"
    }

    fn modify_before_deserialization(
        &self,
        context: &mut BeforeDeserializationInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if let Some(name) = context.response().headers().get("server") {
            self.0.get_or_init(|| name.into());
        }
        Ok(())
    }
}

/// `rclone serve s3` answers a read of tags or an ACL with the object, however large. That means that it has neither.
#[derive(Debug)]
pub struct NotTheObject;

impl Intercept for NotTheObject {
    fn name(&self) -> &'static str {
        "NotTheObject"
    }

    fn modify_before_deserialization(
        &self,
        context: &mut BeforeDeserializationInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let reply = context.response_mut();
        if reply.status().is_success() && reply.headers().contains_key("etag") {
            *reply.status_mut() = 501.try_into()?;
            reply.headers_mut().remove("content-length");
            *reply.body_mut() = SdkBody::from("<Error><Code>NotImplemented</Code></Error>");
        }
        Ok(())
    }
}

/// Google's store describes gzip as it would unpack it, unless the caller accepts it packed. The header is added after
/// signing, as that store rewrites it.
#[derive(Debug)]
pub struct AcceptGzip;

impl Intercept for AcceptGzip {
    fn name(&self) -> &'static str {
        "AcceptGzip"
    }

    fn modify_before_transmit(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        context.request_mut().headers_mut().insert("accept-encoding", "gzip");
        Ok(())
    }
}

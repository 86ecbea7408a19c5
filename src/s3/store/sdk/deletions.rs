//! The body and the reply of `DeleteObjects`.

use aws_sdk_s3::operation::delete_objects::DeleteObjectsOutput;
use aws_sdk_s3::types::{Delete, ObjectIdentifier};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;

use crate::aws::class_of;
use crate::engine::{CallError, CallResult, Class};
use crate::model::Code;
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::store::api::{Condition, Deletion, KeyError};

pub fn if_match(condition: &Condition) -> Option<String> {
    match condition {
        Condition::IfEtag(etag) => Some(format!("\"{etag}\"")),
        Condition::IfBareEtag(etag) => Some(etag.clone()),
        Condition::Always | Condition::IfAbsent => None,
    }
}

pub fn body(deletions: &[Deletion]) -> CallResult<Delete> {
    let entry = |each: &Deletion| {
        let object = ObjectIdentifier::builder().key(&each.key).set_version_id(each.version.clone());
        object.set_e_tag(if_match(&each.condition)).build()
    };
    let entries: Result<Vec<_>, _> = deletions.iter().map(entry).collect();
    entries
        .and_then(|entries| Delete::builder().set_objects(Some(entries)).quiet(true).build())
        .map_err(|error| CallError::new(Class::Refused, Code::InvalidRequest, error.to_string()))
}

/// Every store takes Content-MD5, and some take nothing else.
pub fn with_md5_alone(request: &mut HttpRequest) {
    let Some(md5) = request.body().bytes().map(|body| digest::encode(digest::of(Algorithm::Md5, body))) else { return };
    let headers = request.headers_mut();
    headers.remove("x-amz-checksum-crc32");
    headers.remove("x-amz-sdk-checksum-algorithm");
    headers.insert("content-md5", md5);
}

pub fn errors(output: &DeleteObjectsOutput) -> Vec<KeyError> {
    let read = |error: &aws_sdk_s3::types::Error| {
        let code = error.code().unwrap_or("InternalError");
        let message = error.message().unwrap_or_default();
        let version = error.version_id().filter(|id| !id.is_empty()).map(String::from);
        (
            (error.key().unwrap_or_default().to_owned(), version),
            CallError::relayed(class_of(code, message, 200), code, message),
        )
    };
    output.errors().iter().map(read).collect()
}

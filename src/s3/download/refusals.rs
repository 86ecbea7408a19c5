//! Why an object cannot be had, and what to do about it.

use std::io;

use super::{Downloader, Setback};
use crate::engine::{Class, Stop};
use crate::model::{Code, Problem};

pub fn replaced(how: &str) -> Stop {
    let message = format!("The object was replaced or deleted while it was being read, {how}.");
    Problem::failed(Code::ObjectReplaced, message, "Run it again once nothing writes the key, or give --version-id.")
        .retryable()
        .into()
}

pub fn mismatch(how: &str) -> Stop {
    let message = format!("What arrived did not match the object's checksum or ETag, {how}.");
    let hint = "The object may be damaged: try an earlier --version-id. If this store's ETags only look like MD5s, pass \
                --ignore-etag.";
    Problem::failed(Code::ContentMismatch, message, hint).into()
}

pub fn not_written(what: &str, error: &io::Error) -> Stop {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let hint = match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "Make room for it beside the old file, then run it again.",
        PermissionDenied | ReadOnlyFilesystem => "Make its folder writable, or choose another.",
        _ => "Mend what the message names, then run it again.",
    };
    Problem::failed(Code::WriteFailed, format!("{what} could not be written: {error}"), hint).into()
}

impl Downloader<'_> {
    /// What a GET's refusal means.
    pub(super) fn explain(&self, key: &str, stop: Stop) -> Setback {
        let Some(error) = stop.refusal() else { return stop.into() };
        let message = error.message.to_lowercase();
        let has_key = self.bucket.options.settings.customer_key.is_some();
        let hint = match &*error.code {
            "NoSuchBucket" => return self.bucket.missing().into(),
            _ if matches!(error.status, Some(404 | 405)) => return Setback::Missing,
            _ if matches!(error.status, Some(412 | 416)) => return Setback::Replaced,
            "InvalidObjectState" => {
                let version = self.options.version.iter().flat_map(|id| ["--version-id", id]);
                let words = ["--bucket", self.bucket.name, "--key", key].into_iter().chain(version);
                let object = shlex::try_join(words).unwrap_or_default();
                let hint = format!(
                    "Restore it, which takes hours, then run it again: aws s3api restore-object {object} \
                     --restore-request Days=7"
                );
                let problem =
                    Problem::failed(Code::ObjectArchived, "The object is archived, and cannot be read.", hint);
                return Problem { origin: Box::new(error.origin()), ..problem }.into();
            }
            _ if message.contains("server side encryption") || message.contains("encryption parameters") => {
                let hint = "Give the key that the object was stored with, if any: --sse-c --sse-c-key fileb://PATH.";
                return Problem::failed(Code::WrongCustomerKey, error.problem().message, hint).into();
            }
            _ if error.class() != Class::Denied => return stop.into(),
            _ if has_key => " A wrong --sse-c-key is denied in the same way.",
            _ => " Under KMS it needs kms:Decrypt, and without s3:ListBucket a missing key is denied too.",
        };
        let mut problem = error.problem();
        problem.hint += hint;
        problem.into()
    }

    /// For a key that has stayed missing.
    pub async fn missing(&self, key: &str) -> Stop {
        // A HEAD does not tell a missing key from a missing bucket.
        if let Err(Setback::Stop(stop)) = self.probe(key).await {
            return stop;
        }
        let hint = match self.bucket.first_under(key).await {
            Ok(Some(_)) => "It is a folder: pass --recursive.",
            _ => "Check its spelling. If it is still being written, a longer --grace waits for it.",
        };
        let message =
            if self.options.version.is_some() { "There is no such version." } else { "There is no such key." };
        Problem::failed(Code::NoSuchKey, message, hint).retryable().into()
    }
}

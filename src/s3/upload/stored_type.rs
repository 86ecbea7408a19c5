//! Warns of an object that is in place with another type or encoding than this run would send.

use crate::model::Target;
use crate::s3::Settings;
use crate::s3::store::api::{HEAD_OBJECT, NewObject, Stored};
use crate::s3::store::bucket::{Bucket, Work};

const UNTYPED: &str = "application/octet-stream";
/// A browser will not show or run these under another type.
const STRICT: [&str; 5] = ["text/html", "text/css", "text/javascript", "image/svg+xml", "application/wasm"];
const SYNONYMS: [(&str, &str); 5] = [
    ("binary/octet-stream", UNTYPED),
    ("application/javascript", "text/javascript"),
    ("application/x-javascript", "text/javascript"),
    ("application/xml", "text/xml"),
    ("image/vnd.microsoft.icon", "image/x-icon"),
];

pub fn check(object: NewObject<'_>, stored: &Stored, target: &Target) {
    let Some(detail) = &stored.detail else { return };
    for (code, difference) in differences(object, &detail.settings) {
        target.warn(code, format!("The content is in place, but {difference}. --force sends it again."));
    }
}

/// A listing shows no types, so one object of each strict type gets a HEAD. Nothing depends on its answer.
pub async fn sample(bucket: &Bucket<'_>, object: NewObject<'_>, target: &Target) {
    let Some(kind) = STRICT.into_iter().find(|kind| object.content_type == Some(*kind)) else { return };
    if !bucket.sampled_types.borrow_mut().insert(kind) {
        return;
    }
    let head = || bucket.store.head(object.key, false);
    if let Ok(Some(stored)) = bucket.attempt(&HEAD_OBJECT, Work::Brief, None, head).await {
        check(object, &stored, target);
    }
}

fn differences(object: NewObject<'_>, stored: &Settings) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    let ours = object.content_type.unwrap_or(UNTYPED);
    if let Some(theirs) = stored.content_type.as_deref().filter(|theirs| essence(theirs) != essence(ours)) {
        found.push(("ContentTypeDiffers", format!("its type is {theirs}, where this run would send {ours}")));
    }
    let is_packing = |encoding: &&str| !matches!(*encoding, "" | "identity" | "aws-chunked");
    if let Some(theirs) = stored.content_encoding.as_deref().filter(is_packing)
        && object.settings.content_encoding.is_none()
    {
        found.push(("ContentEncodingDiffers", format!("its encoding is {theirs}, where this run would send none")));
    }
    found
}

/// A type without its parameters, and under one name.
fn essence(kind: &str) -> String {
    let bare = kind.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    match SYNONYMS.iter().find(|(other, _)| *other == bare) {
        Some((_, usual)) => (*usual).to_owned(),
        None => bare,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_difference_that_matters_is_one() {
        let flags = Settings::default();
        for (ours, theirs, encoding, count) in [
            (Some("text/html"), "binary/octet-stream", None, 1),
            (Some("text/html"), "text/html", Some("gzip"), 1),
            (None, "text/html", None, 1),
            (Some("text/html"), "Text/HTML; charset=utf-8", Some("identity"), 0),
            (Some("text/javascript"), "application/javascript", None, 0),
            (None, "binary/octet-stream", None, 0),
        ] {
            let stored = Settings {
                content_type: Some(theirs.into()),
                content_encoding: encoding.map(String::from),
                ..Settings::default()
            };
            let object = NewObject { key: "key", settings: &flags, content_type: ours };
            assert_eq!(differences(object, &stored).len(), count, "{theirs}");
        }
    }
}

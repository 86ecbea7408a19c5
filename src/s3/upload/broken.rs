//! Objects that have the right bytes, and a header with which no browser can use them.

use std::collections::BTreeMap;

use super::naming::new_object;
use crate::engine::Stop;
use crate::model::{Code, Problem, Target};
use crate::s3::store::api::NewObject;
use crate::s3::store::bucket::{Bucket, KeyStatus};
use crate::s3::{Item, Settings};

/// Enough of a file's start to tell text from packed bytes.
pub const START: u64 = 512;
/// How many objects of each strict type, and of all others together, stand for a tree.
const SAMPLE: usize = 4;
const UNTYPED: &str = "application/octet-stream";
/// A browser will not show or run these under another type.
const STRICT: [&str; 5] = ["text/html", "text/css", "text/javascript", "image/svg+xml", "application/wasm"];
const SYNONYMS: [(&str, &str); 6] = [
    ("", UNTYPED),
    ("binary/octet-stream", UNTYPED),
    ("application/javascript", "text/javascript"),
    ("application/x-javascript", "text/javascript"),
    ("application/xml", "text/xml"),
    ("image/vnd.microsoft.icon", "image/x-icon"),
];

/// A type without its parameters, and under one name.
fn essence(kind: Option<&str>) -> String {
    let bare = kind.unwrap_or_default().split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    SYNONYMS.iter().find(|(other, _)| *other == bare).map_or(bare, |(_, usual)| (*usual).to_owned())
}

fn strict_type(object: NewObject<'_>) -> Option<&'static str> {
    STRICT.into_iter().find(|kind| object.content_type == Some(*kind))
}

fn lacks_type(object: NewObject<'_>, shown: &Settings) -> bool {
    strict_type(object).is_some() && essence(shown.content_type.as_deref()) == UNTYPED
}

/// The outermost Content-Encoding of the object, if no flag gives one.
fn encoding(object: NewObject<'_>, shown: &Settings) -> Option<String> {
    let all = shown.content_encoding.as_deref().filter(|_| object.settings.content_encoding.is_none())?;
    let mut codings = all.rsplit(',').map(|coding| coding.trim().to_ascii_lowercase());
    codings.find(|coding| !matches!(&**coding, "" | "identity" | "aws-chunked"))
}

fn has_false_encoding(object: NewObject<'_>, shown: &Settings, start: &[u8]) -> bool {
    let is_text = || {
        let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        text.len() + 3 >= start.len() && !text.contains(|c: char| c.is_control() && !c.is_whitespace())
    };
    match encoding(object, shown).as_deref() {
        _ if start.is_empty() => false,
        Some("gzip" | "x-gzip") => !start.starts_with(&[0x1f, 0x8b]),
        Some("zstd") => !start.starts_with(&[0x28, 0xb5, 0x2f, 0xfd]) && start.get(1..4) != Some(&[0x2a, 0x4d, 0x18]),
        // These have no magic number.
        Some("br" | "deflate") => start.len() > 3 && is_text(),
        _ => false,
    }
}

/// The header that breaks an object whose content begins with `start`.
pub fn header(object: NewObject<'_>, shown: &Settings, start: &[u8]) -> Option<&'static str> {
    let encoding = has_false_encoding(object, shown, start).then_some("true Content-Encoding");
    encoding.or(lacks_type(object, shown).then_some("Content-Type"))
}

pub fn cannot_mend(header: &str, why: &str) -> Stop {
    let message = format!("The content is in place, but a browser cannot use it without its {header}, and {why}.");
    Problem::failed(Code::BrokenHeader, message, "--force sends it again with only what the flags give.").into()
}

/// The headers that the object shows, but for what breaks it.
pub fn mended(object: NewObject<'_>, shown: &Settings, start: &[u8]) -> Settings {
    let mut mended = shown.clone();
    if has_false_encoding(object, shown, start) {
        mended.content_encoding = None;
    }
    if lacks_type(object, shown) {
        mended.content_type = object.content_type.map(Into::into);
    }
    mended
}

/// Somebody has chosen the type, so it is left.
pub fn warn_of_other_type(object: NewObject<'_>, shown: &Settings, target: &Target) {
    let ours = essence(object.content_type);
    let theirs = essence(shown.content_type.as_deref());
    if ours != theirs && theirs != UNTYPED {
        let message = format!("It keeps its type {theirs}, where this run would send {ours}. --force sends it again.");
        target.warn(Code::ContentTypeDiffers, message);
    }
}

/// A listing shows no headers, so a few of the `listed` objects get a HEAD. True if each of them needs one.
pub async fn sample<'a>(bucket: &Bucket<'_>, listed: impl Iterator<Item = &'a Item>) -> Result<bool, Stop> {
    let mut by_type: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for item in listed {
        by_type.entry(strict_type(new_object(bucket, &item.key, item.path()))).or_default().push(item);
    }
    // The last is among them, since a run that was cut short has mended the first.
    let chosen = by_type.values().flat_map(|all| all.iter().rev().step_by(all.len().div_ceil(SAMPLE)));
    let is_suspect = async |item: &&Item| {
        let object = new_object(bucket, &item.key, item.path());
        let KeyStatus::Present(stored) = bucket.look(&item.key).await? else { return Ok(false) };
        let shown = stored.detail.map(|detail| detail.settings);
        Ok::<_, Stop>(shown.is_some_and(|shown| lacks_type(object, &shown) || encoding(object, &shown).is_some()))
    };
    Ok(futures::future::try_join_all(chosen.map(is_suspect)).await?.contains(&true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_header_that_breaks_the_object_counts() {
        let flags = Settings::default();
        let (page, packed) = (&b"<!doctype html>\n"[..], &b"\x1f\x8b\x08\x00"[..]);
        for (ours, theirs, encoding, start, is_broken) in [
            (Some("text/html"), Some("binary/octet-stream"), None, page, true),
            (Some("text/html"), None, None, page, true),
            (Some("text/html"), Some("text/html"), Some("gzip"), page, true),
            (Some("text/html"), Some("text/html"), Some("br"), page, true),
            (Some("image/png"), Some("image/png"), Some("GZIP,aws-chunked"), b"\x89PNG", true),
            (Some("text/html"), Some("text/html"), Some("gzip"), packed, false),
            (Some("text/html"), Some("text/html"), Some("br"), b"\x1b\x0b\x00\xf8", false),
            (Some("text/html"), Some("text/plain"), Some("identity"), page, false),
            (Some("application/pdf"), Some("binary/octet-stream"), None, page, false),
            (None, None, None, page, false),
        ] {
            let shown = Settings {
                content_type: theirs.map(String::from),
                content_encoding: encoding.map(String::from),
                ..Settings::default()
            };
            let object = NewObject { key: "key", settings: &flags, content_type: ours };
            assert_eq!(header(object, &shown, start).is_some(), is_broken, "{shown:?}");
        }
    }
}

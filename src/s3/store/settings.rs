//! What flags say about an object besides its content.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::Tags;
use crate::s3::source::digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    pub content_type: Option<String>,
    pub cache_control: Option<String>,
    pub content_encoding: Option<String>,
    pub content_disposition: Option<String>,
    pub content_language: Option<String>,
    pub website_redirect: Option<String>,
    /// Seconds since 1970.
    pub expires: Option<i64>,
    pub metadata: BTreeMap<String, String>,
    pub storage_class: Option<String>,
    pub sse: Option<String>,
    pub kms_key: Option<String>,
    pub tags: Tags,
    pub acl: Option<String>,
    // The resume cache holds a digest of this JSON, so fields that the first release lacked are left out when unset.
    /// The MD5 by which S3 names a customer's key, never the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub customer_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legal_hold: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Retention {
    pub mode: String,
    /// Seconds since 1970.
    pub until: i64,
}

impl Settings {
    /// Whether they ask for encryption or a lock, which a store must not drop.
    pub fn protects(&self) -> bool {
        self.sse.is_some() || self.customer_key.is_some() || self.locks()
    }

    /// S3's model asks for Content-MD5 on every write that sets a lock.
    pub fn locks(&self) -> bool {
        self.retention.is_some() || self.legal_hold == Some(true)
    }

    pub fn names_key_by_alias(&self) -> bool {
        self.kms_key.as_ref().is_some_and(|key| key.contains("alias/"))
    }

    pub fn encryption_holds_in(&self, stored: &Self) -> bool {
        (self.sse.is_none() || self.sse == stored.sse)
            && (self.customer_key.is_none() || self.customer_key == stored.customer_key)
    }

    pub fn retention_holds_in(&self, stored: &Self) -> bool {
        self.retention.is_none() || self.retention == stored.retention
    }

    pub fn legal_hold_holds_in(&self, stored: &Self) -> bool {
        self.legal_hold.is_none_or(|wanted| wanted == stored.legal_hold.unwrap_or(false))
    }

    /// The first header that these settings give, and that a HEAD which showed `stored` lacks. Locks are left out.
    pub fn missing_from(&self, stored: &Self) -> Option<&'static str> {
        let bare = |text: &str| text.replace(char::is_whitespace, "");
        let holds = |given: &Option<String>, stored: &Option<String>| {
            given.as_deref().is_none_or(|given| stored.as_deref().map(bare) == Some(bare(given)))
        };
        // S3 reports a key by its ARN, and an alias cannot be compared with that.
        let names_key = |given: &String, arn: &String| {
            arn == given || arn.strip_prefix("arn:aws:kms:") == Some(given) || arn.ends_with(&format!(":key/{given}"))
        };
        let has_key = self.kms_key.iter().all(|given| stored.kms_key.iter().any(|arn| names_key(given, arn)));
        // A value that was given already encoded comes back decoded.
        let has_entry =
            |(name, value): (&String, &String)| stored.metadata.get(name) == Some(&from_header(&to_header(value)));
        let class = stored.storage_class.as_deref().unwrap_or("STANDARD");
        [
            ("encryption", self.encryption_holds_in(stored)),
            ("KMS key", has_key || self.names_key_by_alias()),
            ("Content-Type", holds(&self.content_type, &stored.content_type)),
            ("Cache-Control", holds(&self.cache_control, &stored.cache_control)),
            ("Content-Encoding", holds(&self.content_encoding, &stored.content_encoding)),
            ("Content-Disposition", holds(&self.content_disposition, &stored.content_disposition)),
            ("Content-Language", holds(&self.content_language, &stored.content_language)),
            ("website redirect", holds(&self.website_redirect, &stored.website_redirect)),
            ("Expires", self.expires.is_none() || self.expires == stored.expires),
            ("metadata", self.metadata.iter().all(has_entry)),
            ("storage class", self.storage_class.iter().all(|given| given == class || is_colder(class, given))),
        ]
        .into_iter()
        .find_map(|(what, holds)| (!holds).then_some(what))
    }

    /// These settings, with those of `stored` where they give none. Metadata and tags each count as one setting.
    pub fn laid_over(&self, mut stored: Self) -> Self {
        // One method's key does not go with another method.
        if !self.encryption_holds_in(&stored) {
            stored = Self { sse: None, kms_key: None, customer_key: None, ..stored };
        }
        let given = self.clone();
        Self {
            content_type: given.content_type.or(stored.content_type),
            cache_control: given.cache_control.or(stored.cache_control),
            content_encoding: given.content_encoding.or(stored.content_encoding),
            content_disposition: given.content_disposition.or(stored.content_disposition),
            content_language: given.content_language.or(stored.content_language),
            website_redirect: given.website_redirect.or(stored.website_redirect),
            expires: given.expires.or(stored.expires),
            metadata: if given.metadata.is_empty() { stored.metadata } else { given.metadata },
            storage_class: given.storage_class.or(stored.storage_class),
            sse: given.sse.or(stored.sse),
            kms_key: given.kms_key.or(stored.kms_key),
            tags: if given.tags.is_empty() { stored.tags } else { given.tags },
            acl: given.acl.or(stored.acl),
            customer_key: given.customer_key.or(stored.customer_key),
            retention: given.retention.or(stored.retention),
            legal_hold: given.legal_hold.or(stored.legal_hold),
        }
    }

    /// Whether encryption keeps ETags from being MD5s.
    pub fn has_opaque_etag(&self) -> bool {
        self.customer_key.is_some() || self.sse.as_ref().is_some_and(|method| method != "AES256")
    }
}

/// Whether a lifecycle rule can move an object from the class `than` to `class`.
fn is_colder(class: &str, than: &str) -> bool {
    const ORDER: [&str; 8] = [
        "REDUCED_REDUNDANCY",
        "STANDARD",
        "STANDARD_IA",
        "INTELLIGENT_TIERING",
        "ONEZONE_IA",
        "GLACIER_IR",
        "GLACIER",
        "DEEP_ARCHIVE",
    ];
    class != "STANDARD" && ORDER.into_iter().skip_while(|each| *each != than).skip(1).any(|each| each == class)
}

/// What a canned ACL grants to others than the object's owner: a group, or some other account.
pub fn grants(acl: &str) -> BTreeSet<String> {
    let grants: &[&str] = match acl {
        "public-read" => &["AllUsers:READ"],
        "public-read-write" => &["AllUsers:READ", "AllUsers:WRITE"],
        "authenticated-read" => &["AuthenticatedUsers:READ"],
        "aws-exec-read" | "bucket-owner-read" => &["Account:READ"],
        "bucket-owner-full-control" => &["Account:FULL_CONTROL"],
        _ => &[],
    };
    grants.iter().map(|&grant| grant.into()).collect()
}

/// A metadata value as a header carries it: RFC 2047 words where it is not ASCII.
pub fn to_header(value: &str) -> String {
    if value.is_ascii() { value.into() } else { format!("=?UTF-8?B?{}?=", digest::encode(value)) }
}

pub fn from_header(value: &str) -> String {
    let word = |word: &str| {
        let (charset, rest) = word.strip_prefix("=?")?.strip_suffix("?=")?.split_once('?')?;
        match rest.split_once('?').filter(|_| charset.eq_ignore_ascii_case("utf-8"))? {
            ("B" | "b", text) => digest::decode(text),
            ("Q" | "q", text) => {
                let escaped = text.replace('%', "%25").replace('=', "%").replace('_', " ");
                Some(percent_encoding::percent_decode_str(&escaped).collect())
            }
            _ => None,
        }
    };
    let words: Option<Vec<Vec<u8>>> = value.split(' ').map(word).collect();
    words.and_then(|words| String::from_utf8(words.concat()).ok()).unwrap_or_else(|| value.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_flag_gives_is_compared() {
        let text = |text: &str| Some(text.to_owned());
        let stored = Settings {
            cache_control: text("no-cache"),
            kms_key: text("arn:aws:kms:r:1:key/k1"),
            ..Settings::default()
        };
        for (given, holds) in [
            (Settings::default(), true),
            (Settings { storage_class: text("STANDARD"), kms_key: text("k1"), ..Settings::default() }, true),
            (Settings { cache_control: text("max-age=1"), ..Settings::default() }, false),
            (Settings { content_type: text("text/plain"), ..Settings::default() }, false),
            (Settings { kms_key: text("1"), ..Settings::default() }, false),
            (Settings { expires: Some(1), ..Settings::default() }, false),
        ] {
            assert_eq!(given.missing_from(&stored).is_none(), holds, "{given:?}");
        }
        let class = |name: &str| Settings { storage_class: text(name), ..Settings::default() };
        assert_eq!(class("STANDARD_IA").missing_from(&class("GLACIER")), None);
        assert_eq!(class("GLACIER").missing_from(&class("STANDARD_IA")), Some("storage class"));
    }

    #[test]
    fn metadata_that_was_given_encoded_is_recognised() {
        let with = |value: &str| Settings { metadata: [("name".into(), value.into())].into(), ..Settings::default() };
        assert!(with("=?UTF-8?B?w6k=?=").missing_from(&with("é")).is_none());
        assert!(with("=?UTF-8?B?w6k=?=").missing_from(&with("e")).is_some());
    }

    #[test]
    fn metadata_survives_a_header() {
        for value in ["plain text", "Zoë 日本", "=?", ""] {
            assert_eq!(from_header(&to_header(value)), value);
        }
        assert_eq!(from_header("=?UTF-8?Q?Zo=C3=AB_?= =?utf-8?q?100%?="), "Zoë 100%");
    }
}

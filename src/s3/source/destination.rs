//! Destinations: `s3://BUCKET/KEY`.

use crate::aws::Arn;

const LONGEST_KEY: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    /// A bucket's name, or an access point's ARN.
    pub bucket: String,
    /// Taken as typed: nothing in it is decoded or normalised.
    pub key: String,
}

impl Destination {
    pub fn parse(text: &str) -> Result<Self, String> {
        let rest = text.strip_prefix("s3://").ok_or_else(|| format!("{text:?} is not an s3://BUCKET/KEY URL"))?;
        let point = Arn::parse(rest).and_then(|arn| slashes_in_access_point(&arn.resource));
        let slashes_in_bucket = point.unwrap_or(0);
        let end = rest.match_indices('/').nth(slashes_in_bucket).map_or(rest.len(), |(at, _)| at);
        let bucket = &rest[..end];
        let key = rest.get(end + 1..).unwrap_or_default();
        let allowed = if point.is_some() { ".-_:/" } else { ".-_" };
        let sound = (1..=255).contains(&bucket.len())
            && bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.chars().all(|c| c.is_ascii_alphanumeric() || allowed.contains(c));
        if !sound {
            return Err(format!("{text:?} has no valid bucket name: that is letters, digits, dots and hyphens"));
        }
        check_key(key)?;
        Ok(Self { bucket: bucket.into(), key: key.into() })
    }

    pub fn is_folder(&self) -> bool {
        self.key.is_empty() || self.key.ends_with('/')
    }

    /// The key of `name` with the destination taken as a folder.
    pub fn join(&self, name: &str) -> String {
        [self.key.as_str(), if self.is_folder() { "" } else { "/" }, name].concat()
    }
}

/// An access point is `accesspoint/NAME`, or on an Outpost `outpost/ID/accesspoint/NAME`. A colon may stand for a slash.
fn slashes_in_access_point(resource: &str) -> Option<usize> {
    let words: Vec<_> = resource.splitn(4, ['/', ':']).collect();
    let separators = match words[..] {
        ["accesspoint", _, ..] => 1,
        ["outpost", _, "accesspoint", _] => 3,
        _ => return None,
    };
    Some(resource.matches(['/', ':']).take(separators).filter(|separator| *separator == "/").count())
}

pub fn check_key(key: &str) -> Result<(), String> {
    if key.len() > LONGEST_KEY {
        return Err(format!("the key has {} bytes, and S3 allows 1,024", key.len()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    #[test]
    fn an_access_point_stands_for_a_bucket() {
        for resource in
            ["accesspoint/jobs", "accesspoint:jobs", "outpost/op-1/accesspoint/jobs", "outpost:op-1:accesspoint:jobs"]
        {
            let bucket = format!("arn:aws:s3:us-east-1:123456789012:{resource}");
            assert_eq!(
                Destination::parse(&format!("s3://{bucket}/a:b/c")),
                Ok(Destination { bucket, key: "a:b/c".into() })
            );
        }
    }

    #[test]
    fn bad_urls_are_refused() {
        for text in [
            "bucket/key",
            "s3:/bucket",
            "s3://",
            "s3:///key",
            "s3://a b/c",
            "s3://../x",
            "s3://b@evil/x",
            "https://b/k",
        ] {
            assert!(Destination::parse(text).is_err(), "{text}");
        }
        assert!(Destination::parse(&format!("s3://b/{}", "é".repeat(513))).unwrap_err().contains("1,024"));
    }

    proptest! {
        #![proptest_config(cases(500))]

        #[test]
        fn a_url_names_exactly_its_bucket_and_key(text in "(s3://)?(arn:a:s3:::accesspoint)?([a-c./%+#?]|(?s).){0,12}") {
            if let Ok(Destination { bucket, key }) = Destination::parse(&text) {
                let rebuilt = format!("s3://{bucket}/{key}");
                prop_assert!(rebuilt == text || (key.is_empty() && rebuilt == text.clone() + "/"));
            }
        }
    }
}

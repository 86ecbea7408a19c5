//! The names, tags and tokens by which a launch is found again. They are stored formats: later releases must read them.

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Spec;
use crate::model::Tags;
use crate::resources::{Query, Resource};

pub const LAUNCH: &str = "settle:launch";
pub const OPTIONS: &str = "settle:options";
pub const EXPIRES: &str = "settle:expires";
/// On an instance: the template that it came from, which tells one use of a name from the next.
pub const TEMPLATE: &str = "settle:template";
/// On the template: the highest attempt number so far, and when instances were last asked for.
pub const ATTEMPT: &str = "settle:attempt";
/// On the template: all the instances have run, so the launch is never rolled back.
pub const REACHED: &str = "settle:reached";

pub fn check_name(name: &str) -> Result<String, String> {
    let sound = (1..=100).contains(&name.len())
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c));
    if sound {
        Ok(name.into())
    } else {
        Err("a name is up to 100 letters, digits and . _ / -, and starts with a letter or digit".into())
    }
}

/// The name of the launch's template, and of its temporary group.
pub fn resource_name(name: &str) -> String {
    format!("settle-launch-{name}")
}

/// The search by tag for all that a launch has made, and the one by name for its template.
pub fn queries(name: &str) -> (Query, Query) {
    (Query::TagIs(LAUNCH, name.into()), Query::Named(resource_name(name)))
}

pub fn options_digest(spec: &Spec) -> String {
    hex::encode(&Sha256::digest(serde_json::to_vec(spec).unwrap_or_default())[..16])
}

/// The tags of everything that a launch makes.
pub fn tags(name: &str, spec: &Spec, now: Timestamp) -> Tags {
    let mut tags = spec.tags.clone();
    tags.extend([(LAUNCH.into(), name.into()), (OPTIONS.into(), options_digest(spec))]);
    tags.extend(expiry(spec, now).map(|time| (EXPIRES.into(), time)));
    tags
}

/// The value of `settle:expires` for a launch that is made, or renewed, now.
pub fn expiry(spec: &Spec, now: Timestamp) -> Option<String> {
    let seconds = now.as_second().checked_add_unsigned(spec.ttl_seconds?)?;
    Timestamp::from_second(seconds).ok().map(|time| time.to_string())
}

pub fn has_expired(resource: &Resource, now: Timestamp) -> bool {
    resource
        .tag(EXPIRES)
        .and_then(|time| time.parse::<Timestamp>().ok())
        .is_some_and(|time| time.as_second() < now.as_second())
}

/// The token of one request for instances. Every process derives the same one, so EC2 carries it out once.
pub fn token(template: &str, replaces: Option<&str>, attempt: u32) -> String {
    match replaces {
        None => format!("settle-{template}-{attempt}"),
        Some(dead) => format!("settle-{template}-{dead}-{attempt}"),
    }
}

pub fn attempt_value(attempt: u32, at: Timestamp) -> String {
    format!("{attempt}@{at:.0}")
}

/// The highest attempt so far, and when instances may last have been asked for.
pub fn last_attempt(template: &Resource) -> (u32, Option<Timestamp>) {
    let tagged = template.tag(ATTEMPT).and_then(|value| value.split_once('@'));
    let (attempt, at) = tagged.map_or((None, None), |(attempt, at)| (attempt.parse().ok(), at.parse().ok()));
    (attempt.unwrap_or(0), at.max(template.created))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::ec2::Allow;

    #[test]
    fn the_stored_formats_are_as_released() {
        let spec = Spec {
            image: "ami-1".into(),
            instance_types: ["m5.large".into(), "c5.large".into()].into(),
            subnets: ["subnet-1".into()].into(),
            count: 2,
            temporary_group: Some([Allow { from: 22, to: 22, cidr: "10.0.0.0/8".into() }].into()),
            ttl_seconds: Some(3600),
            metadata_hop_limit: 2,
            ..Spec::default()
        };
        let now = "2030-01-31T12:00:00.5Z".parse().unwrap();
        let written: Vec<_> =
            tags("build-42", &spec, now).iter().map(|(key, value)| format!("{key}={value}")).collect();
        assert_eq!(
            written,
            [
                "settle:expires=2030-01-31T13:00:00Z",
                "settle:launch=build-42",
                "settle:options=f0dd9f74d736617e08f7369425787bb8"
            ]
        );
        assert_eq!([TEMPLATE, ATTEMPT, REACHED], ["settle:template", "settle:attempt", "settle:reached"]);
        assert_eq!(resource_name("build-42"), "settle-launch-build-42");
        assert_eq!(attempt_value(3, now), "3@2030-01-31T12:00:00Z");
        assert_eq!(token("lt-0123456789abcdef0", None, 0), "settle-lt-0123456789abcdef0-0");
        let longest = token("lt-0123456789abcdef0", Some("i-0123456789abcdef0"), u32::MAX);
        assert_eq!(longest, "settle-lt-0123456789abcdef0-i-0123456789abcdef0-4294967295");
        assert!(longest.len() <= 64);
    }

    #[test]
    fn only_a_readable_time_in_the_past_has_expired() {
        let now = "2030-01-31T12:00:00Z".parse().unwrap();
        for (value, expired) in [("2030-01-31T11:59:59Z", true), ("2030-01-31T12:00:00Z", false), ("never", false)] {
            let resource = Resource { tags: [(EXPIRES.into(), value.into())].into(), ..Resource::default() };
            assert_eq!(has_expired(&resource, now), expired, "{value}");
        }
        assert!(!has_expired(&Resource::default(), now));
    }
}

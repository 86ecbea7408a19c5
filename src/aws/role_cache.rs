//! The AWS CLI's cache of role sessions, which lets one MFA code serve both programs.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use jiff::Timestamp;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::assume_role::Role;
use super::private_file;

/// The AWS CLI hashes the arguments of `AssumeRole`, sorted and spaced as Python writes JSON.
pub fn key(role: &Role) -> String {
    let arguments = [
        ("DurationSeconds", json!(role.duration_seconds)),
        ("ExternalId", json!(role.external_id)),
        ("RoleArn", json!(role.arn)),
        ("RoleSessionName", json!(role.session_name)),
        ("SerialNumber", json!(role.mfa_serial)),
    ];
    let given = arguments.iter().filter(|(_, value)| !value.is_null());
    let fields: Vec<_> = given.map(|(name, value)| format!("\"{name}\": {value}")).collect();
    hex::encode(Sha1::digest(format!("{{{}}}", fields.join(", ")).as_bytes()))
}

fn path(role: &Role) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".aws/cli/cache").join(format!("{}.json", key(role))))
}

/// The session may have expired.
pub fn read(role: &Role) -> Option<Credentials> {
    parse(&fs::read(path(role).filter(|path| path.is_file())?).ok()?)
}

fn parse(bytes: &[u8]) -> Option<Credentials> {
    let entry: Value = serde_json::from_slice(bytes).ok()?;
    let field = |name: &str| entry["Credentials"][name].as_str().map(String::from);
    // Some versions write the zone's name in place of an offset.
    let expiry: Timestamp = field("Expiration")?.replace("UTC", "Z").parse().ok()?;
    let id = field("AccessKeyId")?;
    let secret = field("SecretAccessKey")?;
    let token = field("SessionToken")?;
    let expiry = SystemTime::UNIX_EPOCH + Duration::from_secs(expiry.as_second().try_into().ok()?);
    Some(Credentials::new(id, secret, Some(token), Some(expiry), "cache"))
}

/// A failure only means that the next run asks for a code again.
pub fn write(role: &Role, session: &Credentials) -> Option<()> {
    let entry = json!({"Credentials": {
        "AccessKeyId": session.access_key_id(),
        "SecretAccessKey": session.secret_access_key(),
        "SessionToken": session.session_token(),
        "Expiration": Timestamp::try_from(session.expiry()?).ok()?.to_string(),
    }});
    let mut file = private_file::open(&path(role)?).ok()?;
    file.set_len(0).ok()?;
    file.write_all(entry.to_string().as_bytes()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_the_aws_clis() {
        let role = Role { arn: "a/b".into(), mfa_serial: Some("c".into()), ..Role::default() };
        assert_eq!(key(&Role { duration_seconds: Some(900), ..role }), "a75295eb2e37779f23e3f5cbcc8c1355e8a74b4c");
    }

    #[test]
    fn each_spelling_of_the_expiry_is_read() {
        let expiry = |text: &str| {
            let keys = json!({"AccessKeyId": "a", "SecretAccessKey": "s", "SessionToken": "t", "Expiration": text});
            parse(json!({"Credentials": keys}).to_string().as_bytes()).and_then(|session| session.expiry())
        };
        assert!(expiry("2030-01-01T00:00:00UTC").is_some());
        assert_eq!(expiry("2030-01-01T00:00:00UTC"), expiry("2030-01-01T01:00:00+01:00"));
        assert_eq!(expiry("soon"), None);
    }
}

//! An object that is sent again for the sake of a header keeps all that no flag gives.

use std::path::Path;

use super::broken::cannot_mend;
use super::fit::{Answer, ask};
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::s3::Settings;
use crate::s3::source::content_type;
use crate::s3::store::api::{GET_OBJECT_ACL, GET_OBJECT_TAGGING, NewObject};
use crate::s3::store::bucket::Bucket;
use crate::s3::store::settings;

/// S3's limit for one object.
const MOST_TAGS: usize = 10;

pub fn warn(bucket: &Bucket<'_>, what: &str, why: &str) {
    let message = format!("Objects that are sent again for a flag could not keep their {what}, because {why}.");
    bucket.run.state.warn(Code::SettingsNotKept, message);
}

/// Whether its type is what its name gives when there is no encoding.
fn has_guessed_type(object: NewObject<'_>, shown: &Settings) -> bool {
    shown.content_type.as_deref() == content_type::guess(Path::new(object.key), false)
}

/// The settings to send it with. `shown` are its headers.
///
/// If only the header `broken` calls for the upload, what may not be read is an error. If a flag does, it is a warning.
pub async fn settings(
    bucket: &Bucket<'_>,
    object: NewObject<'_>,
    mut shown: Settings,
    broken: Option<&str>,
) -> Result<Settings, Stop> {
    let key = object.key;
    let flags = object.settings;
    // The guess for a name such as `a.css.gz` depends on the encoding.
    if flags.content_encoding.is_some()
        && flags.content_encoding != shown.content_encoding
        && has_guessed_type(object, &shown)
    {
        shown.content_type = object.content_type.map(String::from).or(shown.content_type);
    }
    // The locked version stays as it is, and a lock on the new one would need a further permission.
    shown.retention.take_if(|lock| broken.is_none() || lock.until <= bucket.run.clock.now().as_second());
    shown.legal_hold.take_if(|is_on| broken.is_none() || !*is_on);
    let mut kept = flags.laid_over(shown);
    match (ask(bucket, &GET_OBJECT_TAGGING, || bucket.store.tags(key)).await?, broken) {
        (Answer::Shown(mut tags), _) => {
            tags.extend(flags.tags.clone());
            if tags.len() <= MOST_TAGS || flags.tags.is_empty() {
                kept.tags = tags;
            } else {
                warn(bucket, "other tags", "they would have more than ten");
            }
        }
        (Answer::Denied, Some(header)) => {
            return Err(cannot_mend(header, "its tags may not be read (s3:GetObjectTagging)"));
        }
        (Answer::Denied, None) => warn(bucket, "tags", "this role may not read them (s3:GetObjectTagging)"),
        (Answer::Refused, Some(_)) => {}
        (Answer::Refused, None) => warn(bucket, "tags", "the store does not show any"),
    }
    if flags.acl.is_some() {
        return Ok(kept);
    }
    match (ask(bucket, &GET_OBJECT_ACL, || bucket.store.grants(key)).await?, broken) {
        (Answer::Shown(grants), _) if !grants.is_empty() => {
            let mut canned = ["public-read", "public-read-write", "authenticated-read"].into_iter();
            let acl = canned.find(|acl| settings::grants(acl) == grants);
            kept.acl = Some(acl.ok_or_else(|| would_lose_grants(broken))?.into());
        }
        (Answer::Shown(_), _) | (Answer::Refused, Some(_)) => {}
        (Answer::Denied, Some(header)) => return Err(cannot_mend(header, "its ACL may not be read (s3:GetObjectAcl)")),
        (Answer::Denied, None) => warn(bucket, "ACL", "this role may not read it (s3:GetObjectAcl)"),
        (Answer::Refused, None) => warn(bucket, "ACL", "the store does not show one"),
    }
    Ok(kept)
}

fn would_lose_grants(broken: Option<&str>) -> Stop {
    if let Some(header) = broken {
        return cannot_mend(header, "no canned ACL keeps its grants");
    }
    let message =
        "The content is in place, but sending it again for the flags would lose grants that no canned ACL has.";
    Problem::failed(Code::NotApplied, message, "Give --acl, or pass --force to send only what the flags give.").into()
}

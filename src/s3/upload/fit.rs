//! Whether an object has what the flags ask for, besides its content.

use crate::engine::{Api, CallError, CallResult, Class, Stop};
use crate::model::{Code, Problem};
use crate::s3::Settings;
use crate::s3::store::api::{GET_LEGAL_HOLD, GET_OBJECT_ACL, GET_OBJECT_TAGGING, GET_RETENTION};
use crate::s3::store::bucket::{Bucket, Work};
use crate::s3::store::settings;

/// After this many whole replies that are not the document asked for, a store other than AWS does not have the call.
const ODD_REPLIES: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Holds,
    /// Names the first thing that is missing.
    Lacks(&'static str),
    /// Nothing is seen to be missing. Says why something could not be seen.
    Unseen(String),
}

impl Fit {
    fn of(holds: bool, what: &'static str) -> Self {
        if holds { Self::Holds } else { Self::Lacks(what) }
    }

    /// The graver of two findings.
    pub fn and(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Holds, _) | (Self::Unseen(_), Self::Lacks(_)) => other,
            _ => self,
        }
    }
}

/// What a read of an object's tags, ACL or lock came to.
pub enum Answer<T> {
    Shown(T),
    Denied,
    /// The store does not have the call, or the object has no such thing.
    Refused,
}

pub async fn ask<T, F>(bucket: &Bucket<'_>, api: &'static Api, call: impl Fn() -> F) -> Result<Answer<T>, Stop>
where
    F: Future<Output = CallResult<T>>,
{
    let has_call = || bucket.features.has_call.borrow().get(api.name).copied();
    if has_call() == Some(false) {
        return Ok(Answer::Refused);
    }
    let mut odd_replies = 0;
    let attempt = async || loop {
        match bucket.attempt(api, Work::Brief, None, &call).await {
            Ok(shown) => {
                bucket.features.has_call.borrow_mut().insert(api.name, true);
                return Ok(Answer::Shown(shown));
            }
            Err(stop) if stop.is_denial() => return Ok(Answer::Denied),
            Err(stop) if stop.has_code("NoSuchKey") => return Err(not_visible()),
            Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => {
                return Ok(Answer::Refused);
            }
            // It is repeated here, since giving way to other objects would start the count anew.
            Err(Stop::Call(error))
                if error.status == Some(200) && !bucket.features.has_whole_api() && has_call() != Some(true) =>
            {
                odd_replies += 1;
                if odd_replies >= ODD_REPLIES {
                    bucket.features.has_call.borrow_mut().insert(api.name, false);
                    return Ok(Answer::Refused);
                }
                bucket.run.back_off(&error, odd_replies).await?;
            }
            Err(stop) => return Err(stop),
        }
    };
    bucket.retry(attempt).await
}

pub fn not_visible() -> Stop {
    CallError::new(Class::NotApplied, Code::NotVisible, "the object that was seen is not visible").into()
}

fn unseen(what: &str, api: &Api) -> Fit {
    Fit::Unseen(format!("this role may not read the {what} ({})", api.action()))
}

/// Judges all that a HEAD shows, which is `shown`.
pub async fn of_headers(bucket: &Bucket<'_>, key: &str, wanted: &Settings, shown: &Settings) -> Result<Fit, Stop> {
    if let Some(what) = wanted.missing_from(shown) {
        return Ok(Fit::Lacks(what));
    }
    let mut fit = Fit::Holds;
    // A HEAD leaves out a lock that the role may not read, so only the lock's own call can tell.
    for (api, what, is_hold) in [(&GET_RETENTION, "retention", false), (&GET_LEGAL_HOLD, "legal hold", true)] {
        let holds =
            |seen: &Settings| if is_hold { wanted.legal_hold_holds_in(seen) } else { wanted.retention_holds_in(seen) };
        if !holds(shown) {
            fit = fit.and(match ask(bucket, api, || bucket.store.lock(key, is_hold)).await? {
                Answer::Shown(lock) => Fit::of(holds(&lock), what),
                Answer::Denied => unseen(what, api),
                Answer::Refused => Fit::Lacks(what),
            });
        }
    }
    Ok(fit)
}

/// A store that has no tags or ACLs would get the object again and again, so that is an error.
pub async fn of_tags_and_acl(bucket: &Bucket<'_>, key: &str, wanted: &Settings) -> Result<Fit, Stop> {
    let unsupported = |what: &str, flag: &str| {
        let message = format!("The content is in place, but the store does not show the {what} of an object.");
        Stop::from(Problem::failed(Code::NotApplied, message, format!("Leave out {flag} for this store.")))
    };
    let mut fit = Fit::Holds;
    if !wanted.tags.is_empty() {
        fit = match ask(bucket, &GET_OBJECT_TAGGING, || bucket.store.tags(key)).await? {
            // Scanners and other services add tags of their own.
            Answer::Shown(tags) => Fit::of(wanted.tags.iter().all(|(key, value)| tags.get(key) == Some(value)), "tags"),
            Answer::Denied => unseen("tags", &GET_OBJECT_TAGGING),
            Answer::Refused => return Err(unsupported("tags", "--tag")),
        };
    }
    if let Some(acl) = &wanted.acl {
        fit = fit.and(match ask(bucket, &GET_OBJECT_ACL, || bucket.store.grants(key)).await? {
            // A bucket's owner gets no grant on an object that is its own.
            Answer::Shown(grants) if grants.is_empty() && acl.starts_with("bucket-owner-") => Fit::Holds,
            Answer::Shown(grants) => Fit::of(grants == settings::grants(acl), "ACL"),
            Answer::Denied => unseen("ACL", &GET_OBJECT_ACL),
            Answer::Refused => return Err(unsupported("ACL", "--acl")),
        });
    }
    Ok(fit)
}

/// For an object that this run did not write.
pub async fn of_existing(bucket: &Bucket<'_>, key: &str, wanted: &Settings, shown: &Settings) -> Result<Fit, Stop> {
    let mut fit = of_headers(bucket, key, wanted, shown).await?;
    if !wanted.metadata.is_empty() && shown.metadata.len() > wanted.metadata.len() {
        fit = fit.and(Fit::Lacks("metadata"));
    }
    if wanted.names_key_by_alias() {
        fit = fit.and(Fit::Unseen("S3 does not report a KMS key by its alias; give the key's id or ARN".into()));
    }
    if matches!(fit, Fit::Lacks(_)) { Ok(fit) } else { Ok(fit.and(of_tags_and_acl(bucket, key, wanted).await?)) }
}

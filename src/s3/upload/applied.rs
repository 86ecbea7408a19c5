//! Checks that a store has applied the settings of a write that it accepted.

use crate::engine::{CallError, Class, Stop};
use crate::model::Problem;
use crate::s3::Settings;
use crate::s3::store::api::{GET_LEGAL_HOLD, GET_RETENTION, HEAD_OBJECT, NewObject, Stored};
use crate::s3::store::bucket::{Bucket, Observation, Work};

/// `stored` is the object that this run wrote. A listing shows no headers, so then one object speaks for all.
pub async fn check(bucket: &Bucket<'_>, object: NewObject<'_>, stored: &Stored) -> Result<(), Stop> {
    let dropped = match &stored.detail {
        Some(detail) => judge(bucket, object, &detail.settings).await?,
        None => {
            let verdict = &bucket.dropped[usize::from(object.settings.cache_control.is_some())];
            *verdict.get_or_try_init(|| sample(bucket, object, stored)).await?
        }
    };
    let Some(what) = dropped else { return Ok(()) };
    let message = format!("The store accepted the object, but did not apply its {what}.");
    let hint =
        "The object is stored without it. Remove it if that matters, and use a store or a bucket that supports it.";
    Err(Problem::failed("NotApplied", message, hint).into())
}

async fn sample(bucket: &Bucket<'_>, object: NewObject<'_>, listed: &Stored) -> Result<Option<&'static str>, Stop> {
    let head = || bucket.store.head(object.key, false);
    let seen = if object.settings.protects() {
        bucket.look(object.key).await?
    } else {
        // Only a warning depends on it, so it gets one attempt.
        match bucket.attempt(&HEAD_OBJECT, Work::Brief, None, head).await {
            Ok(Some(stored)) if stored.etag == listed.etag => Observation::Present(stored.into()),
            _ => return Ok(None),
        }
    };
    let stored = match seen {
        Observation::Present(stored) => Some(*stored),
        Observation::Unreadable => None,
        Observation::Absent => return Err(not_visible()),
    };
    match stored {
        Some(Stored { detail: Some(detail), etag, .. }) if etag == listed.etag => {
            judge(bucket, object, &detail.settings).await
        }
        Some(Stored { detail: None, .. }) | None => {
            match bucket.call(&HEAD_OBJECT, head).await {
                Ok(Some(Stored { detail: Some(detail), .. })) => return judge(bucket, object, &detail.settings).await,
                Err(stop) if stop.refusal().is_none() => return Err(stop),
                // This is how a store answers a key that is given for a plain object.
                Err(Stop::Call(error)) if error.status == Some(400) && object.settings.customer_key.is_some() => {
                    return Ok(Some("encryption"));
                }
                _ => {}
            }
            let message =
                "This role may not read the objects' headers (s3:GetObject), so their encryption or lock was not seen.";
            bucket.run.state.warn("ProtectionNotShown", message);
            Ok(None)
        }
        Some(_) => Err(not_visible()),
    }
}

fn not_visible() -> Stop {
    CallError::new(Class::NotApplied, "NotVisible", "the object that was listed is not visible").into()
}

/// Names the protection that is missing. Other headers get a warning.
async fn judge(bucket: &Bucket<'_>, object: NewObject<'_>, shown: &Settings) -> Result<Option<&'static str>, Stop> {
    let wanted = object.settings;
    if !wanted.encryption_holds_in(shown) {
        return Ok(Some("encryption"));
    }
    // A HEAD leaves out a lock that the role may not read, so only the lock's own call can tell.
    for (api, what, is_hold) in [(&GET_RETENTION, "retention", false), (&GET_LEGAL_HOLD, "legal hold", true)] {
        let holds =
            |seen: &Settings| if is_hold { wanted.legal_hold_holds_in(seen) } else { wanted.retention_holds_in(seen) };
        if holds(shown) {
            continue;
        }
        match bucket.call(api, || bucket.store.lock(object.key, is_hold)).await {
            Ok(lock) if holds(&lock) => {}
            Err(stop) if stop.is_denial() => {
                let message = format!(
                    "This role may not read the objects' {what} ({}), so it was not seen, and a rerun sends them again.",
                    api.action()
                );
                bucket.run.state.warn("ProtectionNotShown", message);
            }
            Err(stop) if stop.refusal().is_none_or(CallError::is_about_credentials) => return Err(stop),
            _ => return Ok(Some(what)),
        }
    }
    let others = Settings {
        retention: None,
        legal_hold: None,
        kms_key: wanted.kms_key.clone().filter(|key| !key.contains("alias/")),
        ..wanted.clone()
    };
    if !others.headers_hold_in(shown) {
        let message = "The store does not show every header that the flags give, so a rerun sends those objects again.";
        bucket.run.state.warn("HeadersDropped", message);
    }
    Ok(None)
}

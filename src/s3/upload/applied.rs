//! Checks that a store has applied the settings of a write that it accepted.

use std::time::Duration;

use tokio::sync::OnceCell;

use super::fit::{self, Fit, not_visible};
use crate::engine::{GraceTimer, Lag, Stop};
use crate::model::{Code, Problem};
use crate::s3::store::api::{HEAD_OBJECT, NewObject, Stored};
use crate::s3::store::bucket::{Bucket, KeyStatus};

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(450);

/// What one object has shown that the store drops, which then stands for all.
#[derive(Default)]
pub struct Samples {
    /// For objects without Cache-Control and for those with it. A listing shows no headers.
    headers: [OnceCell<Fit>; 2],
    tags_and_acl: OnceCell<Result<Fit, Problem>>,
}

/// `stored` is the object that this run wrote. If it `may_be_old`, a stale read would show the same ETag.
pub async fn check(
    bucket: &Bucket<'_>,
    samples: &Samples,
    object: NewObject<'_>,
    stored: &Stored,
    may_be_old: bool,
) -> Result<(), Stop> {
    let NewObject { key, settings, .. } = object;
    let mut shown = stored.detail.clone();
    let mut lasted = GraceTimer::default();
    let mut of_headers = async || loop {
        let fit = match shown.take() {
            Some(detail) => fit::of_headers(bucket, key, settings, &detail.settings).await?,
            None => by_head(bucket, object, stored).await?,
        };
        if !(may_be_old && matches!(fit, Fit::Lacks(_)) && !lasted.outlasts(Lag::StaleRead.under(bucket.run.grace))) {
            return Ok::<_, Stop>(fit);
        }
        bucket.run.pause(LOOK_AGAIN_AFTER).await?;
    };
    let mut fit = if stored.detail.is_some() {
        of_headers().await?
    } else {
        samples.headers[usize::from(settings.cache_control.is_some())].get_or_try_init(of_headers).await?.clone()
    };
    if !settings.tags.is_empty() || settings.acl.is_some() {
        let sample = async || match fit::of_tags_and_acl(bucket, key, settings).await {
            Err(Stop::Problem(problem)) => Ok(Err(*problem)),
            outcome => outcome.map(Ok),
        };
        fit = fit.and(samples.tags_and_acl.get_or_try_init(sample).await?.clone()?);
    }
    match fit {
        Fit::Holds => {}
        Fit::Lacks(what) => return Err(not_applied(what)),
        Fit::Unseen(why) => {
            let message = format!("Not all that the flags ask for was seen on the objects: {why}.");
            bucket.run.state.warn(Code::ProtectionNotShown, message);
        }
    }
    Ok(())
}

pub fn not_applied(what: &str) -> Stop {
    let message = format!("The store accepted the object, but did not apply its {what}.");
    let hint = "The object is stored without it. Leave out that flag, or use a store or a bucket that supports it.";
    Problem::failed(Code::NotApplied, message, hint).into()
}

async fn by_head(bucket: &Bucket<'_>, object: NewObject<'_>, written: &Stored) -> Result<Fit, Stop> {
    let NewObject { key, settings, .. } = object;
    let seen = match bucket.look(key).await? {
        KeyStatus::Present(stored) if stored.detail.is_some() => *stored,
        KeyStatus::Absent | KeyStatus::Folder => return Err(not_visible()),
        KeyStatus::Present(_) | KeyStatus::Unreadable => {
            match bucket.call(&HEAD_OBJECT, || bucket.store.head(key, false)).await {
                Ok(stored) => stored.ok_or_else(not_visible)?,
                Err(stop) if stop.refusal().is_none() => return Err(stop),
                // This is how a store answers a key that is given for a plain object.
                Err(Stop::Call(error)) if error.status == Some(400) && settings.customer_key.is_some() => {
                    return Ok(Fit::Lacks("encryption"));
                }
                Err(_) => return Ok(Fit::Unseen("this role may not read their headers (s3:GetObject)".into())),
            }
        }
    };
    match seen.detail.filter(|_| seen.etag.is_none() || seen.etag == written.etag) {
        Some(detail) => fit::of_headers(bucket, key, settings, &detail.settings).await,
        None => Err(not_visible()),
    }
}

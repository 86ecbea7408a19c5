//! `settle s3 put`.

mod put;

use async_trait::async_trait;
pub use put::put;

use super::{About, Command};
use crate::aws::Session;
use crate::engine::{Run, Stop};
use crate::model::Progress;
use crate::s3::store::api::{LOCK_CALLS, MIRROR_CALLS, PUT_LOCKED};
use crate::s3::{self, Access, Cache, SdkStore};

pub static PUT: About = About {
    name: "s3 put",
    progress: Progress::Bytes,
    default_timeout: None,
    calls: || s3::store::api::CALLS.into(),
    optional_calls: Vec::new,
    flag_calls: &[
        ("--delete", || MIRROR_CALLS.into()),
        ("--object-lock", || LOCK_CALLS.iter().copied().chain([&PUT_LOCKED]).collect()),
    ],
    selector_calls: &[],
};

pub struct Request(pub s3::Request, pub Access);

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let Self(mut request, access) = *self;
        let is_plain = |url: String| !url.to_ascii_lowercase().starts_with("https://");
        if access.customer_key.is_some() && session.custom_endpoint("S3").is_some_and(is_plain) {
            return Err(Stop::Usage("--sse-c needs an https:// endpoint, since each request carries the key".into()));
        }
        let store = SdkStore::new(session, &request.bucket, access);
        // The SDK sends such a request to AWS, whatever endpoint is configured.
        if store.foreign_endpoint.is_some() && request.bucket.ends_with(".mrap") && request.bucket.starts_with("arn:") {
            return Err(Stop::Usage(
                "a Multi-Region Access Point exists only on AWS, and another endpoint is configured".into(),
            ));
        }
        request.options.on_aws = store.foreign_endpoint.is_none();
        request.options.cache = Cache::of_user(store.foreign_endpoint.clone().unwrap_or_default());
        put(run, &store, session, &request).await
    }
}

//! `settle s3 put`, `get`, `verify`, `rm` and `rb`.

pub mod get;
mod put;
pub mod rb;
pub mod rm;
pub mod verify;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
pub use put::put;

use super::{About, Command};
use crate::aws::Session;
use crate::engine::{Api, Run, Stop};
use crate::model::Progress;
use crate::s3::store::api::{
    ALL_VERSIONS_CALLS, DELETE_BUCKET, GET_OBJECT, GET_VERSIONING, HEAD_OBJECT, LIST_OBJECTS, LIST_VERSIONS,
    LOCK_CALLS, MIRROR_CALLS, PUT_LOCKED, Store, VERSION_READS,
};
use crate::s3::{self, Access, Cache, ChecksumCache, SdkStore};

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

fn object_reads() -> Vec<&'static Api> {
    vec![&HEAD_OBJECT, &GET_OBJECT, &LIST_OBJECTS]
}

fn deletion_calls() -> Vec<&'static Api> {
    [&[&HEAD_OBJECT, &LIST_OBJECTS, &GET_VERSIONING][..], MIRROR_CALLS].concat()
}

fn all_versions_calls() -> Vec<&'static Api> {
    [&[&LIST_VERSIONS][..], ALL_VERSIONS_CALLS].concat()
}

pub static GET: About =
    About { name: "s3 get", calls: || [&object_reads()[..], VERSION_READS].concat(), flag_calls: &[], ..PUT };

pub static VERIFY: About = About { name: "s3 verify", calls: object_reads, ..GET };

pub static RM: About = About {
    name: "s3 rm",
    progress: Progress::Targets,
    calls: || [deletion_calls(), vec![&LIST_VERSIONS]].concat(),
    flag_calls: &[("--all-versions", all_versions_calls)],
    ..PUT
};

pub static RB: About = About {
    name: "s3 rb",
    calls: || vec![&GET_VERSIONING, &LIST_OBJECTS, &LIST_VERSIONS, &DELETE_BUCKET],
    flag_calls: &[("--force", deletion_calls), ("--all-versions", all_versions_calls)],
    ..RM
};

pub enum Job {
    Put(s3::Request),
    Get(get::Request),
    Verify(verify::Request),
    Rm(rm::Request),
    Rb(rb::Request),
}

pub struct Request {
    pub job: Job,
    pub access: Access,
    /// The folder whose files' checksums may be remembered.
    pub remembers: Option<PathBuf>,
}

impl Job {
    fn buckets_and_options(&mut self) -> (Vec<&str>, &mut s3::Options) {
        match self {
            Self::Put(s3::Request { bucket, options, .. })
            | Self::Get(get::Request { bucket, options, .. })
            | Self::Verify(verify::Request { files: s3::Request { bucket, options, .. }, .. })
            | Self::Rb(rb::Request { bucket, options, .. }) => (vec![bucket], options),
            Self::Rm(rm::Request { buckets, options, .. }) => {
                (buckets.iter().map(|(name, _)| &**name).collect(), options)
            }
        }
    }

    pub fn fallback_region(&mut self) -> Option<String> {
        s3::fallback_region(self.buckets_and_options().0.first()?)
    }
}

fn connect(session: &Session, bucket: &str, access: &Access) -> Result<SdkStore, Stop> {
    let is_plain = |url: String| !url.to_ascii_lowercase().starts_with("https://");
    if access.customer_key.is_some() && session.custom_endpoint("S3").is_some_and(is_plain) {
        return Err(Stop::Usage("--sse-c needs an https:// endpoint, since each request carries the key".into()));
    }
    let store = SdkStore::new(session, bucket, access.clone());
    // The SDK sends such a request to AWS, whatever endpoint is configured.
    if store.foreign_endpoint.is_some() && bucket.ends_with(".mrap") && bucket.starts_with("arn:") {
        let message = "a Multi-Region Access Point exists only on AWS, and another endpoint is configured";
        return Err(Stop::Usage(message.into()));
    }
    Ok(store)
}

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let Self { mut job, access, remembers } = *self;
        let (buckets, options) = job.buckets_and_options();
        let stores =
            buckets.into_iter().map(|bucket| connect(session, bucket, &access)).collect::<Result<Vec<_>, _>>()?;
        let Some(store) = stores.first() else { return Ok(()) };
        options.on_aws = store.foreign_endpoint.is_none();
        options.cache = Cache::of_user(store.foreign_endpoint.clone().unwrap_or_default());
        options.checksums =
            options.cache.as_ref().zip(remembers).map(|(cache, folder)| Arc::new(ChecksumCache::of(cache, &folder)));
        match &job {
            Job::Put(request) => put(run, store, session, request).await,
            Job::Get(request) => Box::pin(get::get(run, store, session, request)).await,
            Job::Verify(request) => Box::pin(verify::verify(run, store, session, request)).await,
            Job::Rb(request) => Box::pin(rb::rb(run, store, session, request)).await,
            Job::Rm(request) => {
                let stores = Vec::from_iter(stores.iter().map(|store| store as &dyn Store));
                Box::pin(rm::rm(run, &stores, session, request)).await
            }
        }
    }
}

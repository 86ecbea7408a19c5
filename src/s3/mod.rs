//! Uploads: what goes there, the store, and how one object gets into it.

pub mod source;
pub mod store;
pub mod upload;

pub use source::destination::Destination;
pub use source::filter::{Filter, Rule};
pub use source::walk::{Item, Search, Source, Sources, Stream, absolute};
pub use store::concurrency::raise_descriptor_limit;
pub use store::sdk::{Access, SdkStore};
pub use store::settings::Settings;
pub use upload::resume::Cache;

use crate::aws::Arn;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overwrite {
    #[default]
    IfDifferent,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadBack {
    #[default]
    IfAllowed,
    Required,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub settings: Settings,
    pub overwrite: Overwrite,
    pub read_back: ReadBack,
    pub allow_empty: bool,
    pub no_type_guess: bool,
    pub part_size: u64,
    pub expected_size: Option<u64>,
    pub concurrency: Option<usize>,
    pub max_bandwidth: Option<u64>,
    /// How many files and sockets may be open.
    pub descriptors: u64,
    pub on_aws: bool,
    pub cache: Option<Cache>,
}

pub struct Request {
    pub bucket: String,
    pub sources: Sources,
    pub options: Options,
}

impl Request {
    /// Where to ask first when no region is known. S3 then names the bucket's own, but not that of a directory bucket.
    pub fn fallback_region(&self) -> Option<String> {
        let of_access_point = Arn::parse(&self.bucket).map(|arn| arn.region).filter(|region| Arn::is_region(region));
        of_access_point.or_else(|| (!self.bucket.ends_with("--x-s3")).then(|| "us-east-1".to_owned()))
    }
}

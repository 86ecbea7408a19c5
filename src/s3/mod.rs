//! `settle s3 put`.

pub mod api;
mod bucket;
mod content;
mod dialect;
pub mod digest;
mod filter;
mod gate;
mod history;
mod listing;
mod meter;
mod multipart;
mod object;
pub mod parts;
pub mod payload;
mod put;
mod resume;
mod sdk;
mod settings;
mod sources;
mod stream;
mod upload;
mod url;

pub use filter::{Filter, Rule};
pub use gate::raise_descriptor_limit;
pub use put::put;
pub use resume::Cache;
pub use sdk::{Access, SdkStore};
pub use settings::Settings;
pub use sources::{Item, Search, Source, Sources, Stream, absolute};
pub use url::Destination;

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
    pub expect_account: Option<String>,
}

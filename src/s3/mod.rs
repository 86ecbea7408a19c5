//! S3 in layers: the store, local files, one comparison and one deleter, and each job on top of those.

pub mod cache;
pub mod compare;
pub mod deleter;
pub mod download;
pub mod erase;
pub mod mirror;
pub mod pairing;
pub mod partial_name;
pub mod parts;
pub mod removal;
pub mod source;
pub mod spelling;
pub mod store;
pub mod upload;

use std::path::Path;
use std::sync::Arc;

pub use cache::Cache;
pub use source::checksum_cache::ChecksumCache;
pub use source::destination::Destination;
pub use source::filter::{Filter, Rule};
pub use source::pattern::Pattern;
use source::pattern::absolute;
pub use source::walk::{Item, Search, Source, Sources, Stream};
pub use store::concurrency::raise_descriptor_limit;
pub use store::customer_key::CustomerKey;
pub use store::sdk::{Access, SdkStore};
pub use store::settings::{Retention, Settings};

use crate::aws::Arn;
use crate::model::Kind;

pub const OBJECT: Kind = Kind("s3:object");
pub const PREFIX: Kind = Kind("s3:prefix");
pub const BUCKET: Kind = Kind("s3:bucket");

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
    pub checksums: Option<Arc<ChecksumCache>>,
    /// The destination as a folder: empty, or ending in a slash.
    pub folder: String,
    /// What takes the place of `settings` for the files that match. The last match wins.
    pub settings_by_glob: Vec<(Pattern, Settings)>,
    /// The files that wait for all others.
    pub last: Vec<Pattern>,
    pub delete: bool,
    pub max_delete: Option<usize>,
    pub whole_bucket: bool,
    pub remove_source: bool,
    pub missing_ok: bool,
}

impl Options {
    /// As for a filter, a pattern is relative to the source, unless it starts at the root.
    fn matches(&self, pattern: &Pattern, key: &str, path: Option<&Path>) -> bool {
        if pattern.is_absolute() {
            return path
                .is_some_and(|path| pattern.matches("", absolute(path).to_string_lossy().trim_start_matches('/')));
        }
        let name = || path.unwrap_or(Path::new(key)).file_name().unwrap_or_default().to_string_lossy();
        pattern.matches("", &key.strip_prefix(self.folder.as_str()).map_or_else(name, Into::into))
    }

    pub fn settings_for(&self, key: &str, path: Option<&Path>) -> &Settings {
        let matched = self.settings_by_glob.iter().rev().find(|(glob, _)| self.matches(glob, key, path));
        matched.map_or(&self.settings, |(_, settings)| settings)
    }

    /// A source that is known to fail never waits, so that it holds back those that do.
    pub fn goes_last(&self, item: &Item) -> bool {
        !matches!(item.source, Source::Unusable(_))
            && self.last.iter().any(|pattern| self.matches(pattern, &item.key, item.path()))
    }
}

pub struct Request {
    pub bucket: String,
    pub sources: Sources,
    pub options: Options,
}

/// Also true for the access point of one.
pub fn is_directory_bucket(name: &str) -> bool {
    name.ends_with("--x-s3") || name.ends_with("--xa-s3")
}

/// Where to ask first when no region is known. S3 then names the bucket's own, but not that of a directory bucket.
pub fn fallback_region(bucket: &str) -> Option<String> {
    let of_access_point = Arn::parse(bucket).map(|arn| arn.region).filter(|region| Arn::is_region(region));
    of_access_point.or_else(|| (!is_directory_bucket(bucket)).then(|| "us-east-1".to_owned()))
}

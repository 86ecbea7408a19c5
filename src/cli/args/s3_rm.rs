//! The flags of `s3 rm` and `s3 rb`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::{ArgMatches, Args, ValueHint};

use super::s3_shared::{BucketFlags, Filters};
use crate::commands::s3::{Job, Request, rb, rm};
use crate::s3::Destination;
use crate::s3::erase::{self, Scope};

const RM_EXAMPLES: &str = "\
Examples:
  settle s3 rm s3://bucket/report.pdf
  settle s3 rm s3://bucket/previews/pr-4 --recursive --dry-run
  settle s3 rm s3://bucket/previews/pr-4 --recursive --all-versions --yes";
const RB_EXAMPLES: &str = "\
Examples:
  settle s3 rb s3://empty-bucket
  settle s3 rb s3://preview-4 --force --all-versions --dry-run";
/// How an access point's alias ends. Through one, S3 would empty the bucket, and then refuse to delete it.
const ALIAS_ENDS: [&str; 4] = ["-s3alias", "--ol-s3", "--op-s3", "--xa-s3"];

#[derive(Args)]
pub struct Bounds {
    /// Also delete versions, delete markers and unfinished uploads, for good
    #[arg(long)]
    all_versions: bool,
    /// Exit 1 before any write if more keys and versions would be deleted
    #[arg(long, value_name = "COUNT")]
    max_delete: Option<u64>,
    /// Delete only what was there when this saved dry run was made; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub bucket: BucketFlags,
}

impl Bounds {
    fn erase(&self) -> erase::Options {
        erase::Options { all_versions: self.all_versions, max_delete: self.max_delete, ..erase::Options::default() }
    }

    fn request(&self, job: Job) -> Request {
        Request { job, access: self.bucket.access(None), remembers: None }
    }
}

/// Delete keys or folders, and see each gone
#[derive(Args)]
#[command(after_help = RM_EXAMPLES)]
pub struct Rm {
    /// The keys, or with --recursive the folders
    #[arg(required = true, value_name = "s3://BUCKET/KEY")]
    urls: Vec<String>,
    /// Take each as a folder, show what it holds, and ask
    #[arg(short, long)]
    pub recursive: bool,
    /// With --recursive, let the folder be the bucket's root
    #[arg(long, requires = "recursive")]
    whole_bucket: bool,
    #[command(flatten)]
    filters: Filters,
    /// Accept a missing bucket, and a missing key that has keys under it
    #[arg(long)]
    missing_ok: bool,
    #[command(flatten)]
    pub bounds: Bounds,
}

impl Rm {
    fn scope(&self, url: &str, place: &Destination) -> Result<Scope, String> {
        let unset = "which is how an unset variable looks";
        match place.key.strip_suffix('/').unwrap_or(&place.key) {
            _ if place.key.is_empty() && self.whole_bucket => Ok(Scope::Folder(String::new())),
            _ if place.key.is_empty() => {
                Err(format!("{url} is the bucket's root, {unset}; to empty it, pass --recursive --whole-bucket"))
            }
            key if key.split('/').any(str::is_empty) => {
                Err(format!("{url} has an empty part between slashes, {unset}"))
            }
            key if key.split('/').any(|part| matches!(part, "." | "..")) => {
                Err(format!("{url} has . or .. as a part, which some stores take for another key"))
            }
            _ if self.recursive => Ok(Scope::Folder(place.join(""))),
            _ => Ok(Scope::Key(place.key.clone())),
        }
    }

    pub fn request(self, matches: &ArgMatches) -> Result<Request, String> {
        let filter = self.filters.read(matches)?;
        let mut buckets = BTreeMap::<_, BTreeSet<_>>::new();
        if !filter.0.is_empty() && !self.recursive {
            return Err("the filters choose among a folder's keys, so they need --recursive".into());
        }
        filter.check_relative()?;
        for url in &self.urls {
            let place = Destination::parse(url)?;
            buckets.entry(place.bucket.clone()).or_default().insert(self.scope(url, &place)?);
        }
        let buckets = Vec::from_iter(buckets.into_iter().map(|(bucket, scopes)| (bucket, Vec::from_iter(scopes))));
        let mut neighbours = buckets.iter().flat_map(|(_, scopes)| scopes.iter().zip(scopes.iter().skip(1)));
        if let Some((outer, inner)) = neighbours.find(|(a, b)| self.recursive && b.name().starts_with(a.name())) {
            return Err(format!(
                "the folder {:?} lies inside {:?}; name only the one that is meant",
                inner.name(),
                outer.name()
            ));
        }
        let erase = erase::Options { filter, missing_ok: self.missing_ok, ..self.bounds.erase() };
        Ok(self.bounds.request(Job::Rm(rm::Request { buckets, options: self.bounds.bucket.options(), erase })))
    }
}

/// Delete a bucket, and wait until it is seen gone
#[derive(Args)]
#[command(after_help = RB_EXAMPLES, mut_arg("all_versions", |flag| flag.requires("force")))]
pub struct Rb {
    /// The bucket
    #[arg(value_name = "s3://BUCKET")]
    url: String,
    /// Empty it first, after asking for its name
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub bounds: Bounds,
}

impl Rb {
    pub fn request(self) -> Result<Request, String> {
        let Destination { bucket, key } = Destination::parse(&self.url)?;
        if !key.is_empty() {
            return Err(format!("{} has a key; s3 rb takes a bucket alone, and s3 rm deletes keys", self.url));
        } else if bucket.starts_with("arn:") || ALIAS_ENDS.iter().any(|end| bucket.ends_with(end)) {
            return Err("that is an access point; s3 rb takes the name of the bucket itself".into());
        }
        let options = self.bounds.bucket.options();
        let erase = self.bounds.erase();
        Ok(self.bounds.request(Job::Rb(rb::Request { bucket, force: self.force, options, erase })))
    }
}

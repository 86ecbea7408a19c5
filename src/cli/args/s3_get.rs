//! The flags of `s3 get` and `s3 verify`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::sync::{Arc, Mutex};

use clap::{ArgMatches, Args, ValueHint};

use super::aws_cli;
use super::s3_protection::KeyFlags;
use super::s3_shared::{Filters, PROOF, Transfer, overwrite};
use crate::cli::text_file;
use crate::cli::text_file::is_descriptor;
use crate::commands::s3::get::{self, Wanted};
use crate::commands::s3::{Job, Request, verify};
use crate::engine::Mode;
use crate::render::RetryWouldBlock;
use crate::s3::download::stream::Sink;
use crate::s3::{self, Destination, Search, Source, download};

const GET_EXAMPLES: &str = "\
Examples:
  settle s3 get s3://bucket/reports/june.pdf .
  settle s3 get s3://bucket/backup/ ./restored --recursive
  settle s3 get s3://bucket/dump.sql - | psql shop";
const VERIFY_EXAMPLES: &str = "\
Examples:
  settle s3 verify ./data s3://bucket/backup/
  settle s3 verify dump.sql s3://bucket/dump.sql --download";

#[derive(Args)]
pub struct Proofs {
    /// In a download, fail an object that has no checksum and no ETag that can be computed
    #[arg(long, help_heading = PROOF)]
    require_checksum: bool,
    /// In a download, do not compare ETags, for a store where they only look like MD5s
    #[arg(long, help_heading = PROOF)]
    ignore_etag: bool,
}

/// Download an object or a prefix, and prove each file before it gets its name
#[derive(Args)]
#[command(after_help = GET_EXAMPLES)]
pub struct Get {
    /// The object, or with --recursive the folder
    #[arg(value_name = "s3://BUCKET/KEY")]
    pub(super) url: String,
    /// A file, a directory, or - for stdout
    #[arg(value_name = "DEST", value_hint = ValueHint::AnyPath)]
    pub destination: PathBuf,
    /// Download everything under the folder
    #[arg(short, long)]
    pub(super) recursive: bool,
    #[command(flatten)]
    pub(super) filters: Filters,
    /// Download this version of the object
    #[arg(long, value_name = "ID", conflicts_with = "recursive", allow_hyphen_values = true)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(super) version_id: Option<String>,
    /// Accept a folder that holds no object
    #[arg(long)]
    pub(super) allow_empty: bool,
    /// Download files that are already in place
    #[arg(long, conflicts_with = "no_overwrite")]
    pub(super) force: bool,
    /// Fail where a file already has other content
    #[arg(long)]
    pub(super) no_overwrite: bool,
    /// Read every file, though its checksum is remembered
    #[arg(long)]
    pub(super) no_checksum_cache: bool,
    #[arg(long, hide = true)]
    pub(super) delete: bool,
    #[command(flatten)]
    pub(super) proofs: Proofs,
    #[command(flatten)]
    pub transfer: Transfer,
    #[command(flatten)]
    pub(super) key: KeyFlags,
    #[command(flatten)]
    pub(super) aws_cli: aws_cli::OfCopy,
}

impl Get {
    /// Whether the object goes where the report would.
    pub fn fills_stdout(&self) -> bool {
        ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| self.destination.as_os_str() == *name)
    }

    /// For a destination that is written into, and not replaced.
    fn sink(&self, mode: Mode) -> Result<Option<Sink>, String> {
        let path = &self.destination;
        let is_special =
            |found: fs::Metadata| !found.is_dir() && (!found.is_file() || is_descriptor(&self.destination));
        let writer: Arc<Mutex<dyn Write + Send>> = if self.fills_stdout() {
            Arc::new(Mutex::new(RetryWouldBlock(io::stdout())))
        } else if !fs::metadata(path).is_ok_and(is_special) {
            return Ok(None);
        } else if mode == Mode::DryRun {
            Arc::new(Mutex::new(io::sink()))
        } else {
            let opened = File::options().append(is_descriptor(path)).write(true).open(path);
            Arc::new(Mutex::new(opened.map_err(|error| format!("{} cannot be written: {error}", path.display()))?))
        };
        Ok(Some(Sink { name: path.display().to_string(), writer }))
    }

    pub fn request(self, matches: &ArgMatches, mode: Mode) -> Result<Request, String> {
        if self.delete {
            return Err(
                "a download deletes no local file, so it takes no --delete; s3 verify lists the extra ones".into()
            );
        } else if mode == Mode::WaitOnly {
            return Err("a download takes no --wait-only; s3 verify compares, and --grace waits for a key".into());
        }
        let source = Destination::parse(&self.url)?;
        let filter = self.filters.read(matches)?;
        let path = &self.destination;
        let text = path.as_os_str().as_encoded_bytes();
        let is_folder = path.is_dir() || text.last().is_some_and(|last| path::is_separator(char::from(*last)));
        let wanted = if text.starts_with(b"s3://") {
            return Err("the destination must be local; settle copies nothing between buckets".into());
        } else if self.recursive {
            if text_file::is_stdin(path) || (path.exists() && !path.is_dir()) {
                return Err(format!("with --recursive the destination is a directory, and {} is none", path.display()));
            }
            filter.check_relative()?;
            Wanted::Tree(filter, path.clone())
        } else if source.is_folder() {
            return Err(format!("{} is a folder; --recursive downloads what it holds", self.url));
        } else if !filter.0.is_empty() {
            return Err("the filters choose among a folder's keys, so they need --recursive".into());
        } else if let Some(sink) = self.sink(mode)? {
            Wanted::Stream(source.key.clone(), sink)
        } else if is_folder {
            Wanted::Into(source.key.clone(), path.clone())
        } else {
            Wanted::As(source.key.clone(), path.clone())
        };
        let access = self.transfer.bucket.access(self.key.customer_key()?);
        let overwrite = overwrite(self.force, self.no_overwrite);
        let folder = source.join("");
        let allow_empty = self.allow_empty;
        let options = s3::Options { overwrite, allow_empty, folder, ..self.transfer.options(&access) };
        let Proofs { require_checksum, ignore_etag } = self.proofs;
        let download = download::Options { version: self.version_id, require_checksum, ignore_etag };
        let folder = if is_folder || self.recursive { self.destination } else { path.with_file_name(".") };
        let job = Job::Get(get::Request { bucket: source.bucket, wanted, options, download });
        Ok(Request { job, access, remembers: (!self.no_checksum_cache).then_some(folder) })
    }
}

/// Compare a file or a tree with the bucket, once, and write nothing
#[derive(Args)]
#[command(after_help = VERIFY_EXAMPLES)]
pub struct Verify {
    /// A file or a directory
    #[arg(value_hint = ValueHint::AnyPath)]
    path: PathBuf,
    /// Its object, or its folder
    #[arg(value_name = "s3://BUCKET/KEY")]
    url: String,
    /// A directory is compared whole with or without it.
    #[arg(short, long, hide = true)]
    recursive: bool,
    #[command(flatten)]
    filters: Filters,
    /// Pass over the objects that have no file
    #[arg(long)]
    one_way: bool,
    /// Download every object and compare its bytes, whatever checksum it has
    #[arg(long)]
    download: bool,
    /// Skip symbolic links
    #[arg(long)]
    no_follow_symlinks: bool,
    /// Do not compare ETags; download each object that has no checksum
    #[arg(long, help_heading = PROOF)]
    ignore_etag: bool,
    #[command(flatten)]
    pub transfer: Transfer,
    #[command(flatten)]
    key: KeyFlags,
}

impl Verify {
    pub fn request(self, matches: &ArgMatches, mode: Mode) -> Result<Request, String> {
        if mode == Mode::WaitOnly {
            return Err("s3 verify compares once; to wait for objects, use s3 put --wait-only".into());
        } else if self.path.as_os_str().as_encoded_bytes().starts_with(b"s3://") {
            return Err("the local path comes first: settle s3 verify PATH s3://BUCKET/KEY".into());
        }
        let destination = &Destination::parse(&self.url)?;
        let filter = &self.filters.read(matches)?;
        let recursive = self.path.is_dir();
        let follow_symlinks = !self.no_follow_symlinks;
        let search =
            Search { destination, filter, recursive, follow_symlinks, moves: false, only_reads: true, patterns: &[] };
        let sources = search.find(&[self.path])?;
        sources.exclusions.check("compared")?;
        if sources.items.iter().any(|item| matches!(item.source, Source::Stream(_))) {
            return Err("s3 verify compares files, and a stream is none".into());
        }
        let access = self.transfer.bucket.access(self.key.customer_key()?);
        let options = s3::Options { folder: destination.join(""), ..self.transfer.options(&access) };
        let job = Job::Verify(verify::Request {
            files: s3::Request { bucket: destination.bucket.clone(), sources, options },
            download: download::Options { ignore_etag: self.ignore_etag, ..download::Options::default() },
            one_way: self.one_way,
            reads_all: self.download,
        });
        Ok(Request { job, access, remembers: None })
    }
}

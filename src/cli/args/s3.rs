//! The flags of `s3 put`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, ValueHint};
use jiff::Timestamp;

use super::aws_cli;
use super::s3_get::{Get, Proofs};
use super::s3_protection::{KeyFlags, LockFlags};
use super::s3_shared::{Filters, PROOF, TRANSFER, Transfer, innermost, overwrite};
use crate::cli::file_value::{self, or_file};
use crate::cli::tags::{self, TagList};
use crate::cli::values;
use crate::commands::s3::{Job, Request};
use crate::s3::source::secrets;
use crate::s3::{self, Destination, Item, Pattern, ReadBack, Search, Settings, Source, Sources, Stream};

const EXAMPLES: &str = "\
Examples:
  settle s3 put report.pdf s3://bucket/reports/
  settle s3 put ./site s3://bucket/prefix/ --recursive --exclude '*.map'
  tar c data | settle s3 put - s3://bucket/data.tar
  settle s3 put s3://bucket/dump.sql --exec -- pg_dump shop";
const USAGE: &str = "settle s3 put [OPTIONS] <SOURCE>... <s3://BUCKET/KEY>
       settle s3 put [OPTIONS] <s3://BUCKET/KEY> --exec -- <COMMAND>...";
pub const SYNC_EXAMPLES: &str = "\
Examples:
  settle s3 sync ./site s3://bucket/prefix/ --delete --dry-run
  settle s3 sync ./site s3://bucket/prefix/ --delete --last '*.html'
  settle s3 sync s3://bucket/prefix/ ./restored";
pub const SYNC_USAGE: &str = "settle s3 sync [OPTIONS] <SOURCE>... <s3://BUCKET/PREFIX>
       settle s3 sync [OPTIONS] <s3://BUCKET/PREFIX> <DIRECTORY>";

const MIRRORS: &str = "Mirrors and moves";
const HEADERS: &str = "Object settings, as in aws s3 cp";

/// Upload files, trees or streams, and read each object back
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
pub struct Put {
    /// Files, directories, pipes or - for stdin, and then the s3:// destination
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    paths: Vec<OsString>,
    /// With --exec, the command to run
    #[arg(last = true, value_name = "COMMAND")]
    after_dashes: Vec<OsString>,
    /// Upload everything under a directory
    #[arg(short, long)]
    recursive: bool,
    #[command(flatten)]
    filters: Filters,
    /// Upload .env, .git, .ssh and their like from a directory, which are refused otherwise
    #[arg(long)]
    allow_secrets: bool,
    /// Skip symbolic links
    #[arg(long, overrides_with = "follow_symlinks")]
    no_follow_symlinks: bool,
    /// Follow symbolic links (the default)
    #[arg(long)]
    follow_symlinks: bool,
    /// Upload the output of the command after --, and commit it only if that exits 0
    #[arg(long)]
    pub exec: bool,
    /// For the Python package, which marks the end of its data so that its death cannot pass for that
    #[arg(long, hide = true)]
    framed_stdin: bool,
    /// Accept a stream that holds nothing, or with --delete a folder
    #[arg(long)]
    allow_empty: bool,
    /// Send objects that are already in place, and let a pipe replace the only copy
    #[arg(long, conflicts_with = "no_overwrite")]
    force: bool,
    /// Fail where a key already holds other content
    #[arg(long)]
    no_overwrite: bool,
    /// Read every file, though its checksum is remembered
    #[arg(long)]
    no_checksum_cache: bool,

    /// Once every upload is confirmed, delete the keys under the destination that have no source
    #[arg(long, conflicts_with_all = ["exec", "remove_source"], help_heading = MIRRORS)]
    delete: bool,
    /// Exit 1 before any write if more keys would be deleted [default: in a folder, 100 or twice its files]
    #[arg(long, value_name = "COUNT", requires = "delete", help_heading = MIRRORS)]
    max_delete: Option<usize>,
    /// With --delete and --allow-empty, let an empty source empty the bucket's root
    #[arg(long, requires = "delete", help_heading = MIRRORS)]
    whole_bucket: bool,
    /// Delete only what this saved dry run lists; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "delete", help_heading = MIRRORS)]
    pub plan: Option<PathBuf>,
    /// Delete each local file once its object has been read back
    #[arg(long, conflicts_with_all = ["exec", "no_read_back"], help_heading = MIRRORS)]
    remove_source: bool,
    /// Count a named file that is missing as moved
    #[arg(long, requires = "remove_source", help_heading = MIRRORS)]
    missing_ok: bool,
    /// Send paths that match only once every other object is confirmed
    #[arg(long, value_name = "GLOB", value_parser = Pattern::parse, help_heading = MIRRORS)]
    last: Vec<Pattern>,

    /// Exit 4 if the object may not be read back
    #[arg(long, conflicts_with = "no_read_back", help_heading = PROOF)]
    require_read_back: bool,
    /// Accept the server's receipt, for buckets whose consumer removes objects at once
    #[arg(long, help_heading = PROOF)]
    no_read_back: bool,

    #[command(flatten)]
    pub transfer: Transfer,
    /// A stream's likely size; only stores other than AWS need it, past 10,000 parts
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = TRANSFER)]
    expected_size: Option<u64>,

    /// The Content-Type [default: guessed from the name]
    #[arg(long, value_name = "TYPE", value_parser = or_file(values::header), help_heading = HEADERS)]
    content_type: Option<String>,
    /// Do not guess the Content-Type
    #[arg(long, help_heading = HEADERS)]
    no_guess_mime_type: bool,
    /// The Cache-Control header
    #[arg(long, value_name = "TEXT", value_parser = or_file(values::header), help_heading = HEADERS)]
    cache_control: Option<String>,
    /// The Cache-Control header of paths that match; the last match wins
    #[arg(long, value_name = "GLOB=TEXT", value_parser = glob_and_header, help_heading = HEADERS)]
    cache_control_for: Vec<(Pattern, String)>,
    /// The Content-Encoding header
    #[arg(long, value_name = "TEXT", value_parser = or_file(values::header), help_heading = HEADERS)]
    content_encoding: Option<String>,
    /// The Content-Disposition header
    #[arg(long, value_name = "TEXT", value_parser = or_file(values::header), help_heading = HEADERS)]
    content_disposition: Option<String>,
    /// The Content-Language header
    #[arg(long, value_name = "TEXT", value_parser = or_file(values::header), help_heading = HEADERS)]
    content_language: Option<String>,
    /// The Expires header, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = or_file(expires), help_heading = HEADERS)]
    #[arg(allow_negative_numbers = true)]
    expires: Option<Timestamp>,
    /// Where a website bucket redirects requests for the object
    #[arg(long, value_name = "LOCATION", value_parser = or_file(values::header), help_heading = HEADERS)]
    website_redirect: Option<String>,
    /// User metadata, as KEY=VALUE,KEY=VALUE, a JSON object, or file://PATH of either
    #[arg(long, value_name = "PAIRS", value_parser = or_file(metadata), help_heading = HEADERS)]
    metadata: Vec<BTreeMap<String, String>>,
    /// Object tags, with commas between them
    #[arg(long, value_name = "KEY=VALUE", value_parser = TagList::with_values, help_heading = HEADERS)]
    tag: Vec<TagList>,
    /// The storage class, such as STANDARD_IA
    #[arg(long, value_name = "CLASS", value_parser = or_file(values::header), help_heading = HEADERS)]
    storage_class: Option<String>,
    /// A canned ACL
    #[arg(long, value_parser = ACLS, help_heading = HEADERS)]
    acl: Option<String>,
    /// Server-side encryption
    #[arg(long, value_name = "METHOD", num_args = 0..=1, default_missing_value = "AES256")]
    #[arg(value_parser = ["AES256", "aws:kms", "aws:kms:dsse"], conflicts_with = "sse_c", help_heading = HEADERS)]
    sse: Option<String>,
    /// The KMS key to encrypt with
    #[arg(long, value_name = "KEY", value_parser = or_file(values::header), conflicts_with = "sse_c", help_heading = HEADERS)]
    sse_kms_key_id: Option<String>,

    #[command(flatten)]
    key: KeyFlags,
    #[command(flatten)]
    lock: LockFlags,
    #[command(flatten)]
    aws_cli: aws_cli::OfCopy,
}

/// In either direction.
#[derive(Args)]
#[group(skip)]
pub struct Sync {
    #[command(flatten)]
    pub put: Put,
    #[command(flatten)]
    proofs: Proofs,
}

impl Sync {
    pub fn downloads(&self) -> bool {
        self.put.paths.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"s3://"))
    }

    /// Refuses a flag that is for the other direction.
    pub fn check_direction(&self, matches: &ArgMatches) -> Result<(), String> {
        let get = Get::augment_args(Command::new("get"));
        let put = Put::augment_args(Command::new("put"));
        let (own, other, direction) = if self.downloads() { (get, put, "a download") } else { (put, get, "an upload") };
        let all = Self::augment_args(Command::new("sync"));
        let matches = innermost(matches);
        let has = |command: &Command, id: &clap::Id| command.get_arguments().any(|arg| arg.get_id() == id);
        let foreign = all.get_arguments().filter(|arg| has(&other, arg.get_id()) && !has(&own, arg.get_id()));
        let mut given =
            foreign.filter(|arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine));
        given
            .find_map(|arg| arg.get_long())
            .map_or(Ok(()), |flag| Err(format!("--{flag} does not apply to {direction}")))
    }

    pub fn into_get(self) -> Result<Get, String> {
        let Self { put, proofs } = self;
        let words = Vec::from_iter(put.paths.into_iter().chain(put.after_dashes));
        let Ok([url, directory]) = <[OsString; 2]>::try_from(words) else {
            return Err("a download takes one s3://BUCKET/PREFIX and one directory".into());
        };
        if directory.is_empty() {
            return Err(
                "the directory's name is empty, which is how an unset variable looks; write . for this one".into()
            );
        }
        Ok(Get {
            url: url.into_string().map_err(|_| "the source is not UTF-8, as a key must be")?,
            destination: directory.into(),
            recursive: true,
            filters: put.filters,
            version_id: None,
            allow_empty: put.allow_empty,
            force: put.force,
            no_overwrite: put.no_overwrite,
            no_checksum_cache: put.no_checksum_cache,
            delete: put.delete,
            proofs,
            transfer: put.transfer,
            key: put.key,
            aws_cli: put.aws_cli,
        })
    }
}

/// Ten years: an `--expires` below this many seconds was meant as a duration.
const LONGEST_LIFETIME: i64 = 3660 * 24 * 3600;

const ACLS: [&str; 7] = [
    "private",
    "public-read",
    "public-read-write",
    "authenticated-read",
    "aws-exec-read",
    "bucket-owner-read",
    "bucket-owner-full-control",
];

/// The headers that have a flag of the same name.
const OWN_FLAGS: [&str; 6] =
    ["cache-control", "content-disposition", "content-encoding", "content-language", "content-type", "expires"];

fn expires(text: &str) -> Result<Timestamp, String> {
    match values::expiry(text)? {
        time if (1..=LONGEST_LIFETIME).contains(&time.as_second()) => {
            Err(format!("it is a time, here {time}; for a lifetime, use --cache-control max-age={}", time.as_second()))
        }
        time => Ok(time),
    }
}

fn glob_and_header(text: &str) -> Result<(Pattern, String), String> {
    let (glob, value) = text.split_once('=').ok_or("expected GLOB=TEXT, such as '*.html=no-cache'")?;
    Ok((Pattern::parse(glob)?, values::header(value)?))
}

const QUOTES: [char; 2] = ['"', '\''];

fn unquoted(value: &str) -> Option<String> {
    let inside = |quote: char| {
        Some(value.strip_prefix(quote)?.strip_suffix(quote)?.replace(&format!("\\{quote}"), &quote.to_string()))
    };
    QUOTES.into_iter().find_map(inside)
}

fn metadata(text: &str) -> Result<BTreeMap<String, String>, String> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    if text.trim_start().starts_with('{') {
        let object: BTreeMap<String, String> =
            serde_json::from_str(text).map_err(|error| format!("expected a JSON object of strings: {error}"))?;
        pairs.extend(object);
    } else {
        for piece in text.split(',') {
            let pair = values::key_value(piece);
            let is_inside_quotes = |value: &str| value.starts_with(QUOTES) && unquoted(value).is_none();
            match pairs.last_mut() {
                Some((_, value)) if pair.is_err() || is_inside_quotes(value) => value.extend([",", piece]),
                _ => pairs.push(pair?),
            }
        }
        for (name, value) in pairs.iter_mut().filter(|(_, value)| value.starts_with(QUOTES)) {
            *value = unquoted(value).ok_or_else(|| {
                format!("the quote that opens the value of {name:?} must end it too; JSON takes any value")
            })?;
        }
    }
    let checked = |(name, value): (String, String)| {
        // In the AWS CLI's shorthand, NAME@=file://PATH takes one value from a file.
        let (name, value) = match name.strip_suffix('@') {
            Some(bare) => (bare.to_owned(), file_value::text(&value)?),
            None => (name, value),
        };
        let header =
            http::HeaderName::try_from(name.trim()).map_err(|_| format!("{name:?} cannot be the name of a header"))?;
        let value = if value.is_empty() { value } else { values::header(&value)? };
        if OWN_FLAGS.contains(&header.as_str()) {
            return Err(format!("that would store x-amz-meta-{header}; the header itself is set by --{header}"));
        }
        Ok((header.as_str().strip_prefix("x-amz-meta-").unwrap_or(header.as_str()).to_owned(), value))
    };
    pairs.into_iter().map(checked).collect()
}

impl Put {
    pub fn request(self, matches: &ArgMatches, only_reads: bool) -> Result<Request, String> {
        let access = self.transfer.bucket.access(self.key.customer_key()?);
        let may_remember = !self.no_checksum_cache && !self.remove_source;
        let upload = self.upload(matches, &access, only_reads)?;
        let root = upload.sources.coverage.roots.first().map(|root| root.under(""));
        let folder = root.or_else(|| Some(upload.sources.items.first()?.path()?.with_file_name(".")));
        Ok(Request { job: Job::Put(upload), access, remembers: folder.filter(|_| may_remember) })
    }

    fn upload(self, matches: &ArgMatches, access: &s3::Access, only_reads: bool) -> Result<s3::Request, String> {
        // The parser waives a requirement that conflicts with another flag.
        if !self.delete && (self.plan.is_some() || self.max_delete.is_some()) {
            return Err("--plan and --max-delete bound the deletions of --delete, and need that flag".into());
        }
        if self.delete && !self.recursive {
            return Err("--delete mirrors a directory, so it needs --recursive".into());
        }
        let settings = self.settings(access)?;
        let variant = |(glob, value): &(Pattern, String)| {
            (glob.clone(), Settings { cache_control: Some(value.clone()), ..settings.clone() })
        };
        let settings_by_glob = self.cache_control_for.iter().map(variant).collect();
        let mut options = s3::Options {
            settings,
            settings_by_glob,
            last: self.last.clone(),
            delete: self.delete,
            max_delete: self.max_delete,
            whole_bucket: self.whole_bucket,
            remove_source: self.remove_source,
            missing_ok: self.missing_ok,
            overwrite: overwrite(self.force, self.no_overwrite),
            read_back: match (self.require_read_back || self.remove_source, self.no_read_back) {
                (true, _) => ReadBack::Required,
                (_, true) => ReadBack::Never,
                _ => ReadBack::IfAllowed,
            },
            allow_empty: self.allow_empty,
            no_type_guess: self.no_guess_mime_type,
            expected_size: self.expected_size,
            ..self.transfer.options(access)
        };
        let filter = self.filters.read(matches)?;
        let mut words = self.paths;
        let mut command = self.after_dashes;
        if !self.exec {
            words.append(&mut command);
        }
        let url = words.pop().ok_or("give a source and an s3://BUCKET/KEY destination")?;
        let url = url.to_str().ok_or("the destination is not UTF-8, as a key must be")?;
        if !url.starts_with("s3://") {
            return Err(format!(
                "the last argument must be the destination, an s3://BUCKET/KEY URL; it is {url:?}; to download, use settle s3 get"
            ));
        }
        let destination = Destination::parse(url)?;
        let sources = match (self.exec, words.is_empty()) {
            (true, true) if !command.is_empty() => {
                Sources::of(vec![Item::stream(Stream::Command(command), &destination)?])
            }
            (false, _) if self.framed_stdin && words == ["-"] => {
                Sources::of(vec![Item::stream(Stream::FramedStdin, &destination)?])
            }
            (true, _) => {
                return Err("--exec takes no source: settle s3 put s3://BUCKET/KEY --exec -- COMMAND...".into());
            }
            (false, true) => return Err("give a source before the destination; - is stdin".into()),
            (false, false) => {
                let recursive = self.recursive;
                let follow_symlinks = !self.no_follow_symlinks;
                let paths: Vec<_> = words.into_iter().map(PathBuf::from).collect();
                let moves = options.remove_source;
                let with_headers = self.cache_control_for.iter().map(|(pattern, _)| ("--cache-control-for", pattern));
                let patterns = &Vec::from_iter(self.last.iter().map(|pattern| ("--last", pattern)).chain(with_headers));
                let destination = &destination;
                let filter = &filter;
                let found = Search { destination, filter, recursive, follow_symlinks, moves, only_reads, patterns }
                    .find(&paths)?;
                // A mirror checks them once it has listed the keys.
                if !options.delete {
                    found.exclusions.check("sent")?;
                }
                if !self.allow_secrets {
                    let folders = found.coverage.roots.iter().filter(|root| !root.is_empty);
                    secrets::check(folders.map(|root| root.place.as_path()), &found.secrets)?;
                }
                if options.delete && found.coverage.roots.len() != paths.len() {
                    return Err("with --delete, every source must be a directory".into());
                }
                found
            }
        };
        if options.remove_source && sources.items.iter().any(|item| matches!(item.source, Source::Stream(_))) {
            return Err("--remove-source removes files, and a stream is none".into());
        }
        if let Some(key_file) = self.key.key_file().filter(|_| options.remove_source) {
            let is_key_file = |path: &Path| path.canonicalize().is_ok_and(|real| real == key_file);
            if sources.items.iter().filter_map(Item::path).any(is_key_file) {
                return Err(
                    "--remove-source would remove the file of --sse-c-key, without which no object can be read".into(),
                );
            }
        }
        options.folder = destination.join("");
        Ok(s3::Request { bucket: destination.bucket, sources, options })
    }

    fn settings(&self, access: &s3::Access) -> Result<Settings, String> {
        let metadata: BTreeMap<_, _> =
            self.metadata.iter().flatten().map(|(name, value)| (name.clone(), value.clone())).collect();
        if metadata.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > 2048 {
            return Err("--metadata may hold 2 KB at most, names and values together".into());
        }
        if self.sse_kms_key_id.is_some() && self.sse.as_deref() == Some("AES256") {
            return Err("--sse-kms-key-id needs --sse aws:kms, not AES256".into());
        }
        Ok(Settings {
            content_type: self.content_type.clone(),
            cache_control: self.cache_control.clone(),
            content_encoding: self.content_encoding.clone(),
            content_disposition: self.content_disposition.clone(),
            content_language: self.content_language.clone(),
            website_redirect: self.website_redirect.clone(),
            expires: self.expires.map(Timestamp::as_second),
            metadata,
            storage_class: self.storage_class.as_ref().map(|class| class.to_uppercase()),
            sse: self.sse.clone().or_else(|| self.sse_kms_key_id.as_ref().map(|_| "aws:kms".into())),
            kms_key: self.sse_kms_key_id.clone(),
            tags: tags::to_set(&self.tag, 10)?,
            acl: self.acl.clone(),
            customer_key: access.customer_key.as_ref().map(s3::CustomerKey::md5),
            retention: self.lock.retention()?,
            legal_hold: self.lock.object_lock_legal_hold_status.as_ref().map(|status| status == "ON"),
        })
    }
}

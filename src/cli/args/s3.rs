//! The flags of `s3 put`.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, ValueHint};
use jiff::Timestamp;

use crate::cli::values;

const EXAMPLES: &str = "\
Examples:
  settle s3 put report.pdf s3://bucket/reports/
  settle s3 put ./site s3://bucket/prefix/ --recursive --exclude '*.map'
  tar c data | settle s3 put - s3://bucket/data.tar
  settle s3 put s3://bucket/dump.sql --exec -- pg_dump shop";
const USAGE: &str = "settle s3 put [OPTIONS] <SOURCE>... <s3://BUCKET/KEY>
       settle s3 put [OPTIONS] <s3://BUCKET/KEY> --exec -- <COMMAND>...";

const PROOF: &str = "Confirmation";
const TRANSFER: &str = "Transfer";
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
    /// Leave out paths that match; the last filter that matches decides
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Take back paths that an earlier --exclude left out
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Skip symbolic links
    #[arg(long, overrides_with = "follow_symlinks")]
    no_follow_symlinks: bool,
    /// Follow symbolic links (the default)
    #[arg(long)]
    follow_symlinks: bool,
    /// Upload the output of the command after --, and commit it only if that exits 0
    #[arg(long)]
    exec: bool,
    /// Accept a stream that holds nothing
    #[arg(long)]
    allow_empty: bool,
    /// Send objects that are already in place
    #[arg(long, conflicts_with = "no_overwrite")]
    force: bool,
    /// Fail where a key already holds other content
    #[arg(long)]
    no_overwrite: bool,

    /// Exit 4 if the object may not be read back
    #[arg(long, conflicts_with = "no_read_back", help_heading = PROOF)]
    require_read_back: bool,
    /// Accept the server's receipt, for buckets whose consumer removes objects at once
    #[arg(long, help_heading = PROOF)]
    no_read_back: bool,
    /// Exit 3 after this long without progress; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = values::duration, help_heading = PROOF)]
    pub stall_timeout: Duration,
    /// Fail unless the bucket belongs to this account
    #[arg(long, value_name = "ID", value_parser = values::account, help_heading = PROOF)]
    expected_bucket_owner: Option<String>,

    /// Send larger files in parts of this size, from 5MiB to 5GiB
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = values::size, help_heading = TRANSFER)]
    part_size: u64,
    /// The most requests at once [default: adapts to the link]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = TRANSFER)]
    concurrency: Option<u16>,
    /// The most bytes a second, such as 50MB/s
    #[arg(long, value_name = "RATE", value_parser = values::rate, help_heading = TRANSFER)]
    max_bandwidth: Option<u64>,
    /// A stream's likely size; only stores other than AWS need it, past 10,000 parts
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = TRANSFER)]
    expected_size: Option<u64>,
    /// Put the bucket in the URL's path (the default with a custom endpoint)
    #[arg(long, help_heading = TRANSFER)]
    pub path_style: bool,
    /// Agree to pay for requests to a Requester Pays bucket
    #[arg(long, value_name = "PAYER", num_args = 0..=1, default_missing_value = "requester")]
    #[arg(value_parser = ["requester"], help_heading = TRANSFER)]
    request_payer: Option<String>,
    /// The same as --quiet
    #[arg(long, help_heading = TRANSFER)]
    pub only_show_errors: bool,
    /// Show no progress
    #[arg(long, help_heading = TRANSFER)]
    pub no_progress: bool,

    /// The Content-Type [default: guessed from the name]
    #[arg(long, value_name = "TYPE", value_parser = values::header, help_heading = HEADERS)]
    content_type: Option<String>,
    /// The Cache-Control header
    #[arg(long, value_name = "TEXT", value_parser = values::header, help_heading = HEADERS)]
    cache_control: Option<String>,
    /// The Content-Encoding header
    #[arg(long, value_name = "TEXT", value_parser = values::header, help_heading = HEADERS)]
    content_encoding: Option<String>,
    /// The Content-Disposition header
    #[arg(long, value_name = "TEXT", value_parser = values::header, help_heading = HEADERS)]
    content_disposition: Option<String>,
    /// The Content-Language header
    #[arg(long, value_name = "TEXT", value_parser = values::header, help_heading = HEADERS)]
    content_language: Option<String>,
    /// The Expires header, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = values::time, help_heading = HEADERS)]
    expires: Option<Timestamp>,
    /// Where a website bucket redirects requests for the object
    #[arg(long, value_name = "LOCATION", value_parser = values::header, help_heading = HEADERS)]
    website_redirect: Option<String>,
    /// User metadata, as KEY=VALUE,KEY=VALUE or a JSON object
    #[arg(long, value_name = "PAIRS", help_heading = HEADERS)]
    metadata: Vec<String>,
    /// An object tag; repeat it for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::key_value, help_heading = HEADERS)]
    tag: Vec<(String, String)>,
    /// The storage class, such as STANDARD_IA
    #[arg(long, value_name = "CLASS", value_parser = values::header, help_heading = HEADERS)]
    storage_class: Option<String>,
    /// A canned ACL
    #[arg(long, value_parser = ACLS, help_heading = HEADERS)]
    acl: Option<String>,
    /// Server-side encryption
    #[arg(long, value_name = "METHOD", num_args = 0..=1, default_missing_value = "AES256")]
    #[arg(value_parser = ["AES256", "aws:kms", "aws:kms:dsse"], help_heading = HEADERS)]
    sse: Option<String>,
    /// The KMS key to encrypt with
    #[arg(long, value_name = "KEY", value_parser = values::header, help_heading = HEADERS)]
    sse_kms_key_id: Option<String>,
}

const ACLS: [&str; 7] = [
    "private",
    "public-read",
    "public-read-write",
    "authenticated-read",
    "aws-exec-read",
    "bucket-owner-read",
    "bucket-owner-full-control",
];

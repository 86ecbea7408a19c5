//! The flags that several S3 commands take.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, Args, ValueHint};

use crate::cli::{text_file, values};
use crate::s3::{self, CustomerKey, Filter, Overwrite, Pattern, Rule, parts};

pub const PROOF: &str = "Confirmation";
pub const TRANSFER: &str = "Transfer";
const MOST_PATTERN_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct Filters {
    /// Leave out the files and folders that match; the last filter that matches decides
    #[arg(long, value_name = "GLOB", value_parser = Pattern::parse)]
    exclude: Vec<Pattern>,
    /// Take back paths that an earlier --exclude left out
    #[arg(long, value_name = "GLOB", value_parser = Pattern::parse)]
    include: Vec<Pattern>,
    /// Leave out what the patterns in this file match, one a line
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    exclude_from: Vec<PathBuf>,
}

/// Those of the command itself.
pub fn innermost(mut matches: &ArgMatches) -> &ArgMatches {
    while let Some((_, inner)) = matches.subcommand() {
        matches = inner;
    }
    matches
}

pub fn overwrite(force: bool, no_overwrite: bool) -> Overwrite {
    match (force, no_overwrite) {
        (true, _) => Overwrite::Always,
        (_, true) => Overwrite::Never,
        _ => Overwrite::IfDifferent,
    }
}

fn patterns(text: &str) -> Result<Vec<Pattern>, String> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let parse = |line: &str| {
        let pattern = if line.contains(['\0', '\u{fffd}']) {
            Err("it is not UTF-8; save the file as UTF-8".into())
        } else if ["!", "+ ", "- ", "--exclude", "--include"].iter().any(|sign| line.starts_with(sign)) {
            Err("each line is a pattern to leave out, with no sign; take paths back with --include".into())
        } else if line.starts_with(['“', '‘']) || line.starts_with("[\"") {
            Err("write one pattern a line, with no quotes".into())
        } else if line.contains(" #") || line.contains("\t#") {
            Err("a comment needs a line of its own; write [#] for the character".into())
        } else {
            Pattern::parse(line)
        };
        pattern.map_err(|why| format!("has the line {line:?}: {why}"))
    };
    lines.map(parse).collect()
}

impl Filters {
    /// The filters in the order in which they were typed.
    pub fn read(&self, matches: &ArgMatches) -> Result<Filter, String> {
        let positions = |flag| innermost(matches).indices_of(flag).into_iter().flatten();
        let mut rules = BTreeMap::new();
        for (flag, globs, includes) in [("exclude", &self.exclude, false), ("include", &self.include, true)] {
            rules.extend(positions(flag).zip(globs.iter().map(|glob| vec![Rule { pattern: glob.clone(), includes }])));
        }
        for (position, path) in positions("exclude_from").zip(&self.exclude_from) {
            if text_file::is_stdin(path) {
                return Err("--exclude-from takes a file, not stdin".into());
            }
            let text = text_file::read(path, MOST_PATTERN_BYTES).map_err(|why| format!("--exclude-from: {why}"))?;
            let globs = patterns(&text).map_err(|why| format!("--exclude-from: {} {why}", path.display()))?;
            rules.insert(position, globs.into_iter().map(|pattern| Rule { pattern, includes: false }).collect());
        }
        let rules = Vec::from_iter(rules.into_values().flatten());
        let mut leading = rules.iter().take_while(|rule| rule.includes);
        if let Some(Rule { pattern, .. }) = leading.find(|rule| !rule.pattern.matches_everything()) {
            return Err(format!(
                "--include {:?} only takes back what an earlier --exclude left out; to take nothing else, put \
                 --exclude '*' before it",
                pattern.typed
            ));
        }
        Ok(Filter(rules))
    }
}

#[derive(Args)]
pub struct BucketFlags {
    /// Exit 3 after this long without progress; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = values::duration, help_heading = PROOF)]
    pub stall_timeout: Duration,
    /// Fail unless the bucket belongs to this account
    #[arg(long, value_name = "ID", value_parser = values::account, help_heading = PROOF)]
    expected_bucket_owner: Option<String>,
    /// The most requests at once [default: adapts to the link]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = TRANSFER)]
    concurrency: Option<u16>,
    /// Put the bucket in the URL's path (the default with a custom endpoint)
    #[arg(long, help_heading = TRANSFER)]
    path_style: bool,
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
}

impl BucketFlags {
    pub fn access(&self, customer_key: Option<CustomerKey>) -> s3::Access {
        let expected_owner = self.expected_bucket_owner.clone();
        let requester_pays = self.request_payer.is_some();
        s3::Access { path_style: self.path_style, expected_owner, requester_pays, customer_key }
    }

    pub fn options(&self) -> s3::Options {
        let concurrency = self.concurrency.map(usize::from);
        let descriptors = s3::raise_descriptor_limit();
        s3::Options { concurrency, descriptors, ..s3::Options::default() }
    }
}

#[derive(Args)]
pub struct Transfer {
    /// Move larger files in parts of this size, from 5MiB to 5GiB
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = part_size, help_heading = TRANSFER)]
    part_size: u64,
    /// The most bytes a second, such as 50MB/s
    #[arg(long, value_name = "RATE", value_parser = values::rate, help_heading = TRANSFER)]
    max_bandwidth: Option<u64>,
    #[command(flatten)]
    pub bucket: BucketFlags,
}

fn part_size(text: &str) -> Result<u64, String> {
    let size = values::size(text)?;
    if (parts::SMALLEST..=parts::LARGEST).contains(&size) {
        Ok(size)
    } else {
        Err("a part is from 5MiB to 5GiB".into())
    }
}

impl Transfer {
    pub fn options(&self, access: &s3::Access) -> s3::Options {
        let settings =
            s3::Settings { customer_key: access.customer_key.as_ref().map(CustomerKey::md5), ..Default::default() };
        s3::Options { part_size: self.part_size, max_bandwidth: self.max_bandwidth, settings, ..self.bucket.options() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_patterns_is_read_as_people_type_it() {
        let read = patterns("# logs\r\n*.log \r\n\r\n  my notes/*\r*.tmp").unwrap();
        assert_eq!(Vec::from_iter(read.iter().map(|pattern| &*pattern.typed)), ["*.log", "my notes/*", "*.tmp"]);
        for line in ["!keep.log", "+ keep", "*.log # old", "*\0.\0l\0", "*.{a,b}"] {
            assert!(patterns(line).is_err(), "{line}");
        }
    }
}

//! The flags of `emr terminate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use super::Global;
use crate::cli::{id_list, text_file, values};
use crate::commands::emr::{Choice, Options, Request, Selectors, Token};
use crate::model::Glob;

const EXAMPLES: &str = "\
Examples:
  settle emr terminate j-2AXXXXXXGAPLF --drain
  settle emr terminate --from-file clusters.csv --column 'Cluster ID'
  settle emr terminate --match-name 'etl-*' --older-than 7d --dry-run
  settle emr terminate j-2AXXXXXXGAPLF --wait-only --timeout 10m";

/// Terminate EMR clusters, and wait until each has ended
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Terminate {
    /// Cluster ids or ARNs
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Read ids from a list, a JSON array or a table; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub from_file: Vec<PathBuf>,
    /// The table's column that holds the ids
    #[arg(long, value_name = "NAME", requires = "from_file")]
    column: Option<String>,
    /// First wait until no step is pending or running
    #[arg(long)]
    drain: bool,
    /// Lift termination protection
    #[arg(long)]
    disable_protection: bool,
    /// Count an id that EMR does not know as terminated
    #[arg(long)]
    missing_ok: bool,

    /// Take clusters whose name matches; * and ? are wildcards
    #[arg(long, value_name = "GLOB", value_parser = Glob::parse, help_heading = SELECTORS)]
    match_name: Vec<Glob>,
    /// Take clusters that have this tag
    #[arg(long, value_name = "KEY=VALUE", value_parser = required_tag, help_heading = SELECTORS)]
    match_tag: Vec<(String, String)>,
    /// Leave clusters that have this tag
    #[arg(long, value_name = "KEY[=VALUE]", value_parser = excluded_tag, help_heading = SELECTORS)]
    exclude_tag: Vec<(String, Option<String>)>,
    /// Take clusters made longer ago than this, such as 7d
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit, help_heading = SELECTORS)]
    older_than: Vec<Duration>,
    /// Also take clusters that are starting or running steps
    #[arg(long, help_heading = SELECTORS)]
    include_busy: bool,
    /// Refuse to act on more clusters than this [default: 20 for selectors, no limit for ids]
    #[arg(long, value_name = "COUNT", help_heading = SELECTORS)]
    max_targets: Option<usize>,
}

const MOST_MATCHES: usize = 20;
const SELECTORS: &str = "Selectors, in place of ids (all must match)";

fn required_tag(text: &str) -> Result<(String, String), String> {
    values::key_value(text).and_then(|tag| if tag.1.is_empty() { Err("the value is empty".into()) } else { Ok(tag) })
}

fn excluded_tag(text: &str) -> Result<(String, Option<String>), String> {
    match text {
        "" => Err("the key is empty".into()),
        // Read as one tag, a list would protect none of those that it names.
        _ if text.contains(',') => Err("give one tag, without commas, and repeat the flag for more".into()),
        _ if text.contains(['*', '?']) => Err("it takes no wildcards; KEY alone stands for any value".into()),
        _ if text.contains(char::is_control) || text.splitn(2, '=').any(|half| half.trim() != half) => {
            Err("it has a control character, or a space around the key or the value, and would protect nothing".into())
        }
        _ if text.contains('=') => required_tag(text).map(|(key, value)| (key, Some(value))),
        _ => Ok((text.into(), None)),
    }
}

impl Terminate {
    pub fn request(self, global: &Global) -> Result<Request, String> {
        let named = !self.ids.is_empty() || !self.from_file.is_empty();
        let by_more_than_name =
            !self.match_tag.is_empty() || !self.exclude_tag.is_empty() || !self.older_than.is_empty();
        let selects = by_more_than_name || !self.match_name.is_empty();
        let options = Options {
            disable_protection: self.disable_protection,
            missing_ok: self.missing_ok,
            drain: self.drain,
            only_idle: selects && !self.include_busy && !self.drain,
        };
        let is_catch_all = |glob: &Glob| glob.text().chars().all(|c| c == '*');
        let choice = match (named, selects) {
            (true, true) => return Err("give cluster ids or selectors, not both".into()),
            (false, false) => {
                return Err("name a cluster: give ids, --from-file, or selectors such as --match-name".into());
            }
            (false, true) if !by_more_than_name && self.match_name.iter().all(is_catch_all) => {
                return Err("--match-name '*' alone would take every cluster; add another selector".into());
            }
            (false, true) => Choice::Matching(Selectors {
                names: self.match_name,
                tags: self.match_tag,
                excluded_tags: self.exclude_tag,
                older_than: self.older_than.into_iter().max(),
                max_targets: self.max_targets.unwrap_or(MOST_MATCHES),
            }),
            (true, false) => Choice::Named(self.clusters()?),
        };
        Ok(Request { choice, options, expect_account: global.expect_account.clone() })
    }

    fn clusters(&self) -> Result<Vec<crate::commands::emr::ClusterRef>, String> {
        let mut clusters = Vec::new();
        for word in &self.ids {
            match Token::read(word.trim()) {
                Token::Cluster(cluster) => clusters.push(cluster),
                Token::Mistake(why) => return Err(why),
                Token::Other => {
                    return Err(format!("{word:?} is not a cluster id (j-...) or ARN; --match-name selects by name"));
                }
            }
        }
        for path in &self.from_file {
            let text = text_file::read(path, id_list::MOST_BYTES)?;
            let listed = id_list::parse(&text, self.column.as_deref());
            clusters.extend(listed.map_err(|why| format!("{}: {why}", text_file::name(path)))?);
        }
        let clusters = id_list::without_repeats(clusters)?;
        match self.max_targets.filter(|&most| clusters.len() > most) {
            Some(most) => Err(format!("{} clusters are named, more than --max-targets ({most})", clusters.len())),
            None => Ok(clusters),
        }
    }
}

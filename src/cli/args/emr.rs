//! The flags of `emr terminate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use super::selection::{MOST_MATCHES, RegionFlags, SELECTORS, SelectorFlags, too_wide};
use crate::cli::{id_list, values};
use crate::commands::emr::{Choice, IDS, Options, Request};
use crate::commands::{TargetRef, Token};

const EXAMPLES: &str = "\
Examples:
  settle emr terminate j-2AXXXXXXGAPLF --drain
  settle emr terminate --from-file clusters.csv --column 'Cluster ID'
  settle emr terminate --match-name 'etl-*' --older-than 7d --dry-run
  settle emr terminate --match-tag env=ci --idle-for 2h --regions all --plan plan.json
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
    /// First wait until no step, session or notebook run is unfinished
    #[arg(long)]
    drain: bool,
    /// Lift termination protection
    #[arg(long)]
    disable_protection: bool,
    /// Count an id that EMR does not know as terminated
    #[arg(long)]
    missing_ok: bool,
    /// Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    regions: RegionFlags,

    #[command(flatten)]
    pub selectors: SelectorFlags,
    /// Take clusters whose last work ended at least this long ago, such as 2h
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit, help_heading = SELECTORS)]
    #[arg(conflicts_with_all = ["drain", "include_busy"])]
    idle_for: Vec<Duration>,
    /// List protected clusters as kept, and do not fail for them
    #[arg(long, conflicts_with = "disable_protection", help_heading = SELECTORS)]
    skip_protected: bool,
    /// Also take clusters that are starting, or are not known to be idle
    #[arg(long, help_heading = SELECTORS)]
    include_busy: bool,
    /// Refuse to act on more clusters than this [default: 20 for selectors, no limit for ids]
    #[arg(long, value_name = "COUNT", help_heading = SELECTORS)]
    max_targets: Option<usize>,
}

impl Terminate {
    pub fn request(self) -> Result<Request, String> {
        let named = !self.ids.is_empty() || !self.from_file.is_empty();
        let idle_for = self.idle_for.iter().max().copied();
        let selects = self.selectors.is_any_given() || idle_for.is_some();
        let options = Options {
            disable_protection: self.disable_protection,
            skip_protected: self.skip_protected,
            missing_ok: self.missing_ok,
            drain: self.drain,
            only_idle: selects && !self.include_busy && !self.drain,
            idle_for,
        };
        let choice = match (named, selects) {
            (true, true) => return Err("give cluster ids or selectors, not both".into()),
            (false, false) => {
                self.regions.refuse_for_named("selectors")?;
                return Err("name a cluster: give ids, --from-file, or selectors such as --match-name".into());
            }
            (false, true) if !self.selectors.narrow_down() && idle_for.is_none() => return Err(too_wide("cluster")),
            (false, true) => Choice::Matching(
                self.selectors.into_selectors(self.max_targets.unwrap_or(MOST_MATCHES))?,
                self.regions.choice()?,
            ),
            (true, false) if self.skip_protected => {
                return Err("--skip-protected goes with selectors: a cluster that is named must end".into());
            }
            (true, false) => {
                self.regions.refuse_for_named("selectors")?;
                Choice::Named(self.clusters()?)
            }
        };
        Ok(Request { choice, options })
    }

    fn clusters(&self) -> Result<Vec<TargetRef>, String> {
        let mut clusters = Vec::new();
        for word in &self.ids {
            match (IDS.read)(word.trim()) {
                Token::Id(cluster) => clusters.push(cluster),
                Token::Mistake(why) => return Err(why),
                Token::Other => {
                    return Err(format!("{word:?} is not a cluster id (j-...) or ARN; --match-name selects by name"));
                }
            }
        }
        id_list::gather(clusters, &self.from_file, self.column.as_deref(), self.max_targets, &IDS)
    }
}

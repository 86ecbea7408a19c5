//! The flags of `emr terminate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, Args, ValueHint};

use super::selection::{MOST_MATCHES, RegionFlags, SELECTORS, SelectorFlags, too_wide};
use super::{rerun, terraform};
use crate::cli::{id_list, values};
use crate::commands::emr::{Choice, IDS, Options, Request};
use crate::commands::terraform::EMR_CLUSTER;
use crate::commands::{TargetRef, Token};

const EXAMPLES: &str = "\
Examples:
  settle emr terminate j-2AXXXXXXGAPLF --drain
  settle emr terminate --from-file clusters.csv --column 'Cluster ID'
  settle emr terminate --match-name 'etl-*' --older-than 7d --dry-run
  settle emr terminate --match-tag env=ci --idle-for 2h --regions all --plan plan.json
  terraform state pull | settle emr terminate --terraform-state - \\
    --delete-security-groups --yes
  settle emr terminate j-2AXXXXXXGAPLF --wait-only --timeout 10m";

/// A rerun is for the security groups of clusters that it names by id, and always has `--delete-security-groups`.
const NOT_FOR_RERUN: [&str; 6] =
    ["from_file", "column", "regions", "exclude_regions", "plan", "delete_security_groups"];

/// Terminate EMR clusters, and wait until each has ended
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Terminate {
    /// Cluster ids or ARNs
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    pub lists: id_list::ListFlags,
    /// Take the clusters of this Terraform state unless some are named, and say what to run next; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub terraform_state: Option<PathBuf>,
    /// Also delete the security groups that EMR made for the clusters, unless something else uses them
    #[arg(long)]
    delete_security_groups: bool,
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
    /// Refuse to act on more clusters than this [default: 20 for selectors and states, no limit for ids]
    #[arg(long, value_name = "COUNT", help_heading = SELECTORS)]
    max_targets: Option<usize>,
}

impl Terminate {
    pub fn request(self, matches: &ArgMatches) -> Result<Request, String> {
        let state = self.terraform_state.as_deref().map(terraform::read).transpose()?;
        let rerun_flags = rerun::flags(matches, |arg| !NOT_FOR_RERUN.contains(&arg.get_id().as_str()));
        let named = !self.ids.is_empty() || !self.lists.from_file.is_empty();
        let idle_for = self.idle_for.iter().max().copied();
        let selects = self.selectors.is_any_given() || idle_for.is_some();
        let options = Options {
            disable_protection: self.disable_protection,
            skip_protected: self.skip_protected,
            missing_ok: self.missing_ok,
            drain: self.drain,
            delete_security_groups: self.delete_security_groups,
            only_idle: selects && !self.include_busy && !self.drain,
            idle_for,
        };
        let choice = match (named, selects) {
            (true, true) => return Err("give cluster ids or selectors, not both".into()),
            (false, false) => {
                self.regions.refuse_for_named("selectors")?;
                let state = state.as_ref().ok_or(
                    "name a cluster: give ids, --from-file, --terraform-state, or selectors such as --match-name",
                )?;
                let parse = |arn: &str| if let Token::Id(cluster) = (IDS.read)(arn) { Some(cluster) } else { None };
                Choice::InState(terraform::targets(
                    state,
                    EMR_CLUSTER,
                    self.max_targets.unwrap_or(MOST_MATCHES),
                    parse,
                )?)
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
        Ok(Request { choice, options, terraform: state, rerun_flags })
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
        id_list::gather(clusters, &self.lists, self.max_targets, &IDS)
    }
}

//! The flags of `emr terminate`.

use std::time::Duration;

use clap::{ArgMatches, Args};

use super::inputs::{PlanFlag, StateFlag};
use super::selection::{MOST_MATCHES, RegionFlags, SELECTORS, SelectorFlags, TargetFlags};
use super::{rerun, terraform};
use crate::cli::{id_list, values};
use crate::commands::emr::{IDS, Options, Request};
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
    lists: id_list::ListFlags,
    #[command(flatten)]
    terraform_state: StateFlag,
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
    #[command(flatten)]
    pub plan: PlanFlag,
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
        let state = self.terraform_state.path.as_deref().map(terraform::read).transpose()?;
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
        if named && !selects && self.skip_protected {
            return Err("--skip-protected goes with selectors: a cluster that is named must end".into());
        }
        let parse = |arn: &str| if let Token::Id(cluster) = (IDS.read)(arn) { Some(cluster) } else { None };
        let in_state = state.as_ref().map(|state| move |most| terraform::targets(state, EMR_CLUSTER, most, parse));
        let flags = TargetFlags {
            names_are: "cluster ids",
            noun: "cluster",
            named: named.then_some(|| {
                id_list::gather(
                    self.ids.iter().map(|id| read_argument(id)).collect::<Result<_, _>>()?,
                    &self.lists,
                    &IDS,
                )
            }),
            in_state: in_state
                .ok_or("name a cluster: give ids, --from-file, --terraform-state, or selectors such as --match-name"),
            selectors: self.selectors,
            has_idle_for: idle_for.is_some(),
            regions: &self.regions,
            max_targets: self.max_targets,
            most_matches: MOST_MATCHES,
        };
        Ok(Request { targets: flags.choose()?, options, terraform: state, rerun_flags })
    }
}

fn read_argument(word: &str) -> Result<TargetRef, String> {
    match (IDS.read)(word.trim()) {
        Token::Id(cluster) => Ok(cluster),
        Token::Mistake(why) => Err(why),
        Token::Other => Err(format!("{word:?} is not a cluster id (j-...) or ARN; --match-name selects by name")),
    }
}

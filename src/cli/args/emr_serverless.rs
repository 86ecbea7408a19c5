//! The flags of `emr-serverless stop` and `emr-serverless delete`.

use std::time::Duration;

use clap::{Arg, Args};

use super::inputs::PlanFlag;
use super::selection::{MOST_MATCHES, RegionFlags, SELECTORS, SelectorFlags, TargetFlags};
use crate::cli::{id_list, values};
use crate::commands::emr_serverless::{Action, IDS, Jobs, Options, Request, read_argument};

pub fn examples(verb: &str) -> String {
    format!(
        "Examples:
  settle emr-serverless {verb} 00f1cbsc6anuij25 --drain
  settle emr-serverless {verb} --from-file applications.json --column id
  settle emr-serverless {verb} --match-name 'etl-*' --cancel-jobs --dry-run
  settle emr-serverless {verb} --match-tag env=ci --idle-for 2h --regions all --plan plan.json
  settle emr-serverless {verb} 00f1cbsc6anuij25 --wait-only --timeout 10m"
    )
}

/// The help of the shared selectors speaks of clusters.
fn about_applications(arg: Arg) -> Arg {
    if arg.get_help_heading() != Some(SELECTORS) {
        return arg;
    }
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default().replace("clusters", "applications");
    arg.help(help).help_heading("Selectors, in place of named applications (all must match)")
}

#[derive(Args)]
#[command(mut_args = about_applications)]
pub struct Flags {
    /// Application ids or ARNs
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    lists: id_list::ListFlags,
    /// First wait until every job run and session has finished
    #[arg(long, conflicts_with = "cancel_jobs")]
    drain: bool,
    /// First cancel every job run that has not finished
    #[arg(long)]
    cancel_jobs: bool,
    /// Count an id that EMR Serverless does not know as terminated
    #[arg(long)]
    missing_ok: bool,
    #[command(flatten)]
    pub plan: PlanFlag,
    #[command(flatten)]
    regions: RegionFlags,

    #[command(flatten)]
    pub selectors: SelectorFlags,
    /// Take applications where no job run or session has ended, and nothing else has changed, for this long, such as 2h
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit, help_heading = SELECTORS)]
    #[arg(conflicts_with_all = ["drain", "cancel_jobs"])]
    idle_for: Vec<Duration>,
    /// Refuse to act on more applications than this [default: 20 for selectors, no limit for ids]
    #[arg(long, value_name = "COUNT", help_heading = SELECTORS)]
    max_targets: Option<usize>,
}

impl Flags {
    pub fn request(self, action: Action) -> Result<Request, String> {
        let named = !self.ids.is_empty() || !self.lists.from_file.is_empty();
        let idle_for = self.idle_for.iter().max().copied();
        let jobs = match (self.drain, self.cancel_jobs) {
            (true, _) => Jobs::Drain,
            (_, true) => Jobs::Cancel,
            _ => Jobs::Refuse,
        };
        let given = || self.ids.iter().map(|word| read_argument(word.trim())).collect::<Result<_, _>>();
        let flags = TargetFlags::<_, fn(usize) -> _> {
            names_are: "application ids",
            noun: "application",
            named: named.then_some(|| id_list::gather(given()?, &self.lists, &IDS)),
            in_state: Err("name an application: give ids, --from-file, or selectors such as --match-name"),
            selectors: self.selectors,
            has_idle_for: idle_for.is_some(),
            regions: &self.regions,
            max_targets: self.max_targets,
            most_matches: MOST_MATCHES,
        };
        Ok(Request {
            targets: flags.choose()?,
            options: Options { action, jobs, missing_ok: self.missing_ok, idle_for },
        })
    }
}

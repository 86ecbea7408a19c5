//! The flags of `eks teardown`.

use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{ArgMatches, Args};

use super::inputs::{PlanFlag, StateFlag};
use super::selection::{RegionFlags, SELECTORS, SelectorFlags, TargetFlags};
use super::{rerun, terraform};
use crate::cli::values;
use crate::commands::TargetRef;
use crate::commands::eks::{Options, Request, dns, parse_cluster, rules};
use crate::commands::terraform::EKS_CLUSTER;
use crate::model::Kind;
use crate::resources::{address, instance_profile, launch_template, log_group, oidc_provider, volume};

const AFTER_HELP: &str = "\
What stays and bills is listed at the end. Snapshots are never deleted, and Prometheus scrapers are not searched.

Examples:
  settle eks teardown preprod --dry-run
  settle eks teardown preprod --yes --delete-volumes --delete-logs
  settle eks teardown preprod --delete-stacks --disable-protection
  settle eks teardown preprod --plan plan.json
  settle eks teardown --match-name 'pr-*' --older-than 7d --regions all
  terraform state pull | settle eks teardown --terraform-state - --yes
  settle eks teardown preprod --orphans --vpc-id vpc-0123456789abcdef0";

/// Delete EKS clusters and all that they own, and search until nothing is left
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct EksTeardown {
    /// Cluster names or ARNs
    #[arg(value_name = "NAME", value_parser = parse_cluster)]
    clusters: Vec<TargetRef>,
    /// Also delete the cluster's EBS volumes, and the data on them
    #[arg(long)]
    delete_volumes: bool,
    /// Also delete the control plane's log group
    #[arg(long)]
    delete_logs: bool,
    /// Also delete the CloudFormation stacks that eksctl made for the cluster, with all that they hold
    #[arg(long)]
    delete_stacks: bool,
    /// Also delete the cluster's VPC and its network, unless something else uses it
    #[arg(long, value_name = "VPC", value_parser = values::ec2_id("vpc"))]
    delete_vpc: Option<String>,
    /// Also delete the records in these Route 53 zones (ids or names) that point at the cluster's load balancers
    #[arg(long, value_name = "ZONE", value_delimiter = ',', value_parser = dns::parse_zone)]
    delete_dns: Vec<String>,
    /// Leave these kinds, and what they depend on
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = PossibleValuesParser::new(keepable().map(|kind| kind.0)))]
    keep: Vec<String>,
    /// Lift deletion protection on the cluster and on what it owns; newer eksctl sets it on every stack
    #[arg(long)]
    disable_protection: bool,
    /// Never contact the cluster's Kubernetes API
    #[arg(long)]
    skip_kubernetes: bool,
    /// How long controllers get to clean up after their objects are deleted
    #[arg(long, value_name = "DURATION", default_value = "45s", value_parser = values::duration)]
    kubernetes_timeout: Duration,
    /// Exit 0 if there is no such cluster and nothing of it is left
    #[arg(long)]
    missing_ok: bool,
    /// Delete what a cluster that no longer exists left in --vpc-id
    #[arg(long, requires = "vpc_id")]
    orphans: bool,
    /// The VPC that the vanished cluster was in
    #[arg(long, value_name = "VPC", requires = "orphans", value_parser = values::ec2_id("vpc"))]
    vpc_id: Option<String>,
    #[command(flatten)]
    terraform_state: StateFlag,
    #[command(flatten)]
    pub plan: PlanFlag,
    #[command(flatten)]
    regions: RegionFlags,

    #[command(flatten)]
    pub selectors: SelectorFlags,
    /// Refuse to act on more clusters than this [default: 5 for selectors and states, no limit for names]
    #[arg(long, value_name = "COUNT", help_heading = SELECTORS)]
    max_targets: Option<usize>,
}

const MOST_MATCHES: usize = 5;

/// What no stack of eksctl's holds, and what a VPC can go without.
const OUTSIDE_STACKS: [Kind; 3] = [volume::KIND, log_group::KIND, oidc_provider::KIND];
const OUTSIDE_VPC: [Kind; 3] = [launch_template::KIND, instance_profile::KIND, address::KIND];

fn keepable() -> impl Iterator<Item = Kind> {
    rules::keepable().chain([address::KIND])
}

impl EksTeardown {
    fn check_network_flags(&self) -> Result<(), String> {
        let staying = || OUTSIDE_STACKS.iter().chain(OUTSIDE_VPC.iter().filter(|_| !self.delete_stacks));
        let can_stay = |kept: &&String| staying().any(|kind| *kept == kind.0);
        let flag =
            if self.delete_stacks { Some("--delete-stacks") } else { self.delete_vpc.as_ref().map(|_| "--delete-vpc") };
        if let Some((flag, kept)) = flag.zip(self.keep.iter().find(|kept| !can_stay(kept))) {
            return Err(format!("{flag} would delete what --keep {kept} keeps, or needs it gone"));
        }
        match (&self.delete_vpc, &self.vpc_id) {
            (Some(_), _) if self.clusters.len() != 1 => {
                Err("--delete-vpc names one VPC, so it goes with one named cluster".into())
            }
            (Some(named), Some(vouched)) if named != vouched => {
                Err(format!("--delete-vpc names {named}, and --vpc-id {vouched}"))
            }
            _ => Ok(()),
        }
    }

    pub fn request(self, matches: &ArgMatches) -> Result<Request, String> {
        for (asked, flag, kind) in [
            (self.delete_volumes, "--delete-volumes", volume::KIND),
            (self.delete_logs, "--delete-logs", log_group::KIND),
        ] {
            if asked && self.keep.iter().any(|kept| kept == kind.0) {
                return Err(format!("{flag} and --keep {kind} contradict each other"));
            }
        }
        self.check_network_flags()?;
        let state = self.terraform_state.path.as_deref().map(terraform::read).transpose()?;
        let rerun_flags = rerun::flags(matches, |_| true);
        if self.clusters.is_empty() && state.is_none() && self.selectors.is_any_given() && !self.selectors.name_some() {
            return Err("a cluster is never known to be idle, so say which are meant: add --match-tag, or a --match-name other than '*'".into());
        }
        if self.clusters.is_empty() && self.orphans {
            return Err("--orphans vouches for one cluster, so it needs a name, not selectors or a state".into());
        }
        let parse = |arn: &str| parse_cluster(arn).ok();
        let in_state = state.as_ref().map(|state| move |most| terraform::targets(state, EKS_CLUSTER, most, parse));
        let flags = TargetFlags {
            names_are: "cluster names",
            noun: "cluster",
            named: (!self.clusters.is_empty()).then_some(|| Ok(self.clusters)),
            in_state: in_state.ok_or("name a cluster, or give --terraform-state or selectors such as --match-name"),
            selectors: self.selectors,
            has_idle_for: false,
            regions: &self.regions,
            max_targets: self.max_targets,
            most_matches: MOST_MATCHES,
        };
        Ok(Request {
            targets: flags.choose()?,
            terraform: state,
            rerun_flags,
            options: Options {
                delete_volumes: self.delete_volumes,
                delete_logs: self.delete_logs,
                delete_dns: self.delete_dns,
                delete_stacks: self.delete_stacks,
                delete_vpc: self.delete_vpc,
                keep: keepable().filter(|kind| self.keep.iter().any(|kept| kept == kind.0)).collect(),
                disable_protection: self.disable_protection,
                kubernetes: (!self.skip_kubernetes).then_some(self.kubernetes_timeout),
                missing_ok: self.missing_ok,
                orphans_in: self.vpc_id.filter(|_| self.orphans),
            },
        })
    }
}

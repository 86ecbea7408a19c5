//! Which clusters are to go, and with what.

use std::time::Duration;

use crate::aws::Arn;
use crate::commands::{TargetRef, Targets, terraform};
use crate::model::{Item, Kind, PROTECTION_WILL_BE_LIFTED};
use crate::resources::{address, log_group, record, stack, volume, vpc};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub delete_volumes: bool,
    pub delete_logs: bool,
    pub delete_stacks: bool,
    pub delete_vpc: Option<String>,
    /// The ids or names of the Route 53 zones whose records may go.
    pub delete_dns: Vec<String>,
    pub keep: Vec<Kind>,
    pub disable_protection: bool,
    /// How long the Kubernetes step may take; nothing to skip it.
    pub kubernetes: Option<Duration>,
    pub missing_ok: bool,
    /// The VPC whose orphans the operator vouches for.
    pub orphans_in: Option<String>,
}

impl Options {
    /// The flag without which this run would not delete what a saved plan lists. `--keep` narrows a plan on purpose.
    pub fn missing_flag(&self, item: &Item) -> Option<String> {
        let is = |kind: Kind| item.kind == kind.0 && !self.keep.contains(&kind);
        let flag = if is(volume::KIND) && !self.delete_volumes {
            "--delete-volumes"
        } else if is(log_group::KIND) && !self.delete_logs {
            "--delete-logs"
        } else if is(record::KIND) && self.delete_dns.is_empty() {
            "--delete-dns"
        } else if is(stack::KIND) && !self.delete_stacks {
            "--delete-stacks"
        } else if is(vpc::KIND) && self.delete_vpc.as_ref() != Some(&item.id) {
            return Some(format!("--delete-vpc {}", item.id));
        } else if is(address::KIND) && self.delete_vpc.is_none() && !self.delete_stacks {
            "--delete-vpc or --delete-stacks"
        } else if item.has_note(PROTECTION_WILL_BE_LIFTED) && !self.disable_protection {
            "--disable-protection"
        } else {
            return None;
        };
        Some(flag.into())
    }
}

pub struct Request {
    pub targets: Targets,
    pub options: Options,
    pub terraform: Option<terraform::State>,
    /// What a rerun must be given too, quoted for a shell.
    pub rerun_flags: Vec<String>,
}

pub fn parse_cluster(text: &str) -> Result<TargetRef, String> {
    let arn = Arn::parse(text);
    let name = arn.as_ref().map_or(Some(text), |arn| arn.cluster("eks")).filter(|name| {
        (1..=100).contains(&name.len())
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    });
    let name =
        name.ok_or("expected a cluster's name (letters, digits, - and _) or arn:aws:eks:REGION:ACCOUNT:cluster/NAME")?;
    Ok(TargetRef { id: name.into(), arn })
}

//! The end of a text report: what stays, and the way out of Terraform.

use super::text::{BOLD, DIM, ids, wrapped, wrapped_hint};
use crate::model::text::escaped;
use crate::model::{Billing, Remnant, Report, RunStatus};

const FORGET: &str = "terraform state rm ";

/// How it bills, to follow its id.
pub fn billing(remnant: &Remnant) -> &'static str {
    match remnant.billing {
        Some(Billing::Hourly) => ", by the hour",
        Some(Billing::Storage) => ", for storage",
        None => "",
    }
}

pub fn billed(report: &Report, width: Option<usize>) -> String {
    let remains = Vec::from_iter(report.remains.iter().flatten().filter(|it| it.billing.is_some()));
    list(report, "and go on billing", &remains, width)
}

/// Such as a DNS record that dangles, or a group that holds up the deletion of its VPC.
pub fn unbilled(report: &Report, width: Option<usize>) -> String {
    let remains = Vec::from_iter(report.remains.iter().flatten().filter(|it| it.billing.is_none()));
    list(report, "with no known cost", &remains, width)
}

fn list(report: &Report, cost: &str, remains: &[&Remnant], width: Option<usize>) -> String {
    let mut out = String::new();
    for same_hint in remains.chunk_by(|a, b| a.hint == b.hint) {
        for run in same_hint.chunk_by(|a, b| width.is_some() && a.kind == b.kind && a.billing == b.billing) {
            let line = format!("  {} {}{}", run[0].kind, ids(run.iter().map(|it| &*it.id), width), billing(run[0]));
            out += &(wrapped(&line, "      ", width) + "\n");
        }
        let hint = wrapped_hint(&format!("    {}", escaped(&same_hint[0].hint)), "    ", width);
        out += &format!("{DIM}{hint}{DIM:#}\n");
    }
    let verb = if report.is_plan() { "would remain" } else { "remain" };
    if out.is_empty() { out } else { format!("\n{BOLD}These {verb}, {cost}:{BOLD:#}\n{out}") }
}

/// Whether the way out ends with `terraform destroy`.
pub fn advises_destroy(report: &Report) -> bool {
    let is_done = matches!(report.status, RunStatus::Confirmed | RunStatus::Planned);
    report.terraform_commands.as_ref().is_some_and(|commands| is_done || !commands.is_empty())
}

/// The Terraform commands that finish the job, last of all.
pub fn way_out(report: &Report) -> String {
    let Some(commands) = &report.terraform_commands else { return String::new() };
    let mut out = String::new();
    if let Some(addresses) = report.terraform_doubtful.as_ref().filter(|addresses| !addresses.is_empty()) {
        out += "\nThese may belong to another cluster; check each before you remove it:\n";
        out.extend(addresses.iter().map(|address| format!("  {}\n", escaped(address))));
    }
    let addresses = Vec::from_iter(commands.iter().filter_map(|command| command.strip_prefix(FORGET)));
    if !addresses.is_empty() {
        out += "\nOnce the cluster is gone, save the state, then run:\n";
        out += &format!("  {FORGET}{}\n  terraform destroy\n", escaped(&addresses.join(" ")));
    } else if advises_destroy(report) {
        out += "\nThen run:\n  terraform destroy\n";
    }
    out
}

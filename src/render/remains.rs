//! The end of a text report: what stays, and the way out of Terraform.

use super::table::{ids, is_plan};
use super::text::{BOLD, DIM, wrapped, wrapped_hint};
use crate::model::text::escaped;
use crate::model::{Billing, Remnant, Report, RunStatus};

pub fn list(report: &Report, width: Option<usize>) -> String {
    let remains = report.remains.as_deref().unwrap_or_default();
    left_by_emr(remains, width) + &still_billed(remains, is_plan(report), width)
}

fn still_billed(remains: &[Remnant], planning: bool, width: Option<usize>) -> String {
    let billed = Vec::from_iter(remains.iter().filter(|remnant| remnant.billing.is_some()));
    let mut out = String::new();
    for same_hint in billed.chunk_by(|a, b| a.hint == b.hint) {
        for run in same_hint.chunk_by(|a, b| width.is_some() && a.kind == b.kind && a.billing == b.billing) {
            let billing = if run[0].billing == Some(Billing::Hourly) { "by the hour" } else { "for storage" };
            let line = format!("  {} {}, {billing}", run[0].kind, ids(run.iter().map(|it| &*it.id), width));
            out += &(wrapped(&line, "      ", width) + "\n");
        }
        let hint = wrapped_hint(&format!("    {}", escaped(&same_hint[0].hint)), "    ", width);
        out += &format!("{DIM}{hint}{DIM:#}\n");
    }
    let verb = if planning { "would remain" } else { "remain" };
    if out.is_empty() { out } else { format!("\n{BOLD}These {verb}, and go on billing:{BOLD:#}\n{out}") }
}

/// They cost nothing, and stop the deletion of their VPC.
fn left_by_emr(remains: &[Remnant], width: Option<usize>) -> String {
    let groups = Vec::from_iter(remains.iter().filter(|remnant| remnant.kind.0 == "ec2:security-group"));
    let lines = groups.chunk_by(|a, b| a.hint == b.hint).map(|same| {
        let line = format!("  {}: {}", ids(same.iter().map(|group| &*group.id), width), escaped(&same[0].hint));
        wrapped_hint(&line, "    ", width) + "\n"
    });
    let lines = String::from_iter(lines);
    if lines.is_empty() { lines } else { format!("\n{BOLD}Security groups that stay:{BOLD:#}\n{lines}") }
}

/// The Terraform commands that finish the job, last of all.
pub fn way_out(report: &Report) -> String {
    const FORGET: &str = "terraform state rm ";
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
    } else if matches!(report.status, RunStatus::Confirmed | RunStatus::Planned) {
        out += "\nThen run:\n  terraform destroy\n";
    }
    out
}

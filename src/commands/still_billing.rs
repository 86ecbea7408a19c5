//! After a run that did not finish, what it was about and still bills by the hour.

use super::emr::api::CLUSTER;
use crate::model::{Billing, Exit, Kind, Remnant, Report, Status, TargetReport};
use crate::resources::{address, classic_load_balancer, cluster, instance, load_balancer, nat_gateway};

const HOURLY: [Kind; 7] = [
    instance::KIND,
    cluster::KIND,
    CLUSTER,
    load_balancer::KIND,
    classic_load_balancer::KIND,
    nat_gateway::KIND,
    address::KIND,
];
const NO_LONGER_BILLED: [&str; 6] =
    ["gone", "deleted", "stopped", "shutting-down", "terminated", "terminated_with_errors"];

fn still_bills(row: &TargetReport) -> bool {
    let exists = matches!(row.status, Status::Failed | Status::Unconfirmed)
        || (row.status == Status::Confirmed && row.action == "launch");
    // An instance that a reply has named exists before any look shows it.
    let state = row.state.as_deref().or((row.kind == instance::KIND).then_some("pending"));
    exists
        && HOURLY.contains(&row.kind)
        && state.is_some_and(|state| !NO_LONGER_BILLED.contains(&&*state.to_lowercase()))
}

pub fn add_to(report: &mut Report) {
    if report.exit == Exit::Success {
        return;
    }
    let listed = report.remains.clone().unwrap_or_default();
    let is_new = |row: &&TargetReport| listed.iter().all(|it| (&it.id, &*it.region) != (&row.id, &*row.region));
    for row in report.targets.iter().filter(|row| still_bills(row)).filter(is_new) {
        let hint = match &row.owner {
            Some(launch) if report.command.starts_with("ec2") => {
                format!("settle ec2 teardown {launch} --region {}", row.region)
            }
            _ => "Not seen to be deleted. The errors say what to do next.".into(),
        };
        let (id, region) = (row.id.clone(), row.region.to_string());
        report.remains.get_or_insert_default().push(Remnant {
            kind: row.kind,
            id,
            region,
            billing: Some(Billing::Hourly),
            hint,
        });
    }
}

//! After a run that did not finish, what it was about and still bills by the hour.

use super::emr::api::CLUSTER;
use crate::model::{Billing, Exit, Kind, Remnant, Report, Status, TargetReport};
use crate::resources::{address, application, classic_load_balancer, cluster, instance, load_balancer, nat_gateway};

const HOURLY: [Kind; 8] = [
    instance::KIND,
    cluster::KIND,
    CLUSTER,
    application::KIND,
    load_balancer::KIND,
    classic_load_balancer::KIND,
    nat_gateway::KIND,
    address::KIND,
];
const NOT_BILLED: [&str; 7] =
    ["created", "gone", "deleted", "stopped", "shutting-down", "terminated", "terminated_with_errors"];

fn still_bills(row: &TargetReport) -> bool {
    let exists = matches!(row.status, Status::Failed | Status::Unconfirmed)
        || (row.status == Status::Confirmed && row.action == "launch");
    // An instance that a reply has named exists before any look shows it.
    let state = row.state.as_deref().or((row.kind == instance::KIND).then_some("pending"));
    exists && HOURLY.contains(&row.kind) && state.is_some_and(|state| !NOT_BILLED.contains(&&*state.to_lowercase()))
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
            _ if row.action == "stop" => "Not seen to stop. The errors say what to do next.".into(),
            _ => "Not seen to be deleted. The errors say what to do next.".into(),
        };
        report.remains.get_or_insert_default().push(Remnant {
            kind: row.kind,
            id: row.id.clone(),
            region: row.region.to_string(),
            billing: Some(Billing::Hourly),
            hint,
        });
    }
}

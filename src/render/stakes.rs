//! What stands between a plan and its prompt.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::table::MOST_LISTED;
use super::text::{BOLD, ids, wrapped};
use crate::model::text::escaped;
use crate::model::{Evidence, Remnant, Status, TargetReport};

/// `2 ec2:volume, 1 logs:log-group`, for example.
fn tally(labels: impl Iterator<Item = impl Ord + Display>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    Vec::from_iter(counts.iter().map(|(label, count)| format!("{count} {label}"))).join(", ")
}

/// What the answer hangs on. It stands next to the prompt, since the start of the plan may be off the screen.
pub fn lines(targets: &[TargetReport], remains: &[Remnant], asks: bool, width: Option<usize>) -> String {
    const HOLD_DATA: [&str; 2] = ["ec2:volume", "logs:log-group"];
    let with_status = |status: Status| targets.iter().filter(move |target| target.status == status);
    let clusters = with_status(Status::Planned).filter(|target| target.kind.0 == "eks:cluster");
    let actions = tally(with_status(Status::Planned).map(|target| format!("to {}", target.action)));
    let kept = tally(with_status(Status::Kept).map(|_| "to keep"));
    let (regions, refused): (Vec<&TargetReport>, Vec<&TargetReport>) =
        targets.iter().filter(|target| target.error.is_some()).partition(|target| target.kind.0 == "aws:region");
    let refused = refused.iter().filter_map(|it| Some(format!("{} ({})", it.kind, escaped(&it.error.as_ref()?.code))));
    let data = || with_status(Status::Planned).filter(|target| HOLD_DATA.contains(&target.kind.0));
    let size = |target: &TargetReport| if let Evidence::Resource(it) = &target.evidence { it.size_gib } else { None };
    let gib: u64 = data().filter_map(size).sum();
    let size = if gib > 0 { format!("; {gib} GiB of volumes") } else { String::new() };
    let billed = BTreeMap::from_iter(
        remains.iter().filter(|it| it.billing.is_some()).map(|it| ((&it.region, &it.id), it.kind.0)),
    );
    let is_long = targets.len() > MOST_LISTED / 4;
    let lines = [
        (is_long && asks, "Clusters to delete", ids(clusters.map(|target| &*target.id), width)),
        (is_long, "In all", format!("{actions}, {kept}").trim_matches([',', ' ']).to_string()),
        (asks, "Refused", tally(refused)),
        (asks, "Could not be searched (see --exclude-regions)", ids(regions.iter().map(|it| &*it.id), width)),
        (true, "Data that is deleted for good", tally(data().map(|target| target.kind.0)) + &size),
        (true, "Stays, and goes on billing", tally(billed.into_values())),
    ];
    let lines = lines.into_iter().filter(|(is_shown, _, what)| *is_shown && !what.is_empty());
    lines
        .map(|(_, title, what)| format!("\n{}", wrapped(&format!("{BOLD}{title}:{BOLD:#} {what}"), "  ", width)))
        .collect()
}

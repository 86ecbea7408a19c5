//! A run in one line.

use std::time::Duration;

use indicatif::HumanBytes;

use crate::model::text::{counted, duration};
use crate::model::{Changed, Evidence, Progress, Report, RunStatus, Status, TargetReport};

/// What a transfer does to a file.
pub fn verb(command: &str) -> &'static str {
    if command == "s3 get" { "fetched" } else { "sent" }
}

fn transfer_totals(report: &Report) -> Vec<String> {
    let count = |wanted: &dyn Fn(&TargetReport) -> bool| report.targets.iter().filter(|target| wanted(target)).count();
    if report.command == "s3 verify" {
        let in_state = |state| (count(&|target| target.state.as_deref() == Some(state)), state);
        let counts =
            ["same", "different", "missing", "extra"].map(in_state).into_iter().filter(|(count, _)| *count > 0);
        return counts.map(|(count, state)| format!("{count} {state}")).collect();
    }
    let moved = || report.targets.iter().filter(|target| target.action != "delete" && target.changed == Changed::Yes);
    // Only a confirmed object has a size on record.
    let size = |target: &TargetReport| match &target.evidence {
        Evidence::Object(object) => Some(object.size),
        Evidence::File(file) => Some(file.size),
        _ => (target.state.as_deref() == Some("folder")).then_some(0),
    };
    let bytes = moved().try_fold(0, |sum: u64, target| sum.checked_add(size(target)?));
    let bytes = bytes.map(|bytes| format!(", {}", HumanBytes(bytes))).unwrap_or_default();
    let confirmed = |is_deletion: bool, changed: Changed| {
        count(&|it| it.status == Status::Confirmed && (it.action == "delete") == is_deletion && it.changed == changed)
    };
    let skipped = confirmed(false, Changed::No);
    let deleted = confirmed(true, Changed::Yes);
    let removed = count(&|target| matches!(&target.evidence, Evidence::Object(object) if object.source_removed));
    let to_delete = count(&|target| target.status == Status::Planned && target.action == "delete");
    let totals = [
        (to_delete > 0).then(|| format!("{to_delete} to delete")),
        (moved().count() > 0).then(|| format!("{} {}{bytes}", moved().count(), verb(report.command))),
        (skipped > 0).then(|| format!("{skipped} already there")),
        (deleted > 0).then(|| format!("{deleted} deleted")),
        (removed > 0).then(|| format!("{} removed", counted(removed, "source", "sources"))),
    ];
    totals.into_iter().flatten().collect()
}

/// How the targets ended.
pub fn counts(report: &Report) -> String {
    let count = |status| (report.targets.iter().filter(|target| target.status == status).count(), status);
    let counts = [Status::Planned, Status::Confirmed, Status::Kept, Status::Failed, Status::Unconfirmed].map(count);
    let counts =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!("{count} {}", status.word()));
    let mut line =
        Some(Vec::from_iter(counts).join(", ")).filter(|line| !line.is_empty()).unwrap_or("nothing to do".into());
    // Rows that all went well must not read like the run's success.
    if report.exit_code != 0 && report.targets.iter().all(|target| target.error.is_none()) {
        line = if report.status == RunStatus::Failed { "failed" } else { "unconfirmed" }.into();
    }
    let totals = if report.progress == Progress::Bytes { transfer_totals(report) } else { Vec::new() };
    line.extend((!totals.is_empty()).then(|| format!(" ({})", totals.join("; "))));
    line
}

/// What the run took.
pub fn effort(report: &Report) -> String {
    let retries = (report.retries > 0).then(|| format!(", {}", counted(report.retries as usize, "retry", "retries")));
    let time = duration(Duration::try_from_secs_f64(report.elapsed_s).unwrap_or_default());
    format!("{time}, {}{}", counted(report.requests as usize, "request", "requests"), retries.unwrap_or_default())
}

//! The plan and the report as text.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::HumanBytes;
use jiff::Timestamp;

use super::text::{BOLD, DIM, RED, shortened, status_style, wrapped};
use crate::model::text::{age, counted, duration, escaped, place};
use crate::model::{Billing, Changed, Evidence, Level, Progress, Remnant, Report, RunStatus, Status, TargetReport};

/// With more targets than this, those that went well are only counted.
const MOST_LISTED: usize = 40;
/// A long id is cut further to make room for a note of this length.
const SHORT_NOTE: usize = 10;
const FEWEST_IN_A_RUN: usize = 4;

/// The width to fit, or none when the stream is not a terminal.
pub fn width(stream: &impl IsTerminal) -> Option<usize> {
    let size = console::Term::stderr().size_checked().or_else(|| console::Term::stdout().size_checked());
    size.filter(|_| stream.is_terminal()).map(|(_, columns)| usize::from(columns).max(40))
}

pub fn kind_width<'a>(targets: impl IntoIterator<Item = &'a TargetReport>) -> usize {
    targets.into_iter().map(|target| target.kind.0.len()).max().unwrap_or(0)
}

/// Lists targets under their owners. `describe` gives the word before a target and the note after it.
fn tree(
    targets: &[&TargetReport],
    width: Option<usize>,
    describe: impl Fn(&TargetReport) -> (String, String),
) -> String {
    // What rows can have in common: not their names and ages. What a volume or a stack holds is never left out.
    let gist = |target: &TargetReport| match &target.evidence {
        Evidence::Resource(resource) if resource.size_gib.is_none() && resource.holds.is_empty() => {
            describe(&TargetReport { evidence: Evidence::Nothing {}, ..target.clone() })
        }
        _ => describe(target),
    };
    let mut out = String::new();
    let kind_width = kind_width(targets.iter().copied());
    let has_regions = targets.iter().any(|target| target.region != targets[0].region);
    let heading = |target: &TargetReport| match (&target.owner, has_regions) {
        (Some(owner), true) => Some(format!("{owner} in {}", target.region)),
        (None, true) => Some(target.region.to_string()),
        (owner, false) => owner.as_deref().map(String::from),
    };
    let mut owners = Vec::new();
    for owner in targets.iter().map(|target| heading(target)) {
        if !owners.contains(&owner) {
            owners.push(owner);
        }
    }
    for owner in &owners {
        let members: Vec<_> = targets.iter().filter(|target| heading(target) == *owner).collect();
        // An owner that is its own only row needs no heading.
        let owner = owner.as_ref().filter(|owner| !matches!(members[..], [only] if only.id == **owner));
        if let Some(owner) = owner {
            out += &format!("{BOLD}{}{BOLD:#}\n", escaped(owner));
        }
        // On a terminal, a long list says once what many rows in a run have in common.
        let is_long = width.is_some() && targets.len() > MOST_LISTED;
        let runs = members.chunk_by(|a, b| is_long && a.kind == b.kind && gist(a) == gist(b));
        let runs: Vec<_> =
            runs.flat_map(|run| run.chunks(if run.len() < FEWEST_IN_A_RUN { 1 } else { run.len() })).collect();
        for (index, (target, run)) in runs.iter().filter_map(|run| Some((run.first()?, run))).enumerate() {
            let (branch, indent) = match owner {
                None => ("", "    "),
                Some(_) if index + 1 == runs.len() => ("└─ ", "     "),
                Some(_) => ("├─ ", "│    "),
            };
            let (word, note) = if run.len() == 1 { describe(target) } else { gist(target) };
            let beside = if note.len() <= SHORT_NOTE { note.len() + 2 } else { 0 };
            let lead = format!("{branch}{word} {:kind_width$} ", target.kind);
            let room = width
                .map_or(usize::MAX, |width| width.saturating_sub(console::measure_text_width(&lead) + beside).max(24));
            let name =
                if run.len() == 1 { shortened(&escaped(&target.id), room) } else { format!("{} of them", run.len()) };
            let line = format!("{lead}{name}");
            let note = escaped(&note);
            out += &if note.is_empty() {
                format!("{line}\n")
            } else if width.is_none_or(|width| console::measure_text_width(&line) + 2 + note.chars().count() <= width) {
                format!("{line}  {DIM}{note}{DIM:#}\n")
            } else {
                format!("{line}\n{}\n", wrapped(&format!("{indent}{note}"), indent, width))
            };
            if run.len() > 1 {
                let ids = ids(run.iter().map(|target| &*target.id), width);
                out += &format!("{}\n", wrapped(&format!("{indent}{ids}"), indent, width));
            }
        }
    }
    out
}

/// A list of ids, each cut to fit an indented line.
pub fn ids<'a>(ids: impl Iterator<Item = &'a str>, width: Option<usize>) -> String {
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(8));
    ids.map(|id| shortened(&escaped(id), room)).collect::<Vec<_>>().join(", ")
}

/// What a person needs to judge a deletion, besides the id and the reason.
fn particulars(target: &TargetReport, now: Timestamp) -> Vec<String> {
    let since = |time: Timestamp| age(Duration::try_from(now.duration_since(time)).unwrap_or_default());
    let old = target.evidence.created().map(|created| format!("{} old", since(created)));
    let quoted = |name: &String| {
        Some(format!("{name:?}"))
            .filter(|quoted| *name != target.id && !target.why.as_ref().is_some_and(|why| why.contains(quoted)))
    };
    match &target.evidence {
        Evidence::Cluster(cluster) => {
            let idle = cluster.idle_since.map(|time| format!("idle {}", since(time)));
            [quoted(&cluster.name), old, idle].into_iter().flatten().collect()
        }
        Evidence::Resource(resource) => {
            let (claim, size) = (
                resource.claim.as_ref().map(|claim| format!("claim {claim}")),
                resource.size_gib.map(|size| format!("{size} GiB")),
            );
            let name = resource.name.as_ref().filter(|_| claim.is_none()).and_then(quoted);
            let holds = (!resource.holds.is_empty()).then(|| format!("holds {}", resource.holds.join(", ")));
            let idle = resource.idle_since.map(|time| format!("idle {}", since(time)));
            [name, claim, size, old, idle, holds].into_iter().flatten().collect()
        }
        Evidence::Object(_) | Evidence::Instance(_) | Evidence::Nothing {} => Vec::new(),
    }
}

fn intention(target: &TargetReport, now: Timestamp) -> (String, String) {
    let (word, style) = match target.status {
        Status::Kept => ("keep", DIM),
        Status::Failed => ("refused", RED),
        Status::Confirmed => ("done", status_style(Status::Confirmed)),
        Status::Unconfirmed if target.error.is_some() => ("unknown", status_style(Status::Unconfirmed)),
        Status::Planned | Status::Unconfirmed => (target.action, status_style(Status::Planned)),
    };
    let state = target.state.as_deref().filter(|_| target.owner.is_none());
    let reason = target.reason.as_deref().or(target.why.as_deref()).map(String::from);
    let notes: Vec<_> = state.map(String::from).into_iter().chain(particulars(target, now)).chain(reason).collect();
    (format!("{style}{word:9}{style:#}"), notes.join(", "))
}

fn outcome(target: &TargetReport) -> (String, String) {
    let mut notes: Vec<_> =
        target.reason.as_deref().or(target.state.as_deref()).map(String::from).into_iter().collect();
    match &target.evidence {
        Evidence::Object(object) => {
            let level = if object.level == Level::ReadBack { "read back" } else { "receipt only" };
            let change = if target.changed == Changed::No { "already there" } else { "sent" };
            notes = vec![HumanBytes(object.size).to_string(), change.into(), level.into()];
            notes.extend(object.source_removed.then(|| "source removed".into()));
        }
        Evidence::Instance(instance) => {
            notes.extend([&instance.instance_type, &instance.lifecycle, &instance.zone].map(String::clone));
            notes.extend([&instance.private_ip, &instance.public_ip].into_iter().flatten().cloned());
        }
        Evidence::Cluster(cluster) => notes.extend(cluster.reason.clone()),
        Evidence::Resource(_) | Evidence::Nothing {} => {}
    }
    let style = status_style(target.status);
    (format!("{style}{:11}{style:#}", target.status.word()), notes.join(", "))
}

pub fn plan(account: Option<&str>, targets: &[TargetReport], now: Timestamp, width: Option<usize>) -> String {
    let listed = tree(&Vec::from_iter(targets), width, |target| intention(target, now));
    format!("{BOLD}Plan for {}{BOLD:#}\n{listed}", escaped(&place(account, targets)))
}

/// What a long plan comes to, since its start may be off the screen when the operator is asked.
pub fn totals(targets: &[TargetReport], width: Option<usize>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for target in targets.iter().filter(|target| matches!(target.status, Status::Planned | Status::Kept)) {
        let action = if target.status == Status::Kept { "keep" } else { target.action };
        *counts.entry((action == "keep", action)).or_default() += 1;
    }
    let counts: Vec<_> = counts.iter().map(|((_, action), count)| format!("{count} to {action}")).collect();
    let line = format!("{BOLD}In all: {}{BOLD:#}", counts.join(", "));
    if targets.len() > MOST_LISTED / 4 { wrapped(&line, "  ", width) } else { String::new() }
}

pub fn report(report: &Report, quiet: bool, verbose: bool, width: Option<usize>) -> String {
    let planning =
        report.status == RunStatus::Planned || report.targets.iter().any(|target| target.status == Status::Planned);
    let mut out = String::new();
    if planning {
        out = plan(report.account.as_deref(), &report.targets, Timestamp::now(), width);
    } else if !quiet {
        let all = verbose
            || report.targets.len() <= if report.progress == Progress::Bytes { MOST_LISTED / 4 } else { MOST_LISTED };
        // A mirror changes few of its many objects, and those are the news.
        let is_news = |target: &TargetReport| target.status == Status::Confirmed && target.changed == Changed::Yes;
        let names_news = report.progress == Progress::Bytes
            && report.targets.iter().any(|target| target.action == "delete")
            && report.targets.iter().filter(|target| is_news(target)).count() <= MOST_LISTED;
        let is_listed = |target: &TargetReport| all || target.status == Status::Kept || (names_news && is_news(target));
        let listed: Vec<_> = report.targets.iter().filter(|target| is_listed(target)).collect();
        out = tree(&listed, width, outcome);
        if !all && report.targets.iter().any(|target| matches!(target.evidence, Evidence::Instance(_))) {
            out += "-v or --output json lists the instances\n";
        }
    }
    if !quiet {
        out += &wrapped(&summary(report), "  ", width);
        out.push('\n');
    }
    if let Some(commands) = report.terraform_commands.as_ref().filter(|commands| !commands.is_empty()) {
        out += "\nOnce the cluster is gone, save the state, then make Terraform forget its contents:\n";
        out.extend(commands.iter().map(|command| format!("  {}\n", escaped(command))));
    }
    if let Some(addresses) = report.terraform_doubtful.as_ref().filter(|addresses| !addresses.is_empty()) {
        out += "\nThese may belong to another cluster; check each before you remove it:\n";
        out.extend(addresses.iter().map(|address| format!("  {}\n", escaped(address))));
    }
    if !quiet {
        out += &still_billed(report.remains.as_deref().unwrap_or_default(), planning, width);
    }
    out
}

fn still_billed(remains: &[Remnant], planning: bool, width: Option<usize>) -> String {
    let billed: Vec<_> = remains.iter().filter(|remnant| remnant.billing.is_some()).collect();
    let mut out = String::new();
    for (index, remnant) in billed.iter().enumerate() {
        if index == 0 {
            out += &format!(
                "\n{BOLD}{}{BOLD:#}\n",
                if planning { "These would remain, and go on billing:" } else { "These remain, and go on billing:" }
            );
        }
        let billing = if remnant.billing == Some(Billing::Hourly) { "by the hour" } else { "for storage" };
        out += &format!("  {} {}, {billing}\n", remnant.kind, escaped(&remnant.id));
        if billed.get(index + 1).is_none_or(|next| next.hint != remnant.hint) {
            out += &format!("{DIM}{}{DIM:#}\n", wrapped(&format!("    {}", escaped(&remnant.hint)), "    ", width));
        }
    }
    out
}

fn summary(report: &Report) -> String {
    let count = |wanted: &dyn Fn(&TargetReport) -> bool| report.targets.iter().filter(|target| wanted(target)).count();
    let mut parts: Vec<_> = [Status::Confirmed, Status::Planned, Status::Kept, Status::Failed, Status::Unconfirmed]
        .into_iter()
        .map(|status| (count(&|target| target.status == status), status.word()))
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    if parts.is_empty() {
        parts.push("nothing to do".into());
    }
    let mut line = parts.join(", ");
    // Rows that all went well must not read like the run's success.
    if report.exit_code != 0 && count(&|target| target.error.is_some()) == 0 {
        line = if report.status == RunStatus::Failed { "failed" } else { "unconfirmed" }.into();
    }
    if report.progress == Progress::Bytes && report.status != RunStatus::Planned {
        let sent =
            || report.targets.iter().filter(|target| target.action != "delete" && target.changed == Changed::Yes);
        // Only a confirmed object has a size on record.
        let size = |target: &TargetReport| match &target.evidence {
            Evidence::Object(object) => Some(object.size),
            _ => None,
        };
        let bytes = sent().map(size).sum::<Option<u64>>().map(|bytes| format!(", {}", HumanBytes(bytes)));
        let confirmed = |is_deletion: bool, changed: Changed| {
            count(&|target| {
                target.status == Status::Confirmed
                    && (target.action == "delete") == is_deletion
                    && target.changed == changed
            })
        };
        let (skipped, deleted) = (confirmed(false, Changed::No), confirmed(true, Changed::Yes));
        let removed = count(&|target| matches!(&target.evidence, Evidence::Object(object) if object.source_removed));
        let totals = [
            (sent().count() > 0).then(|| format!("{} sent{}", sent().count(), bytes.unwrap_or_default())),
            (skipped > 0).then(|| format!("{skipped} already there")),
            (deleted > 0).then(|| format!("{deleted} deleted")),
            (removed > 0).then(|| format!("{} removed", counted(removed, "source", "sources"))),
        ];
        let totals: Vec<_> = totals.into_iter().flatten().collect();
        line.extend((!totals.is_empty()).then(|| format!(" ({})", totals.join("; "))));
    }
    let retries = (report.retries > 0).then(|| format!(", {}", counted(report.retries as usize, "retry", "retries")));
    format!(
        "{BOLD}{}: {line}{BOLD:#} in {}, {}{}",
        report.command,
        duration(Duration::from_secs_f64(report.elapsed_s)),
        counted(report.requests as usize, "request", "requests"),
        retries.unwrap_or_default(),
    )
}

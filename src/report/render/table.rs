//! The plan and the report as text.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::HumanBytes;

use super::UPLOAD;
use super::text::{BOLD, DIM, RED, YELLOW, counted, duration, escaped, status_style, wrapped};
use crate::report::{Evidence, Exit, Level, Problem, Report, RunStatus, Status, TargetReport};

/// With more targets than this, those that went well are only counted.
pub const MOST_LISTED: usize = 40;
const MOST_ERRORS: usize = 20;
/// A long id is cut further to make room for a note of this length.
const SHORT_NOTE: usize = 10;
const MOST_NAMED: usize = 3;

/// The width to fit, or none when the stream is not a terminal.
pub fn width(stream: &impl IsTerminal) -> Option<usize> {
    let size = console::Term::stderr().size_checked().or_else(|| console::Term::stdout().size_checked());
    size.filter(|_| stream.is_terminal()).map(|(_, columns)| usize::from(columns).max(40))
}

pub fn kind_width<'a>(targets: impl IntoIterator<Item = &'a TargetReport>) -> usize {
    targets.into_iter().map(|target| target.kind.len()).max().unwrap_or(0)
}

/// Keeps the end of a long id, which is where ARNs differ.
pub fn shortened(id: &str, most: usize) -> String {
    match id.chars().count().checked_sub(most) {
        None | Some(0) => id.into(),
        Some(excess) => std::iter::once('…').chain(id.chars().skip(excess + 1)).collect(),
    }
}

/// Lists targets under their owners. `describe` gives the word before a target and the note after it.
fn tree(
    targets: &[&TargetReport],
    width: Option<usize>,
    describe: impl Fn(&TargetReport) -> (String, String),
) -> String {
    let mut out = String::new();
    let kind_width = kind_width(targets.iter().copied());
    let mut owners = Vec::new();
    for target in targets {
        if !owners.contains(&&target.owner) {
            owners.push(&target.owner);
        }
    }
    for owner in owners {
        let members: Vec<_> = targets.iter().filter(|target| target.owner == *owner).collect();
        if let Some(owner) = owner {
            out += &format!("{BOLD}{}{BOLD:#}\n", escaped(owner));
        }
        for (index, target) in members.iter().enumerate() {
            let (branch, indent) = match owner {
                None => ("", "    "),
                Some(_) if index + 1 == members.len() => ("└─ ", "     "),
                Some(_) => ("├─ ", "│    "),
            };
            let (word, note) = describe(target);
            let beside = if note.len() <= SHORT_NOTE { note.len() + 2 } else { 0 };
            let lead = format!("{branch}{word} {:kind_width$} ", target.kind);
            let room = width
                .map_or(usize::MAX, |width| width.saturating_sub(console::measure_text_width(&lead) + beside).max(24));
            let line = format!("{lead}{}", shortened(&escaped(&target.id), room));
            let note = escaped(&note);
            out += &if note.is_empty() {
                format!("{line}\n")
            } else if width.is_none_or(|width| console::measure_text_width(&line) + 2 + note.chars().count() <= width) {
                format!("{line}  {DIM}{note}{DIM:#}\n")
            } else {
                format!("{line}\n{}\n", wrapped(&format!("{indent}{note}"), indent, width))
            };
        }
    }
    out
}

fn intention(target: &TargetReport) -> (String, String) {
    let (word, style) = match target.status {
        Status::Kept => ("keep", DIM),
        Status::Failed => ("refused", RED),
        Status::Confirmed => ("done", status_style(Status::Confirmed)),
        Status::Planned | Status::Unconfirmed => (target.action, status_style(Status::Planned)),
    };
    let state = target.state.as_ref().filter(|_| target.owner.is_none());
    let notes: Vec<_> = state.into_iter().chain(target.reason.as_ref().or(target.why.as_ref())).cloned().collect();
    (format!("{style}{word:9}{style:#}"), notes.join(", "))
}

fn outcome(target: &TargetReport) -> (String, String) {
    let mut notes: Vec<_> = target.reason.as_ref().or(target.state.as_ref()).cloned().into_iter().collect();
    match &target.evidence {
        Evidence::Object(object) => {
            let level = if object.level == Level::ReadBack { "read back" } else { "receipt only" };
            let change = if target.changed == Some(false) { "already there" } else { "sent" };
            notes = vec![HumanBytes(object.size).to_string(), change.into(), level.into()];
        }
        Evidence::Instance(instance) => {
            notes.extend([&instance.instance_type, &instance.lifecycle, &instance.zone].map(String::clone));
            notes.extend([&instance.private_ip, &instance.public_ip].into_iter().flatten().cloned());
        }
        Evidence::Cluster { reason, .. } => notes.extend(reason.clone()),
        Evidence::Nothing {} => {}
    }
    let style = status_style(target.status);
    (format!("{style}{:11}{style:#}", target.status.word()), notes.join(", "))
}

pub fn place<'a>(account: Option<&str>, targets: impl IntoIterator<Item = &'a TargetReport>) -> String {
    let regions: BTreeSet<_> = targets.into_iter().map(|target| target.region.clone()).collect();
    account.map(|id| format!("account {id}")).into_iter().chain(regions).collect::<Vec<_>>().join(", ")
}

pub fn plan(account: Option<&str>, targets: &[TargetReport], width: Option<usize>) -> String {
    let listed = tree(&Vec::from_iter(targets), width, intention);
    format!("{BOLD}Plan for {}{BOLD:#}\n{listed}", escaped(&place(account, targets)))
}

pub fn report(report: &Report, quiet: bool, verbose: bool, width: Option<usize>) -> String {
    let planning =
        report.status == RunStatus::Planned || report.targets.iter().any(|target| target.status == Status::Planned);
    let mut out = String::new();
    if planning {
        out = plan(report.account.as_deref(), &report.targets, width);
    } else if !quiet {
        let all =
            verbose || report.targets.len() <= if report.command == UPLOAD { MOST_LISTED / 4 } else { MOST_LISTED };
        let listed: Vec<_> = report.targets.iter().filter(|target| all || target.status == Status::Kept).collect();
        out = tree(&listed, width, outcome);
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
    if report.command == UPLOAD && report.status != RunStatus::Planned {
        let sent = || report.targets.iter().filter(|target| target.changed == Some(true));
        let size =
            |target: &TargetReport| if let Evidence::Object(object) = &target.evidence { object.size } else { 0 };
        let skipped = count(&|target| target.status == Status::Confirmed && target.changed == Some(false));
        let totals = [
            (sent().count() > 0).then(|| format!("{} sent, {}", sent().count(), HumanBytes(sent().map(size).sum()))),
            (skipped > 0).then(|| format!("{skipped} already there")),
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

/// Every error with what to do about it. Targets that share an error are named together.
pub fn errors(report: &Report, verbose: bool, width: Option<usize>) -> String {
    let mut groups: Vec<(&Problem, Vec<&str>)> = Vec::new();
    let mut left_out = 0;
    for (target, problem) in report.targets.iter().filter_map(|target| Some((target, target.error.as_deref()?))) {
        if let Some((_, ids)) =
            groups.iter_mut().rev().take(MOST_ERRORS).find(|(known, _)| known.message == problem.message)
        {
            ids.push(&target.id);
        } else if verbose || groups.len() < MOST_ERRORS {
            groups.push((problem, vec![&target.id]));
        } else {
            left_out += 1;
        }
    }
    let repeated = |problem: &Problem| groups.iter().any(|(known, _)| known.message.starts_with(&problem.message));
    let general = report.error.as_ref().filter(|problem| !repeated(problem));
    groups.extend(general.map(|problem| (problem, Vec::new())));

    let mut lines = Vec::new();
    for (index, (problem, ids)) in groups.iter().enumerate() {
        let (label, style) = if problem.exit == Exit::Unconfirmed { ("unconfirmed", YELLOW) } else { ("error", RED) };
        let subject = if let [id] = ids[..] { format!("{}: ", escaped(id)) } else { String::new() };
        lines.push(format!("{style}{label}:{style:#} {subject}{}", escaped(&problem.message)));
        if ids.len() > 1 {
            let shown = if verbose || ids.len() <= MOST_NAMED + 2 { ids.len() } else { MOST_NAMED };
            let more = (shown < ids.len()).then(|| format!(" and {} more", ids.len() - shown));
            lines.push(format!("  for: {}{}", escaped(&ids[..shown].join(", ")), more.unwrap_or_default()));
        }
        if groups.get(index + 1).is_none_or(|(next, _)| next.hint != problem.hint) {
            lines.push(format!("  hint: {}", escaped(&problem.hint)));
        }
    }
    if left_out > 0 {
        lines.push(format!("and {left_out} more; -v or --output json lists them all"));
    }
    lines.iter().map(|line| wrapped(line, "    ", width) + "\n").collect()
}

//! The plan and the report as text.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::HumanBytes;
use jiff::Timestamp;

use super::text::{BOLD, DIM, RED, ids, shortened, status_style, wrapped};
use super::{remains, summary};
use crate::model::text::{age, counted, escaped, place};
use crate::model::{Changed, Evidence, Level, PrefixEvidence, Progress, Proof, Report, Status, TargetReport};

/// With more targets than this, those that went well are only counted.
pub const MOST_LISTED: usize = 40;
/// A long id is cut further to make room for a note of this length.
const SHORT_NOTE: usize = 10;
const FEWEST_IN_A_RUN: usize = 4;
const LONGEST_KEY: usize = 60;
/// A stack's ARN ends in a UUID, so cut to fit it does not show the name.
pub const STACK: &str = "cloudformation:stack";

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

pub fn contents(prefix: &PrefixEvidence) -> Vec<String> {
    let counts = [
        (prefix.objects, "object", "objects"),
        (prefix.versions, "older version", "older versions"),
        (prefix.markers, "delete marker", "delete markers"),
        (prefix.uploads, "unfinished upload", "unfinished uploads"),
    ];
    let counts = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, one, many)| counted(count as usize, one, many));
    counts.chain((prefix.deletions() > 0).then(|| HumanBytes(prefix.bytes).to_string())).collect()
}

/// What a person needs to judge a deletion, besides the id and the reason.
fn particulars(target: &TargetReport, now: Timestamp) -> Vec<String> {
    let since = |time: Timestamp| age(Duration::try_from(now.duration_since(time)).unwrap_or_default());
    let old = target.evidence.created().map(|created| format!("{} old", since(created)));
    let quoted = |name: &String| {
        Some(format!("{name:?}")).filter(|quoted| {
            *name != target.id
                && !target.reason.as_ref().or(target.why.as_ref()).is_some_and(|note| note.contains(quoted))
        })
    };
    match &target.evidence {
        Evidence::Cluster(cluster) => {
            let idle = cluster.idle_since.map(|time| format!("idle {}", since(time)));
            [quoted(&cluster.name), old, idle].into_iter().flatten().collect()
        }
        Evidence::Resource(resource) => {
            let claim = resource.claim.as_ref().map(|claim| format!("claim {claim}"));
            let size = resource.size_gib.map(|size| format!("{size} GiB"));
            let name = resource.name.as_ref().filter(|_| claim.is_none()).and_then(quoted);
            let holds = (!resource.holds.is_empty()).then(|| format!("holds {}", resource.holds.join(", ")));
            let idle = resource.idle_since.map(|time| format!("idle {}", since(time)));
            [name, claim, size, old, idle, holds].into_iter().flatten().collect()
        }
        Evidence::Prefix(prefix) => {
            let first = Vec::from_iter(prefix.first_keys.iter().map(|key| shortened(key, LONGEST_KEY)));
            let first = (target.kind.0 != "s3:object" && !first.is_empty())
                .then(|| format!("starting with {}", first.join(", ")));
            contents(prefix).into_iter().chain(first).collect()
        }
        Evidence::Object(_) | Evidence::File(_) | Evidence::Instance(_) | Evidence::Nothing {} => Vec::new(),
    }
}

pub fn intention(target: &TargetReport, now: Timestamp) -> (String, String) {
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

pub fn outcome(target: &TargetReport) -> (String, String) {
    let is_stack = target.kind.0 == STACK;
    let name = target.evidence.name().filter(|name| !name.is_empty() && (is_stack || !target.id.contains(name)));
    let state = target.reason.as_deref().or(target.state.as_deref()).map(String::from);
    let mut notes = Vec::from_iter(name.map(|name| format!("{name:?}")).into_iter().chain(state));
    match &target.evidence {
        Evidence::Object(object) => {
            let level = if object.level == Level::ReadBack { "read back" } else { "receipt only" };
            let change = if target.changed == Changed::No { "already there" } else { "sent" };
            notes = vec![HumanBytes(object.size).to_string(), change.into(), level.into()];
            notes.extend(object.source_removed.then(|| "source removed".into()));
        }
        Evidence::File(file) => {
            let change = if target.changed == Changed::No { "already there" } else { "fetched" };
            let proof = match file.level {
                Proof::Checksum => "by checksum",
                Proof::Etag => "by ETag",
                Proof::Download => "by its bytes",
                Proof::Size => "by size only",
            };
            let state = if target.action == "verify" { notes.concat() } else { change.into() };
            notes = vec![HumanBytes(file.size).to_string(), state, proof.into()];
        }
        Evidence::Prefix(prefix) => notes.extend(contents(prefix)),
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

pub fn is_unchanged(target: &TargetReport) -> bool {
    target.status == Status::Confirmed && target.changed == Changed::No
}

pub fn plan(account: Option<&str>, targets: &[TargetReport], now: Timestamp, width: Option<usize>) -> String {
    plan_of(account, targets, &Vec::from_iter(targets), now, width)
}

fn plan_of(
    account: Option<&str>,
    targets: &[TargetReport],
    listed: &[&TargetReport],
    now: Timestamp,
    width: Option<usize>,
) -> String {
    let listed = tree(listed, width, |target| intention(target, now));
    format!("{BOLD}Plan for {}{BOLD:#}\n{listed}", escaped(&place(account, targets)))
}

/// Ages in a report are as of this moment.
pub fn ended(report: &Report) -> Timestamp {
    report
        .started
        .saturating_add(Duration::try_from_secs_f64(report.elapsed_s).unwrap_or_default())
        .unwrap_or(report.started)
}

/// `name` is the command as it was typed.
pub fn report(name: &str, report: &Report, quiet: bool, verbose: bool, width: Option<usize>) -> String {
    let planning = report.is_plan();
    let total = report.targets.len();
    let is_long = !verbose && total > if report.progress == Progress::Bytes { 1 } else { MOST_LISTED };
    // What is unchanged is only counted, and what failed is listed with its error.
    let mut listed = Vec::from_iter(report.targets.iter().filter(|target| !(is_long && is_unchanged(target))));
    let mut out = String::new();
    if planning {
        out = plan_of(report.account.as_deref(), &report.targets, &listed, ended(report), width);
    } else if !quiet {
        let is_crowded = !verbose && listed.len() > MOST_LISTED;
        let mut room = MOST_LISTED / 2;
        let changed = listed.iter().filter(|target| target.status == Status::Confirmed).count();
        listed.retain(|target| match target.status {
            _ if !is_crowded => true,
            Status::Confirmed => room.checked_sub(1).map(|left| room = left).is_some(),
            status => status == Status::Kept,
        });
        out = tree(&listed, width, outcome);
        if is_crowded && changed > MOST_LISTED / 2 {
            out += &format!("and {} more; -v or --output json lists them all\n", changed - MOST_LISTED / 2);
        } else if is_long && report.targets.iter().any(|target| matches!(target.evidence, Evidence::Instance(_))) {
            out += "-v or --output json lists the instances\n";
        }
    }
    if !quiet {
        let line =
            format!("{BOLD}{}: {}{BOLD:#} in {}", escaped(name), summary::counts(report), summary::effort(report));
        out += &(wrapped(&line, "  ", width) + "\n");
        out += &remains::unbilled(report, width);
    }
    if !quiet || report.exit_code != 0 {
        out += &remains::billed(report, width);
    }
    out + &remains::way_out(report)
}

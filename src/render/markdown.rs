//! Reports as markdown, for job summaries, pull requests and chat.

use super::{remains, summary, table};
use crate::model::text::{escaped, place};
use crate::model::{Evidence, Problem, Remnant, Report, RunStatus, Status, TargetReport};

/// GitHub takes 65,536 characters in a comment, and the caller may add its own.
const MOST_BYTES: usize = 59_000;
const LONGEST_TEXT: usize = 1200;
/// Each section gets this many lines before any gets more, but for failures.
const FAIR_SHARE: usize = 20;

/// In the order in which they get room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Verdict,
    Failures,
    Bills,
    Warnings,
    Changes,
    Kept,
}

struct Section {
    rank: Rank,
    title: String,
    lines: Vec<String>,
    shown: usize,
}

/// Nothing inside a code span is markup, a link or a mention.
fn span(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || text.starts_with(' ') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn cut(text: &str) -> String {
    let text = escaped(text);
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { span(&cut(text)) }
}

/// Words stay as they are, and each that could mean something to a renderer goes in a code span.
fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        let inner = word.trim_end_matches([':', '.', ',', ';', ')']);
        !inner.to_lowercase().contains("www.")
            && inner.chars().all(|c| c.is_alphanumeric() || ".,;'\"()-/?%=".contains(c))
    };
    Vec::from_iter(cut(text).split(' ').map(|word| if is_plain(word) { word.into() } else { span(word) })).join(" ")
}

/// Whose cluster or application it is, by its tags.
fn owner_tag(target: &TargetReport) -> Option<&str> {
    let tags = match &target.evidence {
        Evidence::Cluster(cluster) => cluster.tags.as_ref()?,
        Evidence::Resource(resource) => resource.tags.as_ref()?,
        _ => return None,
    };
    tags.iter()
        .find(|(key, value)| key.eq_ignore_ascii_case("owner") && !value.is_empty())
        .map(|(_, value)| value.as_str())
}

fn subject(target: &TargetReport, has_regions: bool) -> String {
    let owner = target.owner.as_ref().filter(|owner| **owner != target.id).map(|owner| format!(" of {}", code(owner)));
    let region = has_regions.then(|| format!(" in {}", prose(&target.region)));
    let tag = owner_tag(target).map(|name| format!(" (owner {})", code(name)));
    let particulars = String::from_iter([tag, owner, region].into_iter().flatten());
    format!("{} {}{particulars}", code(target.kind.0), code(&target.id))
}

fn explained(problem: &Problem) -> String {
    format!("{} ({}) {}", prose(&problem.message), code(&problem.code), prose(&problem.hint))
}

fn verdict(name: &str, report: &Report) -> String {
    let word = match report.status {
        RunStatus::Confirmed => "confirmed",
        RunStatus::Planned => "plan",
        RunStatus::Failed => "failed",
        RunStatus::Unconfirmed => "unconfirmed",
    };
    let dry_run = if report.dry_run { " (dry run)" } else { "" };
    let place = Some(place(report.account.as_deref(), &report.targets)).filter(|place| !place.is_empty());
    let place = place.map(|place| format!("In {}: ", prose(&place))).unwrap_or_default();
    let facts =
        format!("{place}{}. Exit {} after {}.", summary::counts(report), report.exit_code, summary::effort(report));
    format!("### settle {}: {word}{dry_run}\n\n{facts}", prose(name))
}

fn sections(name: &str, report: &Report) -> Vec<Section> {
    let targets = &report.targets;
    let planning = report.is_plan();
    let now = table::ended(report);
    let has_regions = targets.iter().any(|target| target.region != targets[0].region);
    let row = |target: &TargetReport| {
        let (_, note) = if planning { table::intention(target, now) } else { table::outcome(target) };
        let action = if target.status == Status::Kept { String::new() } else { format!("{} ", prose(target.action)) };
        format!("- {action}{}{}{}", subject(target, has_regions), if note.is_empty() { "" } else { ": " }, prose(&note))
    };
    let failure = |target: &TargetReport| {
        let name = target.evidence.name().filter(|name| *name != target.id).map(|name| format!(" {}", code(name)));
        Some(format!(
            "- {}{}: {}",
            subject(target, has_regions),
            name.unwrap_or_default(),
            explained(target.error.as_ref()?)
        ))
    };
    let with_status = |status| targets.iter().filter(move |target| target.status == status);
    let mut failures = Vec::from_iter(report.error.iter().map(|problem| format!("- Error: {}", explained(problem))));
    failures.extend(with_status(Status::Failed).chain(with_status(Status::Unconfirmed)).filter_map(failure));
    let changes =
        with_status(Status::Planned).chain(with_status(Status::Confirmed).filter(|it| !table::is_unchanged(it)));
    let mut warnings =
        Vec::from_iter(report.warnings.iter().map(|warning| format!("- Warning: {}", prose(&warning.message))));
    for target in targets {
        warnings.extend(
            target.warnings.iter().map(|warning| format!("- {}: {}", code(&target.id), prose(&warning.message))),
        );
    }
    let remnant =
        |it: &Remnant| format!("- {} {}{}. {}", code(it.kind.0), code(&it.id), remains::billing(it), prose(&it.hint));
    let bills = report.remains.iter().flatten().filter(|it| it.billing.is_some()).map(remnant);
    let unbilled = report.remains.iter().flatten().filter(|it| it.billing.is_none()).map(remnant);
    let doubtful = report.terraform_doubtful.iter().flatten().map(|address| format!("- {}", code(address)));
    let destroy = remains::advises_destroy(report).then(|| format!("- {}", code("terraform destroy")));
    let steps = report.terraform_commands.iter().flatten().map(|command| format!("- {}", code(command)));
    let all = [
        (Rank::Verdict, "", vec![verdict(name, report)]),
        (Rank::Failures, if report.status == RunStatus::Unconfirmed { "Unconfirmed" } else { "Failed" }, failures),
        (Rank::Changes, if planning { "Would change" } else { "Changed" }, changes.map(row).collect()),
        (Rank::Kept, "Kept", with_status(Status::Kept).map(row).collect()),
        (Rank::Warnings, "Warnings", warnings),
        (Rank::Bills, if planning { "Would go on billing" } else { "Goes on billing" }, bills.collect()),
        (Rank::Warnings, if planning { "Would also stay" } else { "Also stays" }, unbilled.collect()),
        (Rank::Warnings, "May belong to another cluster in the Terraform state", doubtful.collect()),
        (Rank::Bills, "For Terraform to forget", steps.collect()),
        (Rank::Bills, "To run last", Vec::from_iter(destroy)),
    ];
    let heading = |title: &str| if title.is_empty() { "\n".into() } else { format!("\n**{title}**\n\n") };
    all.map(|(rank, title, lines)| Section { rank, title: heading(title), lines, shown: 0 }).into()
}

/// Each report comes with the name of its command.
pub fn page(reports: &[(&str, &Report)]) -> String {
    const NOTE: usize = "- and 1000000000 more, left out here\n".len();
    let mut all = Vec::from_iter(reports.iter().flat_map(|(name, report)| sections(name, report)));
    let mut room = MOST_BYTES;
    let mut by_rank = Vec::from_iter(&mut all);
    by_rank.sort_by_key(|section| section.rank);
    for (worst, most) in
        [(Rank::Failures, FAIR_SHARE), (Rank::Failures, usize::MAX), (Rank::Kept, FAIR_SHARE), (Rank::Kept, usize::MAX)]
    {
        for section in by_rank.iter_mut().filter(|section| section.rank <= worst) {
            while let Some(line) = section.lines.get(section.shown).filter(|_| section.shown < most) {
                let cost = line.len() + 1 + if section.shown == 0 { section.title.len() + NOTE } else { 0 };
                let Some(left) = room.checked_sub(cost) else { break };
                room = left;
                section.shown += 1;
            }
        }
    }
    let mut out = String::new();
    for Section { title, lines, shown, .. } in all.iter().filter(|section| section.shown > 0) {
        out += &format!("{title}{}\n", lines[..*shown].join("\n"));
        out.extend((*shown < lines.len()).then(|| format!("- and {} more, left out here\n", lines.len() - shown)));
    }
    let left_out: usize = all.iter().map(|section| section.lines.len() - section.shown).sum();
    out.extend(
        (left_out > 0)
            .then(|| format!("\nFor its size, this page has left out {left_out} lines. The JSON report has all.\n")),
    );
    out.trim_start().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_stay_outside_code_spans() {
        assert_eq!(
            prose("Ask @team: see www.example.com, or <b>a_b</b>."),
            "Ask `@team:` see `www.example.com,` or `<b>a_b</b>.`"
        );
        assert_eq!(code("`a``\nb"), "``` `a``\\nb ```");
    }
}

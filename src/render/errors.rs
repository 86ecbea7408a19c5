//! A report's errors as text, each with what to do about it.

use std::collections::BTreeSet;

use super::text::{RED, YELLOW, ids, shortened, wrapped, wrapped_hint};
use crate::model::text::escaped;
use crate::model::{Changed, Code, Exit, Problem, Report, TargetReport};

const MOST_ERRORS: usize = 20;
const MOST_NAMED: usize = 3;
/// When a run was cut short in more ways than this, the targets that it had not reached are only counted.
const MOST_WAYS: usize = 5;

/// An error, and the ids of the targets that share it.
type Group<'a> = (&'a Problem, Vec<&'a str>);

/// Also returns how many targets are left out.
fn grouped(report: &Report, verbose: bool) -> (Vec<Group<'_>>, usize) {
    let mut troubled: Vec<_> =
        report.targets.iter().filter_map(|target| Some((target, target.error.as_deref()?))).collect();
    // A cause comes before what it held back.
    troubled.sort_by_key(|(_, problem)| problem.code == Code::Blocked);
    let is_unreached = |(target, problem): &(&TargetReport, &Problem)| {
        problem.exit == Exit::Unconfirmed && target.changed == Changed::No
    };
    let ways: BTreeSet<_> = troubled.iter().filter(|each| is_unreached(each)).map(|each| &each.1.message).collect();
    let mut groups = Vec::<Group>::new();
    let mut left_out = 0;
    for each @ (target, problem) in &troubled {
        let is_noise = ways.len() > MOST_WAYS && is_unreached(each) && !groups.is_empty();
        if let Some((_, ids)) =
            groups.iter_mut().rev().take(MOST_ERRORS).find(|(known, _)| known.message == problem.message)
        {
            ids.push(&target.id);
        } else if verbose || (groups.len() < MOST_ERRORS && !is_noise) {
            groups.push((problem, vec![&target.id]));
        } else {
            left_out += 1;
        }
    }
    let repeated = |problem: &Problem| groups.iter().any(|(known, _)| known.message.starts_with(&problem.message));
    let general = report.error.as_ref().filter(|problem| !repeated(problem));
    groups.extend(general.map(|problem| (problem, Vec::new())));
    (groups, left_out)
}

pub fn list(report: &Report, verbose: bool, width: Option<usize>) -> String {
    let (groups, left_out) = grouped(report, verbose);
    let fit = |line: String| wrapped(&line, "    ", width);
    let mut lines = Vec::new();
    for (index, (problem, named)) in groups.iter().enumerate() {
        let (label, style) = if problem.exit == Exit::Unconfirmed { ("unconfirmed", YELLOW) } else { ("error", RED) };
        let room = width.map_or(usize::MAX, |width| width - label.len() - 3);
        let subject = if let [id] = named[..] { format!("{}: ", shortened(&escaped(id), room)) } else { String::new() };
        lines.push(fit(format!("{style}{label}:{style:#} {subject}{}", escaped(&problem.message))));
        if named.len() > 1 {
            let shown = if verbose || named.len() <= MOST_NAMED + 2 { named.len() } else { MOST_NAMED };
            let more = (shown < named.len()).then(|| format!(" and {} more", named.len() - shown));
            let listed = ids(named[..shown].iter().copied(), width);
            lines.push(fit(format!("  for: {listed}{}", more.unwrap_or_default())));
        }
        lines.extend(problem.origin.request_id.as_ref().map(|id| fit(format!("  request id: {}", escaped(id)))));
        if groups.get(index + 1).is_none_or(|(next, _)| next.hint != problem.hint) {
            lines.push(wrapped_hint(&format!("  hint: {}", escaped(&problem.hint)), "    ", width));
        }
    }
    if left_out > 0 {
        lines.push(fit(format!("and {left_out} more; -v or --output json lists them all")));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

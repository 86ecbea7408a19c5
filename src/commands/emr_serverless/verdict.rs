//! Whether an application's job runs and sessions let it be stopped or deleted now. There is no I/O here.

use std::time::Duration;

use super::request::{Jobs, Options};
use crate::model::text::{age, counted};
use crate::model::{Code, Problem};
use crate::resources::{Phase, Resource, job_run, session};

const MOST_NAMED: usize = 3;

#[derive(Debug)]
pub enum Clearance {
    Clear,
    /// For this.
    Wait(String),
    /// For this reason. Only an application that selectors chose is kept.
    Keep(String),
    Refuse(Problem),
}

/// Nothing if no session stands in the way. One is never cancelled.
pub fn by_sessions(options: Options, is_selected: bool, unfinished: &[Resource]) -> Option<Clearance> {
    let count = counted(unfinished.len(), "session", "sessions");
    let is_ending = unfinished.iter().all(|session| session::TYPE.is_leaving(session));
    Some(match options.idle_for {
        _ if unfinished.is_empty() => return None,
        Some(_) => Clearance::Keep(format!("busy ({count} unfinished)")),
        None if is_ending || options.jobs == Jobs::Drain => Clearance::Wait(format!("{count} to end")),
        None if is_selected => Clearance::Keep(format!("busy ({count} unfinished); --drain would wait for that")),
        None => {
            let message = format!("The application has {count} unfinished: {}.", named(unfinished.iter()));
            let hint = "Pass --drain to wait for them, or end them with aws emr-serverless terminate-session.";
            Clearance::Refuse(Problem::failed(Code::SessionsRunning, message, hint).retryable())
        }
    })
}

/// `idle` is the time since the application, or any of its job runs or sessions, changed.
pub fn by_jobs(options: Options, is_selected: bool, jobs: &[Resource], idle: Option<Duration>) -> Clearance {
    let in_phase =
        |wanted: fn(Phase) -> bool| Vec::from_iter(jobs.iter().filter(|job| wanted((job_run::TYPE.phase)(job))));
    let unfinished = in_phase(|phase| !matches!(phase, Phase::Gone));
    let at_work = in_phase(|phase| !matches!(phase, Phase::Gone | Phase::Leaving));
    let count = |jobs: &[&Resource]| counted(jobs.len(), "job run", "job runs");
    match (options.idle_for, idle) {
        _ if options.jobs == Jobs::Refuse && !at_work.is_empty() && !is_selected => Clearance::Refuse(busy(&at_work)),
        (Some(_), _) if !unfinished.is_empty() => Clearance::Keep(format!("busy ({} unfinished)", count(&unfinished))),
        _ if options.jobs == Jobs::Refuse && !at_work.is_empty() => {
            Clearance::Keep(format!("busy ({} unfinished); --drain or --cancel-jobs would take it", count(&at_work)))
        }
        _ if !unfinished.is_empty() => Clearance::Wait(format!("{} to end", count(&unfinished))),
        (Some(least), Some(idle)) if idle < least => {
            Clearance::Keep(format!("idle for {}, which is less than --idle-for", age(idle)))
        }
        (Some(_), None) => Clearance::Keep("EMR Serverless does not say since when it is idle".into()),
        _ => Clearance::Clear,
    }
}

fn named<'r>(all: impl ExactSizeIterator<Item = &'r Resource>) -> String {
    let more = all.len().saturating_sub(MOST_NAMED);
    let mut named: Vec<_> = all.take(MOST_NAMED).map(|one| format!("{} ({})", one.id, one.state)).collect();
    named.extend((more > 0).then(|| format!("and {more} more")));
    named.join(", ")
}

fn busy(jobs: &[&Resource]) -> Problem {
    let count = counted(jobs.len(), "unfinished job run", "unfinished job runs");
    let hint = "Pass --drain to wait for the job runs, or --cancel-jobs to cancel them.";
    Problem::failed(Code::JobsRunning, format!("The application has {count}: {}.", named(jobs.iter().copied())), hint)
        .retryable()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::emr_serverless::Action;

    #[test]
    fn only_a_flag_or_a_cancellation_under_way_makes_job_runs_worth_waiting_for() {
        let minutes = |count: Option<u64>| count.map(|count| Duration::from_secs(count * 60));
        for (jobs, is_selected, states, idle_for, idle, verdict) in [
            (Jobs::Refuse, false, &["SUCCESS", "FAILED", "CANCELLED"][..], None, None, "Clear"),
            (Jobs::Refuse, false, &["CANCELLING"], None, None, "Wait"),
            (Jobs::Refuse, false, &["CANCELLING", "QUEUED"], None, None, "Refuse"),
            (Jobs::Refuse, true, &["NEVER_HEARD_OF"], None, None, "Keep"),
            (Jobs::Drain, true, &["RUNNING"], None, None, "Wait"),
            (Jobs::Cancel, false, &["RUNNING"], None, None, "Wait"),
            (Jobs::Refuse, true, &["CANCELLING"], Some(5), Some(9), "Keep"),
            (Jobs::Refuse, true, &[], Some(5), Some(4), "Keep"),
            (Jobs::Refuse, true, &[], Some(5), None, "Keep"),
            (Jobs::Refuse, true, &[], Some(5), Some(5), "Clear"),
        ] {
            let options = Options { action: Action::Stop, jobs, missing_ok: false, idle_for: minutes(idle_for) };
            let runs: Vec<_> =
                states.iter().map(|&state| Resource { state: state.into(), ..Resource::default() }).collect();
            let found = format!("{:?}", by_jobs(options, is_selected, &runs, minutes(idle)));
            assert!(found.starts_with(verdict), "{jobs:?} {states:?}: {found}");
        }
    }
}

//! What is known of one cluster, and what it needs next.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::Options;
use super::api::{Cluster, Detail, ENDED_STATES, IDS_PER_CALL};
use super::work::Work;
use crate::engine::{CallError, Due, GraceTimer, Lag, Next, Refusal, Stop, WriteState};
use crate::model::{Changed, ClusterEvidence, Code, Evidence, PROTECTION_WILL_BE_LIFTED, Problem, Target, text};

/// Someone may tag a cluster to save it while `--drain` or the quota holds it back, so older tags are read again.
const TAGS_ARE_FRESH: Duration = Duration::from_secs(15);

/// These work outside YARN, where neither EMR nor CloudWatch shows whether they are in use.
const OUTSIDE_YARN: [&str; 3] = ["hbase", "presto", "trino"];

/// How a cluster's description compares with the selectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Irrelevant,
    /// Its name and age match, and its tags could not be read.
    Unread,
    /// A saved plan lists it.
    Planned,
    Matched(Instant),
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Unprotect,
    Terminate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sighting {
    Never,
    /// Not by the latest look, so nothing is sent.
    Earlier,
    Fresh,
}

pub struct Tracked {
    pub id: String,
    pub target: Target,
    pub created: Option<Timestamp>,
    pub matching: Matching,
    /// From the latest description.
    pub detail: Option<Detail>,
    /// True until its older steps have been read for `--idle-for`.
    pub needs_history: bool,
    /// True if the latest look showed no unfinished work.
    pub drained: bool,
    has_worked_lately: bool,
    pub needs_describing: bool,
    pub described: Option<Instant>,
    pub steps_listed: Option<Instant>,
    sighting: Sighting,
    pub seen_at: Instant,
    /// When a write last named it.
    pub sent: Option<Instant>,
    pub lift: WriteState,
    pub termination: WriteState,
    ready: Option<Timestamp>,
    idle_since: Option<Timestamp>,
    /// For how long there has been a reason to keep it.
    spared: GraceTimer,
    ending: bool,
}

impl Tracked {
    pub fn new(id: &str, target: Target) -> Self {
        Self {
            id: id.into(),
            target,
            created: None,
            matching: Matching::Irrelevant,
            needs_history: false,
            drained: false,
            detail: None,
            has_worked_lately: false,
            needs_describing: false,
            described: None,
            steps_listed: None,
            sighting: Sighting::Never,
            seen_at: Instant::now(),
            sent: None,
            lift: WriteState::default(),
            termination: WriteState::default(),
            ready: None,
            idle_since: None,
            spared: GraceTimer::default(),
            ending: false,
        }
    }

    /// For one that gets no write until a description has matched the selectors.
    pub fn expecting(self, matching: Matching, why: String) -> Self {
        self.target.edit(|row| row.why = Some(why.into()));
        Self { matching, needs_describing: true, ..self }
    }

    /// To be called before each look.
    pub fn age(&mut self) {
        self.drained = false;
        if self.is_fresh() {
            self.sighting = Sighting::Earlier;
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.sighting == Sighting::Fresh
    }

    /// Unknown until the cluster is described.
    pub fn has_sessions(&self) -> Option<bool> {
        self.detail.as_ref().map(|detail| detail.has_sessions)
    }

    fn is_protected(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| detail.protected)
    }

    /// The name of an application whose work EMR does not show.
    pub fn outside_yarn(&self) -> Option<&String> {
        let is_outside = |name: &&String| OUTSIDE_YARN.iter().any(|start| name.to_lowercase().starts_with(start));
        self.detail.as_ref()?.applications.iter().find(is_outside)
    }

    pub fn is_ending(&self) -> bool {
        self.ending
    }

    /// Whether this run has asked for its end, or may have.
    pub fn was_told_to_end(&self) -> bool {
        self.termination.was_accepted() || self.termination.reply_was_lost()
    }

    pub fn has_stale_tags(&self) -> bool {
        matches!(self.matching, Matching::Matched(at) if at.elapsed() > TAGS_ARE_FRESH)
    }

    /// Whether a call that named it was refused, and none has been accepted since.
    pub fn is_under_suspicion(&self) -> bool {
        let was_refused = self.termination.was_refused() || self.lift.was_refused();
        was_refused && self.target.is_open() && !self.ending && !self.termination.was_accepted()
    }

    pub fn observe(&mut self, cluster: Cluster, options: Options) {
        let ended = ENDED_STATES.contains(&&*cluster.state);
        // A cluster never comes back, so a live state after TERMINATING is a stale read.
        if self.ending && !ended {
            return;
        }
        self.sighting = Sighting::Fresh;
        self.created = cluster.created;
        self.ready = cluster.ready;
        self.ending = cluster.is_ending();
        if let Some(detail) = &cluster.detail {
            self.detail = Some(detail.clone());
            self.needs_describing = false;
        }
        self.target.saw(&cluster.state);
        if cluster.state == "TERMINATED_WITH_ERRORS" {
            let reason = [&cluster.reason_code, &cluster.reason].into_iter().flatten().cloned().collect::<Vec<_>>();
            self.target
                .warn(Code::TerminatedWithErrors, format!("The cluster ended with errors: {}", reason.join(": ")));
        }
        let evidence = ClusterEvidence {
            tags: self.detail.as_ref().map(|detail| detail.tags.clone()),
            name: cluster.name,
            reason: cluster.reason_code,
            created: cluster.created,
            idle_since: self.idle_since,
        };
        self.target.edit(|row| row.evidence = Evidence::Cluster(Box::new(evidence)));
        if self.ending {
            self.target.saw_effect();
            self.target.waiting_for(None);
        }
        if ended {
            self.target.confirm();
        } else if let Some(reason) = self.reason_to_keep(&cluster.state, options) {
            self.spare(reason);
        } else if !self.has_worked_lately {
            self.spared = GraceTimer::default();
        }
    }

    fn spare(&mut self, reason: String) {
        // After a lost reply this may be a stale read of a cluster that is ending, so it has to last.
        if !self.termination.reply_was_lost() || self.spared.outlasts(Lag::AcceptedWrite.most()) {
            self.target.keep(reason);
        }
    }

    /// True if its work decides what happens to it, once it has been seen in this state.
    pub fn needs_work(&self, seen: &Cluster, options: Options) -> bool {
        let is_undecided = seen.state == "WAITING" && !self.termination.was_accepted();
        !seen.is_ending() && (options.drain || is_undecided)
    }

    pub fn observe_work(&mut self, work: Work, options: Options) {
        let unfinished = work.unfinished();
        self.needs_history = false;
        if options.drain {
            self.drained = unfinished.is_none();
            return self.target.waiting_for(unfinished.map(|what| format!("{what} to finish")));
        }
        self.idle_since = work.last_ended.max(self.ready).max(self.idle_since).filter(|_| unfinished.is_none());
        self.target.edit(|row| {
            if let Evidence::Cluster(evidence) = &mut row.evidence {
                evidence.idle_since = self.idle_since;
            }
        });
        let idle = self.idle_since.map(|since| Duration::try_from(work.seen.duration_since(since)).unwrap_or_default());
        let reason = match (options.idle_for, idle) {
            _ if let Some(what) = unfinished => {
                let flags = if work.has_yarn_application { "--include-busy" } else { "--include-busy or --drain" };
                Some(format!("busy ({what} unfinished); {flags} would take it"))
            }
            (Some(least), Some(idle)) if idle < least => {
                Some(format!("idle for {}, which is less than --idle-for", text::age(idle)))
            }
            (Some(_), None) => Some("EMR does not say since when it is idle".into()),
            _ => None,
        };
        self.drained = reason.is_none();
        self.has_worked_lately = reason.is_some();
        if let Some(reason) = reason.filter(|_| self.target.is_open()) {
            self.spare(reason);
        }
    }

    fn reason_to_keep(&self, state: &str, options: Options) -> Option<String> {
        if self.ending || self.termination.was_accepted() {
            None
        } else if self.matching == Matching::Changed {
            Some("it no longer matches the selectors".into())
        } else if options.skip_protected && self.is_protected() {
            Some("it has termination protection, and --skip-protected was given".into())
        } else if let Some(name) = self.outside_yarn().filter(|_| options.only_idle) {
            Some(format!("it runs {name}, whose work EMR does not show; --include-busy would take it"))
        } else {
            (options.only_idle && state != "WAITING")
                .then(|| format!("busy ({state}); --include-busy or --drain would take it"))
        }
    }

    /// Takes in whether a description matches. One that never did was no target, and leaves the report.
    pub fn observe_match(&mut self, matches: bool, at: Instant) {
        match (self.matching, matches) {
            (Matching::Unread, false) => self.target.withdraw(),
            (_, false) => self.matching = Matching::Changed,
            (_, true) => self.matching = Matching::Matched(at),
        }
    }

    /// EMR does not know the id. That is what a wrong region looks like, and never proof of termination.
    pub fn observe_unknown(&self, region: &str, options: Options) {
        if self.matching == Matching::Unread {
            return self.target.withdraw();
        }
        if self.sighting != Sighting::Never {
            return;
        }
        let message = format!("EMR has no cluster {} in {region} for this account.", self.id);
        if options.missing_ok {
            self.target.warn(Code::NotFound, message);
            self.target.confirm();
        } else {
            let hint = "Check the id, --region and --profile. EMR forgets a cluster two months after its end; \
                        --missing-ok accepts that.";
            self.target.fail(Problem::failed(Code::NotFound, message, hint));
        }
    }

    /// Notes in the row that protection will be lifted, or refuses to lift it.
    pub fn check_protection(&self, options: Options) -> Result<(), Problem> {
        if !self.is_protected() || self.ending {
            return Ok(());
        }
        if !options.disable_protection {
            self.target.set_changed(Changed::No);
            let hint = "Pass --disable-protection to lift the protection and terminate it.";
            return Err(Problem::failed(Code::TerminationProtected, "The cluster has termination protection.", hint));
        }
        self.target.note(PROTECTION_WILL_BE_LIFTED);
        Ok(())
    }

    /// The write that the cluster needs now, if any, and the most clusters in a call that names it.
    pub fn need(&self, options: Options) -> Result<Option<(Need, usize)>, Stop> {
        let just_sent = matches!(self.termination.next(IDS_PER_CALL), Due::Wait);
        if self.ending || just_sent || !self.is_fresh() || self.needs_describing || self.spared.has_begun() {
            return Ok(None);
        }
        self.check_protection(options)?;
        let must_lift = self.is_protected() && !self.lift.was_accepted();
        let (need, write) =
            if must_lift { (Need::Unprotect, &self.lift) } else { (Need::Terminate, &self.termination) };
        match write.next(IDS_PER_CALL) {
            Due::Fail(error) => {
                write.give_up(&self.target);
                Err(error.into())
            }
            Due::Send { batch_limit } if !options.must_be_idle() || self.drained => Ok(Some((need, batch_limit))),
            Due::Send { .. } | Due::Wait => Ok(None),
        }
    }

    /// Takes in the outcome of a call that named `batch_size` clusters. Returns when to look again.
    pub fn record(&mut self, need: Need, outcome: &Result<(), Stop>, batch_size: usize, grace: Duration) -> Next {
        self.target.waiting_for(None);
        self.sent = Some(Instant::now());
        self.needs_describing |= outcome.as_ref().err().and_then(Stop::refusal).is_some_and(is_about_protection);
        if need == Need::Terminate {
            // Protection may stay in force for a moment after this run, or anyone, has lifted it.
            let meaning =
                |error: &CallError| if is_about_protection(error) { Refusal::Lagging } else { Refusal::Final };
            return self.termination.record(&self.target, outcome, batch_size, grace, meaning);
        }
        if outcome.as_ref().err().is_none_or(Stop::may_have_applied) {
            self.target.note_protection_lifted();
            self.termination.reset();
        }
        self.lift.record(&self.target, outcome, batch_size, grace, |_| Refusal::Final)
    }
}

fn is_about_protection(error: &CallError) -> bool {
    error.message.contains("termination protected")
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::commands::emr::api::CLUSTER;
    use crate::engine::Class;
    use crate::model::{RunState, Status};

    const GRACE: Duration = Duration::from_secs(4);
    const LIFTING: Options = Options {
        disable_protection: true,
        skip_protected: false,
        missing_ok: false,
        drain: false,
        delete_security_groups: false,
        only_idle: true,
        idle_for: None,
    };

    fn observation(state: &str, protected: bool) -> Cluster {
        Cluster { state: state.into(), detail: Some(Detail { protected, ..Detail::default() }), ..Cluster::default() }
    }

    fn seen(protected: bool) -> Tracked {
        let mut cluster = Tracked::new("j-1", RunState::silent(false).add(CLUSTER, "j-1", "region", "terminate"));
        cluster.observe(observation("WAITING", protected), LIFTING);
        cluster.observe_work(Work::default(), LIFTING);
        cluster
    }

    fn need(cluster: &Tracked) -> Option<Option<Need>> {
        cluster.need(LIFTING).ok().map(|need| need.map(|(need, _)| need))
    }

    fn fail(cluster: &mut Tracked, class: Class, message: &str, batch_size: usize) {
        cluster.record(Need::Terminate, &Err(CallError::relayed(class, "Code", message).into()), batch_size, GRACE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_for_protection_that_has_been_lifted_stands_only_after_the_grace() {
        let mut cluster = seen(true);
        assert_eq!(need(&cluster), Some(Some(Need::Unprotect)));
        cluster.record(Need::Unprotect, &Ok(()), 1, GRACE);
        for is_retried in [true, true, false] {
            fail(&mut cluster, Class::Refused, "it is termination protected", 1);
            cluster.observe(observation("WAITING", true), LIFTING);
            assert_eq!(need(&cluster), is_retried.then_some(Some(Need::Terminate)));
            sleep(GRACE / 2).await;
        }
    }

    #[test]
    fn a_cluster_that_turns_busy_is_kept_unless_it_may_be_ending() {
        for (class, status) in [(Class::Throttled, Status::Kept), (Class::OutcomeUnknown, Status::Unconfirmed)] {
            let mut cluster = seen(false);
            fail(&mut cluster, class, "", 1);
            cluster.observe(observation("RUNNING", false), LIFTING);
            assert_eq!(cluster.target.status(), Some(status));
            assert!(!cluster.target.is_open() || need(&cluster) == Some(None));
        }
    }

    #[test]
    fn a_refused_batch_puts_its_clusters_under_suspicion_until_they_are_accepted() {
        let mut cluster = seen(false);
        assert!(!cluster.is_under_suspicion());
        fail(&mut cluster, Class::Denied, "", 10);
        assert!(cluster.is_under_suspicion());
        cluster.record(Need::Terminate, &Ok(()), 1, GRACE);
        assert!(!cluster.is_under_suspicion());
    }

    #[test]
    fn idle_time_counts_from_the_last_step_or_else_from_readiness_and_must_be_known() {
        let options = Options { idle_for: Some(Duration::from_secs(100)), ..LIFTING };
        let at = |second: Option<i64>| second.map(|second| Timestamp::from_second(second).unwrap());
        for (ready, last_ended, is_taken) in [
            (Some(0), None, true),
            (Some(0), Some(900), true),
            (Some(0), Some(901), false),
            (Some(901), None, false),
            (None, None, false),
        ] {
            let mut cluster = Tracked { ready: at(ready), ..seen(false) };
            cluster.observe_work(
                Work { last_ended: at(last_ended), seen: at(Some(1000)).unwrap(), ..Work::default() },
                options,
            );
            assert_eq!(cluster.target.is_open(), is_taken, "{ready:?} {last_ended:?}");
        }
    }
}

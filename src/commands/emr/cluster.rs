//! What is known of one cluster, and what it needs next.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::Options;
use super::api::{Cluster, ENDED_STATES, IDS_PER_CALL};
use super::steps::Work;
use crate::engine::{BatchLimit, CallError, GraceTimer, Stop};
use crate::model::{Evidence, Problem, Target};

/// How long a cluster may go on looking untouched after EMR accepted its termination.
const RESEND_AFTER: Duration = Duration::from_secs(15);
/// Someone may tag a cluster to save it while `--drain` or the quota holds it back, so older tags are read again.
const TAGS_ARE_FRESH: Duration = Duration::from_secs(15);

/// How a cluster's tags compare with the selectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tagging {
    Irrelevant,
    Unread,
    Matched(Instant),
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Unprotect,
    Terminate,
}

pub struct Tracked {
    pub id: String,
    pub target: Target,
    pub created: Option<Timestamp>,
    pub tagging: Tagging,
    /// Unknown until the cluster is described.
    pub protected: Option<bool>,
    /// Whether the latest look showed no active step.
    pub drained: bool,
    steps_denied: bool,
    has_step_pending: bool,
    pub needs_describing: bool,
    pub described: Option<Instant>,
    pub steps_listed: Option<Instant>,
    /// Whether the latest look showed the cluster. Nothing is sent on an older one.
    pub fresh: bool,
    pub seen_at: Instant,
    /// When a write last named it.
    pub sent: Option<Instant>,
    pub narrowing: BatchLimit,
    /// The most ids in a call that names this cluster. It halves when such a call is refused.
    pub batch_limit: usize,
    pub accepted: Option<Instant>,
    /// Whether a termination got no clear reply.
    pub reply_lost: bool,
    pub unprotected: bool,
    still_protected: GraceTimer,
    /// For how long there has been a reason to keep it.
    spared: GraceTimer,
    /// A refusal of this cluster alone, which stands unless the next look shows it ending.
    pub refusal: Option<Box<CallError>>,
    seen: bool,
    ending: bool,
}

impl Tracked {
    pub fn new(id: &str, target: Target) -> Self {
        Self {
            id: id.into(),
            target,
            created: None,
            tagging: Tagging::Irrelevant,
            protected: None,
            drained: false,
            steps_denied: false,
            has_step_pending: false,
            needs_describing: false,
            described: None,
            steps_listed: None,
            fresh: false,
            seen_at: Instant::now(),
            sent: None,
            narrowing: BatchLimit::default(),
            batch_limit: IDS_PER_CALL,
            accepted: None,
            reply_lost: false,
            unprotected: false,
            still_protected: GraceTimer::default(),
            spared: GraceTimer::default(),
            refusal: None,
            seen: false,
            ending: false,
        }
    }

    pub fn is_ending(&self) -> bool {
        self.ending
    }

    pub fn has_stale_tags(&self) -> bool {
        matches!(self.tagging, Tagging::Matched(at) if at.elapsed() > TAGS_ARE_FRESH)
    }

    /// Whether a call that named it was refused, and none has been accepted since.
    pub fn is_under_suspicion(&self) -> bool {
        let was_refused = self.batch_limit < IDS_PER_CALL || self.refusal.is_some();
        was_refused && self.target.is_open() && !self.ending && self.accepted.is_none()
    }

    pub fn observe(&mut self, cluster: Cluster, options: Options) {
        let ended = ENDED_STATES.contains(&&*cluster.state);
        // A cluster never comes back, so a live state after TERMINATING is a stale read.
        if self.ending && !ended {
            return;
        }
        (self.seen, self.fresh, self.created) = (true, true, cluster.created);
        self.ending = cluster.is_ending();
        if let Some(detail) = &cluster.detail {
            (self.protected, self.needs_describing) = (Some(detail.protected), false);
        }
        self.target.saw(&cluster.state);
        if cluster.state == "TERMINATED_WITH_ERRORS" {
            let reason = [&cluster.reason_code, &cluster.reason].into_iter().flatten().cloned().collect::<Vec<_>>();
            self.target.warn("TerminatedWithErrors", format!("The cluster ended with errors: {}", reason.join(": ")));
        }
        self.target.edit(|row| row.evidence = Evidence::Cluster { name: cluster.name, reason: cluster.reason_code });
        if self.ending {
            self.target.saw_effect();
            self.target.waiting_for(None);
        }
        if ended {
            self.target.confirm();
        } else if let Some(reason) = self.reason_to_keep(&cluster.state, options) {
            self.spare(reason);
        } else if !self.has_step_pending {
            self.spared = GraceTimer::default();
        }
    }

    fn spare(&mut self, reason: String) {
        // After a lost reply this may be a stale read of a cluster that is ending, so it has to last.
        if !self.reply_lost || self.spared.extend() >= RESEND_AFTER {
            self.target.keep(reason);
        }
    }

    /// Whether its steps decide what happens to a cluster that was just seen like this.
    pub fn needs_steps(&self, seen: &Cluster, options: Options) -> bool {
        let is_undecided = seen.state == "WAITING" && self.accepted.is_none() && !self.steps_denied;
        !seen.is_ending() && (options.drain || is_undecided)
    }

    pub fn observe_work(&mut self, work: Work, options: Options) {
        let count = work.active_steps;
        (self.drained, self.has_step_pending) = (count == 0, count > 0 && options.only_idle);
        if options.drain {
            let steps = if count == 1 { "1 step".into() } else { format!("{count} steps") };
            self.target.waiting_for((count > 0).then(|| format!("{steps} to finish")));
        } else if count > 0 && self.target.is_open() {
            self.spare("busy (a step is pending); --include-busy or --drain would take it".into());
        }
    }

    pub fn note_steps_denied(&mut self, stop: &Stop) {
        self.steps_denied = true;
        let message =
            format!("It counts as idle by its state alone, which lags a new step. {}", stop.problem().message);
        self.target.warn("StepsNotListed", message);
    }

    fn reason_to_keep(&self, state: &str, options: Options) -> Option<String> {
        if self.ending || self.accepted.is_some() {
            None
        } else if self.tagging == Tagging::Changed {
            Some("its tags no longer match the selectors".into())
        } else {
            (options.only_idle && state != "WAITING")
                .then(|| format!("busy ({state}); --include-busy or --drain would take it"))
        }
    }

    /// Takes in whether a description's tags match. One that never did was no target, and leaves the report.
    pub fn observe_tags(&mut self, matches: bool, at: Instant) {
        match (self.tagging, matches) {
            (Tagging::Unread, false) => self.target.withdraw(),
            (_, false) => self.tagging = Tagging::Changed,
            (_, true) => self.tagging = Tagging::Matched(at),
        }
    }

    /// EMR does not know the id. That is what a wrong region looks like, and never proof of termination.
    pub fn observe_unknown(&self, region: &str, options: Options) {
        if self.tagging == Tagging::Unread {
            return self.target.withdraw();
        }
        if self.seen {
            return;
        }
        let message = format!("EMR has no cluster {} in {region} for this account.", self.id);
        if options.missing_ok {
            self.target.warn("NotFound", message);
            self.target.confirm();
        } else {
            let hint = "Check the id, --region and --profile. EMR forgets a cluster two months after its end; \
                        --missing-ok accepts that.";
            self.target.fail(Problem::failed("NotFound", message, hint));
        }
    }

    pub fn plan(&self) {
        if self.protected == Some(true) && !self.ending {
            self.target.note_protection_will_be_lifted();
        }
        self.target.plan();
    }

    /// The write that the cluster needs now, if any.
    pub fn need(&mut self, options: Options, grace: Duration) -> Result<Option<Need>, Stop> {
        let just_sent = self.accepted.is_some_and(|at| at.elapsed() < RESEND_AFTER);
        if self.ending || just_sent || !self.fresh || self.needs_describing || self.spared.has_begun() {
            return Ok(None);
        }
        let protected = self.protected == Some(true);
        if protected && !options.disable_protection {
            self.target.set_changed(Some(false));
            let hint = "Pass --disable-protection to lift the protection and terminate it.";
            return Err(Problem::failed("TerminationProtected", "The cluster has termination protection.", hint).into());
        }
        if let Some(refusal) = self.refusal.take() {
            // Protection may stay in force for a moment after this run, or anyone, has lifted it.
            let lifting = (protected && !self.unprotected) || self.still_protected.extend() < grace;
            if self.accepted.is_some() {
                // The first request stands, whatever became of its repetition.
                self.accepted = Some(Instant::now());
                return Ok(None);
            }
            if !(lifting && is_about_protection(&refusal)) {
                self.target.set_changed(self.target.changed().or((!self.reply_lost).then_some(false)));
                return Err(refusal.into());
            }
        }
        if options.must_be_idle() && !self.drained && !self.steps_denied {
            return Ok(None);
        }
        Ok(Some(if protected && !self.unprotected { Need::Unprotect } else { Need::Terminate }))
    }
}

pub fn is_about_protection(error: &CallError) -> bool {
    error.message.contains("termination protected")
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::commands::emr::api::Detail;
    use crate::engine::Class;
    use crate::model::{RunState, Status};

    const GRACE: Duration = Duration::from_secs(4);
    const LIFTING: Options = Options { disable_protection: true, missing_ok: false, drain: false, only_idle: true };

    fn observation(state: &str, protected: bool) -> Cluster {
        Cluster { state: state.into(), detail: Some(Detail { protected, ..Detail::default() }), ..Cluster::default() }
    }

    fn seen(protected: bool) -> Tracked {
        let mut cluster = Tracked::new("j-1", RunState::silent(false).add("emr:cluster", "j-1", "region", "terminate"));
        cluster.observe(observation("WAITING", protected), LIFTING);
        cluster.observe_work(Work::default(), LIFTING);
        cluster
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_for_protection_that_has_been_lifted_stands_only_after_the_grace() {
        let mut cluster = seen(true);
        assert_eq!(cluster.need(LIFTING, GRACE).unwrap(), Some(Need::Unprotect));
        cluster.unprotected = true;
        for is_retried in [true, true, false] {
            cluster.refusal =
                Some(CallError::new(Class::Refused, "ValidationException", "it is termination protected"));
            assert_eq!(cluster.need(LIFTING, GRACE).ok(), is_retried.then_some(Some(Need::Terminate)));
            sleep(GRACE / 2).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_accepted_termination_is_repeated_late_and_never_fails() {
        let mut cluster = seen(false);
        cluster.accepted = Some(Instant::now());
        assert_eq!(cluster.need(LIFTING, GRACE).unwrap(), None);
        sleep(RESEND_AFTER).await;
        assert_eq!(cluster.need(LIFTING, GRACE).unwrap(), Some(Need::Terminate));
        cluster.refusal = Some(CallError::new(Class::Refused, "ValidationException", ""));
        assert_eq!(cluster.need(LIFTING, GRACE).unwrap(), None);
    }

    #[test]
    fn a_cluster_that_turns_busy_is_kept_unless_it_may_be_ending() {
        for (reply_lost, status) in [(false, Status::Kept), (true, Status::Unconfirmed)] {
            let mut cluster = Tracked { reply_lost, ..seen(false) };
            cluster.observe(observation("RUNNING", false), LIFTING);
            assert_eq!(cluster.target.status(), Some(status));
            assert!(!cluster.target.is_open() || cluster.need(LIFTING, GRACE).unwrap().is_none());
        }
    }

    #[test]
    fn any_other_refusal_stands_at_once() {
        let mut cluster = Tracked { refusal: Some(CallError::new(Class::Denied, "AccessDenied", "")), ..seen(false) };
        assert!(cluster.is_under_suspicion());
        assert!(cluster.need(LIFTING, GRACE).unwrap_err().is_denial());
    }

    #[test]
    fn a_refused_batch_puts_its_clusters_under_suspicion_until_they_are_accepted() {
        let mut cluster = seen(false);
        assert!(!cluster.is_under_suspicion());
        cluster.batch_limit = 1;
        assert!(cluster.is_under_suspicion());
        cluster.accepted = Some(Instant::now());
        assert!(!cluster.is_under_suspicion());
    }
}

//! The goal: every cluster of one region has ended.

use std::time::Duration;

use tokio::time::Instant;

use super::api::{CLUSTER, Cluster, Emr, SET_TERMINATION_PROTECTION, TERMINATE_JOB_FLOWS};
use super::cluster::{Need, Tracked};
use super::survey::{Observation, Survey};
use super::{Options, Request, select};
use crate::engine::{Batch, Batches, CallError, Goal, Mode, Next, Part, Run, Stop, Verdict, WriteState};
use crate::model::{Code, MAY_BE_BUSY, Problem, WORK_WILL_BE_WAITED_FOR, not_in_plan};
use crate::select::Selectors;

/// For a cluster that must be idle, this long may pass from its sighting to the decision, and again until its call is
/// in line.
const LOOK_IS_FRESH: Duration = Duration::from_secs(1);

/// Calls that wait their turn under the quota are sent for this long before the next look.
const LONGEST_WITHOUT_LOOK: Duration = Duration::from_secs(10);

pub struct Termination<'a> {
    run: &'a Run,
    emr: &'a dyn Emr,
    part: Part,
    options: Options,
    /// True under `--drain`, also in a run that only reads.
    would_drain: bool,
    selectors: Option<&'a Selectors>,
    clusters: Vec<Tracked>,
    survey: Survey<'a>,
    /// The latest denial, which holds for at least one cluster of its call.
    denial: Option<CallError>,
}

/// Its members are positions in the list of clusters.
type Call = Batch<Need, usize>;

impl<'a> Termination<'a> {
    pub fn new(run: &'a Run, emr: &'a dyn Emr, part: Part, request: &'a Request, mut clusters: Vec<Tracked>) -> Self {
        let options = Options { drain: request.options.drain && run.mode == Mode::Apply, ..request.options };
        let selectors = request.targets.selectors();
        // Only a description shows which kinds of work a cluster can have.
        for cluster in clusters.iter_mut().filter(|_| options.must_be_idle() && run.mode != Mode::WaitOnly) {
            cluster.needs_describing |= cluster.has_sessions().is_none();
        }
        Self {
            run,
            emr,
            part,
            options,
            would_drain: request.options.drain,
            selectors,
            clusters,
            survey: Survey::new(run, emr, options),
            denial: None,
        }
    }

    pub async fn finish(mut self) -> Vec<Tracked> {
        let run = self.run;
        let outcome = run.converge(&mut self).await;
        let may_be_denied = self.clusters.iter().any(Tracked::is_under_suspicion);
        if let (Err(Stop::Deadline), Some(denial), true) = (&outcome, &self.denial, may_be_denied) {
            run.state.fail(denial.problem());
        }
        for cluster in self.clusters.iter().filter(|cluster| cluster.target.is_open()) {
            match &outcome {
                Ok(())
                    if cluster.is_ending() || (cluster.is_fresh() && (cluster.drained || !self.options.only_idle)) =>
                {
                    self.plan(cluster)
                }
                Ok(()) => {}
                Err(stop) => run.give_up(&cluster.target, stop),
            }
        }
        self.clusters
    }

    /// Notes which flag a saved plan will need.
    fn plan(&self, cluster: &Tracked) {
        if !cluster.is_ending() && self.would_drain {
            cluster.target.note(WORK_WILL_BE_WAITED_FOR);
        } else if !cluster.is_ending() && self.selectors.is_some() && cluster.outside_yarn().is_some() {
            cluster.target.note(MAY_BE_BUSY);
        }
        cluster.target.plan();
    }

    /// True for a named cluster whose plan was agreed to while it was idle.
    fn has_turned_busy(&self, index: usize, seen: &Cluster) -> bool {
        let was_idle = self.part.item(CLUSTER, &seen.id).is_some_and(|item| item.state.as_deref() == Some("WAITING"));
        let is_untouched = !self.clusters[index].was_told_to_end() && !self.clusters[index].is_ending();
        was_idle
            && seen.state == "RUNNING"
            && is_untouched
            && self.selectors.is_none()
            && self.run.mode != Mode::WaitOnly
    }

    fn record(&mut self, observation: Observation) {
        match observation {
            Observation::Cluster(index, cluster, at) => {
                if let Some(matches) =
                    self.selectors.and_then(|selectors| select::matches(self.run, selectors, &cluster))
                {
                    self.clusters[index].observe_match(matches, at);
                }
                let has_turned_busy = self.has_turned_busy(index, &cluster);
                self.clusters[index].observe(cluster, self.options);
                if has_turned_busy {
                    let message = "It was WAITING when the plan was made, and runs a step now, so it was left alone.";
                    self.clusters[index].target.fail(Problem { message: message.into(), ..not_in_plan() });
                }
                self.clusters[index].seen_at = at;
            }
            Observation::Unknown(index) => self.clusters[index].observe_unknown(&self.run.region, self.options),
            Observation::Stopped(index, stop) => self.run.give_up(&self.clusters[index].target, &stop),
            Observation::Work(index, work, at) => {
                self.clusters[index].observe_work(work, self.options);
                self.clusters[index].seen_at = at;
            }
        }
    }

    /// Returns when to look again.
    async fn send(&mut self, Batch { key: need, members, permit }: &Call) -> Result<Next, Stop> {
        let ids: Vec<_> = members.iter().map(|&index| self.clusters[index].id.clone()).collect();
        let outcome = match need {
            Need::Unprotect => {
                self.run.write(&SET_TERMINATION_PROTECTION, permit, || self.emr.unprotect(permit, &ids)).await
            }
            Need::Terminate => self.run.write(&TERMINATE_JOB_FLOWS, permit, || self.emr.terminate(permit, &ids)).await,
        };
        if let Some(denial) = outcome.as_ref().err().filter(|stop| stop.is_denial()).and_then(Stop::error)
            && self.denial.replace(denial.clone()).is_none()
            && ids.len() > 1
        {
            let message = format!("{}; so each cluster of that call is tried alone.", denial.problem().message);
            self.run.state.warn(Code::BatchDenied, message);
        }
        let mut next = Next::AfterPause;
        for &index in members {
            next = next.min(self.clusters[index].record(*need, &outcome, ids.len(), self.run.grace));
        }
        match outcome {
            Ok(()) => self
                .clusters
                .iter_mut()
                .flat_map(|cluster| [&mut cluster.lift, &mut cluster.termination])
                .for_each(WriteState::widen),
            Err(stop) if stop.refusal().is_none() => return Err(stop),
            Err(_) => {}
        }
        Ok(next)
    }
}

impl Goal for Termination<'_> {
    type Seen = Vec<Observation>;
    type Step = Vec<Call>;

    async fn look(&mut self) -> Result<Self::Seen, Stop> {
        self.clusters.iter_mut().for_each(Tracked::age);
        self.survey.look(&mut self.clusters, self.options).await
    }

    fn judge(&mut self, seen: Self::Seen) -> Result<Verdict<Self::Step>, Stop> {
        for observation in seen {
            self.record(observation);
        }
        let needs_fresh_look = self.options.must_be_idle() && self.run.mode == Mode::Apply;
        let mut batches = Batches::default();
        for (index, cluster) in self.clusters.iter_mut().enumerate() {
            if !cluster.target.is_open() || self.run.mode == Mode::WaitOnly {
                continue;
            }
            match cluster.need(self.options) {
                Ok(Some((Need::Terminate, _))) if needs_fresh_look && cluster.seen_at.elapsed() > LOOK_IS_FRESH => {
                    cluster.needs_describing = true;
                }
                Ok(Some(_)) if cluster.has_stale_tags() && !self.run.looks_once() => {
                    // First in line for both reads, so that the next look has them side by side.
                    cluster.needs_describing = true;
                    cluster.described = None;
                    cluster.steps_listed = None;
                }
                Ok(Some((need, limit))) => match self.part.permit(&cluster.target, cluster.created) {
                    Ok(permit) => batches.add(need, limit, index, permit),
                    Err(problem) => cluster.target.fail(problem),
                },
                Ok(None) => {}
                Err(stop) => self.run.give_up(&cluster.target, &stop),
            }
        }
        let mut batches = batches.into_vec();
        // Not every batch may get its turn before the next look.
        batches.sort_by_key(|batch| {
            let sent = batch.members.iter().map(|&index| self.clusters[index].sent).min();
            (sent, batch.key, std::cmp::Reverse(batch.members.len()))
        });
        Ok(if !batches.is_empty() {
            Verdict::Act(batches)
        } else if self.clusters.iter().any(|cluster| cluster.target.is_open()) {
            Verdict::Wait
        } else {
            Verdict::Done
        })
    }

    async fn act(&mut self, batches: Self::Step) -> Result<Next, Stop> {
        let mut next = Next::AfterPause;
        let mut passing = None;
        let looked = Instant::now();
        for &index in batches.iter().skip(1).flat_map(|batch| &batch.members) {
            self.clusters[index].target.waiting_for(Some("its turn under EMR's quota".into()));
        }
        let limit = if self.options.must_be_idle() { LOOK_IS_FRESH } else { LONGEST_WITHOUT_LOOK };
        for batch in batches.iter().take_while(|_| looked.elapsed() < limit) {
            match self.send(batch).await {
                Ok(then) => next = next.min(then),
                Err(stop @ Stop::Call(_)) => passing = Some(stop),
                Err(stop) => return Err(stop),
            }
        }
        passing.map_or(Ok(next), Err)
    }
}

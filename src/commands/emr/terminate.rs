//! The goal: every cluster of one region has ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::api::{Emr, SET_TERMINATION_PROTECTION, TERMINATE_JOB_FLOWS};
use super::cluster::{Need, Tracked, is_about_protection};
use super::survey::{Observation, Survey};
use super::{Choice, Options, Request, Selectors};
use crate::engine::{CallError, Class, Goal, Mode, Next, Run, Stop, Verdict};

/// For a cluster that must be idle, this long may pass from its sighting to the decision, and again until its call is
/// in line.
const LOOK_IS_FRESH: Duration = Duration::from_secs(1);

/// Calls that wait their turn under the quota are sent for this long before the next look.
const LONGEST_WITHOUT_LOOK: Duration = Duration::from_secs(10);

pub struct Termination<'a> {
    run: &'a Run,
    emr: &'a dyn Emr,
    region: &'a str,
    options: Options,
    /// If they go by tags.
    selectors: Option<&'a Selectors>,
    clusters: Vec<Tracked>,
    survey: Survey<'a>,
    /// The latest denial, which holds for at least one cluster of its call.
    denial: Option<CallError>,
}

pub struct Batch {
    need: Need,
    members: Vec<usize>,
}

impl<'a> Termination<'a> {
    pub fn new(
        run: &'a Run,
        emr: &'a dyn Emr,
        region: &'a str,
        request: &'a Request,
        mut clusters: Vec<Tracked>,
    ) -> Self {
        let options = Options { drain: request.options.drain && run.mode == Mode::Apply, ..request.options };
        let selectors = match &request.choice {
            Choice::Matching(selectors) if selectors.need_tags() => Some(selectors),
            _ => None,
        };
        // Draining can take hours, and protection should not be found only after that.
        clusters
            .iter_mut()
            .for_each(|cluster| cluster.needs_describing |= options.drain && cluster.protected.is_none());
        Self { run, emr, region, options, selectors, clusters, survey: Survey::new(run, emr), denial: None }
    }

    pub async fn finish(mut self) {
        let run = self.run;
        let outcome = run.converge(&mut self).await;
        let may_be_denied = self.clusters.iter().any(Tracked::is_under_suspicion);
        if let (Err(Stop::Deadline), Some(denial), true) = (&outcome, &self.denial, may_be_denied) {
            run.state.fail(denial.problem());
        }
        for cluster in self.clusters.iter().filter(|cluster| cluster.target.is_open()) {
            match &outcome {
                Ok(()) if cluster.fresh || cluster.is_ending() => cluster.plan(),
                Ok(()) => {}
                Err(stop) => run.give_up(&cluster.target, stop),
            }
        }
    }

    fn record(&mut self, observation: Observation) {
        match observation {
            Observation::Cluster(index, cluster, at) => {
                if let Some(matches) = self.selectors.and_then(|selectors| selectors.matches_tags(&cluster)) {
                    self.clusters[index].observe_tags(matches, at);
                }
                self.clusters[index].observe(cluster, self.options);
                self.clusters[index].seen_at = at;
            }
            Observation::Unknown(index) => self.clusters[index].observe_unknown(self.region, self.options),
            Observation::Stopped(index, stop) => self.run.give_up(&self.clusters[index].target, &stop),
            Observation::Work(index, work, at) => {
                self.clusters[index].observe_work(work, self.options);
                self.clusters[index].seen_at = at;
            }
            Observation::StepsDenied(index, stop) => self.clusters[index].note_steps_denied(&stop),
        }
    }

    async fn send(&mut self, batch: &Batch) -> Result<(), Stop> {
        let members = || batch.members.iter().map(|&index| &self.clusters[index]);
        let ids: Vec<_> = members().map(|cluster| cluster.id.clone()).collect();
        let targets: Vec<_> = members().map(|cluster| &cluster.target).collect();
        let outcome = match batch.need {
            Need::Unprotect => self.run.write(&SET_TERMINATION_PROTECTION, &targets, || self.emr.unprotect(&ids)).await,
            Need::Terminate => self.run.write(&TERMINATE_JOB_FLOWS, &targets, || self.emr.terminate(&ids)).await,
        };
        let may_have_applied = outcome.as_ref().err().is_none_or(Stop::may_have_applied);
        if let Some(denial) = outcome.as_ref().err().filter(|stop| stop.is_denial()).and_then(Stop::error)
            && self.denial.replace(denial.clone()).is_none()
            && ids.len() > 1
        {
            let message = format!("{}; so each cluster of that call is tried alone.", denial.problem().message);
            self.run.state.warn("BatchDenied", message);
        }
        for &index in &batch.members {
            let cluster = &mut self.clusters[index];
            cluster.target.waiting_for(None);
            cluster.sent = Some(Instant::now());
            match (&outcome, batch.need) {
                (Ok(()), Need::Unprotect) => cluster.unprotected = true,
                (Ok(()), Need::Terminate) => cluster.accepted = Some(Instant::now()),
                (Err(Stop::Call(error)), _) if error.may_have_applied() => {
                    cluster.narrowing.note_failure(ids.len(), self.run.grace)
                }
                (Err(stop), _) => stop.refusal().into_iter().for_each(|error| note_refusal(cluster, error, ids.len())),
            }
            if batch.need == Need::Terminate {
                cluster.reply_lost |= may_have_applied && outcome.is_err();
                // A refused call may have ended some of its clusters all the same.
                if ids.len() > 1
                    && outcome
                        .as_ref()
                        .is_err_and(|stop| stop.refusal().is_some_and(|error| error.class == Class::Refused))
                {
                    cluster.target.set_changed(cluster.target.changed().filter(|changed| *changed));
                }
            } else if may_have_applied {
                cluster.target.warn("ProtectionLifted", "Its termination protection is lifted, and is not put back.");
            }
        }
        if outcome.is_ok() {
            self.clusters.iter_mut().for_each(|cluster| cluster.narrowing.widen());
        }
        outcome
    }
}

/// No refusal names the cluster that caused it, so a refused batch is looked at again and split.
fn note_refusal(cluster: &mut Tracked, error: &CallError, batch_size: usize) {
    cluster.needs_describing |= is_about_protection(error);
    if batch_size == 1 || error.is_about_credentials() {
        cluster.refusal = Some(Box::new(error.clone()));
    } else {
        cluster.batch_limit = if error.class == Class::Denied { 1 } else { batch_size.div_ceil(2) };
    }
}

impl Goal for Termination<'_> {
    type Seen = Vec<Observation>;
    type Step = Vec<Batch>;

    async fn look(&mut self) -> Result<Self::Seen, Stop> {
        self.clusters.iter_mut().for_each(|cluster| (cluster.fresh, cluster.drained) = (false, false));
        self.survey.look(&mut self.clusters, self.options).await
    }

    fn judge(&mut self, seen: Self::Seen) -> Result<Verdict<Self::Step>, Stop> {
        seen.into_iter().for_each(|observation| self.record(observation));
        let needs_fresh_look = self.options.must_be_idle() && self.run.mode == Mode::Apply;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, cluster) in self.clusters.iter_mut().enumerate() {
            if !cluster.target.is_open() || self.run.mode == Mode::WaitOnly {
                continue;
            }
            match cluster.need(self.options, self.run.grace) {
                Ok(Some(Need::Terminate)) if needs_fresh_look && cluster.seen_at.elapsed() > LOOK_IS_FRESH => {
                    cluster.needs_describing = true;
                }
                Ok(Some(_)) if cluster.has_stale_tags() && !self.run.looks_once() => {
                    // First in line for both reads, so that the next look has them side by side.
                    (cluster.needs_describing, cluster.described, cluster.steps_listed) = (true, None, None);
                }
                Ok(Some(need)) => {
                    let limit = cluster.narrowing.apply(cluster.batch_limit);
                    groups.entry((need, Reverse(limit))).or_default().push(index);
                }
                Ok(None) => {}
                Err(stop) => self.run.give_up(&cluster.target, &stop),
            }
        }
        let mut batches = Vec::new();
        for ((need, Reverse(limit)), members) in groups {
            batches.extend(members.chunks(limit).map(|members| Batch { need, members: members.into() }));
        }
        // Not every batch may get its turn before the next look.
        batches.sort_by_key(|batch| batch.members.iter().map(|&index| self.clusters[index].sent).min());
        Ok(if !batches.is_empty() {
            Verdict::Act(batches)
        } else if self.clusters.iter().any(|cluster| cluster.target.is_open()) {
            Verdict::Wait
        } else {
            Verdict::Done
        })
    }

    async fn act(&mut self, batches: Self::Step) -> Result<Next, Stop> {
        let (mut next, mut passing) = (Next::AfterPause, None);
        let looked = Instant::now();
        for &index in batches.iter().skip(1).flat_map(|batch| &batch.members) {
            self.clusters[index].target.waiting_for(Some("its turn under EMR's quota".into()));
        }
        let limit = if self.options.must_be_idle() { LOOK_IS_FRESH } else { LONGEST_WITHOUT_LOOK };
        for batch in batches.iter().take_while(|_| looked.elapsed() < limit) {
            match self.send(batch).await {
                Ok(()) => next = Next::Now,
                Err(stop) => match stop.refusal() {
                    Some(error)
                        if is_about_protection(error)
                            && (batch.members.len() == 1 || self.clusters[batch.members[0]].unprotected) => {}
                    Some(_) => next = Next::Now,
                    None if stop.error().is_some() => passing = Some(stop),
                    None => return Err(stop),
                },
            }
        }
        passing.map_or(Ok(next), Err)
    }
}

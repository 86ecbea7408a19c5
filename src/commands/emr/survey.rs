//! Looks at many clusters for as little of EMR's quotas as it can.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, sleep, timeout};

use super::api::{ACTIVE_STATES, Cluster, Described, ENDED_STATES, Emr, LIST_CLUSTERS, ListFilter};
use super::cluster::Tracked;
use super::work::{Work, WorkReader};
use super::{Options, select};
use crate::engine::{Mode, Run, Stop};

/// One look makes no more single-cluster calls than a full bucket holds, so that they hold up nothing else.
const SINGLE_CALLS_PER_LOOK: usize = 10;
/// ListClusters refills half as fast as DescribeCluster.
const DESCRIBES_PER_PAGE: usize = 2;
/// Up to this many clusters are simply described, which also shows their protection.
const FEW: usize = 3;
/// Where a cluster must be idle, a look ends this soon after its first answer, lest that answer grow old.
const HURRY: Duration = Duration::from_millis(500);

const REST_AFTER_FAILING: Duration = Duration::from_secs(60);
const REST_AFTER_OVERLONG: Duration = Duration::from_secs(24 * 3600);

/// What one look showed, by position in the list of clusters.
pub enum Observation {
    Cluster(usize, Cluster, Instant),
    Unknown(usize),
    Work(usize, Work, Instant),
    Stopped(usize, Stop),
}

pub struct Survey<'a> {
    run: &'a Run,
    emr: &'a dyn Emr,
    /// Listing pays only for more clusters than this.
    break_even: usize,
    /// The listings that have proved too long to pay, or that keep failing, each with when to try it again.
    resting: BTreeMap<&'static [&'static str], Instant>,
    work: WorkReader<'a>,
    /// How many looks in a row have ended before the first in line had answered.
    polls_missed: Cell<u32>,
}

impl<'a> Survey<'a> {
    pub fn new(run: &'a Run, emr: &'a dyn Emr, options: Options) -> Self {
        // A dry run must see each cluster's protection, which only DescribeCluster shows.
        Self {
            run,
            emr,
            break_even: if run.mode == Mode::DryRun { usize::MAX } else { FEW },
            resting: BTreeMap::new(),
            work: WorkReader::new(run, emr, options),
            polls_missed: Cell::default(),
        }
    }

    pub async fn look(&mut self, clusters: &mut [Tracked], options: Options) -> Result<Vec<Observation>, Stop> {
        let open = || clusters.iter().enumerate().filter(|(_, cluster)| cluster.target.is_open());
        let mut unseen: BTreeMap<_, _> = open()
            .filter(|(_, cluster)| !cluster.needs_describing || cluster.is_ending())
            .map(|(index, cluster)| (cluster.id.as_str(), index))
            .collect();
        let created: Option<Vec<_>> = unseen.values().map(|&index| clusters[index].created).collect();
        let window = created.and_then(|times| times.iter().min().copied().zip(times.iter().max().copied()));
        let mut observations = Vec::new();
        let filters: &[&[&str]] = if window.is_some() { &[&[]] } else { &[ACTIVE_STATES, ENDED_STATES] };
        for states in filters {
            if unseen.len() > self.break_even && self.resting.get(states).is_none_or(|until| Instant::now() >= *until) {
                self.list(ListFilter { states, created_between: window }, &mut unseen, &mut observations).await?;
            }
        }

        // Absence from a listing proves nothing, so a cluster that no listing showed is described.
        let mut to_describe: Vec<_> = open()
            .filter(|(_, cluster)| {
                unseen.contains_key(&*cluster.id) || (cluster.needs_describing && !cluster.is_ending())
            })
            .map(|(index, _)| index)
            .collect();
        to_describe.sort_by_key(|&index| clusters[index].described);
        let describe = async |index: usize| match select::describe(self.run, self.emr, &clusters[index].id).await {
            Ok(Described::Cluster(cluster)) => Some(Observation::Cluster(index, *cluster, Instant::now())),
            Ok(Described::NoSuchCluster) => Some(Observation::Unknown(index)),
            Ok(Described::Unanswered) => None,
            Err(stop) => Some(Observation::Stopped(index, stop)),
        };
        for (index, observation) in self.read_each(to_describe, options.only_idle, describe).await {
            clusters[index].described = Some(Instant::now());
            observations.extend(observation);
        }
        if options.must_be_idle() && self.run.mode != Mode::WaitOnly {
            self.read_work(clusters, options, &mut observations).await;
        }
        Ok(observations)
    }

    /// Reads as many of `in_line` as one look may. Those that it does not get to are first in line for the next.
    async fn read_each(
        &self,
        in_line: Vec<usize>,
        hurried: bool,
        read: impl AsyncFn(usize) -> Option<Observation>,
    ) -> Vec<(usize, Option<Observation>)> {
        let most = if self.run.looks_once() { usize::MAX } else { SINGLE_CALLS_PER_LOOK };
        let first = in_line.first().copied();
        let read = async |index| (index, read(index).await);
        let mut reads = futures::stream::iter(in_line).take(most).map(read).buffer_unordered(SINGLE_CALLS_PER_LOOK);
        if !hurried || self.run.looks_once() {
            return reads.collect().await;
        }
        let mut done = Vec::from_iter(reads.next().await);
        let lacks_first =
            |done: &[(usize, _)]| first.is_some_and(|first| done.iter().all(|(index, _)| *index != first));
        // On every other poll, wait for the slowest cluster's reply, so that it is not starved.
        let polls_missed = self.polls_missed.get();
        if polls_missed % 2 == 1 {
            let until_first = async {
                while lacks_first(&done) {
                    done.extend(reads.next().await);
                }
            };
            drop(timeout(HURRY * (4 << (polls_missed / 2).min(4)), until_first).await);
        }
        done.extend(reads.take_until(sleep(HURRY)).collect::<Vec<_>>().await);
        self.polls_missed.set(if lacks_first(&done) { polls_missed + 1 } else { 0 });
        done
    }

    /// Pages until every cluster is found, or until describing the rest would have been cheaper.
    async fn list(
        &mut self,
        filter: ListFilter,
        unseen: &mut BTreeMap<&str, usize>,
        observations: &mut Vec<Observation>,
    ) -> Result<(), Stop> {
        let wanted = unseen.len();
        let mut marker = None;
        for pages in 1..=wanted / DESCRIBES_PER_PAGE {
            let page = match self.run.read_or_skip(&LIST_CLUSTERS, || self.emr.list(filter, marker.clone())).await {
                // A role may be allowed to describe its clusters and not to list them.
                Err(stop) if stop.refusal().is_some() => {
                    self.break_even = usize::MAX;
                    return Ok(());
                }
                page => page?,
            };
            let Some(page) = page else {
                self.resting.insert(filter.states, Instant::now() + REST_AFTER_FAILING);
                return Ok(());
            };
            for cluster in page.items {
                observations.extend(
                    unseen.remove(&*cluster.id).map(|index| Observation::Cluster(index, cluster, Instant::now())),
                );
            }
            marker = page.next;
            if marker.is_none() || unseen.len() <= DESCRIBES_PER_PAGE {
                self.break_even = FEW.max(pages * DESCRIBES_PER_PAGE);
                return Ok(());
            }
        }
        if filter.created_between.is_some() {
            self.break_even = wanted;
        } else {
            self.resting.insert(filter.states, Instant::now() + REST_AFTER_OVERLONG);
        }
        Ok(())
    }

    async fn read_work(&mut self, clusters: &mut [Tracked], options: Options, observations: &mut Vec<Observation>) {
        let mut has_sessions = BTreeMap::new();
        for observation in observations.iter() {
            if let Observation::Cluster(index, seen, _) = observation
                && clusters[*index].needs_work(seen, options)
            {
                let known = seen.detail.as_ref().map(|detail| detail.has_sessions).or(clusters[*index].has_sessions());
                has_sessions.extend(known.map(|known| (*index, known)));
            }
        }
        let mut live: Vec<_> = has_sessions.keys().copied().collect();
        if live.is_empty() {
            return;
        }
        let open = clusters.iter().filter(|cluster| cluster.target.is_open() && !cluster.is_ending());
        if let Err(stop) = self.work.refresh(open.map(|cluster| (cluster.id.clone(), cluster.created))).await {
            return observations.extend(live.into_iter().map(|index| Observation::Stopped(index, stop.clone())));
        }
        live.sort_by_key(|&index| clusters[index].steps_listed);
        // Older steps that the plan has read would only delay the write, while a new one may come.
        let reach = |index: usize| options.idle_for.filter(|_| clusters[index].needs_history);
        let count =
            async |index: usize| match self.work.read(&clusters[index].id, has_sessions[&index], reach(index)).await {
                Ok(work) => work.map(|work| Observation::Work(index, work, Instant::now())),
                Err(stop) => Some(Observation::Stopped(index, stop)),
            };
        for (index, observation) in self.read_each(live, true, count).await {
            clusters[index].steps_listed = Some(Instant::now());
            observations.extend(observation);
        }
    }
}

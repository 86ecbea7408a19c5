//! Whether a cluster has work. `WAITING` says only that no step runs, and lags a new one by some seconds.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::api::{
    Activity, Emr, GET_METRIC_DATA, LIST_NOTEBOOK_EXECUTIONS, LIST_SESSIONS, LIST_STEPS, NotebookRun, Sample, Window,
};
use super::metrics::CLUSTERS_PER_CALL;
use super::request::Options;
use crate::engine::{Lag, Run, Stop};
use crate::model::text::counted;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const NOTEBOOK_RUNS_ARE_FRESH: Duration = Duration::from_secs(4);
/// EMR sends one sample every five minutes, and CloudWatch bills each reading.
const SAMPLES_ARE_FRESH: Duration = MINUTE;
/// Stands in for the age of a cluster that has not been seen yet.
const LONGEST_LIFE: Duration = Duration::from_secs(3650 * 24 * 3600);

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub steps: usize,
    pub sessions: usize,
    pub notebook_runs: usize,
    pub has_yarn_application: bool,
    pub last_ended: Option<Timestamp>,
    /// By AWS's clock.
    pub seen: Timestamp,
}

impl Work {
    /// What is unfinished, such as "2 steps and 1 session".
    pub fn unfinished(&self) -> Option<String> {
        let counts = [
            (self.steps, "step", "steps"),
            (self.sessions, "session", "sessions"),
            (self.notebook_runs, "notebook run", "notebook runs"),
        ];
        let some = counts.into_iter().filter(|(count, ..)| *count > 0);
        let mut parts: Vec<_> = some.map(|(count, one, many)| counted(count, one, many)).collect();
        parts.extend(self.has_yarn_application.then(|| "a YARN application".into()));
        (!parts.is_empty()).then(|| parts.join(" and "))
    }

    /// Notes when the finished ones ended, and counts the rest.
    fn take_in<'a>(&mut self, activities: impl IntoIterator<Item = &'a Activity>) -> usize {
        let mut unfinished = 0;
        for activity in activities {
            unfinished += usize::from(activity.is_active);
            self.last_ended = self.last_ended.max(activity.ended);
        }
        unfinished
    }

    fn take_in_samples(&mut self, samples: &[Sample], window: Window) {
        let mut latest = BTreeMap::new();
        for sample in samples {
            let value = (sample.at, sample.is_busy);
            latest.entry(sample.metric).and_modify(|known| *known = value.max(*known)).or_insert(value);
            let end = sample.at.checked_add(window.period).ok().filter(|_| sample.is_busy);
            self.last_ended = self.last_ended.max(end.map(|end| end.min(window.end)));
        }
        self.has_yarn_application = latest.values().any(|(_, is_busy)| *is_busy);
    }
}

/// Reads the work of one region's clusters. Notebook runs and samples are read for all of them at once.
pub struct WorkReader<'a> {
    run: &'a Run,
    emr: &'a dyn Emr,
    options: Options,
    /// By cluster, what those two show.
    shared: BTreeMap<String, Work>,
    notebook_runs_read: Option<Instant>,
    /// Every run that started before this is known to have finished.
    finished_before: Option<Timestamp>,
    samples_read: Option<Instant>,
}

impl<'a> WorkReader<'a> {
    pub fn new(run: &'a Run, emr: &'a dyn Emr, options: Options) -> Self {
        Self {
            run,
            emr,
            options,
            shared: BTreeMap::new(),
            notebook_runs_read: None,
            finished_before: None,
            samples_read: None,
        }
    }

    /// To be called just before `read`, with the id and creation time of every cluster whose work may be read.
    pub async fn refresh(&mut self, clusters: impl Iterator<Item = (String, Option<Timestamp>)>) -> Result<(), Stop> {
        let (ids, created): (Vec<_>, Vec<_>) = clusters.unzip();
        let ids = &ids[..];
        let oldest = created.into_iter().min().flatten();
        let is_old = |read: Option<Instant>, limit| read.is_none_or(|at| at.elapsed() > limit);
        if self.options.only_idle && is_old(self.samples_read, SAMPLES_ARE_FRESH) {
            self.read_samples(ids).await?;
            self.samples_read = Some(Instant::now());
        }
        if is_old(self.notebook_runs_read, NOTEBOOK_RUNS_ARE_FRESH) {
            self.read_notebook_runs(ids, oldest).await?;
            self.notebook_runs_read = Some(Instant::now());
        }
        Ok(())
    }

    fn ago(&self, span: Duration) -> Timestamp {
        self.run.clock.now().checked_sub(span).unwrap_or_default().max(Timestamp::UNIX_EPOCH)
    }

    async fn read_samples(&mut self, ids: &[String]) -> Result<(), Stop> {
        let span = self.options.idle_for.unwrap_or_default().saturating_add(HOUR);
        // CloudWatch keeps older samples only in longer periods.
        let period = if span <= 3 * HOUR {
            MINUTE
        } else if span <= 48 * HOUR {
            5 * MINUTE
        } else {
            HOUR
        };
        let window = Window { start: self.ago(span), end: self.ago(Duration::ZERO), period };
        // The end is exclusive, and a sample of this very second counts.
        let asked = Window { end: window.end.checked_add(MINUTE).unwrap_or(window.end), ..window };
        for ids in ids.chunks(CLUSTERS_PER_CALL) {
            let mut samples = self.run.read_all(&GET_METRIC_DATA, |token| self.emr.samples(ids, asked, token)).await?;
            samples.sort_by(|a, b| a.cluster.cmp(&b.cluster));
            for own in samples.chunk_by(|a, b| a.cluster == b.cluster) {
                self.shared.entry(own[0].cluster.clone()).or_default().take_in_samples(own, window);
            }
        }
        Ok(())
    }

    /// With no start EMR lists only 30 days, and a run may be as old as its cluster.
    async fn read_notebook_runs(&mut self, ids: &[String], oldest: Option<Timestamp>) -> Result<(), Stop> {
        let began = oldest.and_then(|time| time.checked_sub(MINUTE).ok()).unwrap_or_else(|| self.ago(LONGEST_LIFE));
        let since = self.finished_before.or(Some(began));
        let only = if let [id] = ids { Some(&**id) } else { None };
        // A later listing reaches back before this one, which may lag.
        let mut finished_before = Some(self.ago(Lag::NewResource.most()));
        let runs =
            self.run.read_all(&LIST_NOTEBOOK_EXECUTIONS, |marker| self.emr.notebook_runs(only, since, marker)).await?;
        for work in self.shared.values_mut() {
            work.notebook_runs = 0;
        }
        // An unfinished run that names no cluster may be on any.
        let may_be_on =
            |(run, id): &(&NotebookRun, &String)| run.cluster.as_ref().map_or(run.activity.is_active, |its| its == *id);
        for (run, id) in runs.iter().flat_map(|run| ids.iter().map(move |id| (run, id))).filter(may_be_on) {
            let work = self.shared.entry(id.clone()).or_default();
            work.notebook_runs += work.take_in([&run.activity]);
            if run.activity.is_active {
                finished_before = finished_before.min(run.started.and_then(|time| time.checked_sub(MINUTE).ok()));
            }
        }
        self.finished_before = finished_before.or(since);
        Ok(())
    }

    /// Nothing if a call keeps failing, and has given way to other clusters. The steps come last, as they change soonest.
    ///
    /// The newest page of steps is enough to go by, unless it is empty. But where steps run side by side an old one may
    /// end last, so with `reach` it reads on until a step shows work within that time.
    pub async fn read(&self, id: &str, has_sessions: bool, reach: Option<Duration>) -> Result<Option<Work>, Stop> {
        let run = self.run;
        let emr = self.emr;
        let mut work = self.shared.get(id).copied().unwrap_or_default();
        if has_sessions {
            let only_active = self.options.idle_for.is_none();
            let mut token = None;
            loop {
                let Some(page) =
                    run.read_or_skip(&LIST_SESSIONS, || emr.sessions(id, only_active, token.clone())).await?
                else {
                    return Ok(None);
                };
                work.sessions += work.take_in(&page.items);
                token = page.next;
                if token.is_none() {
                    break;
                }
            }
        }
        let mut marker = None;
        loop {
            let Some(page) =
                run.read_or_skip(&LIST_STEPS, || emr.steps(id, self.options.drain, marker.clone())).await?
            else {
                return Ok(None);
            };
            work.steps = work.take_in(&page.items);
            work.seen = run.clock.now();
            let is_long_idle = |least| work.last_ended.is_none_or(|ended| run.clock.since(ended) >= least);
            let seems_idle = work.unfinished().is_none() && reach.is_some_and(is_long_idle);
            if page.next.is_none() || !(page.items.is_empty() || seems_idle) {
                return Ok(Some(work));
            }
            marker = page.next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_sample_of_each_metric_decides_and_an_earlier_one_dates_the_last_work() {
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        let window = Window { start: at(0), end: at(60), period: MINUTE };
        for (samples, is_busy, last_ended) in [
            (&[][..], false, None),
            (&[("a", 55, false), ("a", 50, true)], false, Some(51)),
            (&[("a", 50, false), ("a", 55, true)], true, Some(56)),
            (&[("a", 56, false), ("b", 55, true)], true, Some(56)),
            (&[("a", 60, true)], true, Some(60)),
        ] {
            let sample =
                |&(metric, minute, is_busy)| Sample { cluster: String::new(), metric, at: at(minute), is_busy };
            let mut work = Work::default();
            work.take_in_samples(&Vec::from_iter(samples.iter().map(sample)), window);
            assert_eq!((work.has_yarn_application, work.last_ended), (is_busy, last_ended.map(at)), "{samples:?}");
        }
    }
}

//! Choosing clusters by name, tag and age.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use super::api::{ACTIVE_STATES, Cluster, DESCRIBE_CLUSTER, Emr, LIST_CLUSTERS, ListFilter};
use crate::engine::{Run, Stop, WallClock};
use crate::model::Glob;

#[derive(Debug, Default)]
pub struct Selectors {
    pub names: Vec<Glob>,
    pub tags: Vec<(String, String)>,
    pub excluded_tags: Vec<(String, Option<String>)>,
    pub older_than: Option<Duration>,
    pub max_targets: usize,
}

/// What a search showed, of the clusters whose name and age match.
#[derive(Default)]
pub struct Selection {
    /// Each with the time at which it was seen.
    pub matches: Vec<(Cluster, Instant)>,
    /// Those whose tags are unknown, because EMR fails to describe them.
    pub unread: Vec<Cluster>,
    /// Those whose tags may not be read.
    pub refused: Vec<(Cluster, Stop)>,
}

impl Selectors {
    pub(super) fn need_tags(&self) -> bool {
        !(self.tags.is_empty() && self.excluded_tags.is_empty())
    }

    fn matches_summary(&self, cluster: &Cluster, clock: &WallClock) -> bool {
        ACTIVE_STATES.contains(&&*cluster.state)
            && self.names.iter().all(|glob| glob.is_match(&cluster.name))
            && self.older_than.is_none_or(|age| cluster.created.is_some_and(|created| clock.since(created) > age))
    }

    /// Unknown for a cluster from a listing.
    pub(super) fn matches_tags(&self, cluster: &Cluster) -> Option<bool> {
        let tags = &cluster.detail.as_ref()?.tags;
        let has =
            |key: &String, value: Option<&String>| tags.get(key).is_some_and(|found| value.is_none_or(|v| v == found));
        Some(
            self.tags.iter().all(|(key, value)| has(key, Some(value)))
                && !self.excluded_tags.iter().any(|(key, value)| has(key, value.as_ref())),
        )
    }

    /// Every active cluster that matches, busy or not.
    pub(super) async fn search(&self, run: &Run, emr: &dyn Emr, only_idle: bool) -> Result<Selection, Stop> {
        let filter = ListFilter { states: ACTIVE_STATES, created_between: None };
        let mut listed = run.read_all(&LIST_CLUSTERS, |marker| emr.list(filter, marker)).await?;
        let mut ids = BTreeSet::new();
        listed.retain(|cluster| self.matches_summary(cluster, &run.clock) && ids.insert(cluster.id.clone()));
        if self.need_tags() {
            return self.describe_each(run, emr, only_idle, listed).await;
        }
        self.check_count(listed.iter(), only_idle)?;
        let matches = listed.into_iter().map(|cluster| (cluster, Instant::now())).collect();
        Ok(Selection { matches, ..Selection::default() })
    }

    async fn describe_each(
        &self,
        run: &Run,
        emr: &dyn Emr,
        only_idle: bool,
        listed: Vec<Cluster>,
    ) -> Result<Selection, Stop> {
        let mut found = Selection { unread: listed, ..Selection::default() };
        let is_match =
            |cluster: &Cluster| self.matches_summary(cluster, &run.clock) && self.matches_tags(cluster) == Some(true);
        while !found.unread.is_empty() {
            for cluster in std::mem::take(&mut found.unread) {
                match run.read_or_skip(&DESCRIBE_CLUSTER, || emr.describe(&cluster.id)).await {
                    Ok(Some(described)) => {
                        found.matches.extend(described.filter(is_match).map(|cluster| (cluster, Instant::now())))
                    }
                    Ok(None) => found.unread.push(cluster),
                    Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => {
                        found.refused.push((cluster, stop))
                    }
                    Err(stop) => return Err(stop),
                }
                self.check_count(found.matches.iter().map(|(cluster, _)| cluster), only_idle)?;
            }
            // The matches need not wait for the rest, unless those could take the count past its limit.
            let at_most = found.matches.iter().map(|(cluster, _)| cluster).chain(&found.unread);
            if !found.matches.is_empty() && self.check_count(at_most, false).is_ok() {
                break;
            }
        }
        Ok(found)
    }

    fn check_count<'a>(&self, matches: impl Iterator<Item = &'a Cluster>, only_idle: bool) -> Result<(), Stop> {
        let would_end =
            |cluster: &&Cluster| cluster.state == "WAITING" || (!only_idle && cluster.state != "TERMINATING");
        let count = matches.filter(would_end).count();
        if count <= self.max_targets {
            return Ok(());
        }
        Err(Stop::Usage(format!(
            "at least {count} clusters match, more than --max-targets ({}); narrow the selectors or raise the limit",
            self.max_targets
        )))
    }
}

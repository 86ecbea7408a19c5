//! Choosing clusters by name, tag and age.

use std::collections::BTreeSet;
use std::time::Duration;

use globset::GlobMatcher;

use super::api::{ACTIVE_STATES, Cluster, DESCRIBE_CLUSTER, Emr, LIST_CLUSTERS, ListFilter};
use crate::aws::Tags;
use crate::engine::{Run, Stop, WallClock};

#[derive(Debug, Default)]
pub struct Selectors {
    pub names: Vec<GlobMatcher>,
    pub tags: Vec<(String, String)>,
    pub excluded_tags: Vec<(String, Option<String>)>,
    pub older_than: Option<Duration>,
    pub max_targets: usize,
}

impl Selectors {
    fn matches_summary(&self, cluster: &Cluster, clock: &WallClock) -> bool {
        ACTIVE_STATES.contains(&&*cluster.state)
            && self.names.iter().all(|glob| glob.is_match(&cluster.name))
            && self.older_than.is_none_or(|age| cluster.created.is_some_and(|created| clock.since(created) > age))
    }

    fn matches_tags(&self, tags: &Tags) -> bool {
        let has =
            |key: &String, value: Option<&String>| tags.get(key).is_some_and(|found| value.is_none_or(|v| v == found));
        self.tags.iter().all(|(key, value)| has(key, Some(value)))
            && !self.excluded_tags.iter().any(|(key, value)| has(key, value.as_ref()))
    }

    /// Every active cluster that matches, busy or not.
    pub(super) async fn search(&self, run: &Run, emr: &dyn Emr, only_idle: bool) -> Result<Vec<Cluster>, Stop> {
        let filter = ListFilter { states: ACTIVE_STATES, created_between: None };
        let mut listed = run.read_all(&LIST_CLUSTERS, |marker| emr.list(filter, marker)).await?;
        let mut ids = BTreeSet::new();
        listed.retain(|cluster| self.matches_summary(cluster, &run.clock) && ids.insert(cluster.id.clone()));
        if self.tags.is_empty() && self.excluded_tags.is_empty() {
            return self.check_count(&listed, only_idle).map(|()| listed);
        }
        let mut matches = Vec::new();
        for id in &ids {
            matches.extend(run.read(&DESCRIBE_CLUSTER, || emr.describe(id)).await?.filter(|cluster| {
                self.matches_summary(cluster, &run.clock)
                    && cluster.detail.as_ref().is_some_and(|detail| self.matches_tags(&detail.tags))
            }));
            self.check_count(&matches, only_idle)?;
        }
        Ok(matches)
    }

    fn check_count(&self, matches: &[Cluster], only_idle: bool) -> Result<(), Stop> {
        let would_end =
            |cluster: &&Cluster| cluster.state == "WAITING" || (!only_idle && cluster.state != "TERMINATING");
        let count = matches.iter().filter(would_end).count();
        if count <= self.max_targets {
            return Ok(());
        }
        Err(Stop::Usage(format!(
            "at least {count} clusters match, more than --max-targets ({}); narrow the selectors or raise the limit",
            self.max_targets
        )))
    }
}

//! Choosing clusters by name, tag and age.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::api::{ACTIVE_STATES, Cluster, DESCRIBE_CLUSTER, Described, Emr, LIST_CLUSTERS, ListFilter};
use super::request::Options;
use crate::engine::{Run, Stop};
use crate::select::Selectors;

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

pub async fn describe(run: &Run, emr: &dyn Emr, id: &str) -> Result<Described, Stop> {
    let answer = run.read_or_skip(&DESCRIBE_CLUSTER, || emr.describe(id)).await?;
    Ok(answer.map_or(Described::Unanswered, |cluster| {
        cluster.map(Box::new).map_or(Described::NoSuchCluster, Described::Cluster)
    }))
}

/// Nothing for a cluster from a listing, and where a listing has already said all that the selectors ask.
pub fn matches(run: &Run, selectors: &Selectors, cluster: &Cluster) -> Option<bool> {
    let detail = cluster.detail.as_ref().filter(|_| selectors.need_tags() || run.saved_plan().is_some())?;
    Some(selectors.match_all(&cluster.name, cluster.created, &detail.tags, &run.clock))
}

/// Every active cluster that matches, busy or not.
pub async fn search(run: &Run, emr: &dyn Emr, selectors: &Selectors, options: Options) -> Result<Selection, Stop> {
    let filter = ListFilter { states: ACTIVE_STATES, created_between: None };
    let mut listed = run.read_all(&LIST_CLUSTERS, |marker| emr.list(filter, marker)).await?;
    let mut ids = BTreeSet::new();
    let is_active = |cluster: &Cluster| ACTIVE_STATES.contains(&&*cluster.state);
    listed.retain(|cluster| {
        is_active(cluster)
            && selectors.match_name(&cluster.name)
            && selectors.match_age(cluster.created, &run.clock)
            && ids.insert(cluster.id.clone())
    });
    // Reading too many takes minutes under EMR's quota, so they are refused as soon as they are sure to count.
    let check_count = |found: &Selection| {
        let is_sure = |cluster: &Cluster| cluster.state == "WAITING" || (!options.only_idle && !cluster.is_ending());
        let count = found.matches.iter().filter(|(cluster, _)| is_sure(cluster)).count();
        if options.idle_for.is_some() || options.skip_protected {
            Ok(())
        } else {
            selectors.check_count(count, "clusters")
        }
    };
    let mut found = Selection::default();
    if selectors.need_tags() {
        found.unread = listed;
    } else {
        found.matches = listed.into_iter().map(|cluster| (cluster, Instant::now())).collect();
        check_count(&found)?;
    }
    while !found.unread.is_empty() {
        for cluster in std::mem::take(&mut found.unread) {
            match describe(run, emr, &cluster.id).await {
                Ok(Described::Cluster(cluster))
                    if is_active(&cluster) && matches(run, selectors, &cluster) == Some(true) =>
                {
                    found.matches.push((*cluster, Instant::now()))
                }
                Ok(Described::Cluster(_) | Described::NoSuchCluster) => {}
                Ok(Described::Unanswered) => found.unread.push(cluster),
                Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => {
                    found.refused.push((cluster, stop))
                }
                Err(stop) => return Err(stop),
            }
            check_count(&found)?;
        }
        // The matches need not wait for the rest, unless those could take the count past its limit.
        if !found.matches.is_empty() && found.matches.len() + found.unread.len() <= selectors.max_targets {
            break;
        }
    }
    Ok(found)
}

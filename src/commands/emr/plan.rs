//! Turns ids or selectors into the clusters of each region, and gets consent to their end.

use std::collections::BTreeMap;

use futures::future::join_all;
use tokio::time::Instant;

use super::api::{CLUSTER, Cluster, Described, Emr};
use super::cluster::{Matching, Tracked};
use super::request::{Options, Request};
use super::select::{self, Selection};
use super::work::WorkReader;
use crate::aws::identity;
use crate::commands::{Cloud, TargetRef, Targets, named, regions};
use crate::engine::{Consent, Mode, Question, Run, Stop};
use crate::model::text::counted;
use crate::model::{Item, Plan};
use crate::select::{Regions, Selectors};

/// Up to this many, reading each cluster for the plan leaves enough of EMR's quotas for the look before the write.
const CHEAP_TO_READ: usize = 5;

pub type ByRegion = Vec<(Run, Vec<Tracked>)>;

fn track(run: &Run, id: &str) -> Tracked {
    Tracked::new(id, run.add_target(CLUSTER, id, "terminate"))
}

pub async fn named(run: &Run, cloud: &Cloud<'_, dyn Emr>, clusters: &[TargetRef]) -> Result<ByRegion, Stop> {
    if clusters.is_empty() {
        return identity::check_if_named(run, cloud.account).await.map(|()| Vec::new());
    }
    let mut by_region = BTreeMap::new();
    let mut targets = Vec::new();
    for cluster in clusters {
        let region = cluster.arn.as_ref().map_or(&*run.region, |arn| &arn.region);
        let (run, tracked) =
            by_region.entry(region.to_owned()).or_insert_with(|| (run.in_region(region), Vec::<Tracked>::new()));
        tracked.push(track(run, &cluster.id));
        targets.extend(tracked.last().map(|tracked| tracked.target.clone()));
    }
    let regions = Vec::from_iter(by_region.keys().cloned());
    let fail = |index: usize, problem| targets[index].fail(problem);
    let checked = named::check_account(run, cloud.account, "EMR", &regions, clusters, fail).await;
    checked.inspect_err(|stop| targets.iter().for_each(|target| run.give_up(target, stop)))?;
    Ok(by_region.into_values().collect())
}

pub async fn matching(
    run: &Run,
    cloud: &Cloud<'_, dyn Emr>,
    options: Options,
    selectors: &Selectors,
    choice: &Regions,
) -> Result<ByRegion, Stop> {
    let search = async |run: &Run, _: &_| match run.saved_plan() {
        Some(plan) => Ok(from_saved_plan(run, plan)),
        None => from_search(run, &*(cloud.region)(&run.region), options, selectors).await,
    };
    let (_, by_region) = regions::search(run, cloud.account, choice, search).await?;
    let mut matches = 0;
    run.state.visit(|row| matches += usize::from(row.kind == CLUSTER));
    if matches == 0 {
        regions::warn_of_no_match(run, "active cluster", &by_region);
    }
    let to_end = by_region.iter().flat_map(|(_, clusters)| clusters).filter(|cluster| !cluster.is_ending()).count();
    let is_ending = |item: &&Item| item.is_planned(CLUSTER) && item.state.as_deref() == Some("TERMINATING");
    let planned_as_ending = run.saved_plan().map_or(0, |plan| plan.items.iter().filter(is_ending).count());
    selectors.check_count(to_end.saturating_sub(planned_as_ending), "clusters")?;
    Ok(by_region)
}

/// Describes the clusters that only a state has named, so that the operator sees what they are.
pub async fn describe_for_prompt(cloud: &Cloud<'_, dyn Emr>, options: Options, by_region: &mut ByRegion) {
    for (run, clusters) in by_region {
        let emr = (cloud.region)(&run.region);
        for tracked in clusters.iter_mut().filter(|tracked| tracked.target.is_open()) {
            if let Ok(Described::Cluster(cluster)) = select::describe(run, &*emr, &tracked.id).await {
                tracked.observe(*cluster, options);
                if let Err(problem) = tracked.check_protection(options) {
                    tracked.target.fail(problem);
                }
            }
        }
    }
}

/// `groups` is how many security groups are to go.
pub async fn agree(
    run: &Run,
    cloud: &Cloud<'_, dyn Emr>,
    request: &Request,
    by_region: &mut ByRegion,
    groups: usize,
) -> Result<Consent, Stop> {
    let clusters = by_region.iter().flat_map(|(_, clusters)| clusters);
    let to_end = clusters.filter(|cluster| cluster.target.is_open() && !cluster.is_ending()).count();
    let clusters = counted(to_end, "cluster", "clusters");
    let deleted = counted(groups, "security group", "security groups");
    let question = match (to_end, groups) {
        (0, 0) => None,
        _ if request.targets.are_named() => None,
        (_, 0) => Some(format!("Terminate {clusters}")),
        (0, _) => Some(format!("Delete {deleted}")),
        _ => Some(format!("Terminate {clusters} and delete {deleted}")),
    };
    let consent = run.agree_on_plan(&Vec::from_iter(question.map(Question::YesOrNo))).await?;
    // Someone may have tagged or protected a cluster during the prompt.
    if let Targets::Matching(selectors, _) = &request.targets
        && run.asks()
        && (selectors.need_tags() || request.options.skip_protected)
    {
        let again = by_region.iter_mut().map(async |(run, clusters)| {
            describe(run, &*(cloud.region)(&run.region), request.options, selectors, clusters).await
        });
        join_all(again).await;
    }
    Ok(consent)
}

/// A selector adds nothing to a plan, and each cluster in it must still match.
fn from_saved_plan(run: &Run, plan: &Plan) -> Vec<Tracked> {
    plan.planned(&run.region, CLUSTER)
        .into_iter()
        .map(|id| track(run, id).expecting(Matching::Planned, "it is in the plan".into()))
        .collect()
}

async fn from_search(run: &Run, emr: &dyn Emr, options: Options, selectors: &Selectors) -> Result<Vec<Tracked>, Stop> {
    let Selection { matches, unread, refused } = select::search(run, emr, selectors, options).await?;
    let explain = |cluster: &Cluster, why: &str| {
        let tracked = track(run, &cluster.id);
        tracked.target.edit(|row| row.why = Some(format!("{:?} {why}", cluster.name).into()));
        tracked
    };
    let mut taken = Vec::new();
    for (cluster, at) in matches {
        let mut tracked = explain(&cluster, "matches");
        if let Some(matches) = select::matches(run, selectors, &cluster) {
            tracked.observe_match(matches, at);
        }
        tracked.observe(cluster, options);
        taken.push(tracked);
    }
    taken.retain(|tracked| tracked.target.is_open());
    // Otherwise protection and work are left for the look just before the write, to spare the quota.
    let is_shown = run.mode == Mode::Apply && (run.asks() || taken.len() <= CHEAP_TO_READ);
    if options.only_idle && (is_shown || options.idle_for.is_some()) {
        read_work(run, emr, options, selectors, &mut taken).await;
    } else if (is_shown || options.skip_protected) && !selectors.need_tags() {
        describe(run, emr, options, selectors, &mut taken).await;
    }
    if run.mode != Mode::WaitOnly {
        for tracked in taken.iter().filter(|tracked| tracked.target.is_open()) {
            if let Err(problem) = tracked.check_protection(options) {
                tracked.target.fail(problem);
            }
        }
    }
    taken.retain(|tracked| tracked.target.is_open());
    let why = |cluster: &Cluster| format!("{:?} goes only if its tags prove to match", cluster.name);
    taken.extend(unread.iter().map(|cluster| track(run, &cluster.id).expecting(Matching::Unread, why(cluster))));
    for (cluster, stop) in &refused {
        run.give_up(&explain(cluster, "may match, but its tags cannot be read").target, stop);
    }
    Ok(taken)
}

/// Describes each cluster and reads its work in turn, so that the quotas of the two refill side by side.
async fn read_work(run: &Run, emr: &dyn Emr, options: Options, selectors: &Selectors, clusters: &mut [Tracked]) {
    if clusters.iter().all(Tracked::is_ending) {
        return;
    }
    let mut reader = WorkReader::new(run, emr, options);
    let live = clusters.iter().filter(|tracked| !tracked.is_ending());
    let shared = reader.refresh(live.map(|tracked| (tracked.id.clone(), tracked.created))).await;
    for tracked in clusters {
        tracked.needs_history = true;
        if tracked.has_sessions().is_none() {
            describe(run, emr, options, selectors, std::slice::from_mut(tracked)).await;
        }
        let is_undecided = tracked.target.is_open() && !tracked.is_ending();
        let Some(has_sessions) = tracked.has_sessions().filter(|_| is_undecided) else { continue };
        let work = async {
            shared.clone()?;
            reader.read(&tracked.id, has_sessions, options.idle_for).await
        };
        match work.await {
            Ok(Some(work)) => tracked.observe_work(work, options),
            // The look before the write asks again.
            Ok(None) => {}
            Err(stop) => run.give_up(&tracked.target, &stop),
        }
    }
}

/// One that cannot be read now gets no write until it can, if its tags matter.
async fn describe(run: &Run, emr: &dyn Emr, options: Options, selectors: &Selectors, clusters: &mut [Tracked]) {
    for tracked in clusters.iter_mut().filter(|tracked| !tracked.is_ending()) {
        match select::describe(run, emr, &tracked.id).await {
            Ok(Described::Cluster(cluster)) => {
                if let Some(matches) = select::matches(run, selectors, &cluster) {
                    tracked.observe_match(matches, Instant::now());
                }
                tracked.observe(*cluster, options);
            }
            _ => tracked.needs_describing |= selectors.need_tags(),
        }
    }
}

//! `settle emr terminate`.

pub mod api;
mod cluster;
mod id;
mod sdk;
mod select;
mod steps;
mod survey;
mod terminate;

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;
pub use id::{ClusterRef, Token};
pub use sdk::connect;
pub use select::Selectors;
use tokio::time::Instant;

use self::api::{Cluster, DESCRIBE_CLUSTER, Emr};
use self::cluster::{Tagging, Tracked};
use self::select::Selection;
use self::terminate::Termination;
use crate::aws::Arn;
use crate::aws::identity::{self, Sts};
use crate::engine::{Ask, Run, Stop};

const KIND: &str = "emr:cluster";

pub enum Choice {
    Named(Vec<ClusterRef>),
    Matching(Selectors),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub disable_protection: bool,
    pub missing_ok: bool,
    pub drain: bool,
    /// Leave a cluster that is not `WAITING`, or has a step pending.
    pub only_idle: bool,
}

impl Options {
    fn must_be_idle(self) -> bool {
        self.only_idle || self.drain
    }
}

pub struct Request {
    pub choice: Choice,
    pub options: Options,
    pub expect_account: Option<String>,
}

impl Request {
    /// A region that will do when none is configured, because every cluster is named by its ARN.
    pub fn implied_region(&self) -> Option<String> {
        let Choice::Named(clusters) = &self.choice else { return None };
        Arn::implied_region(clusters.iter().map(|cluster| cluster.arn.as_ref()))
    }
}

pub struct Cloud<'a> {
    pub region: &'a str,
    pub sts: &'a dyn Sts,
    pub emr: &'a dyn Fn(&str) -> Rc<dyn Emr>,
}

pub async fn terminate(run: &Run, cloud: &Cloud<'_>, request: &Request) -> Result<(), Stop> {
    let by_region = match &request.choice {
        Choice::Named(clusters) => named(run, cloud, request, clusters).await?,
        Choice::Matching(selectors) => [(cloud.region, matching(run, cloud, request, selectors).await?)].into(),
    };
    let regions = by_region.into_iter().map(async |(region, clusters)| {
        Termination::new(run, &*(cloud.emr)(region), region, request, clusters).finish().await;
    });
    join_all(regions).await;
    Ok(())
}

async fn named<'a>(
    run: &Run,
    cloud: &Cloud<'a>,
    request: &Request,
    clusters: &'a [ClusterRef],
) -> Result<BTreeMap<&'a str, Vec<Tracked>>, Stop> {
    if clusters.is_empty() {
        run.state.warn("EmptyList", "The list names no cluster, so there is nothing to do.");
    }
    let region_of = |cluster: &'a ClusterRef| cluster.arn.as_ref().map_or(cloud.region, |arn| &arn.region);
    let targets: Vec<_> =
        clusters.iter().map(|cluster| run.state.add(KIND, &cluster.id, region_of(cluster), "terminate")).collect();
    if request.expect_account.is_some() || clusters.iter().any(|cluster| cluster.arn.is_some()) {
        let caller = identity::check(run, cloud.sts, request.expect_account.as_deref())
            .await
            .inspect_err(|stop| targets.iter().for_each(|target| run.give_up(target, stop)))?;
        for (cluster, target) in clusters.iter().zip(&targets) {
            if let Some(arn) = cluster.arn.as_ref().filter(|arn| arn.account != caller.account) {
                target.fail(caller.is_not(&arn.account, "the ARN"));
            }
        }
    }
    let mut by_region = BTreeMap::<_, Vec<_>>::new();
    for (cluster, target) in clusters.iter().zip(targets) {
        by_region.entry(region_of(cluster)).or_default().push(Tracked::new(&cluster.id, target));
    }
    Ok(by_region)
}

async fn matching(
    run: &Run,
    cloud: &Cloud<'_>,
    request: &Request,
    selectors: &Selectors,
) -> Result<Vec<Tracked>, Stop> {
    identity::check(run, cloud.sts, request.expect_account.as_deref()).await?;
    let Selection { matches, unread, refused } =
        selectors.search(run, &*(cloud.emr)(cloud.region), request.options.only_idle).await?;
    if matches.is_empty() && refused.is_empty() {
        run.state.warn("NoMatch", format!("No active cluster in {} matches the selectors.", cloud.region));
    }
    let track = |cluster: &Cluster, why: &str| {
        let target = run.state.add(KIND, &cluster.id, cloud.region, "terminate");
        target.edit(|row| row.why = Some(format!("{:?} {why}", cluster.name)));
        Tracked::new(&cluster.id, target)
    };
    let mut taken: Vec<_> = matches.iter().map(|(cluster, _)| track(cluster, "matches")).collect();
    for (tracked, (cluster, at)) in taken.iter_mut().zip(matches) {
        selectors.matches_tags(&cluster).into_iter().for_each(|matches| tracked.observe_tags(matches, at));
        tracked.observe(cluster, request.options);
    }
    taken.retain(|tracked| tracked.target.is_open());
    // A run that asks nobody reads the steps only just before its write, to spare the quota.
    if run.asks() && request.options.only_idle {
        let emr = (cloud.emr)(cloud.region);
        for tracked in taken.iter_mut().filter(|tracked| !tracked.is_ending()) {
            if let Ok(Some(work)) = steps::read(run, &*emr, &tracked.id, false).await {
                tracked.observe_work(work, request.options);
            }
        }
        taken.retain(|tracked| tracked.target.is_open());
    }
    for cluster in &unread {
        let mut tracked = track(cluster, "goes only if its tags prove to match");
        (tracked.tagging, tracked.needs_describing) = (Tagging::Unread, true);
        taken.push(tracked);
    }
    for (cluster, stop) in &refused {
        run.give_up(&track(cluster, "may match, but its tags cannot be read").target, stop);
    }
    let to_end = taken.iter().filter(|cluster| !cluster.is_ending()).count();
    if to_end > 0 {
        run.state
            .warn("IdleIsNotUnused", "WAITING means that no step is running. A notebook or a shell may be at work.");
        let question = format!("Terminate {to_end} cluster{}", if to_end == 1 { "" } else { "s" });
        run.agree_on_plan(vec![Ask::YesOrNo(&question)]).await?;
        if run.asks() && selectors.need_tags() {
            read_tags_again(run, &*(cloud.emr)(cloud.region), selectors, &mut taken).await;
        }
    }
    Ok(taken)
}

/// Someone may have tagged a cluster during the prompt. One that cannot be read now gets no write until it can.
async fn read_tags_again(run: &Run, emr: &dyn Emr, selectors: &Selectors, clusters: &mut [Tracked]) {
    for tracked in clusters {
        let described =
            run.read_or_skip(&DESCRIBE_CLUSTER, || emr.describe(&tracked.id)).await.ok().flatten().flatten();
        match described.and_then(|cluster| selectors.matches_tags(&cluster)) {
            Some(matches) => tracked.observe_tags(matches, Instant::now()),
            None => tracked.needs_describing = true,
        }
    }
}

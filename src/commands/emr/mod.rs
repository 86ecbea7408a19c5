//! `settle emr terminate`.

pub mod api;
mod cluster;
mod groups;
mod id;
mod metrics;
mod plan;
mod request;
mod sdk;
mod select;
mod survey;
mod terminate;
mod work;

use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
pub use id::IDS;
#[cfg(test)]
pub use metrics::samples;
pub use request::{Options, Request};

use self::api::Emr;
use self::groups::ManagedGroups;
use self::terminate::Termination;
use super::{About, Cloud, Command, Targets, terraform};
use crate::aws::Session;
use crate::aws::identity::DESCRIBE_REGIONS;
use crate::engine::{Run, Stop};
use crate::model::{Code, Progress, TerraformAdvice};
use crate::resources::security_group;

pub static TERMINATE: About = About {
    name: "emr terminate",
    progress: Progress::Targets,
    default_timeout: Some(Duration::from_secs(30 * 60)),
    calls: || api::CALLS.into(),
    optional_calls: || vec![security_group::TYPE.list],
    flag_calls: &[("--delete-security-groups", groups::calls)],
    selector_calls: &[&DESCRIBE_REGIONS, &api::GET_METRIC_DATA],
};

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let region = |region: &str| sdk::connect(&session.in_region(region));
        terminate(run, &Cloud { account: session, region: &region }, &self).await
    }
}

pub async fn terminate(run: &Run, cloud: &Cloud<'_, dyn Emr>, request: &Request) -> Result<(), Stop> {
    let mut by_region = find(run, cloud, request).await?;
    let plans = by_region
        .iter()
        .map(|(run, clusters)| ManagedGroups::plan(run, (cloud.region)(&run.region), request, clusters));
    let groups = join_all(plans).await;
    let consent =
        plan::agree(run, cloud, request, &mut by_region, groups.iter().map(ManagedGroups::count).sum()).await?;
    run.state.terraform.replace(request.terraform.as_ref().map(|_| TerraformAdvice::default()));
    let regions = by_region.into_iter().zip(&groups).map(async |((run, clusters), groups)| {
        let part = consent.part(&run.region, None, &[]);
        let clusters = Termination::new(&run, &*(cloud.region)(&run.region), part, request, clusters).finish().await;
        groups.finish(&consent, &clusters).await;
        clusters
    });
    let clusters = join_all(regions).await;
    // A selector no longer finds a cluster that has ended, nor then its groups.
    let by_id = Vec::from_iter(groups.iter().filter_map(ManagedGroups::rerun)).join("; ");
    if !by_id.is_empty() {
        let all_end = clusters.iter().flatten().all(|cluster| cluster.is_ending() || !cluster.target.is_open());
        run.state.rerun.replace(Some(if all_end {
            by_id
        } else {
            format!("run the same command again, and then {by_id}")
        }));
    }
    Ok(())
}

async fn find(run: &Run, cloud: &Cloud<'_, dyn Emr>, request: &Request) -> Result<plan::ByRegion, Stop> {
    match &request.targets {
        Targets::Named(clusters) => {
            if clusters.is_empty() {
                run.state.warn(Code::EmptyList, "The list names no cluster, so there is nothing to do.");
            }
            plan::named(run, cloud, clusters).await
        }
        Targets::InState(clusters) => {
            let in_state = request.terraform.iter().flat_map(|state| state.clusters(terraform::EMR_CLUSTER));
            terraform::report_unnamed(run, &Vec::from_iter(in_state), api::CLUSTER, "terminate");
            let mut by_region = plan::named(run, cloud, clusters).await?;
            if run.asks() {
                plan::describe_for_prompt(cloud, request.options, &mut by_region).await;
            }
            Ok(by_region)
        }
        Targets::Matching(selectors, regions) => plan::matching(run, cloud, request.options, selectors, regions).await,
    }
}

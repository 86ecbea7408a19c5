//! `settle emr terminate`.

pub mod api;
mod cluster;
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
pub use request::{Choice, Options, Request};

use self::api::Emr;
use self::terminate::Termination;
use super::{About, Cloud, Command};
use crate::aws::Session;
use crate::aws::identity::DESCRIBE_REGIONS;
use crate::engine::{Run, Stop};
use crate::model::Progress;

pub static TERMINATE: About = About {
    name: "emr terminate",
    progress: Progress::Targets,
    default_timeout: Some(Duration::from_secs(30 * 60)),
    calls: || api::CALLS.into(),
    optional_calls: Vec::new,
    flag_calls: &[],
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
    let (consent, by_region) = match &request.choice {
        Choice::Named(clusters) => plan::named(run, cloud, clusters).await?,
        Choice::Matching(selectors, regions) => plan::matching(run, cloud, request.options, selectors, regions).await?,
    };
    let regions = by_region.into_iter().map(async |(run, clusters)| {
        let part = consent.part(&run.region, None, &[]);
        Termination::new(&run, &*(cloud.region)(&run.region), part, request, clusters).finish().await;
    });
    join_all(regions).await;
    Ok(())
}

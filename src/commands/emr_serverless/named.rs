//! Applications that are named by id or ARN. Nobody is asked, and each goes at its own pace.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::owner::Application;
use super::request::Options;
use crate::aws::identity;
use crate::aws::protocols::EMR_SERVERLESS;
use crate::commands::named::check_account;
use crate::commands::{Cloud, TargetRef};
use crate::engine::{Run, Stop};
use crate::model::Code;
use crate::resources::Connect;
use crate::teardown::{Ruling, Teardown};

pub async fn tear_down_named(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    options: Options,
    named: &[TargetRef],
) -> Result<(), Stop> {
    if named.is_empty() {
        run.state.warn(Code::EmptyList, "The list names no application, so there is nothing to do.");
        return identity::check_if_named(run, cloud.account).await;
    }
    let mut regions = BTreeMap::new();
    let mut teardowns = Vec::new();
    for (position, TargetRef { id, arn }) in named.iter().enumerate() {
        let region = arn.as_ref().map_or(&*run.region, |arn| &arn.region);
        let (run, connection) =
            regions.entry(region.to_owned()).or_insert_with(|| (run.in_region(region), (cloud.region)(region)));
        teardowns.push(Application::teardown(run, connection.clone(), id, position, options, None));
    }
    let regions = Vec::from_iter(regions.into_keys());
    let fail = |index: usize, problem| {
        teardowns[index].rule(options.action.resource_type(), &named[index].id, Ruling::Fail(problem))
    };
    let checked = check_account(run, cloud.account, EMR_SERVERLESS.id, &regions, named, fail);
    checked.await.inspect_err(|stop| teardowns.iter().for_each(|teardown| teardown.close(&Err(stop.clone()))))?;
    // Each outcome is in its application's rows.
    join_all(teardowns.iter().filter(|teardown| teardown.has_work()).map(Teardown::search_and_finish)).await;
    Ok(())
}

//! Which launches are torn down: a named one, those past their time, or the run's own.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::owner::{Known, LaunchOwner, Occasion, SEARCHED};
use super::{marks, mistakes};
use crate::commands::{Cloud, regions};
use crate::engine::{Question, Run, Stop};
use crate::model::{Code, Within};
use crate::resources::{Connect, Query, instance, launch_template, security_group};
use crate::select::Regions;
use crate::teardown::{Finder, Ruling, Teardown, plan_side_by_side, tear_down_all};

fn of_launch<'a>(
    run: &Run,
    cloud: Rc<dyn Connect>,
    name: &'a str,
    position: usize,
    occasion: Occasion,
) -> Teardown<'a> {
    Teardown::of(Finder::new(run, cloud), position, Rc::new(LaunchOwner::new(name, occasion)))
}

pub async fn teardown(run: &Run, cloud: Rc<dyn Connect>, name: &str) -> Result<(), Stop> {
    run.check_plan_regions(&[run.region.to_string()])?;
    let teardown = of_launch(run, cloud, name, 0, Occasion::Named);
    teardown.search_and_finish().await?;
    if teardown.principal().is_empty() {
        if let Some(why) = mistakes::mistaken_name(name) {
            return Err(Stop::Usage(why));
        }
        run.state
            .warn(Code::NothingFound, format!("Nothing in {} carries the tag {}={name}.", run.region, marks::LAUNCH));
    }
    Ok(())
}

pub async fn teardown_expired(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    choice: &Regions,
    most: Option<usize>,
) -> Result<(), Stop> {
    let search = async |run: &Run, _: &_| find_expired(&Finder::new(run, (cloud.region)(&run.region))).await;
    let (_, searched) = regions::search(run, cloud.account, choice, search).await?;
    let launches: Vec<_> = searched.iter().flat_map(|(run, names)| names.iter().map(move |name| (run, name))).collect();
    if let Some(most) = most.filter(|&most| launches.len() > most) {
        let count = launches.len();
        return Err(Stop::Usage(format!(
            "{count} launches have expired, more than --max-targets ({most}); check them with --dry-run, then raise the limit"
        )));
    }
    if launches.is_empty() {
        let place = if run.saved_plan().is_some() { "the plan".into() } else { regions::searched_in(&searched) };
        run.state.warn(Code::NothingFound, format!("No launch in {place} is past its --ttl."));
    }
    let plans = launches.into_iter().enumerate().map(|(position, (run, name))| {
        of_launch(run, (cloud.region)(&run.region), name, position, Occasion::Expired).planned()
    });
    let question = |launches: &[&Teardown]| {
        let plural = if launches.len() == 1 { "" } else { "es" };
        vec![Question::YesOrNo(format!("Tear down {} expired launch{plural}", launches.len()))]
    };
    tear_down_all(run, plan_side_by_side(plans), question).await.map(drop)
}

/// The launches of which every resource is past its time. With a saved plan: its launches, unless one has been renewed.
async fn find_expired(finder: &Finder) -> Result<Vec<String>, Stop> {
    let run = &finder.run;
    let tagged = Query::Tagged(vec![marks::LAUNCH.into()], Within::WholeRegion);
    let mut all_expired = BTreeMap::new();
    for of in SEARCHED {
        for resource in finder.search(of, &tagged, &[]).await?.iter().filter(|resource| !of.is_gone(resource)) {
            if let Some(name) = resource.tag(marks::LAUNCH) {
                *all_expired.entry(name.to_owned()).or_insert(true) &= marks::has_expired(resource, run.clock.now());
            }
        }
    }
    if let Some(plan) = run.saved_plan() {
        all_expired = plan
            .owners(&run.region)
            .into_iter()
            .map(|name| (name.into(), all_expired.get(name) != Some(&false)))
            .collect();
        for (name, _) in all_expired.iter().filter(|(_, expired)| !**expired) {
            run.state.warn(
                Code::NoLongerExpired,
                format!("The plan's launch {name} in {} is no longer past its --ttl, so it is left.", run.region),
            );
        }
    }
    Ok(all_expired
        .into_iter()
        .filter(|(name, expired)| *expired && marks::check_name(name).is_ok())
        .map(|(name, _)| name)
        .collect())
}

/// Returns whether everything is gone.
pub async fn roll_back(run: &Run, cloud: Rc<dyn Connect>, name: &str, known: Known) -> bool {
    let instances = known.instances.clone();
    let teardown = of_launch(run, cloud, name, 0, Occasion::Rollback(known));
    instances.iter().for_each(|id| teardown.rule(&instance::TYPE, id, Ruling::Expect));
    teardown.search_and_finish().await.is_ok() && teardown.principal().any_failure().is_none()
}

pub async fn tear_down_own(run: &Run, cloud: Rc<dyn Connect>, name: &str, known: Known) -> Result<(), Stop> {
    let made = [
        (&instance::TYPE, known.instances.clone()),
        (&launch_template::TYPE, Vec::from_iter(known.template.clone())),
        (&security_group::TYPE, Vec::from_iter(known.group.clone())),
    ];
    let teardown = of_launch(run, cloud, name, 0, Occasion::Own(known));
    for (of, ids) in made {
        ids.iter().for_each(|id| teardown.rule(of, id, Ruling::Expect));
    }
    teardown.search_and_finish().await
}

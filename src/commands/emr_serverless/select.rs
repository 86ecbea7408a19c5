//! Applications that selectors choose: one search of each region, one plan and one consent.

use std::cell::Cell;
use std::collections::BTreeSet;

use futures::StreamExt;
use futures::future::ready;
use futures::stream::FuturesUnordered;

use super::offered::is_offered;
use super::owner::Application;
use super::request::{Action, Options};
use crate::commands::{Cloud, regions};
use crate::engine::{Question, Run, Stop};
use crate::model::text::counted;
use crate::resources::{Connect, Query, application, job_run};
use crate::select::{Regions, Selectors};
use crate::teardown::{Entry, Finder, Teardown, tear_down_all};

pub async fn tear_down_matching(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    options: Options,
    selectors: &Selectors,
    choice: &Regions,
) -> Result<(), Stop> {
    let search = async |run: &Run, _: &_| {
        candidates(&Finder::new(run, (cloud.region)(&run.region)), options.action, selectors, choice).await
    };
    let (_, searched) = regions::search(run, cloud.account, choice, search).await?;
    let searched: Vec<_> = searched.into_iter().filter_map(|(run, ids)| Some((run, ids?))).collect();
    let found = searched.iter().flat_map(|(run, ids)| ids.iter().map(move |id| (run, id))).enumerate();
    let mut plans: FuturesUnordered<_> = found
        .map(|(position, (run, id))| {
            Application::teardown(run, (cloud.region)(&run.region), id, position, options, Some(selectors)).planned()
        })
        .collect();

    // Nothing is written while the applications that are still being read could take the count past its limit.
    let mut planned = Vec::new();
    let mut count = 0;
    let needs_write = |entry: &Entry| entry.is_open() && !options.action.is_reached_by(&entry.phase);
    let counts = |teardown: &Teardown| !teardown.principal().ids_where(application::KIND, needs_write).is_empty();
    while count + plans.len() > selectors.max_targets
        && let Some(plan) = plans.next().await
    {
        count += usize::from(plan.as_ref().is_some_and(counts));
        selectors.check_count(count, "applications")?;
        planned.push(plan);
    }
    let is_shown = Cell::new(false);
    let questions = |applications: &[&Teardown]| {
        // A late plan asks nobody, and its rows were shown with the first.
        Vec::from_iter((!is_shown.replace(true)).then(|| question(options.action, applications)))
    };
    tear_down_all(run, futures::stream::iter(planned).chain(plans).filter_map(ready), questions).await?;

    let mut has_match = false;
    run.state.visit(|row| has_match |= row.kind == application::KIND);
    if !has_match {
        let thing = if options.action == Action::Stop { "running application" } else { "application" };
        regions::warn_of_no_match(run, thing, &searched);
    }
    Ok(())
}

/// Those whose name and age match, less those that are at the goal. A selector adds nothing to a saved plan.
/// Nothing for a region that lacks the service.
async fn candidates(
    finder: &Finder,
    action: Action,
    selectors: &Selectors,
    choice: &Regions,
) -> Result<Option<BTreeSet<String>>, Stop> {
    let run = &finder.run;
    let of = action.resource_type();
    if let Some(plan) = run.saved_plan() {
        return Ok(Some(plan.planned(&run.region, of.kind).into_iter().map(String::from).collect()));
    }
    if matches!(choice, Regions::AllBut(_)) && !is_offered(finder, of).await? {
        return Ok(None);
    }
    let mut listed = finder.search(of, &Query::All, &[]).await?;
    listed.retain(|one| {
        !of.is_gone(one) && selectors.match_name(&one.label) && selectors.match_age(one.created, &run.clock)
    });
    Ok(Some(listed.into_iter().map(|one| one.id).collect()))
}

fn question(action: Action, applications: &[&Teardown]) -> Question {
    let jobs: usize = applications.iter().map(|one| one.principal().open(job_run::KIND).len()).sum();
    let cancel = (jobs > 0).then(|| format!(" and cancel {}", counted(jobs, "job run", "job runs")));
    let verb = if action == Action::Stop { "Stop" } else { "Delete" };
    let things = counted(applications.len(), "application", "applications");
    Question::YesOrNo(format!("{verb} {things}{}", cancel.unwrap_or_default()))
}

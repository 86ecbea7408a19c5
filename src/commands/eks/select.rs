//! Finds the clusters that selectors match, and the teardowns that the same selectors left unfinished.

use std::collections::BTreeSet;

use futures::StreamExt;

use super::stacks::{NAME_TAGS, is_eksctls};
use super::{Options, parse_cluster, teardown_tag};
use crate::engine::{FAILURES_TO_SKIP, GraceTimer, Stop};
use crate::model::{Code, Problem};
use crate::resources::cluster::LIST_CLUSTERS;
use crate::resources::{Query, Resource, address, cluster, security_group, stack, vpc};
use crate::select::Selectors;
use crate::teardown::Finder;

const DESCRIBES_AT_ONCE: usize = 8;

/// The names of one region's clusters.
pub struct Matches {
    pub live: BTreeSet<String>,
    /// Those that are gone, and have left something. An earlier run has counted them against `--max-targets`.
    pub unfinished: BTreeSet<String>,
}

/// Searches one region. A cluster that may match and cannot be described becomes a failed target.
pub async fn search(
    finder: &Finder,
    selectors: &Selectors,
    options: &Options,
    arn_of: impl Fn(&str) -> String,
) -> Result<Matches, Stop> {
    let run = &finder.run;
    let is_candidate =
        |name: &str| selectors.match_name(name) && parse_cluster(name).is_ok_and(|parsed| parsed.arn.is_none());
    if let Some(plan) = run.saved_plan() {
        let is_cluster = |name: &&str| is_candidate(name) && plan.lists(&run.region, cluster::KIND, name);
        let names = plan.owners(&run.region).into_iter().filter(is_cluster).map(String::from);
        let planned = plan.planned(&run.region, cluster::KIND);
        let (live, unfinished) = names.partition(|name| planned.contains(&**name));
        return Ok(Matches { live, unfinished });
    }
    let calls = finder.calls(&cluster::TYPE);
    let listing = run.read_all(&LIST_CLUSTERS, |token| calls.list(&Query::All, token));
    let (listed, mut names) = tokio::try_join!(biased; listing, unfinished(finder, selectors, options, arn_of))?;
    let listed = BTreeSet::from_iter(listed.into_iter().map(|cluster| cluster.id));
    names.retain(|name| is_candidate(name));
    // A live cluster is judged by its own tags, whatever its groups say.
    let tagged = BTreeSet::from_iter(names.extract_if(.., |name| listed.contains(name)));
    let describe = async |name: &String| {
        let query = Query::Named(name.clone());
        let attempt = async || run.attempt(cluster::TYPE.list, &drop, None, || calls.list(&query, None)).await;
        match run.retry_unless(|failures| failures >= FAILURES_TO_SKIP && !run.looks_once(), attempt).await {
            Err(Stop::Call(error)) if cluster::TYPE.is_not_found(&error) => Ok(None),
            page => page.map(|mut page| page.items.pop()),
        }
    };
    let mut unread = Vec::from_iter(listed.iter().filter(|name| is_candidate(name)));
    let mut failing = GraceTimer::default();
    while !unread.is_empty() {
        // Those that keep failing hold up a match only for the grace.
        let is_last_try = !names.is_empty() && failing.outlasts(run.grace);
        let described =
            futures::stream::iter(std::mem::take(&mut unread)).map(async |name| (name, describe(name).await));
        for (name, described) in described.buffered(DESCRIBES_AT_ONCE).collect::<Vec<_>>().await {
            match described {
                Ok(Some(found)) if !selectors.match_all(name, found.created, &found.tags, &run.clock) => {}
                Ok(None) if !tagged.contains(name) => {}
                Ok(_) => names.extend([name.clone()]),
                Err(Stop::Call(error)) if error.should_retry() && !is_last_try => unread.push(name),
                Err(stop) if stop.error().is_some_and(|error| !error.is_about_credentials()) => {
                    let target = run.add_target(cluster::KIND, name, cluster::TYPE.action);
                    target.edit(|row| row.why = Some("it may match, but cannot be described".into()));
                    run.give_up(&target, &stop);
                }
                Err(stop) => return Err(stop),
            }
        }
    }
    if options.delete_stacks {
        report_failed_stacks(finder, selectors, |name| listed.contains(name) || names.contains(name)).await?;
    }
    let (live, unfinished) = names.into_iter().partition(|name| listed.contains(name));
    Ok(Matches { live, unfinished })
}

/// A stack's deletion may fail after all that had the selector's tag has gone. Nothing proves then that it is this
/// selector's, so it is only reported.
async fn report_failed_stacks(
    finder: &Finder,
    selectors: &Selectors,
    is_known: impl Fn(&str) -> bool,
) -> Result<(), Stop> {
    for found in finder.search(&stack::TYPE, &Query::All, &[]).await?.iter().filter(|it| it.state == "DELETE_FAILED") {
        let name =
            NAME_TAGS.iter().find_map(|key| found.tag(key)).filter(|name| is_eksctls(found, name) && !is_known(name));
        if let Some(name) = name.filter(|name| selectors.match_all(name, found.created, &found.tags, &finder.run.clock))
        {
            let message = format!("The deletion of {} has failed, and its cluster is gone.", found.label);
            let hint = format!("Remove the cause, then run settle eks teardown {name} --delete-stacks.");
            finder.run.add_target(stack::KIND, &found.id, stack::TYPE.action).fail(Problem::failed(
                Code::DeleteFailed,
                message,
                hint,
            ));
        }
    }
    Ok(())
}

async fn unfinished(
    finder: &Finder,
    selectors: &Selectors,
    options: &Options,
    arn_of: impl Fn(&str) -> String,
) -> Result<BTreeSet<String>, Stop> {
    let digest = selectors.digest();
    let query = Query::TagIs(teardown_tag::SELECTOR, digest.clone());
    let mut tagged = match finder.search(&security_group::TYPE, &query, &[]).await {
        // A search for a kept kind need not be allowed.
        Err(stop) if stop.is_denial() && options.keep.contains(&security_group::KIND) => Vec::new(),
        groups => groups?,
    };
    // These outlast the groups.
    for of in [&vpc::TYPE, &address::TYPE].into_iter().filter(|_| options.delete_stacks) {
        tagged.extend(finder.search(of, &query, &[]).await?);
    }
    let name_in = |group: &Resource| {
        let (_, name) = group.tag(teardown_tag::KEY)?.split_once('@')?.0.rsplit_once('/')?;
        teardown_tag::read(group, &arn_of(name)).map(|_| name.to_owned())
    };
    Ok(tagged.iter().filter(|group| group.tag(teardown_tag::SELECTOR) == Some(&digest)).filter_map(name_in).collect())
}

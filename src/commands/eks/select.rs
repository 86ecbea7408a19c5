//! Finds the clusters that selectors match, and the teardowns that the same selectors left unfinished.

use std::collections::BTreeSet;

use futures::StreamExt;

use super::{ClusterRef, Options, teardown_tag};
use crate::engine::Stop;
use crate::resources::cluster::LIST_CLUSTERS;
use crate::resources::{Query, Resource, address, cluster, security_group, vpc};
use crate::select::Selectors;
use crate::teardown::Finder;

const DESCRIBES_AT_ONCE: usize = 8;

/// The names, in one region. A cluster that may match and cannot be described becomes a failed target.
pub async fn search(
    finder: &Finder,
    selectors: &Selectors,
    options: &Options,
    arn_of: impl Fn(&str) -> String,
) -> Result<BTreeSet<String>, Stop> {
    let run = &finder.run;
    let is_candidate =
        |name: &str| selectors.match_name(name) && ClusterRef::parse(name).is_ok_and(|parsed| parsed.arn.is_none());
    if let Some(plan) = run.saved_plan() {
        return Ok(plan
            .owners(&run.region)
            .into_iter()
            .filter(|name| is_candidate(name) && plan.lists(&run.region, cluster::KIND, name))
            .map(String::from)
            .collect());
    }
    let calls = finder.calls(&cluster::TYPE);
    let listing = run.read_all(&LIST_CLUSTERS, |token| calls.list(&Query::All, token));
    let (listed, mut names) = tokio::try_join!(biased; listing, unfinished(finder, selectors, options, arn_of))?;
    let listed = BTreeSet::from_iter(listed.into_iter().map(|cluster| cluster.id));
    // A live cluster is judged by its own tags, whatever its groups say.
    names.retain(|name| is_candidate(name) && !listed.contains(name));
    let describe = async |name: String| (finder.search(&cluster::TYPE, &Query::Named(name.clone()), &[]).await, name);
    let candidates = futures::stream::iter(listed.into_iter().filter(|name| is_candidate(name)));
    for (described, name) in candidates.map(describe).buffered(DESCRIBES_AT_ONCE).collect::<Vec<_>>().await {
        match described {
            Ok(found)
                if found
                    .iter()
                    .any(|cluster| selectors.match_all(&name, cluster.created, &cluster.tags, &run.clock)) =>
            {
                names.extend([name])
            }
            Ok(_) => {}
            Err(stop) if stop.refusal().is_some_and(|error| !error.is_about_credentials()) => {
                let target = run.add_target(cluster::KIND, &name, cluster::TYPE.action);
                target.edit(|row| row.why = Some("it may match, but cannot be described".into()));
                run.give_up(&target, &stop);
            }
            Err(stop) => return Err(stop),
        }
    }
    Ok(names)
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

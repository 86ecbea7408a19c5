//! `settle eks teardown`.

mod cache;
mod cluster;
pub mod dns;
mod establish;
mod facts;
mod interface_users;
mod kubernetes;
mod marks;
mod neighbours;
pub mod network;
mod other_regions;
mod owners;
mod ownership;
mod plan;
mod remains;
mod request;
pub mod rules;
mod scope;
mod search;
mod select;
mod stacks;
mod subject;
pub mod teardown_tag;
mod ties;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
pub use request::{Options, Request, parse_cluster};

use self::other_regions::OtherRegions;
use self::plan::ClusterTeardown;
use self::subject::Subject;
use super::{About, Cloud, Command, TargetRef, Targets, regions, terraform};
use crate::aws::Session;
use crate::aws::identity::{self, Caller, DESCRIBE_REGIONS};
use crate::engine::{Question, Run, Stop};
use crate::model::Progress;
use crate::resources::Connect;
use crate::resources::cluster::{self as control_plane, LIST_CLUSTERS};
use crate::resources::ec2::CREATE_TAGS;
use crate::select::{Regions, Selectors};
use crate::teardown::{Finder, plan_side_by_side, tear_down_all};

pub static TEARDOWN: About = About {
    name: "eks teardown",
    progress: Progress::Targets,
    default_timeout: Some(Duration::from_secs(3600)),
    calls: || rules::ALL.iter().flat_map(|rule| rule.of.apis()).chain([&CREATE_TAGS]).collect(),
    optional_calls: remains::calls,
    flag_calls: &[
        ("--delete-stacks", || [stacks::calls(), network::calls()].concat()),
        ("--delete-vpc", network::calls),
        ("--delete-dns", dns::calls),
    ],
    selector_calls: &[&LIST_CLUSTERS, &DESCRIBE_REGIONS],
};

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let region = |region: &str| Rc::new(session.in_region(region)) as Rc<dyn Connect>;
        teardown(run, &Cloud { account: session, region: &region }, &self).await
    }
}

pub async fn teardown(run: &Run, cloud: &Cloud<'_, dyn Connect>, request: &Request) -> Result<(), Stop> {
    let mut subjects = match &request.targets {
        Targets::Named(clusters) | Targets::InState(clusters) => named(run, cloud, request, clusters).await?,
        Targets::Matching(selectors, regions) => matching(run, cloud, request, selectors, regions).await?,
    };
    let in_state = request.terraform.as_ref().map(|state| state.clusters(terraform::EKS_CLUSTER)).unwrap_or_default();
    let state_names_them = matches!(request.targets, Targets::InState(_));
    if state_names_them {
        terraform::report_unnamed(run, &in_state, control_plane::KIND, control_plane::TYPE.action);
        // By its ARN, a rerun would take a cluster that only has the same name.
        run.state.rerun.take();
    }
    let may_delete_roles = request.options.delete_stacks && !subjects.is_empty();
    let other_regions = if may_delete_roles { OtherRegions::list(run, cloud).await? } else { Rc::default() };
    let mut by_region = BTreeMap::new();
    for subject in &mut subjects {
        subject.in_state = in_state.iter().filter(|it| it.arn.as_ref() == Some(&subject.arn)).cloned().collect();
        subject.only_state_names_it = state_names_them;
        subject.other_regions = other_regions.clone();
        let first = by_region.entry(subject.region.clone()).or_insert_with(|| subject.clone());
        subject.siblings = first.siblings.clone();
        subject.neighbours = first.neighbours.clone();
        subject.siblings.enrol(control_plane::KIND.id(&subject.name));
    }
    dns::check_zones_of_plan(&Finder::new(run, (cloud.region)(&run.region)), &request.options.delete_dns).await?;
    let plans = subjects.iter().enumerate();
    let plans = plan_side_by_side(plans.map(|(position, subject)| {
        let finder = Finder::new(&run.in_region(&subject.region), (cloud.region)(&subject.region));
        ClusterTeardown::plan(finder, subject, position, request)
    }));
    let questions = |teardowns: &[&ClusterTeardown]| match request.targets {
        Targets::Named(_) => {
            teardowns.iter().map(|teardown| Question::TypeName(teardown.subject.name.clone())).collect()
        }
        Targets::Matching(..) | Targets::InState(_) => vec![Question::TypeCount(teardowns.len())],
    };
    let teardowns = tear_down_all(run, plans, questions).await?;
    let remains = join_all(teardowns.iter().map(ClusterTeardown::remains)).await.concat();
    let mut listed = BTreeSet::new();
    run.state.remains.replace(Some(
        remains.into_iter().filter(|remnant| listed.insert((remnant.region.clone(), remnant.id.clone()))).collect(),
    ));
    let gone: Vec<_> =
        teardowns.iter().filter(|teardown| teardown.is_gone()).map(|teardown| &*teardown.subject.arn).collect();
    run.state.terraform.replace(request.terraform.as_ref().map(|state| state.advice(&gone)));
    Ok(())
}

fn subject(caller: &Caller, region: &str, name: &str, is_known: bool) -> Subject {
    let arn = format!("arn:{}:eks:{region}:{}:cluster/{name}", caller.partition, caller.account);
    Subject { name: name.into(), region: region.into(), arn, is_known, ..Subject::default() }
}

async fn named(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    request: &Request,
    clusters: &[TargetRef],
) -> Result<Vec<Subject>, Stop> {
    if clusters.is_empty() {
        return identity::check_if_named(run, cloud.account).await.map(|()| Vec::new());
    }
    let caller = identity::check(run, cloud.account).await?;
    let mut subjects = Vec::<Subject>::new();
    for TargetRef { id: name, arn } in clusters {
        let subject = match arn {
            // The bare names beside it would then be another account's clusters too, so none is touched.
            Some(arn) if arn.account != caller.account => return Err(caller.is_not(&arn.account, "the ARN").into()),
            Some(arn) => Subject { arn: arn.to_string(), ..subject(&caller, &arn.region, name, true) },
            None => subject(&caller, &run.region, name, false),
        };
        if subjects.iter().all(|known| (&known.region, &known.name) != (&subject.region, &subject.name)) {
            subjects.push(subject);
        }
    }
    let regions = BTreeSet::from_iter(subjects.iter().map(|subject| subject.region.clone()));
    run.check_plan_regions(&Vec::from_iter(regions))?;
    // Once the cluster and its groups are gone, only the ARN tells a finished teardown from a wrong region.
    let words: Vec<_> = subjects.iter().map(|subject| &subject.arn).chain(&request.rerun_flags).cloned().collect();
    run.state.rerun.replace(Some(terraform::piped(format!("settle eks teardown {}", words.join(" ")))));
    Ok(subjects)
}

async fn matching(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    request: &Request,
    selectors: &Selectors,
    choice: &Regions,
) -> Result<Vec<Subject>, Stop> {
    let search = async |run: &Run, caller: &Caller| {
        let arn_of = |name: &str| subject(caller, &run.region, name, true).arn;
        select::search(&Finder::new(run, (cloud.region)(&run.region)), selectors, &request.options, arn_of).await
    };
    let mut subjects = Vec::new();
    let (caller, searched) = regions::search(run, cloud.account, choice, search).await?;
    for (run, matches) in &searched {
        subjects.extend(matches.live.union(&matches.unfinished).map(|name| subject(&caller, &run.region, name, true)));
    }
    selectors.check_count(searched.iter().map(|(_, matches)| matches.live.len()).sum(), "clusters")?;
    if subjects.is_empty() {
        regions::warn_of_no_match(run, "cluster", &searched);
    }
    Ok(subjects)
}

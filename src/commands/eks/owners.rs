//! Which owners a cluster's teardown has: the cluster, and by their flags its records, its stacks and its network.

use std::rc::Rc;

use jiff::Timestamp;

use super::cluster::Cluster;
use super::dns::Records;
use super::facts::ClusterFacts;
use super::network::{self, Checked, Holder, Network};
use super::stacks::{StackOwner, StackSearch};
use super::subject::Subject;
use super::{Request, teardown_tag};
use crate::engine::{Run, Stop};
use crate::model::{Item, Within};
use crate::resources::{Query, address, stack, vpc};
use crate::teardown::{Finder, Teardown};

pub struct Owners<'a> {
    pub cluster: Rc<Cluster<'a>>,
    pub records: Option<Rc<Records<'a>>>,
    pub stacks: Option<Rc<StackSearch<'a>>>,
    pub network: Option<Rc<Network<'a>>>,
}

impl<'a> Owners<'a> {
    /// Finds them, and adds them to `teardown`.
    pub async fn add_to(teardown: &mut Teardown<'a>, subject: &'a Subject, request: &'a Request) -> Result<Self, Stop> {
        let finder = teardown.finder();
        let options = &request.options;
        let mut facts = ClusterFacts::establish(finder, subject, request).await?;
        let mut network = match &options.delete_vpc {
            Some(vpc) => Some(named_network(finder, subject, &mut facts, vpc).await?),
            None => None,
        };
        let stacks = options
            .delete_stacks
            .then(|| Rc::new(StackSearch::new(facts.name, facts.arn, facts.cluster.clone(), facts.created)));
        let mut listed = Vec::new();
        let mut network_stack = None;
        if let Some(search) = &stacks {
            listed = search.list(finder).await?;
            if let Some(first) =
                search.first_stack().filter(|first| facts.created.is_none() && !search.is_kept(&first.id))
            {
                facts.bound(search.vpc_of_first_stack(finder).await?, first.created);
            }
            if network.is_none() {
                (network, network_stack) = network_of_stacks(finder, subject, &facts, search, &listed).await?.unzip();
            }
        }
        facts.network_goes = network.is_some();
        facts.take_saved_plan(&finder.run)?;
        let cluster = Rc::new(Cluster::new(facts));
        let network = network.map(Rc::new);
        let has_zones = !options.delete_dns.is_empty();
        let records = if has_zones { Some(Rc::new(Records::new(finder, cluster.facts.clone()).await?)) } else { None };
        teardown.add(cluster.clone());
        if let Some(records) = &records {
            teardown.add(records.clone());
        }
        if let Some(search) = &stacks {
            let owner =
                StackOwner::new(subject, cluster.facts.clone(), search.clone(), listed, network_stack.flatten());
            teardown.add(Rc::new(owner));
        }
        if let Some(network) = &network {
            teardown.add(network.clone());
        }
        Ok(Self { cluster, records, stacks, network })
    }
}

/// A VPC that an earlier run has tagged also vouches for the cluster's leftovers in it.
async fn named_network<'a>(
    finder: &Finder,
    subject: &'a Subject,
    facts: &mut ClusterFacts<'a>,
    vpc: &str,
) -> Result<Network<'a>, Stop> {
    let checked =
        network::check_vpc(finder, subject, vpc, facts.cluster.as_ref(), facts.options.orphans_in.is_some()).await?;
    let tagged = if let Checked::Present(tagged) = checked { tagged } else { None };
    if let Some(created) = tagged {
        facts.vouch(vpc, created);
    }
    let of_live = facts.cluster.as_ref().and_then(|live| live.created);
    // With nothing to date the cluster by, the present is the time that makes the least count as its own.
    let created = of_live.or(tagged).or(facts.created).unwrap_or_else(|| finder.run.clock.now());
    Ok(Network::new(subject, facts.options, vpc, facts.tags(created), None, matches!(checked, Checked::Absent)))
}

/// With the ARN of the stack that holds it, unless that has gone.
async fn network_of_stacks<'a>(
    finder: &Finder,
    subject: &'a Subject,
    facts: &ClusterFacts<'a>,
    search: &Rc<StackSearch<'a>>,
    listed: &[String],
) -> Result<Option<(Network<'a>, Option<String>)>, Stop> {
    let network = |vpc: &str, stack: Option<String>, is_gone| {
        let holder = stack.clone().map(|stack| Holder { search: search.clone(), stack });
        // A stack outlasts all that is tagged, so any fixed time serves.
        Some((Network::new(subject, facts.options, vpc, facts.tags(Timestamp::UNIX_EPOCH), holder, is_gone), stack))
    };
    let is_gone = async |vpc: &str| {
        finder.search(&vpc::TYPE, &Query::Ids(vec![vpc.into()]), &[]).await.map(|found| found.is_empty())
    };
    for stack in listed.iter().filter(|id| search.is_to_go(id)) {
        if let [vpc] = &search.vpcs_of(stack)[..]
            && facts.within.holds(Some(vpc))
        {
            return Ok(network(vpc, Some(stack.clone()), false));
        }
    }
    // Only a VPC that is gone is taken from a plan, so that an edited one cannot name another.
    if let Some((stack, vpc)) = planned_network_stack(&finder.run, subject)
        && search.vpcs_of(&stack).iter().all(|held| *held == vpc)
        && is_gone(&vpc).await?
    {
        return Ok(network(&vpc, Some(stack), true));
    }
    // An address that an earlier run has tagged may outlast its VPC and its stack.
    let tagged = Query::Tagged(vec![teardown_tag::KEY.into()], Within::WholeRegion);
    if facts.cluster.is_none()
        && finder
            .search(&address::TYPE, &tagged, &[])
            .await?
            .iter()
            .any(|it| teardown_tag::read(it, &subject.arn).is_some())
        && let Some(vpc) = search.vpc_of_first_stack(finder).await?
        && is_gone(&vpc).await?
    {
        return Ok(network(&vpc, None, true));
    }
    Ok(None)
}

/// The stack and the VPC of a saved plan's network, so that a rerun confirms its rows.
fn planned_network_stack(run: &Run, subject: &Subject) -> Option<(String, String)> {
    let is_ours = |item: &&Item| {
        item.is_planned(stack::KIND)
            && item.region == subject.region
            && item.id.contains(&format!(":stack/eksctl-{}-cluster/", subject.name))
    };
    let item = run.saved_plan()?.items.iter().find(is_ours)?;
    Some((item.id.clone(), item.owner.clone().filter(|owner| *owner != subject.name)?))
}

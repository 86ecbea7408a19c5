//! What goes after the cluster, each by its own flag: its stacks, and then its network.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;

use super::Options;
use super::network::{self, Checked, Holder, Network};
use super::search::Search;
use super::siblings::Deletions;
use super::stacks::{StackOwner, StackSearch, VPC};
use super::subject::Subject;
use super::teardown_tag;
use crate::engine::{Mode, Run, Stop};
use crate::model::{Item, Ref, Within};
use crate::resources::{Phase, Query, Resource, address, security_group, stack, vpc};
use crate::teardown::{Inventory, Owner, blocked_by, close, finish, protected};

pub struct Sequel<'a> {
    subject: &'a Subject,
    has_tagged: Cell<bool>,
    pub search: Option<Rc<StackSearch>>,
    stacks: Option<StackOwner<'a>>,
    pub network: Option<Network<'a>>,
}

impl<'a> Sequel<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self { subject, has_tagged: Cell::default(), search: None, stacks: None, network: None }
    }

    /// Finds which VPC is to go. One that an earlier run has tagged also vouches for the cluster's leftovers in it.
    pub async fn establish(cluster: &Search<'_>, subject: &'a Subject, options: &Options) -> Result<Self, Stop> {
        let (finder, live, mut sequel) = (&cluster.finder, cluster.scope().cluster.clone(), Self::new(subject));
        if let Some(vpc) = &options.delete_vpc {
            let checked = network::check_vpc(finder, subject, vpc, live.as_ref(), options.orphans_in.is_some()).await?;
            let (tagged, is_absent) =
                if let Checked::Present(tagged) = checked { (tagged, false) } else { (None, true) };
            tagged.into_iter().for_each(|created| cluster.vouch(vpc, created));
            // With nothing to date the cluster by, the present is the time that makes the least count as its own.
            let created = live
                .as_ref()
                .and_then(|live| live.created)
                .or(tagged)
                .or(cluster.scope().created)
                .unwrap_or_else(|| finder.run.clock.now());
            sequel.network = Some(
                Network::new(finder.fork(), subject, vpc, cluster.tags(created), None, options)
                    .expecting_nothing(is_absent),
            );
        }
        if !options.delete_stacks {
            return Ok(sequel);
        }
        let search = Rc::new(StackSearch::new(finder.fork(), subject, live.clone(), cluster.scope().created));
        let listed = search.list().await?;
        if let Some(first) = search.first_stack().filter(|_| cluster.scope().created.is_none()) {
            cluster.bound(search.vpc_of_first_stack().await?, first.created);
        }
        let sole_vpc = |id: &String| Some((id.clone(), <[_; 1]>::try_from(search.vpcs_of(id)).ok()?));
        let is_the_clusters = |vpc: &String| cluster.scope().within.holds(Some(vpc));
        let found =
            listed.iter().filter(|id| search.is_to_go(id)).filter_map(sole_vpc).find(|(_, [vpc])| is_the_clusters(vpc));
        let (mut network_stack, mut is_absent) = (found.map(|(stack, [vpc])| (stack, vpc)), false);
        // Only a VPC that is gone is taken from a plan, so that an edited one cannot name another.
        if let Some((stack, vpc)) = planned_network_stack(&finder.run, subject).filter(|_| network_stack.is_none())
            && search.vpcs_of(&stack).iter().all(|held| *held == vpc)
            && finder.search(&vpc::TYPE, &Query::Ids(vec![vpc.clone()]), &[]).await?.is_empty()
        {
            (network_stack, is_absent) = (Some((stack, vpc)), true);
        }
        let network_stack = network_stack.filter(|_| sequel.network.is_none());
        if let Some((stack, vpc)) = network_stack.clone() {
            // A stack outlasts all that is tagged, so any fixed time serves.
            let holder = Holder { search: search.clone(), stack };
            sequel.network = Some(
                Network::new(finder.fork(), subject, &vpc, cluster.tags(Timestamp::UNIX_EPOCH), Some(holder), options)
                    .expecting_nothing(is_absent),
            );
        }
        if sequel.network.is_none() && live.is_none() {
            sequel.network = network_of_deleted_stack(cluster, subject, &search, options).await?;
        }
        let mut stacks = StackOwner::new(
            finder.fork(),
            subject,
            search.clone(),
            listed,
            network_stack.map(|(stack, _)| stack),
            options.disable_protection,
        );
        stacks.goes_last = search.first_stack().filter(|_| cluster.has_selectors()).map(|first| first.id);
        sequel.stacks = Some(stacks);
        sequel.search = Some(search);
        Ok(sequel)
    }

    pub fn inventories(&self) -> Vec<&Inventory> {
        self.stacks.iter().map(Owner::inventory).chain(self.network.iter().map(Owner::inventory)).collect()
    }

    /// `going` is all that goes with the cluster.
    pub fn deletions(&self, going: BTreeSet<Ref>) -> Deletions {
        let held = self.search.iter().flat_map(|search| search.held_by_those_to_go());
        let typed = |held: &Resource| format!("{} {}", held.evidence.name.as_deref().unwrap_or_default(), held.label);
        Deletions { going, in_stacks: held.flat_map(|held| [typed(&held), held.label]).collect() }
    }

    pub async fn survey(&self, going: BTreeSet<Ref>) -> Result<(), Stop> {
        if let Some(stacks) = &self.stacks {
            stacks.survey_all().await?;
        }
        let Some(network) = &self.network else { return Ok(()) };
        network.leave_to_others(self.deletions(going));
        network.survey_all().await
    }

    /// Only a tag tells a selector of its unfinished teardown, and a stack takes none. So the groups and the VPC of
    /// the stack that goes last get them.
    pub async fn tag_for_selector(&self, cluster: &Search<'_>) -> Result<(), Stop> {
        let (Some(search), Some(created)) = (&self.search, cluster.scope().created) else { return Ok(()) };
        let Some(last) = self.stacks.as_ref().and_then(|stacks| stacks.goes_last.as_ref()) else { return Ok(()) };
        let inventory = self.inventories().into_iter().find(|inventory| inventory.open(stack::KIND).contains(last));
        let permit = inventory.and_then(|inventory| inventory.part()?.permit_tag(stack::KIND, last));
        let Some(permit) = permit.filter(|_| !self.has_tagged.get()) else { return Ok(()) };
        for (of, type_name) in [(&security_group::TYPE, "AWS::EC2::SecurityGroup"), (&vpc::TYPE, VPC)] {
            let ids: Vec<_> = search.held_of_type(last, type_name).into_iter().map(|id| (permit.clone(), id)).collect();
            cluster.tags(created).write(&cluster.finder, of, &ids).await?;
        }
        self.has_tagged.set(true);
        Ok(())
    }

    /// Fails what is protected or cannot go. Returns the first failure, which must stop the cluster's teardown too.
    pub fn check_before_first_write(&self, lifts_protection: bool) -> Option<Ref> {
        for inventory in self.inventories() {
            inventory.for_each_open(|_, target, resource, phase| match phase {
                Phase::Leaving => {}
                Phase::Stuck(problem) => target.fail((**problem).clone()),
                _ if resource.protected != Some(true) => {}
                _ if lifts_protection => target.note_protection_will_be_lifted(),
                _ => target.fail(protected()),
            });
        }
        self.inventories().into_iter().find_map(Inventory::any_failure)
    }

    pub fn keep(&self, reason: &str) {
        self.inventories()
            .into_iter()
            .for_each(|inventory| inventory.for_each_open(|_, target, _, _| target.keep(reason)));
    }

    /// Each goes only if all before it has. `failure` is the cluster's.
    pub async fn finish(&self, mut outcome: Result<(), Stop>, failure: Option<Ref>, going: BTreeSet<Ref>) {
        let first_failure =
            || failure.clone().or_else(|| self.inventories().into_iter().find_map(Inventory::any_failure));
        if let Some(stacks) = &self.stacks {
            self.subject.neighbours.forget_children().await;
            outcome = follow(stacks, outcome, first_failure()).await;
        }
        self.subject.siblings.finish(&self.subject.name, outcome.is_ok() && first_failure().is_none());
        let Some(network) = &self.network else { return };
        network.leave_to_others(self.deletions(going));
        // A tenant may be why a security group of the cluster has failed.
        let is_group_in_use = failure.as_ref().is_some_and(|(kind, _)| *kind == security_group::KIND);
        if is_group_in_use && network.finder().run.mode == Mode::Apply && network.survey_all().await.is_ok() {
            network.refuse_if_in_use();
        }
        drop(follow(network, outcome, first_failure()).await);
    }
}

/// An address that an earlier run has tagged may outlast its VPC and its stack.
async fn network_of_deleted_stack<'a>(
    cluster: &Search<'_>,
    subject: &'a Subject,
    stacks: &StackSearch,
    options: &Options,
) -> Result<Option<Network<'a>>, Stop> {
    let (finder, tagged) = (&cluster.finder, Query::Tagged(vec![teardown_tag::KEY.into()], Within::WholeRegion));
    let addresses = finder.search(&address::TYPE, &tagged, &[]).await?;
    if addresses.iter().all(|address| teardown_tag::read(address, &subject.arn).is_none()) {
        return Ok(None);
    }
    let Some(vpc) = stacks.vpc_of_first_stack().await? else { return Ok(None) };
    let is_gone = finder.search(&vpc::TYPE, &Query::Ids(vec![vpc.clone()]), &[]).await?.is_empty();
    let network = || Network::new(finder.fork(), subject, &vpc, cluster.tags(Timestamp::UNIX_EPOCH), None, options);
    Ok(is_gone.then(|| network().expecting_nothing(true)))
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

async fn follow(owner: &impl Owner, outcome: Result<(), Stop>, failure: Option<Ref>) -> Result<(), Stop> {
    match failure.filter(|_| owner.finder().run.mode != Mode::DryRun) {
        _ if outcome.is_err() => close(owner, &outcome),
        Some(cause) => owner.inventory().for_each_open(|_, target, _, _| target.fail(blocked_by(&cause))),
        None => return finish(owner).await,
    }
    outcome
}

//! What goes after the cluster, each by its own flag: its stacks, and then its network.

use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;

use super::Options;
use super::network::{self, Checked, Holder, Network};
use super::search::Search;
use super::stacks::{StackOwner, StackSearch};
use super::subject::Subject;
use crate::engine::{Mode, Run, Stop};
use crate::model::{Item, Ref};
use crate::resources::{Phase, Query, security_group, stack, vpc};
use crate::teardown::{Inventory, Owner, blocked_by, close, finish, protected};

#[derive(Default)]
pub struct Sequel<'a> {
    pub search: Option<Rc<StackSearch>>,
    stacks: Option<StackOwner<'a>>,
    pub network: Option<Network<'a>>,
}

impl<'a> Sequel<'a> {
    /// Finds which VPC is to go. One that an earlier run has tagged also vouches for the cluster's leftovers in it.
    pub async fn establish(cluster: &Search<'_>, subject: &'a Subject, options: &Options) -> Result<Self, Stop> {
        let (finder, live, mut sequel) = (&cluster.finder, cluster.scope().cluster.clone(), Self::default());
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
            sequel.network =
                Some(Network::new(finder.fork(), subject, vpc, created, None, options).expecting_nothing(is_absent));
        }
        if !options.delete_stacks {
            return Ok(sequel);
        }
        let search = Rc::new(StackSearch::new(finder.fork(), &subject.name, live.clone(), cluster.scope().created));
        let listed = search.list().await?;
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
                Network::new(finder.fork(), subject, &vpc, Timestamp::UNIX_EPOCH, Some(holder), options)
                    .expecting_nothing(is_absent),
            );
        }
        sequel.stacks = Some(StackOwner::new(
            finder.fork(),
            subject,
            search.clone(),
            listed,
            network_stack.map(|(stack, _)| stack),
            options.disable_protection,
        ));
        sequel.search = Some(search);
        Ok(sequel)
    }

    pub fn inventories(&self) -> Vec<&Inventory> {
        self.stacks.iter().map(Owner::inventory).chain(self.network.iter().map(Owner::inventory)).collect()
    }

    /// The physical ids of all that the stacks take along.
    pub fn in_stacks(&self) -> BTreeSet<String> {
        self.search.iter().flat_map(|search| search.held_by_those_to_go()).map(|held| held.label).collect()
    }

    /// `going` is all that goes with the cluster.
    pub async fn survey(&self, going: BTreeSet<Ref>) -> Result<(), Stop> {
        if let Some(stacks) = &self.stacks {
            stacks.survey_all().await?;
        }
        let Some(network) = &self.network else { return Ok(()) };
        network.leave_to_others(going, self.in_stacks());
        network.survey_all().await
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
            outcome = follow(stacks, outcome, first_failure()).await;
        }
        let Some(network) = &self.network else { return };
        network.leave_to_others(going, self.in_stacks());
        // A tenant may be why a security group of the cluster has failed.
        let is_group_in_use = failure.as_ref().is_some_and(|(kind, _)| *kind == security_group::KIND);
        if is_group_in_use && network.finder().run.mode == Mode::Apply && network.survey_all().await.is_ok() {
            network.refuse_if_in_use();
        }
        drop(follow(network, outcome, first_failure()).await);
    }
}

/// The stack and the VPC of a saved plan's network, so that a rerun confirms its rows.
fn planned_network_stack(run: &Run, subject: &Subject) -> Option<(String, String)> {
    let is_ours = |item: &&Item| {
        item.is_planned(stack::KIND)
            && item.region == subject.region
            && item.id.contains(&format!(":stack/eksctl-{}-cluster/", subject.name))
    };
    let item = run.saved_plan()?.items().iter().find(is_ours)?;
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

//! A cluster's records as an owner. Route 53 has no filter, so the zones are read only when there is a cause.
//!
//! Once a load balancer is gone, only the run that saw it can tell which records were its own. So there is a stage before
//! the Kubernetes objects go, one after them, and one when the nodes that external-dns runs on are gone.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::records::{Balancers, Zone, compact};
use super::{loose_ends, zones};
use crate::commands::eks::facts::ClusterFacts;
use crate::commands::eks::rules::{NODES, Round};
use crate::engine::{Page, Stop};
use crate::model::{Code, Kind, Problem, Remnant, Status};
use crate::resources::kubernetes::{GATEWAY, INGRESS, NODE_POOL, SERVICE};
use crate::resources::{
    Query, Record, auto_scaling_group, capability, classic_load_balancer, cluster, fargate_profile, instance,
    load_balancer, nodegroup, plain_name, record,
};
use crate::teardown::{Context, Entry, Finder, Findings, Focus, Inventory, Owner, Setup, Stage, Until};

const BALANCERS: &[Kind] = &[classic_load_balancer::KIND, load_balancer::KIND];
/// For this long after it ended, a reading of the zones may serve again.
const FRESH: Duration = Duration::from_secs(5);
/// How often one record is deleted in a run before whatever puts it back is taken to outlive the cluster.
const MOST_DELETIONS: u32 = 12;

const FIRST: Kind = Kind("route53:first");
const AFTER_KUBERNETES: Kind = Kind("route53:after-kubernetes");
const LAST: Kind = Kind("route53:last");

const fn stage(name: Kind, after: &'static [Kind], before: &'static [Kind], until: Until) -> Stage {
    Stage { name, after, before, until, rests_on: BALANCERS, ..Stage::remove(&record::TYPE, Round::Main as u8) }
}

static STAGES: [Stage; 3] = [
    stage(
        FIRST,
        &[capability::KIND],
        &[INGRESS, GATEWAY, SERVICE, nodegroup::KIND, fargate_profile::KIND, auto_scaling_group::KIND],
        Until::Accepted,
    ),
    stage(AFTER_KUBERNETES, &[FIRST, NODE_POOL], NODES, Until::Accepted),
    // Under Auto Mode external-dns runs until the cluster is gone, so what it puts back is left for a later round. The
    // control plane comes after the load balancers' stages, so this also precedes those that Auto Mode deletes.
    stage(LAST, &[instance::KIND], BALANCERS, Until::Gone(2)),
];

/// How far the teardown has come. When this changes, the zones may hold something new.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Milestone {
    balancers_known: usize,
    balancers_left: bool,
    cluster_left: bool,
    writes: u32,
}

#[derive(Clone, Copy)]
struct Reading {
    ended: Instant,
    milestone: Milestone,
    /// Nothing if it was part of a whole search.
    stage: Option<Kind>,
}

struct ZoneReadings {
    zones: Vec<Zone>,
    latest: Option<Reading>,
}

pub struct Records<'a> {
    facts: Rc<ClusterFacts<'a>>,
    memory: RefCell<ZoneReadings>,
}

/// The cluster's load balancers that pass `test`. One that is gone keeps its row, and nothing else ties a record to it.
fn balancers(cluster: &Inventory, test: impl Fn(&Entry) -> bool) -> Balancers {
    let mut balancers = Balancers::new();
    cluster.visit(|kind, entry| {
        let resource = &entry.resource;
        if BALANCERS.contains(&kind) && !resource.label.is_empty() && test(entry) {
            balancers
                .insert(plain_name(&resource.label), resource.evidence.name.as_ref().unwrap_or(&resource.id).clone());
        }
    });
    balancers
}

fn has_balancers_left(context: Context<'_>) -> bool {
    BALANCERS.iter().any(|&kind| context.principal().has_open(kind))
}

impl<'a> Records<'a> {
    /// Fails if a zone is unknown or ambiguous.
    pub async fn new(finder: &Finder, facts: Rc<ClusterFacts<'a>>) -> Result<Self, Stop> {
        let zones = zones::resolve(finder, &facts.options.delete_dns).await?.into_iter().map(Zone::new).collect();
        Ok(Self { facts, memory: RefCell::new(ZoneReadings { zones, latest: None }) })
    }

    async fn read_zone(&self, finder: &Finder, zone: String, known: &Balancers) -> Result<Vec<Record>, Stop> {
        let calls = finder.calls(&record::TYPE);
        let query = Query::Named(zone);
        let page = async |token| {
            let Page { items, next } = calls.list(&query, token).await?;
            let records = items.iter().map(|set| Ok(compact(record::parts(set)?.1.clone(), known, self.facts.region)));
            Page::of(records, next.as_deref())
        };
        finder.run.read_all(record::TYPE.list, page).await
    }

    async fn read_if_due(&self, stage: Option<Kind>, context: Context<'_>) -> Result<(), Stop> {
        let Context { finder, inventory, .. } = context;
        let known =
            balancers(context.principal(), |entry| entry.is_open() || entry.status() == Some(Status::Confirmed));
        let mut milestone = Milestone {
            balancers_known: known.len(),
            balancers_left: has_balancers_left(context),
            cluster_left: context.principal().has_open(cluster::KIND),
            writes: 0,
        };
        inventory.visit(|_, entry| milestone.writes += entry.writes);
        let serves = |latest: Reading| match stage {
            _ if latest.milestone != milestone => false,
            None if !inventory.has_open(record::KIND) => true,
            _ => latest.ended.elapsed() < FRESH && [None, Some(FIRST), latest.stage].contains(&stage),
        };
        if self.memory.borrow().latest.is_some_and(serves) {
            return Ok(());
        }
        // With no load balancer and no row, no record can be the cluster's.
        let zones = if known.is_empty() && inventory.is_empty() { 0 } else { self.memory.borrow().zones.len() };
        for index in 0..zones {
            let id = self.memory.borrow().zones[index].id.clone();
            let all = self.read_zone(finder, id, &known).await?;
            self.memory.borrow_mut().zones[index].take_listing(all, &known, self.facts.region, inventory);
        }
        self.memory.borrow_mut().latest = Some(Reading { ended: Instant::now(), milestone, stage });
        Ok(())
    }

    /// `inventories` are all of the teardown's, the cluster's first.
    pub fn remains(&self, inventories: &[Inventory]) -> Vec<Remnant> {
        let is_gone = |status: Option<Status>| matches!(status, Some(Status::Confirmed | Status::Planned));
        let memory = self.memory.borrow();
        let region = self.facts.region;
        let all = memory.zones.iter().flat_map(|zone| zone.others.iter().map(|record| (record.id(&zone.id), record)));
        let stays = |id: &String| !inventories.iter().any(|inventory| is_gone(inventory.status(record::KIND, id)));
        let (ids, staying): (Vec<_>, Vec<_>) = all.filter(|(id, _)| stays(id)).unzip();
        let mut deleted =
            BTreeSet::from_iter(memory.zones.iter().flat_map(|zone| &zone.served).map(|(name, _)| name.clone()));
        deleted.extend(balancers(&inventories[0], |entry| is_gone(entry.status())).into_keys());
        let remnant = |(index, hint): (usize, String)| Remnant {
            kind: record::KIND,
            id: ids[index].clone(),
            region: region.into(),
            billing: None,
            hint,
        };
        loose_ends::find(&staying, deleted, region).into_iter().map(remnant).collect()
    }
}

/// Refuses the records of a name of which each has come back too often.
fn refuse_those_that_come_back(inventory: &Inventory, findings: &mut Findings) {
    let mut fewest = BTreeMap::new();
    for (_, found) in findings.to_go() {
        let deletions = inventory.read(record::KIND, &found.resource.id, |entry| entry.deletions).unwrap_or(0);
        let of_name = fewest.entry(found.resource.label.clone()).or_insert(deletions);
        *of_name = deletions.min(*of_name);
    }
    findings.refuse(|_, found| {
        let message = format!("It was deleted {MOST_DELETIONS} times, and something puts it back.");
        let hint = "Stop what makes it, such as an external-dns outside the cluster, then run it again.";
        (fewest[&found.resource.label] >= MOST_DELETIONS)
            .then(|| Problem::failed(Code::RecordComesBack, message, hint).retryable())
    });
}

#[async_trait(?Send)]
impl Owner for Records<'_> {
    fn setup(&self) -> Setup {
        Setup { rounds: Round::Main as u8..=Round::Groups as u8, ..Setup::new(self.facts.name, &STAGES) }
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        self.read_if_due(if let Focus::Stage(stage) = focus { Some(stage.name) } else { None }, context).await?;
        let may_go = |entry: &Entry| entry.resource.protected != Some(true) || self.facts.options.disable_protection;
        let going =
            balancers(context.principal(), |it| (it.is_open() && may_go(it)) || it.status() == Some(Status::Confirmed));
        let zones = &mut self.memory.borrow_mut().zones;
        let found = zones.iter_mut().flat_map(|zone| zone.judge(&going, self.facts.region, context.inventory));
        let mut findings = Findings::of(&record::TYPE, found.collect());
        refuse_those_that_come_back(context.inventory, &mut findings);
        Ok(findings)
    }

    fn time_for(&self, stage: &Stage, context: Context<'_>) -> Option<Duration> {
        let has_records = context.inventory.has_open(record::KIND);
        let is_due = match stage.name {
            FIRST => has_records || !context.has_run(FIRST),
            AFTER_KUBERNETES => context.has_run(NODE_POOL) && !context.has_run(AFTER_KUBERNETES),
            _ => has_records || has_balancers_left(context),
        };
        is_due.then_some(Duration::MAX)
    }

    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        self.facts.same_cluster(context.finder, 1).await.map(drop)
    }
}

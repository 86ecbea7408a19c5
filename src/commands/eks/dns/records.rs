//! What the named zones hold for one cluster. Route 53 has no filter, so a zone is read only when there is a cause.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

use super::claims::{self, History, Served};
use super::{loose_ends, zones};
use crate::commands::eks::scope::OwnershipProof;
use crate::commands::eks::search::Search;
use crate::engine::{CallResult, Mode, Page, Stop};
use crate::model::{Kind, Remnant, ResourceEvidence, Status, Target};
use crate::resources::record::{self, Dns, Record, Zone, plain};
use crate::resources::{Phase, Resource, classic_load_balancer, load_balancer};
use crate::teardown::{Claim, Found};

pub const BALANCERS: [Kind; 2] = [classic_load_balancer::KIND, load_balancer::KIND];
/// For this long after it ended, a reading of the zones may serve again.
const FRESH: Duration = Duration::from_secs(5);

/// The records of one name that are to go, with their rows. They go in one batch.
pub struct Name {
    pub zone: String,
    pub records: Vec<(String, Record, Target)>,
}

struct Balancer {
    shown: String,
    row: Target,
    stays_protected: bool,
}

/// How far the teardown has come. When this changes, the zones may hold something new.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Milestone {
    balancers_known: usize,
    balancers_left: bool,
    cluster_gone: bool,
}

pub struct Records {
    pub(super) dns: Box<dyn Dns>,
    zones: Vec<Zone>,
    /// By DNS name. One that is gone is remembered, since nothing else ties a record to it.
    balancers: RefCell<BTreeMap<String, Balancer>>,
    /// By zone, the records that matter.
    listed: RefCell<BTreeMap<String, Vec<Record>>>,
    /// By zone, every record that leads somewhere or is external-dns's.
    others: RefCell<BTreeMap<String, Vec<Record>>>,
    served: RefCell<BTreeMap<String, Served>>,
    history: RefCell<History>,
    /// The ids of those that have a row.
    rows: RefCell<BTreeSet<String>>,
    last_read: Cell<Option<(Instant, Milestone)>>,
}

impl Records {
    /// Fails if a zone is unknown or ambiguous.
    pub async fn new(search: &Search<'_>, dns: Box<dyn Dns>, named: &[String]) -> Result<Self, Stop> {
        let zones = zones::resolve(&search.finder.run, &*dns, named).await?;
        search.inventory.expect_planned(&record::TYPE);
        Ok(Self {
            dns,
            zones,
            balancers: RefCell::default(),
            listed: RefCell::default(),
            others: RefCell::default(),
            served: RefCell::default(),
            history: RefCell::default(),
            rows: RefCell::new(search.inventory.open(record::KIND).into_iter().collect()),
            last_read: Cell::new(None),
        })
    }

    /// To be called after each search for load balancers.
    pub fn note_balancers(&self, search: &Search<'_>) {
        if search.scope().proof == OwnershipProof::Unvouched && search.finder.run.mode != Mode::WaitOnly {
            return;
        }
        let lifts = search.scope().options.disable_protection || search.finder.run.mode == Mode::WaitOnly;
        search.inventory.for_each_open(|kind, row, resource, _| {
            if BALANCERS.contains(&kind) && !resource.label.is_empty() {
                let balancer = Balancer {
                    shown: resource.evidence.name.clone().unwrap_or_else(|| resource.id.clone()),
                    row: row.clone(),
                    stays_protected: resource.protected == Some(true) && !lifts,
                };
                self.balancers.borrow_mut().insert(plain(&resource.label), balancer);
            }
        });
    }

    /// Those that the run deletes, or has seen go.
    fn going(&self) -> BTreeMap<String, String> {
        let mut going = BTreeMap::new();
        for (name, balancer) in self.balancers.borrow().iter() {
            let is_due = balancer.row.is_open() && !balancer.stays_protected;
            if is_due || balancer.row.status() == Some(Status::Confirmed) {
                going.insert(name.clone(), balancer.shown.clone());
            }
        }
        going
    }

    fn milestone(&self, search: &Search<'_>) -> Milestone {
        Milestone {
            balancers_known: self.balancers.borrow().len(),
            balancers_left: BALANCERS.iter().any(|&kind| search.inventory.has_open(kind)),
            cluster_gone: search.scope().cluster_gone,
        }
    }

    pub(super) fn has_moved_on(&self, search: &Search<'_>) -> bool {
        self.last_read.get().is_none_or(|(_, then)| then != self.milestone(search))
    }

    pub(super) fn is_fresh(&self, search: &Search<'_>) -> bool {
        self.last_read.get().is_some_and(|(at, then)| at.elapsed() < FRESH && then == self.milestone(search))
    }

    /// A write has been sent, so what was read before it proves nothing.
    pub(super) fn forget_reading(&self) {
        self.last_read.set(None);
    }

    /// The zones' part in a whole search, once the load balancers have been searched for.
    pub async fn survey(&self, search: &Search<'_>) -> Result<(), Stop> {
        self.note_balancers(search);
        if self.has_moved_on(search) || (search.inventory.has_open(record::KIND) && !self.is_fresh(search)) {
            self.read(search).await?;
        }
        self.take_in(search);
        Ok(())
    }

    pub(super) async fn read(&self, search: &Search<'_>) -> Result<(), Stop> {
        let milestone = self.milestone(search);
        // With no load balancer and no row, no record can be the cluster's.
        if milestone.balancers_known > 0 || !self.rows.borrow().is_empty() {
            for zone in &self.zones {
                let records = self.read_zone(search, zone).await?;
                self.listed.borrow_mut().insert(zone.id.clone(), records);
            }
        }
        self.last_read.set(Some((Instant::now(), milestone)));
        Ok(())
    }

    fn names_a_balancer(&self, record: &Record, region: &str) -> bool {
        claims::targets(record, region).iter().any(|target| self.balancers.borrow().contains_key(target))
    }

    /// Of a stranger's record only the name, type, share and target are held on to.
    async fn page(&self, zone: &Zone, region: &str, token: Option<String>) -> CallResult<Page<Record>> {
        let mut page = self.dns.records(&zone.id, token).await?;
        for record in &mut page.items {
            if claims::registry_owner(record).is_none() && !self.names_a_balancer(record, region) {
                record.listed = String::new();
                if record.record_type != "CNAME" {
                    record.values = Vec::new();
                }
            }
        }
        Ok(page)
    }

    async fn read_zone(&self, search: &Search<'_>, zone: &Zone) -> Result<Vec<Record>, Stop> {
        let run = &search.finder.run;
        let region: &str = &run.region;
        let all = run.read_all(&record::LIST, |token| self.page(zone, region, token)).await?;
        let mut stems = BTreeSet::new();
        for record in &all {
            if self.names_a_balancer(record, region) || self.rows.borrow().contains(&record.id(&zone.id)) {
                stems.insert(claims::stem(&record.name).to_owned());
            }
        }
        for (name, _) in self.served.borrow().get(&zone.id).into_iter().flatten() {
            stems.insert(claims::stem(name).to_owned());
        }
        let others = all.iter().filter(|record| claims::is_address(record) || claims::registry_owner(record).is_some());
        self.others.borrow_mut().insert(zone.id.clone(), others.cloned().collect());
        // Pages that are read during a change may show a record twice.
        let mut by_id = BTreeMap::new();
        for record in all.into_iter().filter(|record| stems.contains(claims::stem(&record.name))) {
            by_id.insert(record.id(&zone.id), record);
        }
        Ok(by_id.into_values().collect())
    }

    pub fn remains(&self, search: &Search<'_>) -> Vec<Remnant> {
        let is_gone = |status: Option<Status>| matches!(status, Some(Status::Confirmed | Status::Planned));
        let (others, rows, region) = (self.others.borrow(), self.rows.borrow(), &search.finder.run.region);
        let all = others.iter().flat_map(|(zone, records)| records.iter().map(move |record| (record.id(zone), record)));
        let stays = |id: &String| !(rows.contains(id) && is_gone(search.inventory.target(&record::TYPE, id).status()));
        let (ids, staying): (Vec<_>, Vec<_>) = all.filter(|(id, _)| stays(id)).unzip();
        let mut deleted: BTreeSet<_> = self.served.borrow().values().flatten().map(|(name, _)| name.clone()).collect();
        deleted.extend(
            self.balancers.borrow().iter().filter(|(_, its)| is_gone(its.row.status())).map(|(name, _)| name.clone()),
        );
        let remnant = |(index, hint): (usize, String)| Remnant {
            kind: record::KIND,
            id: ids[index].clone(),
            region: region.to_string(),
            billing: None,
            hint,
        };
        loose_ends::find(&staying, deleted, region).into_iter().map(remnant).collect()
    }

    /// Judges the latest reading and records it. Returns what is to go.
    pub(super) fn take_in(&self, search: &Search<'_>) -> Vec<Name> {
        let (inventory, going) = (&search.inventory, self.going());
        let (listed, mut served, mut rows) = (self.listed.borrow(), self.served.borrow_mut(), self.rows.borrow_mut());
        let is_kept_by_plan = |id: &str| {
            inventory
                .part()
                .is_some_and(|part| part.item(record::KIND, id).is_some_and(|item| item.status == Status::Kept))
        };
        let (mut found, mut ours) = (Vec::new(), Vec::new());
        for zone in &self.zones {
            let Some(records) = listed.get(&zone.id) else { continue };
            let may_go = |record: &Record| {
                let resource = resource_of(record.id(&zone.id), Some(record.shown_name()));
                let has_failed =
                    rows.contains(&resource.id) && inventory.target(&record::TYPE, &resource.id).has_error();
                !has_failed
                    && inventory.within_plan(&record::TYPE, &resource, Claim::Ours(String::new())) != Claim::NotInPlan
            };
            let served = served.entry(zone.id.clone()).or_default();
            let mut verdicts = claims::judge(&zone.name, records, &search.finder.run.region, &going, served, may_go);
            self.history.borrow_mut().review(&zone.id, &mut verdicts);
            for judged in verdicts {
                let id = judged.record.id(&zone.id);
                let claim = match judged.claim {
                    Claim::Foreign if !rows.contains(&id) => continue,
                    Claim::Foreign => Claim::Kept("nothing ties it to a load balancer that this run deletes".into()),
                    Claim::Ours(_) if is_kept_by_plan(&id) && claims::registry_owner(judged.record).is_some() => {
                        Claim::Kept("the plan keeps it".into())
                    }
                    claim => claim,
                };
                if matches!(claim, Claim::Ours(_)) {
                    ours.push((&zone.id, judged.goes_with, id.clone(), judged.record));
                }
                rows.insert(id.clone());
                let resource = resource_of(id, Some(judged.record.shown_name()));
                found.push(Found { resource, claim, phase: Phase::Ready });
            }
        }
        inventory.record(&record::TYPE, found);
        let mut names: BTreeMap<(&String, &str), Name> = BTreeMap::new();
        for (zone, name, id, record) in ours {
            let row = inventory.target(&record::TYPE, &id);
            if row.is_open() {
                let name =
                    names.entry((zone, name)).or_insert_with(|| Name { zone: zone.clone(), records: Vec::new() });
                name.records.push((id, record.clone(), row));
            }
        }
        names.into_values().collect()
    }
}

fn resource_of(id: String, name: Option<String>) -> Resource {
    let evidence = ResourceEvidence { name, ..ResourceEvidence::default() };
    Resource { id, state: "present".into(), evidence, ..Resource::default() }
}

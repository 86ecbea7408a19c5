//! What a run knows of one zone, and its verdicts on the records there. There is no I/O here.

use std::collections::{BTreeMap, BTreeSet};

use super::claims::{self, History, Served};
use crate::model::Status;
use crate::resources::{Phase, Record, Resource, record};
use crate::teardown::{Claim, Entry, Found, Inventory};

/// By DNS name, what each load balancer is called in messages.
pub type Balancers = BTreeMap<String, String>;

#[derive(Default)]
pub struct Zone {
    pub id: String,
    name: String,
    /// The records that matter.
    listed: Vec<Record>,
    /// Every record that leads somewhere or is external-dns's.
    pub others: Vec<Record>,
    pub served: Served,
    history: History,
}

fn names_one_of(balancers: &Balancers, record: &Record, region: &str) -> bool {
    claims::targets(record, region).iter().any(|target| balancers.contains_key(target))
}

/// Of a stranger's record only the name, type, share and target are held on to.
pub fn compact(mut record: Record, balancers: &Balancers, region: &str) -> Record {
    if claims::registry_owner(&record).is_none() && !names_one_of(balancers, &record, region) {
        record.listed = String::new();
        if record.record_type != "CNAME" {
            record.values = Vec::new();
        }
    }
    record
}

impl Zone {
    pub fn new(zone: Resource) -> Self {
        Self { id: zone.id, name: zone.label, ..Self::default() }
    }

    pub fn take_listing(&mut self, all: Vec<Record>, balancers: &Balancers, region: &str, inventory: &Inventory) {
        let matters = |record: &&Record| {
            names_one_of(balancers, record, region) || inventory.has(record::KIND, &record.id(&self.id))
        };
        let names =
            all.iter().filter(matters).map(|record| &record.name).chain(self.served.iter().map(|(name, _)| name));
        let stems = BTreeSet::from_iter(names.map(|name| claims::stem(name).to_owned()));
        let others = all.iter().filter(|record| claims::is_address(record) || claims::registry_owner(record).is_some());
        self.others = others.cloned().collect();
        // Pages that are read during a change may show a record twice.
        let related = all.into_iter().filter(|record| stems.contains(claims::stem(&record.name)));
        self.listed = BTreeMap::from_iter(related.map(|record| (record.id(&self.id), record))).into_values().collect();
    }

    /// `going` are the load balancers that the run deletes, or has seen go.
    pub fn judge(&mut self, going: &Balancers, region: &str, inventory: &Inventory) -> Vec<Found> {
        let may_go = |record: &Record| {
            let set = record::resource(&self.id, record.clone());
            inventory.read(record::KIND, &set.id, Entry::has_failed) != Some(true)
                && inventory.within_plan(&record::TYPE, &set, Claim::Ours(String::new())) != Claim::NotInPlan
        };
        let mut verdicts = claims::judge(&self.name, &self.listed, region, going, &mut self.served, may_go);
        self.history.review(&self.id, &mut verdicts);
        let found = |judged: claims::Judged| {
            let resource =
                Resource { label: judged.goes_with.into(), ..record::resource(&self.id, judged.record.clone()) };
            let is_kept_by_plan =
                inventory.planned(record::KIND, &resource.id).is_some_and(|item| item.status == Status::Kept);
            let claim = match judged.claim {
                Claim::Foreign if !inventory.has(record::KIND, &resource.id) => return None,
                Claim::Foreign => Claim::Kept("nothing ties it to a load balancer that this run deletes".into()),
                Claim::Ours(_) if is_kept_by_plan && claims::registry_owner(judged.record).is_some() => {
                    Claim::Kept("the plan keeps it".into())
                }
                claim => claim,
            };
            Some(Found { resource, claim, phase: Phase::Ready })
        };
        verdicts.into_iter().filter_map(found).collect()
    }
}

//! `--delete-dns`: the records that point at the cluster's load balancers go before those do.
//!
//! Once a load balancer is gone, only the run that saw it can tell which records were its own. So there is a pass over
//! the zones before the Kubernetes step, one after it, and one when the nodes that external-dns runs on are gone.

mod claims;
mod loose_ends;
mod pass;
mod records;
mod zones;

use std::cell::Cell;

pub use zones::parse_zone;

use self::pass::{Deletions, Pass};
use self::records::{BALANCERS, Records};
use super::search::Search;
use super::{Region, kubernetes};
use crate::engine::{Api, Run, Stop};
use crate::model::{Item, Kind, Remnant};
use crate::resources::record::{self, Dns};
use crate::resources::{capability, instance};
use crate::teardown::{Stage, blocked_by};

const LAST_PASS: Kind = Kind("route53:last-pass");

/// What `--delete-dns` adds to the command's calls.
pub fn calls() -> Vec<&'static Api> {
    record::calls()
}

/// Refuses a saved plan that deletes records in a zone which the command line does not name.
pub(super) async fn check_zones_of_plan(run: &Run, region: &dyn Region, named: &[String]) -> Result<(), Stop> {
    let Some(plan) = run.saved_plan().filter(|plan| plan.items.iter().any(|item| item.is_planned(record::KIND))) else {
        return Ok(());
    };
    let zones = zones::resolve(run, &*region.dns(), named).await?;
    let missing_flag = |item: &Item| {
        let zone = item.id.split('/').next().filter(|_| item.is_planned(record::KIND))?;
        zones.iter().all(|known| known.id != zone).then(|| format!("--delete-dns {zone}"))
    };
    plan.check_flags(missing_flag).map_err(|why| Stop::Usage(format!("--plan: {why}")))
}

/// Puts the passes among a teardown's stages. The control plane comes after the load balancers' stages, so the last
/// pass also precedes those that Auto Mode deletes.
pub(super) fn add_stages(stages: &mut Vec<Stage>) {
    let hook = |kind: Kind, round: u8, after: &'static [Kind]| Stage { kind, of: None, round, after, needs_gone: &[] };
    if let Some(index) = stages.iter().position(|stage| stage.kind == kubernetes::STEP) {
        let first = hook(record::KIND, stages[index].round, &[capability::KIND]);
        stages[index].after = &[capability::KIND, record::KIND];
        stages.insert(index, first);
    }
    if let Some(index) = stages.iter().position(|stage| BALANCERS.contains(&stage.kind)) {
        let last = hook(LAST_PASS, stages[index].round, &[instance::KIND]);
        stages.insert(index, last);
    }
    for stage in stages.iter_mut().filter(|stage| BALANCERS.contains(&stage.kind)) {
        stage.after = &[instance::KIND, LAST_PASS];
    }
}

pub(super) struct DnsCleanup {
    records: Records,
    deletions: Deletions,
    has_begun: Cell<bool>,
    has_followed_kubernetes: Cell<bool>,
}

impl DnsCleanup {
    /// Fails if a zone is unknown or ambiguous.
    pub async fn new(search: &Search<'_>, dns: Box<dyn Dns>, zones: &[String]) -> Result<Self, Stop> {
        Ok(Self {
            records: Records::new(search, dns, zones).await?,
            deletions: Deletions::default(),
            has_begun: Cell::new(false),
            has_followed_kubernetes: Cell::new(false),
        })
    }

    /// To be called after each search for one kind, as it may have shown a new load balancer.
    pub fn note_balancers(&self, search: &Search<'_>, kind: Kind) {
        if BALANCERS.contains(&kind) {
            self.records.note_balancers(search);
        }
    }

    /// To be called after each whole search.
    pub async fn survey(&self, search: &Search<'_>) -> Result<(), Stop> {
        self.records.survey(search).await
    }

    pub fn remains(&self, search: &Search<'_>) -> Vec<Remnant> {
        self.records.remains(search)
    }

    /// Makes the pass that belongs to a stage, if there is one. `has_kubernetes` says whether that step does anything.
    pub async fn after_hook(&self, search: &Search<'_>, stage: Kind, has_kubernetes: bool) -> Result<(), Stop> {
        let (run, inventory) = (&search.finder.run, &search.inventory);
        let mut pass = Pass::new(&self.records, search, &self.deletions);
        let has_records = inventory.has_open(record::KIND);
        if stage == record::KIND && (!self.has_begun.replace(true) || has_records) {
            run.converge(&mut pass.first()).await?;
        } else if stage == kubernetes::STEP && has_kubernetes && !self.has_followed_kubernetes.replace(true) {
            run.converge(&mut pass).await?;
        } else if stage == LAST_PASS {
            if has_records || BALANCERS.iter().any(|&kind| inventory.has_open(kind)) {
                run.converge(&mut pass.last()).await?;
            }
            // A rerun needs the load balancer to know the record by.
            if let Some(failure) = inventory.first_failure(record::KIND) {
                return Err(blocked_by(&failure).into());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::eks::rules;

    #[test]
    fn the_passes_come_in_order_and_no_stage_loses_what_it_came_after() {
        let (before, mut stages) = (rules::stages(), rules::stages());
        add_stages(&mut stages);
        assert_eq!(stages.len(), before.len() + 2);
        for (index, stage) in stages.iter().enumerate() {
            assert!(stage.after.iter().all(|kind| stages[..index].iter().any(|earlier| earlier.kind == *kind)));
            let old = before.iter().find(|old| old.kind == stage.kind);
            assert!(old.is_none_or(|old| old.after.iter().all(|kind| stage.after.contains(kind))), "{}", stage.kind);
        }
    }
}

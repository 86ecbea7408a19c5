//! The plan of one cluster's teardown: its first search, and what must be said or refused before anybody agrees to it.

use std::borrow::Borrow;
use std::rc::Rc;

use super::cluster::Cluster;
use super::kubernetes::Objects;
use super::owners::Owners;
use super::subject::Subject;
use super::{Request, remains, rules, stacks};
use crate::engine::{Mode, Stop};
use crate::model::{Code, Problem, Remnant, Status};
use crate::resources::{classic_load_balancer, cluster, instance, load_balancer};
use crate::teardown::{Finder, Ruling, Teardown};

pub struct ClusterTeardown<'a> {
    pub subject: &'a Subject,
    teardown: Teardown<'a>,
    owners: Owners<'a>,
}

impl<'a> Borrow<Teardown<'a>> for ClusterTeardown<'a> {
    fn borrow(&self) -> &Teardown<'a> {
        &self.teardown
    }
}

impl<'a> ClusterTeardown<'a> {
    /// Searches and checks, and writes nothing. If the teardown cannot go ahead, the cluster's row says why.
    pub async fn plan(finder: Finder, subject: &'a Subject, position: usize, request: &'a Request) -> Option<Self> {
        let mut teardown = Teardown::new(finder, &subject.name, position, subject.siblings.clone());
        match prepare(&mut teardown, subject, request).await {
            Ok(owners) => Some(Self { subject, teardown, owners }),
            Err(stop) => {
                teardown.abandon(&cluster::TYPE, stop);
                None
            }
        }
    }

    pub async fn remains(&self) -> Vec<Remnant> {
        let mut all = remains::find(&self.teardown, &self.owners, false).await;
        all.extend(self.owners.records.iter().flat_map(|records| records.remains(self.teardown.inventories())));
        all
    }

    /// True if the cluster is confirmed deleted or, in a dry run, planned for deletion.
    pub fn is_gone(&self) -> bool {
        matches!(
            self.teardown.principal().status(cluster::KIND, &self.subject.name),
            Some(Status::Confirmed | Status::Planned)
        )
    }
}

async fn prepare<'a>(
    teardown: &mut Teardown<'a>,
    subject: &'a Subject,
    request: &'a Request,
) -> Result<Owners<'a>, Stop> {
    let owners = Owners::add_to(teardown, subject, request).await?;
    let run = teardown.run().clone();
    let options = &request.options;
    let facts = &owners.cluster.facts;
    let bound = options.kubernetes.filter(|_| run.mode != Mode::WaitOnly);
    let probe = Objects::probe(teardown.finder(), owners.cluster.clone(), bound);
    let (searched, objects) = tokio::join!(biased; teardown.look_ahead(), probe);
    if let (Err(_), Some(live)) = (&searched, &facts.cluster) {
        teardown.rule(&cluster::TYPE, facts.name, Ruling::Seen(live.state.clone()));
    }
    searched?;
    if let Some(objects) = objects {
        teardown.add(Rc::new(objects));
        teardown.look_ahead().await?;
    }
    if let Some(live) = facts.cluster.as_ref().filter(|_| !options.delete_stacks)
        && let Some(message) = stacks::warning(live, owners.cluster.scope().notes.made_by.iter().map(String::as_str))
    {
        run.state.warn(Code::CloudFormationStack, message);
    }
    if let Some(problem) = owners.network.as_ref().and_then(|network| network.in_use()).filter(|_| teardown.has_work())
    {
        run.state.warn(Code::VpcInUse, problem.message);
    }
    if facts.cluster.is_none() {
        warn_of_what_is_not_searched(teardown, &owners.cluster).await?;
        check_is_no_typo(teardown, &owners.cluster)?;
    }
    if owners.cluster.scope().cluster_gone {
        for ruling in facts.created.map(Ruling::Created).into_iter().chain([Ruling::Gone(Some("gone"))]) {
            teardown.rule(&cluster::TYPE, facts.name, ruling);
        }
    }
    teardown.check_before_first_write();
    warn_of_last_chance(teardown, facts.name);
    if run.asks() && teardown.has_work() {
        run.state.sink().expect_remains(&remains::find(teardown, &owners, true).await);
    }
    Ok(owners)
}

/// Without the cluster, its `settle:teardown` tag or a state, nothing dates a volume, and a later run keeps it.
fn warn_of_last_chance(teardown: &Teardown<'_>, name: &str) {
    let run = teardown.run();
    let inventory = teardown.principal();
    let keeps_data = inventory.find(|row| row.reason.as_deref() == Some(rules::volumes::HOLDS_DATA)).is_some();
    if keeps_data && inventory.has_open(cluster::KIND) && run.shows_plan() {
        let message = format!(
            "This is the last chance for --delete-volumes. Once {name} is gone, its volumes can only be deleted by hand."
        );
        run.state.warn(Code::LastChance, message);
    }
}

/// For a cluster that is gone, where a tag or the operator has named the VPC.
async fn warn_of_what_is_not_searched(teardown: &Teardown<'_>, cluster: &Cluster<'_>) -> Result<(), Stop> {
    let state = &teardown.run().state;
    let inventory = teardown.principal();
    let facts = &cluster.facts;
    if !facts.knows_vpc() {
        return Ok(());
    }
    // These go before the provider, so someone else has deleted the cluster.
    let was_cut_short = [instance::KIND, load_balancer::KIND, classic_load_balancer::KIND]
        .into_iter()
        .any(|kind| inventory.has_open(kind));
    let is_undated = inventory.has_work() && facts.created.is_none();
    if (was_cut_short || is_undated) && facts.issuer().is_none() {
        let message = "Only a live cluster or its --terraform-state names its OIDC provider, so that was not searched.";
        state.warn(Code::OidcProviderUnknown, message);
    }
    let unsearched = Vec::from_iter(cluster.scope().unsearched.keys().copied());
    for vpc in facts.other_marked_vpcs(teardown.finder(), &unsearched).await? {
        let message = format!(
            "Resources in {vpc} are tagged for {} too, and are left. If their cluster is gone, pass --orphans --vpc-id {vpc}.",
            facts.name
        );
        state.warn(Code::MarkedElsewhere, message);
    }
    Ok(())
}

/// No cluster and no trace of one may be a wrong name or region.
fn check_is_no_typo(teardown: &Teardown<'_>, cluster: &Cluster<'_>) -> Result<(), Problem> {
    let inventory = teardown.principal();
    let facts = &cluster.facts;
    let missing = cluster.is_missing(teardown.run());
    let has_leftovers =
        inventory.find(|row| row.error.as_ref().is_some_and(|error| error.code == Code::UnvouchedLeftover)).is_some();
    if has_leftovers || teardown.has_work() || facts.created.is_some() || facts.is_known {
        return Ok(());
    }
    if facts.options.missing_ok {
        teardown.rule(&cluster::TYPE, facts.name, Ruling::Warn(Code::NotFound, format!("{missing}.")));
        return Ok(());
    }
    let hint = "Check the name, --region and --profile. Give the ARN, or --missing-ok, if it should be gone.";
    let keeps_some = inventory.find(|row| row.status == Status::Kept).is_some();
    let left = if keeps_some { "all that is left of one is kept" } else { "nothing of one is left to delete" };
    Err(Problem::failed(Code::NotFound, format!("{missing}, and {left}."), hint))
}

//! One cluster as an owner: what entitles the run to delete, and what stops it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::dns::{self, DnsCleanup};
use super::kubernetes_cleanup::{self, KubernetesCleanup};
use super::scope::{OwnershipProof, Scope};
use super::search::Search;
use super::sequel::Sequel;
use super::subject::Subject;
use super::{Options, Region, Request, kubernetes, network, remains, rules, stacks};
use crate::engine::{Mode, Run, Stop};
use crate::model::{Evidence, Item, Kind, Problem, Ref, Remnant, ResourceEvidence, Status, Target};
use crate::resources::{
    Phase, ResourceType, classic_load_balancer, cluster, instance, instance_profile, launch_template, load_balancer,
    log_group, network_interface, security_group, security_group_rule, target_group,
};
use crate::teardown::{Finder, Inventory, Owner, Stage, close, protected, refuse_all_if_any};

/// What a live cluster's controllers keep replacing.
const REPLACED: [Kind; 10] = [
    instance::KIND,
    network_interface::KIND,
    launch_template::KIND,
    instance_profile::KIND,
    target_group::KIND,
    security_group_rule::KIND,
    kubernetes::INGRESS,
    kubernetes::GATEWAY,
    kubernetes::SERVICE,
    kubernetes::NODE_POOL,
];

pub struct Teardown<'a> {
    pub subject: &'a Subject,
    run: Run,
    options: &'a Options,
    search: Search<'a>,
    sequel: Sequel<'a>,
    stages: Vec<Stage>,
    kubernetes: Option<KubernetesCleanup>,
    dns: Option<DnsCleanup>,
    is_planned: Cell<bool>,
}

fn late_kinds(options: &Options) -> &'static [Kind] {
    if options.orphans_in.is_some() { &[] } else { &REPLACED }
}

impl<'a> Teardown<'a> {
    /// Searches and checks, and writes nothing. If the teardown cannot go ahead, the cluster's row says why.
    pub async fn plan(
        run: &Run,
        region: Rc<dyn Region>,
        subject: &'a Subject,
        position: usize,
        request: &'a Request,
    ) -> Option<Self> {
        let (run, options) = (run.in_region(&subject.region), &request.options);
        let inventory = Inventory::new(&run, &subject.name, position, late_kinds(options));
        let scope = Scope::new(&subject.name, &subject.arn, &subject.region, options);
        let search = Search::new(Finder::new(&run, region.clone()), inventory, scope, request.selectors());
        let mut teardown = Self {
            subject,
            run,
            options,
            search,
            sequel: Sequel::new(subject),
            stages: rules::stages(),
            kubernetes: None,
            dns: None,
            is_planned: Cell::default(),
        };
        let outcome = teardown.prepare(&*region).await;
        if outcome.is_err() {
            teardown.cluster_row();
            close(&teardown, &outcome);
            teardown.carry_on(&outcome).await;
        }
        outcome.ok().map(|()| teardown)
    }

    async fn prepare(&mut self, region: &dyn Region) -> Result<(), Stop> {
        self.search.establish(self.subject).await?;
        let live = self.search.scope().cluster.clone();
        if let Some(live) = &live {
            rules::control_plane::check_can_be_torn_down(live, &self.subject.arn, self.options)?;
        }
        self.sequel = Sequel::establish(&self.search, self.subject, self.options).await?;
        self.check_plan_is_for_this_cluster()?;
        if self.sequel.network.is_some() {
            self.search.leave_network_to_its_owner();
            rules::add_before_groups(&mut self.stages, &[network::RELEASE_GROUPS]);
        }
        if !self.options.delete_dns.is_empty() {
            self.dns = Some(DnsCleanup::new(&self.search, region.dns(), &self.options.delete_dns).await?);
            dns::add_stages(&mut self.stages);
        }
        if self.is_unvouched() {
            self.stages = vec![Stage::remove(&log_group::TYPE, 0)];
        }
        self.search.expect_planned();
        let bound = self.options.kubernetes.filter(|_| self.run.mode != Mode::WaitOnly);
        let probe = async { KubernetesCleanup::probe(&self.run, region, live.as_ref()?, bound?).await };
        let (searched, cleanup) = tokio::join!(biased; self.survey_all(), probe);
        searched?;
        self.kubernetes = cleanup.inspect(|cleanup| cleanup.plan(&self.search));
        if let Some(live) = live.as_ref().filter(|_| !self.options.delete_stacks) {
            let warning = stacks::warning(live, self.search.scope().made_by.iter().map(String::as_str));
            warning.into_iter().for_each(|message| self.run.state.warn("CloudFormationStack", message));
        }
        if let Some(network) = &self.sequel.network {
            network.warn_if_in_use();
            network.confirm_if_gone();
        }
        if live.is_none() {
            self.warn_of_what_is_not_searched().await?;
            self.account_for_missing_cluster()?;
            kubernetes_cleanup::confirm_planned(&self.search);
        }
        if self.search.scope().cluster_gone {
            let (row, created) = (self.cluster_row(), self.search.scope().created);
            row.edit(|row| {
                let evidence =
                    ResourceEvidence { created: row.evidence.created().or(created), ..ResourceEvidence::default() };
                row.evidence = Evidence::Resource(Box::new(evidence));
            });
            row.saw("gone");
            row.confirm();
        }
        self.check_before_first_write();
        self.warn_of_last_chance();
        if self.run.asks() && self.has_work() {
            self.run.state.sink().expect_remains(&remains::find(&self.search, &self.sequel, true).await);
        }
        Ok(())
    }

    /// The cluster's row in a saved plan.
    fn planned_cluster(&self) -> Option<Item> {
        self.search.inventory.part()?.item(cluster::KIND, &self.subject.name).cloned()
    }

    fn check_plan_is_for_this_cluster(&self) -> Result<(), Problem> {
        // A row that was never seen, or has failed for that, has no time to compare.
        let was_seen = |item: &Item| item.is_agreed() || item.evidence.created.is_some();
        let (Some(planned), scope) = (self.planned_cluster().filter(was_seen), self.search.scope()) else {
            return Ok(());
        };
        let is_another = match (planned.evidence.created, scope.created) {
            (planned, found) if scope.proof == OwnershipProof::Live => planned != found,
            // The `settle:teardown` tag holds whole seconds.
            (Some(planned), Some(tagged)) => planned.duration_since(tagged).abs().as_secs() > 0,
            _ => false,
        };
        if !is_another {
            return Ok(());
        }
        let message =
            format!("The plan was made for an earlier cluster named {}, not for this one.", self.subject.name);
        Err(Problem::failed("PlanForAnotherCluster", message, "Find out who made this cluster, then plan again."))
    }

    /// Without the cluster, its `settle:teardown` tag or a state, nothing dates a volume, and a later run keeps it.
    fn warn_of_last_chance(&self) {
        let keeps_data =
            self.search.inventory.find(|row| row.reason.as_deref() == Some(rules::volumes::HOLDS_DATA)).is_some();
        if keeps_data
            && self.search.inventory.has_open(cluster::KIND)
            && (self.run.asks() || self.run.mode == Mode::DryRun)
        {
            let message = format!(
                "This is the last chance for --delete-volumes. Once {} is gone, its volumes can only be deleted by hand.",
                self.subject.name
            );
            self.run.state.warn("LastChance", message);
        }
    }

    fn cluster_row(&self) -> Target {
        self.search.inventory.target(&cluster::TYPE, &self.subject.name)
    }

    fn missing(&self) -> String {
        let account = self.run.state.account.borrow().clone().unwrap_or_default();
        format!("There is no cluster {} in {} for account {account}", self.subject.name, self.search.scope().region)
    }

    /// Whether the run would delete, and nothing entitles it to.
    fn is_unvouched(&self) -> bool {
        self.search.scope().proof == OwnershipProof::Unvouched && self.run.mode != Mode::WaitOnly
    }

    fn refuse_leftovers(&self) {
        self.search.inventory.for_each_open(|_, target, resource, _| {
            let place = resource.vpc.as_ref().map_or(String::new(), |vpc| format!(" in {vpc}"));
            let message = format!(
                "{}, but this is tagged for it{place}. It may belong to a live cluster that is not EKS.",
                self.missing()
            );
            let hint = match &resource.vpc {
                Some(vpc) => format!("If you know that the cluster is gone, pass --orphans --vpc-id {vpc}."),
                None => {
                    "It has no VPC, so nothing ties it to one cluster: delete it by hand, or --keep its kind.".into()
                }
            };
            target.fail(Problem::failed("UnvouchedLeftover", message, hint));
        });
    }

    /// For a cluster that is gone, where a tag or the operator has named the VPC.
    async fn warn_of_what_is_not_searched(&self) -> Result<(), Stop> {
        if self.search.scope().proof == OwnershipProof::Live || !self.search.scope().knows_vpc() {
            return Ok(());
        }
        // These go before the provider, so someone else has deleted the cluster.
        let was_cut_short = [instance::KIND, load_balancer::KIND, classic_load_balancer::KIND]
            .into_iter()
            .any(|kind| self.search.inventory.has_open(kind));
        let is_undated = self.search.inventory.has_work() && self.search.scope().created.is_none();
        if (was_cut_short || is_undated) && self.search.scope().issuer().is_none() {
            let message =
                "Only a live cluster or its --terraform-state names its OIDC provider, so that was not searched.";
            self.run.state.warn("OidcProviderUnknown", message);
        }
        for vpc in self.search.other_marked_vpcs().await? {
            let message = format!(
                "Resources in {vpc} are tagged for {} too, and are left. If their cluster is gone, \
                 pass --orphans --vpc-id {vpc}.",
                self.subject.name
            );
            self.run.state.warn("MarkedElsewhere", message);
        }
        Ok(())
    }

    fn account_for_missing_cluster(&self) -> Result<(), Stop> {
        let (scope, has_leftovers) = (self.search.scope(), self.search.inventory.has_work());
        let (missing, is_known) =
            (self.missing(), self.subject.is_known || self.planned_cluster().is_some_and(|item| item.is_agreed()));
        let only_logs_may_go = !self.has_work_besides_logs() && (is_known || self.options.missing_ok);
        if self.is_unvouched() && has_leftovers && !only_logs_may_go {
            self.refuse_leftovers();
        } else if !self.has_work() && scope.created.is_none() && !is_known {
            if !self.options.missing_ok {
                let hint =
                    "Check the name, --region and --profile. Give the ARN, or --missing-ok, if it should be gone.";
                let keeps_some = self.search.inventory.find(|row| row.status == Status::Kept).is_some();
                let left =
                    if keeps_some { "all that is left of one is kept" } else { "nothing of one is left to delete" };
                return Err(Problem::failed("NotFound", format!("{missing}, and {left}."), hint).into());
            }
            self.cluster_row().warn("NotFound", format!("{missing}."));
        }
        Ok(())
    }

    /// Protection anywhere, a cluster that cannot go, or something outside the plan stops the whole teardown. EKS would
    /// notice only at the very end.
    fn check_before_first_write(&self) {
        let (inventory, mut first) = (&self.search.inventory, None);
        if self.search.is_deselected.get() {
            return inventory
                .for_each_open(|_, target, _, _| target.keep("the cluster no longer matches the selectors"));
        }
        inventory.for_each_open(|kind, target, resource, phase| {
            let is_protected = resource.protected == Some(true) && !matches!(phase, Phase::Leaving);
            match phase {
                _ if self.run.mode == Mode::WaitOnly => {}
                _ if is_protected && !self.options.disable_protection => target.fail(protected()),
                // What holds a security group may let go while the rest is deleted.
                Phase::Stuck(problem) if self.run.mode == Mode::Apply && kind != cluster::KIND => {
                    target.warn(&problem.code, &problem.message)
                }
                Phase::Stuck(problem) => target.fail((**problem).clone()),
                _ if is_protected => target.note_protection_will_be_lifted(),
                _ => {}
            }
            first = first.take().or(target.has_error().then(|| (kind, resource.id.clone())));
        });
        let unplanned_object = self.kubernetes.as_ref().and_then(KubernetesCleanup::first_not_in_plan);
        let later = (self.run.mode != Mode::WaitOnly)
            .then(|| self.sequel.check_before_first_write(self.options.disable_protection));
        refuse_all_if_any(self, first.or(inventory.first_not_in_plan()).or(unplanned_object).or(later.flatten()));
    }

    /// Only EKS writes to the log group of this name, and a control plane makes it anew until its very end.
    fn has_work_besides_logs(&self) -> bool {
        rules::types().any(|of| of.kind != log_group::KIND && self.search.inventory.has_open(of.kind))
    }

    /// What looks like a stranger in the cluster's groups, its network or its roles may be another cluster's of this run.
    async fn wait_for_siblings(&self) -> Result<(), Stop> {
        let Subject { siblings, name, .. } = self.subject;
        let mut has_stuck_group = false;
        self.search.inventory.for_each_open(|kind, _, _, phase| {
            has_stuck_group |= kind == security_group::KIND && matches!(phase, Phase::Stuck(_))
        });
        if has_stuck_group || self.sequel.network.is_some() {
            self.run.within_deadline(siblings.wait_for_plans()).await?;
        }
        if has_stuck_group && !siblings.pending(name).going.is_empty() {
            self.survey(&security_group::TYPE).await?;
            self.survey(&security_group_rule::TYPE).await?;
        }
        Ok(())
    }

    fn going(&self) -> BTreeSet<Ref> {
        self.search.scope().dependencies.going.clone()
    }

    pub async fn remains(&self) -> Vec<Remnant> {
        let mut all = remains::find(&self.search, &self.sequel, false).await;
        all.extend(self.dns.iter().flat_map(|dns| dns.remains(&self.search)));
        all
    }

    /// True if the cluster is confirmed deleted or, in a dry run, planned for deletion.
    pub fn is_gone(&self) -> bool {
        matches!(self.cluster_row().status(), Some(Status::Confirmed | Status::Planned))
    }
}

impl Owner for Teardown<'_> {
    fn finder(&self) -> &Finder {
        &self.search.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.search.inventory
    }

    fn stages(&self) -> &[Stage] {
        &self.stages
    }

    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        self.search.note_siblings(self.subject.siblings.pending(&self.subject.name));
        self.search.survey(of).await?;
        self.dns.iter().for_each(|dns| dns.note_balancers(&self.search, of.kind));
        Ok(())
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        let Subject { siblings, name, .. } = self.subject;
        self.search.note_siblings(siblings.pending(name));
        self.search.survey_all().await?;
        siblings.publish(name, self.sequel.deletions(self.going()));
        if !self.is_planned.replace(true) {
            self.wait_for_siblings().await?;
        }
        if let Some(dns) = &self.dns {
            dns.survey(&self.search).await?;
        }
        // Before the first write, what is to follow the cluster may still stop it.
        if self.search.inventory.has_changed_any() { Ok(()) } else { self.sequel.survey(self.going()).await }
    }

    fn review(&self) {
        if self.is_unvouched() && self.has_work_besides_logs() {
            self.refuse_leftovers();
        }
        // The account may have changed while the operator was being asked.
        if self.run.mode == Mode::Apply && !self.search.inventory.has_changed_any() {
            self.check_before_first_write();
        }
    }

    async fn check_identity(&self) -> Result<(), Stop> {
        self.search.same_cluster(1).await.map(drop)
    }

    async fn begin_round(&self, _: u8) -> Result<(), Stop> {
        self.check_identity().await?;
        if let Some(network) = &self.sequel.network {
            network.tag_for_rerun().await?;
        }
        self.sequel.tag_for_selector(&self.search).await?;
        self.search.tag_for_rerun().await
    }

    async fn hook(&self, kind: Kind) -> Result<(), Stop> {
        if let Some(cleanup) = self.kubernetes.as_ref().filter(|_| kind == kubernetes::STEP) {
            cleanup.clear(&self.search).await?;
        }
        if let Some(network) = self.sequel.network.as_ref().filter(|_| kind == network::RELEASE_GROUPS) {
            let users = self.search.network_in_groups().await?;
            if !users.is_empty() {
                network.leave_to_others(self.sequel.deletions(self.going()));
                self.search.note_spared_by_network(network.release_groups(users).await?);
            }
        }
        match &self.dns {
            Some(dns) => dns.after_hook(&self.search, kind, self.kubernetes.is_some()).await,
            None => Ok(()),
        }
    }

    fn after_close(&self) {
        self.kubernetes.iter().for_each(|cleanup| cleanup.close(&self.cluster_row()));
    }

    fn later_inventories(&self) -> Vec<&Inventory> {
        self.sequel.inventories()
    }

    async fn carry_on(&self, outcome: &Result<(), Stop>) {
        if self.cluster_row().status() == Some(Status::Kept) {
            self.sequel.keep("the cluster stays");
            self.subject.siblings.finish(&self.subject.name, false);
        }
        self.sequel.finish(outcome.clone(), self.search.inventory.any_failure(), self.going()).await;
    }

    fn lifts_protection(&self) -> bool {
        self.options.disable_protection
    }

    fn late_kinds(&self) -> &'static [Kind] {
        late_kinds(self.options)
    }
}

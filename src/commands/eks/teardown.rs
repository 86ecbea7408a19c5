//! The goal: a whole search shows nothing left of the cluster.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::kubernetes::{self, KubernetesCleanup};
use super::scope::OwnershipProof;
use super::search::Search;
use super::{ClusterRef, Options, Region, rules, stacks};
use crate::engine::{Goal, Mode, Next, Run, Stop, Verdict, walk};
use crate::model::{Problem, Status, Target};
use crate::resources::{Phase, Ref, classic_load_balancer, cluster, instance, load_balancer, log_group};
use crate::teardown::{Owner, blocked_by, protected, remove};

pub struct Teardown<'a> {
    run: &'a Run,
    cluster: &'a ClusterRef,
    pub arn: &'a str,
    search: Search<'a>,
    kubernetes: Option<KubernetesCleanup<'a>>,
    /// Whether the plan's search can serve as the first look.
    plan_is_fresh: Cell<bool>,
}

/// The security groups carry the `settle:teardown` tag, so they have a round of their own once a search shows all else gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Main,
    Groups,
}

impl<'a> Teardown<'a> {
    /// Searches and checks, and writes nothing. If the teardown cannot go ahead, the cluster's row says why.
    pub async fn plan(
        run: &'a Run,
        region: &'a dyn Region,
        cluster: &'a ClusterRef,
        arn: &'a str,
        options: &'a Options,
    ) -> Option<Self> {
        let search = Search::new(run, region, &cluster.name, arn, options);
        let mut teardown =
            Self { run, cluster, arn, search, kubernetes: None, plan_is_fresh: Cell::new(run.mode != Mode::Apply) };
        match teardown.prepare(region, options).await {
            Ok(()) => return Some(teardown),
            Err(stop) => teardown.close(&Err(stop)),
        }
        None
    }

    async fn prepare(&mut self, region: &'a dyn Region, options: &Options) -> Result<(), Stop> {
        self.search.establish().await?;
        let live = self.search.scope().cluster.clone();
        if let Some(live) = &live {
            rules::control_plane::check_can_be_torn_down(live, self.arn, options)?;
            stacks::warning(live, region.region())
                .into_iter()
                .for_each(|message| self.run.state.warn("CloudFormationStack", message));
        }
        let bound = options.kubernetes.filter(|_| self.run.mode != Mode::WaitOnly);
        let probe = async { KubernetesCleanup::probe(self.run, region, live.as_ref()?, bound?).await };
        let (searched, cleanup) = tokio::join!(biased; self.search.survey_all(), probe);
        searched?;
        self.kubernetes = cleanup.inspect(|cleanup| cleanup.plan(&self.search));
        if live.is_none() {
            self.warn_of_what_is_not_searched().await?;
            self.account_for_missing_cluster(options)?;
        }
        if self.search.scope().cluster_gone {
            let row = self.cluster_row();
            row.saw("gone");
            row.confirm();
        }
        if self.run.mode != Mode::WaitOnly {
            self.check_refusals(options);
        }
        Ok(())
    }

    fn cluster_row(&self) -> Target {
        self.search.inventory.target(&cluster::TYPE, &self.cluster.name)
    }

    fn missing(&self) -> String {
        let account = self.run.state.account.borrow().clone().unwrap_or_default();
        format!("There is no cluster {} in {} for account {account}", self.cluster.name, self.search.scope().region)
    }

    /// Whether the run would delete, and nothing entitles it to.
    fn is_unvouched(&self) -> bool {
        self.search.scope().proof == OwnershipProof::Unvouched && self.run.mode != Mode::WaitOnly
    }

    fn refuse_leftovers(&self) {
        self.search.inventory.for_each_open(|target, resource, _| {
            let place = resource.vpc.as_ref().map_or(String::new(), |vpc| format!(" in {vpc}"));
            let message = format!(
                "{}, but this carries its mark{place}. It may belong to a live cluster that is not EKS.",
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
        if self.search.scope().proof != OwnershipProof::Vouched {
            return Ok(());
        }
        // These go before the provider, so someone else has deleted the cluster.
        let was_cut_short = [instance::NAME, load_balancer::NAME, classic_load_balancer::NAME]
            .into_iter()
            .any(|kind| self.search.inventory.has_open(kind));
        if was_cut_short || (self.has_work() && self.search.scope().created.is_none()) {
            let message = "Only a live cluster names its OIDC provider, so that was not searched.";
            self.run.state.warn("OidcProviderUnknown", message);
        }
        for vpc in self.search.other_marked_vpcs().await? {
            let message = format!(
                "Resources in {vpc} carry the mark of {} too, and are left. If their cluster is gone, \
                 pass --orphans --vpc-id {vpc}.",
                self.cluster.name
            );
            self.run.state.warn("MarkedElsewhere", message);
        }
        Ok(())
    }

    fn account_for_missing_cluster(&self, options: &Options) -> Result<(), Stop> {
        let (scope, has_leftovers) = (self.search.scope(), self.has_work());
        let missing = self.missing();
        let only_logs_may_go = !self.has_work_besides_logs() && (self.cluster.arn.is_some() || options.missing_ok);
        if self.is_unvouched() && has_leftovers && !only_logs_may_go {
            self.refuse_leftovers();
        } else if !has_leftovers && scope.created.is_none() && self.cluster.arn.is_none() {
            if !options.missing_ok {
                let hint =
                    "Check the name, --region and --profile. Give the ARN, or --missing-ok, if it should be gone.";
                return Err(Problem::failed(
                    "NotFound",
                    format!("{missing}, and nothing of one is left to delete."),
                    hint,
                )
                .into());
            }
            self.cluster_row().warn("NotFound", format!("{missing}."));
        }
        Ok(())
    }

    /// Protection anywhere, or a cluster that cannot go, stops the whole teardown. EKS would notice only at the very end.
    fn check_refusals(&self, options: &Options) {
        let mut first = None;
        self.search.inventory.for_each_open(|target, resource, phase| {
            let is_protected = resource.protected == Some(true) && !matches!(phase, Phase::Leaving);
            if is_protected && !options.disable_protection {
                target.fail(protected());
            } else if let Phase::Stuck(problem) = phase {
                // What holds a security group may let go while the rest is deleted.
                if self.run.mode == Mode::Apply && resource.id != self.cluster.name {
                    return target.warn(&problem.code, &problem.message);
                }
                target.fail((**problem).clone());
            } else if is_protected {
                target.note_protection_will_be_lifted();
            }
            target.edit(|row| first = first.take().or(row.error.is_some().then(|| (row.kind, row.id.clone()))));
        });
        if let Some(first) = first.filter(|_| self.run.mode == Mode::Apply) {
            self.search.inventory.for_each_open(|target, _, _| target.fail(blocked_by(&first)));
        }
    }

    pub fn name(&self) -> &str {
        &self.cluster.name
    }

    pub fn has_work(&self) -> bool {
        rules::ALL.iter().any(|kind| self.search.inventory.has_open(kind.of.name))
    }

    /// Only EKS writes to the log group of this name, and a control plane makes it anew until its very end.
    fn has_work_besides_logs(&self) -> bool {
        rules::ALL.iter().any(|kind| kind.of.name != log_group::NAME && self.search.inventory.has_open(kind.of.name))
    }

    /// Returns the cluster's ARN if it is gone, or in a dry run would be.
    pub async fn finish(&self) -> Option<&'a str> {
        let outcome = if self.has_work() { self.run.converge(&mut &*self).await } else { Ok(()) };
        self.close(&outcome);
        matches!(self.cluster_row().status(), Some(Status::Confirmed | Status::Planned)).then_some(self.arn)
    }

    fn close(&self, outcome: &Result<(), Stop>) {
        let (row, blocked) = (self.cluster_row(), self.blocked());
        let obstacle = self.obstacle(&blocked);
        self.search.inventory.for_each_open(|target, _, _| match outcome {
            Err(stop) => self.run.give_up(target, stop),
            Ok(()) if self.run.mode == Mode::DryRun => target.plan(),
            Ok(()) => {
                let mut cause = None;
                target.edit(|row| cause = blocked.get(row.kind).or(obstacle.as_ref()));
                cause.into_iter().for_each(|cause| target.fail(blocked_by(cause)));
            }
        });
        // Every row may have its outcome while the last search, which alone justifies success, has not been made.
        if let (Err(stop), false) = (outcome, row.has_error()) {
            self.run.give_up_unnamed(stop, Some(self.search.inventory.has_changed_any()));
        }
        self.kubernetes.iter().for_each(|cleanup| cleanup.close(&row));
    }

    /// The kinds that cannot go, each with the failure that holds it back.
    fn blocked(&self) -> BTreeMap<&'static str, Ref> {
        let (mut blocked, inventory) = (BTreeMap::new(), &self.search.inventory);
        for (step, after) in rules::steps(Round::Main).into_iter().chain(rules::steps(Round::Groups)) {
            let is_last = rules::named(step).is_some_and(|kind| kind.round == Round::Groups);
            let main = rules::ALL.iter().filter(|kind| is_last && kind.round == Round::Main).map(|kind| kind.of.name);
            let cause = after
                .iter()
                .copied()
                .chain(main)
                .find_map(|earlier| inventory.first_failure(earlier).or_else(|| blocked.get(earlier).cloned()));
            blocked.extend(cause.map(|cause| (step, cause)));
        }
        blocked
    }

    /// The failure for which the control plane stays.
    fn obstacle(&self, blocked: &BTreeMap<&'static str, Ref>) -> Option<Ref> {
        let failure = [cluster::NAME]
            .iter()
            .chain(rules::control_plane::RULE.needs_gone)
            .find_map(|kind| self.search.inventory.first_failure(kind));
        failure
            .or_else(|| blocked.get(cluster::NAME).cloned().filter(|_| self.search.inventory.has_open(cluster::NAME)))
    }

    /// Returns whether the steps after it may go on.
    async fn take_step(&self, step: &'static str) -> Result<bool, Stop> {
        let inventory = &self.search.inventory;
        if self.is_unvouched() && step != log_group::NAME {
            return Ok(true);
        }
        if step == kubernetes::STEP
            && let Some(cleanup) = &self.kubernetes
        {
            cleanup.clear(&self.search).await?;
        }
        if let Some(kind) =
            rules::named(step).filter(|kind| !kind.needs_gone.iter().any(|needed| inventory.has_open(needed)))
        {
            remove(&self.search, kind.of).await?;
        }
        Ok(inventory.first_failure(step).is_none())
    }
}

impl Goal for &Teardown<'_> {
    type Seen = ();
    type Step = Round;

    async fn look(&mut self) -> Result<(), Stop> {
        if self.run.asks() && !self.search.inventory.has_changed_any() {
            self.search.finder.forget_protection();
        }
        if self.plan_is_fresh.take() { Ok(()) } else { self.search.survey_all().await }
    }

    fn judge(&mut self, (): ()) -> Result<Verdict<Round>, Stop> {
        if self.is_unvouched() && self.has_work_besides_logs() {
            self.refuse_leftovers();
        }
        let inventory = &self.search.inventory;
        // Protection may have been set while the operator was being asked.
        if self.run.mode == Mode::Apply && !inventory.has_changed_any() {
            self.check_refusals(self.search.scope().options);
        }
        let blocked = self.blocked();
        let cluster_stays = self.obstacle(&blocked).is_some();
        // What EKS was to take along would wait for ever.
        let can_go = |kind| if cluster_stays { inventory.has_due(kind) } else { inventory.has_open(kind) };
        let open = || rules::ALL.iter().filter(|kind| can_go(kind.of.name) && !blocked.contains_key(kind.of.name));
        let round = [Round::Main, Round::Groups].into_iter().find(|&round| open().any(|kind| kind.round == round));
        Ok(round.map_or(Verdict::Done, Verdict::Act))
    }

    async fn act(&mut self, round: Round) -> Result<Next, Stop> {
        self.search.before_writing().await?;
        self.search.tag_for_rerun().await?;
        let settled = self.run.state.settled.get();
        walk(&rules::steps(round), async |step| self.take_step(step).await).await?;
        Ok(if self.run.state.settled.get() > settled { Next::Now } else { Next::AfterPause })
    }
}

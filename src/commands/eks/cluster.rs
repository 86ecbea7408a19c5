//! A cluster as an owner: what entitles the run to delete, and the tag that lets a rerun go on.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;

use super::facts::{ClusterFacts, OwnershipProof};
use super::rules;
use super::scope::Scope;
use super::search::Search;
use crate::engine::{GraceTimer, Run, Stop};
use crate::model::{Code, Kind, Problem};
use crate::resources::{
    Resource, instance, instance_profile, launch_template, log_group, network_interface, security_group,
    security_group_rule, target_group,
};
use crate::teardown::{Context, Deletions, Findings, Focus, Owner, Setup, Stage};

/// What a live cluster's controllers keep replacing.
const REPLACED: [Kind; 6] = [
    instance::KIND,
    network_interface::KIND,
    launch_template::KIND,
    instance_profile::KIND,
    target_group::KIND,
    security_group_rule::KIND,
];

pub struct Cluster<'a> {
    pub facts: Rc<ClusterFacts<'a>>,
    scope: RefCell<Scope<'a>>,
    leftovers_shown: RefCell<GraceTimer>,
}

impl<'a> Cluster<'a> {
    pub fn new(facts: ClusterFacts<'a>) -> Self {
        let facts = Rc::new(facts);
        let mut scope = Scope::new(facts.clone());
        scope.cluster_gone = facts.cluster.is_none();
        Self { facts, scope: RefCell::new(scope), leftovers_shown: RefCell::default() }
    }

    pub fn scope(&self) -> std::cell::Ref<'_, Scope<'a>> {
        self.scope.borrow()
    }

    /// The start of a sentence.
    pub fn is_missing(&self, run: &Run) -> String {
        let account = run.state.account.borrow().clone().unwrap_or_default();
        format!("There is no cluster {} in {} for account {account}", self.facts.name, self.facts.region)
    }

    /// With nothing to vouch for it, only the log group may go: EKS alone writes to that name, and a control plane
    /// makes it anew until its very end.
    fn shows_leftovers(&self, findings: &Findings) -> bool {
        let may_go = |kind| kind == log_group::KIND && (self.facts.is_known || self.facts.options.missing_ok);
        self.facts.proof == OwnershipProof::Unvouched && !findings.to_go().all(|(of, _)| may_go(of.kind))
    }

    fn leftover(&self, run: &Run, resource: &Resource) -> Problem {
        let place = resource.vpc.as_ref().map_or(String::new(), |vpc| format!(" in {vpc}"));
        let message = format!(
            "{}, but this is tagged for it{place}. It may belong to a live cluster that is not EKS.",
            self.is_missing(run)
        );
        let hint = match &resource.vpc {
            Some(vpc) => format!("If you know that the cluster is gone, pass --orphans --vpc-id {vpc}."),
            None => "It has no VPC, so nothing ties it to one cluster: delete it by hand, or --keep its kind.".into(),
        };
        Problem::failed(Code::UnvouchedLeftover, message, hint)
    }
}

#[async_trait(?Send)]
impl Owner for Cluster<'_> {
    fn setup(&self) -> Setup {
        let options = self.facts.options;
        Setup {
            planned: rules::types().filter(|of| !options.keep.contains(&of.kind)).collect(),
            late_kinds: if options.orphans_in.is_some() { &[] } else { &REPLACED },
            lifts_protection: options.disable_protection,
            ..Setup::new(self.facts.name, &rules::stages())
        }
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        let Context { finder, inventory, .. } = context;
        let network_goes = self.facts.network_goes && context.later().all(|later| later.any_failure().is_none());
        let in_stacks = || context.own_deletions().with(&context.others_deletions()).in_stacks;
        self.scope.borrow_mut().around.left_by_network = network_goes.then(in_stacks);
        self.scope.borrow_mut().around.of_siblings = context.others_pending();
        let search = Search { finder, inventory, facts: &self.facts, cell: &self.scope };
        let look =
            async || if let Focus::Stage(stage) = focus { search.one(stage.of).await } else { search.all().await };
        let mut findings = look().await?;
        let run = &finder.run;
        // A stale read may show what has only just gone with the cluster.
        while self.shows_leftovers(&findings) && !self.leftovers_shown.borrow_mut().outlasts(run.stale_read_lag()) {
            run.pause(Duration::from_secs(1)).await?;
            findings = look().await?;
        }
        if self.shows_leftovers(&findings) {
            findings.refuse(|_, found| Some(self.leftover(run, &found.resource)));
        } else {
            self.leftovers_shown.take();
        }
        findings.spares_all = self.scope().notes.is_deselected.then_some("the cluster no longer matches the selectors");
        Ok(findings)
    }

    fn deletions(&self) -> Deletions {
        let scope = self.scope();
        Deletions {
            going: scope.dependencies.going.clone(),
            is_held_up: scope.notes.waits_for_network,
            ..Deletions::default()
        }
    }

    fn time_for(&self, stage: &Stage, _: Context<'_>) -> Option<Duration> {
        (self.facts.proof != OwnershipProof::Unvouched || stage.name == log_group::KIND).then_some(Duration::MAX)
    }

    /// Tags the cluster's groups, which go last, so that a rerun knows the VPC when the cluster no longer does.
    async fn before_round(&self, _: u8, context: Context<'_>) -> Result<(), Stop> {
        self.check_identity(context).await?;
        let Some(created) = self.facts.created else { return Ok(()) };
        let untagged = std::mem::take(&mut self.scope.borrow_mut().notes.untagged);
        let permitted = |id: String| Some((context.inventory.permit_tag(security_group::KIND, &id)?, id));
        let groups = Vec::from_iter(untagged.into_iter().filter_map(permitted));
        self.facts.tags(created).write(context.finder, &security_group::TYPE, &groups).await
    }

    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        self.facts.same_cluster(context.finder, 1).await.map(drop)
    }
}

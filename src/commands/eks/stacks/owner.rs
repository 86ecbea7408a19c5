//! A cluster's stacks as an owner, less the one that holds its VPC, which goes with the network.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;

use super::search::{StackSearch, VPC, with_type};
use super::survey::Survey;
use crate::commands::eks::facts::ClusterFacts;
use crate::commands::eks::rules::Round;
use crate::commands::eks::subject::Subject;
use crate::commands::eks::teardown_tag;
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::resources::{Phase, security_group, stack, vpc};
use crate::teardown::{Context, Deletions, Findings, Focus, Found, Owner, Role, Setup, Stage};

/// A stack waits for those that import from it.
static STAGE: Stage = Stage { role: Role::Parent, ..Stage::remove(&stack::TYPE, Round::Stacks as u8) };

pub struct StackOwner<'a> {
    subject: &'a Subject,
    facts: Rc<ClusterFacts<'a>>,
    search: Rc<StackSearch<'a>>,
    /// The ARN of the stack that holds the VPC.
    network_stack: Option<String>,
    /// The ARN of the stack whose tagged resources let a selector find the others.
    goes_last: Option<String>,
    memory: RefCell<StepsTaken>,
}

#[derive(Default)]
struct StepsTaken {
    /// What the search has only just listed, which serves the first look.
    listed: Option<Vec<String>>,
    has_tagged: bool,
    has_dated: bool,
    has_had_turn: bool,
}

impl<'a> StackOwner<'a> {
    pub fn new(
        subject: &'a Subject,
        facts: Rc<ClusterFacts<'a>>,
        search: Rc<StackSearch<'a>>,
        listed: Vec<String>,
        network_stack: Option<String>,
    ) -> Self {
        let goes_last = search.first_stack().filter(|_| facts.selectors.is_some()).map(|first| first.id);
        let memory = RefCell::new(StepsTaken { listed: Some(listed), ..StepsTaken::default() });
        Self { subject, facts, search, network_stack, goes_last, memory }
    }

    fn hold_back(&self, found: &mut [Found]) {
        for Found { resource, phase, .. } in
            found.iter_mut().filter(|found| !matches!(found.phase, Phase::Leaving | Phase::Gone))
        {
            if let Some(vpc) = self.search.vpcs_of(&resource.id).first() {
                let message = format!("It holds {vpc}, which is not the network that was searched for other users.");
                *phase = Phase::Stuck(Box::new(Problem::failed(
                    Code::VpcNotSearched,
                    message,
                    "Delete it by hand, or drop --delete-stacks.",
                )));
            }
        }
        let others = found
            .iter()
            .filter(|found| found.is_to_go() && Some(&found.resource.id) != self.goes_last.as_ref())
            .count();
        for Found { resource, phase, .. } in found {
            if Some(&resource.id) == self.goes_last.as_ref()
                && others > 0
                && matches!(phase, Phase::Ready | Phase::Failed)
            {
                *phase = Phase::Later("the cluster's other stacks to go".into());
            }
        }
    }

    /// Once the cluster and its groups are gone, only a tag on its VPC tells a rerun that a kept stack is older.
    async fn date_for_rerun(&self, Context { finder, inventory, .. }: Context<'_>) -> Result<(), Stop> {
        let permit = self.search.kept_by_date_alone().and_then(|kept| inventory.permit_tag(stack::KIND, &kept));
        let vpc = self.facts.cluster.as_ref().and_then(|cluster| cluster.vpc.clone());
        if let Some((permitted, created)) = permit.zip(vpc).zip(self.facts.created)
            && !self.memory.borrow().has_dated
        {
            let key = teardown_tag::kept_key(self.facts.name);
            let value = teardown_tag::value(self.facts.arn, created);
            teardown_tag::write(finder, &vpc::TYPE, &[permitted], &key, &value).await?;
            self.memory.borrow_mut().has_dated = true;
        }
        Ok(())
    }

    /// Only a tag tells a selector of its unfinished teardown, and a stack takes none. So the groups and the VPC of
    /// the stack that goes last get them.
    async fn tag_for_selector(&self, context: Context<'_>) -> Result<(), Stop> {
        let (Some(last), Some(created)) = (&self.goes_last, self.facts.created) else { return Ok(()) };
        let inventory = context.inventories().iter().find(|inventory| inventory.open(stack::KIND).contains(last));
        let permit = inventory.and_then(|inventory| inventory.permit_tag(stack::KIND, last));
        let Some(permit) = permit.filter(|_| !self.memory.borrow().has_tagged) else { return Ok(()) };
        for (of, type_name) in [(&security_group::TYPE, "AWS::EC2::SecurityGroup"), (&vpc::TYPE, VPC)] {
            let ids: Vec<_> =
                self.search.held_of_type(last, type_name).into_iter().map(|id| (permit.clone(), id)).collect();
            self.facts.tags(created).write(context.finder, of, &ids).await?;
        }
        self.memory.borrow_mut().has_tagged = true;
        Ok(())
    }
}

#[async_trait(?Send)]
impl Owner for StackOwner<'_> {
    fn setup(&self) -> Setup {
        Setup { lifts_protection: self.facts.options.disable_protection, ..Setup::new(self.facts.name, &[STAGE]) }
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        if matches!(focus, Focus::Whole(_)) && !std::mem::replace(&mut self.memory.borrow_mut().has_had_turn, true) {
            self.subject.forget_role_users().await;
        }
        let just_listed = self.memory.borrow_mut().listed.take();
        let listed = match just_listed {
            Some(listed) => listed,
            None if matches!(focus, Focus::Stage(_)) => Vec::new(),
            None => self.search.list(context.finder).await?,
        };
        let ids = listed.into_iter().chain(context.inventory.ids(stack::KIND));
        let ids = ids.filter(|id| Some(id) != self.network_stack.as_ref());
        let survey = Survey { search: &self.search, subject: self.subject, context };
        let mut found = survey.stacks(ids, self.network_stack.as_deref()).await?;
        self.hold_back(&mut found);
        Ok(Findings::of(&stack::TYPE, found))
    }

    fn deletions(&self) -> Deletions {
        let held = self.search.held_by_those_to_go().into_iter();
        Deletions { in_stacks: held.flat_map(|held| [with_type(&held), held.label]).collect(), ..Deletions::default() }
    }

    async fn before_round(&self, round: u8, context: Context<'_>) -> Result<(), Stop> {
        if round < STAGE.round {
            self.date_for_rerun(context).await?;
            self.tag_for_selector(context).await?;
        }
        Ok(())
    }

    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        self.subject.check_is_gone(context.finder).await
    }
}

//! A cluster's stacks as an owner, less the one that holds its VPC, which goes with the network.

use std::cell::Cell;
use std::rc::Rc;

use super::search::{Attempts, StackSearch};
use crate::commands::eks::subject::Subject;
use crate::engine::{Mode, Stop};
use crate::model::Problem;
use crate::resources::{Phase, ResourceType, stack};
use crate::teardown::{Claim, Finder, Found, Inventory, Owner, Stage, blocked_by};

static STAGES: [Stage; 1] = [Stage::remove(&stack::TYPE, 0)];

pub struct StackOwner<'a> {
    finder: Finder,
    inventory: Inventory,
    subject: &'a Subject,
    search: Rc<StackSearch>,
    /// What the search has only just listed, which serves the first survey.
    listed: Cell<Option<Vec<String>>>,
    /// The ARN of the stack that holds the VPC.
    network_stack: Option<String>,
    /// The ARN of the stack whose tagged resources let a selector find the others.
    pub goes_last: Option<String>,
    lifts_protection: bool,
    attempts: Attempts,
}

impl<'a> StackOwner<'a> {
    pub fn new(
        finder: Finder,
        subject: &'a Subject,
        search: Rc<StackSearch>,
        listed: Vec<String>,
        network_stack: Option<String>,
        lifts_protection: bool,
    ) -> Self {
        let inventory = Inventory::new(&finder.run, &subject.name, 0, &[]);
        inventory.expect_planned(&stack::TYPE);
        let (listed, attempts) = (Cell::new(Some(listed)), Attempts::default());
        Self { finder, inventory, subject, search, listed, network_stack, goes_last: None, lifts_protection, attempts }
    }

    async fn take_in(&self, listed: Vec<String>) -> Result<(), Stop> {
        let ids = listed
            .into_iter()
            .chain(self.inventory.ids(stack::KIND))
            .filter(|id| Some(id) != self.network_stack.as_ref());
        let mut found = self.search.survey(ids, self.network_stack.as_deref()).await?;
        for Found { resource, phase, .. } in
            found.iter_mut().filter(|found| !matches!(found.phase, Phase::Leaving | Phase::Gone))
        {
            if let Some(vpc) = self.search.vpcs_of(&resource.id).first() {
                let message = format!("It holds {vpc}, which is not the network that was searched for other users.");
                *phase = Phase::Stuck(Box::new(Problem::failed(
                    "VpcNotSearched",
                    message,
                    "Delete it by hand, or drop --delete-stacks.",
                )));
            }
        }
        let is_to_go = |found: &Found| matches!(found.claim, Claim::Ours(_)) && !matches!(found.phase, Phase::Gone);
        let others =
            found.iter().filter(|found| is_to_go(found) && Some(&found.resource.id) != self.goes_last.as_ref()).count();
        for Found { resource, phase, .. } in &mut found {
            if Some(&resource.id) == self.goes_last.as_ref()
                && others > 0
                && matches!(phase, Phase::Ready | Phase::Failed)
            {
                *phase = Phase::Later("the cluster's other stacks to go".into());
            }
        }
        self.inventory.record(&stack::TYPE, found);
        Ok(())
    }
}

impl Owner for StackOwner<'_> {
    fn finder(&self) -> &Finder {
        &self.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn stages(&self) -> &[Stage] {
        &STAGES
    }

    async fn survey(&self, _: &'static ResourceType) -> Result<(), Stop> {
        self.take_in(Vec::new()).await
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        let listed = match self.listed.take() {
            Some(listed) => listed,
            None => self.search.list().await?,
        };
        self.take_in(listed).await
    }

    fn review(&self) {
        self.attempts.review(&self.inventory);
        // What waits for an importer that has failed would wait for ever.
        if let Some(cause) = self
            .inventory
            .any_failure()
            .filter(|_| !self.inventory.has_due(stack::KIND) && self.finder.run.mode == Mode::Apply)
        {
            self.inventory.for_each_open(|_, target, _, _| target.fail(blocked_by(&cause)));
        }
    }

    async fn check_identity(&self) -> Result<(), Stop> {
        self.subject.check_is_gone(&self.finder).await
    }

    async fn begin_round(&self, _: u8) -> Result<(), Stop> {
        self.attempts.begin_round(&self.inventory, true);
        Ok(())
    }

    fn lifts_protection(&self) -> bool {
        self.lifts_protection
    }
}

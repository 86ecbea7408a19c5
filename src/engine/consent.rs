//! Shows the plan, and gets the consent that bounds the writes.

use std::rc::Rc;

use tokio::time::Instant;

use super::{Approver, Consent, Mode, Part, Question, Run, Stop};
use crate::model::{Code, Plan, Problem, Status, not_in_plan};

impl Run {
    /// Whether a person will be asked.
    pub fn asks(&self) -> bool {
        matches!(self.approver, Approver::Operator(_))
    }

    /// Whether a person will judge the plan: at a prompt, or from a dry run.
    pub fn shows_plan(&self) -> bool {
        self.asks() || self.mode == Mode::DryRun
    }

    pub fn saved_plan(&self) -> Option<&Plan> {
        if let Approver::SavedPlan(plan) = &self.approver { Some(plan) } else { None }
    }

    /// The consent that there is before anybody has been asked; nothing if somebody must be.
    pub fn standing_consent(&self) -> Option<Consent> {
        match &self.approver {
            Approver::CommandLine => Some(Consent::TO_RULES),
            Approver::SavedPlan(plan) => Some(Consent::to_plan(plan.clone())),
            Approver::Operator(_) => None,
        }
    }

    /// For a command that names its targets, and so asks nobody.
    pub fn named_part(&self, region: &str) -> Result<Part, Stop> {
        Ok(self.standing_consent().ok_or_else(not_in_plan)?.part(region, None, &[]))
    }

    /// For what the command line names and no plan bounds, as with uploads.
    pub fn unplanned_part(&self) -> Part {
        Consent::TO_RULES.part(&self.region, None, &[])
    }

    /// Shows the rows as they stand. An operator's answer agrees to those, and with no question to none.
    pub async fn agree_on_plan(&self, questions: &[Question]) -> Result<Consent, Stop> {
        let rows = if self.mode == Mode::Apply && !questions.is_empty() { self.state.show_plan() } else { Vec::new() };
        if let Some(consent) = self.standing_consent() {
            return Ok(consent);
        }
        let plan = Plan::shown(self.state.account.borrow().clone(), self.started(), &rows);
        let _asking = self.deadline.while_asking();
        let asked = Instant::now();
        for question in questions {
            if let Approver::Operator(operator) = &self.approver
                && !self.within_deadline(operator.agrees(question, &self.state.place())).await?
            {
                return Err(Stop::Usage("the answer did not agree to the plan, so nothing was changed".into()));
            }
        }
        self.state.discount(asked.elapsed());
        self.deadline.restart();
        Ok(Consent::to_plan(Rc::new(plan)))
    }

    /// Refuses a saved plan that would change something outside `regions`, as it was made for another command line.
    pub fn check_plan_regions(&self, regions: &[String]) -> Result<(), Problem> {
        let mut items = self.saved_plan().into_iter().flat_map(|plan| &plan.items);
        let Some(stray) = items.find(|item| item.status == Status::Planned && !regions.contains(&item.region)) else {
            return Ok(());
        };
        let message = format!("The plan is for {}, and this run is for {}.", stray.region, regions.join(", "));
        Err(Problem::failed(
            Code::PlanForAnotherRegion,
            message,
            "Give the regions that the plan was made with, or plan again.",
        ))
    }
}

//! Consent that comes late, from an operator or a saved plan, while the account changes.

use std::rc::Rc;

use async_trait::async_trait;
use tokio::time::{sleep, sleep_until};

use super::network::{Ending, LAG, Network, seconds};
use crate::engine::{Approver, Mode, Operator, Question};
use crate::model::{Report, TargetReport};

type Meanwhile = Box<dyn Fn(&[TargetReport])>;

struct LateOperator(Rc<Network>, Meanwhile);

#[async_trait(?Send)]
impl Operator for LateOperator {
    async fn agrees(&self, _: &Question, _: &str) -> bool {
        let Self(network, meanwhile) = self;
        meanwhile(&network.shown.take());
        let answered = network.later(0, 9000) + LAG;
        network.answered.set(Some(answered));
        sleep_until(answered).await;
        true
    }
}

fn saved(plan: &Report) -> Approver {
    Approver::SavedPlan(Rc::new(serde_json::from_value(serde_json::to_value(plan).unwrap()).unwrap()))
}

/// Gives the next process a dry run's report as its `--plan`.
pub fn by_plan(network: &Network, plan: &Report) {
    network.approver.replace(Some(saved(plan)));
}

/// Makes a real run under a prompt or a saved plan. `meanwhile` gets the plan's rows before the consent is given, and
/// what it does shows in every later read. Nothing if the dry run left no plan.
pub async fn give(
    network: &Rc<Network>,
    run: impl AsyncFn(Mode) -> Ending,
    meanwhile: impl Fn(&[TargetReport]) + 'static,
) -> Option<Ending> {
    let mut has_interrupted_plan = false;
    let approver = if network.chance(0.5) {
        Approver::Operator(Box::new(LateOperator(network.clone(), Box::new(meanwhile))))
    } else {
        let dry_run = run(Mode::DryRun).await;
        has_interrupted_plan = dry_run.was_signalled;
        let report = dry_run.report?;
        meanwhile(&report.targets);
        sleep(LAG + seconds(network.up_to(9000))).await;
        saved(&report)
    };
    network.approver.replace(Some(approver));
    Some(Ending { has_interrupted_plan, ..run(Mode::Apply).await })
}

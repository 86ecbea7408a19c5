//! Who agrees to a plan.

use std::rc::Rc;

use async_trait::async_trait;

use crate::model::Plan;

/// What must be answered before anything is changed.
pub enum Question {
    YesOrNo(String),
    TypeName(String),
    /// How many clusters there are.
    TypeCount(usize),
}

#[async_trait(?Send)]
pub trait Operator {
    /// `place` names the account and the regions.
    async fn agrees(&self, question: &Question, place: &str) -> bool;
}

pub enum Approver {
    /// By `--yes`, or by naming its targets.
    CommandLine,
    Operator(Box<dyn Operator>),
    SavedPlan(Rc<Plan>),
}

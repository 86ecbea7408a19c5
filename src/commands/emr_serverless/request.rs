//! Which applications are to be stopped or deleted, and on what conditions.

use std::time::Duration;

use crate::commands::Targets;
use crate::model::{Item, WORK_WILL_BE_WAITED_FOR};
use crate::resources::{Phase, ResourceType, application, job_run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Stop,
    Delete,
}

impl Action {
    /// Whether an application in this phase gets there with no write.
    pub(super) fn is_reached_by(self, phase: &Phase) -> bool {
        matches!((phase, self), (Phase::Gone, _) | (Phase::Leaving, Self::Stop))
    }

    pub(super) fn resource_type(self) -> &'static ResourceType {
        match self {
            Self::Stop => &application::TO_STOP,
            Self::Delete => &application::TO_DELETE,
        }
    }
}

/// What to do about job runs that have not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jobs {
    /// Leave them and their application alone.
    Refuse,
    Drain,
    Cancel,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub action: Action,
    pub jobs: Jobs,
    pub missing_ok: bool,
    pub idle_for: Option<Duration>,
}

pub struct Request {
    pub targets: Targets,
    pub options: Options,
}

impl Request {
    /// The flag without which this run would not do what a saved plan lists.
    pub fn missing_flag(&self, item: &Item) -> Option<String> {
        if item.has_note(WORK_WILL_BE_WAITED_FOR) && self.options.jobs != Jobs::Drain {
            return Some("--drain".into());
        }
        (item.is_planned(job_run::KIND) && self.options.jobs != Jobs::Cancel).then(|| "--cancel-jobs".into())
    }
}

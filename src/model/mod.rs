//! Ids, the plan, the state of a run, its events and its report. There is no I/O here.

mod code;
mod event;
mod evidence;
mod glob;
mod id;
mod plan;
mod remains;
mod report;
mod state;
pub mod text;

pub use code::Code;
#[cfg(test)]
pub use code::Severity;
pub use event::{Event, schema};
pub use evidence::{
    ClusterEvidence, Evidence, FileEvidence, InstanceEvidence, Level, ObjectEvidence, PrefixEvidence, Proof,
    ResourceEvidence,
};
pub use glob::Glob;
pub use id::{Kind, ResourceId, Tags, VpcIds, Within};
pub use plan::{Item, Plan, not_in_plan};
pub use remains::{Billing, Remnant};
pub use report::{
    Changed, Exit, Origin, Problem, Progress, Report, RunStatus, SCHEMA, Status, TargetReport, TerraformAdvice, Warning,
};
pub use state::{MAY_BE_BUSY, PROTECTION_WILL_BE_LIFTED, RunState, Sink, Target, Transfer, WORK_WILL_BE_WAITED_FOR};

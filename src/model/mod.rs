//! What a run saw: its targets, the events on the way, and the final report. There is no I/O here.

mod event;
mod evidence;
mod glob;
mod report;
mod state;
pub mod text;

pub use event::{Event, schema};
pub use evidence::{Evidence, InstanceEvidence, Level, ObjectEvidence};
pub use glob::Glob;
pub use report::{Exit, Problem, Report, RunStatus, Status, TargetReport, TerraformAdvice, Warning};
pub use state::{RunState, Sink, Target, Transfer};

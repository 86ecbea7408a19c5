//! What a run saw: its targets, the events on the way, the final report and their renderers.

mod board;
mod event;
mod evidence;
mod model;
pub mod render;

pub use board::{Board, Sink, Target, Transfer};
pub use event::{Event, schema};
pub use evidence::{Evidence, InstanceEvidence, Level, ObjectEvidence};
pub use model::{Exit, Problem, Report, RunStatus, Status, TargetReport, TerraformAdvice, Warning};

//! The one loop, retry policy and deadline that every command runs on. It knows no AWS service.

mod api;
mod batch;
mod batch_limit;
mod call;
mod clock;
mod consent;
mod converge;
mod deadline;
mod error;
mod graph;
mod lag;
mod operator;
mod permit;
mod rate_limiter;
mod run;
#[cfg(test)]
mod tests;
mod timing;
mod watchdog;
mod write;

pub use api::{Action, Api, Quota};
pub use batch::{Batch, Batches, Look};
pub use call::{FAILURES_TO_SKIP, Page, with_patience};
pub use clock::WallClock;
pub use converge::{Goal, Next, Verdict};
pub use deadline::Limits;
pub use error::{CallError, CallResult, Class, Stop, is_out_of_room};
pub use graph::{Walked, walk};
pub use lag::{GraceTimer, Lag};
pub use operator::{Approver, Operator, Question};
pub use permit::{Consent, Part, Permit};
pub use run::{Mode, Run, Settings};
pub use timing::{doubling_pause, poll_interval};
pub use watchdog::{Traffic, Watchdog};
pub use write::{Due, Refusal, WriteState};

//! The one loop, retry policy and deadline that every command runs on. It knows no AWS service.

mod batch_limit;
mod call;
mod clock;
mod converge;
mod deadline;
mod error;
mod graph;
mod rate_limiter;
mod run;
#[cfg(test)]
mod tests;
mod timing;
mod watchdog;

pub use batch_limit::BatchLimit;
pub use call::{FAILURES_TO_SKIP, Page};
pub use clock::WallClock;
pub use converge::{Goal, Next, Verdict};
pub use deadline::Limits;
pub use error::{Api, CallError, CallResult, Class, Quota, Stop, is_out_of_room};
pub use graph::walk;
pub use run::{Ask, Mode, Operator, Run, Settings};
pub use timing::{GraceTimer, doubling_pause};
pub use watchdog::{Traffic, Watchdog};

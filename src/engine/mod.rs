//! The one loop, retry policy and deadline that every command runs on. It knows no AWS service.

mod call;
mod clock;
mod converge;
mod deadline;
mod fault;
mod graph;
mod narrowing;
mod pacing;
mod run;
#[cfg(test)]
mod tests;
mod timing;
mod watchdog;

pub use call::{FAILURES_TO_SKIP, Page};
pub use clock::WallClock;
pub use converge::{Goal, Next, Verdict};
pub use deadline::Limits;
pub use fault::{Api, Class, Fault, Quota, Reply, Stop, is_out_of_room};
pub use graph::walk;
pub use narrowing::Narrowing;
pub use run::{Ask, Mode, Operator, Run, Settings};
pub use timing::{Streak, doubling_pause};
pub use watchdog::{Traffic, Watchdog};

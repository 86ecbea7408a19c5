//! `settle ec2 launch` and `settle ec2 teardown`.

pub mod api;
mod client;
mod instances;
mod launch;
pub mod marks;
mod orders;
mod preparation;
mod shortfall;
mod spec;
mod teardown;

pub use client::Ec2Fleets;
pub use launch::launch;
pub use spec::{Allow, Market, Spec};
pub use teardown::{teardown, teardown_expired};

//! `settle ec2 launch` and `settle ec2 teardown`.

pub mod api;
mod launch;
pub mod marks;
mod orders;
mod preparation;
mod roster;
mod sdk;
mod shortfall;
mod spec;
mod teardown;

pub use launch::launch;
pub use sdk::SdkFleets;
pub use spec::{Allow, Market, Spec};
pub use teardown::{teardown, teardown_expired};

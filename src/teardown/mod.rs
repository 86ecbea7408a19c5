//! The one driver that finds resources of any type and removes them in order. An `Owner` says whose they are.

mod claim;
mod dependencies;
mod driver;
mod entry;
mod finder;
mod inventory;
mod owner;
mod removal;

pub use claim::{Claim, Found, blocked_by, protected};
pub use dependencies::{Dependencies, Stays};
pub use driver::{close, finish, plan_side_by_side, refuse_all_if_any, tear_down, tear_down_all};
pub use finder::Finder;
pub use inventory::Inventory;
pub use owner::{Owner, Stage};
pub use removal::remove;

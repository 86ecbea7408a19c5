//! The one driver that removes resources of any type in order, and alone writes their rows. An `Owner` says whose they are.

mod claim;
mod context;
mod deletions;
mod dependencies;
mod driver;
mod entry;
mod finder;
mod graph;
mod inventory;
mod obstacles;
mod owner;
mod removal;
mod review;
mod setup;
mod side_by_side;
mod stage;

pub use claim::{Claim, Findings, Found, Ruling, blocked_by, protected};
pub use context::Context;
pub use deletions::{Deletions, Siblings};
pub use dependencies::{Dependencies, Stays};
pub use entry::Entry;
pub use finder::Finder;
pub use graph::Teardown;
pub use inventory::Inventory;
pub use owner::{Focus, Owner};
pub use setup::Setup;
pub use side_by_side::{plan_side_by_side, tear_down_all};
pub use stage::{Role, Stage, Until};

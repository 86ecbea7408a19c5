//! Finding resources of any type and removing them. `eks teardown` and `ec2 teardown` say whose they are.

mod entry;
mod finder;
mod inventory;
mod removal;

pub use entry::protected;
pub use finder::Finder;
pub use inventory::{Claim, Found, Inventory, blocked_by};
pub use removal::{Owner, remove};

//! Finding resources of any type and removing them. `eks teardown` and `ec2 teardown` say whose they are.

pub mod ec2;
mod entry;
mod finder;
mod ledger;
mod removal;
mod resource;

pub use entry::protected;
pub use finder::Finder;
pub use ledger::{Claim, Found, Ledger, blocked_by};
pub use removal::{Owner, remove};
pub use resource::{Calls, Connect, Details, Phase, Protection, Query, Ref, Resource, Rule, Type};

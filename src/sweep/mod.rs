//! Finding resources of any type and removing them. `eks teardown` and `ec2 teardown` say whose they are.

mod entry;
mod finder;
mod ledger;
mod removal;

pub use entry::protected;
pub use finder::Finder;
pub use ledger::{Claim, Found, Ledger, blocked_by};
pub use removal::{Owner, remove};

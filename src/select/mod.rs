//! Chooses targets by name, tag and age, in one region or many.

mod regions;
mod selectors;

#[cfg(test)]
pub use regions::KNOWN_REGIONS;
pub use regions::{Regions, check_exclusions, search_regions};
pub use selectors::Selectors;

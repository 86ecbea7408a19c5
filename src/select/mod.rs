//! Chooses targets by name, tag and age, in one region or many.

mod regions;
mod selectors;

pub use regions::{Regions, search_regions};
pub use selectors::Selectors;

//! Empties a folder, or removes one key, in memory that does not grow with the keys.

mod goal;
mod pages;
mod roll;
mod round;
mod sweep;

use std::cell::Cell;

pub use sweep::{Bounds, Sweep};

use super::source::filter::Filter;

#[derive(Clone, Default)]
pub struct Options {
    pub filter: Filter,
    pub all_versions: bool,
    pub max_delete: Option<u64>,
    pub missing_ok: bool,
}

/// What all the sweeps of a run have used of its limits.
#[derive(Default)]
pub struct Spent {
    rows: Cell<usize>,
    deletions: Cell<u64>,
}

/// What one sweep is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Key(String),
    /// Empty, or ending in a slash.
    Folder(String),
}

impl Scope {
    pub fn name(&self) -> &str {
        let (Self::Key(name) | Self::Folder(name)) = self;
        name
    }

    fn takes(&self, key: &str, filter: &Filter) -> bool {
        match self {
            Self::Key(name) => key == name,
            Self::Folder(folder) => key.strip_prefix(folder).is_some_and(|relative| filter.takes("", relative)),
        }
    }
}

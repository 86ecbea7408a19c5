//! What is fixed about an owner.

use std::ops::RangeInclusive;

use super::Stage;
use crate::model::Kind;
use crate::resources::ResourceType;

pub struct Setup {
    /// The `owner` of its rows.
    pub name: String,
    pub stages: Vec<Stage>,
    /// The rounds before each of which it is searched. They are those of its stages, unless it says otherwise.
    pub rounds: RangeInclusive<u8>,
    /// The types of which each that a saved plan lists gets a row, so that one which is gone already is confirmed.
    pub planned: Vec<&'static ResourceType>,
    /// The kinds that something keeps making, so that a plan also covers those that come after it.
    pub late_kinds: &'static [Kind],
    pub lifts_protection: bool,
}

impl Setup {
    pub fn new(name: &str, stages: &[Stage]) -> Self {
        let rounds = || stages.iter().map(|stage| stage.round);
        Self {
            name: name.into(),
            stages: stages.into(),
            rounds: rounds().min().unwrap_or(0)..=rounds().max().unwrap_or(0),
            planned: stages.iter().map(|stage| stage.of).collect(),
            late_kinds: &[],
            lifts_protection: false,
        }
    }
}

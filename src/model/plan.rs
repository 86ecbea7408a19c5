//! The rows that were shown to an operator, or saved by a dry run.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Code, Evidence, Kind, PrefixEvidence, Problem, Status, TargetReport};

/// The rows of a plan that was shown, or of a dry run's report.
#[derive(Clone, Debug, Deserialize)]
pub struct Plan {
    pub account: Option<String>,
    pub started: Timestamp,
    #[serde(rename = "targets")]
    pub items: Vec<Item>,
    /// Set if the dry run had an error that belongs to no one target.
    pub error: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    pub kind: String,
    pub id: String,
    pub region: String,
    pub owner: Option<String>,
    pub action: String,
    pub why: Option<String>,
    pub status: Status,
    pub state: Option<String>,
    #[serde(default)]
    pub evidence: Identity,
}

/// What tells a resource from a later one of its name.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
    pub created: Option<Timestamp>,
    pub etag: Option<String>,
    pub idle_since: Option<Timestamp>,
    /// What a stack held.
    #[serde(default)]
    pub holds: Vec<String>,
    /// The bounds of a prefix, as in its evidence.
    #[serde(default)]
    pub all_versions: bool,
    #[serde(default)]
    pub filters: Vec<String>,
    pub before: Option<Timestamp>,
    #[serde(default)]
    pub objects: u64,
    #[serde(default)]
    pub versions: u64,
    #[serde(default)]
    pub bytes: u64,
    #[serde(default)]
    pub uploads: u64,
    #[serde(default)]
    pub markers: u64,
    #[serde(default)]
    pub hashes: Vec<u32>,
}

impl Identity {
    /// How many entries of a prefix the plan has counted.
    pub fn deletions(&self) -> u64 {
        [self.objects, self.versions, self.markers, self.uploads].into_iter().fold(0, u64::saturating_add)
    }

    fn of(evidence: &Evidence) -> Self {
        let Evidence::Prefix(prefix) = evidence else {
            return Self { created: evidence.created(), holds: evidence.holds().into(), ..Self::default() };
        };
        let PrefixEvidence { all_versions, before, objects, versions, bytes, uploads, markers, .. } = **prefix;
        Self {
            all_versions,
            filters: prefix.filters.clone(),
            before,
            objects,
            versions,
            bytes,
            uploads,
            markers,
            hashes: prefix.hashes.clone(),
            ..Self::default()
        }
    }
}

impl Item {
    /// Whether it is to be changed, or has been found gone.
    pub fn is_agreed(&self) -> bool {
        matches!(self.status, Status::Planned | Status::Confirmed)
    }

    pub fn has_note(&self, note: &str) -> bool {
        self.why.as_ref().is_some_and(|why| why.contains(note))
    }

    pub fn is_planned(&self, kind: Kind) -> bool {
        self.kind == kind.0 && self.status == Status::Planned
    }
}

impl Plan {
    pub fn shown(account: Option<String>, started: Timestamp, rows: &[TargetReport]) -> Self {
        let item = |row: &TargetReport| Item {
            kind: row.kind.0.into(),
            id: row.id.clone(),
            region: row.region.to_string(),
            owner: row.owner.as_deref().map(Into::into),
            action: row.action.into(),
            why: row.why.as_deref().map(Into::into),
            status: row.status,
            state: row.state.as_deref().map(Into::into),
            evidence: Identity::of(&row.evidence),
        };
        Self { account, started, items: rows.iter().map(item).collect(), error: None }
    }

    /// Refuses a plan that deletes something for which `missing_flag` names a flag. The error is a usage message.
    pub fn check_flags(&self, missing_flag: impl Fn(&Item) -> Option<String>) -> Result<(), String> {
        let mut planned = self.items.iter().filter(|item| !matches!(item.status, Status::Kept | Status::Confirmed));
        let Some((item, flag)) = planned.find_map(|item| Some((item, missing_flag(item)?))) else { return Ok(()) };
        Err(format!(
            "the plan would {} {} {}, which needs {flag}; give the flags that it was made with, or plan again",
            item.action, item.kind, item.id
        ))
    }

    /// Whether the plan has a row for the resource, whatever its status.
    pub fn lists(&self, region: &str, kind: Kind, id: &str) -> bool {
        self.items.iter().any(|item| (&*item.region, &*item.kind, &*item.id) == (region, kind.0, id))
    }

    /// The ids of those of one kind that are to be changed in `region`.
    pub fn planned(&self, region: &str, kind: Kind) -> BTreeSet<&str> {
        self.items.iter().filter(|item| item.region == region && item.is_planned(kind)).map(|item| &*item.id).collect()
    }

    /// The owners in `region` of which something is to be changed, or has been found gone.
    pub fn owners(&self, region: &str) -> BTreeSet<&str> {
        let agreed = |item: &&Item| item.region == region && item.is_agreed();
        self.items.iter().filter(agreed).filter_map(|item| item.owner.as_deref()).collect()
    }
}

pub fn not_in_plan() -> Problem {
    Problem::failed(
        Code::NotInPlan,
        "It was left alone, because the plan that was agreed to does not cover it.",
        "Plan again, and check the new plan.",
    )
}

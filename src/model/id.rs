//! What names a resource.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

pub type Tags = BTreeMap<String, String>;

/// A type of resource, by its name in reports, such as `ec2:volume`. Each type's file declares its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Kind(#[serde(deserialize_with = "saved_word")] pub Word);

/// A word of the program's own. Under this name, serde does not try to borrow it from its input.
pub type Word = &'static str;

/// Only `settle show` reads such words, and it ends once it has printed them.
pub fn saved_word<'de, D: Deserializer<'de>>(input: D) -> Result<Word, D::Error> {
    Ok(String::deserialize(input)?.leak())
}

impl Kind {
    pub fn id(self, id: impl Into<String>) -> ResourceId {
        ResourceId { kind: self, id: id.into() }
    }

    pub fn ids(self, ids: impl IntoIterator<Item = String>) -> Vec<ResourceId> {
        ids.into_iter().map(|id| self.id(id)).collect()
    }

    /// EC2 makes up its ids and never uses one again. Any other may be a name that a later resource takes.
    pub fn reuses_ids(self) -> bool {
        !self.0.starts_with("ec2:")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// A resource, in the region of the `Run` that has found it. Plans and permits hold that region beside it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceId {
    pub kind: Kind,
    pub id: String,
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

/// Where a search looks, and where a mark counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Within {
    WholeRegion,
    Vpcs(VpcIds),
}

/// Never empty: as a filter, an empty list would mean everywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VpcIds(Vec<String>);

impl VpcIds {
    pub fn new(ids: impl IntoIterator<Item = String>) -> Option<Self> {
        Some(Self(ids.into_iter().collect())).filter(|vpcs| !vpcs.0.is_empty())
    }

    pub fn ids(&self) -> &[String] {
        &self.0
    }
}

impl Within {
    /// The whole region if there is none.
    pub fn vpcs(ids: impl IntoIterator<Item = String>) -> Self {
        VpcIds::new(ids).map_or(Self::WholeRegion, Self::Vpcs)
    }

    pub fn holds(&self, vpc: Option<&String>) -> bool {
        match self {
            Self::WholeRegion => true,
            Self::Vpcs(vpcs) => vpc.is_some_and(|vpc| vpcs.0.contains(vpc)),
        }
    }
}

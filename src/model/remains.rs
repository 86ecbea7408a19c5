//! What a teardown leaves behind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Billing {
    Hourly,
    Storage,
}

/// Something that a cluster leaves behind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remnant {
    pub kind: Kind,
    pub id: String,
    pub region: String,
    /// Null if it is not known to cost anything by itself.
    pub billing: Option<Billing>,
    /// How to remove it.
    pub hint: String,
}

//! What was observed of a target.

use schemars::JsonSchema;
use serde::Serialize;

/// What was observed of a target; its fields depend on the target's kind.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Evidence {
    Cluster { name: String, reason: Option<String> },
    Object(Box<ObjectEvidence>),
    Instance(Box<InstanceEvidence>),
    Nothing {},
}

/// How an object's content was confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    ReadBack,
    Receipt,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ObjectEvidence {
    pub level: Level,
    pub size: u64,
    /// The content's CRC64NVME, in base64.
    pub checksum: String,
    pub etag: Option<String>,
    pub version_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct InstanceEvidence {
    #[serde(rename = "type")]
    pub instance_type: String,
    pub zone: String,
    /// `spot` or `on-demand`.
    pub lifecycle: String,
    pub private_ip: Option<String>,
    pub public_ip: Option<String>,
    pub ipv6: Option<String>,
    pub private_dns: Option<String>,
    pub public_dns: Option<String>,
}

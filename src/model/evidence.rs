//! What was observed of a target.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

/// What was observed of a target; its fields depend on the target's kind.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Evidence {
    Cluster(Box<ClusterEvidence>),
    Object(Box<ObjectEvidence>),
    Instance(Box<InstanceEvidence>),
    Resource(Box<ResourceEvidence>),
    Nothing {},
}

impl Evidence {
    pub fn created(&self) -> Option<Timestamp> {
        match self {
            Self::Cluster(cluster) => cluster.created,
            Self::Resource(resource) => resource.created,
            Self::Object(_) | Self::Instance(_) | Self::Nothing {} => None,
        }
    }

    pub fn holds(&self) -> &[String] {
        if let Self::Resource(resource) = self { &resource.holds } else { &[] }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct ClusterEvidence {
    pub name: String,
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub created: Option<Timestamp>,
    /// When its last work ended, or it became ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub idle_since: Option<Timestamp>,
}

/// What a person needs to judge a deletion. Each field is there only if the resource has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ResourceEvidence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub created: Option<Timestamp>,
    /// When an application or one of its job runs last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub idle_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_gib: Option<u64>,
    /// A volume's PersistentVolumeClaim, as NAMESPACE/NAME.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// The security group that loses a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// What a stack holds, each as its type and its id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub holds: Vec<String>,
    /// The ETag of an object that has no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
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
    pub checksum: Box<str>,
    pub etag: Option<Box<str>>,
    pub version_id: Option<Box<str>>,
    /// Whether `--remove-source` has removed the local file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub source_removed: bool,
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

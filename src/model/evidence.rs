//! What was observed of a target.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tags;

/// What was observed of a target; its fields depend on the target's kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Evidence {
    Cluster(Box<ClusterEvidence>),
    Object(Box<ObjectEvidence>),
    File(Box<FileEvidence>),
    Prefix(Box<PrefixEvidence>),
    Instance(Box<InstanceEvidence>),
    Resource(Box<ResourceEvidence>),
    Nothing {},
}

impl Evidence {
    pub fn created(&self) -> Option<Timestamp> {
        match self {
            Self::Cluster(cluster) => cluster.created,
            Self::Resource(resource) => resource.created,
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Cluster(cluster) => Some(&cluster.name),
            Self::Resource(resource) => resource.name.as_deref(),
            _ => None,
        }
    }

    pub fn takes_versions(&self) -> bool {
        matches!(self, Self::Prefix(prefix) if prefix.all_versions)
    }

    pub fn holds(&self) -> &[String] {
        if let Self::Resource(resource) = self { &resource.holds } else { &[] }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ClusterEvidence {
    pub name: String,
    // Required, since it tells a saved cluster from any other resource with a name.
    #[serde(deserialize_with = "Option::deserialize")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub created: Option<Timestamp>,
    /// When its last work ended, or it became ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub idle_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
}

/// What a person needs to judge a deletion. Each field is there only if the resource has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<String>,
    /// The ETag of an object that has no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
    /// The tags of a cluster or an application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
}

impl ResourceEvidence {
    pub fn named(name: Option<String>) -> Self {
        Self { name, ..Self::default() }
    }
}

/// How an object's content was confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    ReadBack,
    Receipt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectEvidence {
    pub level: Level,
    pub size: u64,
    /// The content's CRC64NVME, in base64.
    pub checksum: Box<str>,
    pub etag: Option<Box<str>>,
    pub version_id: Option<Box<str>>,
    /// Whether `--remove-source` has removed the local file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub source_removed: bool,
}

/// What a file was compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    Checksum,
    Etag,
    /// The object's bytes, which `s3 verify` has read.
    Download,
    /// The object has nothing else that can be compared.
    Size,
}

/// A local file beside its object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileEvidence {
    /// It is `-` for stdout.
    pub path: Box<str>,
    pub size: u64,
    pub etag: Option<Box<str>>,
    pub version_id: Option<Box<str>>,
    pub level: Proof,
}

/// What goes from a prefix, a bucket, or one named key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PrefixEvidence {
    /// Current objects.
    pub objects: u64,
    /// Older versions.
    pub versions: u64,
    pub markers: u64,
    /// Unfinished multipart uploads.
    pub uploads: u64,
    pub bytes: u64,
    pub first_keys: Vec<String>,
    pub all_versions: bool,
    /// The filters in their order, each as its flag and its pattern.
    pub filters: Vec<String>,
    /// A prompt or a plan covers only what the store had before this second.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub before: Option<Timestamp>,
    /// In a plan: a hash of each key, version or upload that it covers, or past 1,000 only their sum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hashes: Vec<u32>,
}

impl PrefixEvidence {
    pub fn deletions(&self) -> u64 {
        self.objects + self.versions + self.markers + self.uploads
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// The checks of `--wait-for` that it has passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ready: Vec<String>,
}

//! What a launch asks for.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::Tags;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Market {
    #[default]
    Spot,
    OnDemand,
}

/// A range of TCP ports, opened to a network.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Allow {
    pub from: u16,
    pub to: u16,
    pub cidr: String,
}

/// Its JSON is hashed into the `settle:options` tag, so it is a stored format. A field added later must be left out of
/// the JSON while it has its default.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spec {
    pub image: String,
    pub instance_types: BTreeSet<String>,
    pub subnets: BTreeSet<String>,
    pub count: u32,
    pub instance_profile: Option<String>,
    pub key_name: Option<String>,
    /// In base64.
    pub user_data: Option<String>,
    pub security_groups: BTreeSet<String>,
    /// The rules of the temporary group, if there is to be one.
    pub temporary_group: Option<BTreeSet<Allow>>,
    pub tags: Tags,
    pub market: Market,
    pub on_demand_fallback: bool,
    pub max_price: Option<String>,
    pub ttl_seconds: Option<u64>,
    pub disk_gib: Option<i32>,
    pub public_ip: Option<bool>,
    pub metadata_hop_limit: i32,
}

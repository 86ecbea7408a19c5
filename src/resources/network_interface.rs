//! Network interfaces.

use serde::Deserialize;

use super::ec2::{self, Attachment, Operator, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::security_group::{self, GroupIdentifier};
use super::{Facts, Phase, Resource, ResourceType, instance};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:network-interface");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidNetworkInterfaceID.NotFound"],
    busy: &["InvalidNetworkInterface.InUse", "InvalidParameterValue"],
    phase: |interface| {
        if interface.state == "available" { Phase::Ready } else { Phase::Held("it to be detached".into()) }
    },
    ..ec2_type::<NetworkInterface>(KIND)
};

/// The interface as a message names it, with what it belongs to.
pub fn describe(interface: &Resource) -> String {
    match interface.used_by.first().map_or(&interface.label, |instance| &instance.id) {
        owner if owner.is_empty() => interface.id.clone(),
        owner => format!("{} ({owner})", interface.id),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkInterface {
    network_interface_id: String,
    description: Option<String>,
    status: Option<String>,
    tag_set: Option<Items<Tag>>,
    vpc_id: Option<String>,
    owner_id: Option<String>,
    operator: Option<Operator>,
    requester_managed: Option<bool>,
    attachment: Option<Attachment>,
    group_set: Option<Items<GroupIdentifier>>,
}

impl Ec2Item for NetworkInterface {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeNetworkInterfaces");
    const REPLY: &[&str] = &["networkInterfaceSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("network-interface-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteNetworkInterface"), "NetworkInterfaceId"));
    const PAGE_SIZE: Option<u32> = Some(1000);
    const MAY_BE_MANAGED: bool = true;

    fn resource(self) -> CallResult<Resource> {
        let attachment =
            self.attachment.and_then(|its| Some((ec2::given(its.instance_id)?, its.delete_on_termination)));
        Ok(Resource {
            label: self.description.unwrap_or_default(),
            state: self.status.unwrap_or_else(|| "unknown".into()),
            tags: ec2::tags(self.tag_set),
            vpc: ec2::given(self.vpc_id),
            facts: Facts::Network { account: self.owner_id, is_default: false },
            managed: ec2::is_managed(self.operator) || self.requester_managed == Some(true),
            ephemeral: matches!(attachment, Some((_, Some(true)))),
            uses: security_group::refs(self.group_set).collect(),
            used_by: attachment.map(|(id, _)| instance::KIND.id(id)).into_iter().collect(),
            ..Resource::named(&self.network_interface_id)?
        })
    }
}

//! Network interfaces.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Attachment, Operator, Tag};
use super::security_group::{self, GroupIdentifier};
use super::{Calls, Facts, Phase, Query, Resource, ResourceType, instance};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Kind, ResourceId};

pub const KIND: Kind = Kind("ec2:network-interface");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    not_found: &["InvalidNetworkInterfaceID.NotFound"],
    busy: &["InvalidNetworkInterface.InUse", "InvalidParameterValue"],
    phase: |interface| {
        if interface.state == "available" { Phase::Ready } else { Phase::Held("it to be detached".into()) }
    },
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeNetworkInterfaces"),
        &Api::delete("ec2", "DeleteNetworkInterface"),
        |session| Box::new(Interfaces(ec2::connect(session))),
    )
};

/// The interface as a message names it, with what it belongs to.
pub fn describe(interface: &Resource) -> String {
    match interface.used_by.first().map(|ResourceId { id: instance, .. }| instance).unwrap_or(&interface.label) {
        owner if owner.is_empty() => interface.id.clone(),
        owner => format!("{} ({owner})", interface.id),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    network_interface_set: Items<NetworkInterface>,
    next_token: Option<String>,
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

fn resource(interface: NetworkInterface) -> CallResult<Resource> {
    let attachment =
        interface.attachment.and_then(|its| Some((ec2::given(its.instance_id)?, its.delete_on_termination)));
    Ok(Resource {
        label: interface.description.unwrap_or_default(),
        state: interface.status.unwrap_or_else(|| "unknown".into()),
        tags: ec2::tags(interface.tag_set),
        vpc: ec2::given(interface.vpc_id),
        facts: Facts::Network { account: interface.owner_id, is_default: false },
        managed: ec2::is_managed(interface.operator) || interface.requester_managed == Some(true),
        ephemeral: matches!(attachment, Some((_, Some(true)))),
        uses: security_group::refs(interface.group_set).collect(),
        used_by: attachment.map(|(id, _)| instance::KIND.id(id)).into_iter().collect(),
        ..Resource::named(&interface.network_interface_id)?
    })
}

struct Interfaces(Client);

#[async_trait(?Send)]
impl Calls for Interfaces {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = ec2::search(query, "network-interface-id", token).set("IncludeManagedResources", true);
        let page: Listing = self.0.call(TYPE.list, form.set("MaxResults", 1000)).await?;
        Page::of(page.network_interface_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("NetworkInterfaceId", Resource::only_id(batch)?)).await
    }
}

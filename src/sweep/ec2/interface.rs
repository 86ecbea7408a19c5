//! Network interfaces.

use async_trait::async_trait;
use aws_sdk_ec2::types::NetworkInterface;

use super::{Ec2, connect, filters, instance};
use crate::engine::{Api, Page, Reply};
use crate::sweep::{Calls, Phase, Query, Resource, Type};

pub const NAME: &str = "ec2:network-interface";

pub static TYPE: Type = Type {
    found_by_id: true,
    not_found: &["InvalidNetworkInterfaceID.NotFound"],
    busy: &["InvalidNetworkInterface.InUse", "InvalidParameterValue"],
    phase: |interface| {
        if interface.state == "available" { Phase::Ready } else { Phase::Held("it to be detached".into()) }
    },
    ..Type::new(
        NAME,
        &Api::read("ec2", "DescribeNetworkInterfaces"),
        &Api::write("ec2", "DeleteNetworkInterface"),
        |session| Box::new(Interfaces(connect(session))),
    )
};

struct Interfaces(Ec2);

/// The interface as a message names it, with what it belongs to.
pub fn describe(interface: &Resource) -> String {
    match interface.used_by.first().map(|(_, instance)| instance).unwrap_or(&interface.label) {
        owner if owner.is_empty() => interface.id.clone(),
        owner => format!("{} ({owner})", interface.id),
    }
}

fn resource(interface: &NetworkInterface) -> Reply<Resource> {
    let attached = interface.attachment().and_then(|attachment| attachment.instance_id()).filter(|id| !id.is_empty());
    Ok(Resource {
        label: interface.description().unwrap_or_default().into(),
        state: interface.status().map_or("unknown", |status| status.as_str()).into(),
        tags: super::tags(interface.tag_set()),
        vpc: interface.vpc_id().map(Into::into),
        managed: super::is_managed(interface.operator()) || interface.requester_managed() == Some(true),
        ephemeral: attached.is_some()
            && interface.attachment().and_then(|attachment| attachment.delete_on_termination()) == Some(true),
        uses: super::groups(interface.groups()).collect(),
        used_by: attached.map(|id| (instance::NAME, id.into())).into_iter().collect(),
        ..Resource::named(interface.network_interface_id())?
    })
}

#[async_trait(?Send)]
impl Calls for Interfaces {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request = self.0.client.describe_network_interfaces().set_filters(filters(query, "network-interface-id"));
        let output = self
            .0
            .reply(request.include_managed_resources(true).max_results(1000).set_next_token(token).send().await)?;
        Page::of(output.network_interfaces().iter().map(resource), output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let request = self.0.client.delete_network_interface().network_interface_id(&Resource::only(batch)?.id);
        self.0.reply(request.send().await).map(drop)
    }
}

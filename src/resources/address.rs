//! Elastic IP addresses. One that is released may never be had again.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Facts, Phase, Resource, ResourceType, network_interface};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallError, CallResult, Permit};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:address");
const IN_USE: &str = "InvalidIPAddress.InUse";

pub static TYPE: ResourceType = ResourceType {
    action: "release",
    billing: Some(Billing::Hourly),
    not_found: &["InvalidAllocationID.NotFound"],
    busy: &[IN_USE],
    phase: |address| {
        if address.state == "available" { Phase::Ready } else { Phase::Held("it to be disassociated".into()) }
    },
    ..ec2_type::<Address>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    allocation_id: Option<String>,
    /// A Wavelength Zone's or an Outpost's address has none.
    public_ip: Option<String>,
    association_id: Option<String>,
    network_border_group: Option<String>,
    network_interface_id: Option<String>,
    service_managed: Option<String>,
    tag_set: Option<Items<Tag>>,
}

impl Ec2Item for Address {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeAddresses");
    const REPLY: &[&str] = &["addressesSet"];
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "ReleaseAddress"), "AllocationId"));

    fn resource(self) -> CallResult<Resource> {
        let interface = ec2::given(self.network_interface_id);
        let public_ip = ec2::given(self.public_ip);
        let is_associated = interface.is_some() || ec2::given(self.association_id).is_some();
        Ok(Resource {
            evidence: ResourceEvidence::named(public_ip.clone()),
            label: public_ip.clone().unwrap_or_default(),
            state: if is_associated { "associated" } else { "available" }.into(),
            tags: ec2::tags(self.tag_set),
            managed: ec2::given(self.service_managed).is_some(),
            used_by: interface.map(|id| network_interface::KIND.id(id)).into_iter().collect(),
            facts: Facts::Address { border_group: ec2::given(self.network_border_group) },
            ..Resource::named(&ec2::given(self.allocation_id).or(public_ip).unwrap_or_default())?
        })
    }

    async fn delete(ec2: &Client, permit: &Permit, api: &Api, form: Form, address: &Resource) -> CallResult<()> {
        // Without its group, EC2 does not find the address of a Local Zone.
        let group = if let Facts::Address { border_group } = &address.facts { border_group.clone() } else { None };
        ec2.send(permit, api, form.set("NetworkBorderGroup", group)).await.map_err(name_use)
    }
}

/// Until its NAT gateway has let go, EC2 refuses with codes that elsewhere mean bad credentials or absence.
fn name_use(error: Box<CallError>) -> Box<CallError> {
    match &*error.code {
        "AuthFailure" | "InvalidNetworkInterfaceID.NotFound" => error.renamed(IN_USE).into_refusal(),
        _ => error,
    }
}

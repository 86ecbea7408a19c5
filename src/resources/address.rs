//! Elastic IP addresses. One that is released may never be had again.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Facts, Phase, Query, Resource, ResourceType, network_interface};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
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
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeAddresses"),
        &Api::delete("ec2", "ReleaseAddress"),
        |session| Box::new(Addresses(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    addresses_set: Items<Address>,
}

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

fn resource(address: Address) -> CallResult<Resource> {
    let interface = ec2::given(address.network_interface_id);
    let public_ip = ec2::given(address.public_ip);
    let is_associated = interface.is_some() || ec2::given(address.association_id).is_some();
    Ok(Resource {
        evidence: ResourceEvidence { name: public_ip.clone(), ..ResourceEvidence::default() },
        label: public_ip.clone().unwrap_or_default(),
        state: if is_associated { "associated" } else { "available" }.into(),
        tags: ec2::tags(address.tag_set),
        managed: ec2::given(address.service_managed).is_some(),
        used_by: interface.map(|id| network_interface::KIND.id(id)).into_iter().collect(),
        facts: Facts::Address { border_group: ec2::given(address.network_border_group) },
        ..Resource::named(&ec2::given(address.allocation_id).or(public_ip).unwrap_or_default())?
    })
}

/// Until its NAT gateway has let go, EC2 refuses with codes that elsewhere mean bad credentials or absence.
fn name_use(error: Box<CallError>) -> Box<CallError> {
    match &*error.code {
        "AuthFailure" | "InvalidNetworkInterfaceID.NotFound" => error.renamed(IN_USE).into_refusal(),
        _ => error,
    }
}

struct Addresses(Client);

#[async_trait(?Send)]
impl Calls for Addresses {
    async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new()).await?;
        Page::of(page.addresses_set.into_iter().map(resource), None)
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let address = Resource::only(batch)?;
        // Without its group, EC2 does not find the address of a Local Zone.
        let group = if let Facts::Address { border_group } = &address.facts { border_group.clone() } else { None };
        let form = Form::new().set("AllocationId", &*address.id).set("NetworkBorderGroup", group);
        self.0.send(permit, TYPE.delete, form).await.map_err(name_use)
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}

//! VPC endpoints.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Phase, Query, Resource, ResourceType, network_interface};
use crate::aws::class_of;
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:vpc-endpoint");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    billing: Some(Billing::Hourly),
    not_found: &["InvalidVpcEndpoint.NotFound", "InvalidVpcEndpointId.NotFound"],
    phase: |endpoint| match &*endpoint.state {
        "deleted" => Phase::Gone,
        "deleting" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeVpcEndpoints"),
        &Api::delete("ec2", "DeleteVpcEndpoints"),
        |session| Box::new(Endpoints(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    vpc_endpoint_set: Items<Endpoint>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Endpoint {
    vpc_endpoint_id: String,
    vpc_endpoint_type: Option<String>,
    vpc_id: Option<String>,
    service_name: Option<String>,
    state: Option<String>,
    requester_managed: Option<bool>,
    network_interface_id_set: Option<Items<String>>,
    tag_set: Option<Items<Tag>>,
}

/// A deletion that fails is answered with 200 all the same.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Deleted {
    unsuccessful: Option<Items<Failure>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Failure {
    error: Cause,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cause {
    code: String,
    message: Option<String>,
}

/// A gateway endpoint is only a route, and is free.
pub fn is_billed(endpoint: &Resource) -> bool {
    endpoint.label != "Gateway"
}

fn resource(endpoint: Endpoint) -> CallResult<Resource> {
    Ok(Resource {
        evidence: ResourceEvidence { name: endpoint.service_name, ..ResourceEvidence::default() },
        label: endpoint.vpc_endpoint_type.unwrap_or_default(),
        // The API's reference writes the states with capitals, and its replies do not.
        state: endpoint.state.map_or("unknown".into(), |state| state.to_lowercase()),
        tags: ec2::tags(endpoint.tag_set),
        vpc: endpoint.vpc_id,
        managed: endpoint.requester_managed == Some(true),
        members: endpoint
            .network_interface_id_set
            .into_iter()
            .flatten()
            .map(|id| network_interface::KIND.id(id))
            .collect(),
        ..Resource::named(&endpoint.vpc_endpoint_id)?
    })
}

struct Endpoints(Client);

#[async_trait(?Send)]
impl Calls for Endpoints {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "vpc-endpoint-id", token)).await?;
        Page::of(page.vpc_endpoint_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let deleted: Deleted =
            self.0.write(permit, TYPE.delete, Form::new().list("VpcEndpointId", [Resource::only_id(batch)?])).await?;
        match deleted.unsuccessful.into_iter().flatten().next() {
            Some(Failure { error: Cause { code, message } }) => {
                let message = message.unwrap_or_default();
                Err(CallError::relayed(class_of(&code, &message, 400), &code, message))
            }
            None => Ok(()),
        }
    }
}

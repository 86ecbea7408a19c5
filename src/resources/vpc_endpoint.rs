//! VPC endpoints.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType, network_interface};
use crate::aws::class_of;
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallError, CallResult, Permit};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:vpc-endpoint");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    not_found: &["InvalidVpcEndpoint.NotFound", "InvalidVpcEndpointId.NotFound"],
    phase: |endpoint| match &*endpoint.state {
        "deleted" => Phase::Gone,
        "deleting" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..ec2_type::<Endpoint>(KIND)
};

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

impl Ec2Item for Endpoint {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeVpcEndpoints");
    const REPLY: &[&str] = &["vpcEndpointSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("vpc-endpoint-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteVpcEndpoints"), "VpcEndpointId"));

    fn resource(self) -> CallResult<Resource> {
        Ok(Resource {
            evidence: ResourceEvidence::named(self.service_name),
            label: self.vpc_endpoint_type.unwrap_or_default(),
            // The API's reference writes the states with capitals, and its replies do not.
            state: self.state.map_or("unknown".into(), |state| state.to_lowercase()),
            tags: ec2::tags(self.tag_set),
            vpc: self.vpc_id,
            managed: self.requester_managed == Some(true),
            members: network_interface::KIND.ids(self.network_interface_id_set.unwrap_or_default()),
            ..Resource::named(&self.vpc_endpoint_id)?
        })
    }

    async fn delete(ec2: &Client, permit: &Permit, api: &Api, _: Form, endpoint: &Resource) -> CallResult<()> {
        let deleted: Deleted = ec2.write(permit, api, Form::new().list("VpcEndpointId", [&*endpoint.id])).await?;
        let Some(Failure { error }) = deleted.unsuccessful.into_iter().flatten().next() else { return Ok(()) };
        let message = error.message.unwrap_or_default();
        Err(CallError::relayed(class_of(&error.code, &message, 400), &error.code, message))
    }
}

//! Internet gateways, which are detached and then deleted.

use serde::Deserialize;

use super::ec2::{self, Tag, VpcAttachment};
use super::ec2_item::{Ec2Item, TakeOut, ec2_type};
use super::{Resource, ResourceType};
use crate::aws::protocols::{Form, Items};
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:internet-gateway");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidInternetGatewayID.NotFound", "Gateway.NotAttached"],
    busy: &["DependencyViolation"],
    ..ec2_type::<InternetGateway>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InternetGateway {
    internet_gateway_id: String,
    attachment_set: Option<Items<VpcAttachment>>,
    tag_set: Option<Items<Tag>>,
}

impl Ec2Item for InternetGateway {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeInternetGateways");
    const REPLY: &[&str] = &["internetGatewaySet", "nextToken"];
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteInternetGateway"), "InternetGatewayId"));
    const TAKE_OUT: Option<(&Api, TakeOut)> = Some((&Api::delete("ec2", "DetachInternetGateway"), |gateway, vpc| {
        Form::new().set("InternetGatewayId", &*gateway.id).set("VpcId", vpc)
    }));

    fn resource(self) -> CallResult<Resource> {
        let vpc = ec2::attached_vpc(self.attachment_set);
        Ok(Resource {
            tags: ec2::tags(self.tag_set),
            contents: vpc.iter().cloned().collect(),
            vpc,
            ..Resource::named(&self.internet_gateway_id)?
        })
    }
}

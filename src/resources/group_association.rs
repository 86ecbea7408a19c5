//! Associations of a security group with a VPC other than its own, which settle only reads.

use serde::Deserialize;

use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType, security_group};
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:security-group-vpc-association");

pub static TYPE: ResourceType = ResourceType {
    phase: |link| {
        if matches!(&*link.state, "disassociated" | "association-failed") { Phase::Gone } else { Phase::Ready }
    },
    ..ec2_type::<Association>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    group_id: String,
    vpc_id: String,
    state: Option<String>,
}

impl Ec2Item for Association {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeSecurityGroupVpcAssociations");
    const REPLY: &[&str] = &["securityGroupVpcAssociationSet", "nextToken"];

    fn resource(self) -> CallResult<Resource> {
        let named = Resource::named(&format!("{}/{}", self.group_id, self.vpc_id))?;
        Ok(Resource {
            state: self.state.unwrap_or_else(|| "unknown".into()),
            vpc: Some(self.vpc_id),
            uses: vec![security_group::KIND.id(self.group_id)],
            ..named
        })
    }
}

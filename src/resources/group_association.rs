//! Associations of a security group with a VPC other than its own, which settle only reads.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Phase, Query, Resource, ResourceType, ec2, security_group};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:security-group-vpc-association");

pub static TYPE: ResourceType = ResourceType {
    phase: |link| {
        if matches!(&*link.state, "disassociated" | "association-failed") { Phase::Gone } else { Phase::Ready }
    },
    ..ResourceType::read_only(KIND, &Api::read("ec2", "DescribeSecurityGroupVpcAssociations"), |session| {
        Box::new(Associations(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    security_group_vpc_association_set: Items<Association>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    group_id: String,
    vpc_id: String,
    state: Option<String>,
}

fn resource(link: Association) -> CallResult<Resource> {
    let named = Resource::named(&format!("{}/{}", link.group_id, link.vpc_id))?;
    Ok(Resource {
        state: link.state.unwrap_or_else(|| "unknown".into()),
        vpc: Some(link.vpc_id),
        uses: vec![security_group::KIND.id(link.group_id)],
        ..named
    })
}

struct Associations(Client);

#[async_trait(?Send)]
impl Calls for Associations {
    /// All are listed, since either side of one may be in the VPC.
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("NextToken", token)).await?;
        Page::of(page.security_group_vpc_association_set.into_iter().map(resource), page.next_token.as_deref())
    }
}

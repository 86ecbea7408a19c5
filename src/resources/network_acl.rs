//! Network ACLs, whose associations go with their subnets.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Facts, Query, Resource, ResourceType, subnet};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:network-acl");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidNetworkAclID.NotFound"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeNetworkAcls"),
        &Api::delete("ec2", "DeleteNetworkAcl"),
        |session| Box::new(NetworkAcls(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    network_acl_set: Items<NetworkAcl>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkAcl {
    network_acl_id: String,
    vpc_id: Option<String>,
    default: Option<bool>,
    association_set: Option<Items<Association>>,
    tag_set: Option<Items<Tag>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    subnet_id: Option<String>,
}

fn resource(acl: NetworkAcl) -> CallResult<Resource> {
    Ok(Resource {
        tags: ec2::tags(acl.tag_set),
        vpc: acl.vpc_id,
        used_by: acl
            .association_set
            .into_iter()
            .flatten()
            .filter_map(|its| Some(subnet::KIND.id(its.subnet_id?)))
            .collect(),
        facts: Facts::Network { account: None, is_default: acl.default == Some(true) },
        ..Resource::named(&acl.network_acl_id)?
    })
}

struct NetworkAcls(Client);

#[async_trait(?Send)]
impl Calls for NetworkAcls {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("NextToken", token)).await?;
        Page::of(page.network_acl_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("NetworkAclId", Resource::only_id(batch)?)).await
    }
}

//! Security groups.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, GroupIdentifier, Tag};
use super::{Calls, Query, Resource, ResourceType, Rule};
use crate::aws::query::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page};

pub const NAME: &str = "ec2:security-group";
pub const TAGGED_PER_CALL: usize = 200;

pub static TYPE: ResourceType = ResourceType {
    found_by_id: true,
    not_found: &["InvalidGroup.NotFound"],
    busy: &["DependencyViolation", "InvalidGroup.InUse"],
    ..ResourceType::new(
        NAME,
        &Api::read("ec2", "DescribeSecurityGroups"),
        &Api::write("ec2", "DeleteSecurityGroup"),
        |session| Box::new(SecurityGroups(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    security_group_info: Items<SecurityGroup>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SecurityGroup {
    group_id: String,
    group_name: Option<String>,
    vpc_id: Option<String>,
    tag_set: Option<Items<Tag>>,
    ip_permissions: Option<Items<IpPermission>>,
    ip_permissions_egress: Option<Items<IpPermission>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IpPermission {
    ip_protocol: Option<String>,
    from_port: Option<i32>,
    to_port: Option<i32>,
    groups: Option<Items<GroupIdentifier>>,
}

fn rules(holder: &str, permissions: Option<Items<IpPermission>>, egress: bool) -> impl Iterator<Item = Rule> {
    permissions.into_iter().flatten().flat_map(move |permission| {
        ec2::groups(permission.groups).filter(move |(_, names)| names != holder).map(move |(_, names)| Rule {
            holder: holder.into(),
            egress,
            protocol: permission.ip_protocol.as_deref().unwrap_or("-1").into(),
            ports: permission.from_port.zip(permission.to_port),
            names,
        })
    })
}

fn resource(group: SecurityGroup) -> CallResult<Resource> {
    let id = &group.group_id;
    Ok(Resource {
        label: group.group_name.unwrap_or_default(),
        tags: ec2::tags(group.tag_set),
        vpc: ec2::given(group.vpc_id),
        rules: rules(id, group.ip_permissions, false).chain(rules(id, group.ip_permissions_egress, true)).collect(),
        ..Resource::named(id)?
    })
}

pub struct SecurityGroups(pub Client);

#[async_trait(?Send)]
impl Calls for SecurityGroups {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing =
            self.0.call(TYPE.list, ec2::search(query, "group-id", token).set("MaxResults", 1000)).await?;
        Page::of(page.security_group_info.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, batch: &[Resource]) -> CallResult<()> {
        self.0.send(TYPE.delete, Form::new().set("GroupId", Resource::only_id(batch)?)).await
    }

    async fn tag(&self, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, ids, key, value).await
    }
}

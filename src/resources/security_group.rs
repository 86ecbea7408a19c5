//! Security groups.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Facts, Query, Resource, ResourceType, Rule};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence, ResourceId};

pub const KIND: Kind = Kind("ec2:security-group");
pub const TAGGED_PER_CALL: usize = 200;

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    not_found: &["InvalidGroup.NotFound"],
    busy: &["DependencyViolation", "InvalidGroup.InUse"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeSecurityGroups"),
        &Api::delete("ec2", "DeleteSecurityGroup"),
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
    group_description: Option<String>,
    vpc_id: Option<String>,
    owner_id: Option<String>,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupIdentifier {
    pub group_id: Option<String>,
}

pub fn refs(groups: Option<Items<GroupIdentifier>>) -> impl Iterator<Item = ResourceId> {
    groups.into_iter().flatten().filter_map(|used| Some(KIND.id(ec2::given(used.group_id)?)))
}

fn rules(
    (holder, name): (&str, &str),
    permissions: Option<Items<IpPermission>>,
    egress: bool,
) -> impl Iterator<Item = Rule> {
    permissions.into_iter().flatten().flat_map(move |permission| {
        refs(permission.groups).filter(move |ResourceId { id: names, .. }| names != holder).map(
            move |ResourceId { id: names, .. }| Rule {
                holder: holder.into(),
                holder_name: name.into(),
                egress,
                protocol: permission.ip_protocol.as_deref().unwrap_or("-1").into(),
                ports: permission.from_port.zip(permission.to_port),
                names,
            },
        )
    })
}

fn resource(group: SecurityGroup) -> CallResult<Resource> {
    let (id, name) = (&*group.group_id, group.group_name.as_deref().unwrap_or_default());
    Ok(Resource {
        label: name.into(),
        evidence: ResourceEvidence { name: group.group_name.clone(), ..ResourceEvidence::default() },
        tags: ec2::tags(group.tag_set),
        vpc: ec2::given(group.vpc_id),
        facts: Facts::SecurityGroup { account: group.owner_id.clone(), description: group.group_description.clone() },
        rules: rules((id, name), group.ip_permissions, false)
            .chain(rules((id, name), group.ip_permissions_egress, true))
            .collect(),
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

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("GroupId", Resource::only_id(batch)?)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }
}

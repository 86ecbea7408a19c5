//! Security groups.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Facts, Resource, ResourceType, Rule};
use crate::aws::protocols::Items;
use crate::engine::{Api, CallResult};
use crate::model::{Kind, ResourceEvidence, ResourceId};

pub const KIND: Kind = Kind("ec2:security-group");
pub const TAGGED_PER_CALL: usize = 200;

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidGroup.NotFound"],
    busy: &["DependencyViolation", "InvalidGroup.InUse"],
    ..ec2_type::<SecurityGroup>(KIND)
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SecurityGroup {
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
        refs(permission.groups).filter(move |group| group.id != holder).map(move |group| Rule {
            holder: holder.into(),
            holder_name: name.into(),
            egress,
            protocol: permission.ip_protocol.as_deref().unwrap_or("-1").into(),
            ports: permission.from_port.zip(permission.to_port),
            names: group.id,
        })
    })
}

impl Ec2Item for SecurityGroup {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeSecurityGroups");
    const REPLY: &[&str] = &["securityGroupInfo", "nextToken"];
    const ID_FILTER: Option<&str> = Some("group-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteSecurityGroup"), "GroupId"));
    const PAGE_SIZE: Option<u32> = Some(1000);

    fn resource(self) -> CallResult<Resource> {
        let id = &*self.group_id;
        let name = self.group_name.as_deref().unwrap_or_default();
        Ok(Resource {
            label: name.into(),
            evidence: ResourceEvidence::named(self.group_name.clone()),
            tags: ec2::tags(self.tag_set),
            vpc: ec2::given(self.vpc_id),
            facts: Facts::SecurityGroup { account: self.owner_id.clone(), description: self.group_description.clone() },
            rules: rules((id, name), self.ip_permissions, false)
                .chain(rules((id, name), self.ip_permissions_egress, true))
                .collect(),
            ..Resource::named(id)?
        })
    }
}

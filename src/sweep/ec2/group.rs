//! Security groups.

use async_trait::async_trait;
use aws_sdk_ec2::types::{IpPermission, SecurityGroup};

use super::{Ec2, connect, filters};
use crate::engine::{Api, Page, Reply};
use crate::sweep::{Calls, Query, Resource, Rule, Type};

pub const NAME: &str = "ec2:security-group";
pub const TAGGED_PER_CALL: usize = 200;

pub static TYPE: Type = Type {
    found_by_id: true,
    not_found: &["InvalidGroup.NotFound"],
    busy: &["DependencyViolation", "InvalidGroup.InUse"],
    ..Type::new(
        NAME,
        &Api::read("ec2", "DescribeSecurityGroups"),
        &Api::write("ec2", "DeleteSecurityGroup"),
        |session| Box::new(Groups(connect(session))),
    )
};

pub struct Groups(pub Ec2);

fn rules<'a>(holder: &'a str, permissions: &'a [IpPermission], egress: bool) -> impl Iterator<Item = Rule> + 'a {
    permissions.iter().flat_map(move |permission| {
        let named = permission.user_id_group_pairs().iter().filter_map(|pair| pair.group_id());
        named.filter(move |names| *names != holder).map(move |names| Rule {
            holder: holder.into(),
            egress,
            protocol: permission.ip_protocol().unwrap_or("-1").into(),
            ports: permission.from_port().zip(permission.to_port()),
            names: names.into(),
        })
    })
}

fn resource(group: &SecurityGroup) -> Reply<Resource> {
    let named = Resource::named(group.group_id())?;
    Ok(Resource {
        label: group.group_name().unwrap_or_default().into(),
        tags: super::tags(group.tags()),
        vpc: group.vpc_id().map(Into::into),
        rules: rules(&named.id, group.ip_permissions(), false)
            .chain(rules(&named.id, group.ip_permissions_egress(), true))
            .collect(),
        ..named
    })
}

#[async_trait(?Send)]
impl Calls for Groups {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request = self.0.client.describe_security_groups().set_filters(filters(query, "group-id"));
        let output = self.0.reply(request.max_results(1000).set_next_token(token).send().await)?;
        Page::of(output.security_groups().iter().map(resource), output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0.reply(self.0.client.delete_security_group().group_id(&Resource::only(batch)?.id).send().await).map(drop)
    }

    async fn tag(&self, ids: &[String], key: &str, value: &str) -> Reply<()> {
        super::tag(&self.0, ids, key, value).await
    }
}

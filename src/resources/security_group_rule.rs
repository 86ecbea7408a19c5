//! The rules by which one security group names another.

use async_trait::async_trait;

use super::security_group::{self, SecurityGroup};
use super::{Calls, Query, Resource, ResourceType, Rule, ec2, ec2_item};
use crate::aws::protocols::{Client, Form};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:security-group-rule");

const INGRESS: Api = Api::delete("ec2", "RevokeSecurityGroupIngress");
const EGRESS: Api = Api::delete("ec2", "RevokeSecurityGroupEgress");
static REVOKE: Api = Api::delete("ec2", "RevokeSecurityGroupIngress/Egress")
    .allowed_by(INGRESS.name)
    .also_needing(&["ec2:RevokeSecurityGroupEgress"]);

pub static TYPE: ResourceType = ResourceType {
    action: "revoke",
    not_found: &["InvalidPermission.NotFound", "InvalidGroup.NotFound"],
    ..ResourceType::new(KIND, security_group::TYPE.list, &REVOKE, |session| Box::new(Rules(ec2::connect(session))))
};

pub fn resource(rule: Rule) -> Resource {
    let ports = rule
        .ports
        .map_or("all".into(), |(from, to)| if from == to { from.to_string() } else { format!("{from}-{to}") });
    let direction = if rule.egress { "egress" } else { "ingress" };
    let protocol = if rule.protocol == "-1" { "all" } else { &rule.protocol };
    let id = format!("{}/{direction}/{protocol}/{ports}/{}", rule.holder, rule.names);
    let name = Some(rule.holder_name.clone()).filter(|name| !name.is_empty());
    let evidence = ResourceEvidence { name, group: Some(rule.holder.clone()), ..ResourceEvidence::default() };
    Resource { id, state: "present".into(), evidence, rules: vec![rule], ..Resource::default() }
}

struct Rules(Client);

#[async_trait(?Send)]
impl Calls for Rules {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let Page { items, next } = ec2_item::list::<SecurityGroup>(&self.0, query, token).await?;
        Ok(Page { items: items.into_iter().flat_map(|group| group.rules).map(resource).collect(), next })
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let rule = Resource::only(batch)?.rules.first().ok_or_else(|| CallError::incomplete("rule"))?;
        let (from, to) = rule.ports.unzip();
        let permission = Form::new().set("IpProtocol", &*rule.protocol).set("FromPort", from).set("ToPort", to);
        let permission = permission.list("Groups", [Form::new().set("GroupId", &*rule.names)]);
        let form = Form::new().set("GroupId", &*rule.holder).list("IpPermissions", [permission]);
        self.0.send(permit, if rule.egress { &EGRESS } else { &INGRESS }, form).await
    }
}

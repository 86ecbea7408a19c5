//! Rules in other groups that name one of the cluster's. Each is revoked only once nothing is attached to that group.

use async_trait::async_trait;
use aws_sdk_ec2::types::{IpPermission, UserIdGroupPair};

use super::{Kind, security_group};
use crate::eks::scope::Scope;
use crate::eks::teardown::Round;
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::ec2::group::{self, Groups};
use crate::sweep::{Calls, Claim, Phase, Query, Resource, Rule, Type, ec2};

pub const NAME: &str = "ec2:security-group-rule";

static REVOKE: Api = Api::write("ec2", "RevokeSecurityGroupIngress/Egress")
    .allowed_by("RevokeSecurityGroupIngress")
    .also_needing(&["ec2:RevokeSecurityGroupEgress"]);

pub static TYPE: Type = Type {
    action: "revoke",
    not_found: &["InvalidPermission.NotFound", "InvalidGroup.NotFound"],
    ..Type::new(NAME, &Api::read("ec2", "DescribeSecurityGroups"), &REVOKE, |session| {
        Box::new(Rules(Groups(ec2::connect(session))))
    })
};

pub static KIND: Kind = Kind {
    phase: |scope, rule, phase| owned_group(scope, rule).map_or(phase, |group| security_group::phase(scope, &group)),
    group_in_question: Some(owned_group),
    round: Round::Groups,
    ..Kind::new(&TYPE, query, claim)
};

fn query(scope: &Scope) -> Option<Query> {
    (!scope.vpcs.is_empty() && !scope.keeps(group::NAME)).then(|| Query::InVpcs(scope.vpcs.clone()))
}

fn owned_group(scope: &Scope, rule: &Resource) -> Option<String> {
    rule.rules
        .first()
        .map(|rule| rule.names.clone())
        .filter(|named| scope.going.contains(&(group::NAME, named.clone())))
}

fn claim(scope: &Scope, rule: &Resource) -> Claim {
    match owned_group(scope, rule) {
        None => Claim::Foreign,
        Some(group) if matches!(security_group::phase(scope, &group), Phase::Stuck(_)) => {
            Claim::Kept(format!("{group} is still in use"))
        }
        Some(group) => Claim::Ours(format!("it names {group}")),
    }
}

pub fn resource(rule: Rule) -> Resource {
    let ports = rule
        .ports
        .map_or("all".into(), |(from, to)| if from == to { from.to_string() } else { format!("{from}-{to}") });
    let (direction, protocol) =
        (if rule.egress { "egress" } else { "ingress" }, if rule.protocol == "-1" { "all" } else { &rule.protocol });
    let id = format!("{}/{direction}/{protocol}/{ports}/{}", rule.holder, rule.names);
    Resource { id, state: "present".into(), rules: vec![rule], ..Resource::default() }
}

struct Rules(Groups);

#[async_trait(?Send)]
impl Calls for Rules {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let Page { items, next } = self.0.list(query, token).await?;
        Ok(Page { items: items.into_iter().flat_map(|group| group.rules).map(resource).collect(), next })
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let (ec2, rule) = (&self.0.0, Resource::only(batch)?.rules.first().ok_or_else(|| Fault::incomplete("rule"))?);
        let permission = IpPermission::builder()
            .ip_protocol(&rule.protocol)
            .set_from_port(rule.ports.map(|(from, _)| from))
            .set_to_port(rule.ports.map(|(_, to)| to))
            .user_id_group_pairs(UserIdGroupPair::builder().group_id(&rule.names).build())
            .build();
        if rule.egress {
            ec2.reply(
                ec2.client
                    .revoke_security_group_egress()
                    .group_id(&rule.holder)
                    .ip_permissions(permission)
                    .send()
                    .await,
            )
            .map(drop)
        } else {
            ec2.reply(
                ec2.client
                    .revoke_security_group_ingress()
                    .group_id(&rule.holder)
                    .ip_permissions(permission)
                    .send()
                    .await,
            )
            .map(drop)
        }
    }
}

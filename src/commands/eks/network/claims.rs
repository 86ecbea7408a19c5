//! Which resources are only network, and in what order they go.

use std::collections::{BTreeMap, BTreeSet};

use crate::commands::eks::rules::Round;
use crate::commands::eks::teardown_tag::{self, TeardownTags};
use crate::model::{Code, Kind, ResourceId};
use crate::resources::{
    Phase, Resource, ResourceType, Rule, address, egress_only_gateway, internet_gateway, nat_gateway, network_acl,
    network_interface, route_table, security_group, security_group_rule, stack, subnet, vpc, vpc_endpoint,
};
use crate::teardown::{Claim, Role, Stage};

pub const FIRST_ROUND: u8 = Round::Network as u8;

/// Each round follows a whole search, which also looks for other users of the VPC.
pub static STAGES: [Stage; 13] = [
    Stage::remove(&vpc_endpoint::TYPE, FIRST_ROUND),
    Stage::remove(&nat_gateway::TYPE, FIRST_ROUND),
    Stage::remove(&address::TYPE, FIRST_ROUND + 1),
    Stage::remove(&route_table::TYPE, FIRST_ROUND + 1),
    Stage::remove(&network_interface::TYPE, FIRST_ROUND + 1),
    Stage::remove(&security_group_rule::TYPE, FIRST_ROUND + 1),
    Stage::remove(&internet_gateway::TYPE, FIRST_ROUND + 2),
    Stage::remove(&egress_only_gateway::TYPE, FIRST_ROUND + 2),
    Stage::remove(&security_group::TYPE, FIRST_ROUND + 2),
    Stage::remove(&subnet::TYPE, FIRST_ROUND + 2),
    Stage::remove(&network_acl::TYPE, FIRST_ROUND + 3),
    Stage::remove(&vpc::TYPE, FIRST_ROUND + 4),
    Stage::remove(&stack::TYPE, FIRST_ROUND + 4),
];

/// These go ahead of the cluster's security groups if one of them holds such a group.
pub static EARLY_STAGES: [Stage; 2] = [
    Stage { role: Role::Optional, ..Stage::remove(&vpc_endpoint::TYPE, Round::Groups as u8) },
    Stage {
        role: Role::Optional,
        after: &[vpc_endpoint::KIND],
        before: &[security_group_rule::KIND],
        ..Stage::remove(&network_interface::TYPE, Round::Groups as u8)
    },
];

/// What is deleted, besides a stack.
pub fn types() -> impl Iterator<Item = &'static ResourceType> {
    STAGES.iter().map(|stage| stage.of).filter(|of| of.kind != stack::KIND)
}

/// What the latest whole search showed, by which each resource is judged.
#[derive(Default)]
pub struct Claims {
    pub vpc: String,
    pub tags: TeardownTags,
    /// The cluster's ARN, if the VPC has gone and with it the time in its tag. A tag of any time then counts.
    pub undated: Option<String>,
    /// By id, the groups and addresses that have been asked about, each with the foreign stack that holds it.
    pub holders: BTreeMap<String, Option<String>>,
    pub keeps_addresses: bool,
    /// All that goes with the run's clusters.
    pub going: BTreeSet<ResourceId>,
    /// The physical ids of what goes with a stack.
    pub in_stacks: BTreeSet<String>,
    /// Those of the stack that holds the VPC, which goes last.
    pub in_last_stack: BTreeSet<String>,
    /// The groups of its endpoints.
    pub used_by_last_stack: BTreeSet<ResourceId>,
    pub loose_interfaces: BTreeSet<String>,
    /// The groups that are to go or have gone, by themselves or with a stack. A stale read may still show their rules.
    pub groups: BTreeSet<String>,
    /// The addresses and interfaces that the VPC's NAT gateways have been seen with.
    pub of_gateways: BTreeSet<ResourceId>,
}

impl Claims {
    pub fn claim(&self, kind: Kind, resource: &Resource) -> Claim {
        let own = kind.id(&resource.id);
        let is_here = resource.vpc.as_ref() == Some(&self.vpc);
        let is_tagged = resource.tag(teardown_tag::KEY) == Some(&self.tags.value)
            || self.undated.as_ref().is_some_and(|arn| teardown_tag::read(resource, arn).is_some());
        let holder = self.holders.get(&resource.id).and_then(Option::as_ref);
        let ours = |is_ours: bool| {
            if is_ours { Claim::Ours(format!("it is part of {}", self.vpc)) } else { Claim::Foreign }
        };
        match kind {
            _ if self.is_in_stack(kind, resource) || self.going.contains(&own) => Claim::Foreign,
            address::KIND if resource.managed || !(is_tagged || self.of_gateways.contains(&own)) => Claim::Foreign,
            address::KIND if let Some(stack) = holder => Claim::Kept(format!("the stack {stack} holds it")),
            address::KIND if self.keeps_addresses => Claim::Kept(format!("--keep {kind}")),
            address::KIND if resource.used_by.iter().any(|user| !self.of_gateways.contains(user)) => {
                Claim::Kept("something else uses it now".into())
            }
            address::KIND => Claim::Ours(format!("a NAT gateway of {} has it", self.vpc)),
            internet_gateway::KIND => ours(is_here || (resource.vpc.is_none() && is_tagged)),
            network_interface::KIND => ours(is_here && self.loose_interfaces.contains(&resource.id)),
            security_group::KIND => ours(is_here && resource.label != "default" && holder.is_none()),
            security_group_rule::KIND => match resource.rules.first().filter(|rule| self.must_revoke(rule)) {
                Some(rule) => Claim::Ours(format!("a rule of {} that refers to {}", rule.holder, rule.names)),
                None => Claim::Foreign,
            },
            vpc::KIND if is_here => Claim::Ours("the cluster's VPC".into()),
            // The default ACL and the main route table go with the VPC.
            _ => ours(is_here && !resource.facts.is_default()),
        }
    }

    /// A stack knows an address by its number, and a nested stack is one of its resources.
    pub fn is_in_stack(&self, kind: Kind, resource: &Resource) -> bool {
        self.in_stacks.contains(if kind == address::KIND { &resource.label } else { &resource.id })
            || resource.tag(stack::ID_TAG).is_some_and(|nested| self.in_stacks.contains(nested))
    }

    /// A stack removes the rules among its own groups.
    fn must_revoke(&self, rule: &Rule) -> bool {
        self.groups.contains(&rule.names)
            && !(self.in_stacks.contains(&rule.holder) && self.in_stacks.contains(&rule.names))
    }

    pub fn phase(&self, kind: Kind, resource: &Resource, phase: Phase) -> Phase {
        if self.used_by_last_stack.contains(&kind.id(&resource.id)) {
            let message = "It is in no stack, and an endpoint of the VPC's stack uses it.";
            return Phase::stuck(Code::GroupInUse, message, "Take it off the endpoint, then run it again.");
        }
        let mut subnets = resource.used_by.iter().map(|subnet| &subnet.id).filter(|_| kind == network_acl::KIND);
        let Some(subnet) = subnets.find(|subnet| self.in_last_stack.contains(*subnet)) else { return phase };
        let message = format!("It is in no stack, and cannot go before {subnet}, which goes with the VPC's stack.");
        Phase::stuck(Code::AclInUse, message, "Give the subnet the default ACL, then run it again.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::Facts;

    fn claims() -> Claims {
        let ids = |ids: &[&str]| ids.iter().map(|&id| id.into()).collect();
        Claims {
            vpc: "vpc-1".into(),
            tags: TeardownTags { value: "ours".into(), selector: None },
            going: [security_group::KIND.id("going")].into(),
            in_stacks: ids(&["held", "held-too", "192.0.2.1"]),
            in_last_stack: ids(&["held"]),
            used_by_last_stack: [security_group::KIND.id("of-endpoint")].into(),
            loose_interfaces: ids(&["loose"]),
            groups: ids(&["id", "held"]),
            of_gateways: [address::KIND.id("of-nat"), network_interface::KIND.id("of-nat")].into(),
            ..Claims::default()
        }
    }

    fn here(id: &str) -> Resource {
        Resource { id: id.into(), vpc: Some("vpc-1".into()), ..Resource::default() }
    }

    #[test]
    fn only_what_is_in_the_vpc_and_goes_with_nothing_else_is_claimed() {
        let elsewhere = |id| Resource { vpc: Some("vpc-2".into()), ..here(id) };
        let tagged =
            |tag: &str| Resource { tags: [(teardown_tag::KEY.into(), tag.into())].into(), ..Resource::default() };
        let on = |interface: &str| Resource { used_by: vec![network_interface::KIND.id(interface)], ..here("of-nat") };
        let rule = |holder: &str, names: &str| {
            let (holder, names, holder_name, protocol) = (holder.into(), names.into(), String::new(), String::new());
            Resource {
                rules: vec![Rule { holder, holder_name, egress: false, protocol, ports: None, names }],
                ..here("")
            }
        };
        let default = Facts::Network { account: None, is_default: true };
        for (kind, resource, claim) in [
            (subnet::KIND, here("id"), "Ours"),
            (subnet::KIND, here("held"), "Foreign"),
            (subnet::KIND, elsewhere("id"), "Foreign"),
            (route_table::KIND, Resource { facts: default, ..here("id") }, "Foreign"),
            (vpc::KIND, here("vpc-1"), "Ours(\"the cluster's VPC"),
            (vpc::KIND, elsewhere("vpc-2"), "Foreign"),
            (address::KIND, on("of-nat"), "Ours"),
            (address::KIND, on("another"), "Kept"),
            (address::KIND, tagged("ours"), "Ours"),
            (address::KIND, tagged("theirs"), "Foreign"),
            (address::KIND, here("id"), "Foreign"),
            (address::KIND, Resource { managed: true, ..here("of-nat") }, "Foreign"),
            (address::KIND, Resource { label: "192.0.2.1".into(), ..here("of-nat") }, "Foreign"),
            (internet_gateway::KIND, here("id"), "Ours"),
            (internet_gateway::KIND, tagged("ours"), "Ours"),
            (internet_gateway::KIND, tagged("theirs"), "Foreign"),
            (internet_gateway::KIND, Resource { vpc: Some("vpc-2".into()), ..tagged("ours") }, "Foreign"),
            (network_interface::KIND, here("loose"), "Ours"),
            (network_interface::KIND, here("id"), "Foreign"),
            (network_interface::KIND, elsewhere("loose"), "Foreign"),
            (security_group::KIND, here("id"), "Ours"),
            (security_group::KIND, here("going"), "Foreign"),
            (security_group::KIND, elsewhere("id"), "Foreign"),
            (security_group::KIND, Resource { label: "default".into(), ..here("id") }, "Foreign"),
            (security_group_rule::KIND, rule("held-too", "id"), "Ours"),
            (security_group_rule::KIND, rule("id", "held"), "Ours"),
            (security_group_rule::KIND, rule("held-too", "held"), "Foreign"),
            (security_group_rule::KIND, rule("id", "theirs"), "Foreign"),
        ] {
            assert!(format!("{:?}", claims().claim(kind, &resource)).starts_with(claim), "{kind} {resource:?}");
        }
        let keeping = Claims { keeps_addresses: true, ..claims() };
        assert!(matches!(keeping.claim(address::KIND, &here("of-nat")), Claim::Kept(_)));
    }

    #[test]
    fn what_the_last_stack_needs_cannot_go_before_it() {
        let on = |id: &str| Resource { used_by: vec![subnet::KIND.id(id)], ..here("id") };
        for (kind, resource, is_stuck) in [
            (security_group::KIND, here("of-endpoint"), true),
            (network_acl::KIND, on("held"), true),
            (network_acl::KIND, on("another"), false),
            (route_table::KIND, on("held"), false),
        ] {
            assert_eq!(matches!(claims().phase(kind, &resource, Phase::Ready), Phase::Stuck(_)), is_stuck, "{kind}");
        }
    }
}

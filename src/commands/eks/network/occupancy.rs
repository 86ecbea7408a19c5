//! What one whole search of a VPC shows of its users. There is no I/O here.

use std::collections::{BTreeMap, BTreeSet};

use super::census::{Surroundings, User};
use super::claims::Claims;
use crate::model::Kind;
use crate::resources::{Resource, ResourceType, nat_gateway, network_interface, security_group, subnet, vpc_endpoint};
use crate::teardown::Deletions;

pub type Listings = BTreeMap<Kind, Vec<Resource>>;

pub struct Snapshot<'s> {
    pub vpc: &'s str,
    pub cluster: &'s str,
    pub account: Option<String>,
    pub listings: &'s Listings,
    /// What can use a VPC without an interface in it.
    pub users: &'s [(Kind, Resource)],
    pub stack_attaches_vpn: bool,
    /// What the run is still deleting for other clusters.
    pub pending: Deletions,
}

#[derive(Default)]
pub struct Occupancy {
    /// The VPC's other users.
    pub tenants: Vec<String>,
    /// Something that is still to go by itself. Nothing is touched until then, as it might prove to be a tenant's.
    pub lingering: Option<String>,
}

impl Occupancy {
    pub fn first_user(&self) -> Option<&String> {
        self.tenants.first().or(self.lingering.as_ref())
    }

    /// Also notes in `claims` what is only network.
    pub fn of(seen: Snapshot<'_>, claims: &mut Claims) -> Self {
        let Snapshot { vpc, listings, users, pending, .. } = seen;
        let here =
            |kind| listings.get(&kind).into_iter().flatten().filter(|resource| resource.vpc.as_deref() == Some(vpc));
        let live = |of: &'static ResourceType| here(of.kind).filter(move |resource| !of.is_gone(resource));
        let around = Surroundings {
            vpc,
            cluster: seen.cluster,
            account: seen.account,
            going: &claims.going,
            in_stacks: &claims.in_stacks,
            stack_attaches_vpn: seen.stack_attaches_vpn,
            groups: here(security_group::KIND).map(|group| &group.id).collect(),
            gateways: live(&nat_gateway::TYPE).chain(live(&vpc_endpoint::TYPE)).collect(),
            subnets: here(subnet::KIND).map(|subnet| &subnet.id).collect(),
        };
        let mut tenants = BTreeSet::from_iter(around.tenants_among(users));
        let mut lingering = None;
        let mut loose = BTreeSet::new();
        for interface in here(network_interface::KIND) {
            match around.user_of(interface) {
                User::Network => {}
                User::Leaving => lingering = Some(network_interface::describe(interface)),
                User::Loose => loose.extend([interface.id.clone()]),
                User::Tenant(name) => tenants.extend([name]),
            }
        }
        tenants.extend(
            here(security_group::KIND)
                .filter(|group| around.is_another_accounts(group))
                .map(|group| format!("another account: {}", group.id)),
        );
        for group in here(security_group::KIND).filter(|group| !claims.is_in_stack(security_group::KIND, group)) {
            let stack = claims.holders.get(&group.id).and_then(Option::as_ref);
            tenants.extend(stack.map(|stack| format!("the stack {stack}: {}", group.id)));
        }
        let mut present =
            here(security_group::KIND).chain(users.iter().map(|(_, user)| user).filter(|user| around.holds(user)));
        let lingering =
            lingering.or(present.find(|resource| pending.has(&resource.id)).map(|resource| resource.id.clone()));
        let in_last_stack = around.gateways.iter().filter(|gateway| claims.in_last_stack.contains(&gateway.id));
        let lasting: Vec<_> = in_last_stack.flat_map(|gateway| &gateway.members).map(|it| &it.id).collect();
        claims.used_by_last_stack = here(network_interface::KIND)
            .filter(|its| lasting.contains(&&its.id))
            .flat_map(|its| its.uses.clone())
            .collect();
        let is_to_go =
            |group: &&Resource| group.label != "default" && !claims.going.contains(&security_group::KIND.id(&group.id));
        let groups: Vec<_> = here(security_group::KIND).filter(is_to_go).map(|group| group.id.clone()).collect();
        claims.groups.extend(groups);
        claims.loose_interfaces = loose;
        // An address of a gateway that was deleted earlier may have been kept on purpose.
        claims.of_gateways.extend(live(&nat_gateway::TYPE).flat_map(|gateway| &gateway.uses).cloned());
        claims.of_gateways.extend(here(nat_gateway::KIND).flat_map(|gateway| &gateway.members).cloned());
        Self { tenants: tenants.into_iter().collect(), lingering }
    }
}

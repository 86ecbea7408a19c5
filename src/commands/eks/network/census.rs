//! Who else uses a VPC. Nearly everything has an interface there; what may have none is searched by itself.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use crate::commands::eks::interface_users::{OF_ENDPOINT, OF_NAT_GATEWAY, is_loose, service_of};
use crate::commands::eks::subject::Subject;
use crate::engine::Stop;
use crate::model::{Kind, ResourceId, Within};
use crate::resources::{
    Query, Resource, ResourceType, auto_scaling_group, classic_load_balancer, cluster, function, group_association,
    load_balancer, network_interface, security_group, transit_attachment, vpc, vpc_peering, vpn_gateway,
};
use crate::teardown::Finder;

pub(super) static USERS: [&ResourceType; 8] = [
    &function::TYPE,
    &group_association::TYPE,
    &load_balancer::TYPE,
    &classic_load_balancer::TYPE,
    &auto_scaling_group::TYPE,
    &vpc_peering::TYPE,
    &transit_attachment::TYPE,
    &vpn_gateway::TYPE,
];

/// What an interface says of the VPC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum User {
    /// It is a NAT gateway's or an endpoint's, or its user goes with a stack.
    Network,
    /// What it belongs to is gone, or is to go.
    Leaving,
    /// It is attached to nothing, or will be once the cluster's instance has gone.
    Loose,
    Tenant(String),
}

pub struct Surroundings<'a> {
    pub vpc: &'a str,
    pub cluster: &'a str,
    pub account: Option<String>,
    /// All that goes with the run's clusters.
    pub going: &'a BTreeSet<ResourceId>,
    /// The physical ids of what goes with their stacks.
    pub in_stacks: &'a BTreeSet<String>,
    /// True if one of those stacks attaches the VPC's virtual private gateway.
    pub stack_attaches_vpn: bool,
    pub groups: BTreeSet<&'a String>,
    /// The NAT gateways and endpoints that are not gone.
    pub gateways: Vec<&'a Resource>,
    pub subnets: BTreeSet<&'a String>,
}

impl Surroundings<'_> {
    pub fn is_another_accounts(&self, resource: &Resource) -> bool {
        resource.facts.account().zip(self.account.as_ref()).is_some_and(|(its, ours)| its != ours)
    }

    pub fn user_of(&self, interface: &Resource) -> User {
        let own = network_interface::KIND.id(&interface.id);
        let of_gateway = [OF_NAT_GATEWAY, OF_ENDPOINT].iter().find_map(|start| interface.label.strip_prefix(start));
        let is_of = |gateway: &&Resource| {
            gateway.members.contains(&own) || (interface.managed && of_gateway == Some(&gateway.id))
        };
        // A load balancer's interfaces outlive it. One that stays is known from its own listing.
        let outlives_owner = of_gateway.is_some()
            || interface.label.starts_with("ELB ")
            || interface.label.strip_prefix("Amazon EKS ") == Some(self.cluster);
        match interface.used_by.first() {
            Some(instance) if !self.going.contains(instance) && !interface.managed => {
                User::Tenant(format!("EC2 instance {}", instance.id))
            }
            Some(instance)
                if self.going.contains(instance)
                    && !(interface.ephemeral || interface.managed || self.going.contains(&own)) =>
            {
                User::Loose
            }
            Some(instance) if self.going.contains(instance) => User::Leaving,
            _ if self.gateways.iter().any(is_of) || self.serves_a_stack(interface) => User::Network,
            _ if self.is_another_accounts(interface) && !self.going.contains(&own) => {
                User::Tenant(describe(interface, "another account"))
            }
            _ if self.going.contains(&own)
                || interface.state == "detaching"
                || (interface.managed && outlives_owner) =>
            {
                User::Leaving
            }
            None if is_loose(interface) => User::Loose,
            _ => User::Tenant(describe(interface, "a service")),
        }
    }

    fn serves_a_stack(&self, interface: &Resource) -> bool {
        let attachment = interface.label.strip_prefix("Network Interface for Transit Gateway Attachment ");
        let function = interface.label.strip_prefix("AWS Lambda VPC ENI-");
        let is_its = |held: &String| {
            function
                .and_then(|its| its.strip_prefix(held.strip_prefix("AWS::Lambda::Function ")?))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        attachment.is_some_and(|id| self.in_stacks.contains(id))
            || (function.is_some() && self.in_stacks.iter().any(is_its))
    }

    pub fn holds(&self, user: &Resource) -> bool {
        let in_subnet = user.facts.subnets().iter().any(|subnet| self.subnets.contains(subnet));
        let is_here = |used: &ResourceId| match used.kind {
            vpc::KIND => used.id == self.vpc,
            kind => kind == security_group::KIND && self.groups.contains(&used.id),
        };
        in_subnet || user.vpc.as_deref() == Some(self.vpc) || user.uses.iter().any(is_here)
    }

    pub fn tenants_among(&self, users: &[(Kind, Resource)]) -> Vec<String> {
        let goes = |kind: Kind, user: &Resource| {
            // These go by a name, which something of another type may have too.
            let physical_id = match kind {
                function::KIND => format!("AWS::Lambda::Function {}", user.label),
                auto_scaling_group::KIND => format!("AWS::AutoScaling::AutoScalingGroup {}", user.id),
                classic_load_balancer::KIND => format!("AWS::ElasticLoadBalancing::LoadBalancer {}", user.id),
                _ => user.id.clone(),
            };
            self.going.contains(&kind.id(&user.id))
                || (kind != cluster::KIND && self.in_stacks.contains(&physical_id))
                || (kind == vpn_gateway::KIND && self.stack_attaches_vpn)
        };
        let others = users.iter().filter(|(kind, user)| self.holds(user) && !goes(*kind, user));
        // Only the service that made such an endpoint can remove it.
        let of_services = self
            .gateways
            .iter()
            .filter(|gateway| gateway.managed)
            .map(|endpoint| format!("a service's endpoint {}", endpoint.id));
        others.map(|(kind, user)| format!("{kind} {}", user.id)).chain(of_services).collect()
    }
}

fn describe(interface: &Resource, otherwise: &str) -> String {
    format!("{}: {}", service_of(interface).unwrap_or(otherwise), network_interface::describe(interface))
}

/// The region's clusters, and all else that can use a VPC without an interface in it.
pub async fn search_users(finder: &Finder, subject: &Subject, within: &Within) -> Result<Vec<(Kind, Resource)>, Stop> {
    let search = async |of: &'static ResourceType| {
        let found = finder.search(of, &Query::In(within.clone()), &[]).await?.into_iter();
        Ok::<_, Stop>(Vec::from_iter(found.filter(|user| !of.is_gone(user)).map(|user| (of.kind, user))))
    };
    let clusters = subject.neighbours.clusters(finder, "", |cluster| within.holds(cluster.vpc.as_ref()));
    let (users, clusters) = tokio::try_join!(biased; try_join_all(USERS.map(search)), clusters)?;
    Ok(users.into_iter().flatten().chain(clusters.into_iter().map(|cluster| (cluster::KIND, cluster))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::{Facts, instance};

    #[test]
    fn only_what_a_service_manages_is_known_by_its_description() {
        let (going, gateway) =
            ([instance::KIND.id("i-ours")].into(), Resource { id: "nat-1".into(), ..Resource::default() });
        let around = Surroundings { account: None, ..around(&going, vec![&gateway]) };
        for (label, managed, state, instance, user) in [
            ("Interface for NAT Gateway nat-1", true, "in-use", None, "Network"),
            ("Interface for NAT Gateway nat-1", false, "in-use", None, "Tenant"),
            ("ELB app/web/1", true, "in-use", None, "Leaving"),
            ("Amazon EKS shop", true, "in-use", None, "Leaving"),
            ("Amazon EKS shop-2", true, "in-use", None, "Tenant"),
            ("AWS Lambda VPC ENI-resize", true, "available", None, "Tenant"),
            ("AWS Lambda VPC ENI-resize", false, "available", None, "Tenant"),
            ("", false, "available", None, "Loose"),
            ("", false, "in-use", Some("i-ours"), "Loose"),
            ("ELB app/web/1", false, "in-use", Some("i-theirs"), "Tenant"),
        ] {
            let used_by = instance.map(|id: &str| instance::KIND.id(id)).into_iter().collect();
            let interface =
                Resource { label: label.into(), managed, state: state.into(), used_by, ..Resource::default() };
            assert!(format!("{:?}", around.user_of(&interface)).starts_with(user), "{label} {managed}");
        }
    }

    fn named(id: &str) -> Resource {
        Resource { id: id.into(), ..Resource::default() }
    }

    fn around<'a>(going: &'a BTreeSet<ResourceId>, gateways: Vec<&'a Resource>) -> Surroundings<'a> {
        Surroundings {
            vpc: "vpc-1",
            cluster: "shop",
            account: Some("ours".into()),
            going,
            in_stacks: const { &BTreeSet::new() },
            stack_attaches_vpn: false,
            groups: [].into(),
            gateways,
            subnets: [].into(),
        }
    }

    #[test]
    fn an_interface_counts_as_leaving_only_if_its_owner_does() {
        let going = [instance::KIND.id("i-ours"), network_interface::KIND.id("going")].into();
        let endpoint = Resource { members: vec![network_interface::KIND.id("of-endpoint")], ..named("vpce-1") };
        let on = |instance: &str, id| Resource { used_by: vec![instance::KIND.id(instance)], ..named(id) };
        let of = |account: &str, id| {
            let facts = Facts::Network { account: Some(account.into()), is_default: false };
            Resource { facts, state: "available".into(), ..named(id) }
        };
        let managed = |label: &str| Resource { label: label.into(), managed: true, ..named("id") };
        for (interface, user) in [
            (Resource { ephemeral: true, ..on("i-ours", "id") }, "Leaving"),
            (Resource { managed: true, ..on("i-ours", "id") }, "Leaving"),
            (on("i-ours", "going"), "Leaving"),
            (on("i-theirs", "going"), "Tenant(\"EC2 instance i-theirs"),
            (Resource { managed: true, ..on("i-theirs", "id") }, "Tenant(\"a service"),
            (named("of-endpoint"), "Network"),
            (of("ours", "id"), "Loose"),
            (of("theirs", "id"), "Tenant(\"another account"),
            (of("theirs", "going"), "Leaving"),
            (Resource { state: "detaching".into(), ..named("id") }, "Leaving"),
            (managed("VPC Endpoint Interface vpce-gone"), "Leaving"),
            (managed("RDSNetworkInterface"), "Tenant(\"RDS"),
        ] {
            let found = around(&going, vec![&endpoint]).user_of(&interface);
            assert!(format!("{found:?}").starts_with(user), "{interface:?}: {found:?}");
        }
    }

    #[test]
    fn a_user_with_no_interface_is_known_by_its_vpc_or_a_subnet() {
        const KIND: Kind = Kind("kind");
        let (going, subnet) = ([KIND.id("going")].into(), "subnet-1".to_owned());
        let in_vpc = |vpc: &str, id| Resource { vpc: Some(vpc.into()), ..named(id) };
        let facts = Facts::AutoScalingGroup { subnets: vec![subnet.clone()] };
        let users = [
            in_vpc("vpc-1", "here"),
            in_vpc("vpc-1", "going"),
            in_vpc("vpc-2", "elsewhere"),
            Resource { facts, ..named("by-subnet") },
            Resource { uses: vec![vpc::KIND.id("vpc-1")], ..named("peer") },
        ];
        let (own, of_service) = (named("vpce-1"), Resource { managed: true, ..named("vpce-2") });
        let around = Surroundings { subnets: [&subnet].into(), ..around(&going, vec![&own, &of_service]) };
        assert_eq!(
            around.tenants_among(&users.map(|user| (KIND, user))),
            ["kind here", "kind by-subnet", "kind peer", "a service's endpoint vpce-2"]
        );
    }
}

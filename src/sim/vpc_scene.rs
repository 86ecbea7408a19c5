//! The cluster `shop` with its network and eksctl's stacks, among others that look like them.

use std::rc::Rc;
use std::time::Duration;

use super::account::Account;
use super::cluster_scene::{CLUSTER_AGE, NAME, Scene, VPC};
use super::estate::{Estate, ROLE};
use super::network::{ACCOUNT, REGION};
use crate::commands::eks::Options;
use crate::model::{Kind, ResourceId};
use crate::resources::{
    Facts, Resource, address, auto_scaling_group, classic_load_balancer, cluster, function, group_association,
    instance, internet_gateway, load_balancer, nat_gateway, network_interface, nodegroup, route_table, security_group,
    stack, subnet, transit_attachment, vpc, vpc_endpoint, vpc_peering, vpn_gateway,
};

const OTHER_VPC: &str = "vpc-other";
const EXPORT: &str = "eksctl-shop-cluster::VPC";
const TENANTS: [Kind; 12] = [
    function::KIND,
    group_association::KIND,
    security_group::KIND,
    instance::KIND,
    network_interface::KIND,
    load_balancer::KIND,
    classic_load_balancer::KIND,
    auto_scaling_group::KIND,
    cluster::KIND,
    vpc_peering::KIND,
    transit_attachment::KIND,
    vpn_gateway::KIND,
];

/// Who holds the VPC, and which flags are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `--delete-stacks`, and the cluster's stack holds the VPC.
    VpcInStack,
    /// `--delete-stacks`, and the VPC is in no stack, so it stays.
    StacksAlone,
    VpcAlone,
    BothFlags,
}

impl Shape {
    pub fn options(self) -> Options {
        let delete_vpc = matches!(self, Self::VpcAlone | Self::BothFlags).then(|| VPC.to_owned());
        Options { delete_stacks: self != Self::VpcAlone, delete_vpc, ..Options::default() }
    }
}

/// How long each deletion takes.
pub struct Takes {
    pub workers: Duration,
    pub control_plane: Duration,
    pub importers: [Duration; 2],
    pub cluster_stack: Duration,
    pub nat_gateway: Duration,
    pub endpoint: Duration,
}

pub struct VpcScene {
    pub scene: Scene,
    pub estate: Estate,
    stacks: Vec<ResourceId>,
}

/// The parts of one VPC.
struct Parts {
    /// What eksctl's template has.
    core: Vec<ResourceId>,
    /// What others have added since.
    added: Vec<ResourceId>,
    /// Each group that has a rule, and the group that it names.
    rules: Vec<(ResourceId, ResourceId)>,
}

fn add(account: &Account, kind: Kind, vpc: Option<&str>, change: impl FnOnce(&mut Resource)) -> ResourceId {
    let mut thing = Resource {
        id: account.new_id(kind.0),
        state: "available".into(),
        vpc: vpc.map(String::from),
        ..Resource::default()
    };
    change(&mut thing);
    account.hold(kind, thing)
}

fn amend(account: &Account, own: &ResourceId, change: impl FnOnce(&mut Resource)) {
    account.things.borrow_mut().get_mut(own).unwrap().amend_always(change);
}

fn add_network(account: &Account, id: &str, takes: &Takes) -> Parts {
    let here = Some(id);
    let plain = |kind: Kind| add(account, kind, here, |_| {});
    let managed =
        || add(account, network_interface::KIND, here, |own| (own.managed, own.state) = (true, "in-use".into()));
    let default_group = add(account, security_group::KIND, here, |own| own.label = "default".into());
    let main_table = add(account, route_table::KIND, here, |own| {
        own.facts = Facts::Network { account: None, is_default: true };
    });
    let network = add(account, vpc::KIND, here, |own| {
        (own.id, own.members) = (id.into(), vec![default_group.clone(), main_table]);
        own.facts = Facts::Network { account: Some(ACCOUNT.into()), is_default: false };
    });
    let (of_nat, of_endpoint) = (managed(), managed());
    let public = add(account, address::KIND, None, |own| {
        (own.label, own.state, own.used_by) = (format!("ip-of-{id}"), "associated".into(), vec![of_nat.clone()]);
    });
    let nat =
        add(account, nat_gateway::KIND, here, |own| (own.uses, own.members) = (vec![public.clone()], vec![of_nat]));
    let gateway = add(account, internet_gateway::KIND, here, |own| own.contents = vec![id.into()]);
    let table = add(account, route_table::KIND, here, |own| own.contents = vec!["association".into()]);
    let guard = plain(security_group::KIND);
    amend(account, &of_endpoint, |own| own.uses = vec![guard.clone()]);
    let endpoint = add(account, vpc_endpoint::KIND, here, |own| own.members = vec![of_endpoint]);
    account.takes.borrow_mut().extend([(nat.clone(), takes.nat_gateway), (endpoint.clone(), takes.endpoint)]);
    let (one, other) = (plain(security_group::KIND), plain(security_group::KIND));
    Parts {
        core: vec![network, plain(subnet::KIND), plain(subnet::KIND), public, nat, gateway, table],
        added: vec![endpoint, guard, plain(network_interface::KIND), one.clone(), other.clone()],
        rules: vec![(one.clone(), other.clone()), (other, one.clone()), (default_group, one)],
    }
}

fn add_stack(account: &Account, name: &str, tagged_for: Option<&str>, age: i64) -> ResourceId {
    add(account, stack::KIND, None, |own| {
        own.id = format!("arn:aws:cloudformation:{REGION}:{ACCOUNT}:stack/{name}/{}", account.new_id("id"));
        (own.label, own.state) = (name.into(), "CREATE_COMPLETE".into());
        (own.created, own.protected) = (Some(account.network.stamp(age)), Some(false));
        if let Some(cluster) = tagged_for {
            own.tags.insert("alpha.eksctl.io/cluster-name".into(), cluster.into());
        }
    })
}

impl VpcScene {
    pub fn new(account: &Rc<Account>, shape: Shape, takes: &Takes) -> Self {
        let (mut scene, mut estate) = (Scene::bare(account, takes.control_plane), Estate::default());
        scene.child(nodegroup::KIND, takes.workers, Vec::new());
        let (ours, theirs) = (add_network(account, VPC, takes), add_network(account, OTHER_VPC, takes));
        estate.parts.extend(ours.core.iter().chain(&ours.added).cloned());
        if shape != Shape::StacksAlone {
            scene.doomed.extend(estate.parts.iter().cloned());
            // What a stack holds goes only with it.
            let by_itself = estate.parts.iter().filter(|own| shape != Shape::VpcInStack || ours.added.contains(own));
            account.fair_game.borrow_mut().extend(by_itself.cloned());
        }
        for (holder, names) in ours.rules.iter().chain(&theirs.rules) {
            scene.allow(holder, names);
        }

        let control_plane = cluster::KIND.id(NAME);
        let root = add_stack(account, "eksctl-shop-cluster", Some(NAME), CLUSTER_AGE + 300);
        amend(account, &root, |own| {
            own.facts = Facts::Stack { exports: vec![EXPORT.into()], outputs: [].into() };
        });
        amend(account, &control_plane, |own| drop(own.tags.insert(stack::ID_TAG.into(), root.id.clone())));
        account.takes.borrow_mut().insert(root.clone(), takes.cluster_stack);
        let mut held = vec![control_plane];
        if shape == Shape::VpcInStack {
            held.extend(ours.core);
            estate.parts.insert(root.clone());
        }
        estate.held.insert(root.id.clone(), held);
        let mut stacks = vec![root];
        for (number, lasts) in takes.importers.into_iter().enumerate() {
            let own = add_stack(account, &format!("eksctl-shop-nodegroup-{number}"), Some(NAME), CLUSTER_AGE / 2);
            account.takes.borrow_mut().insert(own.clone(), lasts);
            estate.imports.push((EXPORT.into(), own.clone()));
            stacks.push(own);
        }
        if shape != Shape::VpcAlone {
            scene.doomed.extend(stacks.iter().cloned());
            account.fair_game.borrow_mut().extend(stacks.iter().cloned());
        }

        add(account, address::KIND, None, |own| own.label = "192.0.2.7".into());
        add(account, internet_gateway::KIND, None, |_| {});
        add_stack(account, "eksctl-shop-by-hand", None, CLUSTER_AGE / 2);
        add_stack(account, "monitoring", Some(NAME), CLUSTER_AGE / 2);
        let neighbour = add_stack(account, "eksctl-shop-2-cluster", Some("shop-2"), CLUSTER_AGE / 2);
        estate.held.insert(neighbour.id, theirs.core);
        Self { scene, estate, stacks }
    }

    pub fn add_older_stack(&mut self) {
        add_stack(&self.scene.account, "eksctl-shop-addon-old", Some(NAME), 2 * CLUSTER_AGE);
    }

    /// Another cluster, in another VPC, that runs with a role of the first stack.
    pub fn add_role_user(&mut self) {
        let account = &self.scene.account;
        let role = add(account, ROLE, None, |_| {});
        add(account, cluster::KIND, Some(OTHER_VPC), |own| {
            (own.state, own.created) = ("ACTIVE".into(), Some(account.network.stamp(60)));
            own.facts = Facts::Compute { roles: vec![role.id.clone()] };
        });
        self.estate.held.entry(self.stacks[0].id.clone()).or_default().push(role);
    }

    /// An attachment of the first stack's own, with its interface.
    pub fn add_own_transit_attachment(&mut self) {
        let account = &self.scene.account;
        let interface = add(account, network_interface::KIND, Some(VPC), |own| own.state = "in-use".into());
        let own = add(account, transit_attachment::KIND, Some(VPC), |own| own.members = vec![interface.clone()]);
        amend(account, &interface, |its| {
            its.label = format!("Network Interface for Transit Gateway Attachment {}", own.id)
        });
        self.estate.held.entry(self.stacks[0].id.clone()).or_default().push(own);
    }

    /// An unmarked, detached interface that holds one of the cluster's groups.
    pub fn add_leak(&mut self) {
        let account = self.scene.account.clone();
        let group = self.scene.own(security_group::KIND, Duration::ZERO, |_| {});
        let leak = add(&account, network_interface::KIND, Some(VPC), |own| own.uses = vec![group]);
        account.fair_game.borrow_mut().insert(leak.clone());
        self.estate.parts.insert(leak.clone());
        self.scene.doomed.insert(leak);
    }

    /// Gives the NAT gateway's address to a foreign stack.
    pub fn lend_address(&mut self) {
        let account = &self.scene.account;
        let own = self.estate.parts.iter().find(|own| own.kind == address::KIND).unwrap().clone();
        let stack = add_stack(account, "allow-listed", None, 2 * CLUSTER_AGE);
        account.fair_game.borrow_mut().remove(&own);
        self.scene.doomed.remove(&own);
        self.estate.held.insert(stack.id, vec![own]);
    }

    /// The groups and the VPC that a selector's run may tag, as the first stack holds them.
    pub fn add_stack_group(&mut self) {
        let account = &self.scene.account;
        let group = add(account, security_group::KIND, Some(VPC), |_| {});
        let held = self.estate.held.entry(self.stacks[0].id.clone()).or_default();
        held.push(group.clone());
        account.taggable.borrow_mut().extend(held.iter().cloned());
        self.scene.doomed.insert(group);
    }

    /// A node of another cluster of the same name, which is not EKS.
    pub fn add_namesake(&self) {
        add(&self.scene.account, instance::KIND, Some(OTHER_VPC), |own| {
            own.state = "running".into();
            own.tags.insert(format!("kubernetes.io/cluster/{NAME}"), "owned".into());
        });
    }

    pub fn add_foreign_importer(&mut self) {
        let own = add_stack(&self.scene.account, "database", None, CLUSTER_AGE / 2);
        self.estate.imports.push((EXPORT.into(), own));
    }

    pub fn protect_a_stack(&self) {
        let account = &self.scene.account;
        let own = &self.stacks[account.network.up_to(self.stacks.len() as u64 - 1) as usize];
        amend(account, own, |own| own.protected = Some(true));
    }

    /// Each sort is given only what AWS shows of it, so that no other sign can stand in.
    pub fn add_tenant(&mut self) {
        let account = self.scene.account.clone();
        let kind = account.network.pick(&TENANTS);
        let subnets: Vec<String> =
            self.estate.parts.iter().filter(|own| own.kind == subnet::KIND).map(|own| own.id.clone()).collect();
        let tenant = add(&account, kind, Some(VPC), |own| match kind {
            instance::KIND => own.state = "running".into(),
            cluster::KIND => (own.state, own.created) = ("ACTIVE".into(), Some(account.network.stamp(60))),
            network_interface::KIND => {
                own.label = account.network.pick(&["RDSNetworkInterface", "AWS Lambda VPC ENI-pay", "DAX"]).into();
                let is_managed = !own.label.starts_with("AWS Lambda");
                (own.managed, own.state) = (is_managed, account.network.pick(&["in-use", "available"]).into());
            }
            auto_scaling_group::KIND => {
                (own.state, own.facts) = ("present".into(), Facts::AutoScalingGroup { subnets });
            }
            group_association::KIND => {
                let group = self.estate.parts.iter().find(|own| own.kind == security_group::KIND);
                own.vpc = Some(OTHER_VPC.into());
                own.uses.extend(group.cloned());
            }
            security_group::KIND => {
                let stack = add_stack(&account, "payments", None, CLUSTER_AGE / 2);
                own.tags.insert(stack::ID_TAG.into(), stack.id);
            }
            vpc_peering::KIND => {
                (own.vpc, own.uses) = (None, vec![vpc::KIND.id(OTHER_VPC), vpc::KIND.id(VPC)]);
            }
            _ => {}
        });
        if kind == instance::KIND {
            self.estate.tenant.push(add(&account, network_interface::KIND, Some(VPC), |own| {
                (own.used_by, own.state, own.ephemeral) = (vec![tenant.clone()], "in-use".into(), true);
            }));
        }
        self.estate.tenant.push(tenant);
    }
}

//! A generated account: the cluster `shop`, lived in, among things that look like its own and are not.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use super::account::Account;
use super::network::{ACCOUNT, REGION, seconds};
use crate::commands::eks::Options;
use crate::model::{Kind, ResourceId, Tags};
use crate::resources::{
    ControlPlane, Facts, Resource, Rule, auto_scaling_group, capability, classic_load_balancer, cluster,
    fargate_profile, instance, instance_profile, launch_template, load_balancer, log_group, network_interface,
    nodegroup, oidc_provider, security_group, security_group_rule, target_group, volume,
};

pub const NAME: &str = "shop";
pub const VPC: &str = "vpc-shop";
pub const CLUSTER_AGE: i64 = 86_400;
const IN_VPC: [Kind; 7] = [
    security_group::KIND,
    instance::KIND,
    network_interface::KIND,
    auto_scaling_group::KIND,
    classic_load_balancer::KIND,
    load_balancer::KIND,
    target_group::KIND,
];
const WITHOUT_VPC: [Kind; 3] = [launch_template::KIND, volume::KIND, instance_profile::KIND];

pub struct Scene {
    pub account: Rc<Account>,
    /// All that must be gone for exit 0.
    pub doomed: BTreeSet<ResourceId>,
    /// Groups that must stay for a kept kind, though they may be given the `settle:teardown` tag.
    pub spared: Vec<ResourceId>,
    pub cluster_group: ResourceId,
    pub is_protected: bool,
    /// Whether something foreign uses one of the cluster's groups.
    pub has_squatter: bool,
}

fn tags(pairs: &[(&str, &str)]) -> Tags {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

impl Scene {
    fn owned_mark(&self, name: &str) -> Tags {
        let per_cluster = format!("kubernetes.io/cluster/{name}");
        tags(&[self.account.network.pick(&[
            (&*per_cluster, "owned"),
            (&*per_cluster, "owned"),
            ("elbv2.k8s.aws/cluster", name),
            ("KubernetesCluster", name),
        ])])
    }

    /// A resource in the cluster's VPC if its kind has one, and younger than the cluster.
    fn thing(&self, kind: Kind, mut tags: Tags) -> Resource {
        let is_profile = kind == instance_profile::KIND;
        tags.extend(is_profile.then(|| ("topology.kubernetes.io/region".into(), REGION.into())));
        Resource {
            id: self.account.new_id(if is_profile { "shop_profile" } else { kind.0 }),
            state: match kind {
                network_interface::KIND | volume::KIND => "available",
                instance::KIND => "running",
                _ => "present",
            }
            .into(),
            tags,
            vpc: IN_VPC.contains(&kind).then(|| VPC.into()),
            created: Some(self.account.network.stamp(CLUSTER_AGE / 2)),
            protected: Some(false),
            contents: is_profile.then(|| "role".into()).into_iter().collect(),
            ..Resource::default()
        }
    }

    pub fn own(&mut self, kind: Kind, takes: Duration, change: impl FnOnce(&mut Resource)) -> ResourceId {
        let mut resource = self.thing(kind, self.owned_mark(NAME));
        change(&mut resource);
        let own = self.account.hold(kind, resource);
        self.account.takes.borrow_mut().insert(own.clone(), takes);
        self.account.fair_game.borrow_mut().insert(own.clone());
        self.doomed.insert(own.clone());
        own
    }

    fn foreign(&self, kind: Kind, tags: Tags, change: impl FnOnce(&mut Resource)) -> ResourceId {
        let mut resource = self.thing(kind, tags);
        change(&mut resource);
        self.account.hold(kind, resource)
    }

    pub fn child(&mut self, kind: Kind, takes: Duration, members: Vec<ResourceId>) -> ResourceId {
        self.own(kind, takes, |child| {
            *child = Resource {
                id: format!("{NAME}/{}", child.id),
                state: "ACTIVE".into(),
                uses: vec![cluster::KIND.id(NAME)],
                members,
                ..Resource::default()
            };
        })
    }

    /// An instance with its own interface, which outlives it by `lingers`.
    pub fn node(&mut self, takes: Duration, lingers: Duration) -> ResourceId {
        let uses = vec![self.cluster_group.clone()];
        let node = self.own(instance::KIND, takes, |node| node.uses.clone_from(&uses));
        self.own(network_interface::KIND, lingers, |own| {
            (own.uses, own.used_by, own.state, own.ephemeral) = (uses, vec![node.clone()], "in-use".into(), true)
        });
        node
    }

    /// The control plane, its group and its OIDC provider.
    pub fn bare(account: &Rc<Account>, takes: Duration) -> Self {
        let mut scene = Self {
            account: account.clone(),
            doomed: BTreeSet::new(),
            spared: Vec::new(),
            cluster_group: security_group::KIND.id(String::new()),
            is_protected: false,
            has_squatter: false,
        };
        scene.cluster_group = scene.own(security_group::KIND, Duration::ZERO, |_| {});
        let (uses, created) = (vec![scene.cluster_group.clone()], Some(account.network.stamp(CLUSTER_AGE)));
        // With none, no second round follows the cluster's end, and only the last search can find what came back.
        if account.network.chance(0.5) {
            scene.own(network_interface::KIND, Duration::ZERO, |own| {
                (own.tags, own.label, own.uses, own.managed, own.state) =
                    (Tags::new(), format!("Amazon EKS {NAME}"), uses.clone(), true, "in-use".into());
            });
        }
        scene.own(cluster::KIND, takes, |own| {
            let issuer = Some("https://oidc/id/SHOP".into());
            let facts = Facts::Cluster(ControlPlane { name: NAME.into(), issuer, ..ControlPlane::default() }.into());
            *own = Resource {
                id: NAME.into(),
                state: "ACTIVE".into(),
                vpc: Some(VPC.into()),
                created,
                protected: Some(false),
                uses,
                facts,
                ..Resource::default()
            };
        });
        let provider = |id| format!("arn:aws:iam::{ACCOUNT}:oidc-provider/oidc/id/{id}");
        scene.own(oidc_provider::KIND, Duration::ZERO, |own| own.id = provider("SHOP"));
        scene.foreign(oidc_provider::KIND, Tags::new(), |own| own.id = provider("SHOP2"));
        scene
    }

    pub fn generate(account: &Rc<Account>, options: &Options) -> Self {
        let mut scene = Self::bare(account, seconds(10 + account.network.up_to(40)));
        scene.live_in(options);
        (0..account.network.up_to(8)).for_each(|_| scene.add_lookalike());
        scene
    }

    fn live_in(&mut self, options: &Options) {
        let network = self.account.network.clone();
        let (some, takes, instant) = (|most| 0..network.up_to(most), || seconds(1 + network.up_to(20)), Duration::ZERO);
        let leaked: Vec<_> = some(2).map(|_| self.leaked_interface()).collect();
        some(1).for_each(|_| drop(self.child(capability::KIND, takes(), Vec::new())));
        some(3).for_each(|_| drop(self.child(fargate_profile::KIND, takes(), Vec::new())));
        for is_managed in some(3).map(|_| network.chance(0.7)) {
            let members: Vec<_> = some(2).map(|_| self.node(seconds(1), takes())).collect();
            let scaling = self.own(auto_scaling_group::KIND, seconds(2), |own| own.members.clone_from(&members));
            for node in &members {
                let mark = tags(&[("aws:autoscaling:groupName", &scaling.id)]);
                let inherits = network.chance(0.8);
                self.account.things.borrow_mut().get_mut(node).unwrap().amend_always(|node| {
                    node.tags.retain(|_, _| inherits);
                    node.tags.extend(mark);
                });
            }
            let managed = is_managed.then(|| self.child(nodegroup::KIND, seconds(2) + takes(), vec![scaling]));
            self.account
                .stuck_on
                .borrow_mut()
                .extend(managed.zip(leaked.first().cloned()).filter(|_| network.chance(0.3)));
        }
        let mut protectable = vec![cluster::KIND.id(NAME)];
        for _ in some(3) {
            let (node, is_auto_mode) = (self.node(takes(), takes()), network.chance(0.15));
            self.account.things.borrow_mut().get_mut(&node).unwrap().amend_always(|node| node.managed = is_auto_mode);
            protectable.extend((!is_auto_mode).then(|| node.clone()));
            let attach = |own: &mut Resource| (own.used_by, own.state) = (vec![node.clone()], "in-use".into());
            some(1).for_each(|_| drop(self.own(network_interface::KIND, takes(), attach)));
            let disk = self.own(volume::KIND, seconds(2), attach);
            self.spare_unless(options.delete_volumes, &disk);
        }
        for kind in [launch_template::KIND, instance_profile::KIND] {
            some(2).for_each(|_| drop(self.own(kind, instant, |_| {})));
        }
        for kind in some(3).map(|_| network.pick(&[classic_load_balancer::KIND, load_balancer::KIND])) {
            let guard = self.own(security_group::KIND, instant, |_| {});
            let front = self.own(kind, instant, |own| own.uses = vec![guard.clone()]);
            self.allow(&self.cluster_group.clone(), &guard);
            if kind == load_balancer::KIND {
                self.own(target_group::KIND, seconds(network.up_to(3)), |own| own.used_by = vec![front.clone()]);
                protectable.push(front);
            }
        }
        let logs = self.own(log_group::KIND, instant, |own| own.id = format!("/aws/eks/{NAME}/cluster"));
        self.spare_unless(options.delete_logs, &logs);
        self.foreign(log_group::KIND, Tags::new(), |own| own.id = format!("{}-audit", logs.id));
        self.is_protected = network.chance(0.15);
        if self.is_protected {
            let own = &protectable[network.up_to(protectable.len() as u64 - 1) as usize];
            let guard =
                (own.kind == instance::KIND).then(|| network.pick(&["disableApiTermination", "disableApiStop"]));
            let protect = |own: &mut Resource| (own.protected, own.guards) = (Some(true), Vec::from_iter(guard));
            self.account.things.borrow_mut().get_mut(own).unwrap().amend_always(protect);
        }
        let database = self.foreign(security_group::KIND, Tags::new(), |_| {});
        let squatted = self.own(security_group::KIND, instant, |_| {});
        self.has_squatter = network.chance(0.1);
        if self.has_squatter {
            self.foreign(network.pick(&[network_interface::KIND, load_balancer::KIND]), Tags::new(), |own| {
                own.uses = vec![squatted.clone()]
            });
        }
        some(1).for_each(|_| self.allow(&database, &self.cluster_group.clone()));
        self.allow(&database, &squatted);
        self.allow(&self.foreign(security_group::KIND, Tags::new(), |_| {}), &database);
    }

    fn leaked_interface(&mut self) -> ResourceId {
        let uses = vec![self.cluster_group.clone()];
        self.own(network_interface::KIND, Duration::ZERO, |own| own.uses = uses)
    }

    fn spare_unless(&mut self, goes: bool, own: &ResourceId) {
        if !goes {
            self.doomed.remove(own);
            self.account.fair_game.borrow_mut().remove(own);
        }
    }

    pub fn allow(&mut self, holder: &ResourceId, names: &ResourceId) {
        let rule = Rule {
            holder: holder.id.clone(),
            holder_name: String::new(),
            egress: false,
            protocol: "tcp".into(),
            ports: Some((443, 443)),
            names: names.id.clone(),
        };
        self.account.things.borrow_mut().get_mut(holder).unwrap().amend_always(|group| group.rules.push(rule.clone()));
        if self.doomed.contains(names) {
            let own = security_group_rule::KIND.id(security_group_rule::resource(rule).id);
            self.account.fair_game.borrow_mut().insert(own.clone());
            self.doomed.insert(own);
        }
    }

    fn add_lookalike(&self) {
        let (network, ours) = (&self.account.network, self.owned_mark(NAME));
        let any_kind = network.pick(&[&IN_VPC[..], &WITHOUT_VPC[..]].concat());
        match network.up_to(9) {
            0 => drop(self.foreign(any_kind, self.owned_mark(network.pick(&["shop-2", "sho", "Shop"])), |_| {})),
            1 => drop(self.foreign(network.pick(&IN_VPC), ours, |own| own.vpc = Some("vpc-other".into()))),
            2 => drop(self.foreign(any_kind, tags(&[("kubernetes.io/cluster/shop", "shared")]), |_| {})),
            3 => drop(
                self.foreign(any_kind, ours, |own| own.tags.extend(tags(&[("kubernetes.io/cluster/shop-2", "owned")]))),
            ),
            4 => {
                drop(self.foreign(network.pick(&WITHOUT_VPC), ours, |own| {
                    own.created = Some(network.stamp(2 * CLUSTER_AGE))
                }))
            }
            5 => drop(self.foreign(instance_profile::KIND, ours, |own| {
                own.tags.extend(tags(&[("topology.kubernetes.io/region", "eu-west-1")]))
            })),
            6 => {
                let members = vec![self.foreign(instance::KIND, ours, |_| {})];
                self.foreign(auto_scaling_group::KIND, Tags::new(), |own| own.members = members);
            }
            7 => {
                let uses = vec![self.foreign(instance_profile::KIND, ours, |_| {})];
                self.foreign(instance::KIND, Tags::new(), |own| (own.uses, own.vpc) = (uses, Some("vpc-other".into())));
            }
            8 => {
                let uses = vec![self.foreign(network.pick(&[launch_template::KIND, target_group::KIND]), ours, |_| {})];
                self.foreign(auto_scaling_group::KIND, Tags::new(), |own| own.uses = uses);
            }
            _ => drop(self.add_borrowed()),
        }
    }

    /// Something with the cluster's mark, attached to an instance that is not the cluster's.
    pub fn add_borrowed(&self) -> ResourceId {
        let used_by = vec![self.foreign(instance::KIND, tags(&[("aws:eks:cluster-name", NAME)]), |_| {})];
        self.foreign(
            self.account.network.pick(&[volume::KIND, network_interface::KIND]),
            self.owned_mark(NAME),
            |own| (own.used_by, own.state) = (used_by, "in-use".into()),
        )
    }

    /// Resources with no mark, of every kind in turn, in the cluster's own VPC.
    pub fn add_crowd(&self, count: usize) {
        for &kind in IN_VPC.iter().chain(&WITHOUT_VPC).cycle().take(count) {
            self.foreign(kind, tags(&[("Name", "somebody else's")]), |own| own.id = own.id.replace("shop", "other"));
        }
    }
}

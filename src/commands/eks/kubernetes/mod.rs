//! The Kubernetes objects whose controllers make AWS resources, and the API that lists and deletes them.

mod client;
mod token;

use async_trait::async_trait;
pub use client::ApiServer;
use jiff::Timestamp;

use crate::engine::{CallResult, Page, Permit};
use crate::model::Kind;
use crate::resources::{
    Resource, classic_load_balancer, instance, launch_template, load_balancer, security_group, target_group,
};

/// The stage of a teardown that deletes them.
pub const STEP: Kind = Kind("kubernetes");
pub const INGRESS: Kind = Kind("k8s:ingress");
pub const GATEWAY: Kind = Kind("k8s:gateway");
pub const SERVICE: Kind = Kind("k8s:service");
pub const NODE_POOL: Kind = Kind("k8s:nodepool");

pub struct ObjectType {
    /// Its kind in reports.
    pub name: Kind,
    pub group: &'static str,
    /// Tried in turn, until the server knows one.
    pub versions: &'static [&'static str],
    pub kind: &'static str,
    pub plural: &'static str,
    /// The kinds that its controller deletes along with it.
    pub takes_along: &'static [Kind],
}

const BEHIND_BALANCER: &[Kind] =
    &[load_balancer::KIND, classic_load_balancer::KIND, target_group::KIND, security_group::KIND];
const fn entrance(name: Kind, group: &'static str, kind: &'static str, plural: &'static str) -> ObjectType {
    ObjectType { name, group, versions: &["v1", "v1beta1"], kind, plural, takes_along: BEHIND_BALANCER }
}
pub static ENTRANCES: [ObjectType; 3] = [
    entrance(INGRESS, "networking.k8s.io", "Ingress", "ingresses"),
    entrance(GATEWAY, "gateway.networking.k8s.io", "Gateway", "gateways"),
    entrance(SERVICE, "", "Service", "services"),
];
/// They go last, as the other objects' controllers may run on their nodes.
pub static NODE_POOLS: [ObjectType; 1] = [ObjectType {
    takes_along: &[instance::KIND, launch_template::KIND],
    ..entrance(NODE_POOL, "karpenter.sh", "NodePool", "nodepools")
}];

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub version: &'static str,
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    /// The DNS names of the load balancers that serve it.
    pub addresses: Vec<String>,
    pub deleting: bool,
    pub created: Option<Timestamp>,
}

#[async_trait(?Send)]
pub trait Kubernetes {
    /// Of Services, only those of type LoadBalancer. An unknown type is refused with status 404.
    async fn list(&self, of: &ObjectType, version: &'static str, token: Option<String>) -> CallResult<Page<Object>>;
    /// Only the object with this uid.
    async fn delete(&self, permit: &Permit, of: &ObjectType, object: &Object) -> CallResult<()>;
}

impl Object {
    pub fn path(&self) -> String {
        self.namespace.iter().chain([&self.name]).cloned().collect::<Vec<_>>().join("/")
    }
}

/// The DNS name of a load balancer, and the objects that a resource's tags name if those are this cluster's.
pub fn fronted_by(kind: Kind, resource: &Resource, is_marked: bool) -> Vec<String> {
    let is_behind_balancer = BEHIND_BALANCER.contains(&kind);
    let names_object = |key: &str| match kind {
        instance::KIND => matches!(key, "karpenter.sh/nodepool" | "eks:kubernetes-node-pool-name"),
        _ => is_behind_balancer && (key.ends_with("/stack") || key == "kubernetes.io/service-name"),
    };
    let objects =
        resource.tags.iter().filter(|(key, _)| is_marked && names_object(key)).map(|(_, object)| object.clone());
    objects.chain(is_behind_balancer.then(|| resource.label.to_lowercase())).filter(|front| !front.is_empty()).collect()
}

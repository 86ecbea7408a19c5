//! The optional Kubernetes step: deletes the objects whose controllers can clean up after them. It never fails a run.

mod cleanup;
mod client;
mod token;

use async_trait::async_trait;
pub(super) use cleanup::KubernetesCleanup;
pub use client::ApiServer;

use crate::engine::{CallResult, Page};
use crate::resources::{
    Resource, classic_load_balancer, instance, launch_template, load_balancer, security_group, target_group,
};

pub const STEP: &str = "kubernetes";

pub struct ObjectType {
    pub name: &'static str,
    pub group: &'static str,
    /// Tried in turn, until the server knows one.
    pub versions: &'static [&'static str],
    pub kind: &'static str,
    pub plural: &'static str,
    /// The kinds that its controller deletes along with it.
    takes_along: &'static [&'static str],
}

const BEHIND_BALANCER: &[&str] =
    &[load_balancer::NAME, classic_load_balancer::NAME, target_group::NAME, security_group::NAME];
const fn entrance(name: &'static str, group: &'static str, kind: &'static str, plural: &'static str) -> ObjectType {
    ObjectType { name, group, versions: &["v1", "v1beta1"], kind, plural, takes_along: BEHIND_BALANCER }
}
pub static ENTRANCES: [ObjectType; 3] = [
    entrance("k8s:ingress", "networking.k8s.io", "Ingress", "ingresses"),
    entrance("k8s:gateway", "gateway.networking.k8s.io", "Gateway", "gateways"),
    entrance("k8s:service", "", "Service", "services"),
];
/// They go last, as the other objects' controllers may run on their nodes.
pub static NODE_POOLS: [ObjectType; 1] = [ObjectType {
    takes_along: &[instance::NAME, launch_template::NAME],
    ..entrance("k8s:nodepool", "karpenter.sh", "NodePool", "nodepools")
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
}

#[async_trait(?Send)]
pub trait Kubernetes {
    /// Of Services, only those of type LoadBalancer. An unknown type is refused with status 404.
    async fn list(&self, of: &ObjectType, version: &'static str, token: Option<String>) -> CallResult<Page<Object>>;
    /// Only the object with this uid.
    async fn delete(&self, of: &ObjectType, object: &Object) -> CallResult<()>;
}

impl Object {
    fn path(&self) -> String {
        self.namespace.iter().chain([&self.name]).cloned().collect::<Vec<_>>().join("/")
    }
}

/// The DNS name of a load balancer, and the objects that a resource's tags name if those are this cluster's.
pub fn fronted_by(kind: &str, resource: &Resource, is_marked: bool) -> Vec<String> {
    let is_behind_balancer = BEHIND_BALANCER.contains(&kind);
    let names_object = |key: &str| match kind {
        instance::NAME => matches!(key, "karpenter.sh/nodepool" | "eks:kubernetes-node-pool-name"),
        _ => is_behind_balancer && (key.ends_with("/stack") || key == "kubernetes.io/service-name"),
    };
    let objects =
        resource.tags.iter().filter(|(key, _)| is_marked && names_object(key)).map(|(_, object)| object.clone());
    objects.chain(is_behind_balancer.then(|| resource.label.to_lowercase())).filter(|front| !front.is_empty()).collect()
}

//! How a cluster's AWS resources are tied to its Kubernetes objects and to EKS.

use std::collections::BTreeSet;

use crate::model::Kind;
use crate::resources::kubernetes::NODE_POOL;
use crate::resources::{
    Resource, classic_load_balancer, instance, launch_template, load_balancer, security_group, target_group,
};

const BEHIND_BALANCER: &[Kind] =
    &[load_balancer::KIND, classic_load_balancer::KIND, target_group::KIND, security_group::KIND];

/// What the latest search for one kind showed.
#[derive(Default)]
pub struct Ties {
    /// The names by which Kubernetes knows those that stay.
    pub kept_k8s_names: BTreeSet<String>,
    /// For each one that goes, its names in Kubernetes. Only these tie a group of Ingresses to its target groups.
    pub aliases: Vec<Vec<String>>,
    /// One that is to stay though nobody asked for that, and that EKS would delete with the cluster.
    pub kept_but_deleted_by_eks: Option<String>,
}

/// The kinds that the controller of an object deletes along with it.
pub fn taken_along(object: Kind) -> &'static [Kind] {
    if object == NODE_POOL { &[instance::KIND, launch_template::KIND] } else { BEHIND_BALANCER }
}

/// The DNS name of a load balancer, and the objects that a resource's tags name if those are this cluster's.
pub fn k8s_names(kind: Kind, resource: &Resource, is_marked: bool) -> Vec<String> {
    let is_behind_balancer = BEHIND_BALANCER.contains(&kind);
    let names_object = |key: &str| match kind {
        instance::KIND => matches!(key, "karpenter.sh/nodepool" | "eks:kubernetes-node-pool-name"),
        _ => is_behind_balancer && (key.ends_with("/stack") || key == "kubernetes.io/service-name"),
    };
    let objects =
        resource.tags.iter().filter(|(key, _)| is_marked && names_object(key)).map(|(_, object)| object.clone());
    objects.chain(is_behind_balancer.then(|| resource.label.to_lowercase())).filter(|name| !name.is_empty()).collect()
}

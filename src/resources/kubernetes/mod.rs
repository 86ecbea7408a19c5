//! The Kubernetes objects whose controllers make AWS resources. Of Services, only those of type LoadBalancer are listed.

mod client;
mod token;

use jiff::Timestamp;

use self::client::connect;
use super::{Calls, Facts, Object, Phase, Resource, ResourceType};
use crate::aws::Session;
use crate::engine::Api;
use crate::model::Kind;

pub const INGRESS: Kind = Kind("k8s:ingress");
pub const GATEWAY: Kind = Kind("k8s:gateway");
pub const SERVICE: Kind = Kind("k8s:service");
pub const NODE_POOL: Kind = Kind("k8s:nodepool");

/// To be tried in turn: a server answers 404 for one that it does not know.
pub const VERSIONS: [&str; 2] = ["v1", "v1beta1"];

static LIST: Api = Api::read("kubernetes", "KubernetesList");
static DELETE: Api = Api::delete("kubernetes", "KubernetesDelete");

pub static TYPES: [ResourceType; 4] = [
    object_type(INGRESS, |session| connect(session, "/apis/networking.k8s.io", "ingresses")),
    object_type(GATEWAY, |session| connect(session, "/apis/gateway.networking.k8s.io", "gateways")),
    object_type(SERVICE, |session| connect(session, "/api", "services")),
    object_type(NODE_POOL, |session| connect(session, "/apis/karpenter.sh", "nodepools")),
];

const fn object_type(kind: Kind, connect: fn(&Session) -> Box<dyn Calls>) -> ResourceType {
    ResourceType {
        // The object has gone, or another has taken its name.
        busy: &["Http404", "Http409"],
        phase: |object| if object.state == "deleting" { Phase::Leaving } else { Phase::Ready },
        ..ResourceType::new(kind, &LIST, &DELETE, connect)
    }
}

/// Its label is NAMESPACE/NAME, and its id is that after its cluster's name.
pub fn resource(object: Object, is_deleting: bool, created: Option<Timestamp>) -> Resource {
    let label = Vec::from_iter(object.namespace.iter().chain([&object.name]).map(String::as_str)).join("/");
    Resource {
        id: format!("{}/{label}", object.cluster.name),
        label,
        state: if is_deleting { "deleting" } else { "present" }.into(),
        created,
        facts: Facts::Object(Box::new(object)),
        ..Resource::default()
    }
}

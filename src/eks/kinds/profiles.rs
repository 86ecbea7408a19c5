//! Karpenter's instance profiles.

use super::Kind;
use crate::eks::scope::Scope;
use crate::resources::{Query, Resource, instance, instance_profile};
use crate::sweep::Claim;

const REGION: &str = "topology.kubernetes.io/region";

/// A listing has no tags, so they are read only for profiles that are named as Karpenter names them.
pub static KIND: Kind = Kind {
    is_candidate: |scope, profile| {
        profile.id.starts_with(&format!("{}_", scope.name)) || profile.label.contains(&format!("/{}/", scope.name))
    },
    after: &[instance::NAME],
    ..Kind::new(&instance_profile::TYPE, |_| Some(Query::All), claim)
};

/// IAM is global, and another region may have a cluster of the same name.
fn claim(scope: &Scope, profile: &Resource) -> Claim {
    let region = profile.tag(REGION).or_else(|| profile.label.strip_prefix("/karpenter/")?.split('/').next());
    match (scope.claim_by_age(profile), region) {
        (Claim::Ours(_), None) => Claim::Kept("marked, but nothing says for which region".into()),
        (_, Some(region)) if region != scope.region => Claim::Foreign,
        (claim, _) => claim,
    }
}

//! Karpenter's instance profiles.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{Query, Resource, auto_scaling_group, instance, instance_profile};
use crate::teardown::Claim;

const REGION: &str = "topology.kubernetes.io/region";

/// A listing has no tags, so they are read only for profiles that are named as Karpenter names them.
pub static RULE: OwnershipRule = OwnershipRule {
    is_candidate: |scope, profile| {
        profile.id.starts_with(&format!("{}_", scope.name)) || profile.label.contains(&format!("/{}/", scope.name))
    },
    serves_kept: |scope, _| {
        let empty_group = auto_scaling_group::unseen_groups();
        scope
            .dependencies
            .stays_on_request(&empty_group)
            .then_some("an empty Auto Scaling group stays, and may launch with it")
    },
    after: &[instance::KIND],
    ..OwnershipRule::new(&instance_profile::TYPE, |_| Some(Query::All), claim)
};

/// IAM is global, and another region may have a cluster of the same name.
fn claim(scope: &Scope, profile: &Resource) -> Claim {
    let region = profile.tag(REGION).or_else(|| profile.label.strip_prefix("/karpenter/")?.split('/').next());
    match (scope.claim_by_age(profile), region) {
        (Claim::Ours(_), None) => Claim::Kept("tagged for the cluster's name, but not for a region".into()),
        (_, Some(region)) if region != scope.region => Claim::Foreign,
        (claim @ Claim::Ours(_), _) => {
            foreign_user(scope, profile).map_or(claim, |user| Claim::Kept(format!("{} stays, and needs it", user.id)))
        }
        (claim, _) => claim,
    }
}

/// A node that has appeared since the last search for instances is not foreign.
fn foreign_user<'a>(scope: &'a Scope, profile: &Resource) -> Option<&'a Resource> {
    let own = instance_profile::KIND.id(&profile.id);
    scope.around.profile_users.iter().filter(|user| user.uses.contains(&own)).find(|user| {
        !scope.dependencies.going.contains(&instance::KIND.id(&user.id)) && !scope.claim_in_vpc(user).is_ours()
    })
}

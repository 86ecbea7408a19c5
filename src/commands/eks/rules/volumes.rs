//! EBS volumes, which hold data and go only when asked.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{Phase, Resource, instance, volume};
use crate::teardown::Claim;

pub const HOLDS_DATA: &str = "it holds data, and --delete-volumes was not given";

pub static RULE: OwnershipRule = OwnershipRule {
    // EKS does not delete the data of an Auto Mode cluster, and only the cluster can date it.
    phase: |scope, volume, phase| {
        if matches!(phase, Phase::Ready) && !volume.managed { phase } else { scope.left_to_eks(volume, phase) }
    },
    after: &[instance::KIND],
    ..OwnershipRule::new(&volume::TYPE, |scope| scope.marked_anywhere(), claim)
};

fn claim(scope: &Scope, volume: &Resource) -> Claim {
    let foreign = volume.used_by.iter().find(|user| !scope.dependencies.going.contains(user));
    match (scope.claim_by_age(volume), foreign) {
        _ if volume.ephemeral => Claim::Foreign,
        (Claim::Ours(_), _) if !scope.options.delete_volumes => Claim::Kept(HOLDS_DATA.into()),
        (Claim::Ours(_), Some(instance)) => Claim::Kept(format!("attached to {}, which stays", instance.id)),
        (claim, _) => claim,
    }
}

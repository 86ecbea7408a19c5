//! The control plane. Whatever need not wait for it goes before it, since a rerun knows most while it stands.

use super::OwnershipRule;
use crate::commands::eks::Options;
use crate::commands::eks::scope::Scope;
use crate::model::{Code, Problem};
use crate::resources::{
    Phase, Query, Resource, capability, cluster, fargate_profile, instance_profile, launch_template, log_group,
    nodegroup, oidc_provider, security_group, volume,
};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    phase,
    after: &[oidc_provider::KIND, launch_template::KIND, instance_profile::KIND, volume::KIND, log_group::KIND],
    // The OIDC provider must go first: without a Terraform state, only the cluster names its issuer.
    needs_gone: &[capability::KIND, nodegroup::KIND, fargate_profile::KIND, oidc_provider::KIND],
    depends_on: &[security_group::KIND, oidc_provider::KIND],
    ..OwnershipRule::new(
        &cluster::TYPE,
        |scope| Some(Query::Named(scope.name.into())),
        |scope, _| Claim::Ours(scope.arn.into()),
    )
};

fn phase(scope: &Scope, _: &Resource, phase: Phase) -> Phase {
    match scope.ties.values().find_map(|ties| ties.kept_but_deleted_by_eks.as_ref()) {
        Some(kept) if !matches!(phase, Phase::Leaving | Phase::Gone) => {
            let message = format!("EKS would delete {kept} along with the cluster, and that is to be kept.");
            let hint = "--dry-run says why it is kept. Remove the tag that keeps it, or delete it, then run it again.";
            Phase::Stuck(Box::new(Problem::failed(Code::WouldTakeKept, message, hint)))
        }
        _ => phase,
    }
}

pub fn check_can_be_torn_down(cluster: &Resource, arn: &str, options: &Options) -> Result<(), Problem> {
    if options.orphans_in.is_some() {
        let message = format!("--orphans is for a cluster that is gone, and {arn} exists.");
        return Err(Problem::failed(Code::ClusterExists, message, "Drop --orphans to tear this cluster down."));
    }
    if cluster.facts.control_plane().is_some_and(|control_plane| control_plane.is_connected) {
        let hint = format!(
            "EKS does not run it. To remove the registration: aws eks deregister-cluster --name {}",
            cluster.id
        );
        return Err(Problem::failed(
            Code::ConnectedCluster,
            "This cluster is only registered with EKS, through the connector.",
            hint,
        ));
    }
    Ok(())
}

//! The IAM provider for the cluster's tokens. Controllers need it until the end.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{Query, Resource, network_interface, oidc_provider};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    serves_kept: |scope, _| scope.for_kept_cluster(),
    after: &[network_interface::KIND],
    ..OwnershipRule::new(&oidc_provider::TYPE, query, claim)
};

fn query(scope: &Scope) -> Option<Query> {
    (scope.issuer().is_some() || scope.has_planned(oidc_provider::KIND)).then_some(Query::All)
}

fn claim(scope: &Scope, provider: &Resource) -> Claim {
    let issuer = scope.issuer().and_then(|url| url.strip_prefix("https://"));
    let is_issuer =
        issuer.is_some() && provider.id.split_once(":oidc-provider/").map(|(_, host_and_path)| host_and_path) == issuer;
    if is_issuer {
        Claim::Ours("the cluster is its issuer".into())
    } else if scope.cluster.is_none() && scope.planned.contains(&oidc_provider::KIND.id(&provider.id)) {
        Claim::Kept("only a live cluster can show that it is the issuer; delete it by hand".into())
    } else {
        Claim::Foreign
    }
}

//! The control plane's log group, which holds data and goes only when asked.
//! A live cluster makes it anew, so it may have to go a second time.

use super::OwnershipRule;
use crate::commands::eks::scope::Scope;
use crate::resources::{Query, Resource, instance, log_group};
use crate::teardown::Claim;

pub static RULE: OwnershipRule = OwnershipRule {
    serves_kept: |scope, _| scope.for_kept_cluster(),
    after: &[instance::KIND],
    ..OwnershipRule::new(&log_group::TYPE, |scope| Some(Query::Named(name(scope))), claim)
};

fn name(scope: &Scope) -> String {
    format!("/aws/eks/{}/cluster", scope.name)
}

fn claim(scope: &Scope, group: &Resource) -> Claim {
    match (group.id == name(scope), scope.options.delete_logs) {
        (false, _) => Claim::Foreign,
        (true, false) => Claim::Kept("it holds data, and --delete-logs was not given".into()),
        (true, true) if group.protected == Some(true) => {
            Claim::Kept("it has deletion protection, which settle does not lift for logs".into())
        }
        (true, true) => Claim::Ours("the control plane logs to this name".into()),
    }
}

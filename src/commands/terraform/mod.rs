//! A Terraform state as a source of targets, and what Terraform must be told afterwards.

mod advice;
mod state;

pub use state::{MOST_BYTES, Managed, State};

use crate::engine::Run;
use crate::model::{Code, Kind, Problem};

pub const EKS_CLUSTER: &str = "aws_eks_cluster";
pub const EMR_CLUSTER: &str = "aws_emr_cluster";

/// Fails the clusters that have no ARN, and warns if the state has none at all.
pub fn report_unnamed(run: &Run, clusters: &[Managed], kind: Kind, action: &'static str) {
    if clusters.is_empty() {
        let message = "The Terraform state manages no such cluster. A refresh drops one that has ended, \
                       so give an earlier copy of the state, or name the cluster.";
        run.state.warn(Code::NothingFound, message);
    }
    for cluster in clusters.iter().filter(|cluster| cluster.arn.is_none()) {
        let message = format!("The state has no ARN for {}, as after a creation that failed.", cluster.address);
        let problem =
            Problem::failed(Code::NoArnInState, message, "Name the cluster on the command line, with its --region.");
        run.add_target(kind, cluster.id.as_ref().unwrap_or(&cluster.address), action).fail(problem);
    }
}

/// A command line that can be pasted, also if it reads the state from stdin.
pub fn piped(command: String) -> String {
    let reads_stdin = format!("{command} ").contains(" --terraform-state - ");
    if reads_stdin { format!("terraform state pull | {command}") } else { command }
}

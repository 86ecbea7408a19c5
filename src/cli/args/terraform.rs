//! `--terraform-state`, which two commands take.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cli::text_file;
use crate::commands::terraform::{MOST_BYTES, State};

pub fn read(path: &Path) -> Result<State, String> {
    text_file::stream(path, MOST_BYTES, State::read).map_err(|why| format!("--terraform-state: {why}"))
}

/// The state's clusters of one type that have an ARN, each once.
pub fn targets<T>(state: &State, kind: &str, most: usize, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, String> {
    let mut arns = BTreeSet::new();
    let mut targets = Vec::new();
    for cluster in state.clusters(kind) {
        if let Some(arn) = cluster.arn.filter(|arn| arns.insert(arn.clone())) {
            let target = parse(&arn).filter(|_| arn.starts_with("arn:"));
            targets.push(
                target.ok_or_else(|| {
                    format!("--terraform-state: the arn of {} is not a cluster's ARN", cluster.address)
                })?,
            );
        }
    }
    if targets.len() > most {
        return Err(format!(
            "the state has {} clusters, more than --max-targets ({most}); check them, then raise the limit",
            targets.len()
        ));
    }
    Ok(targets)
}

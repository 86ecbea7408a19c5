//! IAM policies, made from the lists of calls that the commands draw on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::aws::identity::GET_CALLER_IDENTITY;
use crate::commands;
use crate::engine::Api;
use crate::s3::store::api::{LOCK_ACTIONS, LOCK_CALLS, MIRROR_CALLS};

/// The flags of `s3 put` whose actions a policy gets only on request.
#[derive(Clone, Copy)]
pub struct Flags {
    pub delete: bool,
    pub object_lock: bool,
}

fn statement<'a>(name: &str, calls: impl Iterator<Item = &'a Api>) -> Option<Value> {
    allowing(name, calls.flat_map(|api| api.actions()).collect())
}

fn allowing(name: &str, actions: BTreeSet<String>) -> Option<Value> {
    (!actions.is_empty()).then(|| json!({"Sid": name, "Effect": "Allow", "Action": actions, "Resource": "*"}))
}

pub fn document(command: &str, reads_only: bool, flags: Flags) -> Result<Value, String> {
    let command = if command == "s3 sync" { commands::s3::PUT.name } else { command };
    let about = commands::ALL
        .iter()
        .find(|about| about.name == command)
        .ok_or_else(|| format!("{command:?} is not one of: {}", commands::ALL.map(|about| about.name).join(", ")))?;
    if (flags.delete || flags.object_lock) && about.name != commands::s3::PUT.name {
        return Err("--delete and --object-lock are for the policy of s3 put".into());
    }
    let lock_writes = LOCK_ACTIONS.into_iter().filter(|_| !reads_only).map(String::from);
    let lock_actions = LOCK_CALLS.iter().map(|api| api.action()).chain(lock_writes);
    let calls = || (about.calls)().into_iter().chain([&GET_CALLER_IDENTITY]);
    let statements = [
        statement("SettleReads", calls().filter(|api| !api.writes)),
        statement("SettleWrites", calls().filter(|api| api.writes && !reads_only)),
        statement("SettleSelectorsAndAllRegions", about.selector_calls.iter().copied()),
        statement("SettleDeletions", MIRROR_CALLS.iter().copied().filter(|_| flags.delete && !reads_only)),
        allowing("SettleObjectLock", lock_actions.filter(|_| flags.object_lock).collect()),
    ];
    Ok(json!({"Version": "2012-10-17", "Statement": Vec::from_iter(statements.into_iter().flatten())}))
}

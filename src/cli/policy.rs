//! IAM policies, made from the lists of calls that the commands draw on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::aws::identity::GET_CALLER_IDENTITY;
use crate::commands;
use crate::engine::Api;

fn statement<'a>(name: &str, calls: impl Iterator<Item = &'a Api>) -> Option<Value> {
    let actions: BTreeSet<_> = calls.flat_map(|api| api.actions()).collect();
    (!actions.is_empty()).then(|| json!({"Sid": name, "Effect": "Allow", "Action": actions, "Resource": "*"}))
}

pub fn document(command: &str, flags: &[String], reads_only: bool) -> Result<Value, String> {
    let command = if command == "s3 sync" { commands::s3::PUT.name } else { command };
    let about = commands::ALL
        .iter()
        .find(|about| about.name == command)
        .ok_or_else(|| format!("{command:?} is not one of: {}", commands::ALL.map(|about| about.name).join(", ")))?;
    let mut needed = (about.calls)();
    for flag in flags {
        let (_, calls) = about
            .flag_calls
            .iter()
            .find(|(known, _)| *known == flag.as_str())
            .ok_or_else(|| format!("{command} has no {flag}"))?;
        needed.extend(calls());
    }
    let calls = || needed.iter().copied().chain([&GET_CALLER_IDENTITY]);
    let statements = [
        statement("SettleReads", calls().filter(|api| !api.writes())),
        statement("SettleWrites", calls().filter(|api| api.writes() && !reads_only)),
        statement("SettleOptionalSearches", (about.optional_calls)().into_iter()),
        statement("SettleSelectorsAndAllRegions", about.selector_calls.iter().copied()),
    ];
    Ok(json!({"Version": "2012-10-17", "Statement": Vec::from_iter(statements.into_iter().flatten())}))
}

//! IAM policies, made from the lists of calls that the commands draw on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::commands::{ec2, eks, emr};
use crate::engine::Api;
use crate::s3;

fn calls(command: &str) -> Option<Vec<&'static Api>> {
    Some(match command {
        "emr terminate" => emr::api::CALLS.into(),
        "s3 put" => s3::store::api::CALLS.into(),
        "ec2 launch" => ec2::api::launch_calls(),
        "ec2 teardown" => ec2::api::teardown_calls(),
        "eks teardown" => eks::calls(),
        _ => return None,
    })
}

pub fn document(command: &str, reads_only: bool) -> Result<Value, String> {
    let calls = calls(command).ok_or_else(|| {
        format!("{command:?} is not one of: emr terminate, s3 put, eks teardown, ec2 launch, ec2 teardown")
    })?;
    let statement = |name: &str, writes: bool| {
        let calls = calls.iter().chain(crate::aws::identity::CALLS).filter(|api| api.writes == writes);
        let actions: BTreeSet<_> = calls.flat_map(|api| api.actions()).collect();
        json!({"Sid": name, "Effect": "Allow", "Action": actions, "Resource": "*"})
    };
    let mut statements = vec![statement("SettleReads", false)];
    statements.extend((!reads_only).then(|| statement("SettleWrites", true)));
    Ok(json!({"Version": "2012-10-17", "Statement": statements}))
}

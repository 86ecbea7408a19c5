//! Writes down each call and endpoint. `tests/e2e/test_botocore_models.py` checks them against botocore's models.

use std::collections::BTreeSet;

use serde_json::json;

use super::calls::call_everything;
use super::fields::CALLED;
use super::serverless;
use super::stub::Stub;
use crate::aws::query::{self, Service};
use crate::commands::emr_serverless;
use crate::generated::assert_current;
use crate::select::KNOWN_REGIONS;

/// With botocore's name for each.
static SERVICES: &[(&str, &Service)] = &[
    ("autoscaling", &query::AUTO_SCALING),
    ("cloudformation", &query::CLOUDFORMATION),
    ("cloudwatch", &query::CLOUDWATCH),
    ("ec2", &query::EC2),
    ("elb", &query::ELB),
    ("elbv2", &query::ELB_V2),
    ("emr-serverless", &query::EMR_SERVERLESS),
    ("iam", &query::IAM),
    ("lambda", &query::LAMBDA),
    ("logs", &query::LOGS),
    ("route53", &query::ROUTE_53),
    ("ssm", &query::SSM),
];

#[tokio::test]
async fn the_generated_list_of_calls_is_current() {
    let stub = Stub::default();
    stub.reply_with(500, "");
    call_everything(&stub.session()).await;
    let (sent, called) = (stub.take_sent(), CALLED.take());
    assert_eq!(sent.len(), called.len());
    let mut entries = BTreeSet::new();
    for (mut sent, (service, action, reply)) in sent.into_iter().zip(called) {
        let (name, _) = SERVICES.iter().find(|(_, known)| known.id == service.id).unwrap();
        sent.body.as_object_mut().unwrap().retain(|name, _| name != "Action" && name != "Version");
        let mut entry = json!({
            "service": name, "action": action, "version": service.version, "signing_name": service.prefix,
            "parameters": sent.body, "reply": reply,
        });
        if matches!(service.protocol, query::Protocol::RestJson(_)) {
            (entry["method"], entry["url"]) = (json!(sent.method), json!(sent.url));
        }
        entries.insert(entry.to_string());
    }
    assert_current("tests/contract/calls.json", format!("[\n{}\n]\n", Vec::from_iter(entries).join(",\n")));
}

#[tokio::test]
async fn the_generated_list_of_serverless_calls_is_current() {
    let stub = Stub::default();
    stub.reply_with(500, "");
    serverless::call_everything(&stub.session()).await;
    let (sent, called) = (stub.take_sent(), CALLED.take());
    assert_eq!(sent.len(), called.len());
    let entries = sent.into_iter().zip(called).map(|(sent, (_, action, reply))| {
        json!({"action": action, "method": sent.method, "url": sent.url, "scope": sent.scope, "reply": reply})
            .to_string()
    });
    let calls = Vec::from_iter(BTreeSet::from_iter(entries)).join(",\n");
    let (id, regions) = (query::EMR_SERVERLESS.id, json!(emr_serverless::REGIONS));
    let document = format!("{{\"service_id\": \"{id}\", \"regions\": {regions}, \"calls\": [\n{calls}\n]}}\n");
    assert_current("tests/contract/emr_serverless.json", document);
}

#[tokio::test]
async fn the_generated_list_of_endpoints_is_current() {
    let mut table = String::from("service\tregion\tplain\tfips\tdual-stack\tfips+dual-stack");
    for (name, service) in SERVICES {
        for region in KNOWN_REGIONS.split(' ') {
            table += &format!("\n{name}\t{region}");
            for (fips, dual_stack) in [(false, false), (true, false), (false, true), (true, true)] {
                let endpoint = query::of_aws(service, region, fips, dual_stack).await;
                table += &endpoint.map_or("\t-".into(), |found| format!("\t{} {}", found.url, found.signing_region));
            }
        }
    }
    assert_current("tests/contract/endpoints.tsv", table + "\n");
}

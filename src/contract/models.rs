//! Writes down each call and endpoint. `tests/e2e/test_botocore_models.py` checks them against botocore's models.

use std::collections::BTreeSet;

use serde_json::json;

use super::calls::call_everything;
use super::fields::CALLED;
use super::serverless;
use super::stub::Stub;
use crate::aws::protocols::{self, Service};
use crate::commands::{self, emr_serverless};
use crate::generated::assert_current;
use crate::select::KNOWN_REGIONS;

/// With botocore's name for each.
static SERVICES: &[(&str, &Service)] = &[
    ("autoscaling", &protocols::AUTO_SCALING),
    ("cloudformation", &protocols::CLOUDFORMATION),
    ("cloudwatch", &protocols::CLOUDWATCH),
    ("ec2", &protocols::EC2),
    ("elb", &protocols::ELB),
    ("elbv2", &protocols::ELB_V2),
    ("emr-serverless", &protocols::EMR_SERVERLESS),
    ("iam", &protocols::IAM),
    ("lambda", &protocols::LAMBDA),
    ("logs", &protocols::LOGS),
    ("route53", &protocols::ROUTE_53),
    ("ssm", &protocols::SSM),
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
        if matches!(service.protocol, protocols::Protocol::RestJson(_)) {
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
    let (id, regions) = (protocols::EMR_SERVERLESS.id, json!(emr_serverless::REGIONS));
    let document = format!("{{\"service_id\": \"{id}\", \"regions\": {regions}, \"calls\": [\n{calls}\n]}}\n");
    assert_current("tests/contract/emr_serverless.json", document);
}

#[tokio::test]
async fn each_call_that_a_command_declares_for_this_client_is_checked_against_its_model() {
    let stub = Stub::default();
    stub.reply_with(500, "");
    call_everything(&stub.session()).await;
    serverless::call_everything(&stub.session()).await;
    let called = CALLED.take();
    let route_53_test = std::fs::read_to_string("tests/e2e/test_route53_model.py").unwrap();
    let is_called = |prefix: &str, name: &str| {
        called.iter().any(|(service, action, _)| service.prefix == prefix && *action == name)
    };
    for about in commands::ALL {
        let of_flags = about.flag_calls.iter().flat_map(|(_, calls)| calls());
        let declared = [(about.calls)(), (about.optional_calls)(), about.selector_calls.to_vec(), of_flags.collect()];
        for api in declared.concat() {
            let is_checked = match (api.service, api.name) {
                // These have clients of their own.
                ("eks" | "elasticmapreduce" | "kubernetes" | "s3" | "sts", _) => true,
                ("route53", name) => route_53_test.contains(&format!("\"{name}\"")),
                ("cloudwatch", name) => is_called(protocols::CLOUDWATCH.prefix, name),
                ("ec2", "RevokeSecurityGroupIngress/Egress") => {
                    is_called("ec2", "RevokeSecurityGroupIngress") && is_called("ec2", "RevokeSecurityGroupEgress")
                }
                (service, name) => is_called(service, name),
            };
            assert!(is_checked, "no contract test makes {}:{} of {}", api.service, api.name, about.name);
        }
    }
}

#[tokio::test]
async fn the_generated_list_of_endpoints_is_current() {
    let mut table = String::from("service\tregion\tplain\tfips\tdual-stack\tfips+dual-stack");
    for (name, service) in SERVICES {
        for region in KNOWN_REGIONS.split(' ') {
            table += &format!("\n{name}\t{region}");
            for (fips, dual_stack) in [(false, false), (true, false), (false, true), (true, true)] {
                let endpoint = protocols::of_aws(service, region, fips, dual_stack).await;
                table += &endpoint.map_or("\t-".into(), |found| format!("\t{} {}", found.url, found.signing_region));
            }
        }
    }
    assert_current("tests/contract/endpoints.tsv", table + "\n");
}

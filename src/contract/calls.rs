//! Makes every call of the client in `aws::protocols`, in each of its forms.

use std::time::Duration;

use crate::aws::Session;
use crate::aws::identity::Account;
use crate::aws::protocols::{CLOUDWATCH, Client};
use crate::commands::ec2::api::{FleetRequest, Fleets, NewTemplate};
use crate::commands::ec2::readiness::Probes;
use crate::commands::ec2::{Allow, AwsProbes, Ec2Fleets, Market, Spec};
use crate::commands::eks::{network, rules};
use crate::commands::emr::{self, api::Window};
use crate::engine::Permit;
use crate::model::{Tags, VpcIds, Within};
use crate::resources::stack_contents::{HOLDERS, IMPORTERS, RESOURCES};
use crate::resources::{
    Connect, Facts, Query, Resource, ResourceType, Rule, function, group_association, stack, transit_attachment,
    vpc_peering, vpn_gateway,
};

/// Text that a form must escape.
const AWKWARD: &str = " a&b=c+d%e/é*~ ";

fn two(prefix: &str) -> Vec<String> {
    vec![format!("{prefix}-1"), format!("{prefix}-2")]
}

/// The types that are not on the SDK.
pub fn types() -> impl Iterator<Item = &'static ResourceType> {
    let of_network = network::types().filter(|of| rules::types().all(|known| known.kind != of.kind));
    let only_read = [
        &vpc_peering::TYPE,
        &transit_attachment::TYPE,
        &vpn_gateway::TYPE,
        &RESOURCES,
        &IMPORTERS,
        &HOLDERS,
        &stack::DELETED,
        &group_association::TYPE,
    ];
    rules::types().filter(|of| !of.kind.0.starts_with("eks:")).chain(of_network).chain([&stack::TYPE]).chain(only_read)
}

/// The searches that settle makes for a type.
pub fn queries(of: &ResourceType) -> Vec<Query> {
    let vpcs = || Within::Vpcs(VpcIds::new(two("vpc")).unwrap());
    let anywhere = || Query::Tagged(two("key"), Within::WholeRegion);
    let within = || Query::Tagged(two("key"), vpcs());
    let (ids, launch) = (|| Query::Ids(two("id")), || Query::TagIs("settle:launch", "job".into()));
    let in_vpcs = || Query::In(vpcs());
    match of.kind.0 {
        "ec2:instance" => vec![anywhere(), within(), ids(), launch(), Query::All],
        "ec2:security-group" => vec![anywhere(), within(), ids(), launch(), in_vpcs()],
        "ec2:security-group-rule" => vec![in_vpcs()],
        "ec2:network-interface" => vec![in_vpcs(), ids(), Query::UsingGroups(two("sg"))],
        "ec2:launch-template" => {
            vec![anywhere(), launch(), Query::Named("settle-launch-job".into()), Query::Ids(vec!["lt-1".into()])]
        }
        "ec2:volume" => vec![anywhere(), ids()],
        "logs:log-group" => vec![Query::Named("/aws/eks/shop/cluster".into())],
        "cloudformation:stack" => vec![Query::All, Query::Ids(vec!["arn".into()])],
        name if name.starts_with("cloudformation:") => vec![Query::Named("name".into())],
        name if name.starts_with("ec2:") => vec![in_vpcs(), ids()],
        _ => vec![Query::All],
    }
}

pub fn sample(of: &ResourceType, number: usize) -> Resource {
    let (egress, ports) = (number == 2, (number == 1).then_some((80, 443)));
    let protocol = if egress { "-1" } else { "tcp" }.into();
    Resource {
        id: format!("arn:aws:service:eu-west-1:123456789012:thing/{number}"),
        rules: vec![Rule {
            holder: "sg-1".into(),
            holder_name: String::new(),
            egress,
            protocol,
            ports,
            names: "sg-2".into(),
        }],
        facts: match of.kind.0 {
            "ec2:address" => Facts::Address { border_group: (number == 2).then(|| "eu-west-1-lz-1".into()) },
            _ => Facts::AutoScalingGroup { subnets: two("subnet") },
        },
        ..Resource::default()
    }
}

async fn call_type(session: &Session, permit: &Permit, of: &'static ResourceType) {
    let (calls, samples) = (session.calls(of), [sample(of, 1), sample(of, 2)]);
    for query in queries(of) {
        drop(calls.list(&query, None).await);
    }
    drop(calls.list(&queries(of)[0], Some("PAGE-TOKEN".into())).await);
    drop(calls.details(samples[..of.details.as_ref().map_or(1, |details| details.per_call.min(2))].into()).await);
    for guard in of.protection.iter().flat_map(|protection| protection.guards) {
        drop(calls.is_protected(&samples[0], guard).await);
        drop(calls.unprotect(permit, &samples[0], guard).await);
    }
    drop(calls.take_out(permit, &samples[0], "role").await);
    drop(calls.tag(permit, &two("id"), "settle:key", AWKWARD).await);
    for batch in samples.chunks(of.per_delete) {
        drop(calls.delete(permit, batch).await);
    }
}

async fn call_fleets(fleets: &dyn Fleets, permit: &Permit) {
    let tags: Tags = [("Name".into(), AWKWARD.into()), ("empty".into(), String::new())].into();
    let rules = [("10.0.0.0/8", 22), ("::/0", 80)].map(|(cidr, from)| Allow { from, to: 80, cidr: cidr.into() });
    drop(fleets.subnets(&two("subnet").into_iter().collect()).await);
    drop(fleets.root_device("ami-1").await);
    drop(fleets.create_group(permit, "settle-launch-job", "vpc-1", &tags).await);
    drop(fleets.authorize(permit, "sg-1", &rules.into()).await);
    let instance_types = ["m5.large".into(), "c5.large".into()].into();
    let plain = Spec { image: "ami-1".into(), instance_types, metadata_hop_limit: 2, ..Spec::default() };
    let full = Spec {
        instance_profile: Some("builder".into()),
        key_name: Some("key".into()),
        user_data: Some("ZWNobys/Pw==".into()),
        security_groups: two("sg").into_iter().collect(),
        tags: tags.clone(),
        max_price: Some("0.05".into()),
        disk_gib: Some(50),
        ..plain.clone()
    };
    let by_arn = Some("arn:aws:iam::123456789012:instance-profile/builder".into());
    let public = Spec { instance_profile: by_arn, public_ip: Some(true), ..full.clone() };
    let private = Spec { public_ip: Some(false), user_data: Some(String::new()), ..plain.clone() };
    for spec in [&plain, &full, &public, &private] {
        let (temporary_group, root_device) = spec.disk_gib.map(|_| ("sg-3", "/dev/xvda")).unzip();
        let new = NewTemplate { name: "settle-launch-job", spec, tags: &tags, temporary_group, root_device };
        drop(fleets.create_template(permit, &new).await);
    }
    for (spec, market) in [(&plain, Market::Spot), (&full, Market::Spot), (&full, Market::OnDemand)] {
        let (subnets, token) = (&two("subnet"), "settle-lt-1-0");
        let request = FleetRequest { launch: "job", spec, template: "lt-1", subnets, token, market, count: 3 };
        drop(fleets.create_fleet(permit, &request).await);
    }
}

pub async fn call_everything(session: &Session) {
    let permit = &Permit::for_test(crate::engine::Action::Create);
    drop(session.enabled_regions().await);
    for of in types() {
        call_type(session, permit, of).await;
    }
    for token in [None, Some("PAGE-TOKEN".into())] {
        drop(session.calls(&function::TYPE).list(&Query::All, token).await);
    }
    call_fleets(&Ec2Fleets::new(session), permit).await;
    let (start, end) = ("2030-01-31T11:00:00Z".parse().unwrap(), "2030-01-31T12:00:00Z".parse().unwrap());
    let window = Window { start, end, period: Duration::from_secs(60) };
    for token in [None, Some("PAGE-TOKEN".into())] {
        drop(AwsProbes::new(session).healthy(&two("i"), token.clone()).await);
        drop(AwsProbes::new(session).online(&two("i"), token.clone()).await);
        drop(emr::samples(&Client::new(session, &CLOUDWATCH), &two("j"), window, token).await);
    }
}

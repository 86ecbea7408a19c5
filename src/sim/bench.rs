//! Benchmarks on simulated time, which `make bench-teardown` prints.

use std::time::Duration;

use fastrand::Rng;
use tokio::time::Instant;

use super::account::Account;
use super::cluster_scene::Scene;
use super::fleets::{Exchange, Supply};
use super::network::{Network, seconds};
use super::vpc_scene::Shape;
use super::{bill, ec2, eks, on_paused_time};
use crate::commands::ec2::Spec;
use crate::commands::eks::Options;
use crate::engine::Mode;
use crate::resources::{auto_scaling_group, capability, fargate_profile, load_balancer, nodegroup, target_group};

async fn calm_account(seed: u64) -> std::rc::Rc<Account> {
    let network = Network::new(Rng::with_seed(seed)).await;
    network.calm().await;
    let account = Account::new(&network);
    account.full_pages.set(true);
    account
}

/// Tears down a cluster among `crowd` foreign resources. Returns the time taken, the longest chain and the requests.
async fn teardown(seed: u64, crowd: usize) -> (Duration, Duration, u64) {
    let account = calm_account(seed).await;
    let between = |least, most: u64| seconds(least + account.network.up_to(most - least));
    let (control_plane, capability, lingers) = (between(120, 600), between(10, 60), between(0, 20));
    let mut scene = Scene::bare(&account, control_plane);
    scene.child(capability::KIND, capability, Vec::new());
    let groups: Vec<_> = (0..6).map(|_| between(60, 400)).collect();
    for &takes in &groups {
        let members = (0..3).map(|_| scene.node(seconds(30), lingers)).collect();
        let scaling = scene.own(auto_scaling_group::KIND, seconds(50), |own| own.members = members);
        scene.child(nodegroup::KIND, takes, vec![scaling]);
    }
    let profiles: Vec<_> = (0..3).map(|_| between(30, 150)).collect();
    profiles.iter().for_each(|&takes| drop(scene.child(fargate_profile::KIND, takes, Vec::new())));
    let nodes: Vec<_> = (0..10).map(|_| between(20, 90)).collect();
    nodes.iter().for_each(|&takes| drop(scene.node(takes, lingers)));
    let front = scene.own(load_balancer::KIND, Duration::ZERO, |_| {});
    scene.own(target_group::KIND, Duration::ZERO, |own| own.used_by = vec![front]);
    scene.add_crowd(crowd);

    let workers = groups.into_iter().max().unwrap().max(profiles.iter().sum());
    let (chain, began) = (capability + workers + nodes.into_iter().max().unwrap() + control_plane, Instant::now());
    let ending = eks::tear_down(&account, &Options::default(), Mode::Apply).await;
    assert!(ending.succeeded() && scene.doomed.iter().all(|own| account.get(own).is_none()));
    (began.elapsed(), chain, ending.report.unwrap().requests)
}

/// This process's peak, the model included. Only Linux reports it.
fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    kibibytes.map_or("unknown".into(), |peak| format!("{} MiB", peak / 1024))
}

#[test]
#[ignore = "make bench-teardown runs it"]
fn teardown_time_requests_and_memory() {
    println!("\n| Foreign resources | Requests | Time over the longest chain | Peak memory |\n|---|---|---|---|");
    for crowd in [0, 500, 5000] {
        let (took, chain, requests) = on_paused_time(teardown(0, crowd));
        println!("| {crowd} | {requests} | {:.3} | {} |", took.div_duration_f64(chain), peak_memory());
    }
    let ratios =
        (0..200).map(|seed| on_paused_time(teardown(seed, 0))).map(|(took, chain, _)| took.div_duration_f64(chain));
    println!("\nThe worst of 200 clusters took {:.3} times its longest chain.", ratios.fold(0.0, f64::max));
    println!("\n| Also deleted | Time over the longest chain, worst of 200 |\n|---|---|");
    for (what, shape) in [
        ("Stacks, one of which holds the VPC", Shape::VpcInStack),
        ("The VPC", Shape::VpcAlone),
        ("Stacks, and a VPC that is in none", Shape::BothFlags),
    ] {
        println!("| {what} | {:.3} |", bill::worst_time_over_chain(200, shape));
    }
}

#[test]
fn polling_many_instances_costs_requests_by_the_page() {
    let requests = |count| {
        on_paused_time(async {
            let exchange = Exchange::new(&calm_account(0).await, Supply::Ample, 0);
            let spec = Spec { count, subnets: ["subnet-1".into()].into(), ..Spec::default() };
            let ending = ec2::launch(&exchange, "many", &spec, Mode::Apply).await;
            assert!(ending.succeeded());
            ending.report.unwrap().requests
        })
    };
    assert!(requests(500) <= requests(50) + 10);
}

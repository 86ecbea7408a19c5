//! `eks teardown` with `--delete-stacks` and `--delete-vpc` over generated accounts.

use std::rc::Rc;

use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::account::Account;
use super::cluster_scene::{NAME, Scene, VPC};
use super::eks::{is_unvouched, left, request};
use super::estate::{Estate, EstateClient};
use super::excuses;
use super::network::{ACCOUNT, Ending, LAG, Network, REGION, Wire, seconds};
use super::on_paused_time;
use super::vpc_scene::{Shape, Takes, VpcScene};
use crate::commands::Cloud;
use crate::commands::Targets;
use crate::commands::eks::{self, Options, Request, parse_cluster};
use crate::engine::Mode;
use crate::model::{Glob, ResourceId, Status};
use crate::resources::listed::Listed;
use crate::resources::{Connect, cluster, nat_gateway, security_group_rule, stack};
use crate::select::{Regions, Selectors};

async fn tear_down(account: &Rc<Account>, estate: &Rc<Estate>, options: &Options, mode: Mode) -> Ending {
    let cluster = parse_cluster(&format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{NAME}")).unwrap();
    let selectors = Selectors { names: vec![Glob::parse(NAME).unwrap()], max_targets: 5, ..Selectors::default() };
    let has_selectors = !account.taggable.borrow().is_empty();
    let targets =
        if has_selectors { Targets::Matching(selectors, Regions::Own) } else { Targets::Named(vec![cluster]) };
    run(account, estate, &request(targets, options), mode).await
}

pub async fn run(account: &Rc<Account>, estate: &Rc<Estate>, request: &Request, mode: Mode) -> Ending {
    let command = async |run: &_, wire: &Wire| {
        let client = EstateClient::new(account, estate, wire);
        let region = |name: &str| -> Rc<dyn Connect> {
            if name == REGION { Rc::new(client.clone()) } else { Listed::only(cluster::KIND, Vec::new()) }
        };
        eks::teardown(run, &Cloud { account: wire, region: &region }, request).await
    };
    account.network.process(mode, command).await
}

fn has_error(ending: &Ending, code: &str) -> bool {
    ending.targets().iter().any(|row| row.error.as_ref().is_some_and(|error| error.code == code))
}

fn check(scene: &Scene, estate: &Estate, ending: &Ending, must_refuse: bool) {
    let account = &scene.account;
    assert!(!ending.succeeded() || left(scene).is_empty(), "exit 0, and {:?} is left", left(scene));
    assert!(
        !must_refuse || (account.writes.get() == 0 && !ending.succeeded()),
        "a teardown that had to be refused went ahead"
    );
    let has_tenant = estate.tenant.iter().any(|own| account.get(own).is_some());
    let ever_shows = |own: &ResourceId, test: &dyn Fn(&str) -> bool| {
        account.things.borrow().get(own).is_some_and(|life| life.since(ending.began - LAG).any(|it| test(&it.state)))
    };
    let has_stuck_stack = estate.stuck.iter().any(|own| ever_shows(own, &|state| state == "DELETE_FAILED"));
    let is_after_cluster = account.find(ending.began + LAG, |kind, _| kind == cluster::KIND).is_empty();
    for row in ending.targets() {
        let own = row.kind.id(&row.id);
        let is_doomed = scene.doomed.contains(&own);
        match row.status {
            Status::Confirmed => assert!(account.get(&own).is_none(), "false success for {own:?}"),
            Status::Kept => assert!(!is_doomed, "{own:?} is kept for no reason"),
            Status::Planned => assert!(is_doomed, "{own:?} is planned"),
            Status::Failed => {
                let waits_for_stacks =
                    [stack::KIND, security_group_rule::KIND].contains(&own.kind) || estate.parts.contains(&own);
                let is_true = must_refuse || has_tenant || (has_stuck_stack && waits_for_stacks);
                let outlasts_its_tag = is_after_cluster && is_unvouched(scene) && ever_shows(&own, &|_| true);
                let excuse = ("what EKS is removing outlasts the cluster and its last tagged group", outlasts_its_tag);
                excuses::check("no false failure", &own.id, is_true, &[excuse]);
            }
            Status::Unconfirmed => assert!(!ending.had_time, "{own:?} was given up on"),
        }
    }
}

pub async fn simulate(rng: Rng) {
    use Shape::*;

    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let shape = network.pick(&[VpcInStack, VpcInStack, VpcAlone, BothFlags, BothFlags, StacksAlone]);
    network.trace(|| format!("{shape:?}"));
    let brief = || seconds(1 + network.up_to(20));
    let takes = Takes {
        workers: brief(),
        control_plane: seconds(10) + brief(),
        importers: [brief(), brief()],
        cluster_stack: brief(),
        nat_gateway: brief(),
        endpoint: brief(),
    };
    let mut built = VpcScene::new(&account, shape, &takes);
    built.scene.node(brief(), seconds(0));
    let mut options = Options { disable_protection: network.chance(0.7), ..shape.options() };
    account.may_unprotect.set(options.disable_protection);
    let mut must_refuse = false;
    if options.delete_stacks && network.chance(0.5) {
        built.add_older_stack();
    }
    if network.chance(0.3) {
        built.protect_a_stack();
        must_refuse = options.delete_stacks && !options.disable_protection;
    }
    if network.chance(0.1) {
        built.add_foreign_importer();
        must_refuse |= options.delete_stacks;
    }
    if shape == VpcInStack && network.chance(0.1) {
        (options.delete_vpc, must_refuse) = (Some(VPC.into()), true);
    }
    if shape != StacksAlone && network.chance(0.4) {
        built.add_tenant();
    }
    if options.delete_stacks && network.chance(0.1) {
        built.add_role_user();
        must_refuse = true;
    }
    if shape != StacksAlone && network.chance(0.3) {
        built.add_leak();
    }
    if shape == VpcInStack && network.chance(0.3) {
        built.add_own_transit_attachment();
    }
    if shape == VpcInStack && network.chance(0.3) {
        built.add_namesake();
    }
    if shape == VpcAlone && network.chance(0.3) {
        built.lend_address();
    }
    if options.delete_stacks && options.delete_vpc.is_none() && network.chance(0.4) {
        built.add_stack_group();
    }
    if options.delete_stacks && network.chance(0.2) {
        let stacks = Vec::from_iter(built.scene.doomed.iter().filter(|own| own.kind == stack::KIND));
        built.estate.stuck = Some(network.pick(&stacks).clone());
    }
    let (scene, estate) = (built.scene, Rc::new(built.estate));
    for _ in 0..3 {
        let ending = tear_down(&account, &estate, &options, network.mode()).await;
        check(&scene, &estate, &ending, must_refuse);
        if ending.succeeded() {
            return;
        }
    }
    network.calm().await;
    sleep(seconds(120)).await;
    if estate.stuck.is_some() && estate.tenant.is_empty() && !must_refuse {
        let ending = tear_down(&account, &estate, &options, Mode::Apply).await;
        check(&scene, &estate, &ending, false);
        assert_eq!(ending.exit(), Some(1), "DELETE_FAILED was not reported");
    }
    estate.stuck_until.set(Some(Instant::now()));
    if !estate.tenant.is_empty() && !must_refuse {
        let ending = tear_down(&account, &estate, &options, Mode::Apply).await;
        check(&scene, &estate, &ending, false);
        assert!(has_error(&ending, "VpcInUse"), "{:?} was not reported", estate.tenant);
        estate.tenant.iter().for_each(|own| account.set(own, Instant::now(), None));
    }
    let last = tear_down(&account, &estate, &options, Mode::Apply).await;
    check(&scene, &estate, &last, must_refuse);
    assert!(must_refuse || last.succeeded(), "the rerun left {:?}", left(&scene));
}

/// The time that a teardown takes with no faults, over that of its longest chain of deletions.
async fn time_over_chain(seed: u64, shape: Shape) -> f64 {
    let network = Network::new(Rng::with_seed(seed)).await;
    network.calm().await;
    let account = Account::new(&network);
    account.full_pages.set(true);
    let between = |least: u64, most: u64| seconds(least + network.up_to(most - least));
    let takes = Takes {
        workers: between(60, 400),
        control_plane: between(120, 600),
        importers: [between(30, 180), between(30, 180)],
        cluster_stack: between(30, 180),
        nat_gateway: seconds(60),
        endpoint: seconds(0),
    };
    let stacks = takes.importers[0].max(takes.importers[1]) + takes.cluster_stack;
    let after_cluster = match shape {
        Shape::VpcInStack | Shape::StacksAlone => stacks,
        Shape::VpcAlone => takes.nat_gateway,
        // A stack that fails to go may still need the network, so that waits for it.
        Shape::BothFlags => stacks + takes.nat_gateway,
    };
    let VpcScene { scene, estate, .. } = VpcScene::new(&account, shape, &takes);
    let began = Instant::now();
    let ending = tear_down(&account, &Rc::new(estate), &shape.options(), Mode::Apply).await;
    assert!(ending.succeeded() && left(&scene).is_empty(), "{:?} is left", left(&scene));
    began.elapsed().div_duration_f64(takes.workers + takes.control_plane + after_cluster)
}

pub fn worst_time_over_chain(seeds: u64, shape: Shape) -> f64 {
    (0..seeds).map(|seed| on_paused_time(time_over_chain(seed, shape))).fold(0.0, f64::max)
}

#[test]
fn a_cluster_with_stacks_and_a_network_takes_little_more_than_its_longest_chain() {
    for shape in [Shape::VpcInStack, Shape::VpcAlone, Shape::BothFlags] {
        let worst = worst_time_over_chain(5, shape);
        assert!(worst <= 1.1, "{shape:?} took {worst:.3} times its longest chain");
    }
}

#[tokio::test(start_paused = true)]
async fn what_has_gone_meanwhile_is_not_reported_as_blocked_by_a_stack() {
    let account = Account::new(&Network::calm_one().await);
    let brief = seconds(20);
    let takes = Takes {
        workers: brief,
        control_plane: brief,
        importers: [brief; 2],
        cluster_stack: brief,
        nat_gateway: brief,
        endpoint: brief,
    };
    let VpcScene { scene, mut estate, .. } = VpcScene::new(&account, Shape::BothFlags, &takes);
    let of_kind = |kind| scene.doomed.iter().find(|own| own.kind == kind).unwrap().clone();
    estate.stuck = Some(of_kind(stack::KIND));
    let gateway = of_kind(nat_gateway::KIND);
    account.set(&gateway, Instant::now() + brief, None);
    let ending = tear_down(&account, &Rc::new(estate), &Shape::BothFlags.options(), Mode::Apply).await;
    let status = |id: &str| ending.targets().iter().find(|row| *row.id == *id).unwrap().status;
    assert_eq!((status(&gateway.id), status(VPC)), (Status::Confirmed, Status::Failed));
}

//! Teardowns in two regions whose resources have the same ids, under consent that comes late.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;
use tokio::time::Instant;

use super::account::{Account, Client};
use super::cluster_scene::{NAME, Scene};
use super::fleets::{Exchange, Supply};
use super::network::{Ending, Network, REGION, SECOND_REGION, Wire, seconds};
use super::{consent, ec2, eks};
use crate::commands::Targets;
use crate::commands::ec2::Spec;
use crate::commands::eks::Options;
use crate::commands::{self, Cloud};
use crate::engine::Mode;
use crate::model::{Glob, Status, TargetReport};
use crate::resources::{Connect, Resource, cluster, instance, load_balancer, log_group, volume};
use crate::select::{Regions, Selectors};

type TwoRegions = [(&'static str, Rc<Account>); 2];

fn two_regions(network: &Rc<Network>) -> TwoRegions {
    [REGION, SECOND_REGION].map(|region| (region, Account::new(network)))
}

/// From now on the model takes no write outside `plan`.
fn bind(regions: &TwoRegions, plan: &[TargetReport]) {
    for (region, account) in regions {
        let rows = plan.iter().filter(|row| row.region == *region);
        account.agreed.replace(Some(rows.map(|row| (row.kind.id(&row.id), row.status)).collect()));
    }
}

/// Exit 0 means that all that was planned is gone or said to be kept, and a confirmed row that its resource is gone.
fn check(regions: &TwoRegions, ending: &Ending) {
    for (region, account) in regions {
        let rows = || ending.targets().iter().filter(|row| row.region == *region);
        for row in rows().filter(|row| row.status == Status::Confirmed && row.kind != log_group::KIND) {
            assert!(account.get(&row.kind.id(&row.id)).is_none(), "false success for {} in {region}", row.id);
        }
        for (own, _) in account.agreed.borrow().iter().flatten().filter(|(_, status)| **status == Status::Planned) {
            let is_kept = rows().any(|row| (row.kind, &row.id, row.status) == (own.kind, &own.id, Status::Kept));
            assert!(
                !ending.succeeded() || is_kept || account.get(own).is_none(),
                "exit 0, and {own:?} is left in {region}"
            );
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Nothing,
    NewVolume,
    NewBalancer,
    NewNode,
    /// An instance that has run for long gets the cluster's mark.
    AdoptedNode,
    TaggedToKeep,
    ClusterReplaced,
}

pub async fn simulate_eks(rng: Rng) {
    use Change::*;

    let network = Network::new(rng).await;
    let (regions, options) = (two_regions(&network), Options { delete_volumes: true, ..Options::default() });
    let scene = Rc::new(RefCell::new(Scene::bare(&regions[0].1, seconds(10))));
    scene.borrow_mut().node(seconds(5), seconds(0));
    Scene::bare(&regions[1].1, seconds(20)).own(volume::KIND, seconds(0), |_| {});
    let (names, excluded_tags) = (vec![Glob::parse("sho*").unwrap()], vec![("keep".into(), None)]);
    let selectors = Selectors { names, excluded_tags, max_targets: 5, ..Selectors::default() };
    let request = eks::request(Targets::Matching(selectors, Regions::AllBut(Vec::new())), &options);
    let change = network.pick(&[Nothing, NewVolume, NewBalancer, NewNode, AdoptedNode, TaggedToKeep, ClusterReplaced]);
    network.trace(|| format!("{change:?}"));
    bind(&regions, &[]);
    let (bound, changing, was_whole) = (regions.clone(), scene.clone(), Rc::new(Cell::new(false)));
    let is_whole = was_whole.clone();
    let meanwhile = move |plan: &[TargetReport]| {
        bind(&bound, plan);
        is_whole.set(plan.iter().filter(|row| row.kind == cluster::KIND && row.status == Status::Planned).count() == 2);
        let (mut scene, account, cluster) = (changing.borrow_mut(), &bound[0].1, cluster::KIND.id(NAME));
        let now = Some(account.network.stamp(0));
        match change {
            Nothing => {}
            NewVolume => drop(scene.own(volume::KIND, seconds(0), |new| new.created = now)),
            NewBalancer => drop(scene.own(load_balancer::KIND, seconds(0), |new| new.created = now)),
            NewNode => drop(
                account
                    .replacements
                    .borrow_mut()
                    .insert(scene.own(instance::KIND, seconds(5), |new| new.created = now)),
            ),
            AdoptedNode => drop(scene.own(instance::KIND, seconds(5), |_| {})),
            TaggedToKeep => account
                .change(&cluster, Instant::now(), |cluster| drop(cluster.tags.insert("Keep".into(), String::new()))),
            ClusterReplaced => account.change(&cluster, Instant::now(), |cluster| cluster.created = now),
        }
    };
    let Some(ending) = consent::give(&network, async |mode| eks::run(&regions, &request, mode).await, meanwhile).await
    else {
        return;
    };
    check(&regions, &ending);
    let goes_ahead = matches!(change, Nothing | NewNode);
    assert!(goes_ahead || regions[0].1.writes.get() == 0, "there was a write after {change:?}");
    if was_whole.get() && ending.had_time && ending.report.is_some() {
        let must_succeed = (goes_ahead || change == TaggedToKeep) && !ending.has_interrupted_plan;
        assert_eq!(ending.succeeded(), must_succeed, "the exit code is wrong after {change:?}");
        assert!(!goes_ahead || eks::left(&scene.borrow()).is_empty(), "a replaced node is left");
        assert!(regions[1].1.get(&cluster::KIND.id(NAME)).is_none(), "one region held up the other");
    }
}

pub async fn simulate_expired(rng: Rng) {
    let network = Network::new(rng).await;
    let (regions, roughness) = (two_regions(&network), network.roughness.replace(0.0));
    for (_, account) in &regions {
        let spec = Spec { count: 2, subnets: ["subnet-1".into()].into(), ttl_seconds: Some(1), ..Spec::default() };
        let exchange = Exchange::new(account, Supply::Ample, 0);
        ec2::launch(&exchange, ec2::NAME, &spec, Mode::Apply).await;
        // This one expires while consent is being given.
        ec2::launch(&exchange, "later", &Spec { ttl_seconds: Some(1000), ..spec }, Mode::Apply).await;
    }
    tokio::time::sleep(seconds(60)).await;
    network.roughness.set(roughness);
    bind(&regions, &[]);
    let (bound, is_joined) = (regions.clone(), network.chance(0.5));
    let meanwhile = move |plan: &[TargetReport]| {
        bind(&bound, plan);
        let account = &bound[0].1;
        let sibling = account.get(&ec2::tagged(account, ec2::NAME)[0]).unwrap();
        let added = is_joined.then(|| account.hold(instance::KIND, Resource { id: "i-added".into(), ..sibling }));
        account.fair_game.borrow_mut().extend(added);
    };
    let run_once = async |mode| {
        let command = async |run: &_, wire: &Wire| {
            let region = |name: &str| Rc::new(Client::in_region(&regions, name, wire)) as Rc<dyn Connect>;
            commands::ec2::teardown_expired(
                run,
                &Cloud { account: wire, region: &region },
                &Regions::AllBut(Vec::new()),
                None,
            )
            .await
        };
        network.process(mode, command).await
    };
    let Some(ending) = consent::give(&network, run_once, meanwhile).await else { return };
    check(&regions, &ending);
    let was_planned = regions[0].1.agreed.borrow().iter().flatten().any(|(_, status)| *status == Status::Planned);
    assert!(!(is_joined && was_planned && ending.succeeded()), "exit 0, and an instance of the launch is left");
}

//! `eks teardown` over generated accounts.

use std::rc::Rc;

use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::account::{Account, Client};
use super::cluster_scene::{NAME, Scene};
use super::excuses;
use super::network::{ACCOUNT, Ending, LAG, Network, REGION, Wire, seconds};
use crate::commands::Cloud;
use crate::commands::Targets;
use crate::commands::eks::{self, Options, Request, parse_cluster, rules, teardown_tag};
use crate::engine::Mode;
use crate::model::{Kind, ResourceId, Status};
use crate::resources::{
    Connect, Resource, Rule, auto_scaling_group, classic_load_balancer, cluster, instance, launch_template,
    load_balancer, log_group, oidc_provider, security_group, security_group_rule,
};

pub async fn tear_down(account: &Rc<Account>, options: &Options, mode: Mode) -> Ending {
    let cluster = parse_cluster(&format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{NAME}")).unwrap();
    let request = request(Targets::Named(vec![cluster]), options);
    run(&[(REGION, account.clone())], &request, mode).await
}

pub fn request(targets: Targets, options: &Options) -> Request {
    Request { targets, options: options.clone(), terraform: None, rerun_flags: Vec::new() }
}

pub async fn run(regions: &[(&str, Rc<Account>)], request: &Request, mode: Mode) -> Ending {
    let command = async |run: &_, wire: &Wire| {
        let region = |name: &str| Rc::new(Client::in_region(regions, name, wire)) as Rc<dyn Connect>;
        eks::teardown(run, &Cloud { account: wire, region: &region }, request).await
    };
    regions[0].1.network.process(mode, command).await
}

/// A real run, with somebody else at work in the account for no longer than it lasts.
async fn tear_down_beside(account: &Rc<Account>, options: &Options, other: impl Future<Output = ()>) -> Ending {
    let other = async {
        other.await;
        std::future::pending().await
    };
    tokio::select! {
        biased;
        never = other => never,
        ending = tear_down(account, options, Mode::Apply) => ending,
    }
}

pub fn left(scene: &Scene) -> Vec<&ResourceId> {
    scene.doomed.iter().filter(|own| scene.account.get(own).is_some()).collect()
}

/// `--keep` spares a kind's resources, their groups and target groups, and the rules that name those groups.
fn spare(scene: &mut Scene, kind: Kind) {
    let mut spared: Vec<_> = scene.doomed.iter().filter(|own| own.kind == kind).cloned().collect();
    let used: Vec<_> = spared.iter().flat_map(|own| scene.account.get(own).unwrap().uses).collect();
    let is_tied = |own: &&ResourceId| {
        let thing = scene.account.get(own).unwrap();
        let names_used =
            |rule: &Rule| own.kind != security_group::KIND && used.contains(&security_group::KIND.id(&rule.names));
        thing.used_by.iter().any(|user| spared.contains(user)) || thing.rules.iter().any(names_used)
    };
    let tied: Vec<_> = scene.doomed.iter().filter(is_tied).cloned().collect();
    spared.extend(tied);
    scene.doomed.retain(|own| !spared.contains(own) && !used.contains(own));
    scene.account.fair_game.borrow_mut().retain(|own| !spared.contains(own));
    scene.spared = used;
}

/// Whether a rerun has neither the cluster nor a `settle:teardown` tag to go by.
pub fn is_unvouched(scene: &Scene) -> bool {
    scene
        .account
        .find(Instant::now(), |kind, thing| kind == cluster::KIND || thing.tag(teardown_tag::KEY).is_some())
        .is_empty()
}

pub fn check(scene: &Scene, ending: &Ending, must_refuse: bool) {
    let account = &scene.account;
    assert!(!ending.succeeded() || left(scene).is_empty(), "exit 0, and {:?} is left", left(scene));
    assert!(scene.spared.iter().all(|own| account.get(own).is_some()), "something that a kept kind needs is gone");
    assert!(
        !must_refuse || (account.writes.get() == 0 && !ending.succeeded()),
        "a teardown that had to be refused went ahead"
    );
    for target in ending.targets().iter().filter(|target| !target.kind.0.starts_with("k8s:")) {
        let own = target.kind.id(&target.id);
        let may_come_back = target.kind == log_group::KIND && !ending.succeeded();
        match target.status {
            Status::Confirmed => assert!(account.get(&own).is_none() || may_come_back, "false success for {own:?}"),
            Status::Kept => {
                let is_rule = target.kind == security_group_rule::KIND;
                let has_reason = !scene.doomed.contains(&own) || scene.has_squatter;
                let ended_on_stale_read = is_rule && ending.met_stale_read && !ending.ran_to_its_end();
                let excuse = ("the run ended on a stale read of a rule's group in use", ended_on_stale_read);
                excuses::check("nothing is kept without a reason", &own.id, has_reason, &[excuse]);
            }
            Status::Planned => assert!(scene.doomed.contains(&own) || is_unvouched(scene), "{own:?} is planned"),
            Status::Failed => {
                let is_leftover = target.error.as_ref().unwrap().code == "UnvouchedLeftover" && is_unvouched(scene);
                assert!(
                    must_refuse || is_leftover || (scene.has_squatter && target.kind == security_group::KIND),
                    "false failure for {own:?}"
                );
            }
            Status::Unconfirmed => assert!(!ending.had_time, "{own:?} was given up on"),
        }
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let mut options = Options {
        delete_volumes: network.chance(0.5),
        delete_logs: network.chance(0.5),
        disable_protection: network.chance(0.5),
        kubernetes: network.chance(0.5).then_some(seconds(10)),
        ..Options::default()
    };
    let mut scene = Scene::generate(&account, &options);
    account.may_unprotect.set(options.disable_protection);
    match network.up_to(19) {
        0 => account.denied_search.set(Some(network.pick(&Vec::from_iter(rules::types())).kind)),
        1 | 2 if !scene.is_protected => {
            options.keep.push(network.pick(&[classic_load_balancer::KIND, load_balancer::KIND]));
            spare(&mut scene, options.keep[0]);
        }
        4 if !scene.is_protected && !scene.has_squatter => return with_the_cluster_kept(&scene, options).await,
        3 if !scene.is_protected => return with_a_successor(&scene, &options).await,
        5 if !scene.is_protected => return with_a_stranger_letting_go(&scene, &options).await,
        7 if !scene.is_protected => return with_a_mark_removed_in_an_outage(&mut scene, &options).await,
        6 if !scene.is_protected => return with_the_nodes_kept_unseen(&scene, options).await,
        8 => return with_a_warm_pool_kept(&mut Scene::bare(&Account::new(&network), seconds(10)), options).await,
        _ => {}
    }
    let must_refuse = account.denied_search.get().is_some() || (scene.is_protected && !options.disable_protection);
    for _ in 0..3 {
        let ending = tear_down(&account, &options, network.mode()).await;
        check(&scene, &ending, must_refuse);
        if ending.succeeded() {
            return;
        }
    }
    network.calm().await;
    // What EKS has begun to remove may outlast the cluster for a moment, with no `settle:teardown` tag left to vouch for it.
    sleep(seconds(120)).await;
    let last = tear_down(&account, &options, Mode::Apply).await;
    check(&scene, &last, must_refuse);
    if !must_refuse && !scene.has_squatter {
        assert!(
            left(&scene).iter().all(|own| own.kind == log_group::KIND && last.has_failed()),
            "the rerun left {:?}",
            left(&scene)
        );
    }
}

/// Somebody makes a new cluster of the same name as soon as the old one is gone.
async fn with_a_successor(scene: &Scene, options: &Options) {
    let (account, own) = (&scene.account, cluster::KIND.id(NAME));
    let old = account.get(&own).unwrap();
    let successor = async {
        while account.get(&own).is_some() {
            sleep(LAG / 40).await;
        }
        account.set(
            &own,
            Instant::now(),
            Some(Resource { created: Some(account.network.stamp(0)), uses: Vec::new(), ..old }),
        );
        account.fair_game.borrow_mut().remove(&own);
    };
    let ending = tear_down_beside(account, options, successor).await;
    let has_successor = account.get(&own).is_some();
    // The log group has the cluster's name, so it may be the successor's by now.
    let is_left = |left: &&ResourceId| ![cluster::KIND, log_group::KIND].contains(&left.kind);
    assert!(!ending.succeeded() || !left(scene).iter().any(is_left), "exit 0, and {:?} is left", left(scene));
    if ending.ran_to_its_end() {
        let excuses = [
            ("a new cluster has taken the name", has_successor && ending.has_failed()),
            ("something foreign uses a group", scene.has_squatter && ending.has_failed()),
        ];
        excuses::check("a teardown beside a successor finishes", NAME, ending.succeeded(), &excuses);
    }
}

/// What only the control plane's end would remove must not be waited for.
async fn with_the_cluster_kept(scene: &Scene, options: Options) {
    scene
        .account
        .fair_game
        .borrow_mut()
        .retain(|own| ![cluster::KIND, oidc_provider::KIND, log_group::KIND].contains(&own.kind));
    let ending = tear_down(&scene.account, &Options { keep: vec![cluster::KIND], ..options }, Mode::Apply).await;
    assert!(ending.succeeded() || !ending.had_time || ending.report.is_none(), "the teardown did not finish");
    assert!(scene.account.get(&scene.cluster_group).is_some());
}

/// What a run has seen in a stranger's hands stays, even once the stranger lets go.
async fn with_a_stranger_letting_go(scene: &Scene, options: &Options) {
    let (account, own) = (&scene.account, scene.add_borrowed());
    let stranger = async {
        while account.writes.get() == 0 {
            sleep(LAG / 40).await;
        }
        account.change(&own, Instant::now(), |own| (own.used_by, own.state) = (Vec::new(), "available".into()));
    };
    check(scene, &tear_down_beside(account, options, stranger).await, false);
}

/// Auto Scaling groups are kept and may not be searched, so no node may go along with its node group.
async fn with_the_nodes_kept_unseen(scene: &Scene, options: Options) {
    let account = &scene.account;
    let nodes = account.find(Instant::now(), |kind, _| kind == instance::KIND);
    account.denied_search.set(Some(auto_scaling_group::KIND));
    let ending = tear_down(account, &Options { keep: vec![auto_scaling_group::KIND], ..options }, Mode::Apply).await;
    for node in ending.targets().iter().filter(|target| target.status == Status::Kept) {
        let own = node.kind.id(&node.id);
        assert!(!nodes.contains(&own) || account.get(&own).is_some(), "{own:?} is called kept, and is gone");
    }
}

/// Every call fails for minutes from some moment on, and meanwhile somebody takes the cluster's mark off a template.
async fn with_a_mark_removed_in_an_outage(scene: &mut Scene, options: &Options) {
    let own = scene.own(launch_template::KIND, seconds(0), |_| {});
    let account = &scene.account;
    account.network.calm().await;
    let somebody = async {
        // The first listing is the plan's, the second a round's, and the third the one that the deletion rests on.
        while account.listings.borrow().get(&launch_template::KIND) < Some(&3) {
            account.listed.notified().await;
        }
        account.network.begin_outage(seconds(200));
        sleep(seconds(100)).await;
        account.change(&own, Instant::now(), |own| own.tags.clear());
        account.fair_game.borrow_mut().remove(&own);
    };
    let ending = tear_down_beside(account, options, somebody).await;
    assert!(account.get(&own).is_some_and(|template| template.tags.is_empty()), "the template is gone or still marked");
    scene.doomed.remove(&own);
    check(scene, &ending, false);
    assert_eq!(ending.succeeded(), !scene.has_squatter, "the teardown did not end as it should");
}

/// The instances of a kept group's warm pool stay, though the group does not list them.
async fn with_a_warm_pool_kept(scene: &mut Scene, options: Options) {
    let group = scene.own(auto_scaling_group::KIND, seconds(1), |_| {});
    let warm = scene.own(instance::KIND, seconds(1), |warm| {
        warm.state = "stopped".into();
        warm.tags.insert("aws:autoscaling:groupName".into(), group.id.clone());
    });
    scene.account.fair_game.borrow_mut().retain(|own| ![&group, &warm].contains(&own));
    scene.doomed.retain(|own| ![&group, &warm].contains(&own));
    scene.spared = vec![group, warm];
    let options = Options { keep: vec![auto_scaling_group::KIND], ..options };
    let ending = tear_down(&scene.account, &options, Mode::Apply).await;
    assert!(scene.spared.iter().all(|own| scene.account.get(own).is_some()), "the group or its warm pool is gone");
    assert!(!ending.succeeded() || left(scene).iter().all(|own| own.kind == security_group::KIND), "{:?}", left(scene));
    assert!(!ending.ran_to_its_end() || ending.succeeded(), "the teardown did not finish");
}

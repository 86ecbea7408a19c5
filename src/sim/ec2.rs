//! `ec2 launch` by up to four processes at once, and `ec2 teardown` among other launches.

use std::rc::Rc;

use fastrand::Rng;
use futures::future::join_all;
use tokio::time::{Instant, sleep, sleep_until};

use super::account::{self, Account};
use super::crashes::{self, Rerun};
use super::fleets::{self, Exchange, Supply};
use super::network::{Ending, LAG, Mishap, Network, Step, Wire, seconds};
use crate::commands::Cloud;
use crate::commands::ec2::Order;
use crate::commands::ec2::readiness::Readiness;
use crate::commands::ec2::{self, Allow, Market, Spec, marks};
use crate::engine::Mode;
use crate::model::{ResourceId, Status};
use crate::resources::{Connect, Resource, instance, launch_template, network_interface, security_group};
use crate::select::Regions;

pub const NAME: &str = "build-4";

pub fn spec(network: &Network) -> Spec {
    let rules = network.chance(0.5).then(|| Allow { from: 22, to: 22, cidr: "10.0.0.0/8".into() });
    Spec {
        subnets: ["subnet-1".into()].into(),
        count: 1 + network.up_to(network.pick(&[0, 2, 6])) as u32,
        temporary_group: network.chance(0.6).then(|| rules.into_iter().collect()),
        on_demand_fallback: network.chance(0.4),
        ..Spec::default()
    }
}

pub async fn launch(exchange: &Rc<Exchange>, name: &str, spec: &Spec, mode: Mode) -> Ending {
    let command = async |run: &_, wire: &Wire| {
        let (cloud, fleets) =
            (account::Client(exchange.account.clone(), wire.clone()), fleets::Client(exchange.clone(), wire.clone()));
        let readiness = Readiness { checks: &[], probes: &fleets };
        ec2::launch(run, &Order { cloud: Rc::new(cloud), fleets: &fleets, name, spec, readiness }).await
    };
    exchange.account.network.process(mode, command).await
}

pub async fn tear_down(account: &Rc<Account>, by_expiry: bool, mode: Mode) -> Ending {
    let command = async |run: &_, wire: &Wire| {
        let region = |_: &str| Rc::new(account::Client(account.clone(), wire.clone())) as Rc<dyn Connect>;
        let cloud = Cloud { account: wire, region: &region };
        if by_expiry {
            ec2::teardown_expired(run, &cloud, &Regions::Own, None).await
        } else {
            ec2::teardown(run, region(""), NAME).await
        }
    };
    account.network.process(mode, command).await
}

pub fn tagged(account: &Account, name: &str) -> Vec<ResourceId> {
    account.find(Instant::now(), |_, thing| thing.tag(marks::LAUNCH) == Some(name))
}

fn check_launch(exchange: &Exchange, spec: &Spec, ending: &Ending) {
    let confirmed =
        ending.targets().iter().filter(|target| target.action == "launch" && target.status == Status::Confirmed);
    let things = exchange.account.things.borrow();
    for target in confirmed.clone() {
        let mut states = things[&instance::KIND.id(&target.id)].since(ending.began - LAG);
        assert!(states.any(|thing| thing.state == "running"), "false success for {}", target.id);
    }
    if ending.succeeded() {
        let mut reported: Vec<_> = confirmed.map(|target| instance::KIND.id(&target.id)).collect();
        reported.sort();
        // A run that may not write has only its reads to go by, and with a short deadline all of them may be stale.
        let only_read = ending.mode == Mode::WaitOnly;
        let moments = [Some(Instant::now()), only_read.then(|| ending.began - LAG)];
        let is_exact = moments.into_iter().flatten().any(|at| exchange.live(NAME, at) == reported);
        assert!(is_exact && reported.len() as u32 == spec.count, "exit 0, and not exactly these instances run");
    }
    let cannot_fill = match exchange.supply.get() {
        Supply::Ample | Supply::Scarce => false,
        Supply::SpotEndsAt(_) | Supply::NoSpotFleets { .. } => !spec.on_demand_fallback,
        Supply::Denied => true,
    };
    assert!(!ending.has_failed() || cannot_fill, "false failure");
    assert!(ending.exit() != Some(3) || !ending.had_time || cannot_fill, "the launch was given up on");
    let fell_back = exchange.launched.borrow().iter().any(|(_, market)| *market == Market::OnDemand);
    assert!(!fell_back || spec.on_demand_fallback, "on-demand instances were bought without the flag");
}

pub async fn simulate_launch(rng: Rng) {
    let network = Network::new(rng).await;
    let (account, spec) = (Account::new(&network), spec(&network));
    let too_few = Supply::SpotEndsAt(network.up_to(u64::from(spec.count) - 1) as u32);
    let supply =
        network.pick(&[Supply::Ample, Supply::Ample, Supply::Scarce, Supply::Scarce, too_few, too_few, Supply::Denied]);
    let deaths = network.pick(&[0, 0, 1, 3]);
    let exchange = Exchange::new(&account, supply, deaths);
    network.trace(|| format!("{supply:?} {spec:?}"));
    let run_once = async |mode| {
        sleep_until(network.later(0, network.pick(&[0, 0, 2, 40]))).await;
        let ending = launch(&exchange, NAME, &spec, mode).await;
        check_launch(&exchange, &spec, &ending);
        ending
    };
    let (processes, is_calm) = (network.pick(&[1, 1, 2, 4]), network.roughness.get() == 0.0);
    let first = join_all((0..processes).map(|_| run_once(Mode::Apply))).await;
    if is_calm && processes == 1 {
        assert!(
            supply != Supply::Ample || deaths > 0 || exchange.requests.get() == 1,
            "a clean launch made several requests"
        );
        assert!(
            first[0].succeeded() || tagged(&account, NAME).is_empty(),
            "a launch that cannot be filled left something"
        );
    }
    run_once(network.mode()).await;
    network.calm().await;
    sleep(seconds(60)).await;
    exchange.supply.set(Supply::Ample);
    // Racing launches can overwrite the count of attempts, and then a replayed refusal looks like a new one.
    if supply == Supply::Denied && processes > 1 {
        let ending = launch(&exchange, NAME, &spec, Mode::Apply).await;
        assert!(ending.succeeded() || tagged(&account, NAME).is_empty(), "a replayed refusal left something");
    }
    let last = run_once(Mode::Apply).await;
    assert!(last.succeeded(), "the rerun did not finish");
    let lists_group = last.targets().iter().any(|target| target.kind == security_group::KIND);
    assert_eq!(lists_group, spec.temporary_group.is_some(), "the rerun is wrong about the temporary group");

    let (writes, requests) = (account.writes.get(), exchange.requests.get());
    let other = launch(&exchange, NAME, &Spec { count: spec.count + 1, ..spec.clone() }, Mode::Apply).await;
    assert!(
        other.has_failed() && (writes, requests) == (account.writes.get(), exchange.requests.get()),
        "other options were not refused"
    );
}

pub async fn simulate_teardown(rng: Rng) {
    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let (exchange, by_expiry) = (Exchange::new(&account, Supply::Ample, 0), network.chance(0.3));
    let roughness = network.roughness.replace(0.0);
    for (name, ttl_seconds) in [("build-42", None), ("build", Some(1_000_000))] {
        launch(&exchange, name, &Spec { ttl_seconds, ..spec(&network) }, Mode::Apply).await;
    }
    account.fair_game.take();
    let spec = Spec { ttl_seconds: Some(1), ..spec(&network) };
    network.roughness.set(roughness);
    exchange.supply.set(network.pick(&[Supply::Ample, Supply::Scarce]));
    launch(&exchange, NAME, &spec, Mode::Apply).await;
    // No search can find a launch that nothing shows yet.
    sleep(LAG + seconds(if by_expiry { 15 } else { 1 })).await;
    let group =
        tagged(&account, NAME).into_iter().find(|own| own.kind == security_group::KIND).filter(|_| network.chance(0.1));
    let squatter = group.map(|own| {
        account.hold(network_interface::KIND, Resource { id: "eni-rds".into(), uses: vec![own], ..Resource::default() })
    });
    let tear_down = async |mode| {
        let ending = tear_down(&account, by_expiry, mode).await;
        assert!(
            !ending.succeeded() || tagged(&account, NAME).is_empty(),
            "exit 0, and {:?} is left",
            tagged(&account, NAME)
        );
        assert!(!ending.has_failed(), "false failure");
        for target in ending.targets().iter().filter(|target| target.status == Status::Confirmed) {
            assert!(account.get(&target.kind.id(&target.id)).is_none(), "false success for {}", target.id);
        }
        ending
    };
    if let Some(squatter) = &squatter {
        account.set(squatter, network.later(60, 300), None);
    }
    join_all((0..network.pick(&[1, 1, 2])).map(|_| tear_down(network.mode()))).await;
    network.calm().await;
    assert!(tear_down(Mode::Apply).await.succeeded(), "the rerun did not finish");

    network.roughness.set(roughness);
    exchange.supply.set(Supply::Ample);
    if network.chance(0.5) {
        network.lag_behind(seconds(network.up_to(8)));
    }
    check_launch(&exchange, &spec, &launch(&exchange, NAME, &spec, Mode::Apply).await);
}

/// Two instances, launched with no fault.
pub async fn launched() -> (Rc<Exchange>, Spec) {
    let network = Network::calm_one().await;
    let (exchange, spec) = (
        Exchange::new(&Account::new(&network), Supply::Ample, 0),
        Spec { count: 2, temporary_group: None, ..spec(&network) },
    );
    assert!(launch(&exchange, NAME, &spec, Mode::Apply).await.succeeded());
    (exchange, spec)
}

#[tokio::test(start_paused = true)]
async fn a_launch_whose_tokens_may_be_forgotten_is_not_topped_up() {
    let (exchange, spec) = launched().await;
    sleep(seconds(13 * 3600)).await;
    exchange.account.set(&exchange.live(NAME, Instant::now())[0], Instant::now(), None);
    let rerun = launch(&exchange, NAME, &spec, Mode::Apply).await;
    assert_eq!((&*rerun.report.unwrap().error.unwrap().code, exchange.requests.get()), ("LaunchTooOld", 1));
}

#[tokio::test(start_paused = true)]
async fn the_group_of_a_process_that_lost_the_race_does_not_block_the_winner() {
    let (exchange, spec) = launched().await;
    let tags = marks::tags(NAME, &Spec { count: 3, ..spec.clone() }, exchange.account.network.clock.now());
    exchange.account.hold(security_group::KIND, Resource { id: "sg-loser".into(), tags, ..Resource::default() });
    sleep(seconds(60)).await;
    let rerun = launch(&exchange, NAME, &spec, Mode::Apply).await;
    assert!(rerun.succeeded() && rerun.targets().iter().all(|target| target.id != "sg-loser"));
}

#[tokio::test(start_paused = true)]
async fn a_refused_rerun_does_not_roll_back_what_may_once_have_been_full() {
    let (exchange, spec) = launched().await;
    let (account, now) = (&exchange.account, Instant::now());
    // As if the first process had died just before it could note its success.
    tagged(account, NAME).iter().for_each(|own| account.change(own, now, |own| drop(own.tags.remove(marks::REACHED))));
    account.change(&exchange.live(NAME, now)[0], now, |instance| instance.state = "terminated".into());
    exchange.supply.set(Supply::Denied);
    sleep(seconds(60)).await;
    assert!(launch(&exchange, NAME, &spec, Mode::Apply).await.has_failed());
    assert_eq!(exchange.live(NAME, Instant::now()).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_template_whose_temporary_group_is_gone_is_made_anew() {
    let (exchange, spec) = launched().await;
    let (account, name) = (&exchange.account, "build-5");
    let spec = Spec { temporary_group: Some([].into()), ..spec };
    let (label, tags) = (marks::resource_name(name), marks::tags(name, &spec, account.network.clock.now()));
    let created = Some(account.network.stamp(60));
    exchange.groups.borrow_mut().insert("lt-left".into(), "sg-gone".into());
    let left = account
        .hold(launch_template::KIND, Resource { id: "lt-left".into(), label, tags, created, ..Resource::default() });
    account.fair_game.borrow_mut().insert(left.clone());
    assert!(launch(&exchange, name, &spec, Mode::Apply).await.succeeded());
    assert_eq!((exchange.live(name, Instant::now()).len(), account.get(&left).is_none()), (2, true));
}

#[tokio::test(start_paused = true)]
async fn a_launch_that_has_just_been_removed_is_not_confirmed_from_stale_reads() {
    for (mode, stale_for) in [(Mode::Apply, 1), (Mode::Apply, 7), (Mode::WaitOnly, 3)] {
        let (exchange, spec) = launched().await;
        let account = &exchange.account;
        sleep(seconds(60)).await;
        tagged(account, NAME).iter().for_each(|own| account.set(own, Instant::now(), None));
        account.network.lag_behind(seconds(stale_for));
        let ending = launch(&exchange, NAME, &spec, mode).await;
        assert_eq!(ending.succeeded(), mode == Mode::Apply);
        assert_eq!(exchange.live(NAME, Instant::now()).len(), if mode == Mode::Apply { 2 } else { 0 });
    }
}

#[tokio::test(start_paused = true)]
async fn a_rerun_past_its_ttl_is_not_swept_whichever_write_it_first_dies_at() {
    for dies_at in 0..4 {
        let network = Network::calm_one().await;
        let exchange = Exchange::new(&Account::new(&network), Supply::Ample, 0);
        let spec = Spec { count: 2, temporary_group: Some([].into()), ttl_seconds: Some(600), ..spec(&network) };
        assert!(launch(&exchange, NAME, &spec, Mode::Apply).await.succeeded());
        sleep(seconds(700)).await;
        let mut writes = 0..;
        network.script(move |call| {
            (call.starts_with("(\"tag") && writes.next() == Some(dies_at)).then_some(Mishap::CrashAfter)
        });
        launch(&exchange, NAME, &spec, Mode::Apply).await;
        network.script(|_| None);
        assert!(launch(&exchange, NAME, &spec, Mode::Apply).await.succeeded());
        assert!(tear_down(&exchange.account, true, Mode::Apply).await.succeeded());
        assert_eq!(exchange.live(NAME, Instant::now()).len(), 2, "{dies_at}");
    }
}

struct Launch {
    exchange: Rc<Exchange>,
    spec: Spec,
}

impl Rerun for Launch {
    async fn run_and_check(&self) -> Ending {
        let ending = Box::pin(launch(&self.exchange, NAME, &self.spec, Mode::Apply)).await;
        check_launch(&self.exchange, &self.spec, &ending);
        ending
    }

    /// Every instance that was ever launched, so that one too many shows even if it has ended.
    fn left(&self) -> Vec<String> {
        let state = |own: &ResourceId| self.exchange.account.get(own).map(|it| it.state).unwrap_or_default();
        self.exchange.launched.borrow().iter().map(|(own, market)| format!("{market:?} {}", state(own))).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_on_spot_fleets_falls_back_to_exactly_the_asked_instances() {
    for refuses_call in [false, true] {
        let build = async |network: Rc<Network>| Launch {
            exchange: Exchange::new(&Account::new(&network), Supply::NoSpotFleets { refuses_call }, 0),
            spec: Spec { count: 3, on_demand_fallback: true, ..spec(&network) },
        };
        let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
        assert_eq!(ending.exit(), Some(0), "{:?}", ending.report);
        assert_eq!(left, ["OnDemand running"; 3], "the call is refused: {refuses_call}");
    }
}

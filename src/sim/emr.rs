//! `emr terminate` against the model of EMR.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::consent;
use super::crashes::{self, Rerun};
use super::emr_clusters::{Client, Model, Modelled, Sign, is_live};
use super::network::{Ending, Network, REGION, SECOND_REGION, Step, Wire, seconds};
use super::timeline::Timeline;
use crate::commands::Targets;
use crate::commands::emr::api::{Cluster, Detail, ENDED_STATES, Emr};
use crate::commands::emr::{self, Options, Request};
use crate::commands::{Cloud, TargetRef};
use crate::engine::Mode;
use crate::model::{Changed, Glob, Report, Status, TargetReport};
use crate::select::{Regions, Selectors};

impl Model {
    fn must_fail(&self, id: &str) -> bool {
        self.clusters.borrow().get(id).map_or(!self.options.missing_ok, |cluster| {
            is_live(cluster.life.now().unwrap())
                && (cluster.denied || (cluster.protected && !self.options.disable_protection))
        })
    }

    fn has_ended(&self, id: &str) -> bool {
        self.clusters
            .borrow()
            .get(id)
            .map_or(self.options.missing_ok, |cluster| ENDED_STATES.contains(&&*cluster.life.now().unwrap().state))
    }

    fn check(&self, ending: &Ending, named: &BTreeSet<String>) {
        for target in ending.targets() {
            let ended_here =
                self.clusters.borrow().get(&target.id).is_some_and(|cluster| cluster.ended_by == Some(ending.process));
            assert!(!ended_here || target.changed != Changed::No, "{} was ended, and is reported unchanged", target.id);
            match target.status {
                Status::Confirmed => assert!(self.has_ended(&target.id), "false success for {}", target.id),
                Status::Failed => assert!(self.must_fail(&target.id), "false failure for {}", target.id),
                Status::Kept => assert!(!ended_here && self.options.only_idle, "{} is reported kept", target.id),
                Status::Planned => assert_eq!(ending.mode, Mode::DryRun),
                Status::Unconfirmed => {
                    let may_hide_write = self.must_fail(&target.id) && target.changed != Changed::No;
                    assert!(!ending.had_time || may_hide_write, "{} was given up on", target.id)
                }
            }
        }
        assert!(!ending.succeeded() || named.iter().all(|id| self.has_ended(id)), "exit 0 with a cluster left");
    }
}

fn cluster(network: &Network, number: u64, selects: Option<Options>, by_tags: bool) -> Modelled {
    let state = network.pick(&["WAITING", "WAITING", "WAITING", "RUNNING", "TERMINATED"]);
    let look_alike = || {
        let name = network.pick(&["etl-1", "etl-2", "etl", "my-etl-1"]);
        (name, network.pick(&["ci", "ci", "ci2"]), network.pick(&[7200, 7200, 0]))
    };
    let (name, team, age) = if network.chance(0.5) { ("etl-1", "ci", 7200) } else { look_alike() };
    let (protected, exempt) = (network.chance(0.15), network.chance(0.1));
    // EMR says WAITING of a cluster whose step has yet to start, and of one with any other work.
    let has_step_pending =
        state == "WAITING" && selects.is_some_and(|options| options.only_idle) && network.chance(0.15);
    let sign = match selects {
        _ if has_step_pending => {
            network.pick(&[Sign::Step, Sign::Session, Sign::NotebookRun, Sign::YarnApplication, Sign::Trino])
        }
        Some(options) if options.drain => network.pick(&[Sign::Step, Sign::Session, Sign::NotebookRun]),
        _ => Sign::Step,
    };
    let applications = vec![if sign == Sign::Trino { "Trino" } else { "Spark" }.into()];
    let tags = [("team", team)]
        .into_iter()
        .chain(exempt.then_some(("keep", "")))
        .map(|(key, value)| (key.into(), value.into()));
    let matches = |options: Options| {
        name.starts_with("etl-")
            && age > 0
            && (!by_tags || (team == "ci" && !exempt))
            && (state != "RUNNING" || !options.only_idle)
            && !has_step_pending
    };
    Modelled {
        life: Timeline::of(Cluster {
            id: format!("j-{number:02}"),
            name: name.into(),
            state: state.into(),
            created: Some(network.stamp(age * 100 + number as i64)),
            detail: Some(Detail {
                protected,
                tags: tags.collect(),
                has_sessions: sign == Sign::Session,
                applications,
                ..Detail::default()
            }),
            ..Cluster::default()
        }),
        steps_until: match state {
            "RUNNING" => network.later(0, 100),
            _ if has_step_pending => network.later(100_000, 100_000),
            _ => Instant::now() - seconds(8),
        },
        sign,
        denied: network.chance(0.03),
        broken_until: network.later(0, if network.chance(0.05) { 200 } else { 0 }),
        wanted: selects.map_or_else(|| network.chance(0.7), matches),
        protected,
        ended_by: None,
    }
}

async fn terminate(network: &Rc<Network>, model: &Rc<Model>, request: &Request, mode: Mode) -> Ending {
    let command = async |run: &_, wire: &Wire| {
        let client = |_: &str| Rc::new(Client(model.clone(), wire.clone())) as Rc<dyn Emr>;
        emr::terminate(run, &Cloud { account: wire, region: &client }, request).await
    };
    network.process(mode, command).await
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let (selects, by_tags, drain) = (network.chance(0.4), network.chance(0.5), network.chance(0.2));
    let options = Options {
        disable_protection: network.chance(0.5),
        missing_ok: network.chance(0.5),
        drain,
        only_idle: selects && !drain && network.chance(0.7),
        ..Options::default()
    };
    let count = 1 + network.up_to(network.pick(&[2, 8, 30]));
    let clusters: BTreeMap<_, _> = (0..count)
        .map(|number| (format!("j-{number:02}"), cluster(&network, number, selects.then_some(options), by_tags)))
        .collect();
    let mut wanted: BTreeSet<_> =
        clusters.iter().filter(|(_, cluster)| cluster.wanted).map(|(id, _)| id.clone()).collect();
    wanted.extend((!selects && network.chance(0.2)).then(|| "j-UNKNOWN".into()));
    let pending = clusters.values().filter(|cluster| cluster.steps_until > Instant::now() + seconds(100)).count();
    let targets = if selects {
        Targets::Matching(
            Selectors {
                names: vec![Glob::parse("etl-*").unwrap()],
                tags: Vec::from_iter(by_tags.then(|| ("team".into(), "ci".into()))),
                excluded_tags: Vec::from_iter(by_tags.then(|| ("keep".into(), None))),
                older_than: Some(seconds(86_400)),
                max_targets: wanted.len() + pending + network.pick(&[0, 30]),
                ..Selectors::default()
            },
            Regions::Own,
        )
    } else {
        Targets::Named(wanted.iter().map(|id| TargetRef { id: id.clone(), arn: None }).collect())
    };
    let (ends_part_of_a_batch, may_list) = (network.chance(0.5), selects || network.chance(0.9));
    let model = Rc::new(Model { ends_part_of_a_batch, may_list, ..Model::new(clusters, options) });
    let request = Request::new(targets, options);
    let run_once = async |mode| {
        let ending = terminate(&network, &model, &request, mode).await;
        // Selectors cannot name a cluster that a listing misses while it is ending.
        let is_ending = |id: &&String| selects && !is_live(model.clusters.borrow()[*id].life.now().unwrap());
        model.check(&ending, &wanted.iter().filter(|id| !is_ending(id)).cloned().collect());
        ending
    };
    for _ in 0..3 {
        if run_once(network.mode()).await.succeeded() {
            break;
        }
    }
    network.calm().await;
    sleep(seconds(60)).await;
    let last = run_once(Mode::Apply).await;
    assert!(wanted.iter().all(|id| model.has_ended(id) || model.must_fail(id)), "the rerun left a cluster");
    // A protected match may fail before its steps have been read, and is kept if they have.
    let is_busy = |cluster: &Modelled| cluster.steps_until > Instant::now();
    let may_fail = model.clusters.borrow().iter().any(|(id, cluster)| is_busy(cluster) && model.must_fail(id));
    let must_fail = wanted.iter().any(|id| model.must_fail(id));
    assert!(last.succeeded() != must_fail || (may_fail && !must_fail), "the rerun's exit code is wrong");
}

/// Both regions use the same ids. While consent is being given, clusters appear, turn idle, and are tagged to be kept.
pub async fn simulate_consent(rng: Rng) {
    let network = Network::new(rng).await;
    let options = Options { only_idle: true, ..Options::default() };
    let region = || {
        let sound = |number| Modelled {
            denied: false,
            broken_until: Instant::now(),
            ..cluster(&network, number, Some(options), true)
        };
        let clusters =
            (0..network.up_to(8)).map(|number| (format!("j-{number:02}"), sound(number))).collect::<BTreeMap<_, _>>();
        Rc::new(Model::new(clusters, options))
    };
    let models = BTreeMap::from([(REGION, region()), (SECOND_REGION, region())]);
    let selectors = Selectors { excluded_tags: vec![("keep".into(), None)], max_targets: 20, ..Selectors::default() };
    let request = Request::new(Targets::Matching(selectors, Regions::AllBut(Vec::new())), options);
    let run_once = async |mode| {
        let command = async |run: &_, wire: &Wire| {
            let client = |region: &str| Rc::new(Client(models[region].clone(), wire.clone())) as Rc<dyn Emr>;
            emr::terminate(run, &Cloud { account: wire, region: &client }, &request).await
        };
        network.process(mode, command).await
    };
    let (dice, all) = (network.clone(), models.clone());
    let meanwhile = move |plan: &[TargetReport]| {
        for (region, model) in &all {
            let mut clusters = model.clusters.borrow_mut();
            clusters.insert("j-99".into(), Modelled { protected: false, ..cluster(&dice, 99, None, false) });
            for (id, cluster) in clusters.iter_mut() {
                let is_spared = dice.chance(0.2);
                // One that could not be read in time is planned only on condition that it matches.
                let is_excluded = cluster.life.now().unwrap().detail.as_ref().unwrap().tags.contains_key("keep");
                cluster.wanted = !(is_spared || is_excluded)
                    && plan.iter().any(|row| (&*row.region, &row.id, row.status) == (*region, id, Status::Planned));
                cluster.steps_until = Instant::now();
                cluster.wanted &= cluster.sign != Sign::Trino;
                cluster.life.amend(|cluster| {
                    cluster.state = cluster.state.replace("RUNNING", "WAITING");
                    cluster.detail.as_mut().unwrap().tags.extend(is_spared.then(|| ("Keep".into(), String::new())));
                });
            }
        }
    };
    let Some(ending) = consent::give(&network, run_once, meanwhile).await else { return };
    let is_unplanned = |row: &TargetReport| row.error.as_ref().is_some_and(|error| error.code == "NotInPlan");
    assert!(!ending.targets().iter().any(is_unplanned), "a selector added a target to the plan");
    for (region, model) in &models {
        let is_left = |(id, cluster): (&String, &Modelled)| cluster.wanted && !model.has_ended(id);
        let was_asked = model.clusters.borrow().contains_key("j-99");
        assert!(
            !(ending.succeeded() && was_asked && model.clusters.borrow().iter().any(is_left)),
            "exit 0 with a planned cluster left"
        );
        let mut confirmed =
            ending.targets().iter().filter(|row| row.region == *region && row.status == Status::Confirmed);
        assert!(confirmed.all(|row| model.has_ended(&row.id)), "false success in {region}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_tagged_to_be_kept_while_it_drains_stays() {
    let network = Network::calm_one().await;
    let draining = |number| {
        let id = format!("j-{number:02}");
        let cluster =
            Cluster { id: id.clone(), state: "RUNNING".into(), detail: Some(Detail::default()), ..Cluster::default() };
        let (steps_until, broken_until) = (Instant::now() + seconds(300), Instant::now());
        let life = Timeline::of(cluster);
        (
            id,
            Modelled {
                life,
                steps_until,
                sign: Sign::Step,
                broken_until,
                denied: false,
                wanted: true,
                protected: false,
                ended_by: None,
            },
        )
    };
    let options = Options { drain: true, ..Options::default() };
    let mut clusters: BTreeMap<_, _> = (0..30).map(draining).collect();
    clusters.get_mut("j-07").unwrap().life.change(Instant::now() + seconds(200), |cluster| {
        cluster.detail.as_mut().unwrap().tags.insert("keep".into(), String::new());
    });
    let model = Rc::new(Model::new(clusters, options));
    let selectors = Selectors { excluded_tags: vec![("keep".into(), None)], max_targets: 30, ..Selectors::default() };

    let ending =
        terminate(&network, &model, &Request::new(Targets::Matching(selectors, Regions::Own), options), Mode::Apply)
            .await;

    let left: Vec<_> = ending
        .targets()
        .iter()
        .filter(|target| !model.has_ended(&target.id))
        .map(|target| (&*target.id, target.status))
        .collect();
    assert_eq!((ending.exit(), left), (Some(0), vec![("j-07", Status::Kept)]));
}

#[tokio::test(start_paused = true)]
async fn protection_that_someone_has_just_lifted_is_waited_out() {
    for lasts_ms in (0..3000).step_by(100) {
        let network = Network::calm_one().await;
        let protected = |number| {
            let mut modelled =
                Modelled { denied: false, wanted: true, protected: false, ..cluster(&network, number, None, false) };
            modelled.broken_until = Instant::now();
            modelled.life.amend_always(|cluster| {
                (cluster.state, cluster.detail) =
                    ("WAITING".into(), Some(Detail { protected: true, ..Detail::default() }))
            });
            modelled.life.change(Instant::now() + Duration::from_millis(lasts_ms), |cluster| {
                cluster.detail = Some(Detail::default())
            });
            (format!("j-{number:02}"), modelled)
        };
        let (clusters, options): (BTreeMap<_, _>, _) =
            ((0..5).map(protected).collect(), Options { disable_protection: true, ..Options::default() });
        let targets = Targets::Named(clusters.keys().map(|id| TargetRef { id: id.clone(), arn: None }).collect());
        let model = Model::new(clusters, options);
        let request = Request::new(targets, options);
        assert!(terminate(&network, &Rc::new(model), &request, Mode::Apply).await.succeeded(), "{lasts_ms}");
    }
}

/// In the model's time, in which settle paces itself to EMR's quotas.
#[tokio::test(start_paused = true)]
async fn a_sweep_of_100_idle_clusters_takes_little_more_than_listing_their_steps() {
    let network = Network::calm_one().await;
    let options = Options { only_idle: true, ..Options::default() };
    let idle = |number| {
        let mut modelled = cluster(&network, number, None, false);
        modelled
            .life
            .amend_always(|cluster| (cluster.state, cluster.detail) = ("WAITING".into(), Some(Detail::default())));
        let now = Instant::now();
        let sound =
            Modelled { denied: false, wanted: true, protected: false, broken_until: now, steps_until: now, ..modelled };
        (format!("j-{number:02}"), sound)
    };
    let clusters: BTreeMap<_, _> = (0..100).map(idle).collect();
    let model = Rc::new(Model::new(clusters, options));
    let targets = Targets::Matching(Selectors { max_targets: 100, ..Selectors::default() }, Regions::Own);
    let began = Instant::now();
    assert!(terminate(&network, &model, &Request::new(targets, options), Mode::Apply).await.succeeded());
    let last_asked = model.asked.borrow().values().max().unwrap().duration_since(began);
    // ListSteps allows ten calls at once, and then one in two seconds.
    assert!(last_asked <= seconds(180).mul_f64(1.5), "{last_asked:?}");
}

/// An idle cluster that takes sessions. The model fails a write to one that is not `wanted`.
fn waiting(network: &Network, id: &str, wanted: bool) -> (String, Modelled) {
    let cluster = Cluster {
        id: id.into(),
        state: "WAITING".into(),
        created: Some(network.stamp(7200)),
        detail: Some(Detail { has_sessions: true, ..Detail::default() }),
        ..Cluster::default()
    };
    let modelled = Modelled {
        life: Timeline::of(cluster),
        steps_until: Instant::now(),
        sign: Sign::Step,
        denied: false,
        broken_until: Instant::now(),
        wanted,
        protected: false,
        ended_by: None,
    };
    (id.into(), modelled)
}

fn sweep(regions: Regions, options: Options) -> Request {
    Request::new(Targets::Matching(Selectors { max_targets: 20, ..Selectors::default() }, regions), options)
}

#[tokio::test(start_paused = true)]
async fn a_cluster_whose_work_may_not_be_read_is_not_idle() {
    for sign in [Sign::Step, Sign::Session, Sign::NotebookRun, Sign::YarnApplication] {
        let network = Network::calm_one().await;
        let options = Options { only_idle: true, ..Options::default() };
        let clusters = BTreeMap::from([waiting(&network, "j-00", false)]);
        let model = Rc::new(Model { hidden_sign: Some(sign), ..Model::new(clusters, options) });

        let ending = terminate(&network, &model, &sweep(Regions::Own, options), Mode::Apply).await;

        assert!(ending.has_failed(), "{sign:?}");
        assert_eq!(Vec::from_iter(ending.targets().iter().map(|row| row.status)), [Status::Failed], "{sign:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_whose_every_region_was_denied_is_no_success() {
    let network = Network::calm_one().await;
    let options = Options::default();
    let clusters = || BTreeMap::from([waiting(&network, "j-00", false)]);
    let request = sweep(Regions::AllBut(Vec::new()), options);
    let denying = Rc::new(Model { may_list: false, ..Model::new(clusters(), options) });
    let plan = terminate(&network, &denying, &request, Mode::DryRun).await.report.unwrap();
    consent::by_plan(&network, &plan);

    let ending = terminate(&network, &Rc::new(Model::new(clusters(), options)), &request, Mode::Apply).await;

    assert!(ending.has_failed());
}

struct UnderPlan {
    network: Rc<Network>,
    model: Rc<Model>,
    request: Request,
    plan: Report,
}

impl Rerun for UnderPlan {
    async fn run_and_check(&self) -> Ending {
        consent::by_plan(&self.network, &self.plan);
        terminate(&self.network, &self.model, &self.request, Mode::Apply).await
    }

    fn left(&self) -> Vec<String> {
        self.model.clusters.borrow().keys().filter(|id| !self.model.has_ended(id)).cloned().collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_named_cluster_that_has_turned_busy_since_its_plan_stays() {
    let build = async |network: Rc<Network>| {
        let clusters = BTreeMap::from([waiting(&network, "j-BUSY", false), waiting(&network, "j-IDLE", true)]);
        let targets = Targets::Named(clusters.keys().map(|id| TargetRef { id: id.clone(), arn: None }).collect());
        let request = Request::new(targets, Options::default());
        let model = Rc::new(Model::new(clusters, Options::default()));
        let plan = terminate(&network, &model, &request, Mode::DryRun).await.report.unwrap();
        let start_step = |cluster: &mut Cluster| cluster.state = "RUNNING".into();
        model.clusters.borrow_mut().get_mut("j-BUSY").unwrap().life.amend(start_step);
        UnderPlan { network, model, request, plan }
    };
    let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
    let error = ending.targets().iter().find(|row| row.id == "j-BUSY").and_then(|row| row.error.as_ref());
    assert_eq!((ending.exit(), error.map(|error| error.code.as_str())), (Some(1), Some("NotInPlan")));
    assert_eq!(left, ["j-BUSY"]);
}

/// Idle clusters, of which only `j-BOTH` has the tags `a=1` and `b=2` and is not tagged to be kept.
struct TaggedSweep {
    network: Rc<Network>,
    model: Rc<Model>,
    request: Request,
}

impl TaggedSweep {
    fn new(network: Rc<Network>, request: Request) -> Self {
        let tagged = |id: &str, tags: &[(&str, &str)]| {
            let (name, mut modelled) = waiting(&network, id, id == "j-BOTH");
            let tags = tags.iter().map(|&(key, value)| (key.into(), value.into()));
            modelled.life.amend_always(|cluster| cluster.detail.as_mut().unwrap().tags = tags.collect());
            (name, modelled)
        };
        let clusters = BTreeMap::from([
            tagged("j-BOTH", &[("a", "1"), ("b", "2")]),
            tagged("j-JOINED", &[("a", "1,b=2")]),
            tagged("j-KEPT", &[("a", "1"), ("b", "2"), ("Keep", "")]),
            tagged("j-ONE", &[("a", "1")]),
            tagged("j-PRODUCTION", &[]),
        ]);
        Self { network, model: Rc::new(Model::new(clusters, request.options)), request }
    }
}

impl Rerun for TaggedSweep {
    async fn run_and_check(&self) -> Ending {
        let ending = Box::pin(terminate(&self.network, &self.model, &self.request, Mode::Apply)).await;
        self.model.check(&ending, &BTreeSet::new());
        ending
    }

    /// One that is ending counts as gone, as a rerun's listing may miss it.
    fn left(&self) -> Vec<String> {
        let clusters = self.model.clusters.borrow();
        clusters.iter().filter(|(_, it)| is_live(it.life.now().unwrap())).map(|(id, _)| id.clone()).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_slip_in_a_sweep_ends_nothing_and_the_mended_sweep_only_its_match() {
    let excluding = |region: &str| {
        let selectors = Selectors {
            tags: vec![("a".into(), "1".into()), ("b".into(), "2".into())],
            excluded_tags: vec![("keep".into(), None)],
            max_targets: 20,
            ..Selectors::default()
        };
        let targets = Targets::Matching(selectors, Regions::AllBut(vec![region.into()]));
        Request::new(targets, Options { only_idle: true, ..Options::default() })
    };
    let slip = TaggedSweep::new(Network::calm_one().await, excluding("eu-west1"));
    slip.network.expects_usage_error.set(true);
    slip.run_and_check().await;
    assert_eq!(slip.left().len(), 5);

    let build = async |network: Rc<Network>| TaggedSweep::new(network, excluding(SECOND_REGION));
    let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
    assert_eq!(ending.exit(), Some(0), "{:?}", ending.report);
    assert_eq!(left, ["j-JOINED", "j-KEPT", "j-ONE", "j-PRODUCTION"]);
}

#[tokio::test(start_paused = true)]
async fn an_exclusion_alone_is_refused_and_a_comma_joins_two_tags() {
    for flags in ["--exclude-tag keep", "--exclude-name prod-*", "--match-name * --exclude-tag keep"] {
        assert!(crate::cli::emr_request(flags).is_err_and(|why| why.contains("alone")), "{flags}");
    }
    let request = || crate::cli::emr_request("--match-tag a=1,b=2 --exclude-tag keep").unwrap();
    let build = async |network: Rc<Network>| TaggedSweep::new(network, request());
    let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
    assert_eq!(ending.exit(), Some(0), "{:?}", ending.report);
    assert_eq!(left, ["j-JOINED", "j-KEPT", "j-ONE", "j-PRODUCTION"]);
}

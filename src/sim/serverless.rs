//! `emr-serverless stop` and `delete` in two regions whose applications have the same ids. Job runs come while consent
//! is being given, and start applications that have just been stopped. Some applications have sessions.

use std::rc::Rc;

use fastrand::Rng;
use tokio::time::Instant;

use super::applications::{Application, Client, Job, Service, changed_at, is_in_use, is_open, is_unfinished};
use super::network::{ACCOUNT, Ending, LAG, Network, REGION, SECOND_REGION, Wire, seconds};
use super::timeline::Timeline;
use super::{consent, excuses};
use crate::aws::Arn;
use crate::commands::Targets;
use crate::commands::emr_serverless::{self, Action, Jobs, Options, Request};
use crate::commands::{Cloud, TargetRef};
use crate::engine::Mode;
use crate::model::{Changed, Glob, Status, TargetReport};
use crate::resources::emr_serverless::updated;
use crate::resources::{Connect, Resource, job_run};
use crate::select::{Regions, Selectors};

const UNKNOWN: &str = "00unknown";
pub const LONG_AGO: i64 = 100_000;

pub type TwoRegions = [(&'static str, Rc<Service>); 2];

fn add_sessions(service: &Service, application: &mut Application, is_started: bool) {
    let network = &service.network;
    application.enable_sessions();
    for _ in 0..network.up_to(4) {
        let age = if network.chance(0.85) { LONG_AGO } else { 60 };
        if is_started && network.chance(0.4) {
            let state = network.pick(&["SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"]);
            service.add_session(application, state, age, Some(network.later(0, 400)));
        } else {
            service.add_session(application, network.pick(&["TERMINATED", "FAILED"]), age, None);
        }
    }
}

fn add_application(service: &Service, id: String, name: &str, is_kept: bool) {
    let network = &service.network;
    let ago = || network.stamp(if network.chance(0.85) { LONG_AGO } else { 60 });
    let made = |id: &str| Resource { id: id.into(), created: Some(network.stamp(2 * LONG_AGO)), ..Resource::default() };
    let state =
        network.pick(&["CREATED", "STARTING", "STARTED", "STARTED", "STARTED", "STOPPING", "STOPPED", "TERMINATED"]);
    let tags = is_kept.then(|| ("Keep".into(), String::new())).into_iter().collect();
    let mut application = Application {
        life: Timeline::of(changed_at(Resource { label: name.into(), tags, ..made(&id) }, state, ago())),
        restarts: network.chance(0.3),
        blinks: network.chance(0.2),
        deleted_at: (state == "TERMINATED").then(Instant::now),
        ..Application::default()
    };
    if network.chance(0.4) {
        add_sessions(service, &mut application, state == "STARTED");
    }
    if let Some((_, next)) = [("STARTING", "STARTED"), ("STOPPING", "STOPPED")].iter().find(|(from, _)| *from == state)
    {
        service.enter(&mut application.life, network.later(0, 60), next);
    }
    let is_busy = state == "STARTED" && network.chance(0.5);
    for number in 0..network.up_to(5) {
        let state = match is_busy && network.chance(0.6) {
            true => network.pick(&["SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING"]),
            false => network.pick(&["SUCCESS", "FAILED", "CANCELLED"]),
        };
        let job = changed_at(job_run::of_application(&id, made(&format!("{id}job{number}"))), state, ago());
        let mut life = Timeline::of(job.clone());
        if is_unfinished(&job) {
            service.enter(
                &mut life,
                network.later(0, 400),
                if state == "CANCELLING" { "CANCELLED" } else { "SUCCESS" },
            );
        }
        application.jobs.insert(job.id, Job { life, surprise: None });
    }
    application.is_wanted = name.starts_with("etl-") && !is_kept;
    service.applications.borrow_mut().insert(id, application);
}

/// Names the applications that the selectors would match. Those of the second region need their ARNs.
fn named(regions: &TwoRegions) -> Vec<TargetRef> {
    let mut named = Vec::new();
    for (region, service) in regions {
        for (id, _) in service.applications.borrow().iter().filter(|(_, application)| application.is_wanted) {
            let arn = Arn::parse(&format!("arn:aws:emr-serverless:{region}:{ACCOUNT}:/applications/{id}"));
            named.push(TargetRef { id: id.clone(), arn: arn.filter(|_| *region != REGION) });
        }
    }
    named.extend(regions[0].1.network.chance(0.2).then(|| TargetRef { id: UNKNOWN.into(), arn: None }));
    named
}

pub async fn run(regions: &TwoRegions, request: &Request, mode: Mode) -> Ending {
    regions.iter().for_each(|(_, service)| drop(service.written.take()));
    let command = async |run: &_, wire: &Wire| {
        let region = |name: &str| {
            let (_, service) = regions.iter().find(|(known, _)| *known == name).unwrap();
            Rc::new(Client(service.clone(), wire.clone())) as Rc<dyn Connect>
        };
        emr_serverless::carry_out(run, &Cloud { account: wire, region: &region }, request).await
    };
    regions[0].1.network.process(mode, command).await
}

/// Binds the model to the plan, and then changes some applications as their users would.
fn meanwhile(regions: &TwoRegions, plan: &[TargetReport]) {
    for (region, service) in regions {
        let planned = plan.iter().filter(|row| row.region == *region && row.status == Status::Planned);
        service.agreed.replace(Some(planned.map(|row| row.id.clone()).collect()));
        let (network, now) = (&service.network, Instant::now());
        for application in service.applications.borrow_mut().values_mut() {
            match network.up_to(7) {
                0 => {
                    application.life.amend(|its| drop(its.tags.insert("keep".into(), String::new())));
                    application.is_wanted = false;
                }
                1 => service.submit(application, now, network.later(1, 5), None),
                2 => service.submit(application, now, network.later(9100, 9500), None),
                3 if application.takes_sessions()
                    && application.life.now().is_some_and(|its| its.state == "STARTED") =>
                {
                    service.add_session(application, "BUSY", 0, Some(network.later(9100, 9500)));
                }
                _ => {}
            }
        }
        add_application(service, "00late".into(), "etl-late", false);
    }
}

/// True if a session has given the run a reason to leave the application. Only `--idle-for` counts one that is ending.
fn was_held(application: &Application, options: Options, since: Instant) -> bool {
    let holds = |session: &Resource| if options.idle_for.is_some() { is_open(session) } else { is_in_use(session) };
    options.jobs != Jobs::Drain && application.sessions.iter().flat_map(|life| life.since(since)).any(holds)
}

pub fn check(regions: &TwoRegions, request: &Request, ending: &Ending) {
    let (options, since) = (request.options, ending.began - LAG);
    let has_selectors = matches!(request.targets, Targets::Matching(..));
    let goals: &[_] =
        if options.action == Action::Stop { &["CREATED", "STOPPED", "TERMINATED"] } else { &["TERMINATED"] };
    for (region, service) in regions {
        service.catch_up();
        let (applications, agreed) = (service.applications.borrow(), service.agreed.borrow());
        let rows = || ending.targets().iter().filter(|row| row.region == *region);
        for (id, application) in applications.iter() {
            let met_goal = application.life.now().is_none()
                || application.life.since(since).any(|its| goals.contains(&&*its.state));
            let jobs = || application.jobs.values().flat_map(|job| job.life.since(since));
            let was_busy = jobs().any(is_unfinished);
            let is_held = was_held(application, options, since);
            let was_used = options.idle_for.is_some_and(|least| {
                jobs()
                    .chain(application.sessions.iter().flat_map(|life| life.since(since)))
                    .chain(application.life.since(since))
                    .any(|its| updated(its) >= Some(service.time_of(since) - least))
            });
            let row = rows().find(|row| row.id == *id);
            let code = row.and_then(|row| row.error.as_ref()).map_or("", |error| &error.code);
            match row.map(|row| row.status) {
                Some(Status::Confirmed) => assert!(met_goal, "false success for {id} in {region}"),
                Some(Status::Kept) => assert!(
                    has_selectors
                        && (!application.is_wanted
                            || was_used
                            || is_held
                            || (was_busy && options.jobs == Jobs::Refuse)),
                    "{id} in {region} was kept for nothing"
                ),
                Some(Status::Failed) => assert!(
                    match code {
                        "JobsRunning" => was_busy && options.jobs == Jobs::Refuse && !has_selectors,
                        "SessionsRunning" => is_held && !has_selectors,
                        "Blocked" => agreed.is_some() && was_busy,
                        "NotInPlan" => agreed.as_ref().is_some_and(|agreed| !agreed.contains(id)),
                        "NotFound" => application.life.now().is_none(),
                        _ => false,
                    },
                    "false failure for {id} in {region}: {code}"
                ),
                Some(Status::Planned | Status::Unconfirmed) => {}
                None => {
                    let is_due = application.is_wanted && agreed.as_ref().is_none_or(|agreed| agreed.contains(id));
                    assert!(!(ending.succeeded() && is_due) || met_goal, "exit 0, and {id} is left in {region}");
                }
            }
        }
        for row in rows() {
            let was_written = service.written.borrow().contains(&row.id);
            assert!(row.changed != Changed::No || !was_written, "{} in {region} was changed after all", row.id);
            if row.kind == job_run::KIND {
                let job = applications[row.owner.as_deref().unwrap()].jobs[&row.id].life.now().unwrap();
                assert!(row.status != Status::Confirmed || !is_unfinished(job), "false success for {}", row.id);
                let is_unplanned = agreed.as_ref().is_some_and(|agreed| !agreed.contains(&row.id));
                let is_blocked = row.error.as_ref().is_some_and(|error| error.code == "Blocked");
                assert!(row.status != Status::Failed || is_unplanned || is_blocked, "false failure for {}", row.id);
            }
            assert!(row.id != UNKNOWN || row.status != Status::Confirmed || options.missing_ok, "an unknown id passed");
        }
    }
    let is_calm = regions[0].1.network.roughness.get() == 0.0;
    let is_bound = regions[0].1.agreed.borrow().is_some();
    assert!(!(is_calm && !is_bound && ending.had_time && ending.exit() == Some(3)), "it did not finish");
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let (has_selectors, jobs) =
        (network.chance(0.6), network.pick(&[Jobs::Refuse, Jobs::Refuse, Jobs::Drain, Jobs::Cancel]));
    let options = Options {
        action: network.pick(&[Action::Stop, Action::Delete]),
        jobs,
        missing_ok: network.chance(0.3),
        idle_for: (has_selectors && jobs == Jobs::Refuse && network.chance(0.5)).then(|| seconds(12_000)),
    };
    network.trace(|| format!("{options:?}"));
    let regions = [REGION, SECOND_REGION].map(|region| (region, Service::new(&network, options)));
    for (_, service) in &regions {
        for number in 0..=network.up_to(3) {
            add_application(
                service,
                format!("00app{number}"),
                network.pick(&["etl-a", "etl-b", "etl-c", "ml", ""]),
                network.chance(0.15),
            );
        }
    }
    let (names, excluded_tags) = (vec![Glob::parse("etl-*").unwrap()], vec![("keep".into(), None)]);
    let selectors = Selectors { names, excluded_tags, max_targets: 20, ..Selectors::default() };
    let targets = if has_selectors {
        Targets::Matching(selectors, Regions::AllBut(Vec::new()))
    } else {
        Targets::Named(named(&regions))
    };
    let mut request = Request { targets, options };

    let ending = if has_selectors && network.chance(0.5) {
        regions.iter().for_each(|(_, service)| drop(service.agreed.replace(Some([].into()))));
        let changing = regions.clone();
        let run_once = async |mode| run(&regions, &request, mode).await;
        consent::give(&network, run_once, move |plan| meanwhile(&changing, plan)).await
    } else {
        Some(run(&regions, &request, network.mode()).await)
    };
    ending.iter().for_each(|ending| check(&regions, &request, ending));

    // Once the faults and the job runs are over, a rerun finishes the job.
    network.calm().await;
    tokio::time::sleep(seconds(if regions[0].1.agreed.borrow().is_some() { 10_000 } else { network.pick(&[0, 500]) }))
        .await;
    regions.iter().for_each(|(_, service)| drop(service.agreed.take()));
    request.options.missing_ok = true;
    let ending = run(&regions, &request, Mode::Apply).await;
    check(&regions, &request, &ending);
    let since = ending.began - LAG;
    let is_busy = |application: &Application| {
        let has_job = application.jobs.values().flat_map(|job| job.life.since(since)).any(is_unfinished);
        application.is_wanted && ((has_job && jobs == Jobs::Refuse) || was_held(application, options, since))
    };
    let is_named_and_busy =
        !has_selectors && regions.iter().any(|(_, service)| service.applications.borrow().values().any(is_busy));
    let excuse = ("a named application has work that no flag waits for or cancels", is_named_and_busy);
    excuses::check("the rerun finishes", "the applications", ending.succeeded(), &[excuse]);
}

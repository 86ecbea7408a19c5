//! One scene for each rule about an application's sessions and its own stop, with a crash at every write.

use std::rc::Rc;

use super::applications::{Application, Service, changed_at};
use super::consent;
use super::crashes::{self, Rerun};
use super::network::{Ending, Network, REGION, SECOND_REGION, Step, seconds};
use super::serverless::{LONG_AGO, TwoRegions, check, run};
use super::timeline::Timeline;
use crate::commands::TargetRef;
use crate::commands::Targets;
use crate::commands::emr_serverless::{Action, Jobs, Options, Request};
use crate::engine::Mode;
use crate::model::{Report, Status};
use crate::resources::Resource;
use crate::select::{Regions, Selectors};

const BUSY: &str = "00busy";
const IDLE: &str = "00idle";

struct Scene {
    regions: TwoRegions,
    request: Request,
    plan: Option<Report>,
}

impl Scene {
    /// Two started applications. `BUSY` has a session that outlasts any run which does not wait for it.
    fn new(network: &Rc<Network>, is_named: bool, options: Options) -> Self {
        let regions = [REGION, SECOND_REGION].map(|region| (region, Service::new(network, options)));
        let service = &regions[0].1;
        for id in [BUSY, IDLE] {
            let made = Resource { id: id.into(), created: Some(network.stamp(2 * LONG_AGO)), ..Resource::default() };
            let life = Timeline::of(changed_at(made, "STARTED", network.stamp(LONG_AGO)));
            let mut application = Application { life, is_wanted: true, ..Application::default() };
            application.enable_sessions();
            service.add_session(&mut application, "TERMINATED", LONG_AGO, None);
            if id == BUSY {
                service.add_session(&mut application, "BUSY", LONG_AGO, Some(network.later(600, 600)));
            }
            if id == BUSY && options.jobs == Jobs::Cancel {
                service.submit(&mut application, network.later(0, 0), network.later(600, 600), None);
            }
            service.applications.borrow_mut().insert(id.into(), application);
        }
        let targets = if is_named {
            Targets::Named(Vec::from([BUSY, IDLE].map(|id| TargetRef { id: id.into(), arn: None })))
        } else {
            Targets::Matching(Selectors { max_targets: 20, ..Selectors::default() }, Regions::Own)
        };
        Self { regions, request: Request { targets, options }, plan: None }
    }
}

impl Rerun for Scene {
    async fn run_and_check(&self) -> Ending {
        if let Some(plan) = &self.plan {
            consent::by_plan(&self.regions[0].1.network, plan);
        }
        let ending = run(&self.regions, &self.request, Mode::Apply).await;
        check(&self.regions, &self.request, &ending);
        ending
    }

    fn left(&self) -> Vec<String> {
        let applications = self.regions[0].1.applications.borrow();
        let live = applications.values().filter_map(|one| one.life.now()).filter(|one| one.state != "TERMINATED");
        live.map(|one| one.id.clone()).collect()
    }
}

fn deleting(jobs: Jobs) -> Options {
    Options { action: Action::Delete, jobs, missing_ok: true, idle_for: None }
}

#[tokio::test(start_paused = true)]
async fn a_busy_session_holds_its_application_unless_drain_waits_for_it() {
    for (is_named, jobs, status, exit) in [
        (false, Jobs::Refuse, Status::Kept, 0),
        (false, Jobs::Cancel, Status::Kept, 0),
        (false, Jobs::Drain, Status::Confirmed, 0),
        (true, Jobs::Refuse, Status::Failed, 1),
        (true, Jobs::Cancel, Status::Failed, 1),
        (true, Jobs::Drain, Status::Confirmed, 0),
    ] {
        let build = async |network: Rc<Network>| Scene::new(&network, is_named, deleting(jobs));
        let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
        let shown = ending.targets().iter().find(|row| row.id == BUSY).map(|row| row.status);
        assert_eq!((shown, ending.exit()), (Some(status), Some(exit)), "{jobs:?}, named: {is_named}");
        assert_eq!(left, Vec::from_iter((jobs != Jobs::Drain).then_some(BUSY)), "{jobs:?}, named: {is_named}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_rerun_under_a_plan_does_not_take_its_own_stop_for_recent_use() {
    let build = async |network: Rc<Network>| {
        let options = Options { idle_for: Some(seconds(3600)), ..deleting(Jobs::Refuse) };
        let mut scene = Scene::new(&network, false, options);
        let dry_run = run(&scene.regions, &scene.request, Mode::DryRun).await;
        scene.plan = dry_run.report;
        scene.regions[0].1.agreed.replace(Some([IDLE.to_owned()].into()));
        scene
    };
    let (ending, left) = Box::pin(crashes::at_every(Step::Write, build)).await;
    assert_eq!(ending.exit(), Some(0));
    assert_eq!(left, [BUSY]);
}

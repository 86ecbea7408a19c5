//! The goal of `--wait-only` with a name alone: the launch is whole and runs, whatever its options were.

use std::rc::Rc;

use jiff::SignedDuration;

use crate::commands::ec2::instances::{LaunchInstances, is_dead};
use crate::commands::ec2::marks;
use crate::commands::ec2::readiness::Readiness;
use crate::engine::{Goal, GraceTimer, Lag, Run, Stop, Verdict};
use crate::model::text::counted;
use crate::model::{Changed, Code, Problem, Target};
use crate::resources::{Connect, Resource, instance, launch_template};
use crate::teardown::Finder;

/// EC2 puts it on the instances of a fleet.
const FLEET: &str = "aws:ec2:fleet-id";

const FLEET_STARTS_WITHIN: SignedDuration = SignedDuration::from_secs(5);

struct Watch<'a> {
    run: &'a Run,
    finder: Finder,
    name: &'a str,
    count: Option<u32>,
    instances: LaunchInstances<'a>,
    /// For how long every look has shown the goal, with the same instances.
    goal_seen: GraceTimer,
}

pub async fn watch(
    run: &Run,
    cloud: Rc<dyn Connect>,
    name: &str,
    count: Option<u32>,
    readiness: Readiness<'_>,
) -> Result<(), Stop> {
    let instances = LaunchInstances::new(run, name, readiness.checks);
    let mut watch =
        Watch { run, finder: Finder::new(run, cloud), name, count, instances, goal_seen: GraceTimer::default() };
    let until_ready = async {
        loop {
            run.converge(&mut watch).await?;
            if readiness.wait(&watch.finder, &mut watch.instances).await? {
                return Ok(());
            }
        }
    };
    let outcome = until_ready.await;
    if let Some(known) = &mut *run.state.known_at_deadline.borrow_mut() {
        *known += &readiness.explain(&watch.instances);
    }
    watch.instances.close(|target: &Target| {
        if !matches!(outcome, Err(Stop::Deadline)) {
            let message = "It was not running, or not ready, when the wait stopped.";
            target.fail(Problem::unconfirmed(Code::NotRunning, message, "See the run's error."));
        }
    });
    outcome
}

/// The count is stored nowhere. So a launch is short if it had to ask again and never got there, or if it has lost an
/// instance and no later one has come.
fn may_be_short(template: &Resource, instances: &[Resource]) -> bool {
    let is_struggling = template.tag(marks::ATTEMPT).is_some() && template.tag(marks::REACHED).is_none();
    let is_followed = |dead: &Resource| {
        let is_later = |other: &Resource| match (other.tag(FLEET).zip(dead.tag(FLEET)), other.created.zip(dead.created))
        {
            (Some((its, dead_ones)), _) => its != dead_ones && other.created >= dead.created,
            (None, times) => times.is_some_and(|(its, dead_ones)| its.duration_since(dead_ones) >= FLEET_STARTS_WITHIN),
        };
        instances.iter().any(|other| !is_dead(other) && is_later(other))
    };
    is_struggling || instances.iter().any(|instance| is_lost(instance, template) && !is_followed(instance))
}

fn is_lost(instance: &Resource, template: &Resource) -> bool {
    is_dead(instance) && instance.tag(marks::TEMPLATE) == Some(template.id.as_str())
}

impl Goal for Watch<'_> {
    /// The template and the instances.
    type Seen = (Option<Resource>, Vec<Resource>);
    type Step = ();

    async fn look(&mut self) -> Result<Self::Seen, Stop> {
        let (tagged, named) = marks::queries(self.name);
        let templates = self.finder.search(&launch_template::TYPE, &named, &[]).await?;
        let template = templates.into_iter().find(|template| template.tag(marks::LAUNCH) == Some(self.name));
        let instances = self.finder.search(&instance::TYPE, &tagged, &self.instances.ids()).await?;
        Ok((template, instances))
    }

    fn judge(&mut self, (template, mut instances): Self::Seen) -> Result<Verdict<()>, Stop> {
        let current = template.as_ref().map(|template| template.id.as_str());
        instances.retain(|instance| {
            (instance.tag(marks::LAUNCH) == Some(self.name) || self.instances.knows(&instance.id))
                && instance.tag(marks::TEMPLATE).zip(current).is_none_or(|(its, ours)| its == ours)
        });
        let lost: Vec<String> = instances
            .iter()
            .filter(|instance| template.as_ref().is_some_and(|template| is_lost(instance, template)))
            .map(|instance| instance.id.clone())
            .collect();
        let is_short = template.as_ref().is_some_and(|template| may_be_short(template, &instances));
        let before = self.instances.ids();
        self.instances.observe(instances, Changed::No);
        self.instances.check_none_stopped()?;

        let live = self.instances.live();
        let some = counted(live as usize, "instance", "instances");
        let (is_whole, known) = match self.count {
            Some(count) => (live == count, format!("{live} of {count} instances are known to exist.")),
            None if live == 0 => (false, format!("No live instance carries the tag {}={}.", marks::LAUNCH, self.name)),
            None if is_short => {
                (false, format!("The launch has {some}, and may lack some; --count says how many it needs."))
            }
            None => (true, format!("The launch has {some}.")),
        };
        self.run.state.known_at_deadline.replace(Some(known));
        let holds = is_whole && self.instances.all_run();
        if !holds || before != self.instances.ids() {
            self.goal_seen = GraceTimer::default();
        }
        // A search may lag, in showing a new instance and in dropping one that was torn down.
        if !holds || !self.goal_seen.outlasts(self.run.affordable(Lag::OldLaunch.under(self.run.grace))) {
            return Ok(Verdict::Wait);
        }
        if self.count.is_none() && !lost.is_empty() {
            let message = format!("{} ended. --count checks that enough instances are left.", lost.join(", "));
            self.run.state.warn(Code::InstanceEnded, message);
        }
        Ok(Verdict::Done)
    }
}

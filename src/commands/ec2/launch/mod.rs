//! The goal: exactly `--count` instances of the launch are running.

mod differences;
mod ending;
mod ordering;
mod renewal;
mod watch;

use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;
pub use watch::watch;

use self::renewal::Renewal;
use super::api::Fleets;
use super::instances::{LaunchInstances, is_dead};
use super::orders::{Attempt, Orders};
use super::owner::Known;
use super::preparation::Preparation;
use super::readiness::Readiness;
use super::{Spec, marks, mistakes, shortfall};
use crate::engine::{CallError, Goal, GraceTimer, Lag, Mode, Next, Permit, Run, Stop, Verdict};
use crate::model::{Changed, Code, InstanceEvidence, Problem};
use crate::resources::{Connect, Resource, instance, launch_template, security_group};
use crate::teardown::Finder;

/// EC2 does not say how long it remembers a token. Past this age a replay might launch anew.
const TOKENS_LAST: Duration = Duration::from_secs(12 * 3600);

const MOST_DEATHS_IN_A_ROW: usize = 4;

/// A launch as it is asked for, and the calls that make it.
pub struct Order<'a> {
    pub cloud: Rc<dyn Connect>,
    pub fleets: &'a dyn Fleets,
    pub name: &'a str,
    pub spec: &'a Spec,
    pub readiness: Readiness<'a>,
}

/// What a run has of a launch whose name it has seen to be its own.
pub struct Own {
    pub known: Known,
    pub instances: Vec<(String, InstanceEvidence)>,
}

struct Launch<'a> {
    readiness: Readiness<'a>,
    run: &'a Run,
    finder: Finder,
    permit: Permit,
    fleets: &'a dyn Fleets,
    name: &'a str,
    spec: &'a Spec,
    preparation: Preparation<'a>,
    instances: LaunchInstances<'a>,
    orders: Orders,
    /// The highest attempt that this run has noted on the template, and when.
    noted: Option<(u32, Instant)>,
    /// The attempt that this run was the first to note, and so is no replay.
    raised_to: Option<u32>,
    /// Whether a CreateFleet has had no clear reply, so that instances may exist that nobody knows of.
    outcome_unknown: bool,
    refused_since_unknown: GraceTimer,
    template_shown: bool,
    /// What has become of the write that shows whether a template, which only reads have shown, still exists.
    proof: Proof,
    /// For how long every look has shown the goal.
    goal_seen: GraceTimer,
    strays: GraceTimer,
    /// Why the launch cannot be filled, which stands unless the next look shows otherwise.
    verdict: Option<GivingUp>,
    may_roll_back: bool,
    renewal: Renewal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Proof {
    Untried,
    /// EC2 does not know the template: it is gone, or too new.
    NotFound,
    NotAllowed,
}

struct GivingUp {
    error: CallError,
    attempt: u32,
    /// Whether the token was used up. If not, another process may yet succeed with it.
    token_spent: bool,
}

struct Sighting {
    templates: Vec<Resource>,
    groups: Vec<Resource>,
    instances: Vec<Resource>,
}

enum Step {
    Prepare,
    Prove,
    Renew,
    Order(Attempt),
}

pub async fn launch(run: &Run, order: &Order<'_>) -> Result<(), Stop> {
    launch_as_own(run, order, &mut None).await
}

/// However it ends, fills in `own` if something of the launch may exist.
pub async fn launch_as_own(run: &Run, order: &Order<'_>, own: &mut Option<Own>) -> Result<(), Stop> {
    let &Order { ref cloud, fleets, name, spec, readiness } = order;
    let mut launch = Launch {
        readiness,
        run,
        finder: Finder::new(run, cloud.clone()),
        permit: run.named_part(&run.region)?.permit_creation()?,
        fleets,
        name,
        spec,
        preparation: Preparation::new(run, fleets, name, spec),
        instances: LaunchInstances::new(run, name, readiness.checks),
        orders: Orders::new(spec, run.grace),
        noted: None,
        outcome_unknown: false,
        refused_since_unknown: GraceTimer::default(),
        template_shown: false,
        proof: Proof::Untried,
        goal_seen: GraceTimer::default(),
        strays: GraceTimer::default(),
        raised_to: None,
        verdict: None,
        may_roll_back: false,
        renewal: Renewal::NotDue,
    };
    if spec.user_data.as_ref().is_some_and(String::is_empty) {
        run.state.warn(Code::EmptyUserData, "--user-data is empty, so the instances run no script.");
    }
    mistakes::warn(run, name);
    let mut outcome = launch.until_ready().await;
    match &outcome {
        // Only a run that may not write ends well with the launch expired, or with none.
        Ok(()) if launch.renewal == Renewal::Due => {
            run.state.warn(Code::LaunchExpired, "The launch is past its --ttl. A real run would renew it.")
        }
        Ok(()) if launch.template().is_none() && launch.instances.live() < spec.count => {
            outcome = launch.preparation.check_surroundings().await.map(drop)
        }
        Err(stop) if launch.may_roll_back => {
            let is_gone = launch.roll_back(cloud.clone()).await;
            // A template whose temporary group is gone can launch nothing, so the launch is made anew.
            if is_gone && launch.may_have_lost_its_group(stop) {
                return Box::pin(launch_as_own(run, order, own)).await;
            }
            *own = launch.own(false).filter(|_| !is_gone && run.is_over());
            return Err(launch.explain_rollback(stop, is_gone));
        }
        _ => {}
    }
    launch.list_what_exists(&outcome);
    *own = launch.own(outcome.is_ok());
    outcome.map_err(|stop| launch.explain(stop))
}

impl Launch<'_> {
    async fn until_ready(&mut self) -> Result<(), Stop> {
        let run = self.run;
        loop {
            run.converge(self).await?;
            if run.mode == Mode::Apply && !self.has_reached() {
                self.note_reached().await;
            }
            if run.mode == Mode::DryRun {
                return Ok(());
            }
            if self.readiness.wait(&self.finder, &mut self.instances).await? && !self.has_expired_since_look() {
                return Ok(());
            }
        }
    }

    fn template(&self) -> Option<&Resource> {
        self.preparation.template.as_ref().map(|made| &made.resource)
    }

    fn made_template(&self) -> bool {
        self.preparation.template.as_ref().is_some_and(|made| made.by_us)
    }

    fn has_reached(&self) -> bool {
        self.template().is_some_and(|template| template.tag(marks::REACHED).is_some())
    }

    fn template_age(&self) -> Duration {
        self.template()
            .and_then(|template| template.created)
            .map_or(Duration::ZERO, |created| self.run.clock.since(created))
    }

    /// The highest attempt that is known to have been made, by any process.
    fn highest_attempt(&self) -> u32 {
        self.template()
            .map_or(0, |template| marks::last_attempt(template).0)
            .max(self.noted.map_or(0, |(attempt, _)| attempt))
    }

    fn check_options(&self, resource: &Resource) -> Result<(), Problem> {
        let message = if resource.tag(marks::LAUNCH) != Some(self.name) {
            format!("{} has this launch's name, but settle did not make it.", resource.id)
        } else if resource.tag(marks::OPTIONS) != Some(&marks::options_digest(self.spec)) {
            format!("The launch {} exists with other options ({}).", self.name, resource.id)
        } else {
            return Ok(());
        };
        Err(Problem::failed(
            Code::OptionsDiffer,
            message,
            format!("Choose another name, or first run settle ec2 teardown {}.", self.name),
        ))
    }

    fn must_tear_down(&self, code: Code, message: String) -> Stop {
        Problem::failed(code, message, format!("Run settle ec2 teardown {}, then launch again.", self.name)).into()
    }

    /// Instances that should not be there may be on their way out, or a read may be stale, so that has to last.
    fn has_lasted(&mut self) -> bool {
        self.strays.outlasts(Lag::TagSearch.under(self.run.grace))
    }

    /// Just after a teardown, reads may still show the launch. So a run that has launched nothing itself proves the
    /// template with a write and looks again, or else needs every look to agree for a while.
    fn judge_goal(&mut self, seen_before: GraceTimer) -> Verdict<Step> {
        self.goal_seen = seen_before;
        let lasted = self.goal_seen.extend();
        match &self.preparation.template {
            Some(_) if self.renewal == Renewal::Due && self.run.mode == Mode::Apply => Verdict::Act(Step::Renew),
            Some(made) if made.proven || made.by_us => Verdict::Done,
            Some(_) if self.run.mode == Mode::Apply && self.proof != Proof::NotAllowed => Verdict::Act(Step::Prove),
            _ if lasted >= self.run.affordable(Lag::OldLaunch.under(self.run.grace)) => Verdict::Done,
            _ => Verdict::Wait,
        }
    }

    /// Forgets what only stale reads had shown.
    fn start_over(&mut self) {
        self.preparation.start_over();
        self.instances.withdraw();
        self.orders = Orders::new(self.spec, self.run.grace);
        self.noted = None;
        self.proof = Proof::Untried;
        self.instances = LaunchInstances::new(self.run, self.name, self.readiness.checks);
    }

    fn judge_shortfall(&mut self) -> Result<Verdict<Step>, Stop> {
        if self.template_age() > TOKENS_LAST {
            let message = format!(
                "Only {} of {} instances are left, and the launch is too old to top up safely.",
                self.instances.live(),
                self.spec.count
            );
            return Err(self.must_tear_down(Code::LaunchTooOld, message));
        }
        for (dead, reason) in self.instances.lost() {
            let error = shortfall::death(reason);
            if self.orders.replace(dead) && self.instances.deaths_in_a_row(dead) >= MOST_DEATHS_IN_A_ROW {
                if self.orders.fall_back(shortfall::cause(&error)) {
                    self.warn_of_fallback(&error);
                } else if self.orders.market() == self.spec.market
                    || self.instances.deaths_in_a_row(dead) >= 2 * MOST_DEATHS_IN_A_ROW
                {
                    self.verdict = Some(GivingUp { error, attempt: u32::MAX, token_spent: true });
                }
            }
        }
        // If another process has gone further, what it got is not known yet.
        let highest = self.highest_attempt();
        if let Some(verdict) = self.verdict.take().filter(|verdict| !verdict.token_spent || verdict.attempt >= highest)
        {
            let never_had =
                !self.has_reached() && (self.made_template() || (verdict.token_spent && !self.orders.was_filled()));
            self.may_roll_back = never_had && !self.outcome_unknown;
            return Err(shortfall::problem(&verdict.error, self.orders.missing(), self.spec).into());
        }
        Ok(self.orders.due().map_or(Verdict::Wait, |attempt| Verdict::Act(Step::Order(attempt))))
    }
}

impl Goal for Launch<'_> {
    type Seen = Sighting;
    type Step = Step;

    async fn look(&mut self) -> Result<Sighting, Stop> {
        let (tagged, named) = marks::queries(self.name);
        let expected = self.instances.ids();
        let seeks_group =
            self.template().is_none() || self.spec.temporary_group.is_some() && self.preparation.group.is_none();
        let groups = async {
            if seeks_group { self.finder.search(&security_group::TYPE, &tagged, &[]).await } else { Ok(Vec::new()) }
        };
        let (templates, groups) =
            tokio::try_join!(biased; self.finder.search(&launch_template::TYPE, &named, &[]), groups)?;
        // Last, so that success rests on the freshest read.
        let instances = self.finder.search(&instance::TYPE, &tagged, &expected).await?;
        Ok(Sighting { templates, groups, instances })
    }

    fn judge(&mut self, Sighting { templates, mut groups, mut instances }: Sighting) -> Result<Verdict<Step>, Stop> {
        let goal_seen = std::mem::take(&mut self.goal_seen);
        let template = templates.into_iter().find(|template| template.label == marks::resource_name(self.name));
        // A process with other options may have left its group, having lost the race for the template.
        groups.retain(|group| {
            group.tag(marks::LAUNCH) == Some(self.name) && (template.is_none() || self.check_options(group).is_ok())
        });
        instances
            .retain(|instance| instance.tag(marks::LAUNCH) == Some(self.name) || self.instances.knows(&instance.id));
        if self.template().is_none() {
            let live = instances.iter().filter(|instance| !is_dead(instance) && instance.tag(marks::OPTIONS).is_some());
            if let Err(mut problem) =
                template.iter().chain(&groups).chain(live).try_for_each(|resource| self.check_options(resource))
            {
                problem.message += &differences::named(self.spec, template.as_ref(), &instances);
                let is_sure = template.is_some() || self.run.looks_once() || self.has_lasted();
                return if is_sure { Err(problem.into()) } else { Ok(Verdict::Wait) };
            }
        }
        if self.proof == Proof::NotFound
            && !self.preparation.template.as_ref().is_some_and(|made| made.proven)
            && template.as_ref().map(|shown| &shown.id) != self.template().map(|known| &known.id)
        {
            self.start_over();
        }
        let shown = template.as_ref().map(|template| template.id.clone());
        self.preparation.observe(groups.pop(), template);
        let current = self.template().map(|template| template.id.clone());
        self.template_shown = shown.is_some() && shown == current;

        let is_ours = |instance: &Resource| {
            instance.tag(marks::TEMPLATE).zip(current.as_deref()).is_none_or(|(its, ours)| its == ours)
        };
        let (ours, mut strays): (Vec<_>, Vec<_>) = instances.into_iter().partition(is_ours);
        strays.retain(|stray| !is_dead(stray));
        self.note_expiry(&ours);
        self.instances.observe(ours, if self.outcome_unknown { Changed::Yes } else { Changed::No });
        self.instances.check_none_stopped()?;
        let live = self.instances.live();
        let count = self.spec.count;
        // What a script has started has no template, and --wait-only confirms that too.
        let lacks_template = current.is_none() && self.run.mode != Mode::WaitOnly;
        let stray =
            strays.pop().map(|stray| stray.id).or_else(|| self.instances.ids().pop().filter(|_| lacks_template));
        if stray.is_none() && self.instances.shown() <= count {
            self.strays = GraceTimer::default();
        } else if !self.has_lasted() {
            if self.run.mode == Mode::DryRun {
                let message =
                    "Some instances do not fit this launch. Unless a search is lagging, a real run will be refused.";
                self.run.state.warn(Code::EarlierLaunch, message);
            }
            return Ok(Verdict::Wait);
        } else if let Some(stray) = stray.filter(|stray| live != count || !self.instances.knows(stray)) {
            return Err(self
                .must_tear_down(Code::EarlierLaunch, format!("{stray} is left from an earlier launch of this name.")));
        } else if live > count {
            return Err(self.must_tear_down(
                Code::TooManyInstances,
                format!("{live} instances carry the launch's tag, not {count}."),
            ));
        }
        match current {
            _ if live == count && self.instances.all_run() => Ok(self.judge_goal(goal_seen)),
            _ if live == count => Ok(Verdict::Wait),
            _ if live > count || self.run.mode == Mode::WaitOnly => Ok(Verdict::Wait),
            None => Ok(Verdict::Act(Step::Prepare)),
            Some(_) => self.judge_shortfall(),
        }
    }

    async fn act(&mut self, step: Step) -> Result<Next, Stop> {
        match step {
            Step::Renew => self.renew().await,
            Step::Prove => self.prove_template().await,
            Step::Order(attempt) => self.order(attempt).await,
            Step::Prepare => {
                self.preparation.advance(&self.permit, &*self.finder.calls(&security_group::TYPE)).await.inspect_err(
                    |stop| {
                        let made_group = self.preparation.group.as_ref().is_some_and(|group| group.by_us);
                        self.may_roll_back =
                            made_group && stop.refusal().is_some() && !self.preparation.template_reply_lost;
                    },
                )
            }
        }
    }
}

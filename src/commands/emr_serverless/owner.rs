//! An application as an owner: its job runs end first, and then it is stopped or deleted.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use jiff::Timestamp;
use tokio::time::Instant;

use super::jobs::{self, JobReader};
use super::request::{Action, Jobs, Options};
use super::verdict::{self, Verdict};
use crate::engine::{GraceTimer, Mode, RESEND_AFTER, Run, Stop};
use crate::model::{Changed, Item, Problem, Target};
use crate::resources::emr_serverless::updated;
use crate::resources::{Connect, Phase, Resource, ResourceType, job_run, session};
use crate::select::Selectors;
use crate::teardown::{Claim, Finder, Found, Inventory, Owner, Stage, close};

/// What is unfinished in an application, and the end of each job run that has a row.
struct Work {
    jobs: Vec<Resource>,
    sessions: Vec<Resource>,
}

pub struct Application<'a> {
    pub target: Target,
    finder: Finder,
    inventory: Inventory,
    of: &'static ResourceType,
    stages: [Stage; 2],
    options: Options,
    /// Nothing if it was named.
    selectors: Option<&'a Selectors>,
    jobs: JobReader,
    sessions: JobReader,
    /// As the first look found it.
    first: RefCell<Option<Resource>>,
    /// As the latest look before this run's first write found it. A stop counts as a change of the application.
    untouched: RefCell<Option<Resource>>,
    /// As of the latest reading of its job runs, so that the report still has it after the stop.
    idle_since: Cell<Option<Timestamp>>,
    /// For how long there has been a reason to leave it.
    spared: Cell<GraceTimer>,
}

impl<'a> Application<'a> {
    pub fn new(
        run: &Run,
        cloud: Rc<dyn Connect>,
        id: &str,
        position: usize,
        options: Options,
        selectors: Option<&'a Selectors>,
    ) -> Self {
        let (of, inventory) = (options.action.resource_type(), Inventory::new(run, id, position, &[]));
        let target = inventory.target(of, id);
        target.edit(|row| row.why = selectors.map(|_| "it goes only if it proves to match the selectors".into()));
        Self {
            target,
            finder: Finder::new(run, cloud),
            inventory,
            of,
            stages: [Stage::remove(&job_run::TYPE, 0), Stage::remove(of, 1)],
            options,
            selectors,
            jobs: JobReader::new(&job_run::TYPE),
            sessions: JobReader::new(&session::TYPE),
            first: RefCell::default(),
            untouched: RefCell::default(),
            idle_since: Cell::default(),
            spared: Cell::default(),
        }
    }

    /// Makes the plan's look. Nothing if that failed, which its rows then say.
    pub async fn planned(self) -> Option<Self> {
        let outcome = self.survey_all().await;
        self.jobs.forget();
        self.sessions.forget();
        outcome.inspect_err(|stop| close(&self, &Err(stop.clone()))).ok().map(|()| self)
    }

    /// Whether it counts towards `--max-targets`.
    pub fn counts(&self) -> bool {
        let is_ending = |first: &Resource| self.is_reaching_goal(&(self.of.phase)(first));
        self.target.is_open() && !self.first.borrow().as_ref().is_some_and(is_ending)
    }

    fn id(&self) -> &str {
        &self.inventory.owner
    }

    fn run(&self) -> &Run {
        &self.finder.run
    }

    fn is_reaching_goal(&self, phase: &Phase) -> bool {
        matches!((phase, self.options.action), (Phase::Gone, _) | (Phase::Leaving, Action::Stop))
    }

    fn matches(&self, application: &Resource) -> bool {
        let Resource { label, created, tags, .. } = application;
        self.selectors.is_none_or(|selectors| selectors.match_all(label, *created, tags, &self.run().clock))
    }

    /// Whether only a listing, which shows no tags, speaks for it so far.
    fn is_candidate(&self) -> bool {
        self.selectors.is_some() && self.run().saved_plan().is_none() && self.first.borrow().is_none()
    }

    /// EMR Serverless does not know the id, which is also what a wrong region looks like.
    fn record_unknown(&self) {
        let (id, part) = (self.id(), self.inventory.part());
        let was_seen = self.first.borrow().is_some();
        let planned = part.as_ref().and_then(|part| part.item(self.of.kind, id));
        let was_seen_by_plan = planned.is_some_and(|item| item.is_agreed() && item.state.is_some());
        let was_deleted = self.options.action == Action::Delete && self.inventory.may_have_deleted(self.of, id);
        let message = format!("EMR Serverless has no application {id} in {} for this account.", self.run().region);
        if self.is_candidate() {
            self.target.withdraw();
        } else if was_deleted || (was_seen_by_plan && !was_seen) {
            self.target.saw("gone");
            self.target.saw_effect();
            self.target.confirm();
        } else if was_seen {
            self.inventory.record(self.of, Vec::new());
        } else if self.options.missing_ok {
            self.target.warn("NotFound", message);
            self.target.confirm();
        } else {
            let hint = "Check --region and --profile, and that this is the application's id: a job run's looks the \
                        same. A deleted application is forgotten after a while; --missing-ok accepts that.";
            self.target.fail(Problem::failed("NotFound", message, hint));
        }
    }

    /// Nothing if it could not be listed.
    async fn read_work(&self, application: &Resource, began: Instant) -> Result<Option<Work>, Stop> {
        let Some(sessions) = self.read_sessions(application, began).await? else { return Ok(None) };
        let Some(mut jobs) = self.jobs.unfinished(&self.finder, application, self.options.idle_for, began).await?
        else {
            return Ok(None);
        };
        jobs::add_unlisted(&self.finder, self.id(), &mut jobs, self.inventory.ids(job_run::KIND)).await?;
        Ok(Some(Work { jobs, sessions }))
    }

    async fn read_sessions(&self, application: &Resource, began: Instant) -> Result<Option<Vec<Resource>>, Stop> {
        let Some(facts) = application.facts.as_ref().filter(|facts| facts.has_sessions || facts.has_notebooks) else {
            return Ok(Some(Vec::new()));
        };
        match self.sessions.unfinished(&self.finder, application, self.options.idle_for, began).await {
            // Releases before 7.13.0 have no sessions to list.
            Err(stop) if !facts.has_sessions && stop.has_code("ValidationException") => Ok(Some(Vec::new())),
            sessions => sessions,
        }
    }

    /// When it last changed, leaving out a stop that this run, or an earlier one under the same plan, has sent.
    fn last_change(&self) -> Option<Timestamp> {
        let (untouched, part) = (self.untouched.borrow(), self.inventory.part());
        let untouched = untouched.as_ref()?;
        let has_stopped_since = |item: &&Item| {
            matches!(item.state.as_deref(), Some("STARTING" | "STARTED" | "STOPPING"))
                && matches!(&*untouched.state, "STOPPING" | "STOPPED")
        };
        let planned = part.as_ref().and_then(|part| part.item(self.of.kind, self.id())).filter(has_stopped_since);
        planned.and_then(|item| item.evidence.idle_since).or(updated(untouched))
    }

    /// Whether its job runs could change what happens next.
    fn needs_jobs(&self, phase: &Phase, is_first_look: bool) -> bool {
        let only_waits = self.run().mode == Mode::WaitOnly && self.selectors.is_none();
        let is_stopping = matches!(phase, Phase::Leaving) && !is_first_look;
        !(only_waits || is_stopping || self.is_reaching_goal(phase))
    }

    fn judge(&self, application: &Resource, phase: &Phase, work: Option<&Work>) -> Verdict {
        match work {
            _ if self.is_reaching_goal(phase) => Verdict::Clear,
            _ if !self.matches(application) => Verdict::Keep("it no longer matches the selectors".into()),
            None if matches!(phase, Phase::Leaving) || self.run().mode == Mode::WaitOnly => Verdict::Clear,
            None => Verdict::Wait("its job runs to be listed".into()),
            Some(Work { jobs, sessions }) => {
                let since = self.last_change().max(self.jobs.last_change.get()).max(self.sessions.last_change.get());
                let is_idle = self.options.idle_for.is_some() && jobs.is_empty() && sessions.is_empty();
                self.idle_since.set(since.filter(|_| is_idle));
                let idle = since.map(|since| self.run().clock.since(since));
                let by_jobs = verdict::by_jobs(self.options, self.selectors.is_some(), jobs, idle);
                match by_jobs {
                    Verdict::Keep(_) | Verdict::Refuse(_) => by_jobs,
                    _ => verdict::by_sessions(self.options, self.selectors.is_some(), sessions).unwrap_or(by_jobs),
                }
            }
        }
    }

    /// After a write, a reason to leave it may be a stale read of an application that is on its way out. So it has to last.
    fn is_in_doubt(&self, verdict: &Verdict) -> bool {
        let mut spared = self.spared.take();
        if !matches!(verdict, Verdict::Keep(_) | Verdict::Refuse(_)) || self.target.changed() == Changed::No {
            return false;
        }
        let lasted = spared.extend();
        self.spared.set(spared);
        lasted < RESEND_AFTER.min(self.run().grace)
    }

    fn record(&self, mut application: Resource, phase: Phase, verdict: Verdict) {
        application.evidence.idle_since = self.idle_since.get();
        let cause = if self.selectors.is_some() { "it matches" } else { "named" };
        let state = self.first.borrow().as_ref().map(|first| first.state.clone()).unwrap_or_default();
        let why = format!("{cause}, found {state}");
        self.target.edit(|row| row.why = self.matches(&application).then(|| why.as_str().into()));
        let ours = Claim::Ours(why);
        let (is_in_doubt, mut refusal) = (self.is_in_doubt(&verdict), None);
        let (claim, phase) = match verdict {
            _ if is_in_doubt => (ours, Phase::Later("a later look, as it seems to be in use again".into())),
            Verdict::Clear => (ours, phase),
            Verdict::Wait(what) => (ours, Phase::Later(what)),
            Verdict::Keep(reason) => (Claim::Kept(reason), Phase::Later(String::new())),
            Verdict::Refuse(problem) => {
                refusal = Some(problem);
                (ours, Phase::Later(String::new()))
            }
        };
        let has_notebooks = application.facts.as_ref().is_some_and(|facts| facts.has_notebooks);
        self.inventory.record(self.of, vec![Found { resource: application, claim, phase }]);
        refusal.into_iter().for_each(|problem| self.target.fail(problem));
        if self.target.is_open()
            && has_notebooks
            && self.run().mode != Mode::WaitOnly
            && (self.selectors.is_some() || self.run().mode == Mode::DryRun)
        {
            let message = "EMR Studio or Livy may connect to it, and AWS does not say whether it lists their sessions.";
            self.target.warn("SessionsNotChecked", message);
        }
    }

    /// A job run gets a row only if it is to be cancelled.
    fn record_jobs(&self, jobs: Vec<Resource>, may_cancel: bool) {
        let with_rows = self.inventory.ids(job_run::KIND);
        let judge = |job: Resource| {
            let row = with_rows.contains(&job.id).then(|| self.inventory.target(&job_run::TYPE, &job.id));
            let mut phase = (job_run::TYPE.phase)(&job);
            let claim = match row.as_ref().map(Target::changed) {
                _ if may_cancel => Claim::Ours("it has not finished".into()),
                Some(Changed::Yes) => {
                    phase = if jobs::is_finished(&job) { phase } else { Phase::Leaving };
                    Claim::Foreign
                }
                Some(_) => Claim::Kept("its application is left as it is".into()),
                None => Claim::Foreign,
            };
            // A cancellation whose reply was lost took no effect if the job run came to another end.
            if jobs::is_finished(&job) && job.state != job_run::CANCELLED {
                row.filter(|row| row.changed() == Changed::Unknown)
                    .into_iter()
                    .for_each(|row| row.set_changed(Changed::No));
            }
            Found { resource: job, claim, phase }
        };
        self.inventory.record(&job_run::TYPE, jobs.into_iter().map(judge).collect());
    }

    /// Follows the job runs that have rows, and cancels none.
    async fn follow_jobs(&self) -> Result<(), Stop> {
        if self.inventory.has_open(job_run::KIND) {
            let mut jobs = Vec::new();
            // They go with their application.
            if self.target.read(|row| matches!(row.state.as_deref(), Some("TERMINATED" | "gone"))) != Some(true) {
                jobs::add_unlisted(&self.finder, self.id(), &mut jobs, self.inventory.ids(job_run::KIND)).await?;
            }
            self.record_jobs(jobs, false);
        }
        Ok(())
    }
}

impl Owner for Application<'_> {
    fn finder(&self) -> &Finder {
        &self.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The application decides whether its job runs may be cancelled, and they decide whether it may go. So every look
    /// takes in both.
    async fn survey(&self, _: &'static ResourceType) -> Result<(), Stop> {
        self.survey_all().await
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        // Its outcome is final: what was kept is not taken after all, and a goal that was seen has been met.
        if !self.target.is_open() {
            return self.follow_jobs().await;
        }
        let (began, is_first_look) = (Instant::now(), self.first.borrow().is_none());
        let cancels = self.options.jobs == Jobs::Cancel && self.run().mode != Mode::WaitOnly;
        if cancels && is_first_look {
            self.inventory.expect_planned(&job_run::TYPE);
        }
        let wanted = Resource { id: self.id().into(), ..Resource::default() };
        let Some(application) = self.finder.with_details(self.of, vec![wanted]).await?.pop() else {
            self.record_unknown();
            return self.follow_jobs().await;
        };
        if self.is_candidate() && !self.matches(&application) {
            self.target.withdraw();
            return Ok(());
        }
        self.first.borrow_mut().get_or_insert_with(|| application.clone());
        if self.target.changed() == Changed::No {
            self.untouched.replace(Some(application.clone()));
        }
        let phase = (self.of.phase)(&application);
        // It goes on showing as stopped until it is terminated.
        let is_stopped = self.options.action == Action::Delete && matches!(phase, Phase::Ready);
        if is_stopped && self.inventory.has_just_deleted(self.of, self.id()) {
            self.record(application, Phase::Held("its deletion to show".into()), Verdict::Clear);
            return self.follow_jobs().await;
        }
        let work = if self.needs_jobs(&phase, is_first_look) && self.matches(&application) {
            self.read_work(&application, began).await?
        } else {
            None
        };
        let verdict = self.judge(&application, &phase, work.as_ref());
        self.record(application, phase, verdict);
        match work {
            Some(work) => self.record_jobs(work.jobs, cancels && self.target.is_open()),
            None => self.follow_jobs().await?,
        }
        Ok(())
    }
}

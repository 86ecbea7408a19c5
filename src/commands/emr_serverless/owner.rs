//! An application as an owner: its job runs end first, and then it is stopped or deleted.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::Instant;

use super::jobs::{self, JobReader};
use super::request::{Action, Jobs, Options};
use super::verdict::{self, Clearance};
use crate::engine::{GraceTimer, Lag, Mode, Run, Stop};
use crate::model::{Changed, Code, Item, Problem, WORK_WILL_BE_WAITED_FOR};
use crate::resources::emr_serverless::updated;
use crate::resources::{Connect, Facts, Phase, Resource, ResourceType, job_run, session};
use crate::select::Selectors;
use crate::teardown::{
    Claim, Context, Entry, Finder, Findings, Focus, Found, Inventory, Owner, Ruling, Setup, Stage, Teardown,
};

/// What is unfinished in an application, and the end of each job run that has a row.
struct Work {
    jobs: Vec<Resource>,
    sessions: Vec<Resource>,
}

pub struct Application<'a> {
    run: Run,
    id: String,
    of: &'static ResourceType,
    options: Options,
    /// Nothing if it was named.
    selectors: Option<&'a Selectors>,
    jobs: JobReader,
    sessions: JobReader,
    memory: RefCell<Sightings>,
}

#[derive(Default)]
struct Sightings {
    /// As the first look found it.
    first_state: Option<String>,
    /// As the latest look before this run's first write found it. A stop counts as a change of the application.
    untouched: Option<Resource>,
    /// As of the latest reading of its job runs, so that the report still has it after the stop.
    idle_since: Option<Timestamp>,
    /// For how long there has been a reason to leave it.
    spared: GraceTimer,
}

impl<'a> Application<'a> {
    pub fn teardown(
        run: &Run,
        cloud: Rc<dyn Connect>,
        id: &str,
        position: usize,
        options: Options,
        selectors: Option<&'a Selectors>,
    ) -> Teardown<'a> {
        let of = options.action.resource_type();
        let jobs = JobReader::new(&job_run::TYPE);
        let sessions = JobReader::new(&session::TYPE);
        let owner = Self {
            run: run.clone(),
            id: id.into(),
            of,
            options,
            selectors,
            jobs,
            sessions,
            memory: RefCell::default(),
        };
        let teardown = Teardown::of(Finder::new(run, cloud), position, Rc::new(owner));
        teardown.rule(
            of,
            id,
            Ruling::Why(selectors.map(|_| "it goes only if it proves to match the selectors".into())),
        );
        teardown
    }

    fn own<T: Default>(&self, inventory: &Inventory, read: impl FnOnce(&Entry) -> T) -> T {
        inventory.read(self.of.kind, &self.id, read).unwrap_or_default()
    }

    fn is_untouched(&self, inventory: &Inventory) -> bool {
        self.own(inventory, |entry| entry.changed() == Changed::No)
    }

    fn was_seen(&self) -> bool {
        self.memory.borrow().first_state.is_some()
    }

    fn cancels_jobs(&self) -> bool {
        self.options.jobs == Jobs::Cancel && !self.only_waits()
    }

    fn only_waits(&self) -> bool {
        self.run.mode == Mode::WaitOnly
    }

    fn matches(&self, application: &Resource) -> bool {
        let Resource { label, created, tags, .. } = application;
        self.selectors.is_none_or(|selectors| selectors.match_all(label, *created, tags, &self.run.clock))
    }

    /// Whether only a listing, which shows no tags, speaks for it so far.
    fn is_candidate(&self) -> bool {
        self.selectors.is_some() && self.run.saved_plan().is_none() && !self.was_seen()
    }

    fn ruling(&self, rulings: impl IntoIterator<Item = Ruling>) -> Findings {
        let rulings = rulings.into_iter().map(|ruling| (self.of, self.id.clone(), ruling)).collect();
        Findings { rulings, ..Findings::default() }
    }

    /// EMR Serverless does not know the id, which is also what a wrong region looks like.
    fn judge_unknown(&self, inventory: &Inventory) -> Findings {
        let planned = inventory.planned(self.of.kind, &self.id);
        let was_seen_by_plan = planned.is_some_and(|item| item.is_agreed() && item.state.is_some());
        let was_deleted = self.options.action == Action::Delete && self.own(inventory, Entry::may_be_deleted);
        let message = format!("EMR Serverless has no application {} in {} for this account.", self.id, self.run.region);
        if self.is_candidate() {
            self.ruling([Ruling::Withdraw])
        } else if was_deleted || (was_seen_by_plan && !self.was_seen()) {
            self.ruling([Ruling::Effect(Changed::Yes), Ruling::Gone(Some("gone"))])
        } else if self.was_seen() {
            Findings::of(self.of, Vec::new())
        } else if self.options.missing_ok {
            self.ruling([Ruling::Warn(Code::NotFound, message), Ruling::Gone(None)])
        } else {
            let hint = "Check --region and --profile, and that this is the application's id: a job run's looks the \
                        same. A deleted application is forgotten after a while; --missing-ok accepts that.";
            self.ruling([Ruling::Fail(Problem::failed(Code::NotFound, message, hint))])
        }
    }

    /// Nothing if it could not be listed.
    async fn read_work(
        &self,
        context: Context<'_>,
        application: &Resource,
        began: Instant,
    ) -> Result<Option<Work>, Stop> {
        let finder = context.finder;
        let idle_for = self.options.idle_for;
        let sessions = match application.facts {
            Facts::Serverless { has_sessions, has_notebooks, .. } if has_sessions || has_notebooks => {
                match self.sessions.unfinished(finder, application, idle_for, began).await {
                    Err(stop) if !has_sessions && stop.refusal().is_some_and(session::is_not_offered) => {
                        Some(Vec::new())
                    }
                    sessions => sessions?,
                }
            }
            _ => Some(Vec::new()),
        };
        let Some(sessions) = sessions else { return Ok(None) };
        let Some(mut jobs) = self.jobs.unfinished(finder, application, idle_for, began).await? else { return Ok(None) };
        jobs::add_unlisted(finder, &self.id, &mut jobs, context.inventory.ids(job_run::KIND)).await?;
        Ok(Some(Work { jobs, sessions }))
    }

    /// When it last changed, leaving out a stop that this run, or an earlier one under the same plan, has sent.
    fn last_change(&self, inventory: &Inventory) -> Option<Timestamp> {
        let memory = self.memory.borrow();
        let untouched = memory.untouched.as_ref()?;
        let has_stopped_since = |item: &Item| {
            matches!(item.state.as_deref(), Some("STARTING" | "STARTED" | "STOPPING"))
                && matches!(&*untouched.state, "STOPPING" | "STOPPED")
        };
        let planned = inventory.planned(self.of.kind, &self.id).filter(has_stopped_since);
        planned.and_then(|item| item.evidence.idle_since).or(updated(untouched))
    }

    /// Whether its job runs could change what happens next.
    fn needs_jobs(&self, phase: &Phase, is_first_look: bool) -> bool {
        let is_stopping = matches!(phase, Phase::Leaving) && !is_first_look;
        !((self.only_waits() && self.selectors.is_none()) || is_stopping || self.options.action.is_reached_by(phase))
    }

    fn verdict(&self, inventory: &Inventory, application: &Resource, phase: &Phase, work: Option<&Work>) -> Clearance {
        match work {
            _ if self.options.action.is_reached_by(phase) => Clearance::Clear,
            _ if !self.matches(application) => Clearance::Keep("it no longer matches the selectors".into()),
            None if matches!(phase, Phase::Leaving) || self.only_waits() => Clearance::Clear,
            None => Clearance::Wait("its job runs to be listed".into()),
            Some(Work { jobs, sessions }) => {
                let since =
                    self.last_change(inventory).max(self.jobs.last_change.get()).max(self.sessions.last_change.get());
                let is_idle = self.options.idle_for.is_some() && jobs.is_empty() && sessions.is_empty();
                self.memory.borrow_mut().idle_since = since.filter(|_| is_idle);
                let idle = since.map(|since| self.run.clock.since(since));
                let by_jobs = verdict::by_jobs(self.options, self.selectors.is_some(), jobs, idle);
                match by_jobs {
                    Clearance::Keep(_) | Clearance::Refuse(_) => by_jobs,
                    _ => verdict::by_sessions(self.options, self.selectors.is_some(), sessions).unwrap_or(by_jobs),
                }
            }
        }
    }

    /// After a write, a reason to leave it may be a stale read of an application that is on its way out. So it has to last.
    fn is_in_doubt(&self, inventory: &Inventory, verdict: &Clearance) -> bool {
        let spared = &mut self.memory.borrow_mut().spared;
        if !matches!(verdict, Clearance::Keep(_) | Clearance::Refuse(_)) || self.is_untouched(inventory) {
            *spared = GraceTimer::default();
            return false;
        }
        !spared.outlasts(Lag::AcceptedWrite.most().min(self.run.grace))
    }

    /// Also returns whether the application is still to go.
    fn judge(
        &self,
        inventory: &Inventory,
        mut application: Resource,
        phase: Phase,
        verdict: Clearance,
    ) -> (Findings, bool) {
        let is_in_doubt = self.is_in_doubt(inventory, &verdict);
        let memory = self.memory.borrow();
        application.evidence.idle_since = memory.idle_since;
        let cause = if self.selectors.is_some() { "it matches" } else { "named" };
        let mut why = format!("{cause}, found {}", memory.first_state.as_deref().unwrap_or_default());
        if self.options.jobs == Jobs::Drain && matches!(verdict, Clearance::Wait(_)) {
            why = format!("{why}; {WORK_WILL_BE_WAITED_FOR}");
        }
        let mut rulings = vec![Ruling::Why(self.matches(&application).then(|| why.clone()))];
        let ours = inventory.within_plan(self.of, &application, Claim::Ours(why));
        let (claim, phase) = match verdict {
            _ if is_in_doubt => (ours, Phase::Later("another check, as it seems to be in use again".into())),
            Clearance::Clear => (ours, phase),
            Clearance::Wait(what) => (ours, Phase::Later(what)),
            Clearance::Keep(reason) => (Claim::Kept(reason), Phase::Later(String::new())),
            Clearance::Refuse(problem) => {
                rulings.push(Ruling::Fail(problem));
                (ours, Phase::Later(String::new()))
            }
        };
        let has_notebooks = matches!(application.facts, Facts::Serverless { has_notebooks: true, .. });
        let found = Found { resource: application, claim, phase };
        let is_to_go = found.is_to_go() && !matches!(rulings.last(), Some(Ruling::Fail(_)));
        let is_shown = self.selectors.is_some() || self.run.mode == Mode::DryRun;
        if is_to_go && has_notebooks && is_shown && !self.only_waits() {
            let message = "EMR Studio or Livy may connect to it, and AWS does not say whether it lists their sessions.";
            rulings.push(Ruling::Warn(Code::SessionsNotChecked, message.into()));
        }
        (Findings { searches: vec![(self.of, vec![found])], ..self.ruling(rulings) }, is_to_go)
    }

    /// Follows the job runs that have rows, and cancels none. They go with their application.
    async fn follow_jobs(&self, context: Context<'_>, mut findings: Findings, is_gone: bool) -> Result<Findings, Stop> {
        if context.inventory.has_open(job_run::KIND) {
            let mut jobs = Vec::new();
            if !is_gone {
                jobs::add_unlisted(context.finder, &self.id, &mut jobs, context.inventory.ids(job_run::KIND)).await?;
            }
            jobs::judge(context.inventory, jobs, false, &mut findings);
        }
        Ok(findings)
    }

    async fn search(&self, context: Context<'_>) -> Result<Findings, Stop> {
        let inventory = context.inventory;
        // Its outcome is final: what was kept is not taken after all, and a goal that was seen has been met.
        if !self.own(inventory, Entry::is_open) {
            let is_gone = |entry: &Entry| entry.row(|row| matches!(row.state.as_deref(), Some("TERMINATED" | "gone")));
            return self.follow_jobs(context, Findings::default(), self.own(inventory, is_gone) == Some(true)).await;
        }
        let began = Instant::now();
        let is_first_look = !self.was_seen();
        let wanted = Resource { id: self.id.clone(), ..Resource::default() };
        let Some(application) = context.finder.with_details(self.of, vec![wanted]).await?.pop() else {
            let findings = self.judge_unknown(inventory);
            let is_gone = matches!(findings.rulings.last(), Some((.., Ruling::Gone(Some(_)))));
            return self.follow_jobs(context, findings, is_gone).await;
        };
        if self.is_candidate() && !self.matches(&application) {
            return Ok(self.ruling([Ruling::Withdraw]));
        }
        self.memory.borrow_mut().first_state.get_or_insert_with(|| application.state.clone());
        if self.is_untouched(inventory) {
            self.memory.borrow_mut().untouched = Some(application.clone());
        }
        let phase = (self.of.phase)(&application);
        let is_gone = application.state == "TERMINATED";
        // It goes on showing as stopped until it is terminated.
        let is_stopped = self.options.action == Action::Delete && matches!(phase, Phase::Ready);
        if is_stopped && self.own(inventory, Entry::is_just_deleted) {
            let (findings, _) =
                self.judge(inventory, application, Phase::Held("its deletion to show".into()), Clearance::Clear);
            return self.follow_jobs(context, findings, false).await;
        }
        let work = if self.needs_jobs(&phase, is_first_look) && self.matches(&application) {
            self.read_work(context, &application, began).await?
        } else {
            None
        };
        let verdict = self.verdict(inventory, &application, &phase, work.as_ref());
        let (mut findings, is_to_go) = self.judge(inventory, application, phase, verdict);
        let Some(work) = work else { return self.follow_jobs(context, findings, is_gone).await };
        jobs::judge(inventory, work.jobs, self.cancels_jobs() && is_to_go, &mut findings);
        Ok(findings)
    }
}

#[async_trait(?Send)]
impl Owner for Application<'_> {
    fn setup(&self) -> Setup {
        let planned = Vec::from_iter(self.cancels_jobs().then_some(&job_run::TYPE));
        Setup { planned, ..Setup::new(&self.id, &[Stage::remove(&job_run::TYPE, 0), Stage::remove(self.of, 1)]) }
    }

    /// The application decides whether its job runs may be cancelled, and they decide whether it may go. So every look
    /// takes in both.
    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        let findings = self.search(context).await;
        // No write may rest on the plan's listing.
        if matches!(focus, Focus::Ahead) {
            self.jobs.forget();
            self.sessions.forget();
        }
        findings
    }
}

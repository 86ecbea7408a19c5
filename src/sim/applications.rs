//! A model of EMR Serverless in one region. It refuses what AWS refuses, and panics at a write that settle must not send.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::Instant;

use super::codes;
use super::network::{Network, Wire, page, refusal, seconds};
use super::timeline::Timeline;
use crate::commands::emr_serverless::{Action, Jobs, Options};
use crate::engine::{CallResult, Page, Permit};
use crate::model::Kind;
use crate::resources::emr_serverless::updated;
use crate::resources::{Calls, Connect, Facts, Query, Resource, ResourceType, application, job_run, session};

const PAGE_SIZE: usize = 2;

pub fn is_unfinished(job: &Resource) -> bool {
    !["SUCCESS", "FAILED", "CANCELLED"].contains(&&*job.state)
}

pub fn is_open(session: &Resource) -> bool {
    !["TERMINATED", "FAILED"].contains(&&*session.state)
}

/// True for a session that is open, and that nobody has told to end.
pub fn is_in_use(session: &Resource) -> bool {
    is_open(session) && session.state != "TERMINATING"
}

pub fn changed_at(mut resource: Resource, state: &str, at: Timestamp) -> Resource {
    let has_sessions = matches!(resource.facts, Facts::Serverless { has_sessions: true, .. });
    resource.facts = Facts::Serverless { updated: at, has_sessions, has_notebooks: false };
    Resource { state: state.into(), ..resource }
}

pub struct Job {
    pub life: Timeline<Resource>,
    /// When it came, if that was during a run, which may not have seen it.
    pub surprise: Option<Instant>,
}

#[derive(Default)]
pub struct Application {
    pub life: Timeline<Resource>,
    pub jobs: BTreeMap<String, Job>,
    pub sessions: Vec<Timeline<Resource>>,
    /// Whether the command line names it, or the selectors match it.
    pub is_wanted: bool,
    /// What its first stop brings about: a new job run, or a 404 for a few seconds.
    pub restarts: bool,
    pub blinks: bool,
    pub restart_at: Option<Instant>,
    pub hidden_until: Option<Instant>,
    pub deleted_at: Option<Instant>,
}

impl Application {
    pub fn enable_sessions(&mut self) {
        self.life.amend_always(|its| {
            if let Facts::Serverless { has_sessions, .. } = &mut its.facts {
                *has_sessions = true;
            }
        });
    }

    pub fn takes_sessions(&self) -> bool {
        matches!(self.life.first().facts, Facts::Serverless { has_sessions: true, .. })
    }
}

pub struct Service {
    pub network: Rc<Network>,
    pub options: Options,
    pub applications: RefCell<BTreeMap<String, Application>>,
    /// The ids that a plan lists as planned, once there is one.
    pub agreed: RefCell<Option<BTreeSet<String>>>,
    /// The ids that an accepted write has named.
    pub written: RefCell<BTreeSet<String>>,
}

fn missing<T>(kind: Kind) -> CallResult<T> {
    refusal(404, codes::not_found(kind), "")
}

fn wrong_state(kind: Kind) -> CallResult<()> {
    refusal(400, codes::in_use(kind), "")
}

impl Service {
    pub fn new(network: &Rc<Network>, options: Options) -> Rc<Self> {
        Rc::new(Self {
            network: network.clone(),
            options,
            applications: RefCell::default(),
            agreed: RefCell::default(),
            written: RefCell::default(),
        })
    }

    pub fn time_of(&self, at: Instant) -> Timestamp {
        let now = Instant::now();
        self.network.stamp(now.duration_since(at).as_secs() as i64 - at.duration_since(now).as_secs() as i64)
    }

    pub fn enter(&self, life: &mut Timeline<Resource>, at: Instant, state: &str) {
        life.change(at, |resource| *resource = changed_at(resource.clone(), state, self.time_of(at)));
    }

    /// A job run that starts its application if need be, and ends by itself at `end`.
    pub fn submit(&self, application: &mut Application, at: Instant, end: Instant, surprise: Option<Instant>) {
        let Some(found) = application.life.at(at).filter(|_| application.deleted_at.is_none()).cloned() else { return };
        if !["STARTING", "STARTED"].contains(&&*found.state) {
            self.enter(&mut application.life, at, "STARTING");
            self.enter(&mut application.life, at + seconds(3), "STARTED");
        }
        let (id, mut life) = (format!("{}job{}", found.id, application.jobs.len()), Timeline::default());
        let job = Resource { id: id.clone(), created: Some(self.time_of(at)), ..Resource::default() };
        let state = self.network.pick(&["SUBMITTED", "QUEUED", "RUNNING"]);
        life.set(at, Some(changed_at(job_run::of_application(&found.id, job), state, self.time_of(at))));
        self.enter(&mut life, end, "SUCCESS");
        application.jobs.insert(id, Job { life, surprise });
    }

    /// A session that has been in `state` for `age` seconds, and that its user terminates at `end`.
    pub fn add_session(&self, application: &mut Application, state: &str, age: i64, end: Option<Instant>) {
        let since = self.network.stamp(age);
        let id = format!("session{:02}", application.sessions.len());
        let mut life =
            Timeline::of(changed_at(Resource { id, created: Some(since), ..Resource::default() }, state, since));
        if let Some(end) = end {
            self.enter(&mut life, end, "TERMINATED");
        }
        application.sessions.push(life);
    }

    /// Lets the job runs come that are due by now.
    pub fn catch_up(&self) {
        for application in self.applications.borrow_mut().values_mut() {
            if let Some(at) = application.restart_at.take_if(|at| *at <= Instant::now()) {
                self.submit(application, at, at + seconds(1 + self.network.up_to(90)), Some(at));
            }
        }
    }

    fn with<T>(&self, id: &str, serve: impl FnOnce(&mut Application) -> CallResult<T>) -> CallResult<T> {
        self.catch_up();
        let mut applications = self.applications.borrow_mut();
        let is_shown = |one: &&mut Application| one.life.now().is_some() && one.hidden_until < Some(Instant::now());
        applications.get_mut(id).filter(is_shown).map_or_else(|| missing(application::KIND), serve)
    }

    fn check_consent(&self, application: &Application, id: &str) {
        assert!(application.is_wanted, "{id} was not asked for");
        assert!(self.agreed.borrow().as_ref().is_none_or(|agreed| agreed.contains(id)), "{id} is not in the plan");
    }

    fn check_idle(&self, application: &Application, id: &str) {
        let is_calm = self.network.roughness.get() == 0.0;
        let is_known = |job: &&Job| job.surprise.is_none_or(|at| is_calm && at.elapsed() > seconds(5));
        for job in application.jobs.values().filter(is_known).filter_map(|job| job.life.now()) {
            assert!(!is_unfinished(job), "{id} got a write while {} was {}", job.id, job.state);
            let idle = self.network.clock.since(updated(job).unwrap()) + seconds(2);
            assert!(self.options.idle_for.is_none_or(|least| idle >= least), "{id} was idle for only {idle:?}");
        }
        for session in application.sessions.iter().filter_map(Timeline::now) {
            assert!(!is_open(session), "{id} got a write while {} was {}", session.id, session.state);
            let idle = self.network.clock.since(updated(session).unwrap()) + seconds(2);
            assert!(self.options.idle_for.is_none_or(|least| idle >= least), "{id} had a session {idle:?} ago");
        }
    }

    fn stop(&self, id: &str) -> CallResult<()> {
        self.with(id, |application| {
            self.check_consent(application, id);
            self.check_idle(application, id);
            let is_busy = application.jobs.values().filter_map(|job| job.life.now()).any(is_unfinished);
            if is_busy || !["STARTING", "STARTED"].contains(&&*application.life.now().unwrap().state) {
                return wrong_state(application::KIND);
            }
            let stopped = self.network.later(0, 40);
            self.enter(&mut application.life, Instant::now(), "STOPPING");
            self.enter(&mut application.life, stopped, "STOPPED");
            if std::mem::take(&mut application.restarts) {
                application.restart_at = Some(self.network.pick(&[stopped, self.network.later(0, 40)]));
            } else if std::mem::take(&mut application.blinks) {
                application.hidden_until = Some(self.network.later(1, 5));
            }
            application.blinks = false;
            self.written.borrow_mut().insert(id.into());
            Ok(())
        })
    }

    fn delete(&self, id: &str) -> CallResult<()> {
        assert_eq!(self.options.action, Action::Delete, "{id} was only to be stopped");
        self.with(id, |application| {
            self.check_consent(application, id);
            self.check_idle(application, id);
            if !["CREATED", "STOPPED"].contains(&&*application.life.now().unwrap().state) {
                return wrong_state(application::KIND);
            }
            if application.deleted_at.replace(Instant::now()).is_none() {
                let end = self.network.later(0, 40);
                match self.network.chance(0.5) {
                    true => self.enter(&mut application.life, end, "TERMINATED"),
                    false => application.life.set(end, None),
                }
            }
            self.written.borrow_mut().insert(id.into());
            Ok(())
        })
    }

    fn cancel(&self, (of, id): (&str, &str)) -> CallResult<()> {
        assert_eq!(self.options.jobs, Jobs::Cancel, "{id} was cancelled without the flag");
        self.with(of, |application| {
            self.check_consent(application, id);
            let is_held = application.sessions.iter().filter_map(Timeline::now).any(is_in_use);
            assert!(!is_held, "{id} was cancelled, though a session keeps {of} running");
            let life = &mut application.jobs.get_mut(id).unwrap().life;
            if life.now().is_some_and(|job| !is_unfinished(job) || job.state == "CANCELLING") {
                return wrong_state(job_run::KIND);
            }
            self.enter(life, Instant::now(), "CANCELLING");
            self.enter(life, self.network.later(0, 60), "CANCELLED");
            self.written.borrow_mut().insert(id.into());
            Ok(())
        })
    }

    fn list_sessions(&self, query: &Query, at: Instant) -> CallResult<Vec<Resource>> {
        let (Query::Named(id) | Query::History(id, _)) = query else { panic!("sessions are listed by application") };
        let is_shown = |session: &&Resource| match query {
            Query::History(_, since) => session.created > *since,
            _ => is_open(session),
        };
        self.with(id, |application| {
            Ok(application.sessions.iter().filter_map(|life| life.at(at)).filter(is_shown).cloned().collect())
        })
    }

    fn list(&self, query: &Query, at: Instant) -> CallResult<Vec<Resource>> {
        let jobs = |id, is_shown: &dyn Fn(&Resource) -> bool| {
            self.with(id, |application| {
                Ok(application
                    .jobs
                    .values()
                    .filter_map(|job| job.life.at(at))
                    .filter(|job| is_shown(job))
                    .cloned()
                    .collect())
            })
        };
        match query {
            Query::Named(id) => jobs(id, &is_unfinished),
            Query::History(id, since) => jobs(id, &|job| job.created > *since),
            _ => {
                self.catch_up();
                let applications = self.applications.borrow();
                let live =
                    applications.values().filter_map(|one| one.life.at(at)).filter(|one| one.state != "TERMINATED");
                Ok(live.map(|one| Resource { tags: BTreeMap::new(), ..one.clone() }).collect())
            }
        }
    }
}

/// One process's connection to one region.
pub struct Client(pub Rc<Service>, pub Wire);

struct TypeCalls(Rc<Service>, Wire, &'static ResourceType);

impl Connect for Client {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls> {
        Box::new(TypeCalls(self.0.clone(), self.1.clone(), of))
    }
}

#[async_trait(?Send)]
impl Calls for TypeCalls {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let serve = |at| {
            let found =
                if self.2.kind == session::KIND { self.0.list_sessions(query, at) } else { self.0.list(query, at) };
            let found = found?.into_iter().map(|one| (one.id.clone(), one));
            Ok(page(found, token.as_deref(), PAGE_SIZE))
        };
        self.1.read(("list", self.2.kind, query), serve).await
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let (kind, id) = (self.2.kind, Resource::only_id(&batch)?);
        let of = if kind == job_run::KIND { job_run::ids(&batch)?.0 } else { id };
        let serve = |at| {
            self.0.with(of, |application| {
                let life = if kind == job_run::KIND { &application.jobs[id].life } else { &application.life };
                life.at(at).or(life.now()).map_or_else(|| missing(kind), |found| Ok(vec![found.clone()]))
            })
        };
        self.1.read(("get", id), serve).await
    }

    async fn stop(&self, _: &Permit, application: &Resource) -> CallResult<()> {
        self.1.write(("stop", &application.id), || self.0.stop(&application.id)).await
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        assert_ne!(self.2.kind, session::KIND, "a session was told to end");
        let (call, id) = (self.2.delete.name, Resource::only_id(batch)?);
        let serve = || match call {
            "StopApplication" => self.0.stop(id),
            "DeleteApplication" => self.0.delete(id),
            _ => self.0.cancel(job_run::ids(batch)?),
        };
        self.1.write((call, id), serve).await
    }
}

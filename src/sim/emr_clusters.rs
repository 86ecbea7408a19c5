//! A model of EMR in one region. It refuses what AWS refuses, and panics at a write that settle must not send.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::account::{self, Account};
use super::network::{Wire, page, refusal, seconds};
use super::timeline::Timeline;
use crate::commands::emr::Options;
use crate::commands::emr::api::{
    Activity, Cluster, ENDED_STATES, Emr, IDS_PER_CALL, ListFilter, NotebookRun, Sample, Window,
};
use crate::engine::{CallResult, Page, Permit};
use crate::resources::Connect;

/// A slow reply, and then the wait for a turn under the quota and under throttling.
const OLDEST_LOOK_S: u64 = 12;

/// The call that shows a cluster's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Step,
    Session,
    NotebookRun,
    YarnApplication,
    /// Nothing shows Trino's queries.
    Trino,
}

pub struct Modelled {
    pub life: Timeline<Cluster>,
    pub steps_until: Instant,
    pub sign: Sign,
    pub denied: bool,
    /// Until then DescribeCluster fails for this cluster alone.
    pub broken_until: Instant,
    /// Whether the command names it, or its selectors should take it.
    pub wanted: bool,
    pub protected: bool,
    pub ended_by: Option<u32>,
}

pub struct Model {
    pub clusters: RefCell<BTreeMap<String, Modelled>>,
    pub options: Options,
    /// Whether a batch with a protected cluster ends the others all the same.
    pub ends_part_of_a_batch: bool,
    pub may_list: bool,
    /// The kind of work that the role may not read.
    pub hidden_sign: Option<Sign>,
    /// When each cluster was last asked whether it is idle.
    pub asked: RefCell<BTreeMap<String, Instant>>,
}

pub struct Client(pub Rc<Model>, pub Wire);

pub fn is_live(cluster: &Cluster) -> bool {
    !cluster.state.starts_with("TERMINAT")
}

fn is_protected(cluster: &Cluster) -> bool {
    is_live(cluster) && cluster.detail.as_ref().unwrap().protected
}

impl Model {
    pub fn new(clusters: BTreeMap<String, Modelled>, options: Options) -> Self {
        Self {
            clusters: RefCell::new(clusters),
            options,
            ends_part_of_a_batch: false,
            may_list: true,
            hidden_sign: None,
            asked: RefCell::default(),
        }
    }

    fn check_may_read(&self, sign: Sign) -> CallResult<()> {
        if self.hidden_sign == Some(sign) { refusal(400, "AccessDeniedException", "") } else { Ok(()) }
    }

    fn check_batch(&self, ids: &[String]) -> CallResult<()> {
        let clusters = self.clusters.borrow();
        assert!(ids.len() <= IDS_PER_CALL);
        assert!(
            ids.iter().all(|id| clusters.get(id).is_some_and(|cluster| cluster.wanted)),
            "a write names a cluster that is not a target"
        );
        if ids.iter().any(|id| clusters[id].denied) { refusal(400, "AccessDeniedException", "") } else { Ok(()) }
    }

    fn shows_work(&self, id: &str, sign: Sign, at: Instant) -> Option<Activity> {
        let cluster = &self.clusters.borrow()[id];
        (cluster.sign == sign && at < cluster.steps_until).then_some(Activity { is_active: true, ended: None })
    }

    fn note_asked(&self, id: &str) {
        self.asked.borrow_mut().insert(id.into(), Instant::now());
    }
}

#[async_trait(?Send)]
impl Emr for Client {
    fn ec2(&self) -> Rc<dyn Connect> {
        Rc::new(account::Client(Account::new(&self.1.0.network), self.1.clone()))
    }

    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>> {
        self.1
            .read(("describe", id), |at| {
                if self.0.clusters.borrow().get(id).is_some_and(|cluster| Instant::now() < cluster.broken_until) {
                    return Err(self.1.0.network.breakdown());
                }

                Ok(self.0.clusters.borrow().get(id).and_then(|cluster| cluster.life.at(at).cloned()))
            })
            .await
    }

    async fn list(&self, filter: ListFilter, marker: Option<String>) -> CallResult<Page<Cluster>> {
        // A slow later page lets what the earlier ones showed grow old.
        if marker.is_some() && self.1.0.network.chance(self.1.0.network.roughness.get()) {
            sleep(seconds(20)).await;
        }
        let serve = |at| {
            if !self.0.may_list {
                return refusal(400, "AccessDeniedException", "");
            }
            let clusters = self.0.clusters.borrow();
            let listed = clusters.values().filter_map(|cluster| cluster.life.at(at)).filter(|cluster| {
                // A state filter can miss a cluster that is changing state.
                (filter.states.is_empty()
                    || filter.states.contains(&&*cluster.state) && (is_live(cluster) || self.1.0.network.chance(0.7)))
                    && filter
                        .created_between
                        .is_none_or(|(first, last)| (first..=last).contains(&cluster.created.unwrap()))
            });
            let listed = listed.map(|cluster| (cluster.id.clone(), Cluster { detail: None, ..cluster.clone() }));
            Ok(page(listed, marker.as_deref(), 8))
        };
        self.1.read(("list", filter), serve).await
    }

    async fn steps(&self, id: &str, _: bool, _: Option<String>) -> CallResult<Page<Activity>> {
        let serve = |at| {
            self.0.check_may_read(Sign::Step)?;
            self.0.note_asked(id);
            Ok(Page::new(self.0.shows_work(id, Sign::Step, at), None))
        };
        self.1.read(("steps", id), serve).await
    }

    async fn sessions(&self, id: &str, _: bool, _: Option<String>) -> CallResult<Page<Activity>> {
        let serve = |at| {
            self.0.check_may_read(Sign::Session)?;
            Ok(Page::new(self.0.shows_work(id, Sign::Session, at), None))
        };
        self.1.read(("sessions", id), serve).await
    }

    async fn notebook_runs(
        &self,
        id: Option<&str>,
        _: Option<Timestamp>,
        marker: Option<String>,
    ) -> CallResult<Page<NotebookRun>> {
        let serve = |at| {
            self.0.check_may_read(Sign::NotebookRun)?;
            let ids: Vec<_> =
                self.0.clusters.borrow().keys().filter(|its| id.is_none_or(|id| id == *its)).cloned().collect();
            let runs = ids.into_iter().filter_map(|cluster| {
                let activity = self.0.shows_work(&cluster, Sign::NotebookRun, at)?;
                Some((cluster.clone(), NotebookRun { cluster: Some(cluster), started: None, activity }))
            });
            Ok(page(runs, marker.as_deref(), 2))
        };
        self.1.read(("notebook runs", id), serve).await
    }

    async fn samples(&self, ids: &[String], window: Window, _: Option<String>) -> CallResult<Page<Sample>> {
        assert!(!self.0.options.drain, "--drain needs no CloudWatch");
        let serve = |at| {
            self.0.check_may_read(Sign::YarnApplication)?;
            let sample = |id: &String| {
                let is_busy = self.0.shows_work(id, Sign::YarnApplication, at).is_some();
                Sample { cluster: id.clone(), metric: "AppsRunning", at: window.start, is_busy }
            };
            Ok(Page::new(ids.iter().map(sample), None))
        };
        self.1.read(("samples", ids), serve).await
    }

    async fn unprotect(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        let serve = || {
            assert!(self.0.options.disable_protection, "protection was lifted without the flag");
            self.0.check_batch(ids)?;
            for (_, cluster) in
                self.0.clusters.borrow_mut().iter_mut().filter(|(id, cluster)| ids.contains(id) && cluster.protected)
            {
                cluster
                    .life
                    .change(self.1.0.network.later(0, 3), |cluster| cluster.detail.as_mut().unwrap().protected = false);
                cluster.protected = false;
            }
            Ok(())
        };
        self.1.write(("unprotect", ids), serve).await
    }

    async fn terminate(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        let serve = || {
            self.0.check_batch(ids)?;
            let is_recent = |id| self.0.asked.borrow()[id].elapsed() < seconds(OLDEST_LOOK_S);
            let must_be_idle = self.0.options.only_idle || self.0.options.drain;
            assert!(!must_be_idle || ids.iter().all(is_recent), "a cluster was ended on an old look");
            let (mut clusters, network) = (self.0.clusters.borrow_mut(), &self.1.0.network);
            let is_refused = ids.iter().any(|id| is_protected(clusters[id].life.now().unwrap()));
            for (_, cluster) in
                clusters.iter_mut().filter(|(id, _)| ids.contains(id) && (!is_refused || self.0.ends_part_of_a_batch))
            {
                if cluster.life.now().is_some_and(|now| is_live(now) && !is_protected(now)) {
                    assert!(!must_be_idle || Instant::now() >= cluster.steps_until, "work was cut off");
                    cluster.life.change(Instant::now(), |cluster| cluster.state = "TERMINATING".into());
                    cluster
                        .life
                        .change(network.later(1, 60), |cluster| cluster.state = network.pick(ENDED_STATES).into());
                    cluster.ended_by = Some(self.1.0.number);
                }
            }
            if is_refused { refusal(400, "ValidationException", "they are termination protected") } else { Ok(()) }
        };
        self.1.write(("terminate", ids), serve).await
    }
}

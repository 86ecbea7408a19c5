//! The EMR calls that settle makes, and their quotas.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::aws::apis;
use crate::engine::{Api, CallResult, Page, Permit, Quota};
use crate::model::{Kind, Tags};
use crate::resources::Connect;

pub const CLUSTER: Kind = Kind("emr:cluster");
const SERVICE: &str = "elasticmapreduce";
/// The most clusters that TerminateJobFlows takes. A call that is refused or keeps failing is split.
pub const IDS_PER_CALL: usize = 10;

const fn limited(api: Api, burst: f64, per_second: f64) -> Api {
    Api { quota: Some(Quota { burst, per_second }), service_quota: Some(Quota { burst: 25.0, per_second: 5.0 }), ..api }
}

apis! { CALLS:
    DESCRIBE_CLUSTER = limited(Api::read(SERVICE, "DescribeCluster"), 10.0, 1.0);
    LIST_CLUSTERS = limited(Api::read(SERVICE, "ListClusters"), 20.0, 0.5);
    // AWS publishes no quota for these two, so they get those of their like.
    LIST_NOTEBOOK_EXECUTIONS = limited(Api::read(SERVICE, "ListNotebookExecutions"), 10.0, 0.5);
    LIST_SESSIONS = limited(Api::read(SERVICE, "ListSessions"), 10.0, 1.0);
    LIST_STEPS = limited(Api::read(SERVICE, "ListSteps"), 10.0, 0.5);
    SET_TERMINATION_PROTECTION = limited(Api::delete(SERVICE, "SetTerminationProtection"), 5.0, 0.2);
    TERMINATE_JOB_FLOWS = limited(Api::delete(SERVICE, "TerminateJobFlows"), 10.0, 0.5);
}

pub static GET_METRIC_DATA: Api = Api::read("cloudwatch", "GetMetricData");

pub const ACTIVE_STATES: &[&str] = &["STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING"];
pub const ENDED_STATES: &[&str] = &["TERMINATED", "TERMINATED_WITH_ERRORS"];

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub id: String,
    pub name: String,
    pub state: String,
    pub reason_code: Option<String>,
    pub reason: Option<String>,
    pub created: Option<Timestamp>,
    pub ready: Option<Timestamp>,
    /// A listing leaves this out.
    pub detail: Option<Detail>,
}

impl Cluster {
    /// Whether it is already being deleted, or gone.
    pub fn is_ending(&self) -> bool {
        self.state == "TERMINATING" || ENDED_STATES.contains(&&*self.state)
    }
}

pub enum Described {
    Cluster(Box<Cluster>),
    NoSuchCluster,
    /// The call keeps failing, and has given way to other clusters.
    Unanswered,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub protected: bool,
    pub tags: Tags,
    pub has_sessions: bool,
    /// The names of what is installed, such as Spark.
    pub applications: Vec<String>,
    /// The security groups in the roles that EMR manages, whoever made them.
    pub managed_groups: Vec<String>,
    pub additional_groups: Vec<String>,
}

/// A step, a session or a notebook run.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// Pending, running, or in a state that is not known to be final.
    pub is_active: bool,
    pub ended: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct NotebookRun {
    /// AWS may leave it out.
    pub cluster: Option<String>,
    pub started: Option<Timestamp>,
    pub activity: Activity,
}

/// One value of one of the metrics that show a YARN application.
#[derive(Clone, Debug)]
pub struct Sample {
    pub cluster: String,
    pub metric: &'static str,
    /// The start of its period.
    pub at: Timestamp,
    pub is_busy: bool,
}

/// The samples to ask for.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
    pub period: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ListFilter {
    /// Every state, when empty.
    pub states: &'static [&'static str],
    pub created_between: Option<(Timestamp, Timestamp)>,
}

#[async_trait(?Send)]
pub trait Emr {
    /// EC2 in this region.
    fn ec2(&self) -> Rc<dyn Connect>;
    /// `None` if EMR does not know the id.
    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>>;
    async fn list(&self, filter: ListFilter, marker: Option<String>) -> CallResult<Page<Cluster>>;
    /// The newest first.
    async fn steps(&self, id: &str, only_active: bool, marker: Option<String>) -> CallResult<Page<Activity>>;
    async fn sessions(&self, id: &str, only_active: bool, token: Option<String>) -> CallResult<Page<Activity>>;
    /// Those that started since then, or else in the last 30 days. Of every cluster, unless one is given.
    async fn notebook_runs(
        &self,
        id: Option<&str>,
        since: Option<Timestamp>,
        marker: Option<String>,
    ) -> CallResult<Page<NotebookRun>>;
    async fn samples(&self, ids: &[String], window: Window, token: Option<String>) -> CallResult<Page<Sample>>;
    async fn unprotect(&self, permit: &Permit, ids: &[String]) -> CallResult<()>;
    async fn terminate(&self, permit: &Permit, ids: &[String]) -> CallResult<()>;
}

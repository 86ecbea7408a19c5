//! The EMR calls that settle makes, and their quotas.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::aws::apis;
use crate::engine::{Api, CallResult, Page, Quota};
use crate::model::{Kind, Permit, Tags};

pub const CLUSTER: Kind = Kind("emr:cluster");
const SERVICE: &str = "elasticmapreduce";
pub const IDS_PER_CALL: usize = 10;

const fn limited(api: Api, burst: f64, per_second: f64) -> Api {
    Api { quota: Some(Quota { burst, per_second }), service_quota: Some(Quota { burst: 25.0, per_second: 5.0 }), ..api }
}

apis! { CALLS:
    DESCRIBE_CLUSTER = limited(Api::read(SERVICE, "DescribeCluster"), 10.0, 1.0);
    LIST_CLUSTERS = limited(Api::read(SERVICE, "ListClusters"), 20.0, 0.5);
    LIST_STEPS = limited(Api::read(SERVICE, "ListSteps"), 10.0, 0.5);
    SET_TERMINATION_PROTECTION = limited(Api::write(SERVICE, "SetTerminationProtection"), 5.0, 0.2);
    TERMINATE_JOB_FLOWS = limited(Api::write(SERVICE, "TerminateJobFlows"), 10.0, 0.5);
}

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
    /// Whether it is on its way out, or gone.
    pub fn is_ending(&self) -> bool {
        self.state == "TERMINATING" || ENDED_STATES.contains(&&*self.state)
    }
}

pub enum Described {
    Cluster(Cluster),
    NoSuchCluster,
    /// The call keeps failing, and has given way to other clusters.
    Unanswered,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub protected: bool,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Pending, running, or in a state that is not known to be final.
    pub is_active: bool,
    pub ended: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ListFilter {
    /// Every state, when empty.
    pub states: &'static [&'static str],
    pub created_between: Option<(Timestamp, Timestamp)>,
}

#[async_trait(?Send)]
pub trait Emr {
    /// `None` if EMR does not know the id.
    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>>;
    async fn list(&self, filter: ListFilter, marker: Option<String>) -> CallResult<Page<Cluster>>;
    /// The newest first.
    async fn steps(&self, id: &str, only_active: bool, marker: Option<String>) -> CallResult<Page<Step>>;
    async fn unprotect(&self, permit: &Permit, ids: &[String]) -> CallResult<()>;
    async fn terminate(&self, permit: &Permit, ids: &[String]) -> CallResult<()>;
}

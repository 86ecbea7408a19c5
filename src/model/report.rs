//! The report. Its JSON fields may be added to, but never removed or renamed.

use std::borrow::Cow;

use arcstr::ArcStr;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::{Word, saved_word};
use super::{Code, Evidence, Kind, Remnant};

pub const SCHEMA: u32 = 1;

/// What a command's progress is counted in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Targets,
    Bytes,
}

/// Whether this run's write took effect. In JSON it is false, null or true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "Option<bool>", from = "Option<bool>")]
pub enum Changed {
    No,
    Unknown,
    Yes,
}

impl From<Changed> for Option<bool> {
    fn from(changed: Changed) -> Self {
        (changed != Changed::Unknown).then_some(changed == Changed::Yes)
    }
}

impl From<Option<bool>> for Changed {
    fn from(changed: Option<bool>) -> Self {
        changed.map_or(Self::Unknown, |changed| if changed { Self::Yes } else { Self::No })
    }
}

/// How a run ends. Declared from the mildest to the gravest, so that `max` picks the one to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    Unconfirmed,
    #[default]
    Failed,
    Denied,
    Usage,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no SIGHUP"))]
    HungUp,
    Interrupted,
    Terminated,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Unconfirmed => 3,
            Self::Denied => 4,
            Self::HungUp => 129,
            Self::Interrupted => 130,
            Self::Terminated => 143,
        }
    }
}

/// The outcome of a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Confirmed,
    Planned,
    Failed,
    Unconfirmed,
}

/// The outcome for one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Confirmed,
    Planned,
    Kept,
    Failed,
    Unconfirmed,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Planned => "planned",
            Self::Kept => "kept",
            Self::Failed => "failed",
            Self::Unconfirmed => "unconfirmed",
        }
    }
}

/// Something worth knowing that did not stop the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    pub code: String,
    pub message: String,
}

/// The call that an error came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Cow<'static, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// What AWS Support asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
}

/// Why a goal was not observed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct Problem {
    pub code: String,
    pub message: String,
    /// What to do next.
    pub hint: String,
    /// Whether the same command may succeed later.
    pub retryable: bool,
    #[serde(flatten)]
    pub origin: Box<Origin>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Problem {
    pub fn failed(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::relayed(code.as_str(), Exit::Failed, message, hint)
    }

    pub fn denied(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::relayed(code.as_str(), Exit::Denied, message, hint)
    }

    pub fn unconfirmed(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::relayed(code.as_str(), Exit::Unconfirmed, message, hint)
    }

    /// With the code of a failed call, which a service may have chosen.
    pub fn relayed(code: &str, exit: Exit, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            hint: hint.into(),
            retryable: exit == Exit::Unconfirmed,
            origin: Box::default(),
            exit,
        }
    }

    /// For a problem that was met after a write that was accepted or may have been. `write` says what was sent.
    pub fn hiding_result_of(self, write: &str) -> Self {
        let message = format!("{write}, but the result could not be seen. {}", self.message);
        Self { message, exit: Exit::Unconfirmed, ..self }
    }

    pub fn retryable(self) -> Self {
        Self { retryable: true, ..self }
    }
}

/// One resource that the run dealt with.
// A tree has a row for each file, so text that is shared or mostly absent is an `ArcStr`, a third of a `String`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Target")]
pub struct TargetReport {
    pub kind: Kind,
    pub id: String,
    #[schemars(with = "String")]
    pub region: ArcStr,
    #[serde(deserialize_with = "saved_word")]
    pub action: Word,
    pub status: Status,
    /// Why a `kept` target was left.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub reason: Option<ArcStr>,
    /// Why the resource is a target, when it was not named on the command line.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub why: Option<ArcStr>,
    /// The cluster or launch that the resource belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub owner: Option<ArcStr>,
    /// Whether this run's write took effect; null when that is unknown.
    #[schemars(with = "Option<bool>")]
    pub changed: Changed,
    /// The last state seen.
    #[schemars(with = "Option<String>")]
    pub state: Option<ArcStr>,
    pub evidence: Evidence,
    pub warnings: Vec<Warning>,
    pub error: Option<Box<Problem>>,
    /// What the target is waiting for at the moment.
    #[serde(skip)]
    pub waiting_for: Option<ArcStr>,
}

/// What to remove from a Terraform state once its cluster is gone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TerraformAdvice {
    pub commands: Vec<String>,
    pub doubtful: Vec<String>,
}

/// The result of a run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema: u32,
    #[serde(deserialize_with = "saved_word")]
    pub command: Word,
    pub status: RunStatus,
    pub exit_code: u8,
    #[serde(skip)]
    pub exit: Exit,
    #[serde(skip)]
    pub progress: Progress,
    /// Only a report where this is true can serve as a plan.
    pub dry_run: bool,
    #[schemars(with = "String")]
    pub started: Timestamp,
    pub elapsed_s: f64,
    pub requests: u64,
    pub retries: u64,
    /// The caller's account, unless the run did without asking for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    pub warnings: Vec<Warning>,
    pub error: Option<Problem>,
    pub targets: Vec<TargetReport>,
    /// The exit code of the command of `ec2 run`, which is 128+N after signal N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_exit_code: Option<i32>,
    /// What is left behind. A dry run predicts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remains: Option<Vec<Remnant>>,
    /// Commands that make Terraform forget what lived inside the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terraform_commands: Option<Vec<String>>,
    /// Addresses of in-cluster resources that could not be tied to this cluster alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terraform_doubtful: Option<Vec<String>>,
}

impl Report {
    pub fn is_plan(&self) -> bool {
        self.status == RunStatus::Planned || self.targets.iter().any(|target| target.status == Status::Planned)
    }
}

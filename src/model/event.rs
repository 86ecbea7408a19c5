//! The events of a run, one a line under `--output jsonl`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use super::{Kind, Origin, Report, Status, TargetReport};

/// Something that happened during a run.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event<'a> {
    /// The first event of every run.
    Start { schema: u32, command: &'a str, dry_run: bool },
    /// What the run is about to do.
    Plan { account: Option<&'a str>, targets: &'a [TargetReport] },
    /// A target was seen in a new state.
    State { kind: Kind, id: &'a str, region: &'a str, state: &'a str, previous: Option<&'a str> },
    /// A target reached its outcome.
    Target { kind: Kind, id: &'a str, region: &'a str, status: Status, state: Option<&'a str> },
    /// A call failed in a way that does not settle anything, and will be tried again.
    Retry {
        action: &'a str,
        reason: &'a str,
        attempt: u32,
        wait_s: f64,
        region: &'a str,
        #[serde(flatten)]
        origin: Origin,
    },
    /// A warning; `id` is null when it belongs to no one target.
    Warning { id: Option<&'a str>, region: Option<&'a str>, code: &'a str, message: &'a str },
    /// How far an upload has come.
    Progress { bytes_done: u64, bytes_total: Option<u64>, sent: u64, skipped: u64, confirmed: u64, total: u64 },
    /// The last event of every run.
    Report(&'a Report),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "settle output", description = "A report (--output json) or one event (--output jsonl).")]
#[expect(dead_code, reason = "only its schema is used")]
enum Output<'a> {
    Report(&'a Report),
    Event(Event<'a>),
}

/// The JSON Schema of everything that settle prints as JSON.
pub fn schema() -> schemars::Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Output>()
}

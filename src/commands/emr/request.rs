//! Which clusters are to end, and on what conditions.

use std::time::Duration;

use crate::commands::TargetRef;
use crate::model::Item;
use crate::select::{Regions, Selectors};

pub enum Choice {
    Named(Vec<TargetRef>),
    Matching(Selectors, Regions),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub disable_protection: bool,
    pub skip_protected: bool,
    pub missing_ok: bool,
    pub drain: bool,
    /// Leave a cluster that is not `WAITING`, or is not known to be without work.
    pub only_idle: bool,
    /// And one whose last work ended more recently than this.
    pub idle_for: Option<Duration>,
}

impl Options {
    pub(super) fn must_be_idle(self) -> bool {
        self.only_idle || self.drain
    }
}

pub struct Request {
    pub choice: Choice,
    pub options: Options,
}

impl Request {
    /// The flag without which this run would not end a cluster that a saved plan lists.
    pub fn missing_flag(&self, item: &Item) -> Option<String> {
        let was_busy = matches!(item.state.as_deref(), Some("STARTING" | "BOOTSTRAPPING" | "RUNNING"));
        if item.lifts_protection() && !self.options.disable_protection {
            Some("--disable-protection".into())
        } else {
            (was_busy && self.options.only_idle).then(|| "--include-busy or --drain".into())
        }
    }
}

//! Which clusters are to end, and on what conditions.

use std::time::Duration;

use crate::commands::TargetRef;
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
    /// Leave a cluster that is not `WAITING`, or has a step pending.
    pub only_idle: bool,
    /// And one whose last step ended more recently than this.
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

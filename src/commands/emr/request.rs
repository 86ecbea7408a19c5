//! Which clusters are to end, and on what conditions.

use std::time::Duration;

use crate::commands::{Targets, terraform};
use crate::model::{Item, MAY_BE_BUSY, PROTECTION_WILL_BE_LIFTED, WORK_WILL_BE_WAITED_FOR};
use crate::resources::{security_group, security_group_rule};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub disable_protection: bool,
    pub skip_protected: bool,
    pub missing_ok: bool,
    pub drain: bool,
    pub delete_security_groups: bool,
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
    pub targets: Targets,
    pub options: Options,
    pub terraform: Option<terraform::State>,
    /// What a rerun by id must be given too, quoted for a shell.
    pub rerun_flags: Vec<String>,
}

impl Request {
    #[cfg(test)]
    pub fn new(targets: Targets, options: Options) -> Self {
        Self { targets, options, terraform: None, rerun_flags: Vec::new() }
    }

    /// The flag without which this run would not end a cluster that a saved plan lists.
    pub fn missing_flag(&self, item: &Item) -> Option<String> {
        let was_busy = item.has_note(MAY_BE_BUSY)
            || matches!(item.state.as_deref(), Some("STARTING" | "BOOTSTRAPPING" | "RUNNING"));
        if item.is_planned(security_group::KIND) || item.is_planned(security_group_rule::KIND) {
            (!self.options.delete_security_groups).then(|| "--delete-security-groups".into())
        } else if item.has_note(PROTECTION_WILL_BE_LIFTED) && !self.options.disable_protection {
            Some("--disable-protection".into())
        } else if item.has_note(WORK_WILL_BE_WAITED_FOR) && !self.options.drain {
            Some("--drain".into())
        } else {
            (was_busy && self.options.only_idle).then(|| "--include-busy or --drain".into())
        }
    }
}

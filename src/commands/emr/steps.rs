//! Whether a cluster has work. EMR goes on saying `WAITING` for some seconds after a step was added.

use jiff::Timestamp;

use super::api::{Emr, LIST_STEPS};
use crate::engine::{Run, Stop};

/// What the newest steps show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub active_steps: usize,
    pub last_ended: Option<Timestamp>,
    /// By AWS's clock.
    pub seen: Timestamp,
}

/// Nothing if the call keeps failing, and has given way to other clusters.
pub async fn read(run: &Run, emr: &dyn Emr, id: &str, only_active: bool) -> Result<Option<Work>, Stop> {
    let mut marker = None;
    // One page is enough to go by, unless it is empty.
    loop {
        let Some(page) = run.read_or_skip(&LIST_STEPS, || emr.steps(id, only_active, marker.clone())).await? else {
            return Ok(None);
        };
        if !page.items.is_empty() || page.next.is_none() {
            let active_steps = page.items.iter().filter(|step| step.is_active).count();
            let last_ended = page.items.iter().filter_map(|step| step.ended).max();
            return Ok(Some(Work { active_steps, last_ended, seen: run.clock.now() }));
        }
        marker = page.next;
    }
}

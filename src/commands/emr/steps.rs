//! Whether a cluster has work. EMR goes on saying `WAITING` for some seconds after a step was added.

use std::time::Duration;

use jiff::Timestamp;

use super::api::{Emr, LIST_STEPS};
use crate::engine::{Run, Stop};

/// What the steps that were read show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub active_steps: usize,
    pub last_ended: Option<Timestamp>,
    /// By AWS's clock.
    pub seen: Timestamp,
}

/// Nothing if the call keeps failing, and has given way to other clusters.
///
/// The newest page is enough to go by, unless it is empty. But where steps run side by side an old one may end last,
/// so with `idle_for` it reads on until a step shows work within that time.
pub async fn read(
    run: &Run,
    emr: &dyn Emr,
    id: &str,
    only_active: bool,
    idle_for: Option<Duration>,
) -> Result<Option<Work>, Stop> {
    let (mut marker, mut last_ended) = (None, None::<Timestamp>);
    loop {
        let Some(page) = run.read_or_skip(&LIST_STEPS, || emr.steps(id, only_active, marker.clone())).await? else {
            return Ok(None);
        };
        let (active_steps, seen) = (page.items.iter().filter(|step| step.is_active).count(), run.clock.now());
        last_ended = last_ended.max(page.items.iter().filter_map(|step| step.ended).max());
        let idle = last_ended.map(|ended| Duration::try_from(seen.duration_since(ended)).unwrap_or_default());
        let seems_idle = active_steps == 0 && idle_for.is_some_and(|least| idle.is_none_or(|idle| idle >= least));
        if page.next.is_none() || !(page.items.is_empty() || seems_idle) {
            return Ok(Some(Work { active_steps, last_ended, seen }));
        }
        marker = page.next;
    }
}

//! The cluster that a teardown is about.

use std::rc::Rc;
use std::time::Duration;

use super::neighbours::Neighbours;
use super::siblings::Siblings;
use crate::engine::{CallError, Class, GraceTimer, Stop};
use crate::model::Problem;
use crate::resources::{Phase, Query, cluster};
use crate::teardown::Finder;

/// A cluster that is to go.
#[derive(Clone, Default)]
pub struct Subject {
    pub name: String,
    pub region: String,
    pub arn: String,
    /// Whether more than a bare name says that it has existed here, so that its absence is no typo.
    pub is_known: bool,
    /// These two are shared by the subjects of one region.
    pub siblings: Rc<Siblings>,
    pub neighbours: Rc<Neighbours>,
}

impl Subject {
    /// What comes after a cluster must wait for its end. A stack would also delete any new cluster of its name.
    pub async fn check_is_gone(&self, finder: &Finder) -> Result<(), Stop> {
        let look = async || match finder.search(&cluster::TYPE, &Query::Named(self.name.clone()), &[]).await?.pop() {
            None => Ok(()),
            Some(found) if matches!((cluster::TYPE.phase)(&found), Phase::Leaving) => {
                Err(CallError::new(Class::NotApplied, "StaleRead", "a cluster of this name is shown on its way out")
                    .into())
            }
            Some(_) => {
                let message = format!("A cluster named {} exists, so its stacks and its network are left.", self.name);
                Err(Problem::failed("ClusterReplaced", message, "Find out who made it. A rerun would delete it.")
                    .into())
            }
        };
        // One read that shows it alive may be stale.
        let mut shown = GraceTimer::default();
        loop {
            match finder.run.retry(look).await {
                Err(Stop::Problem(_)) if shown.extend() < finder.run.grace.min(LONGEST_STALE) => {
                    finder.run.pause(Duration::from_secs(1)).await?
                }
                outcome => return outcome,
            }
        }
    }
}

/// How long reads must agree before a surprise is believed.
pub const LONGEST_STALE: Duration = Duration::from_secs(10);

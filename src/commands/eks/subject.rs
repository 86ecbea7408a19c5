//! The cluster that a teardown is about.

use std::rc::Rc;
use std::time::Duration;

use super::neighbours::Neighbours;
use super::other_regions::OtherRegions;
use crate::commands::terraform::Managed;
use crate::engine::{CallError, Class, GraceTimer, Lag, Stop};
use crate::model::{Code, Problem};
use crate::resources::{Query, Resource, cluster};
use crate::teardown::{Finder, Siblings};

/// A cluster that is to go.
#[derive(Clone, Default)]
pub struct Subject {
    pub name: String,
    pub region: String,
    pub arn: String,
    /// Whether more than a bare name says that it has existed here, so that its absence is no typo.
    pub is_known: bool,
    /// What a Terraform state has under its ARN.
    pub in_state: Vec<Managed>,
    pub only_state_names_it: bool,
    /// These two are shared by the subjects of one region.
    pub siblings: Rc<Siblings>,
    pub neighbours: Rc<Neighbours>,
    /// Empty without `--delete-stacks`.
    pub other_regions: Rc<OtherRegions>,
}

impl Subject {
    /// An ARN holds only the name, which a later cluster may have taken.
    pub fn check_is_as_in_state(&self, live: &Resource) -> Result<(), Problem> {
        let is_it = |recorded: &Managed| {
            recorded.created.zip(live.created).is_some_and(|(a, b)| a.as_second() == b.as_second())
        };
        if !self.only_state_names_it || self.in_state.iter().any(is_it) {
            return Ok(());
        }
        let message =
            format!("The cluster {} was not created when the Terraform state says, so it is another one.", self.name);
        Err(Problem::failed(
            Code::StateForAnotherCluster,
            message,
            "Pull the state again. If this cluster is to go, name it.",
        ))
    }

    /// No stack's deletion may rest on what the plan has read of its roles' users.
    pub async fn forget_role_users(&self) {
        self.neighbours.forget_children().await;
        self.other_regions.forget().await;
    }

    /// What comes after a cluster must wait for its end. A stack would also delete any new cluster of its name.
    pub async fn check_is_gone(&self, finder: &Finder) -> Result<(), Stop> {
        let look = async || match finder.search(&cluster::TYPE, &Query::Named(self.name.clone()), &[]).await?.pop() {
            None => Ok(()),
            Some(found) if cluster::TYPE.is_leaving(&found) => Err(CallError::new(
                Class::NotApplied,
                Code::StaleRead,
                "EKS shows another cluster of this name being deleted",
            )
            .into()),
            Some(_) => {
                let message = format!("A cluster named {} exists, so its stacks and its network are left.", self.name);
                Err(Problem::failed(Code::ClusterReplaced, message, "Find out who made it. A rerun would delete it.")
                    .into())
            }
        };
        // One read that shows it alive may be stale.
        let mut shown = GraceTimer::default();
        loop {
            match finder.run.retry(look).await {
                Err(Stop::Problem(_)) if !shown.outlasts(Lag::StaleRead.under(finder.run.grace)) => {
                    finder.run.pause(Duration::from_secs(1)).await?
                }
                outcome => return outcome,
            }
        }
    }
}

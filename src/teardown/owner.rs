//! What the driver asks of a cluster, a network, a launch or an application. An owner reads and judges; it writes no row.

use std::time::Duration;

use async_trait::async_trait;

use super::{Context, Deletions, Findings, Setup, Stage};
use crate::engine::Stop;
use crate::resources::ResourceType;

/// What a look is for.
#[derive(Clone, Copy)]
pub enum Focus {
    /// Every type, for the plan or while an earlier owner may still be stopped before its first write.
    Ahead,
    /// Every type, before this round.
    Whole(u8),
    /// The stage's type, before its writes.
    Stage(Stage),
    /// What is left of a stage whose time is up. No call is to be made.
    Overdue(Stage),
}

impl Focus {
    pub fn covers(self, of: &ResourceType) -> bool {
        match self {
            Self::Ahead | Self::Whole(_) => true,
            Self::Stage(stage) | Self::Overdue(stage) => stage.of.kind == of.kind,
        }
    }
}

#[async_trait(?Send)]
pub trait Owner {
    fn setup(&self) -> Setup;

    /// Searches, and says whose each resource is.
    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop>;

    /// What the run's other owners may take to be on its way out.
    fn deletions(&self) -> Deletions {
        Deletions::default()
    }

    /// How long the stage may take; nothing to leave it out of the coming round.
    fn time_for(&self, _stage: &Stage, _context: Context<'_>) -> Option<Duration> {
        Some(Duration::MAX)
    }

    /// Writes the tags that a rerun will need. It is called before each round up to the owner's last.
    async fn before_round(&self, _round: u8, _context: Context<'_>) -> Result<(), Stop> {
        Ok(())
    }

    /// Stops the teardown if the owner is no longer the one that it began with. It is called before each write.
    async fn check_identity(&self, _context: Context<'_>) -> Result<(), Stop> {
        Ok(())
    }
}

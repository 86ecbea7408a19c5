//! How long AWS's reads may show the past, and the one way to outwait that.

use std::time::Duration;

use tokio::time::Instant;

/// The pause between two looks is shorter, so more than this is an outage.
const LONGEST_GAP: Duration = Duration::from_secs(6);

/// What a read may be behind on. Each gets `--grace`, within bounds of its own.
#[derive(Clone, Copy)]
pub enum Lag {
    /// A resource looks untouched, though its write was accepted.
    AcceptedWrite,
    /// What has only just gone or been replaced is still shown. A run does not wait long for that.
    StaleRead,
    /// A listing still shows a deleted key. Deleting it again could add a delete marker, so this is never cut short.
    DeletedKey,
    /// Without `s3:ListBucket`, an object that is not visible yet is a 403.
    DeniedKey,
    /// Searches still show a launch that has been torn down. Every rerun of a launch may have to wait for this.
    OldLaunch,
    /// Searches by tag lack a launch's new instances, or show those that have gone.
    TagSearch,
    /// EC2 refuses a name as taken by something that no search shows yet.
    TakenName,
    /// A new instance, job run or notebook run is not listed. AWS advises allowing five minutes.
    NewResource,
}

impl Lag {
    const fn seconds(self) -> (u64, u64) {
        match self {
            Self::AcceptedWrite => (15, 15),
            Self::StaleRead => (0, 10),
            Self::DeletedKey => (10, u64::MAX),
            Self::DeniedKey => (2, 2),
            Self::OldLaunch => (0, 5),
            Self::TagSearch => (5, u64::MAX),
            Self::TakenName => (60, u64::MAX),
            Self::NewResource => (300, 300),
        }
    }

    pub const fn least(self) -> Duration {
        Duration::from_secs(self.seconds().0)
    }

    pub const fn most(self) -> Duration {
        Duration::from_secs(self.seconds().1)
    }

    pub fn under(self, grace: Duration) -> Duration {
        grace.clamp(self.least(), self.most())
    }
}

/// For how long something has been seen again and again. An outage between two sightings does not count, since what
/// was only "not yet" before it may have come true during it.
#[derive(Clone, Copy, Debug, Default)]
pub struct GraceTimer {
    last: Option<Instant>,
    lasted: Duration,
}

impl GraceTimer {
    /// Adds a sighting, and returns how long the streak has lasted.
    pub fn extend(&mut self) -> Duration {
        self.lasted += self.last.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed().min(LONGEST_GAP));
        self.lasted
    }

    /// Adds a sighting, and says whether the streak is now too long for a lag to explain it.
    pub fn outlasts(&mut self, lag: Duration) -> bool {
        self.extend() >= lag
    }

    pub fn has_begun(&self) -> bool {
        self.last.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_outage_does_not_use_up_a_streak() {
        let mut timer = GraceTimer::default();
        for (pause, lasted) in [(100, 0), (2, 2), (5, 7), (300, 13)] {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            assert_eq!(timer.extend().as_secs(), lasted);
        }
    }
}

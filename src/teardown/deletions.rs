//! What the teardowns of one region and one run know of each other, so that none takes another for a stranger.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::sync::watch;

use crate::model::ResourceId;

/// A teardown that cannot be planned holds up the plans of the others no longer than this.
const PLANS_WAITED_FOR: Duration = Duration::from_secs(5);

/// What one or more owners delete.
#[derive(Clone, Debug, Default)]
pub struct Deletions {
    pub going: BTreeSet<ResourceId>,
    /// The physical ids of what goes with CloudFormation stacks, each also after its type and a space.
    pub in_stacks: BTreeSet<String>,
    /// True if one of them cannot go before something that a later owner deletes.
    pub is_held_up: bool,
}

impl Deletions {
    pub fn has(&self, id: &str) -> bool {
        self.in_stacks.contains(id) || self.going.iter().any(|going| going.id == id)
    }

    pub fn with(mut self, other: &Self) -> Self {
        self.going.extend(other.going.iter().cloned());
        self.in_stacks.extend(other.in_stacks.iter().cloned());
        self.is_held_up |= other.is_held_up;
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.going.is_empty() && self.in_stacks.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Planning,
    Deleting,
    /// All that it has published is gone.
    Done,
}

/// A teardown that has failed is no longer among them: what it leaves is a stranger's to the rest.
#[derive(Default)]
pub struct Siblings(watch::Sender<BTreeMap<String, (Progress, Deletions)>>);

impl Siblings {
    /// Announces a teardown whose plan is still to be made, by the resource that it is named after.
    pub fn enrol(&self, principal: ResourceId) {
        let name = principal.id.clone();
        let deletions = Deletions { going: [principal].into(), ..Deletions::default() };
        self.0.send_modify(|all| drop(all.insert(name, (Progress::Planning, deletions))));
    }

    pub(super) fn publish(&self, name: &str, deletions: Deletions) {
        self.0.send_modify(|all| drop(all.insert(name.into(), (Progress::Deleting, deletions))));
    }

    pub(super) fn finish(&self, name: &str, has_succeeded: bool) {
        self.0.send_modify(|all| match all.get_mut(name) {
            Some((progress, _)) if has_succeeded || *progress == Progress::Done => *progress = Progress::Done,
            _ => drop(all.remove(name)),
        });
    }

    pub(super) async fn wait_for_plans(&self) {
        let mut all = self.0.subscribe();
        let are_planned = all.wait_for(|all| all.values().all(|(progress, _)| *progress != Progress::Planning));
        drop(tokio::time::timeout(PLANS_WAITED_FOR, are_planned).await);
    }

    pub(super) fn of_others(&self, name: &str) -> Deletions {
        self.gather(name, |_| true)
    }

    pub(super) fn pending(&self, name: &str) -> Deletions {
        self.gather(name, |progress| progress != Progress::Done)
    }

    fn gather(&self, own: &str, counts: impl Fn(Progress) -> bool) -> Deletions {
        let all = self.0.borrow();
        let others = all.iter().filter(|(name, (progress, _))| *name != own && counts(*progress));
        others.fold(Deletions::default(), |sum, (_, (_, deletions))| sum.with(deletions))
    }
}

//! What the clusters of one region and one run know of each other's deletions, so that none takes another for a stranger.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::sync::watch;

use crate::model::Ref;
use crate::resources::cluster;

/// A cluster that cannot be read holds up the plans of the others no longer than this.
const PLANS_WAITED_FOR: Duration = Duration::from_secs(5);

/// What one or more teardowns delete.
#[derive(Clone, Debug, Default)]
pub struct Deletions {
    /// The clusters, and all that goes with them.
    pub going: BTreeSet<Ref>,
    /// The physical ids of what goes with their stacks, each also after its type and a space.
    pub in_stacks: BTreeSet<String>,
}

impl Deletions {
    pub fn has(&self, id: &str) -> bool {
        self.in_stacks.contains(id) || self.going.iter().any(|(_, its)| its == id)
    }

    pub fn extend(&mut self, other: &Self) {
        self.going.extend(other.going.iter().cloned());
        self.in_stacks.extend(other.in_stacks.iter().cloned());
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Planning,
    Deleting,
    /// All but its network has gone.
    Done,
}

/// A teardown that has failed is no longer among them: what it leaves is a stranger's to the rest.
#[derive(Default)]
pub struct Siblings(watch::Sender<BTreeMap<String, (Progress, Deletions)>>);

impl Siblings {
    pub fn enrol(&self, name: &str) {
        let deletions = Deletions { going: [(cluster::KIND, name.into())].into(), ..Deletions::default() };
        self.0.send_modify(|all| drop(all.insert(name.into(), (Progress::Planning, deletions))));
    }

    pub fn publish(&self, name: &str, deletions: Deletions) {
        self.0.send_modify(|all| drop(all.insert(name.into(), (Progress::Deleting, deletions))));
    }

    pub fn finish(&self, name: &str, has_succeeded: bool) {
        self.0.send_modify(|all| match all.get_mut(name) {
            Some((progress, _)) if has_succeeded => *progress = Progress::Done,
            _ => drop(all.remove(name)),
        });
    }

    pub async fn wait_for_plans(&self) {
        let mut all = self.0.subscribe();
        let are_planned = all.wait_for(|all| all.values().all(|(progress, _)| *progress != Progress::Planning));
        drop(tokio::time::timeout(PLANS_WAITED_FOR, are_planned).await);
    }

    /// All that the others delete, or have deleted.
    pub fn of_others(&self, name: &str) -> Deletions {
        self.gather(name, |_| true)
    }

    /// What the others are still at work on.
    pub fn pending(&self, name: &str) -> Deletions {
        self.gather(name, |progress| progress != Progress::Done)
    }

    fn gather(&self, own: &str, counts: impl Fn(Progress) -> bool) -> Deletions {
        let mut all = Deletions::default();
        for (_, (_, deletions)) in
            self.0.borrow().iter().filter(|(name, (progress, _))| *name != own && counts(*progress))
        {
            all.extend(deletions);
        }
        all
    }
}

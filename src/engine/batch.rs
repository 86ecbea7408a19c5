//! Gathers targets into calls that name several, each with one permit for all of its members.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::Permit;

/// Whose a resource is may change, so nothing is deleted on a look that began longer ago than this.
const OLDEST_LOOK: Duration = Duration::from_secs(15);

/// What one call names.
pub struct Batch<K, T> {
    /// What its members have in common, such as the call that they need.
    pub key: K,
    pub members: Vec<T>,
    pub permit: Permit,
}

pub struct Batches<K, T> {
    all: Vec<Batch<K, T>>,
    /// By key and limit: the batch that is being filled, and how much of the limit it has taken.
    filling: BTreeMap<(K, usize), (usize, usize)>,
}

impl<K, T> Default for Batches<K, T> {
    fn default() -> Self {
        Self { all: Vec::new(), filling: BTreeMap::new() }
    }
}

impl<K: Clone + Ord, T> Batches<K, T> {
    /// Puts `member` with others of its key, `limit` of them at most.
    pub fn add(&mut self, key: K, limit: usize, member: T, permit: Permit) {
        self.add_weighing(key, limit, 1, member, permit);
    }

    /// As `add`, for a member that takes `weight` of the limit.
    pub fn add_weighing(&mut self, key: K, limit: usize, weight: usize, member: T, mut permit: Permit) {
        let slot = (key.clone(), limit);
        if let Some((index, taken)) = self.filling.get_mut(&slot).filter(|(_, taken)| taken + weight <= limit) {
            let batch = &mut self.all[*index];
            match batch.permit.join(permit) {
                Ok(()) => {
                    *taken += weight;
                    return batch.members.push(member);
                }
                Err(for_another_action) => permit = for_another_action,
            }
        }
        self.filling.insert(slot, (self.all.len(), weight));
        self.all.push(Batch { key, members: vec![member], permit });
    }

    pub fn into_vec(self) -> Vec<Batch<K, T>> {
        self.all
    }
}

/// When the look began on which a goal's next writes rest.
pub struct Look {
    began: Instant,
    oldest: Duration,
}

impl Default for Look {
    fn default() -> Self {
        Self { began: Instant::now(), oldest: OLDEST_LOOK }
    }
}

impl Look {
    pub fn begin(&mut self) {
        self.began = Instant::now();
    }

    pub fn is_ageing(&self) -> bool {
        self.began.elapsed() > OLDEST_LOOK / 2
    }

    /// The limit doubles each time it is passed, so that an account where every look is slow still gets done.
    pub fn must_be_repeated(&mut self) -> bool {
        let is_too_old = self.began.elapsed() > self.oldest;
        if is_too_old {
            self.oldest *= 2;
        }
        is_too_old
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Action;

    #[test]
    fn a_batch_has_one_key_one_action_and_keeps_to_its_limit() {
        let mut batches = Batches::default();
        for (key, weight, member, action) in [
            ('a', 1, 1, Action::Delete),
            ('b', 1, 2, Action::Delete),
            ('a', 2, 3, Action::Delete),
            ('a', 1, 4, Action::Delete),
            ('a', 1, 5, Action::Tag),
        ] {
            batches.add_weighing(key, 3, weight, member, Permit::for_test(action));
        }
        let members = Vec::from_iter(batches.into_vec().into_iter().map(|batch| batch.members));
        assert_eq!(members, [vec![1, 3], vec![2], vec![4], vec![5]]);
    }
}

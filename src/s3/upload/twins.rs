//! Sources whose keys a store may take for one. They stand only once each has been seen under its own spelling.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};

use crate::engine::{Goal, GraceTimer, Stop, Verdict};
use crate::model::{Code, Evidence, Problem, Status, Target};
use crate::s3::Item;
use crate::s3::spelling::folded;
use crate::s3::store::bucket::{Bucket, KeyStatus};

type Member<'a> = (&'a Item, &'a Target);

#[derive(Default)]
pub struct Twins<'a> {
    keys: BTreeSet<&'a str>,
    unchecked: RefCell<Vec<Vec<Member<'a>>>>,
}

impl<'a> Twins<'a> {
    pub fn among(bucket: &Bucket<'_>, items: &'a [Item], targets: &'a [Target]) -> Self {
        if bucket.features.keeps_keys_apart() {
            return Self::default();
        }
        // Hashes, since a million folded keys would double the memory of a run.
        let hasher = RandomState::new();
        let mut hashes: Vec<_> = items.iter().map(|item| hasher.hash_one(folded(&item.key))).zip(0..).collect();
        hashes.sort_unstable();
        let mut groups: BTreeMap<_, Vec<Member<'a>>> = BTreeMap::new();
        for &(_, index) in hashes.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1).flatten() {
            let item: &Item = &items[index];
            groups.entry(folded(&item.key)).or_default().push((item, &targets[index]));
        }
        let keys = groups.values().flatten().map(|(item, _)| item.key.as_str()).collect();
        Self { keys, unchecked: RefCell::new(groups.into_values().collect()) }
    }

    pub fn include(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// Checks each group whose uploads have all ended, and returns the members of those that the store keeps apart.
    pub async fn check(&self, bucket: &Bucket<'_>) -> Vec<Member<'a>> {
        let has_ended = |group: &mut Vec<Member<'a>>| group.iter().all(|(_, target)| !target.is_open());
        let ended: Vec<_> = self.unchecked.borrow_mut().extract_if(.., has_ended).collect();
        let each = ended.into_iter().map(async |group| {
            if group.iter().any(|(_, target)| target.status() != Some(Status::Confirmed)) {
                return Vec::new();
            }
            group.iter().for_each(|(_, target)| target.reopen());
            let outcome =
                bucket.run.converge(&mut Apart { bucket, group: &group, lasted: GraceTimer::default() }).await;
            for (_, target) in &group {
                outcome.as_ref().map_or_else(|stop| bucket.give_up(target, stop), |()| target.confirm());
            }
            if outcome.is_ok() { group } else { Vec::new() }
        });
        futures::future::join_all(each).await.concat()
    }
}

/// The goal: each member's own object is there, and is listed under its own key.
struct Apart<'a> {
    bucket: &'a Bucket<'a>,
    group: &'a [Member<'a>],
    lasted: GraceTimer,
}

impl Goal for Apart<'_> {
    type Seen = bool;
    type Step = std::convert::Infallible;

    async fn look(&mut self) -> Result<bool, Stop> {
        for (item, target) in self.group {
            let Some(Evidence::Object(ours)) = target.read(|row| row.evidence.clone()) else { continue };
            let is_ours = |seen: Option<KeyStatus>| match seen {
                Some(KeyStatus::Present(stored)) => {
                    stored.etag.is_none() || stored.etag.as_deref() == ours.etag.as_deref()
                }
                Some(KeyStatus::Absent | KeyStatus::Folder) => false,
                Some(KeyStatus::Unreadable) | None => true,
            };
            if !is_ours(Some(self.bucket.look(&item.key).await?))
                || !is_ours(self.bucket.find_in_listing(&item.key).await?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn judge(&mut self, are_apart: bool) -> Result<Verdict<Self::Step>, Stop> {
        if are_apart {
            return Ok(Verdict::Done);
        }
        if !self.lasted.outlasts(self.bucket.run.stale_read_lag()) {
            return Ok(Verdict::Wait);
        }
        let keys: Vec<_> = self.group.iter().map(|(item, _)| format!("{:?}", item.key)).collect();
        let message = format!("The store takes {} for one key, so it holds only one of the files.", keys.join(" and "));
        Err(Problem::failed(Code::KeyCollision, message, "Rename one of them, then run it again.").into())
    }
}

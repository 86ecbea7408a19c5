//! Objects that have the name of a folder, on the stores that cannot show both.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use tokio::sync::OnceCell;

use super::api::{LIST_VERSIONS, ListRange};
use super::bucket::{Bucket, KeyStatus, Work};
use super::features::hides_keys_under_objects;
use super::listing;
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::s3::spelling::ancestors;

/// What starts with a prefix.
#[derive(Clone, Copy)]
enum Listed {
    Nothing,
    /// A key that is the whole prefix.
    Itself,
    /// Other keys, or the store did not say.
    Others,
}

/// Each prefix is listed once, and none below an empty one, so a new tree costs only a few requests.
#[derive(Default)]
pub struct Obstacles(RefCell<HashMap<String, Rc<OnceCell<Listed>>>>);

impl Obstacles {
    /// Settles the folders of many new keys with a few pages. `check` asks about the rest.
    pub async fn learn(&self, bucket: &Bucket<'_>, keys: impl Iterator<Item = &str>) -> Result<(), Stop> {
        let names = keys.flat_map(ancestors).filter(|name| name.len() >= bucket.options.folder.len());
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        let seen = listing::survey(bucket, &names, false).await?;
        let mut known = self.0.borrow_mut();
        for (name, seen) in names.iter().zip(seen) {
            let listed = if matches!(seen, KeyStatus::Present(_)) { Listed::Itself } else { Listed::Others };
            known.insert((*name).to_owned(), Rc::new(OnceCell::from(listed)));
            known.insert(format!("{name}/"), Rc::new(OnceCell::from(Listed::Others)));
        }
        Ok(())
    }

    /// Fails if a folder above `key` is also an object, or a delete marker that hides keys.
    pub async fn check(&self, bucket: &Bucket<'_>, key: &str) -> Result<(), Stop> {
        let ends = ancestors(key).flat_map(|above| [above.len(), above.len() + 1]);
        for end in std::iter::once(0).chain(ends) {
            let prefix = &key[..end];
            let known = Rc::clone(self.0.borrow_mut().entry(prefix.to_owned()).or_default());
            let listed = *known.get_or_try_init(|| list(bucket, prefix)).await?;
            match listed {
                Listed::Nothing => break,
                Listed::Itself if !prefix.ends_with('/') => return Err(conflict(bucket, prefix).into()),
                Listed::Itself | Listed::Others => {}
            }
        }
        Ok(())
    }
}

async fn list(bucket: &Bucket<'_>, prefix: &str) -> Result<Listed, Stop> {
    if hides_keys_under_objects(bucket.store.server()) {
        match bucket.call(&LIST_VERSIONS, || bucket.store.list_versions(prefix, None)).await {
            Ok(page) if page.entries.iter().any(|entry| entry.key == prefix) => return Ok(Listed::Itself),
            Ok(_) => return Ok(Listed::Others),
            // A role that may not list versions still sees an object.
            Err(stop) if stop.refusal().is_some() => {}
            Err(stop) => return Err(stop),
        }
    }
    if bucket.listing_denied.get() {
        return Ok(Listed::Others);
    }
    let range = ListRange { prefix: prefix.into(), most: 1, ..ListRange::default() };
    match bucket.list(&range, Work::Brief).await {
        Ok(Some(page)) if page.items.iter().any(|(key, _)| key == prefix) => Ok(Listed::Itself),
        Ok(Some(page)) if page.items.is_empty() && page.next.is_none() => Ok(Listed::Nothing),
        Ok(_) => Ok(Listed::Others),
        // A policy may allow the folder and nothing above it.
        Err(stop) if stop.refusal().is_some() => Ok(Listed::Others),
        Err(stop) => Err(stop),
    }
}

/// For the key `name`, which a folder needs too.
pub fn conflict(bucket: &Bucket<'_>, name: &str) -> Problem {
    let url = bucket.url(name);
    let (harm, flag) = if hides_keys_under_objects(bucket.store.server()) {
        (
            "While it has a version or a delete marker, this store lists no key under it, so a restore would miss them",
            " --all-versions",
        )
    } else {
        ("This store would go on serving it, unlisted", "")
    };
    let hint = format!("Copy it elsewhere if it is needed, delete it with settle s3 rm{flag}, then run it again.");
    Problem::failed(Code::KeyConflict, format!("{url} has the name of a folder of the source. {harm}."), hint)
}

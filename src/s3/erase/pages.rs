//! Lists objects, versions or uploads a page at a time, and tells which versions may go first.

use std::collections::{BTreeSet, HashMap};

use futures::Stream;

use super::Scope;
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::s3::is_directory_bucket;
use crate::s3::store::api::{
    Entry, EntryPage, LIST_OBJECTS, LIST_UPLOADS, LIST_VERSIONS, ListRange, Marker, PAGE_SIZE,
};
use crate::s3::store::bucket::{Bucket, KeyStatus, Work};
use crate::s3::store::listing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Objects,
    Versions,
    Uploads,
}

pub struct Found {
    pub entry: Entry,
    /// It is its key's latest, and deleting it would bring an older version back to view.
    pub covers_others: bool,
}

#[derive(Default)]
struct Position {
    after: Option<Marker>,
    /// A key's latest version at the end of a page. The next page shows whether it is the only one.
    carried: Option<Entry>,
    /// The marker at each power of two, which any cycle comes back to.
    landmark: Option<Marker>,
    pages: u64,
}

fn sort_out(mut entries: Vec<Entry>, carried: &mut Option<Entry>, is_last_page: bool) -> Vec<Found> {
    entries.extend(carried.take());
    let mut counts = HashMap::<_, usize>::new();
    entries.iter().for_each(|entry| *counts.entry(entry.key.as_str()).or_default() += 1);
    let covering = Vec::from_iter(entries.iter().map(|entry| entry.is_latest && counts[entry.key.as_str()] > 1));
    let mut found =
        Vec::from_iter(entries.into_iter().zip(covering).map(|(entry, covers_others)| Found { entry, covers_others }));
    let last = (0..found.len()).max_by_key(|&index| &found[index].entry.key);
    if let Some(index) =
        last.filter(|&index| !is_last_page && found[index].entry.is_latest && !found[index].covers_others)
    {
        *carried = Some(found.swap_remove(index).entry);
    }
    found
}

async fn named_object(bucket: &Bucket<'_>, key: &str) -> Result<EntryPage, Stop> {
    // SeaweedFS answers a HEAD of a mere folder as if it were an object.
    let listed = if key.ends_with('/') && !bucket.features.keeps_keys_apart() {
        bucket.find_in_listing(key).await?
    } else {
        None
    };
    let seen = match listed {
        Some(seen) => seen,
        None => bucket.look(key).await?,
    };
    if matches!(seen, KeyStatus::Unreadable) {
        let hint = "Allow s3:ListBucket and s3:GetObject for this identity, then run it again.";
        return Err(Problem::denied(Code::AccessDenied, "This role may not see whether the key exists.", hint).into());
    }
    Ok(EntryPage {
        entries: Vec::from_iter(seen.into_stored().map(|stored| Entry::current(key.into(), stored))),
        next: None,
    })
}

async fn page(
    bucket: &Bucket<'_>,
    scope: &Scope,
    listing: Listing,
    after: Option<&Marker>,
    work: Work<'_>,
) -> Result<EntryPage, Stop> {
    let run = bucket.run;
    let store = bucket.store;
    let prefix = scope.name();
    match (listing, scope) {
        (Listing::Objects, Scope::Key(key)) => run.retry(async || named_object(bucket, key).await).await,
        (Listing::Objects, Scope::Folder(_)) => {
            let token = after.map(|(token, _)| token.clone());
            let range = ListRange { prefix: prefix.into(), start_after: None, token, most: PAGE_SIZE };
            let page =
                run.retry(async || bucket.attempt(&LIST_OBJECTS, work, None, || store.list(&range)).await).await?;
            let entries = page.items.into_iter().map(|(key, stored)| Entry::current(key, stored)).collect();
            Ok(EntryPage { entries, next: page.next.map(|token| (token, None)) })
        }
        (Listing::Versions, _) => {
            run.retry(async || bucket.attempt(&LIST_VERSIONS, work, None, || store.list_versions(prefix, after)).await)
                .await
        }
        (Listing::Uploads, _) => {
            // MinIO lists the uploads of one key or of all, and none by folder.
            let prefix = if bucket.features.has_whole_api() || matches!(scope, Scope::Key(_)) { prefix } else { "" };
            // A directory bucket takes only a prefix that ends in a slash.
            let prefix = if is_directory_bucket(bucket.name) { prefix.trim_end_matches(|c| c != '/') } else { prefix };
            match run
                .retry(async || bucket.attempt(&LIST_UPLOADS, work, None, || store.list_uploads(prefix, after)).await)
                .await
            {
                // rclone says this of a bucket that has had none.
                Err(stop) if stop.has_code("NoSuchUpload") || stop.has_code("NotImplemented") => {
                    Ok(EntryPage::default())
                }
                Ok(page) if prefix.is_empty() && !bucket.features.has_whole_api() => {
                    own_uploads(bucket, scope, page, work).await
                }
                page => page,
            }
        }
    }
}

/// Asked for all uploads, MinIO also lists those of other buckets. Asked for one key, it does not.
async fn own_uploads(bucket: &Bucket<'_>, scope: &Scope, page: EntryPage, work: Work<'_>) -> Result<EntryPage, Stop> {
    let mut own = Vec::new();
    for key in
        BTreeSet::from_iter(page.entries.iter().map(|entry| &entry.key).filter(|key| key.starts_with(scope.name())))
    {
        let list = async || bucket.attempt(&LIST_UPLOADS, work, None, || bucket.store.list_uploads(key, None)).await;
        let of_key = bucket.run.retry(list).await?;
        let is_listed = |entry: &&Entry| {
            entry.key == *key && (of_key.next.is_some() || of_key.entries.iter().any(|it| it.id == entry.id))
        };
        own.extend(page.entries.iter().filter(is_listed).cloned());
    }
    Ok(EntryPage { entries: own, ..page })
}

/// Every entry under the scope's name, and maybe others. The stream is whole, or ends in an error.
pub fn pages<'a>(
    bucket: &'a Bucket<'a>,
    scope: &'a Scope,
    listing: Listing,
    work: Work<'a>,
) -> impl Stream<Item = Result<Vec<Found>, Stop>> + 'a {
    futures::stream::try_unfold(Some(Position::default()), move |position| async move {
        let Some(mut position) = position else { return Ok(None) };
        let EntryPage { entries, mut next } = page(bucket, scope, listing, position.after.as_ref(), work).await?;
        // A key sorts before all others that start with it.
        next.take_if(|_| matches!(scope, Scope::Key(key) if listing == Listing::Versions && entries.iter().any(|it| it.key > *key)));
        if next.is_some() && (next == position.after || next == position.landmark) {
            return Err(listing::endless());
        }
        let found = match listing {
            Listing::Versions => sort_out(entries, &mut position.carried, next.is_none()),
            _ => entries.into_iter().map(|entry| Found { entry, covers_others: false }).collect(),
        };
        position.pages += 1;
        if position.pages.is_power_of_two() {
            position.landmark.clone_from(&next);
        }
        Ok(Some((found, next.is_some().then_some(Position { after: next, ..position }))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::s3::store::api::Stored;

    #[test]
    fn a_latest_version_is_free_only_if_it_is_alone_wherever_the_pages_end() {
        let all =
            [("a", true), ("b", true), ("b", false), ("b", false), ("c", true), ("d", true), ("d", false), ("e", true)];
        for size in 1..=all.len() {
            let (mut carried, mut found) = (None, Vec::new());
            for (number, page) in all.chunks(size).enumerate() {
                let entry = |&(key, is_latest): &(&str, bool)| Entry {
                    is_latest,
                    ..Entry::current(key.into(), Stored::default())
                };
                found.extend(sort_out(
                    page.iter().map(entry).collect(),
                    &mut carried,
                    (number + 1) * size >= all.len(),
                ));
            }
            let mut free = Vec::from_iter(
                found.iter().filter(|it| it.entry.is_latest && !it.covers_others).map(|it| &*it.entry.key),
            );
            free.sort_unstable();
            assert_eq!((found.len(), free), (all.len(), vec!["a", "c", "e"]), "{size}");
        }
    }
}

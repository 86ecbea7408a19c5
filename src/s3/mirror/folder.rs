//! Lists the keys that have no source.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{Mode, Stop};
use crate::model::Problem;
use crate::s3::Sources;
use crate::s3::store::api::{LIST_OBJECTS, ListRange, PAGE_SIZE, Stored};
use crate::s3::store::bucket::{Bucket, Work};

pub type Listing = BTreeMap<String, Stored>;

/// It is whole or an error, since a key that it lacks counts as deleted. The store's order does not matter.
pub async fn list(bucket: &Bucket<'_>, sources: &Sources, work: Work<'_>) -> Result<Listing, Stop> {
    read(bucket, sources, work, &mut BTreeSet::new()).await
}

/// The same once the sources are in place. A store that folds case or Unicode forms may list one under another
/// spelling, which would look like a key with no source.
pub async fn list_after_uploads(bucket: &Bucket<'_>, sources: &Sources, work: Work<'_>) -> Result<Listing, Stop> {
    let mut unlisted = sources.items.iter().filter(|_| !bucket.options.on_aws).map(|item| &*item.key).collect();
    let listing = read(bucket, sources, work, &mut unlisted).await?;
    let folded = |key: &str| key.is_ascii().then(|| key.to_lowercase());
    let unlisted: BTreeMap<_, _> = unlisted.into_iter().map(|key| (folded(key), key)).collect();
    match listing.keys().find_map(|stale| Some((stale, unlisted.get(&folded(stale))?))) {
        Some((stale, source)) if bucket.run.mode == Mode::Apply => {
            let message =
                format!("The listing lacks {source}, which this store may keep as {stale}, so nothing is deleted.");
            Err(Problem::failed(
                "SourceNotListed",
                message,
                "Give the file the key's spelling, or delete that key and run it again.",
            )
            .retryable()
            .into())
        }
        _ => Ok(listing),
    }
}

async fn read(
    bucket: &Bucket<'_>,
    sources: &Sources,
    work: Work<'_>,
    unlisted: &mut BTreeSet<&str>,
) -> Result<Listing, Stop> {
    let (run, folder) = (bucket.run, &bucket.options.folder);
    let mut range = ListRange { prefix: folder.clone(), most: PAGE_SIZE, ..ListRange::default() };
    let (mut listing, mut tokens) = (Listing::new(), BTreeSet::new());
    loop {
        let attempt = async || match bucket.attempt(&LIST_OBJECTS, work, None, || bucket.store.list(&range)).await {
            Err(Stop::Call(error)) if error.code == "NoSuchBucket" => {
                let may_be_new = !run.looks_once() && run.state.elapsed() < run.grace;
                Err(if may_be_new { Stop::from(error.not_yet()) } else { Stop::from(bucket.missing()) })
            }
            page => page,
        };
        let page = run.retry(attempt).await?;
        for (key, _) in &page.items {
            unlisted.remove(&**key);
        }
        listing.extend(page.items.into_iter().filter(|(key, _)| sources.proves_absent(folder, key)));
        let Some(next) = page.next else { return Ok(listing) };
        if !tokens.insert(next.clone()) {
            let message = "ListObjectsV2 returned the same page token twice.";
            return Err(Problem::failed("EndlessListing", message, "Check the endpoint.").retryable().into());
        }
        range.token = Some(next);
    }
}

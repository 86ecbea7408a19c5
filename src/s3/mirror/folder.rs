//! Lists the keys that have no source.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::Stop;
use crate::model::Problem;
use crate::s3::Sources;
use crate::s3::store::api::{LIST_OBJECTS, ListRange, PAGE_SIZE, Stored};
use crate::s3::store::bucket::{Bucket, Work};

pub type Listing = BTreeMap<String, Stored>;

/// It is whole or an error, since a key that it lacks counts as deleted. The store's order does not matter.
pub async fn list(bucket: &Bucket<'_>, sources: &Sources, work: Work<'_>) -> Result<Listing, Stop> {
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
        listing.extend(page.items.into_iter().filter(|(key, _)| sources.proves_absent(folder, key)));
        let Some(next) = page.next else { return Ok(listing) };
        if !tokens.insert(next.clone()) {
            let message = "ListObjectsV2 returned the same page token twice.";
            return Err(Problem::failed("EndlessListing", message, "Check the endpoint.").retryable().into());
        }
        range.token = Some(next);
    }
}

//! Listings: of a whole folder, and of many keys in place of a HEAD for each.

use std::collections::BTreeSet;

use super::api::{LIST_OBJECTS, ListRange, PAGE_SIZE, Stored};
use super::bucket::{Bucket, KeyStatus, Work};
use crate::engine::Stop;
use crate::model::{Code, Problem};
use crate::s3::is_directory_bucket;

/// A page is worth asking for if it settles this many keys on average. Fewer keys are looked at one by one.
pub const KEYS_PER_PAGE: usize = 16;
/// Pages that may be spent before the average counts.
const FREE_PAGES: usize = 2;

pub fn endless() -> Stop {
    let message = "A listing returned the same page token twice.";
    Problem::failed(Code::EndlessListing, message, "Check the endpoint.").retryable().into()
}

/// Gives `saw` every key under the bucket's folder, in the store's order. The listing is whole, or an error.
pub async fn of_folder(bucket: &Bucket<'_>, work: Work<'_>, mut saw: impl FnMut(String, Stored)) -> Result<(), Stop> {
    let run = bucket.run;
    let folder = &bucket.options.folder;
    let mut range = ListRange { prefix: folder.clone(), most: PAGE_SIZE, ..ListRange::default() };
    let mut tokens = BTreeSet::new();
    loop {
        let attempt = async || match bucket.attempt(&LIST_OBJECTS, work, None, || bucket.store.list(&range)).await {
            Err(Stop::Call(error)) if error.code == "NoSuchBucket" => {
                let may_be_new = !run.looks_once() && run.state.elapsed() < run.grace;
                Err(if may_be_new { Stop::from(error.not_yet()) } else { Stop::from(bucket.missing()) })
            }
            page => page,
        };
        let page = run.retry(attempt).await?;
        page.items.into_iter().filter(|(key, _)| key.starts_with(folder)).for_each(|(key, stored)| saw(key, stored));
        let Some(next) = page.next else { return Ok(()) };
        if !tokens.insert(next.clone()) {
            return Err(endless());
        }
        range.token = Some(next);
    }
}

/// What listings show of the first of `keys`, which are sorted. The rest would be cheaper to HEAD.
///
/// A missing bucket is an error only if it `must_exist`. Otherwise the first write waits for it.
pub async fn survey(bucket: &Bucket<'_>, keys: &[&str], must_exist: bool) -> Result<Vec<KeyStatus>, Stop> {
    let mut observations = Vec::with_capacity(keys.len());
    let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return Ok(observations) };
    // A directory bucket's listings are not sorted.
    if bucket.listing_denied.get() || is_directory_bucket(bucket.name) {
        return Ok(observations);
    }
    let mut range = ListRange { prefix: common_prefix(first, last).into(), most: PAGE_SIZE, ..ListRange::default() };
    let mut pages = 0;
    let mut reached = String::new();
    while let Some(next) =
        keys.get(observations.len()).filter(|_| pages < FREE_PAGES + observations.len() / KEYS_PER_PAGE)
    {
        let just_before = &next[..next.floor_char_boundary(next.len().saturating_sub(1))];
        if just_before > reached.as_str() && just_before.len() > range.prefix.len() {
            range.start_after = Some(just_before.into());
            range.token = None;
        }
        let page = match bucket.list(&range, Work::Lengthy).await {
            Ok(Some(page)) => page,
            Ok(None) => break,
            Err(stop) if stop.has_code("NoSuchBucket") && must_exist => {
                return Err(bucket.missing().into());
            }
            Err(stop) => return bucket.note_refused_listing(stop).map(|()| observations),
        };
        pages += 1;
        if !page.items.is_sorted_by(|a, b| a.0 < b.0) || page.items.first().is_some_and(|(key, _)| *key <= reached) {
            return Ok(Vec::new());
        }
        for (key, stored) in page.items {
            while keys.get(observations.len()).is_some_and(|wanted| **wanted < *key) {
                observations.push(KeyStatus::Absent);
            }
            if keys.get(observations.len()) == Some(&&*key) {
                observations.push(KeyStatus::Present(stored.into()));
            }
            reached = key;
        }
        if page.next.is_none() {
            observations.resize(keys.len(), KeyStatus::Absent);
        }
        range.token = page.next;
    }
    Ok(observations)
}

fn common_prefix<'a>(first: &'a str, last: &str) -> &'a str {
    let length = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    &first[..first.floor_char_boundary(length)]
}

//! Looks at many keys with listing pages in place of a HEAD for each.

use super::api::{ListRange, PAGE_SIZE};
use super::bucket::{Bucket, Observation, Work};
use crate::engine::{Mode, Stop};

/// A page is worth asking for if it settles this many keys on average. Fewer keys are looked at one by one.
pub const KEYS_PER_PAGE: usize = 16;
/// Pages that may be spent before the average counts.
const FREE_PAGES: usize = 2;

/// What listings show of the first of `keys`, which are sorted. The rest would be cheaper to HEAD.
pub async fn survey(bucket: &Bucket<'_>, keys: &[&str]) -> Result<Vec<Observation>, Stop> {
    let mut observations = Vec::with_capacity(keys.len());
    let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return Ok(observations) };
    // A directory bucket's listings are not sorted.
    if bucket.listing_denied.get() || bucket.name.ends_with("--x-s3") {
        return Ok(observations);
    }
    let mut range = ListRange { prefix: common_prefix(first, last).into(), most: PAGE_SIZE, ..ListRange::default() };
    let (mut pages, mut reached) = (0, String::new());
    while let Some(next) =
        keys.get(observations.len()).filter(|_| pages < FREE_PAGES + observations.len() / KEYS_PER_PAGE)
    {
        let just_before = &next[..next.floor_char_boundary(next.len().saturating_sub(1))];
        if just_before > reached.as_str() && just_before.len() > range.prefix.len() {
            (range.start_after, range.token) = (Some(just_before.into()), None);
        }
        let page = match bucket.list(&range, Work::Lengthy).await {
            Ok(Some(page)) => page,
            Ok(None) => break,
            Err(stop) if stop.has_code("NoSuchBucket") && bucket.run.mode == Mode::DryRun => {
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
                observations.push(Observation::Absent);
            }
            if keys.get(observations.len()) == Some(&&*key) {
                observations.push(Observation::Present(stored.into()));
            }
            reached = key;
        }
        if page.next.is_none() {
            observations.resize(keys.len(), Observation::Absent);
        }
        range.token = page.next;
    }
    Ok(observations)
}

fn common_prefix<'a>(first: &'a str, last: &str) -> &'a str {
    let length = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    &first[..first.floor_char_boundary(length)]
}

//! Reads ranges of one object, each over as many requests as it takes.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tokio::sync::{Mutex, OwnedMutexGuard, mpsc};
use tokio_util::task::AbortOnDropHandle;

use super::partial::{Partial, write_at};
use super::refusals::not_written;
use super::writeback::Writeback;
use super::{Downloader, Setback};
use crate::engine::{CallError, CallResult};
use crate::s3::source::digest::{self, Algorithm, Hasher};
use crate::s3::source::payload::{Bandwidth, CHUNK};
use crate::s3::store::api::{Get, Stored};
use crate::s3::store::bucket::Work;

/// Where a range's bytes go.
pub enum Outlet {
    Memory(Vec<u8>),
    File(Arc<File>),
    Channel(mpsc::Sender<Bytes>),
    /// Only their CRC is wanted.
    Nowhere,
}

struct Received {
    outlet: Outlet,
    /// In the object.
    left: Range<u64>,
    crc: Hasher,
}

pub struct Fetched {
    pub crc: u64,
    /// Empty unless the outlet was memory.
    pub bytes: Bytes,
}

/// One object, as it was when its download began.
pub struct Pinned<'k> {
    pub key: &'k str,
    pub size: u64,
    /// What only a listing has shown gains its checksums from the first reply.
    pub stored: RefCell<Stored>,
}

impl<'k> Pinned<'k> {
    pub fn new(key: &'k str, stored: Stored) -> Self {
        Self { key, size: stored.size.unwrap_or(0), stored: RefCell::new(stored) }
    }

    pub fn ranges(&self, step: u64) -> impl Iterator<Item = Range<u64>> + use<> {
        let size = self.size;
        let step = step.max(1);
        (0..size.div_ceil(step).max(1)).map(move |index| index * step..size.min((index + 1) * step))
    }
}

pub fn is_same_object(first: &Stored, now: &Stored) -> bool {
    let second = |stored: &Stored| stored.modified.map(|time| time.as_second());
    first
        .etag
        .as_ref()
        .zip(now.etag.as_ref())
        .map_or_else(|| second(first) == second(now), |(ours, theirs)| ours == theirs)
}

/// The lock is held throughout, so that a request which was given up on cannot add to the next one's bytes.
async fn pump(
    mut body: BoxStream<'static, CallResult<Bytes>>,
    mut skip: u64,
    mut into: OwnedMutexGuard<Received>,
    bandwidth: Option<Arc<Bandwidth>>,
) -> CallResult<io::Result<bool>> {
    while let Some(mut chunk) = body.try_next().await? {
        let turn = bandwidth.as_ref().map(|limit| limit.book(chunk.len() as u64));
        let skipped = skip.min(chunk.len() as u64);
        chunk.advance(skipped as usize);
        skip -= skipped;
        let start = into.left.start;
        let end = into.left.start + chunk.len() as u64;
        if end > into.left.end {
            return Ok(Ok(false));
        }
        let taken = match &mut into.outlet {
            Outlet::Memory(bytes) => io::Write::write_all(bytes, &chunk),
            // It goes to the page cache, so this does not wait for the disk.
            Outlet::File(file) => write_at(file, &chunk, start),
            Outlet::Channel(sender) => sender.send(chunk.clone()).await.map_err(io::Error::other),
            Outlet::Nowhere => Ok(()),
        };
        if let Err(error) = taken {
            return Ok(Err(error));
        }
        into.crc.update(&chunk);
        into.left.start = end;
        if let Some(turn) = turn {
            tokio::time::sleep_until(turn).await;
        }
    }
    if into.left.is_empty() { Ok(Ok(true)) } else { Err(CallError::incomplete("end")) }
}

impl Downloader<'_> {
    /// A body that is cut off goes on from where it stopped.
    pub(super) async fn fetch(
        &self,
        object: &Pinned<'_>,
        range: Range<u64>,
        outlet: Outlet,
    ) -> Result<Fetched, Setback> {
        let bucket = self.bucket;
        let meter = self.bucket.meter(range.end - range.start);
        let crc = Hasher::new(Algorithm::Crc64Nvme);
        let received = Arc::new(Mutex::new(Received { outlet, left: range.clone(), crc }));
        let attempt = async || {
            bucket.attempt(self.get_api(), Work::Body(&meter), None, || self.request(object, &range, &received)).await
        };
        bucket.retry(attempt).await.map_err(|stop| self.explain(object.key, stop))??;
        let mut received = received.lock().await;
        let crc = digest::crc_from(&received.crc.finish_in_place()).unwrap_or_default();
        let bytes = match std::mem::replace(&mut received.outlet, Outlet::Nowhere) {
            Outlet::Memory(bytes) => bytes.into(),
            _ => Bytes::new(),
        };
        Ok(Fetched { crc, bytes })
    }

    async fn request(
        &self,
        object: &Pinned<'_>,
        range: &Range<u64>,
        received: &Arc<Mutex<Received>>,
    ) -> CallResult<Result<(), Setback>> {
        let into = received.clone().lock_owned().await;
        let all = 0..object.size;
        let left = into.left.clone();
        let etag = object.stored.borrow().etag.clone();
        let is_whole = left == all;
        if left.is_empty() && !is_whole {
            return Ok(Ok(()));
        }
        let (asked, if_etag) = if is_whole { (None, None) } else { (Some(left.clone()), etag.as_deref()) };
        let reading = self.bucket.store.get(&Get { object: self.object(object.key), range: asked, if_etag }).await?;
        let has_its_size = reading.stored.size.is_none_or(|size| size == object.size);
        if !has_its_size || !is_same_object(&object.stored.borrow(), &reading.stored) {
            return Ok(Err(Setback::Replaced));
        }
        let skip = match reading.range {
            Some(given) if given == left => 0,
            _ if *range != all => return Ok(Err(Setback::IgnoresRanges)),
            Some(_) => return Err(CallError::incomplete("range that was asked for")),
            None => left.start,
        };
        if is_whole && object.stored.borrow().detail.is_none() {
            object.stored.replace(Stored { size: Some(object.size), ..reading.stored });
        }
        let pumping = pump(reading.body, skip, into, self.bucket.bandwidth.clone());
        // A large body gets a task of its own, so that many use all cores.
        let pumped = if left.end - left.start <= CHUNK {
            pumping.await
        } else {
            AbortOnDropHandle::new(tokio::spawn(pumping)).await.map_err(|_| CallError::incomplete("end"))?
        };
        Ok(match pumped? {
            Ok(true) => Ok(()),
            Ok(false) => Err(Setback::Mismatch),
            Err(error) => Err(not_written("Its file", &error).into()),
        })
    }

    /// How many bytes one request asks for.
    pub(super) fn step(&self, object: &Pinned<'_>) -> u64 {
        if self.ignores_ranges.get() { object.size } else { self.bucket.options.part_size }
    }

    /// Reads all of the object in parallel ranges, into `partial` if there is one, and gives its CRC.
    pub(super) async fn fetch_all(&self, object: &Pinned<'_>, partial: Option<&Partial>) -> Result<u64, Setback> {
        let bucket = self.bucket;
        let step = self.step(object);
        let outlet = || partial.map_or(Outlet::Nowhere, |partial| Outlet::File(partial.file.clone()));
        if object.size <= step {
            return Ok(self.fetch(object, 0..object.size, outlet()).await?.crc);
        }
        let journal = partial.map(|partial| partial.journal(&object.stored.borrow(), step));
        let writeback = Writeback::of(&object.stored.borrow());
        let fetch = async |range: Range<u64>| {
            let size = range.end - range.start;
            let _slot = bucket.concurrency.admit_part(size).await;
            if let Some(journal) = &journal
                && let Some(crc) = bucket.run.await_input(journal.kept(&range)).await?
            {
                bucket.meter(size).finish();
                return Ok((crc, size));
            }
            let crc = self.fetch(object, range.clone(), outlet()).await?.crc;
            if let (Some(journal), Some(partial)) = (&journal, partial) {
                journal.note(&range, crc);
                writeback.start(&partial.file, &range);
            }
            Ok::<_, Setback>((crc, size))
        };
        let pieces = futures::stream::iter(object.ranges(step)).map(fetch).buffered(bucket.concurrency.most_parts());
        Ok(digest::joined_crc(pieces.try_collect::<Vec<_>>().await?))
    }
}

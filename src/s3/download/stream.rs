//! One object to stdout, a pipe or a device. What has gone out cannot be taken back, so nothing starts again after that.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use tokio::sync::mpsc;

use super::proof::Running;
use super::ranges::{Outlet, Pinned};
use super::refusals::{mismatch, not_written, replaced};
use super::{Downloader, Setback};
use crate::engine::{Mode, Stop};
use crate::model::{Changed, Proof, Target};
use crate::s3::store::api::Stored;

/// Ranges wait in memory for their turn, so these two bound it.
const LARGEST_RANGE: u64 = 8 << 20;
const RANGES_AT_ONCE: usize = 6;

pub struct Sink {
    /// As it was typed.
    pub name: String,
    pub writer: Arc<Mutex<dyn Write + Send>>,
}

/// Also says whether any byte has gone out.
fn write_out(
    writer: &Mutex<dyn Write + Send>,
    mut chunks: mpsc::Receiver<Bytes>,
    check: &mut Option<Running>,
) -> io::Result<bool> {
    let mut writer = writer.lock().unwrap_or_else(PoisonError::into_inner);
    let mut has_begun = false;
    while let Some(chunk) = chunks.blocking_recv() {
        check.iter_mut().for_each(|check| check.update(&chunk));
        writer.write_all(&chunk)?;
        has_begun |= !chunk.is_empty();
    }
    writer.flush().map(|()| has_begun)
}

impl Downloader<'_> {
    pub async fn stream(&self, key: &str, sink: &Sink, target: &Target) -> Result<(), Stop> {
        let slot = self.bucket.concurrency.admit_object(0).await;
        let attempt = async |stored, _slot| self.stream_once(Pinned::new(key, stored), sink, target).await;
        match self.persist(key, None, slot, self.bucket.run.grace, attempt).await? {
            Some(()) => Ok(()),
            None => Err(self.missing(key).await),
        }
    }

    async fn stream_once(&self, object: Pinned<'_>, sink: &Sink, target: &Target) -> Result<(), Setback> {
        let (run, stored): (_, Stored) = (self.bucket.run, object.stored.borrow().clone());
        run.state.transfer.bytes_total.set(stored.size);
        if run.mode == Mode::DryRun {
            target.plan();
            return Ok(());
        }
        let (mut check, proof) = self.running_check(object.key, &stored).await?.unzip();
        let proof = proof.unwrap_or(Proof::Size);
        self.check_proof(proof)?;
        let (sender, chunks) = mpsc::channel(1);
        let writer = sink.writer.clone();
        let writing =
            tokio::task::spawn_blocking(move || write_out(&writer, chunks, &mut check).map(|begun| (begun, check)));
        target.set_changed(Changed::Unknown);
        let fetched = self.fetch_in_order(&object, sender).await;
        let written = run.await_input(writing).await?.map_err(io::Error::other).flatten();
        let name = if sink.name == "-" { "The output" } else { &sink.name };
        let (has_begun, check) = written.map_err(|error| not_written(name, &error))?;
        target.set_changed(if has_begun || fetched.is_ok() { Changed::Yes } else { Changed::No });
        match fetched {
            Err(setback) if !has_begun => return Err(setback),
            Err(Setback::Stop(stop @ Stop::Call(_))) => return Err(stop.problem().into()),
            Err(Setback::Stop(stop)) => return Err(stop.into()),
            Ok(()) if check.is_none_or(Running::holds) => {}
            Ok(()) | Err(Setback::Mismatch) => return Err(mismatch("so what went out must not be used").into()),
            Err(_) => return Err(replaced("so what went out must not be used").into()),
        }
        run.state.transfer.sent.set(1);
        self.record(target, &sink.name, &stored, proof);
        target.confirm();
        Ok(())
    }

    async fn fetch_in_order(&self, object: &Pinned<'_>, sender: mpsc::Sender<Bytes>) -> Result<(), Setback> {
        if self.ignores_ranges.get() {
            return self.fetch(object, 0..object.size, Outlet::Channel(sender)).await.map(drop);
        }
        let fetch = |range: Range<u64>| {
            let outlet = Outlet::Memory(Vec::with_capacity((range.end - range.start) as usize));
            self.fetch(object, range, outlet)
        };
        let ranges = futures::stream::iter(object.ranges(self.step(object).min(LARGEST_RANGE)));
        let mut fetched = ranges.map(fetch).buffered(RANGES_AT_ONCE.min(self.bucket.concurrency.most_parts()));
        while let Some(range) = fetched.try_next().await? {
            // The writer has failed, and says why.
            if self.bucket.run.await_input(sender.send(range.bytes)).await?.is_err() {
                break;
            }
        }
        Ok(())
    }
}

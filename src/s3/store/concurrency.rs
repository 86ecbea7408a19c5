//! How much is under way at once. The limit grows while that raises throughput, and falls when the store struggles.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::Instant;

use crate::s3::source::payload::CHUNK;

const FIRST_LIMIT: usize = 64;
const HIGHEST_LIMIT: usize = 256;
/// A body that is streamed counts as this many small ones.
const LARGE_WEIGHT: usize = 4;
/// What a request costs besides its body, in bytes, so that small files and parts are measured alike.
const REQUEST_COST: u64 = 64 << 10;
const SHORTEST_WINDOW: Duration = Duration::from_millis(400);
const WORTHWHILE_GAIN: f64 = 1.15;
/// After a rise that gained nothing, this many windows pass before the next is tried.
const WINDOWS_OF_REST: u32 = 12;
const RESERVED_DESCRIPTORS: u64 = 22;

pub struct ConcurrencyLimit {
    limit: Cell<usize>,
    highest: usize,
    large_weight: usize,
    objects: Lane,
    parts: Lane,
    requests: Lane,
    window: Cell<Window>,
    /// The limit and the throughput before the latest rise.
    trial: Cell<Option<(usize, f64)>>,
    rest: Cell<u32>,
}

#[derive(Clone, Copy)]
struct Window {
    began: Instant,
    bytes: u64,
    weight: usize,
}

impl Window {
    fn new() -> Self {
        Self { began: Instant::now(), bytes: 0, weight: 0 }
    }
}

#[derive(Default)]
struct Lane {
    queue: Mutex<()>,
    used: Cell<usize>,
    freed: Notify,
}

pub struct Slot<'a>(&'a Lane, usize);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.used.set(self.0.used.get() - self.1);
        self.0.freed.notify_one();
    }
}

impl ConcurrencyLimit {
    pub fn new(concurrency: Option<usize>, descriptors: u64) -> Self {
        // Each upload may hold a file and a socket, and the pool may have opened a spare.
        let affordable =
            usize::try_from(descriptors.saturating_sub(RESERVED_DESCRIPTORS) / 3).unwrap_or(usize::MAX).max(1);
        let highest = concurrency.unwrap_or(HIGHEST_LIMIT).min(affordable);
        Self {
            limit: Cell::new(concurrency.unwrap_or(FIRST_LIMIT).min(highest)),
            highest,
            large_weight: if concurrency.is_some() { 1 } else { LARGE_WEIGHT },
            objects: Lane::default(),
            parts: Lane::default(),
            requests: Lane::default(),
            window: Cell::new(Window::new()),
            trial: Cell::default(),
            rest: Cell::default(),
        }
    }

    /// The most parts that can ever be in flight.
    pub fn most_parts(&self) -> usize {
        self.highest.div_ceil(self.large_weight)
    }

    fn weight(&self, size: u64) -> usize {
        if size > CHUNK { self.large_weight } else { 1 }
    }

    pub async fn admit_object(&self, size: u64) -> Slot<'_> {
        self.enter(&self.objects, self.weight(size)).await
    }

    /// Whether an object is waiting for a place, so that one which is getting nowhere should give up its own.
    pub fn is_crowded(&self) -> bool {
        self.objects.queue.try_lock().is_err()
    }

    /// A part is hashed only once it can soon be sent, while its bytes are still in the page cache.
    pub async fn admit_part(&self, size: u64) -> Slot<'_> {
        self.enter(&self.parts, self.weight(size)).await
    }

    pub async fn admit_request(&self, size: u64) -> Slot<'_> {
        self.enter(&self.requests, self.weight(size)).await
    }

    async fn enter<'a>(&self, lane: &'a Lane, weight: usize) -> Slot<'a> {
        let _first_in_line = lane.queue.lock().await;
        while lane.used.get() > 0 && lane.used.get() + weight > self.limit.get() {
            lane.freed.notified().await;
        }
        lane.used.set(lane.used.get() + weight);
        Slot(lane, weight)
    }

    pub fn note_success(&self, size: u64) {
        let mut window = self.window.get();
        window.bytes += size + REQUEST_COST;
        window.weight += self.weight(size);
        let limit = self.limit.get();
        let lasted = window.began.elapsed();
        if window.weight < limit || lasted < SHORTEST_WINDOW {
            return self.window.set(window);
        }
        self.window.set(Window::new());
        let throughput = window.bytes as f64 / lasted.as_secs_f64();
        match self.trial.take() {
            Some((lower, before)) if throughput < before * WORTHWHILE_GAIN => {
                self.limit.set(lower);
                self.rest.set(WINDOWS_OF_REST);
            }
            _ if self.rest.get() > 0 => self.rest.set(self.rest.get() - 1),
            _ => {
                self.trial.set(Some((limit, throughput)));
                self.limit.set((limit + limit.div_ceil(2)).max(2 * self.large_weight).min(self.highest));
            }
        }
    }

    /// A request that began at `began` was throttled or went silent. Those that began before the last change add nothing.
    pub fn note_overload(&self, began: Instant) {
        if began >= self.window.get().began {
            self.limit.set(self.limit.get().div_ceil(2));
            self.window.set(Window::new());
            self.trial.set(None);
            self.rest.set(1);
        }
    }
}

/// Raises the limit on open files as far as is useful and allowed, and returns it.
pub fn raise_descriptor_limit() -> u64 {
    const USEFUL: u64 = 4096;
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.unwrap_or(USEFUL);
        let wanted = maximum.unwrap_or(USEFUL).min(USEFUL);
        if current >= wanted || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_err() {
            return current;
        }
        wanted
    }
    #[cfg(not(unix))]
    USEFUL
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;
    use tokio::sync::Semaphore;

    use super::*;

    /// The limit after many requests to a store that serves `capacity` at once.
    async fn settles_at(concurrency: ConcurrencyLimit, capacity: usize) -> usize {
        let (store, concurrency) = (&Semaphore::new(capacity), &concurrency);
        let request = |_| async move {
            let _slot = concurrency.admit_request(100).await;
            let _served = store.acquire().await;
            tokio::time::sleep(Duration::from_millis(100)).await;
            concurrency.note_success(100);
        };
        futures::stream::iter(0..5000).for_each_concurrent(300, request).await;
        concurrency.limit.get()
    }

    #[tokio::test(start_paused = true)]
    async fn the_limit_rises_only_while_that_helps() {
        assert_eq!(settles_at(ConcurrencyLimit::new(None, 4096), 1000).await, HIGHEST_LIMIT);
        assert!(settles_at(ConcurrencyLimit::new(None, 4096), 32).await <= 96);
        assert_eq!(settles_at(ConcurrencyLimit::new(Some(5), 4096), 1000).await, 5);
        assert_eq!(settles_at(ConcurrencyLimit::new(None, 64), 1000).await, 14);
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_throttling_halves_the_limit_once() {
        let (concurrency, began) = (ConcurrencyLimit::new(None, 4096), Instant::now());
        tokio::time::sleep(Duration::from_secs(1)).await;
        (0..50).for_each(|_| concurrency.note_overload(began));
        assert_eq!(concurrency.limit.get(), FIRST_LIMIT / 2);
    }
}

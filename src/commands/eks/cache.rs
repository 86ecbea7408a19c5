//! Reads that several stacks and clusters of one run would otherwise repeat.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::engine::Stop;

pub struct Cache<T>(Mutex<BTreeMap<String, (Instant, Vec<T>)>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    /// All that the named reads give. A read is made only if `is_fresh` rejects what it last gave.
    pub async fn get(
        &self,
        reads: impl Iterator<Item = (String, impl Future<Output = Result<Vec<T>, Stop>>)>,
        at_once: usize,
        is_fresh: impl Fn(Duration, &[T]) -> bool,
    ) -> Result<Vec<T>, Stop> {
        let mut cache = self.0.lock().await;
        cache.retain(|_, (at, known)| is_fresh(at.elapsed(), known));
        let (names, reads): (Vec<_>, Vec<_>) = reads.unzip();
        let unknown = names.iter().zip(reads).filter(|(name, _)| !cache.contains_key(*name));
        let unknown = unknown.map(async |(name, read)| Ok::<_, Stop>((name.clone(), read.await?)));
        let found: Vec<_> = futures::stream::iter(unknown).buffered(at_once).try_collect().await?;
        cache.extend(found.into_iter().map(|(name, known)| (name, (Instant::now(), known))));
        Ok(names.iter().filter_map(|name| cache.get(name)).flat_map(|(_, known)| known.clone()).collect())
    }

    pub async fn clear(&self) {
        self.0.lock().await.clear();
    }
}

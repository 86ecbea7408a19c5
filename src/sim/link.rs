//! A slow line that all requests share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::engine::{Traffic, Watchdog};

pub struct Link {
    time_for_a_byte: Duration,
    line: Mutex<()>,
}

impl Link {
    pub fn new(time_for_a_byte: Duration) -> Self {
        Self { time_for_a_byte, line: Mutex::new(()) }
    }

    /// Carries a body a byte at a time, in turn with the others, and lets the call's watchdog see how far it has come.
    pub async fn carry(&self, size: u64) {
        let delivered = Arc::new(AtomicU64::new(0));
        let shown = delivered.clone();
        Watchdog::observe(move || Some(Traffic { delivered: shown.load(Ordering::Relaxed), received: 0 }));
        for _ in 0..size {
            let _turn = self.line.lock().await;
            sleep(self.time_for_a_byte).await;
            delivered.fetch_add(1, Ordering::Relaxed);
        }
    }
}

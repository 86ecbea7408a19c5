//! Tells a silent call from a slow one, by what moves on its connection.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::sleep;

const SILENCE: Duration = Duration::from_secs(30);
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// What has crossed a call's connection, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Of the request, as far as the other end has acknowledged it.
    pub delivered: u64,
    pub received: u64,
}

/// Gives nothing until the call has a connection.
type Probe = Box<dyn Fn() -> Option<Traffic> + Send>;

#[derive(Clone, Default)]
pub struct Watchdog(Arc<Mutex<Option<Probe>>>);

tokio::task_local! {
    static CURRENT: Watchdog;
}

impl Watchdog {
    /// For the transport: shows the connection to the watchdog of the call that is being made, if it has one.
    pub fn observe(probe: impl Fn() -> Option<Traffic> + Send + 'static) {
        CURRENT.try_with(|watchdog| *watchdog.probe() = Some(Box::new(probe))).ok();
    }

    /// Keeps `call` under the watchdog of the call that is being made, though another task runs it.
    pub fn inherit<F: Future>(call: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(CURRENT.try_with(Self::clone).unwrap_or_default(), call)
    }

    fn probe(&self) -> MutexGuard<'_, Option<Probe>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `call`, and gives up on it once nothing has moved for 30 s. `moved` hears of its traffic meanwhile.
    pub(super) async fn watch<T>(call: impl Future<Output = T>, moved: &dyn Fn(Traffic)) -> Option<T> {
        let watchdog = Self::default();
        tokio::select! {
            biased;
            reply = CURRENT.scope(watchdog.clone(), call) => Some(reply),
            () = watchdog.until_silent(moved) => None,
        }
    }

    /// Checks are counted, not timed, so that time spent suspended is no silence.
    async fn until_silent(&self, moved: &dyn Fn(Traffic)) {
        let mut last = Traffic::default();
        let mut quiet = Duration::ZERO;
        while quiet < SILENCE {
            sleep(CHECK_EVERY).await;
            quiet += CHECK_EVERY;
            if let Some(now) = self.probe().as_ref().and_then(|probe| probe()).filter(|now| *now != last) {
                last = now;
                quiet = Duration::ZERO;
                moved(now);
            }
        }
    }
}

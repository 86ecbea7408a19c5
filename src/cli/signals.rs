//! The first signal ends the run with a report, or else ends the process if the run hangs on. Later ones are ignored,
//! since a wrapper often passes on a signal that the whole process group has had already. A run that cleans up after
//! the first is ended by the second.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SetOnce;
use tokio::time::{sleep, timeout};

use crate::model::Exit;
use crate::render::restore_echo;

const LAST_MOMENT: Duration = Duration::from_millis(1900);
/// What comes this soon after a signal is a wrapper's copy of it.
const ECHO: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Received {
    first: SetOnce<Exit>,
    last: SetOnce<Exit>,
}

impl Received {
    pub async fn first(&self) -> Exit {
        *self.first.wait().await
    }

    /// The one that ends the run.
    pub async fn last(&self) -> Exit {
        *self.last.wait().await
    }
}

/// Starts listening on the runtime's own threads, so that a blocked main thread cannot keep the process alive.
pub fn listen(cleans_up: bool) -> io::Result<Arc<Received>> {
    let mut signals = Signals::listen()?;
    let received = Arc::<Received>::default();
    let shared = received.clone();
    tokio::spawn(async move {
        let exit = signals.next().await;
        let _ = shared.first.set(exit);
        if cleans_up {
            let echoes = async {
                loop {
                    signals.next().await;
                }
            };
            let _ = timeout(ECHO, echoes).await;
            signals.next().await;
        }
        let _ = shared.last.set(exit);
        sleep(LAST_MOMENT).await;
        restore_echo();
        std::process::exit(exit.code().into());
    });
    Ok(received)
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    hangup: Option<tokio::signal::unix::Signal>,
}

/// `nohup` starts a process with SIGHUP ignored, and it must stay so.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no kept crate reads a signal's disposition")]
fn ignores_hangup() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // A write past the file size limit then fails like any other, and does not kill the process.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        let hangup = (!ignores_hangup()).then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())?, hangup })
    }

    async fn next(&mut self) -> Exit {
        tokio::select! {
            _ = self.interrupt.recv() => Exit::Interrupted,
            _ = self.terminate.recv() => Exit::Terminated,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => Exit::HungUp,
        }
    }
}

#[cfg(windows)]
struct Signals {
    interrupt: tokio::signal::windows::CtrlC,
    terminate: tokio::signal::windows::CtrlBreak,
}

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self { interrupt: tokio::signal::windows::ctrl_c()?, terminate: tokio::signal::windows::ctrl_break()? })
    }

    async fn next(&mut self) -> Exit {
        tokio::select! {
            _ = self.interrupt.recv() => Exit::Interrupted,
            _ = self.terminate.recv() => Exit::Terminated,
        }
    }
}

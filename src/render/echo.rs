//! Keeps typed keys off the live display, whose count of lines an echoed Enter would upset.

use std::sync::atomic::{AtomicBool, Ordering};

/// Static, because a second signal ends the process from another thread.
static SILENCED: AtomicBool = AtomicBool::new(false);

/// While this exists, keys are not echoed. They still reach whatever reads the terminal next.
pub struct Silence(());

impl Silence {
    pub fn begin() -> Self {
        SILENCED.store(switch_echo(false), Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        restore_echo();
    }
}

pub fn restore_echo() {
    if SILENCED.swap(false, Ordering::Relaxed) {
        switch_echo(true);
    }
}

/// Returns whether that changed anything.
#[cfg(unix)]
fn switch_echo(on: bool) -> bool {
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};

    let terminal = std::io::stderr();
    // A background job would be stopped for it, and the terminal is then another's.
    let is_foreground = tcgetpgrp(&terminal).is_ok_and(|group| group == rustix::process::getpgrp());
    let Ok(mut settings) = tcgetattr(&terminal) else { return false };
    let differs = settings.local_modes.contains(LocalModes::ECHO) != on;
    settings.local_modes.set(LocalModes::ECHO, on);
    is_foreground && differs && tcsetattr(&terminal, OptionalActions::Now, &settings).is_ok()
}

/// A Windows console echoes only while a program reads it.
#[cfg(not(unix))]
fn switch_echo(_on: bool) -> bool {
    false
}

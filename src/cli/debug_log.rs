//! The log that `--debug` writes to stderr.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::render::RetryWouldBlock;

/// Only settle's own events are taken, since the SDK's can hold whole requests.
pub fn start() {
    let lines = tracing_subscriber::fmt::layer().with_writer(|| RetryWouldBlock(std::io::stderr())).with_target(false);
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    drop(tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(own)));
}

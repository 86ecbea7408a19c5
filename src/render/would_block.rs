//! Standard streams that another process has made non-blocking, as Node.js and ssh do to a pipe that they share.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

const RETRY_AFTER: Duration = Duration::from_millis(2);

/// Waits where the stream would block. Switching it back would change it for the other process too.
pub struct RetryWouldBlock<S>(pub S);

fn until_unblocked<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(RETRY_AFTER),
            outcome => return outcome,
        }
    }
}

impl<S: Write> Write for RetryWouldBlock<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        until_unblocked(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        until_unblocked(|| self.0.flush())
    }
}

impl<S: Read> Read for RetryWouldBlock<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        until_unblocked(|| self.0.read(buffer))
    }
}

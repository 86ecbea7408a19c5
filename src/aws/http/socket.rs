//! Counts what crosses a socket. The kernel takes megabytes at once, so on a slow line "written" is far from "arrived".

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};

use hyper_util::client::legacy::connect::{Connected, Connection};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::engine::Traffic;

#[derive(Debug)]
pub struct Socket {
    /// Weak, so that the connection closes when hyper lets go of it.
    stream: Weak<Mutex<TcpStream>>,
    /// Since the reply to the request before.
    written: AtomicU64,
    read: AtomicU64,
}

fn locked(stream: &Mutex<TcpStream>) -> MutexGuard<'_, TcpStream> {
    stream.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Socket {
    pub fn traffic(&self) -> Traffic {
        let written = self.written.load(Relaxed);
        let on_the_way = self.stream.upgrade().map_or(written, |stream| unacknowledged(&locked(&stream)));
        Traffic { delivered: written.saturating_sub(on_the_way), received: self.read.load(Relaxed) }
    }

    pub fn end_request(&self) {
        self.written.store(0, Relaxed);
    }
}

/// How many written bytes the peer has yet to acknowledge.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
#[expect(unsafe_code, reason = "no kept crate wraps these calls")]
fn unacknowledged(stream: &TcpStream) -> u64 {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(stream);
    let mut bytes = libc::c_int::default();
    // SAFETY: the descriptor is open while `stream` is borrowed, and the call writes one `c_int`.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::ioctl(descriptor, libc::TIOCOUTQ, &raw mut bytes);
    }
    // SAFETY: as above.
    #[cfg(target_vendor = "apple")]
    unsafe {
        let mut size = size_of_val(&bytes) as libc::socklen_t;
        libc::getsockopt(descriptor, libc::SOL_SOCKET, libc::SO_NWRITE, (&raw mut bytes).cast(), &raw mut size);
    }
    bytes.try_into().unwrap_or(0)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn unacknowledged(_: &TcpStream) -> u64 {
    0
}

pub struct CountedStream {
    stream: Arc<Mutex<TcpStream>>,
    socket: Arc<Socket>,
    is_proxy: bool,
}

impl CountedStream {
    pub fn new(stream: TcpStream, is_proxy: bool) -> Self {
        let stream = Arc::new(Mutex::new(stream));
        let socket = Socket { stream: Arc::downgrade(&stream), written: 0.into(), read: 0.into() };
        Self { stream, socket: Arc::new(socket), is_proxy }
    }
}

impl Connection for CountedStream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_proxy).extra(self.socket.clone())
    }
}

impl AsyncRead for CountedStream {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = Pin::new(&mut *locked(&self.stream)).poll_read(context, buffer);
        self.socket.read.fetch_add((buffer.filled().len() - before) as u64, Relaxed);
        outcome
    }
}

impl AsyncWrite for CountedStream {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let outcome = Pin::new(&mut *locked(&self.stream)).poll_write_vectored(context, slices);
        if let Poll::Ready(Ok(count)) = outcome {
            self.socket.written.fetch_add(count as u64, Relaxed);
        }
        outcome
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *locked(&self.stream)).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *locked(&self.stream)).poll_shutdown(context)
    }
}

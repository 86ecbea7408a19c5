//! Request bodies: read from the file as they are sent, and held to the bandwidth limit.

use std::fs::File;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use tokio::time::{Instant, Sleep, sleep_until};

use super::digest::{Algorithm, Hasher};

pub const CHUNK: u64 = 256 << 10;

/// Some of a source's bytes.
#[derive(Clone, Debug)]
pub enum Piece {
    Memory(Bytes),
    File { file: Arc<File>, offset: u64, size: u64 },
}

impl Piece {
    pub fn size(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File { size, .. } => *size,
        }
    }

    /// At most `size` bytes from `start` on.
    pub fn slice(&self, start: u64, size: u64) -> Self {
        let start = start.min(self.size());
        let size = size.min(self.size() - start);
        match self {
            Self::Memory(bytes) => Self::Memory(bytes.slice(start as usize..(start + size) as usize)),
            Self::File { file, offset, .. } => Self::File { file: file.clone(), offset: offset + start, size },
        }
    }

    pub fn read(&self) -> io::Result<Bytes> {
        match self {
            Self::Memory(bytes) => Ok(bytes.clone()),
            Self::File { file, offset, size } => {
                let mut buffer = Vec::with_capacity(*size as usize);
                read_at(file, &mut buffer, *offset, *size as usize).map(|()| buffer.into())
            }
        }
    }

    /// Feeds the piece to each hasher in one pass, off the async threads unless it is small.
    pub async fn feed(&self, mut hashers: Vec<Hasher>) -> io::Result<Vec<Hasher>> {
        let piece = self.clone();
        let work = move || {
            let mut update = |bytes: &[u8]| hashers.iter_mut().for_each(|hasher| hasher.update(bytes));
            match &piece {
                Self::Memory(bytes) => update(bytes),
                Self::File { file, offset, size } => {
                    let mut buffer = Vec::with_capacity(CHUNK as usize);
                    for start in (0..*size).step_by(CHUNK as usize) {
                        read_at(file, &mut buffer, offset + start, CHUNK.min(size - start) as usize)?;
                        update(&buffer);
                    }
                }
            }
            Ok(hashers)
        };
        match self {
            Self::Memory(bytes) if bytes.len() as u64 <= CHUNK => work(),
            _ => tokio::task::spawn_blocking(work).await?,
        }
    }

    pub async fn digests(&self, algorithms: &[Algorithm]) -> io::Result<Vec<Vec<u8>>> {
        let hashers = self.feed(algorithms.iter().copied().map(Hasher::new).collect()).await?;
        Ok(hashers.into_iter().map(Hasher::finish).collect())
    }
}

/// Makes `buffer`, which has the room, hold the `size` bytes at `offset`.
fn read_at(file: &File, buffer: &mut Vec<u8>, offset: u64, size: usize) -> io::Result<()> {
    buffer.clear();
    while buffer.len() < size {
        if read_more(file, buffer, offset + buffer.len() as u64)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    buffer.truncate(size);
    Ok(())
}

/// Reads into the spare capacity, which need not be zeroed first.
#[cfg(unix)]
fn read_more(file: &File, buffer: &mut Vec<u8>, offset: u64) -> io::Result<usize> {
    Ok(rustix::io::retry_on_intr(|| rustix::io::pread(file, rustix::buffer::spare_capacity(buffer), offset))?)
}

#[cfg(windows)]
fn read_more(file: &File, buffer: &mut Vec<u8>, offset: u64) -> io::Result<usize> {
    let filled = buffer.len();
    buffer.resize(buffer.capacity(), 0);
    let read = std::os::windows::fs::FileExt::seek_read(file, &mut buffer[filled..], offset)?;
    buffer.truncate(filled + read);
    Ok(read)
}

/// The bandwidth limit that all bodies share.
#[derive(Debug)]
pub struct Bandwidth {
    bytes_per_second: u64,
    booked_until: Mutex<Instant>,
}

impl Bandwidth {
    /// Unused time is made up for only this far back, which absorbs the timer's lateness.
    const SLACK: Duration = Duration::from_millis(20);

    pub fn new(bytes_per_second: u64) -> Self {
        Self { bytes_per_second, booked_until: Mutex::new(Instant::now()) }
    }

    /// Small enough that no connection goes quiet while the others have their turns.
    fn chunk(&self) -> u64 {
        (self.bytes_per_second / 50).clamp(1, CHUNK)
    }

    /// When `bytes` more have had their time.
    pub fn book(&self, bytes: u64) -> Instant {
        let mut booked = self.booked_until.lock().unwrap_or_else(PoisonError::into_inner);
        let start = (*booked).max(Instant::now().checked_sub(Self::SLACK).unwrap_or(*booked));
        *booked = start + Duration::from_secs_f64(bytes as f64 / self.bytes_per_second as f64);
        *booked
    }
}

/// One attempt's body.
pub struct Payload {
    pub piece: Piece,
    bandwidth: Option<Arc<Bandwidth>>,
    sent: u64,
    turn: Option<Pin<Box<Sleep>>>,
}

impl Payload {
    pub fn new(piece: &Piece, bandwidth: Option<Arc<Bandwidth>>) -> Self {
        Self { piece: piece.clone(), bandwidth, sent: 0, turn: None }
    }
}

impl Body for Payload {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        let this = &mut *self;
        let chunk = this.piece.slice(this.sent, this.bandwidth.as_ref().map_or(CHUNK, |limit| limit.chunk()));
        if let Some(limit) = &this.bandwidth {
            ready!(
                this.turn.get_or_insert_with(|| Box::pin(sleep_until(limit.book(chunk.size())))).as_mut().poll(context)
            );
            this.turn = None;
        }
        this.sent += chunk.size();
        // Hashing has just brought these bytes into the page cache, so the read does not wait for the disk.
        Poll::Ready(Some(chunk.read().map(Frame::data)))
    }

    fn is_end_stream(&self) -> bool {
        self.sent == self.piece.size()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.piece.size() - self.sent)
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn bodies_share_the_limit() {
        let piece = Piece::Memory(vec![7; 50_000].into());
        let (limit, began) = (Arc::new(Bandwidth::new(10_000)), Instant::now());
        let send = || Payload::new(&piece, Some(limit.clone())).collect();
        let (first, second) = tokio::join!(send(), send());
        assert!([first, second].into_iter().all(|body| body.unwrap().to_bytes() == piece.read().unwrap()));
        assert_eq!(began.elapsed().as_secs(), 10);
    }
}

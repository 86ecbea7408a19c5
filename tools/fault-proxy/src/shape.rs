//! A slow link for benchmarks: latency, and a bandwidth limit on each connection.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::BytesMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::listen;

const CHUNK: usize = 128 * 1024;
const CHUNKS_IN_FLIGHT: usize = 64;
/// Timers wake late. A sender may catch up by this much, or it would stay below its limit.
const CATCH_UP: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub struct Link {
    /// One way.
    pub delay: Duration,
    pub bytes_per_second: Option<u64>,
}

pub async fn serve(listener: TcpListener, upstream: SocketAddr, link: Link) {
    loop {
        tokio::spawn(join(listen::accept(&listener).await, upstream, link));
    }
}

async fn join(client: TcpStream, upstream: SocketAddr, link: Link) -> io::Result<()> {
    let server = TcpStream::connect(upstream).await?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) = (client.into_split(), server.into_split());
    let (up, down) = tokio::join!(carry(from_client, to_server, link), carry(from_server, to_client, link));
    up.and(down)
}

/// Reads at the link's rate and writes each chunk after the delay, so latency costs no bandwidth.
async fn carry(mut source: OwnedReadHalf, mut sink: OwnedWriteHalf, link: Link) -> io::Result<()> {
    let (sender, mut receiver) = mpsc::channel::<(Instant, BytesMut)>(CHUNKS_IN_FLIGHT);
    let read = async move {
        let (mut buffer, mut free_at) = (BytesMut::new(), Instant::now());
        loop {
            if buffer.capacity() < CHUNK / 8 {
                buffer = BytesMut::with_capacity(CHUNK);
            }
            let size = source.read_buf(&mut buffer).await.unwrap_or(0);
            let sending = link.bytes_per_second.map_or(0.0, |rate| size as f64 / rate as f64);
            let now = Instant::now();
            free_at = free_at.max(now - CATCH_UP) + Duration::from_secs_f64(sending);
            let arrives_at = free_at.max(now) + link.delay;
            if size == 0 || sender.send((arrives_at, buffer.split())).await.is_err() {
                return Ok::<_, io::Error>(());
            }
            pause_until(free_at).await;
        }
    };
    let write = async move {
        while let Some((arrives_at, chunk)) = receiver.recv().await {
            pause_until(arrives_at).await;
            sink.write_all(&chunk).await?;
        }
        sink.shutdown().await
    };
    tokio::try_join!(read, write).map(|_| ())
}

/// Unlike `sleep_until`, this does not wait for the timer's next tick when the time has passed.
async fn pause_until(time: Instant) {
    if time > Instant::now() {
        sleep_until(time).await;
    }
}

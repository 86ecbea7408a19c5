//! Keeps the pool from opening connections that no request needs.
//!
//! hyper starts one for each request that finds none idle, and finishes it in the background if another comes free first.
//! While handshakes are slow, a few hundred requests at a time would open thousands.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use http::Uri;
use http::uri::Authority;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const AT_ONCE: usize = 32;

tokio::task_local! {
    static IN_REQUEST: ();
}

/// A queue for each server, so that one which does not answer holds up no other.
#[derive(Clone, Debug, Default)]
pub struct Handshakes(Arc<Mutex<HashMap<Option<Authority>, Arc<Semaphore>>>>);

/// Every request must run in this. It tells a connection that is waited for from one in the background.
pub fn in_request<F: Future>(request: F) -> impl Future<Output = F::Output> {
    IN_REQUEST.scope((), request)
}

impl Handshakes {
    /// Fails if the request has been given another connection by the time of its turn.
    pub async fn turn(&self, server: &Uri) -> io::Result<OwnedSemaphorePermit> {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            queues.entry(server.authority().cloned()).or_insert_with(|| Arc::new(Semaphore::new(AT_ONCE))).clone()
        };
        let turn = queue.acquire_owned().await.map_err(io::Error::other)?;
        IN_REQUEST.try_with(|()| turn).map_err(|_| io::Error::other("the connection is no longer needed"))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use aws_smithy_runtime_api::box_error::BoxError;
    use futures::StreamExt;
    use hyper_util::client::legacy::Client;
    use hyper_util::client::legacy::connect::HttpConnector;
    use hyper_util::rt::TokioExecutor;
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;
    use tower::{ServiceExt, service_fn};

    use super::*;

    async fn answer_everything(listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(async move {
                let mut lines = BufReader::new(stream).lines();
                while let Ok(Some(line)) = lines.next_line().await {
                    if line.is_empty() {
                        lines.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.unwrap();
                    }
                }
            });
        }
    }

    #[tokio::test]
    async fn slow_handshakes_do_not_pile_up() {
        static BEGUN: AtomicUsize = AtomicUsize::new(0);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server: Uri = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        tokio::spawn(answer_everything(listener));
        let handshakes = Handshakes::default();
        let connect = service_fn(move |server: Uri| {
            let handshakes = handshakes.clone();
            Box::pin(async move {
                let _turn = handshakes.turn(&server).await?;
                if BEGUN.fetch_add(1, Ordering::Relaxed) > 0 {
                    tokio::time::sleep(Duration::from_millis(300)).await;
                }
                Ok::<_, BoxError>(HttpConnector::new().oneshot(server).await?)
            })
        });
        let pool = Client::builder(TokioExecutor::new()).build::<_, String>(connect);

        let get = async |_| assert_eq!(in_request(pool.get(server.clone())).await.unwrap().status(), 204);
        futures::stream::iter(0..500).for_each_concurrent(8, get).await;
        tokio::time::sleep(Duration::from_millis(700)).await;

        assert!(BEGUN.load(Ordering::Relaxed) <= 2 * 8 + AT_ONCE, "{BEGUN:?}");
    }
}

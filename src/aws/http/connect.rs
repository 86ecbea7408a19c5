//! Opens a connection: TCP, then a proxy's tunnel and TLS where they are called for.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use aws_smithy_runtime_api::box_error::BoxError;
use futures::future::BoxFuture;
use http::Uri;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::time::timeout;
use tower::{Service, ServiceExt, service_fn};

use super::handshakes::Handshakes;
use super::socket::CountedStream;
use super::tls::Trust;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How much is encrypted for one system call. With the default of 64 KiB an upload makes four times as many.
const TLS_BUFFER: usize = 260 << 10;

/// To the server, or to a proxy.
type FirstHop = MaybeHttpsStream<TokioIo<CountedStream>>;

#[derive(Clone, Debug)]
pub struct Connector {
    proxies: Arc<Matcher>,
    trust: Trust,
    handshakes: Handshakes,
}

impl Connector {
    pub fn new(proxies: Arc<Matcher>, trust: Trust) -> Self {
        Self { proxies, trust, handshakes: Handshakes::default() }
    }

    /// `forwards` says that the peer is a proxy which is sent whole URLs.
    async fn first_hop(self, peer: Uri, forwards: bool) -> Result<FirstHop, BoxError> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tcp = tcp.map_response(move |stream| TokioIo::new(CountedStream::new(stream.into_inner(), forwards)));
        if peer.scheme_str() == Some("http") {
            return Ok(MaybeHttpsStream::Http(tcp.oneshot(peer).await?));
        }
        let mut stream = HttpsConnector::from((tcp, self.trust.config())).oneshot(peer).await?;
        if let MaybeHttpsStream::Https(tls) = &mut stream {
            tls.inner_mut().get_mut().1.set_buffer_limit(Some(TLS_BUFFER));
        }
        Ok(stream)
    }

    async fn connect(self, server: Uri) -> Result<MaybeHttpsStream<FirstHop>, BoxError> {
        let Some(proxy) = self.proxies.intercept(&server) else {
            return self.first_hop(server, false).await.map(MaybeHttpsStream::Http);
        };
        if server.scheme_str() == Some("http") {
            return self.first_hop(proxy.uri().clone(), true).await.map(MaybeHttpsStream::Http);
        }
        let tls = self.trust.config();
        let mut tunnel = Tunnel::new(proxy.uri().clone(), service_fn(move |peer| self.clone().first_hop(peer, false)));
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        HttpsConnector::from((tunnel, tls)).oneshot(server).await
    }
}

impl Service<Uri> for Connector {
    type Response = MaybeHttpsStream<FirstHop>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        let this = self.clone();
        Box::pin(async move {
            let _turn = this.handshakes.turn(&server).await?;
            let connecting = timeout(CONNECT_TIMEOUT, Box::pin(this.connect(server)));
            connecting.await.map_err(|_| io::Error::other("no connection within 10s"))?
        })
    }
}

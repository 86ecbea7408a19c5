//! The HTTP client. It is hyper's, as in the SDK, but over sockets that can say how much has really arrived.

mod connect;
mod handshakes;
mod socket;
mod tls;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_smithy_runtime_api::client::connection::{CaptureSmithyConnection, ConnectionMetadata};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use futures::TryFutureExt;
use http::header::PROXY_AUTHORIZATION;
use hyper::body::Incoming;
use hyper_util::client::legacy::connect::{CaptureConnection, capture_connection};
use hyper_util::client::legacy::{self, Client};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};
pub use tls::Trust;
use tokio::time::timeout;

use self::connect::Connector;
use self::socket::Socket;
use super::classify::REQUEST_ID_HEADERS;
use crate::engine::{Traffic, Watchdog};

const SIGN_IN_SILENCE: Duration = Duration::from_secs(20);

/// A pool of connections, made through the proxies that the environment names.
#[derive(Clone, Debug)]
pub struct Http {
    pool: Client<Connector, SdkBody>,
    proxies: Arc<Matcher>,
    /// How long a reply may take to begin. Only the SDK's calls to a metadata service set it.
    patience: Option<Duration>,
}

impl Http {
    pub fn new(trust: Trust) -> Self {
        let proxies = Arc::new(Matcher::from_env());
        let connector = Connector::new(proxies.clone(), trust);
        let pool = Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        Self { pool, proxies, patience: None }
    }

    /// Sends a request under the watchdog of the call that is being made.
    pub fn send(
        &self,
        mut request: http::Request<SdkBody>,
    ) -> impl Future<Output = Result<http::Response<Incoming>, legacy::Error>> + use<> {
        // Neither the query nor a header is logged, as they may hold secrets.
        tracing::debug!(host = request.uri().host(), path = request.uri().path(), "{}", request.method());
        // Over TLS the proxy's login goes with CONNECT.
        if request.uri().scheme_str() == Some("http")
            && let Some(login) = self.proxies.intercept(request.uri()).and_then(|proxy| proxy.basic_auth().cloned())
        {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login);
        }
        let connection = capture_connection(&mut request);
        if let Some(sdk) = request.extensions().get::<CaptureSmithyConnection>() {
            let connection = connection.clone();
            sdk.set_connection_retriever(move || poisoner(connection.clone()));
        }
        // What a pooled connection had received by the first check belongs to the handshake, or to earlier calls.
        let earlier = std::cell::OnceCell::new();
        Watchdog::observe(move || {
            let traffic = socket_of(&connection)?.traffic();
            Some(Traffic {
                received: traffic.received.saturating_sub(*earlier.get_or_init(|| traffic.received)),
                ..traffic
            })
        });
        handshakes::in_request(self.pool.request(request)).inspect_ok(|reply| {
            let id = REQUEST_ID_HEADERS.iter().find_map(|name| reply.headers().get(*name)?.to_str().ok());
            tracing::debug!(status = reply.status().as_u16(), request_id = id, "reply");
            if let Some(socket) = reply.extensions().get::<Arc<Socket>>() {
                socket.end_request();
            }
        })
    }
}

fn socket_of(connection: &CaptureConnection) -> Option<Arc<Socket>> {
    let mut extras = http::Extensions::new();
    connection.connection_metadata().as_ref()?.get_extras(&mut extras);
    extras.remove()
}

/// Lets the SDK keep a connection that has met a transient error out of the pool.
fn poisoner(connection: CaptureConnection) -> Option<ConnectionMetadata> {
    let is_proxied = connection.connection_metadata().as_ref()?.is_proxied();
    let poison = move || connection.connection_metadata().iter().for_each(|connected| connected.poison());
    Some(ConnectionMetadata::builder().proxied(is_proxied).poison_fn(poison).build())
}

impl HttpClient for Http {
    fn http_connector(&self, settings: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        let patience = settings.read_timeout().map(|read| read + settings.connect_timeout().unwrap_or_default());
        SharedHttpConnector::new(Self { patience, ..self.clone() })
    }
}

impl HttpConnector for Http {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let reply = request.try_into_http1x().map(|request| self.send(request));
        let patience = self.patience;
        HttpConnectorFuture::new(async move {
            let reply = reply.map_err(|error| ConnectorError::user(error.into()))?;
            let reply = match patience {
                Some(limit) => timeout(limit, reply).await.map_err(|late| ConnectorError::timeout(late.into()))?,
                None => reply.await,
            };
            let reply = reply.map_err(|error| ConnectorError::io(error.into()))?;
            HttpResponse::try_from(reply.map(SdkBody::from_body_1_x))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}

/// `client` for credential providers. It bounds each call, and sets `failed` while the latest refresh of a token has met
/// a passing fault.
pub fn for_sign_in(client: SharedHttpClient, failed: Arc<AtomicBool>) -> SharedHttpClient {
    http_client_fn(move |settings, components| {
        SharedHttpConnector::new(SignInCalls(client.http_connector(settings, components), failed.clone()))
    })
}

#[derive(Debug)]
struct SignInCalls(SharedHttpConnector, Arc<AtomicBool>);

impl HttpConnector for SignInCalls {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let is_refresh = request.method() == "POST" && request.uri().ends_with("/token");
        let reply = self.0.call(request);
        let failed = self.1.clone();
        HttpConnectorFuture::new(async move {
            let reply =
                timeout(SIGN_IN_SILENCE, reply).await.unwrap_or_else(|late| Err(ConnectorError::timeout(late.into())));
            if is_refresh {
                let status = reply.as_ref().ok().map(|reply| reply.status().as_u16());
                failed.store(matches!(status, None | Some(429 | 500..)), Ordering::Relaxed);
            }
            reply
        })
    }
}

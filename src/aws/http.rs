//! The HTTP client: proxies from the environment, an optional CA bundle, and TLS set up only when it is needed.

use std::collections::HashMap;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::result::ConnectorError;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::time::timeout;

const LARGEST_BUNDLE: u64 = 16 << 20;
const SIGN_IN_SILENCE: Duration = Duration::from_secs(20);

/// Reads a CA bundle. The SDK panics on a bad one, so every certificate is checked here first.
pub fn trust(path: &std::path::Path) -> Result<TlsContext, String> {
    let unusable = |why: &dyn std::fmt::Display| format!("the CA bundle {} cannot be used: {why}", path.display());
    let mut pem = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_BUNDLE + 1).read_to_end(&mut pem));
    if read.map_err(|error| unusable(&error))? as u64 > LARGEST_BUNDLE {
        return Err(unusable(&"it is larger than the limit of 16 MiB"));
    }
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        roots.add(certificate.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?;
    }
    if roots.is_empty() {
        return Err(unusable(&"it holds no PEM certificate"));
    }
    let store = TrustStore::empty().with_pem_certificate(pem);
    TlsContext::builder().with_trust_store(store).build().map_err(|error| unusable(&error))
}

pub fn client(trusted: Arc<OnceLock<TlsContext>>) -> SharedHttpClient {
    let connectors = Mutex::new(HashMap::new());
    http_client_fn(move |settings, _| {
        let mut connectors = connectors.lock().unwrap_or_else(PoisonError::into_inner);
        let connector = connectors.entry((settings.connect_timeout(), settings.read_timeout())).or_insert_with(|| {
            let tls_proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
                .iter()
                .any(|name| std::env::var(name).is_ok_and(|url| url.starts_with("https:")));
            let (plain, secure) = (OnceLock::new(), OnceLock::new());
            SharedHttpConnector::new(ByScheme {
                settings: settings.clone(),
                trusted: trusted.clone(),
                tls_proxy,
                plain,
                secure,
            })
        });
        connector.clone()
    })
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
        let (reply, failed) = (self.0.call(request), self.1.clone());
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

/// Loading the system's roots takes longer than a small upload, so plain HTTP does without them.
#[derive(Debug)]
struct ByScheme {
    settings: HttpConnectorSettings,
    trusted: Arc<OnceLock<TlsContext>>,
    tls_proxy: bool,
    plain: OnceLock<Connector>,
    secure: OnceLock<Connector>,
}

impl HttpConnector for ByScheme {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let builder = || {
            Connector::builder()
                .connector_settings(self.settings.clone())
                .enable_tcp_nodelay(true)
                .proxy_config(ProxyConfig::from_env())
        };
        let connector = if request.uri().starts_with("http:") && !self.tls_proxy {
            self.plain.get_or_init(|| builder().build_http())
        } else {
            self.secure.get_or_init(|| {
                let context = self.trusted.get().cloned().unwrap_or_default();
                builder().tls_provider(Provider::Rustls(CryptoMode::AwsLc)).tls_context(context).build()
            })
        };
        connector.call(request)
    }
}

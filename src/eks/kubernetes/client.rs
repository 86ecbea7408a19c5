//! The cluster's API server, at the address and with the authority that EKS gave. No kubeconfig is ever read.

use std::cell::RefCell;
use std::io;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use hyper_util::client::proxy::matcher::Matcher;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Preconditions};
use kube::{Api, Client, Config};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use tokio::time::Instant;

use super::{Kubernetes, Object, ObjectType, token};
use crate::aws::{self, Session};
use crate::eks::kinds::cluster;
use crate::engine::{Class, Fault, Page, Reply};
use crate::sweep::Resource;

/// A token lasts 15 minutes, or until its credentials expire.
const TOKEN_USED_FOR: Duration = Duration::from_secs(60);
const PAGE_SIZE: u32 = 500;

pub struct ApiServer {
    session: Session,
    cluster_id: String,
    config: Config,
    client: RefCell<Option<(Client, Instant)>>,
}

impl ApiServer {
    pub fn new(session: &Session, cluster: &Resource) -> Result<Self, String> {
        let fact = |name| cluster.facts.get(name);
        let address = fact(cluster::ENDPOINT).and_then(|url| url.parse::<http::Uri>().ok());
        let address =
            address.filter(|url| url.scheme_str() == Some("https")).ok_or("EKS gives no https address for it")?;
        let pem = fact(cluster::AUTHORITY)
            .and_then(|data| base64::engine::general_purpose::STANDARD.decode(data).ok())
            .unwrap_or_default();
        let roots: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().map(|root| root.to_vec()).collect();
        if roots.is_empty() {
            return Err("EKS gives no certificate authority for it".into());
        }
        let mut config = Config::new(address);
        (config.root_cert, config.default_retry) = (Some(roots), false);
        if let Some(proxy) = Matcher::from_env().intercept(&config.cluster_url) {
            config.proxy_url = Some(with_login(proxy.uri()));
        }
        let cluster_id = fact(cluster::OUTPOST_ID).unwrap_or(&cluster.id).clone();
        Ok(Self { session: session.clone(), cluster_id, config, client: RefCell::default() })
    }

    async fn api(&self, of: &ObjectType, version: &str, namespace: Option<&str>) -> Reply<Api<DynamicObject>> {
        let recent = self.client.borrow().clone().filter(|(_, made)| made.elapsed() < TOKEN_USED_FOR);
        let client = match recent {
            Some((client, _)) => client,
            None => {
                let mut config = self.config.clone();
                config.auth_info.token = Some(token::mint(&self.session, &self.cluster_id).await?.into());
                let client = Client::try_from(config)
                    .map_err(|error| Fault::new(Class::Refused, "NoClient", error.to_string()))?;
                self.client.replace(Some((client.clone(), Instant::now())));
                client
            }
        };
        let resource = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(of.group, version, of.kind), of.plural);
        Ok(match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        })
    }
}

/// The matcher takes the user and password out of the proxy's URL, and kube wants them there.
fn with_login(proxy: &http::Uri) -> http::Uri {
    let given = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .filter_map(|name| std::env::var(name).ok()?.parse().ok());
    given
        .into_iter()
        .find(|url: &http::Uri| url.scheme() == proxy.scheme() && url.host() == proxy.host())
        .unwrap_or_else(|| proxy.clone())
}

/// A closed port or a wrong certificate is an answer, so the probe need not wait them out.
fn fault(error: kube::Error) -> Box<Fault> {
    if let kube::Error::Api(status) = &error {
        let class = match status.code {
            429 => Class::Throttled,
            408 | 410 | 500.. => Class::Transient,
            _ => Class::Refused,
        };
        let message: String = status.message.chars().take(300).collect();
        return Box::new(Fault {
            status: Some(status.code),
            ..*Fault::new(class, &format!("Http{}", status.code), message.trim())
        });
    }
    let message = aws::root_cause(&error);
    let is_closed = aws::causes(&error)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::ConnectionRefused);
    Fault::new(
        if is_closed || message.contains("certificate") { Class::Refused } else { Class::Transient },
        "ConnectionFailed",
        message,
    )
}

fn object(listed: DynamicObject, version: &'static str) -> Reply<Object> {
    let status = &listed.data["status"];
    let texts = |list: &Value, field: &str| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(|entry| Some(entry[field].as_str()?.into())).collect()
    };
    Ok(Object {
        version,
        namespace: listed.metadata.namespace,
        name: listed.metadata.name.ok_or_else(|| Fault::incomplete("name"))?,
        uid: listed.metadata.uid.ok_or_else(|| Fault::incomplete("uid"))?,
        addresses: [texts(&status["loadBalancer"]["ingress"], "hostname"), texts(&status["addresses"], "value")]
            .concat(),
        deleting: listed.metadata.deletion_timestamp.is_some(),
    })
}

#[async_trait(?Send)]
impl Kubernetes for ApiServer {
    async fn list(&self, of: &ObjectType, version: &'static str, token: Option<String>) -> Reply<Page<Object>> {
        let params = ListParams { limit: Some(PAGE_SIZE), continue_token: token, ..ListParams::default() };
        let page = self.api(of, version, None).await?.list(&params).await.map_err(fault)?;
        let wanted = page
            .items
            .into_iter()
            .filter(|listed| of.kind != "Service" || listed.data["spec"]["type"] == "LoadBalancer");
        Page::of(wanted.map(|listed| object(listed, version)), page.metadata.continue_.as_deref())
    }

    async fn delete(&self, of: &ObjectType, object: &Object) -> Reply<()> {
        let preconditions = Some(Preconditions { uid: Some(object.uid.clone()), resource_version: None });
        let api = self.api(of, object.version, object.namespace.as_deref()).await?;
        api.delete(&object.name, &DeleteParams { preconditions, ..DeleteParams::default() })
            .await
            .map(drop)
            .map_err(fault)
    }
}

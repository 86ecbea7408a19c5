//! The cluster's API server, at the address and with the authority that EKS gave. No kubeconfig is ever read.

use std::cell::OnceCell;
use std::error::Error;
use std::io;
use std::rc::Rc;

use async_trait::async_trait;
use base64::Engine;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{Method, Request};
use http_body_util::BodyExt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{resource, token};
use crate::aws::http::{Http, Trust};
use crate::aws::{self, Session};
use crate::engine::{CallError, CallResult, Class, Page, Permit};
use crate::model::Code;
use crate::resources::{Calls, ControlPlane, Facts, Object, Query, Resource};

const PAGE_SIZE: u32 = 500;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// One type's objects. An instance serves one cluster.
struct Objects {
    session: Session,
    /// The path of its API group.
    group: &'static str,
    plural: &'static str,
    server: OnceCell<Result<ApiServer, &'static str>>,
}

struct ApiServer {
    address: String,
    http: Http,
}

pub fn connect(session: &Session, group: &'static str, plural: &'static str) -> Box<dyn Calls> {
    Box::new(Objects { session: session.clone(), group, plural, server: OnceCell::new() })
}

#[derive(Deserialize)]
struct List {
    metadata: ListMetadata,
    items: Vec<Listed>,
}

#[derive(Deserialize)]
struct ListMetadata {
    r#continue: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    metadata: Metadata,
    #[serde(default)]
    spec: Value,
    #[serde(default)]
    status: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: Option<String>,
    uid: String,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
}

impl ApiServer {
    fn of(cluster: &ControlPlane) -> Result<Self, &'static str> {
        let is_https = |url: &&String| url.parse::<http::Uri>().is_ok_and(|url| url.scheme_str() == Some("https"));
        let address = cluster.endpoint.as_ref().filter(is_https).ok_or("EKS gives no https address for it")?;
        let pem =
            cluster.authority.as_ref().and_then(|data| base64::engine::general_purpose::STANDARD.decode(data).ok());
        let trust = Trust::default();
        trust.only(&pem.unwrap_or_default()).map_err(|_| "EKS gives no certificate authority for it")?;
        Ok(Self { address: address.trim_end_matches('/').into(), http: Http::new(trust) })
    }
}

impl Objects {
    /// Returns the body of a reply that reports success.
    async fn send(
        &self,
        cluster: &ControlPlane,
        method: Method,
        path: String,
        body: String,
    ) -> CallResult<bytes::Bytes> {
        let server = self.server.get_or_init(|| ApiServer::of(cluster)).as_ref();
        let server = server.map_err(|why| CallError::new(Class::Refused, Code::ConnectionFailed, *why))?;
        let token = token::mint(&self.session, cluster.outpost_id.as_ref().unwrap_or(&cluster.name)).await?;
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", server.address))
            .header(AUTHORIZATION, format!("Bearer {token}"))
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json")
            .body(body.into())
            .map_err(|error| CallError::new(Class::Refused, Code::InvalidRequest, error.to_string()))?;
        let (head, body) = server.http.send(request).await.map_err(|error| unanswered(&error))?.into_parts();
        let body = body.collect().await.map_err(|error| unanswered(&error))?.to_bytes();
        if head.status.is_success() { Ok(body) } else { Err(refused(head.status.as_u16(), &body)) }
    }

    fn collection(&self, version: &str, namespace: Option<&str>) -> String {
        let namespace = namespace.map(|name| format!("/namespaces/{}", utf8_percent_encode(name, RESERVED)));
        format!("{}/{version}{}/{}", self.group, namespace.unwrap_or_default(), self.plural)
    }
}

fn refused(status: u16, body: &[u8]) -> Box<CallError> {
    let class = match status {
        429 => Class::Throttled,
        408 | 410 | 500.. => Class::OutcomeUnknown,
        _ => Class::Refused,
    };
    let stated = serde_json::from_slice::<Value>(body).unwrap_or_default();
    let message: String = stated["message"].as_str().unwrap_or_default().chars().take(300).collect();
    CallError::relayed(class, &format!("Http{status}"), message.trim()).with_status(status)
}

/// A closed port or a wrong certificate is an answer, so the probe need not wait them out.
fn unanswered(error: &(dyn Error + 'static)) -> Box<CallError> {
    let message = aws::root_cause(error);
    let is_closed = aws::causes(error)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::ConnectionRefused);
    let class = if is_closed || message.contains("certificate") { Class::Refused } else { Class::OutcomeUnknown };
    CallError::new(class, Code::ConnectionFailed, message)
}

fn object(Listed { metadata, status, .. }: Listed, cluster: &Rc<ControlPlane>, version: &'static str) -> Resource {
    let texts = |list: &Value, field: &str| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(|entry| Some(entry[field].as_str()?.into())).collect()
    };
    let object = Object {
        cluster: cluster.clone(),
        version,
        namespace: metadata.namespace,
        name: metadata.name,
        uid: metadata.uid,
        addresses: [texts(&status["loadBalancer"]["ingress"], "hostname"), texts(&status["addresses"], "value")]
            .concat(),
    };
    resource(
        object,
        metadata.deletion_timestamp.is_some(),
        metadata.creation_timestamp.and_then(|time| time.parse().ok()),
    )
}

#[async_trait(?Send)]
impl Calls for Objects {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let Query::InCluster(cluster, version) = query else { return Err(CallError::incomplete("cluster")) };
        let resume = token.map(|token| format!("&continue={}", utf8_percent_encode(&token, RESERVED)));
        let path = format!("{}?limit={PAGE_SIZE}{}", self.collection(version, None), resume.unwrap_or_default());
        let body = self.send(cluster, Method::GET, path, String::new()).await?;
        let page: List = serde_json::from_slice(&body).map_err(|_| CallError::incomplete("list of objects"))?;
        let wanted = page.items.into_iter().filter(|it| self.plural != "services" || it.spec["type"] == "LoadBalancer");
        Ok(Page::new(wanted.map(|listed| object(listed, cluster, version)), page.metadata.r#continue.as_deref()))
    }

    /// Only the object with this uid.
    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        let object = match &Resource::only(batch)?.facts {
            // Without a name this would delete the whole collection.
            Facts::Object(object) if !matches!(&*object.name, "" | "." | "..") => object,
            _ => return Err(CallError::new(Class::Refused, Code::InvalidRequest, "the object has no name")),
        };
        let collection = self.collection(object.version, object.namespace.as_deref());
        let path = format!("{collection}/{}", utf8_percent_encode(&object.name, RESERVED));
        let only_this = json!({"preconditions": {"uid": object.uid}}).to_string();
        self.send(&object.cluster, Method::DELETE, path, only_this).await.map(drop)
    }
}

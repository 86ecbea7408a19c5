//! A session whose requests go to no socket: each is kept, and gets a set reply.

use std::sync::{Arc, Mutex};

use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::aws::Session;

/// What a service would act on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub url: String,
    /// Only of a REST call. The others are all posted.
    #[serde(default)]
    pub method: Option<String>,
    pub content_type: String,
    /// The region and the service that the signature is for.
    pub scope: String,
    pub target: Option<String>,
    pub body: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Stub {
    sent: Arc<Mutex<Vec<Sent>>>,
    reply: Arc<Mutex<(u16, Vec<u8>)>>,
}

impl Stub {
    pub fn session(&self) -> Session {
        let stub = self.clone();
        Session::offline("eu-west-1", http_client_fn(move |_, _| SharedHttpConnector::new(stub.clone())))
    }

    pub fn reply_with(&self, status: u16, body: impl Into<Vec<u8>>) {
        *self.reply.lock().unwrap() = (status, body.into());
    }

    pub fn take_sent(&self) -> Vec<Sent> {
        std::mem::take(&mut self.sent.lock().unwrap())
    }
}

impl HttpConnector for Stub {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let header = |name| request.headers().get(name).map(String::from);
        let (body, target) = (request.body().bytes().unwrap(), header("x-amz-target"));
        let body = match target {
            Some(_) => serde_json::from_slice(body).unwrap(),
            None => url::form_urlencoded::parse(body).collect(),
        };
        let scope = header("authorization").unwrap().split('/').skip(2).take(2).collect::<Vec<_>>().join("/");
        let method = header("content-type").is_none().then(|| request.method().into());
        assert!(method.is_some() || request.method() == "POST");
        let (url, content_type) = (request.uri().into(), header("content-type").unwrap_or_default());
        self.sent.lock().unwrap().push(Sent { url, method, content_type, scope, target, body });
        let (status, reply) = self.reply.lock().unwrap().clone();
        HttpConnectorFuture::ready(Ok(HttpResponse::new(status.try_into().unwrap(), reply.into())))
    }
}

//! Sends one request, and reads its reply.

use std::cell::OnceCell;

use aws_smithy_runtime::client::orchestrator::operation::Operation;
use aws_smithy_runtime::client::retries::classifiers::{HttpStatusCodeClassifier, TransientErrorClassifier};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse, OrchestratorError};
use aws_smithy_types::error::ErrorMetadata;
use aws_smithy_types::timeout::TimeoutConfig;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::endpoint::{self, Endpoint};
use super::service::{Protocol, Service};
use super::signer::Signer;
use super::{Form, Rest, reply, rest_json};
use crate::aws::Session;
use crate::engine::{Api, CallError, CallResult, Class, Permit};
use crate::model::Code;

#[derive(Debug)]
enum Payload {
    Form(Form),
    Rest(Rest),
}

pub struct Client {
    session: Session,
    service: &'static Service,
    endpoint: OnceCell<Endpoint>,
}

fn check_is_read(api: &Api) -> CallResult<()> {
    if api.writes() {
        return Err(CallError::new(
            Class::Refused,
            Code::NoPermit,
            "a write was sent as a read, which is a bug in settle",
        ));
    }
    Ok(())
}

fn unreadable(why: String) -> Box<CallError> {
    CallError::new(Class::OutcomeUnknown, Code::UnreadableReply, why).with_status(200)
}

impl Client {
    pub fn new(session: &Session, service: &'static Service) -> Self {
        Self { session: session.clone(), service, endpoint: OnceCell::new() }
    }

    /// Makes one attempt at a read whose reply is XML.
    pub async fn call<T: DeserializeOwned>(&self, api: &Api, form: Form) -> CallResult<T> {
        check_is_read(api)?;
        self.xml(api, form).await
    }

    /// Makes one attempt at a read whose reply is JSON. It stands apart so that no type gets both parsers compiled.
    pub async fn call_json<T: DeserializeOwned>(&self, api: &Api, form: Form) -> CallResult<T> {
        check_is_read(api)?;
        self.json(api, form).await
    }

    /// Makes one attempt at a write whose reply is XML.
    pub async fn write<T: DeserializeOwned>(&self, _: &Permit, api: &Api, form: Form) -> CallResult<T> {
        self.xml(api, form).await
    }

    /// Makes one attempt at a write whose reply says nothing more than yes.
    pub async fn send(&self, _: &Permit, api: &Api, form: Form) -> CallResult<()> {
        let is_json = self.service.protocol.is_json();
        let _: Option<IgnoredAny> = if is_json { self.json(api, form).await? } else { self.xml(api, form).await? };
        Ok(())
    }

    /// Makes one attempt at a REST read, and returns the reply's text.
    pub async fn get(&self, api: &Api, path: String) -> CallResult<String> {
        check_is_read(api)?;
        self.text(api, Payload::Rest(Rest { path, body: None })).await
    }

    /// Makes one attempt at a REST write.
    pub async fn post(&self, _: &Permit, api: &Api, path: String, body: String) -> CallResult<String> {
        self.text(api, Payload::Rest(Rest { path, body: Some(body) })).await
    }

    async fn text(&self, api: &Api, payload: Payload) -> CallResult<String> {
        let body = self.exchange(api.name, payload).await?;
        let text = str::from_utf8(&body).map_err(|error| unreadable(error.to_string()))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    async fn xml<T: DeserializeOwned>(&self, api: &Api, form: Form) -> CallResult<T> {
        #[cfg(test)]
        crate::contract::note_fields::<T>(self.service, api.name);
        reply::from_xml(self.service.protocol, api.name, &self.text(api, Payload::Form(form)).await?)
            .map_err(unreadable)
    }

    async fn json<T: DeserializeOwned>(&self, api: &Api, form: Form) -> CallResult<T> {
        #[cfg(test)]
        crate::contract::note_fields::<T>(self.service, api.name);
        reply::from_json(&self.text(api, Payload::Form(form)).await?).map_err(unreadable)
    }

    async fn endpoint(&self) -> CallResult<&Endpoint> {
        if let Some(known) = self.endpoint.get() {
            return Ok(known);
        }
        let resolved = endpoint::resolve(&self.session, self.service).await;
        let resolved = resolved.map_err(|why| CallError::new(Class::Refused, Code::InvalidEndpoint, why))?;
        Ok(self.endpoint.get_or_init(|| resolved))
    }

    async fn exchange(&self, action: &'static str, payload: Payload) -> CallResult<Vec<u8>> {
        let session = &self.session;
        let service = self.service;
        let endpoint = self.endpoint().await?;
        let signer = Signer {
            identity: session.credentials().await?.into(),
            region: endpoint.signing_region.clone(),
            service: service.prefix,
            clock: session.clock().clone(),
        };
        let operation = Operation::builder()
            .service_name(service.id)
            .operation_name(action)
            .http_client(session.http_client())
            .endpoint_url(&endpoint.url)
            .timeout_config(TimeoutConfig::disabled())
            .no_auth()
            .no_retry()
            .interceptor(signer)
            .interceptor(session.reply_check())
            .with_connection_poisoning()
            .retry_classifier(TransientErrorClassifier::<ErrorMetadata>::new())
            .retry_classifier(HttpStatusCodeClassifier::default())
            .serializer(move |payload: Payload| {
                let request = match (payload, service.protocol) {
                    (Payload::Form(form), Protocol::RestJson(routes)) => rest_json::request(routes, action, form)?,
                    (Payload::Form(form), _) => form.into_request(service, action)?,
                    (Payload::Rest(rest), _) => rest.into_request(service)?,
                };
                Ok(HttpRequest::try_from(request)?)
            })
            .deserializer(move |response: &HttpResponse| match response.body().bytes().unwrap_or_default() {
                body if response.status().is_success() => Ok(body.to_vec()),
                _ => Err(OrchestratorError::operation(reply::error(service.protocol, response))),
            });
        session.reply(Box::pin(operation.build().invoke(payload)).await)
    }
}

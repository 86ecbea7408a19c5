//! One small client for the services whose SDK crates would take longer to build than all the rest of settle.
//!
//! It runs on the SDK's own runtime and signer, so its errors are classified like the SDK's.

mod endpoint;
mod form;
mod reply;
mod signer;

use std::cell::OnceCell;

use aws_smithy_runtime::client::orchestrator::operation::Operation;
use aws_smithy_runtime::client::retries::classifiers::{HttpStatusCodeClassifier, TransientErrorClassifier};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse, OrchestratorError};
use aws_smithy_types::error::ErrorMetadata;
use aws_smithy_types::timeout::TimeoutConfig;

#[cfg(test)]
pub use endpoint::of_aws;
pub use form::Form;
pub use reply::{Items, MemberTags, Members, Time};
use serde::de::{DeserializeOwned, IgnoredAny};

use self::endpoint::Endpoint;
use self::signer::Signer;
use super::Session;
use crate::engine::{Api, CallError, CallResult, Class};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Lists are `Name.1` and `<item>`.
    Ec2,
    /// Lists are `Name.member.1` and `<member>`, and the reply is wrapped in `<ActionResult>`.
    Query,
    Json,
}

pub struct Service {
    /// As in `AWS_ENDPOINT_URL_<ID>` and the config file's `services` sections.
    pub id: &'static str,
    /// In host names and signatures.
    pub prefix: &'static str,
    pub version: &'static str,
    pub protocol: Protocol,
}

const fn service(id: &'static str, prefix: &'static str, version: &'static str, protocol: Protocol) -> Service {
    Service { id, prefix, version, protocol }
}

pub static AUTO_SCALING: Service = service("Auto Scaling", "autoscaling", "2011-01-01", Protocol::Query);
pub static EC2: Service = service("EC2", "ec2", "2016-11-15", Protocol::Ec2);
pub static ELB: Service = service("Elastic Load Balancing", "elasticloadbalancing", "2012-06-01", Protocol::Query);
pub static ELB_V2: Service =
    service("Elastic Load Balancing v2", "elasticloadbalancing", "2015-12-01", Protocol::Query);
pub static IAM: Service = service("IAM", "iam", "2010-05-08", Protocol::Query);
pub static LOGS: Service = service("CloudWatch Logs", "logs", "Logs_20140328", Protocol::Json);

pub struct Client {
    session: Session,
    service: &'static Service,
    endpoint: OnceCell<Endpoint>,
}

impl Client {
    pub fn new(session: &Session, service: &'static Service) -> Self {
        Self { session: session.clone(), service, endpoint: OnceCell::new() }
    }

    /// Makes one attempt, and reads its reply as a `T`.
    pub async fn call<T: DeserializeOwned>(&self, api: &Api, form: Form) -> CallResult<T> {
        #[cfg(test)]
        crate::contract::note_fields::<T>(self.service, api.name);
        let body = self.exchange(api.name, form).await?;
        reply::parse(self.service.protocol, api.name, &body).map_err(|why| {
            let mut error = CallError::new(Class::OutcomeUnknown, "UnreadableReply", why);
            error.status = Some(200);
            error
        })
    }

    /// Makes one attempt at a call whose reply says nothing more than yes.
    pub async fn send(&self, api: &Api, form: Form) -> CallResult<()> {
        self.call::<Option<IgnoredAny>>(api, form).await.map(drop)
    }

    async fn endpoint(&self) -> CallResult<&Endpoint> {
        if let Some(known) = self.endpoint.get() {
            return Ok(known);
        }
        let resolved = endpoint::resolve(&self.session, self.service).await;
        let resolved = resolved.map_err(|why| CallError::new(Class::Refused, "InvalidEndpoint", why))?;
        Ok(self.endpoint.get_or_init(|| resolved))
    }

    async fn exchange(&self, action: &'static str, form: Form) -> CallResult<Vec<u8>> {
        let (session, service, endpoint) = (&self.session, self.service, self.endpoint().await?);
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
            .serializer(move |form: Form| Ok(HttpRequest::try_from(form.into_request(service, action)?)?))
            .deserializer(move |response: &HttpResponse| match response.body().bytes().unwrap_or_default() {
                body if response.status().is_success() => Ok(body.to_vec()),
                _ => Err(OrchestratorError::operation(reply::error(service.protocol, response))),
            });
        session.reply(Box::pin(operation.build().invoke(form)).await)
    }
}

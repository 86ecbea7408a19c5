//! The S3 client, which follows its bucket to another region.

use std::cell::{Cell, RefCell};
use std::error::Error;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::{RequestChecksumCalculation, ResponseChecksumValidation};
use aws_sdk_s3::operation::create_session::CreateSessionError;
use aws_smithy_runtime_api::client::interceptors::SharedInterceptor;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::endpoint::BucketEndpoint;
use super::overhead::LessOverhead;
use crate::aws::{Arn, Session, causes};
use crate::engine::{CallError, CallResult, Class, Watchdog};
use crate::model::Code;
use crate::s3::store::bucket::PATH_STYLE_REFUSED;

const MOST_MOVES: u32 = 3;
/// How Alibaba's, Tencent's, Huawei's and Volcengine's stores say, with a 403, that the bucket belongs in the host name.
const NO_PATH_STYLE: [&str; 4] =
    ["SecondLevelDomainForbidden", "PathStyleDomainForbidden", "VirtualHostDomainRequired", "InvalidPathAccess"];

pub struct BucketClient {
    session: Session,
    path_style: bool,
    current: RefCell<(Client, String)>,
    moves: Cell<u32>,
}

fn connect(session: &Session, region: &str, path_style: bool) -> (Client, String) {
    // The SDK's own checksums travel in trailers, which many stores refuse or store as data.
    let mut config = aws_sdk_s3::config::Builder::from(&session.config_for("S3"))
        .region(aws_config::Region::new(region.to_owned()))
        .force_path_style(path_style)
        .accelerate(session.accelerates_s3() && !path_style)
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
        .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
        .endpoint_resolver(BucketEndpoint::default());
    // The SDK asks at every step whether any other kind has been disabled.
    config.push_interceptor(SharedInterceptor::permanent(session.reply_check()));
    config.push_interceptor(SharedInterceptor::permanent(LessOverhead::default()));
    if let Some(url) = session.custom_endpoint("S3") {
        // Without the slash, the SDK runs the endpoint's path and the bucket's name together.
        config.set_endpoint_url(Some(format!("{}/", url.trim_end_matches('/'))));
    } else if session.s3_switch("use_dualstack_endpoint") == Some(true) {
        config.set_use_dual_stack(Some(true));
    }
    if let Some(on) = session.s3_switch("use_arn_region") {
        config.set_use_arn_region(Some(on));
    }
    if let Some(on) = session.s3_switch("s3_disable_multiregion_access_points") {
        config.set_disable_multi_region_access_points(Some(on));
    }
    (Client::from_conf(config.build()), region.into())
}

fn named_region(response: &HttpResponse) -> Option<&str> {
    let in_body = || {
        let body = std::str::from_utf8(response.body().bytes()?).ok()?;
        Some(body.split_once("<Region>")?.1.split_once("</Region>")?.0)
    };
    let is_redirect = matches!(response.status().as_u16(), 301 | 307 | 400);
    response
        .headers()
        .get("x-amz-bucket-region")
        .or_else(in_body)
        .filter(|region| is_redirect && Arn::is_region(region))
}

fn refuses_path_style(error: &CallError) -> bool {
    let message = error.message.to_lowercase().replace('-', " ");
    NO_PATH_STYLE.contains(&&*error.code) || message.contains("virtual host") || message.contains("path style")
}

impl BucketClient {
    pub fn new(session: &Session, path_style: bool) -> Self {
        let current = RefCell::new(connect(session, &session.region, path_style));
        Self { session: session.clone(), path_style, current, moves: Cell::default() }
    }

    pub fn region(&self) -> String {
        self.current.borrow().1.clone()
    }

    /// The request is built, signed and parsed in a task of its own, so that many objects use all cores.
    pub async fn call<T, E, F>(&self, send: impl FnOnce(&Client) -> F) -> CallResult<T>
    where
        F: Future<Output = Result<T, SdkError<E, HttpResponse>>> + Send + 'static,
        T: Send + 'static,
        E: ProvideErrorMetadata + Error + Send + 'static,
    {
        let (client, asked) = self.current.borrow().clone();
        let task = AbortOnDropHandle::new(tokio::spawn(Watchdog::inherit(Box::pin(send(&client))).in_current_span()));
        let outcome =
            task.await.map_err(|error| CallError::new(Class::OutcomeUnknown, Code::Aborted, error.to_string()))?;
        let response = outcome.as_ref().err().and_then(SdkError::raw_response);
        if let Some(region) =
            response.and_then(named_region).filter(|region| *region != asked && self.moves.get() < MOST_MOVES)
        {
            if region != self.region() {
                self.moves.set(self.moves.get() + 1);
                self.current.replace(connect(&self.session, region, self.path_style));
            }
            return Err(CallError::new(Class::NotApplied, Code::WrongRegion, format!("the bucket is in {region}")));
        }
        // A directory bucket is opened by a call of its own, whose error comes wrapped as a failure to connect.
        let causes = outcome.as_ref().err().into_iter().flat_map(|error| causes(error));
        if let Some(opening) =
            causes.filter_map(|cause| cause.downcast_ref::<SdkError<CreateSessionError, HttpResponse>>()).last()
        {
            let error = self.session.error(opening);
            return Err(CallError::relayed(
                error.class(),
                &error.code,
                format!("s3express:CreateSession: {}", error.message),
            ));
        }
        self.session.reply(outcome).map_err(|error| match error.status {
            // A new bucket is redirected until its name has spread.
            Some(307) => error.not_yet(),
            Some(301) => error.into_refusal(),
            Some(400 | 403) if self.path_style && refuses_path_style(&error) => {
                let mut error = error.into_refusal().renamed(PATH_STYLE_REFUSED);
                let hint = "The store takes only virtual-hosted requests, not path style. Leave out --path-style, and \
                            run: aws configure set s3.addressing_style virtual";
                error.hint = Some(hint.into());
                error
            }
            _ => error,
        })
    }
}

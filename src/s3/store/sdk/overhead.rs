//! Spares each request the SDK's work that is the same every time, or of no use here.

use std::sync::OnceLock;

use aws_runtime::auth::PayloadSigningOverride;
use aws_runtime::invocation_id::InvocationIdInterceptor;
use aws_runtime::request_info::RequestInfoInterceptor;
use aws_runtime::service_clock_skew::ServiceClockSkewInterceptor;
use aws_runtime::user_agent::UserAgentInterceptor;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeSerializationInterceptorContextRef, BeforeTransmitInterceptorContextMut,
};
use aws_smithy_runtime_api::client::interceptors::{Intercept, disable_interceptor};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use http::HeaderValue;

const USER_AGENT: &str = "user-agent";

#[derive(Debug, Default)]
pub struct LessOverhead {
    /// As the SDK wrote it for the first request.
    user_agent: OnceLock<HeaderValue>,
}

impl Intercept for LessOverhead {
    fn name(&self) -> &'static str {
        "LessOverhead"
    }

    fn read_before_execution(
        &self,
        _: &BeforeSerializationInterceptorContextRef<'_>,
        bag: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let state = bag.interceptor_state();
        let why = "it serves the SDK's retries, which are off";
        state.store_put(disable_interceptor::<InvocationIdInterceptor>(why));
        state.store_put(disable_interceptor::<RequestInfoInterceptor>(why));
        state.store_put(disable_interceptor::<ServiceClockSkewInterceptor>(why));
        if self.user_agent.get().is_some() {
            state.store_put(disable_interceptor::<UserAgentInterceptor>("the header is known"));
        }
        Ok(())
    }

    /// Only an object's content is streamed. Its checksum protects it, so the signature need not.
    fn modify_before_signing(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        bag: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if context.request().body().bytes().is_none() {
            bag.interceptor_state().store_put(PayloadSigningOverride::unsigned_payload());
        }
        Ok(())
    }

    fn modify_before_transmit(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let headers = context.request_mut().headers_mut();
        if let Some(written) = headers.get(USER_AGENT) {
            self.user_agent.set(written.parse()?).ok();
        } else if let Some(known) = self.user_agent.get() {
            headers.try_insert(USER_AGENT, known.clone())?;
        }
        Ok(())
    }
}

//! The bearer token that EKS takes: a presigned STS request, which the cluster sends on to learn who is asking.

use std::time::Duration;

use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_runtime_api::box_error::BoxError;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::aws::Session;
use crate::engine::{CallError, CallResult, Class};
use crate::model::Code;

pub async fn mint(session: &Session, cluster_id: &str) -> CallResult<String> {
    let url = presign(session, session.credentials().await?, cluster_id).await;
    let url = url.map_err(|error| CallError::new(Class::Refused, Code::NoToken, error.to_string()))?;
    Ok(format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(url)))
}

async fn presign(
    session: &Session,
    credentials: aws_credential_types::Credentials,
    cluster_id: &str,
) -> Result<String, BoxError> {
    // EKS accepts only STS's own host names, whatever endpoint settle itself is told to use.
    let resolver = DefaultResolver::new();
    let region = Params::builder().region(&session.region).build()?;
    let endpoint = resolver.resolve_endpoint(&region).await?;
    let mut request =
        http::Request::get(format!("{}/?Action=GetCallerIdentity&Version=2011-06-15", endpoint.url())).body(())?;
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_secs(60));
    let identity = credentials.into();
    let now = session.clock().system_time();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(&session.region)
        .name("sts")
        .time(now)
        .settings(settings)
        .build()?;
    let headers = std::iter::once(("x-k8s-aws-id", cluster_id));
    let signable = SignableRequest::new("GET", request.uri().to_string(), headers, SignableBody::Bytes(&[]))?;
    sign(signable, &params.into())?.into_parts().0.apply_to_request_http1x(&mut request);
    Ok(request.uri().to_string())
}

//! The one error classifier. Nothing here means success or absence: only a finder may read a code as "gone".

use std::error::Error;
use std::fmt;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::engine::{CallError, Class, is_out_of_room};
use crate::model::Code;

/// Why there are no credentials to sign with.
#[derive(Debug)]
pub struct Unavailable {
    pub class: Class,
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
}

impl Unavailable {
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        Self { class, code: Code::NoCredentials, message: message.into(), hint: None }
    }

    pub fn with_hint(self, hint: String) -> Self {
        Self { hint: Some(hint), ..self }
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Unavailable {}

const THROTTLED: &[&str] = &[
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "RequestThrottled",
    "RequestThrottledException",
    "TooManyRequestsException",
    "RequestLimitExceeded",
    "BandwidthLimitExceeded",
    "EC2ThrottledException",
    "SlowDown",
    "SlowDownWrite",
    "SlowDownRead",
];
/// Turned away before anything was done: a wrong clock (corrected by now), or a damaged body.
const AGAIN: &[&str] = &[
    "RequestTimeTooSkewed",
    "RequestInTheFuture",
    "RequestTimeout",
    "IncompleteBody",
    "BadDigest",
    "XAmzContentChecksumMismatch",
    "XAmzContentSHA256Mismatch",
    "PriorRequestNotComplete",
    "OperationAborted",
    "OperationAbortedException",
    "ConcurrentModification",
];
const TRANSIENT: &[&str] = &[
    "InternalError",
    "InternalFailure",
    "InternalServerError",
    "InternalServerException",
    "ServerException",
    "ServiceFailure",
    "ServiceUnavailable",
    "ServiceUnavailableException",
    "Unavailable",
    "RequestTimeoutException",
    "ResourceContention",
    "IdempotentCallInProgress",
    "IDPCommunicationError",
    "KMSInternalException",
    "DependencyTimeoutException",
    "KeyUnavailableException",
];
/// EC2 says `RequestExpired` of an expired token and of a wrong clock alike; a few more tries mend either.
const EXPIRED: &[&str] = &["ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired", "RequestExpired"];
const UNAUTHENTICATED: &[&str] = &[
    "AuthFailure",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "InvalidToken",
    "MissingAuthenticationToken",
    "MissingAuthenticationTokenException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
];
const DENIED: &[&str] = &[
    "AccessDenied",
    "AccessDeniedException",
    "AllAccessDisabled",
    "AuthFailure.ServiceLinkedRoleCreationNotPermitted",
    "NotAuthorized",
    "OptInRequired",
    "SsmAccessDenied",
    "UnauthorizedOperation",
];

/// These may come as a 403, but no policy or key would change them. Nor would it EC2's `AuthFailure` "Not authorized for
/// images", which is about an image that is not shared.
const NOT_OF_THE_CALLER: &[&str] =
    &["AccountProblem", "Blocked", "InvalidObjectState", "NotSignedUp", "PendingVerification"];

/// The class of an error that a service stated.
pub fn class_of(code: &str, message: &str, status: u16) -> Class {
    // S3 passes on what KMS said.
    let code = code.strip_prefix("KMS.").unwrap_or(code);
    let says = |text| message.contains(text);
    if THROTTLED.contains(&code) || status == 429 {
        Class::Throttled
    } else if AGAIN.contains(&code) || says("Signature expired") || says("Signature not yet current") {
        Class::NotApplied
    } else if EXPIRED.contains(&code) || says("security token included in the request is expired") {
        Class::Expired
    } else if is_out_of_room(code, status) || NOT_OF_THE_CALLER.contains(&code) || says("Not authorized for") {
        Class::Refused
    } else if UNAUTHENTICATED.contains(&code) || (status == 401 && !DENIED.contains(&code)) {
        Class::Unauthenticated
    } else if DENIED.contains(&code) || status == 403 || says("not authorized to perform") {
        Class::Denied
    } else if TRANSIENT.contains(&code) || status == 408 || (status >= 500 && status != 501) {
        Class::OutcomeUnknown
    } else {
        Class::Refused
    }
}

pub fn unavailable_credentials(error: &(dyn Error + 'static)) -> Option<Box<CallError>> {
    let unavailable = causes(error).find_map(|cause| cause.downcast_ref::<Unavailable>())?;
    let mut error = CallError::new(unavailable.class, unavailable.code, &unavailable.message);
    error.hint.clone_from(&unavailable.hint);
    Some(error)
}

pub fn call_error<E>(error: &SdkError<E, HttpResponse>) -> Box<CallError>
where
    E: ProvideErrorMetadata + Error + 'static,
{
    if let Some(error) = unavailable_credentials(error) {
        return error;
    }
    let status = error.raw_response().map(|response| response.status().as_u16());
    let mut classified = match (error, error.code().filter(|code| !code.is_empty()), status) {
        (SdkError::ServiceError(_), Some(code), Some(status)) => {
            let message = error.message().unwrap_or_default();
            CallError::relayed(class_of(code, message, status), code, message)
        }
        (_, _, Some(200..300)) => CallError::new(Class::OutcomeUnknown, Code::UnreadableReply, root_cause(error)),
        // With no error code it is not the service that spoke, but a gateway or a damaged reply.
        (_, _, Some(status)) => {
            let class = match status {
                429 => Class::Throttled,
                301 | 308 | 405 | 407 | 411..=414 | 431 | 501 | 507 => Class::Refused,
                _ => Class::OutcomeUnknown,
            };
            let location = error.raw_response().and_then(|response| response.headers().get("location"));
            CallError::relayed(
                class,
                &format!("Http{status}"),
                location.map_or(String::new(), |url| format!("the endpoint redirects to {url}")),
            )
        }
        (SdkError::ConstructionFailure(_), ..) => {
            CallError::new(Class::Refused, Code::InvalidRequest, root_cause(error))
        }
        _ if causes(error).any(is_endpoint_rule) => {
            CallError::new(Class::Refused, Code::InvalidEndpoint, root_cause(error))
        }
        (SdkError::DispatchFailure(failure), ..) if failure.is_timeout() => {
            CallError::new(Class::OutcomeUnknown, Code::Timeout, root_cause(error))
        }
        // hyper does not export the type of a tunnel's error.
        _ if root_cause(error).contains("proxy authorization required") => {
            CallError::new(Class::Refused, Code::Http407, "the proxy wants a login")
        }
        _ => {
            let cause = root_cause(error);
            let advice =
                if cause.contains("invalid peer certificate") { "; a private CA needs --ca-bundle" } else { "" };
            CallError::new(Class::OutcomeUnknown, Code::ConnectionFailed, cause + advice)
        }
    };
    classified.status = status;
    classified.request_id =
        error.raw_response().and_then(request_id).or_else(|| error.meta().extra(REQUEST_ID).map(Into::into));
    classified
}

/// Where the SDK, and the client in `protocols`, keep a request id that came in the body.
pub const REQUEST_ID: &str = "aws_request_id";

pub fn request_id(response: &HttpResponse) -> Option<String> {
    REQUEST_ID_HEADERS.iter().find_map(|name| response.headers().get(name)).map(Into::into)
}

pub const REQUEST_ID_HEADERS: [&str; 2] = ["x-amzn-requestid", "x-amz-request-id"];

fn is_endpoint_rule(cause: &(dyn Error + 'static)) -> bool {
    let text = cause.to_string();
    // The type belongs to a crate that the SDK does not export.
    text.starts_with("endpoint resolution failed")
        || text.starts_with("failed to resolve endpoint")
        || format!("{cause:?}").starts_with("ResolveEndpointError")
}

pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let cause = causes(error).last().map(ToString::to_string).unwrap_or_default();
    cause.split(" (os error ").next().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_fall_into_their_classes() {
        for (code, message, status, class) in [
            ("ThrottlingException", "Rate exceeded", 400, Class::Throttled),
            ("RequestLimitExceeded", "", 503, Class::Throttled),
            ("InternalError", "", 200, Class::OutcomeUnknown),
            ("NeverHeardOf", "", 502, Class::OutcomeUnknown),
            ("RequestTimeTooSkewed", "", 403, Class::NotApplied),
            ("InvalidSignatureException", "Signature expired: 2026 is now earlier", 400, Class::NotApplied),
            ("ExpiredTokenException", "", 403, Class::Expired),
            ("InvalidClientTokenId", "", 403, Class::Unauthenticated),
            ("OptInRequired", "accept terms and subscribe", 401, Class::Denied),
            ("AccessDeniedException", "", 400, Class::Denied),
            ("ClientException", "User: x is not authorized to perform: eks:DeleteCluster", 400, Class::Denied),
            ("AuthFailure", "Not authorized for images: [ami-1]", 400, Class::Refused),
            ("QuotaExceeded", "", 403, Class::Refused),
            ("XMinioStorageFull", "", 507, Class::Refused),
            ("NotImplemented", "", 501, Class::Refused),
            ("NeverHeardOf", "", 404, Class::Refused),
        ] {
            assert_eq!(class_of(code, message, status), class, "{code} {status}");
        }
    }
}

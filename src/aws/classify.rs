//! The one error classifier. Nothing here means success or absence: only a finder may read a code as "gone".

use std::error::Error;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use super::sign_in::Unavailable;
use crate::engine::{Class, Fault};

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

/// The class of an error that a service stated.
pub fn class_of(code: &str, message: &str, status: u16) -> Class {
    // S3 passes on what KMS said.
    let code = code.strip_prefix("KMS.").unwrap_or(code);
    let says = |text| message.contains(text);
    if THROTTLED.contains(&code) || status == 429 {
        Class::Throttled
    } else if AGAIN.contains(&code) || says("Signature expired") || says("Signature not yet current") {
        Class::Again
    } else if EXPIRED.contains(&code) || says("security token included in the request is expired") {
        Class::Expired
    } else if UNAUTHENTICATED.contains(&code) || status == 401 {
        Class::Unauthenticated
    } else if DENIED.contains(&code) || status == 403 || says("not authorized to perform") {
        Class::Denied
    } else if TRANSIENT.contains(&code) || status == 408 || (status >= 500 && status != 501) {
        Class::Transient
    } else {
        Class::Refused
    }
}

pub fn unavailable_credentials(error: &(dyn Error + 'static)) -> Option<Box<Fault>> {
    let unavailable = causes(error).find_map(|cause| cause.downcast_ref::<Unavailable>())?;
    Some(Fault::new(unavailable.class, "NoCredentials", &unavailable.message))
}

pub fn fault_from<E>(error: &SdkError<E, HttpResponse>) -> Box<Fault>
where
    E: ProvideErrorMetadata + Error + 'static,
{
    if let Some(fault) = unavailable_credentials(error) {
        return fault;
    }
    let status = error.raw_response().map(|response| response.status().as_u16());
    let mut fault = match (error, error.code().filter(|code| !code.is_empty()), status) {
        (SdkError::ServiceError(_), Some(code), Some(status)) => {
            let message = error.message().unwrap_or_default();
            Fault::new(class_of(code, message, status), code, message)
        }
        (_, _, Some(200..300)) => Fault::new(Class::Transient, "UnreadableReply", root_cause(error)),
        // With no error code it is not the service that spoke, but a gateway or a damaged reply.
        (_, _, Some(status)) => {
            let class = match status {
                429 => Class::Throttled,
                412 | 501 => Class::Refused,
                _ => Class::Transient,
            };
            Fault::new(class, &format!("Http{status}"), "")
        }
        (SdkError::ConstructionFailure(_), ..) => Fault::new(Class::Refused, "InvalidRequest", root_cause(error)),
        _ if causes(error).any(is_endpoint_rule) => Fault::new(Class::Refused, "InvalidEndpoint", root_cause(error)),
        (SdkError::DispatchFailure(failure), ..) if failure.is_timeout() => {
            Fault::new(Class::Transient, "Timeout", root_cause(error))
        }
        _ => {
            let cause = root_cause(error);
            let advice =
                if cause.contains("invalid peer certificate") { "; a private CA needs --ca-bundle" } else { "" };
            Fault::new(Class::Transient, "ConnectionFailed", cause + advice)
        }
    };
    fault.status = status;
    fault
}

fn is_endpoint_rule(cause: &(dyn Error + 'static)) -> bool {
    let text = cause.to_string();
    text.starts_with("endpoint resolution failed") || text.starts_with("failed to resolve endpoint")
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
            ("InternalError", "", 200, Class::Transient),
            ("NeverHeardOf", "", 502, Class::Transient),
            ("RequestTimeTooSkewed", "", 403, Class::Again),
            ("InvalidSignatureException", "Signature expired: 2026 is now earlier", 400, Class::Again),
            ("ExpiredTokenException", "", 403, Class::Expired),
            ("InvalidClientTokenId", "", 403, Class::Unauthenticated),
            ("AccessDeniedException", "", 400, Class::Denied),
            ("ClientException", "User: x is not authorized to perform: eks:DeleteCluster", 400, Class::Denied),
            ("NotImplemented", "", 501, Class::Refused),
            ("NeverHeardOf", "", 404, Class::Refused),
        ] {
            assert_eq!(class_of(code, message, status), class, "{code} {status}");
        }
    }
}

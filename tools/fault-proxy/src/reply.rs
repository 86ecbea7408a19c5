//! Replies that the proxy makes up, in each service's wire format.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use serde_json::json;

use crate::call::Call;

pub type Reply = Response<Bytes>;

pub fn new(status: u16, content_type: &'static str, body: String) -> Reply {
    let mut reply = Response::new(Bytes::from(body));
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}

pub fn error(call: &Call, status: u16, code: &str, message: &str) -> Reply {
    let fields = format!("<Code>{}</Code><Message>{}</Message>", escape(code), escape(message));
    let xml = match call.service.as_str() {
        "s3" if call.method == "HEAD" => String::new(),
        "s3" => format!("<Error>{fields}</Error>"),
        "ec2" => format!("<Response><Errors><Error>{fields}</Error></Errors></Response>"),
        service if service == "route53" || call.params.contains_key("Action") => {
            format!("<ErrorResponse><Error>{fields}</Error></ErrorResponse>")
        }
        _ => return json_error(status, code, message),
    };
    new(status, "text/xml", xml)
}

fn json_error(status: u16, code: &str, message: &str) -> Reply {
    // EMR spells the field with a capital, EKS without.
    let body = json!({"__type": code, "message": message, "Message": message});
    let mut reply = new(status, "application/json", body.to_string());
    if let Ok(code) = HeaderValue::from_str(code) {
        reply.headers_mut().insert("x-amzn-errortype", code);
    }
    reply
}

pub fn throttled(call: &Call) -> Reply {
    let (status, code, message) = match call.service.as_str() {
        "s3" => (503, "SlowDown", "Please reduce your request rate."),
        "ec2" => (503, "RequestLimitExceeded", "Request limit exceeded."),
        "eks" | "emr-serverless" => (429, "ThrottlingException", "Too Many Requests"),
        service if service == "route53" || call.params.contains_key("Action") => (400, "Throttling", "Rate exceeded"),
        _ => (400, "ThrottlingException", "Rate exceeded"),
    };
    error(call, status, code, message)
}

/// Does not name the action, so that a test can tell whether the client does.
pub fn denied(call: &Call) -> Reply {
    let (status, code) = match call.service.as_str() {
        "ec2" => (403, "UnauthorizedOperation"),
        "eks" | "emr-serverless" => (403, "AccessDeniedException"),
        _ if call.headers.contains_key("x-amz-target") => (400, "AccessDeniedException"),
        _ => (403, "AccessDenied"),
    };
    error(call, status, code, "You are not authorized to perform this operation.")
}

pub fn gateway_page(status: u16) -> Reply {
    new(status, "text/html", format!("<html><body><h1>{status} from the gateway</h1><hr></body></html>"))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

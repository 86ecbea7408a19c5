//! A REST-XML request, as Route 53 takes them.

use aws_smithy_types::body::SdkBody;
use percent_encoding::utf8_percent_encode;

use super::form::{RESERVED, USER_AGENT};
use super::service::Service;

#[derive(Clone, Debug)]
pub struct Rest {
    /// What follows the API's version, with any query. Its parts are encoded already.
    pub path: String,
    /// A request with a body is a POST.
    pub body: Option<String>,
}

impl Rest {
    /// For one segment of a path, or one value of a query.
    pub fn encode(text: &str) -> String {
        utf8_percent_encode(text, RESERVED).to_string()
    }

    pub(super) fn into_request(self, service: &Service) -> http::Result<http::Request<SdkBody>> {
        let uri = format!("/{}/{}", service.version, self.path);
        match self.body {
            None => http::Request::get(uri).header("user-agent", USER_AGENT).body(SdkBody::empty()),
            Some(body) => http::Request::post(uri)
                .header("user-agent", USER_AGENT)
                .header("content-type", "application/xml")
                .header("content-length", body.len())
                .body(SdkBody::from(body)),
        }
    }
}

//! A request's parameters.

use aws_smithy_types::body::SdkBody;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use super::service::{Protocol, Service};

pub(super) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
pub(super) const USER_AGENT: &str = concat!("settle/", env!("CARGO_PKG_VERSION"));

/// Parameters by the names that they have on the wire. A list is an array, and a structure another form.
#[derive(Clone, Debug, Default)]
pub struct Form(pub(super) Map<String, Value>);

impl From<Form> for Value {
    fn from(form: Form) -> Self {
        Self::Object(form.0)
    }
}

impl Form {
    pub fn new() -> Self {
        Self::default()
    }

    /// `None` and an empty list set nothing.
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.extend(Some((name.into(), value.into())).filter(|(_, value)| !value.is_null()));
        self
    }

    pub fn list(self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.set(name, Value::from_iter(values))
    }

    pub(super) fn into_request(self, service: &Service, action: &str) -> http::Result<http::Request<SdkBody>> {
        let request = http::Request::post("/").header("user-agent", USER_AGENT);
        if service.protocol == Protocol::Json {
            let request = request.header("x-amz-target", format!("{}.{action}", service.version));
            return request
                .header("content-type", "application/x-amz-json-1.1")
                .body(Value::from(self).to_string().into());
        }
        let mut body = format!("Action={action}&Version={}", service.version);
        let list_step = if service.protocol == Protocol::Ec2 { "" } else { ".member" };
        self.0.iter().for_each(|(name, value)| flatten(name, value, list_step, &mut body));
        request.header("content-type", "application/x-www-form-urlencoded").body(body.into())
    }
}

fn flatten(name: &str, value: &Value, list_step: &str, body: &mut String) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(field, value)| flatten(&format!("{name}.{field}"), value, list_step, body))
        }
        Value::Array(values) => {
            (1..).zip(values).for_each(|(n, value)| flatten(&format!("{name}{list_step}.{n}"), value, list_step, body))
        }
        Value::String(text) => *body += &format!("&{name}={}", utf8_percent_encode(text, RESERVED)),
        Value::Bool(_) | Value::Number(_) => *body += &format!("&{name}={value}"),
    }
}

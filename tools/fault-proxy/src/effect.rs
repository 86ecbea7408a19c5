//! What a rule does to a call.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Request};
use serde::Deserialize;
use serde_json::Value;

use crate::call::Call;
use crate::reply::{self, Reply};

#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Effect {
    /// Only counts, so that another rule can start after it.
    Watch,
    Reset,
    /// Sends the headers and half of the body.
    CutReply,
    Silence,
    /// Waits until the rule is released or removed.
    Hold,
    Delay {
        seconds: f64,
    },
    Error {
        status: u16,
        code: String,
        message: String,
        headers: BTreeMap<String, String>,
    },
    Deny,
    Throttle,
    /// Throttles the calls that find this token bucket empty.
    Quota {
        burst: f64,
        per_second: f64,
    },
    Gateway {
        status: u16,
    },
    Reply {
        status: u16,
        body: String,
        headers: BTreeMap<String, String>,
    },
    /// Damages the middle byte of the request's body.
    FlipByte,
    RequestHeaders(HeaderEdit),
    ReplyHeaders(HeaderEdit),
    ReplaceText {
        old: String,
        new: String,
    },
    /// Sets the reply's field at a JSON pointer, if its parent exists.
    SetJson {
        pointer: String,
        value: Value,
    },
}

#[derive(Clone, Deserialize)]
pub struct HeaderEdit {
    /// Names in lower case; a final `*` matches any ending.
    remove: Vec<String>,
    set: BTreeMap<String, String>,
}

/// What the client gets.
pub enum Outcome {
    Whole(Reply),
    Cut(Reply),
    Reset,
    Silence,
}

impl Effect {
    /// Whether this settles what the client gets, so that later rules have nothing to act on.
    pub fn is_final(&self, call: &Call) -> bool {
        matches!(self, Self::CutReply) || self.answer(call).is_some()
    }

    /// The outcome that takes the place of the server's reply.
    pub fn answer(&self, call: &Call) -> Option<Outcome> {
        let with = |headers: &BTreeMap<String, String>, mut reply: Reply| {
            set_headers(reply.headers_mut(), headers);
            reply
        };
        Some(Outcome::Whole(match self {
            Self::Reset => return Some(Outcome::Reset),
            Self::Silence => return Some(Outcome::Silence),
            Self::Error { status, code, message, headers } => with(headers, reply::error(call, *status, code, message)),
            Self::Deny => reply::denied(call),
            Self::Throttle | Self::Quota { .. } => reply::throttled(call),
            Self::Gateway { status } => reply::gateway_page(*status),
            Self::Reply { status, body, headers } => with(headers, reply::new(*status, "text/plain", body.clone())),
            _ => return None,
        }))
    }

    pub fn edit_request(&self, request: &mut Request<Bytes>) {
        match self {
            Self::RequestHeaders(edit) => edit.apply(request.headers_mut()),
            Self::FlipByte if !request.body().is_empty() => {
                let mut body = request.body().to_vec();
                let middle = body.len() / 2;
                body[middle] ^= 1;
                *request.body_mut() = body.into();
            }
            _ => {}
        }
    }

    pub fn edit_reply(&self, reply: &mut Reply) {
        match self {
            Self::ReplyHeaders(edit) => edit.apply(reply.headers_mut()),
            Self::ReplaceText { old, new } => {
                let text = String::from_utf8_lossy(reply.body()).replace(old, new);
                *reply.body_mut() = text.into();
            }
            Self::SetJson { pointer, value } => {
                if let Some(text) = set_json(reply.body(), pointer, value) {
                    *reply.body_mut() = text.into();
                }
            }
            _ => {}
        }
    }
}

impl HeaderEdit {
    fn apply(&self, headers: &mut HeaderMap) {
        let is_removed = |name: &&HeaderName| {
            self.remove.iter().any(|pattern| match pattern.strip_suffix('*') {
                Some(prefix) => name.as_str().starts_with(prefix),
                None => name.as_str() == pattern.as_str(),
            })
        };
        let removed: Vec<HeaderName> = headers.keys().filter(is_removed).cloned().collect();
        for name in removed {
            headers.remove(name);
        }
        set_headers(headers, &self.set);
    }
}

fn set_headers(headers: &mut HeaderMap, values: &BTreeMap<String, String>) {
    for (name, value) in values {
        let name = HeaderName::from_bytes(name.as_bytes()).expect("a rule holds a valid header name");
        headers.insert(name, HeaderValue::from_str(value).expect("a rule holds a valid header value"));
    }
}

fn set_json(body: &[u8], pointer: &str, value: &Value) -> Option<String> {
    let mut document: Value = serde_json::from_slice(body).ok()?;
    let (parent, field) = pointer.rsplit_once('/')?;
    document.pointer_mut(parent)?.as_object_mut()?.insert(field.to_owned(), value.clone());
    Some(document.to_string())
}

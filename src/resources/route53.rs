//! What Route 53's zones and records share.

use serde::de::DeserializeOwned;

use crate::aws::protocols::elements;
use crate::engine::{CallError, CallResult, Class, Quota};
use crate::model::Code;

/// Route 53 takes five calls a second from the whole account, and calls that leave evenly do not arrive evenly.
pub const QUOTA: Option<Quota> = Some(Quota { burst: 1.0, per_second: 4.6 });

/// In lower case, and without the final dot.
pub fn plain_name(name: &str) -> String {
    name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase()
}

pub fn unreadable(why: String) -> Box<CallError> {
    CallError::new(Class::OutcomeUnknown, Code::UnreadableReply, why).with_status(200)
}

pub fn parse<T: DeserializeOwned>(xml: &str) -> CallResult<T> {
    quick_xml::de::from_str(xml).map_err(|error| unreadable(error.to_string()))
}

/// The element with its tags, and what it holds.
pub fn child<'a>(xml: &'a str, name: &str) -> CallResult<(&'a str, &'a str)> {
    elements(xml, name).map_err(unreadable)?.into_iter().next().ok_or_else(|| CallError::incomplete(name))
}

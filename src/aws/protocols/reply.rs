//! Reads replies. serde would take any document for one with empty lists, so the root must be the action's own.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_types::error::ErrorMetadata;
use jiff::Timestamp;
use quick_xml::Reader;
use quick_xml::events::Event;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::service::Protocol;
use crate::aws::classify::REQUEST_ID;
use crate::model::Tags;

/// A list as EC2 writes it.
#[derive(Deserialize)]
pub struct Items<T> {
    #[serde(default = "Vec::new")]
    pub item: Vec<T>,
}

/// A list as the other Query services write it.
#[derive(Deserialize)]
pub struct Members<T> {
    #[serde(default = "Vec::new")]
    pub member: Vec<T>,
}

macro_rules! list {
    ($list:ident, $field:ident) => {
        impl<T> Default for $list<T> {
            fn default() -> Self {
                Self { $field: Vec::new() }
            }
        }

        impl<T> IntoIterator for $list<T> {
            type Item = T;
            type IntoIter = std::vec::IntoIter<T>;

            fn into_iter(self) -> Self::IntoIter {
                self.$field.into_iter()
            }
        }
    };
}
list!(Items, item);
list!(Members, member);

/// Tags, or other keys with values, as all but EC2 write them.
pub type MemberTags = Members<Pair>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Pair {
    key: String,
    value: Option<String>,
}

impl From<MemberTags> for Tags {
    fn from(pairs: MemberTags) -> Self {
        pairs.into_iter().map(|pair| (pair.key, pair.value.unwrap_or_default())).collect()
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Time(Timestamp);

impl Time {
    /// Times are compared with those in `settle:*` tags, which have whole seconds.
    pub fn in_seconds(time: Option<Self>) -> Option<Timestamp> {
        Timestamp::from_second(time?.0.as_second()).ok()
    }
}

/// A time in JSON. AWS sends seconds since 1970, and some other servers send text.
#[derive(Deserialize)]
pub struct JsonTime(SecondsOrText);

#[derive(Deserialize)]
#[serde(untagged)]
enum SecondsOrText {
    Seconds(f64),
    Text(Time),
}

impl JsonTime {
    pub fn in_seconds(self) -> Option<Timestamp> {
        match self.0 {
            SecondsOrText::Seconds(seconds) => Timestamp::from_second(seconds as i64).ok(),
            SecondsOrText::Text(time) => Time::in_seconds(Some(time)),
        }
    }
}

/// The first element called `name` at the top of `xml`, with its tags; or what it holds.
fn element<'a>(xml: &'a str, name: &str) -> Result<Option<(&'a str, &'a str)>, quick_xml::Error> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event()? {
            Event::Start(tag) => {
                let inside = reader.read_to_end(tag.name())?;
                if tag.local_name().as_ref() == name {
                    let inside = inside.start as usize..inside.end as usize;
                    let end = reader.buffer_position() as usize;
                    return Ok(xml.get(start..end).zip(xml.get(inside)));
                }
            }
            Event::Eof => return Ok(None),
            _ => {}
        }
    }
}

/// Every element called `name` at the top of `xml`: with its tags, and what it holds.
pub fn elements<'a>(mut xml: &'a str, name: &str) -> Result<Vec<(&'a str, &'a str)>, String> {
    let mut found = Vec::new();
    while let Some((whole, inside)) = element(xml, name).map_err(|error| error.to_string())? {
        found.push((whole, inside));
        let end = whole.as_ptr().addr() - xml.as_ptr().addr() + whole.len();
        xml = xml.get(end..).filter(|_| end > 0).ok_or("an element has no end")?;
    }
    Ok(found)
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    // serde would also read a structure from an array of its fields' values.
    if text.trim_start().starts_with('[') {
        return Err("the reply is no JSON object".into());
    }
    serde_json::from_str(if text.is_empty() { "null" } else { text }).map_err(|error| error.to_string())
}

/// The error says why the text is no reply to `action`.
pub fn from_xml<T: DeserializeOwned>(protocol: Protocol, action: &str, text: &str) -> Result<T, String> {
    quick_xml::de::from_str(result_element(protocol, action, text)?).map_err(|error| error.to_string())
}

fn result_element<'a>(protocol: Protocol, action: &str, xml: &'a str) -> Result<&'a str, String> {
    let find = |xml, suffix| element(xml, &format!("{action}{suffix}")).map_err(|error| error.to_string());
    let (root, inside) = find(xml, "Response")?.ok_or_else(|| format!("the reply is no {action}Response"))?;
    let result = if protocol == Protocol::Query { find(inside, "Result")? } else { None };
    Ok(result.map_or(root, |(result, _)| result))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Stated {
    #[serde(alias = "__type", alias = "code")]
    code: Option<String>,
    message: Option<String>,
    /// Some servers send it in both spellings, which an alias would refuse as a repetition.
    #[serde(rename = "message")]
    lower_case_message: Option<String>,
}

/// EC2 has a list of errors, and the others one.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Failure {
    errors: Option<Errors>,
    error: Option<Stated>,
    /// Route 53 may refuse a batch with these, and no code.
    messages: Option<Messages>,
    #[serde(alias = "RequestID")]
    request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Errors {
    error: Vec<Stated>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Messages {
    #[serde(default)]
    message: Vec<String>,
}

/// What the service said. A page from a gateway gives no code.
pub fn error(protocol: Protocol, response: &HttpResponse) -> ErrorMetadata {
    let body = response.body().bytes().unwrap_or_default();
    let mut metadata = ErrorMetadata::builder();
    let stated = if protocol.is_json() {
        serde_json::from_slice(body).ok()
    } else {
        let failure = quick_xml::de::from_reader::<_, Failure>(body).ok();
        if let Some(id) = failure.as_ref().and_then(|failure| failure.request_id.as_ref()) {
            metadata = metadata.custom(REQUEST_ID, id);
        }
        failure.and_then(|failure| match failure.messages {
            Some(listed) if protocol == Protocol::RestXml && failure.error.is_none() => Some(Stated {
                code: Some("InvalidChangeBatch".into()),
                message: Some(listed.message.join("; ")),
                ..Stated::default()
            }),
            _ => failure.error.or_else(|| failure.errors?.error.into_iter().next()),
        })
    };
    let Stated { code, message, lower_case_message } = stated.unwrap_or_default();
    // JSON services may qualify a code, as in `com.amazonaws.logs#Code:detail`.
    let code = response.headers().get("x-amzn-errortype").or(code.as_deref()).unwrap_or_default();
    let code = code.split(':').next().and_then(|code| code.rsplit('#').next()).unwrap_or_default();
    metadata.code(code).message(message.or(lower_case_message).unwrap_or_default()).build()
}

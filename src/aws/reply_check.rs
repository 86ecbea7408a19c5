//! Looks at every reply: for the server's time, and for signs that the body is not whole.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    AfterDeserializationInterceptorContextRef, BeforeDeserializationInterceptorContextRef,
    BeforeSerializationInterceptorContextRef,
};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_runtime_api::http::NonUtf8HeaderHandling;
use aws_smithy_types::DateTime;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::date_time::Format;
use quick_xml::events::Event;

use crate::engine::WallClock;

#[derive(Clone, Debug)]
pub struct ReplyCheck(pub WallClock);

impl ReplyCheck {
    pub fn note_time(&self, response: &HttpResponse) {
        let date = response.headers().get("date").and_then(|date| DateTime::from_str(date, Format::HttpDate).ok());
        if let Some(date) = date {
            self.0.server_says(date.secs());
        }
    }
}

impl aws_types::sdk_config::TimeSource for ReplyCheck {
    fn now(&self) -> std::time::SystemTime {
        self.0.system_time()
    }
}

impl Intercept for ReplyCheck {
    fn name(&self) -> &'static str {
        "ReplyCheck"
    }

    /// Somebody else's object may have a header that is not UTF-8.
    fn read_before_execution(
        &self,
        _: &BeforeSerializationInterceptorContextRef<'_>,
        bag: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        bag.interceptor_state().store_put(NonUtf8HeaderHandling::Skip);
        Ok(())
    }

    fn read_before_deserialization(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        self.note_time(context.response());
        Ok(())
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        if response.status().is_success() && !response.body().bytes().is_none_or(is_whole) {
            return Err("the reply is cut off, or is not from AWS".into());
        }
        Ok(())
    }
}

/// The SDK reads XML that stops early as a shorter list, which would pass for absence.
fn is_whole(body: &[u8]) -> bool {
    if !body.trim_ascii_start().starts_with(b"<") {
        return true;
    }
    let mut reader = quick_xml::Reader::from_reader(body);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(root)) => {
                return !root.name().as_ref().eq_ignore_ascii_case("html") && reader.read_to_end(root.name()).is_ok();
            }
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_whole;

    #[test]
    fn no_part_of_a_document_passes_for_the_whole() {
        let document = "<?xml version=\"1.0\"?>\n<List xmlns=\"x\"><Item/><SubList>a</SubList></List>";
        assert!(is_whole(document.as_bytes()));
        for end in 1..document.len() {
            assert!(!is_whole(&document.as_bytes()[..end]), "{}", &document[..end]);
        }
    }

    #[test]
    fn other_bodies_are_left_to_the_sdk_but_a_web_page_is_not() {
        for body in ["", "{}", "<Done/>", "  <a></a>\n"] {
            assert!(is_whole(body.as_bytes()), "{body}");
        }
        assert!(!is_whole(b"<!DOCTYPE html><html>Sign in</html>"));
    }
}

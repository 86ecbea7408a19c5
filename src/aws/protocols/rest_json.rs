//! A REST-JSON request that has no body, as EMR Serverless takes them.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_types::body::SdkBody;
use serde_json::Value;

use super::form::USER_AGENT;
use super::service::Route;
use super::{Form, Rest};

/// The parameters that the route names go into the path, and the rest into the query.
pub fn request(routes: &[Route], action: &str, Form(parameters): Form) -> Result<http::Request<SdkBody>, BoxError> {
    let &(_, method, path) = routes.iter().find(|(name, ..)| *name == action).ok_or("the call has no route")?;
    let mut uri = path.to_owned();
    let mut query = Vec::new();
    for (name, value) in &parameters {
        let label = format!("{{{name}}}");
        if !path.contains(&label) {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            query.extend(values.iter().map(|value| format!("{name}={}", encoded(value))));
            continue;
        }
        let segment = encoded(value);
        // An empty segment, or one of dots, would turn the path into another call's.
        if segment.trim_matches('.').is_empty() {
            return Err(format!("{segment:?} is no {name}").into());
        }
        uri = uri.replace(&label, &segment);
    }
    if !query.is_empty() {
        uri += &format!("?{}", query.join("&"));
    }
    let request = http::Request::builder().method(method).uri(uri).header("user-agent", USER_AGENT);
    let request = if method == "POST" { request.header("content-length", 0) } else { request };
    Ok(request.body(SdkBody::empty())?)
}

fn encoded(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Rest::encode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_can_change_which_call_is_made() {
        let uri = |id: &str| {
            let form = Form::new().set("id", id).list("state", ["A", "b&c"]).set("max", 5);
            request(&[("Cancel", "DELETE", "/jobs/{id}")], "Cancel", form).ok().map(|sent| sent.uri().to_string())
        };
        assert_eq!(uri("../a?{id}").unwrap(), "/jobs/..%2Fa%3F%7Bid%7D?state=A&state=b%26c&max=5");
        assert_eq!(["", ".", ".."].map(uri), [None, None, None]);
    }
}

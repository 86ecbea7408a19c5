//! Names and user data that are valid, and were probably meant as something else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Spec, marks};
use crate::engine::Run;

const ID_PREFIXES: [(&str, &str); 12] = [
    ("i", "an instance"),
    ("fleet", "a fleet"),
    ("sfr", "a spot fleet request"),
    ("sir", "a spot request"),
    ("lt", "a launch template"),
    ("sg", "a security group"),
    ("vol", "a volume"),
    ("eni", "a network interface"),
    ("snap", "a snapshot"),
    ("ami", "an image"),
    ("subnet", "a subnet"),
    ("vpc", "a VPC"),
];

/// What `name` is the id of, if it has the form of one.
fn kind_of_id(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let (prefix, rest) = name.split_once('-')?;
    let is_id = match prefix {
        "fleet" | "sfr" => rest.len() == 36 && rest.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'),
        "sir" => rest.len() == 8 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        _ => rest.len() >= 8 && rest.bytes().all(|byte| byte.is_ascii_hexdigit()),
    };
    ID_PREFIXES.iter().find(|(known, _)| is_id && *known == prefix).map(|(_, kind)| *kind)
}

/// The usage message for a teardown that found nothing under `name`, if that is the id or the name of a resource.
pub fn mistaken_name(name: &str) -> Option<String> {
    if let Some(launch) = name.strip_prefix(marks::resource_name("").as_str()).filter(|launch| !launch.is_empty()) {
        return Some(format!("{name} is what a launch calls its template; use settle ec2 teardown {launch}"));
    }
    let kind = kind_of_id(name)?;
    Some(format!(
        "{name} is the id of {kind}, and nothing was removed; ec2 teardown takes the NAME that ec2 launch was given, \
         which is in the {} tag of all that it made",
        marks::LAUNCH
    ))
}

pub fn warn(run: &Run, name: &str, spec: &Spec) {
    if let Some(kind) = kind_of_id(name) {
        run.state.warn("NameIsAnId", format!("{name} looks like the id of {kind}, and is only the launch's name."));
    }
    let user_data = spec.user_data.as_ref().and_then(|data| STANDARD.decode(data).ok()).unwrap_or_default();
    if let Some(flaw) = flaw_of_script(&user_data) {
        run.state.warn("UserDataInDoubt", format!("--user-data {flaw}."));
    }
}

fn flaw_of_script(data: &[u8]) -> Option<&'static str> {
    let is_script = |start: &[u8]| start.starts_with(b"#!") || start.starts_with(b"#cloud");
    if data.get(..8).and_then(|start| STANDARD.decode(start).ok()).is_some_and(|start| is_script(&start)) {
        Some("is a script in base64, and is encoded once more; give the script itself")
    } else if data.starts_with(b"\xef\xbb\xbf#") || data.starts_with(b"\xff\xfe#") {
        Some("starts with a byte order mark, so it may not be taken for a script; save it as plain UTF-8")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_told_from_names() {
        for id in ["i-0123456789abcdef0", "I-12345678", "sg-0123456789abcdef0", "settle-launch-build"] {
            assert!(mistaken_name(id).is_some(), "{id}");
        }
        assert!(mistaken_name("fleet-73fbd2ce-aa30-494c-8788-1cee4a5b6c7d").is_some());
        for name in ["build-42", "i-1", "fleet-20300131", "lt-nightly-tests", "pr-0123abcd", "i"] {
            assert_eq!(mistaken_name(name), None);
        }
    }

    #[test]
    fn a_script_that_would_not_run_is_noticed() {
        assert!(flaw_of_script(b"IyEvYmluL3NoCg==").is_some() && flaw_of_script(b"\xef\xbb\xbf#!/bin/sh").is_some());
        assert!(flaw_of_script(b"#!/bin/sh\n").is_none() && flaw_of_script(b"").is_none());
    }
}

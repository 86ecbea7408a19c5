//! Names that are valid, and were probably meant as something else.

use super::marks;
use crate::engine::Run;
use crate::model::Code;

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

pub fn warn(run: &Run, name: &str) {
    if let Some(kind) = kind_of_id(name) {
        run.state.warn(Code::NameIsAnId, format!("{name} looks like the id of {kind}, and is only the launch's name."));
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
}

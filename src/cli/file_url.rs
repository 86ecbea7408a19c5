//! `file://` and `fileb://`, by which the AWS CLI takes a value from a file.

use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};

pub fn after_scheme(text: &str) -> Option<&str> {
    text.strip_prefix("file://").or_else(|| text.strip_prefix("fileb://"))
}

/// The file that a path or such a URL names.
pub fn path(given: &Path) -> PathBuf {
    match given.to_str().and_then(after_scheme) {
        Some(rest) if !given.exists() => expanded(rest, |name| std::env::var(name).ok()).into(),
        _ => given.into(),
    }
}

/// No shell expands `~` after the scheme, so the AWS CLI does, and variables too. One that is not set stays as it is.
fn expanded(path: &str, variable: impl Fn(&str) -> Option<String>) -> String {
    let Ok(reference) = Regex::new(r"^~(/)|\$(\w+)|\$\{(\w+)\}") else { return path.into() };
    let replace = |found: &Captures<'_>| {
        let value = match found.get(2).or(found.get(3)) {
            Some(name) => variable(name.as_str()),
            None => variable("HOME").or_else(|| variable("USERPROFILE")).map(|home| home + "/"),
        };
        value.unwrap_or_else(|| found[0].to_owned())
    };
    reference.replace_all(path, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_home_and_variables_are_expanded() {
        let variable = |name: &str| (name == "HOME").then(|| "/home/ana".to_owned());
        for (typed, meant) in [
            ("~/boot.sh", "/home/ana/boot.sh"),
            ("$HOME/a${HOME}", "/home/ana/a/home/ana"),
            ("a/~/$UNSET/$", "a/~/$UNSET/$"),
        ] {
            assert_eq!(expanded(typed, variable), meant);
        }
    }
}

//! Warnings about values that are valid, and probably do not mean what was meant.

use std::path::Path;

use crate::model::Warning;

/// The headers that have a flag of the same name.
const HEADERS: [&str; 6] =
    ["cache-control", "content-disposition", "content-encoding", "content-language", "content-type", "expires"];

pub fn warning(code: &str, message: String) -> Warning {
    Warning { code: code.into(), message }
}

/// Tags that look like several, or like the AWS CLI's `Key=...,Value=...`.
pub fn tags(flag: &str, pairs: &[(String, String)]) -> Vec<Warning> {
    let doubt = |(key, value): &(String, String)| {
        let advice = if matches!(key.as_str(), "Key" | "Name") && value.contains(",Value") {
            format!("Write {flag} KEY=VALUE, without the words {key} and Value.")
        } else if value.split([',', ';', '&', ' ']).skip(1).any(|piece| piece.contains('=')) {
            format!("For several tags, repeat {flag}.")
        } else if key.trim() != key.as_str() || value.trim() != value.as_str() {
            "The spaces are part of it.".to_owned()
        } else {
            return None;
        };
        Some(warning("TagInDoubt", format!("{flag} gives one tag: the key {key:?} with the value {value:?}. {advice}")))
    };
    pairs.iter().filter_map(doubt).collect()
}

/// `name` is in lower case.
pub fn metadata(name: &str) -> Option<Warning> {
    let advice = if HEADERS.contains(&name) {
        format!("The header itself is set by --{name}.")
    } else if name.starts_with("x-amz-meta-") {
        "Give the name without that prefix.".to_owned()
    } else {
        return None;
    };
    Some(warning("MetadataInDoubt", format!("--metadata stores {name} as x-amz-meta-{name}. {advice}")))
}

/// A pattern of `flag` that is written as other tools read it, and matches nothing here.
pub fn filter(flag: &str, pattern: &str, sources: &[&Path]) -> Option<Warning> {
    let names_folder = || sources.iter().any(|source| source.is_dir() && source.join(pattern).is_dir());
    let is_list = pattern.contains(',') && (pattern.contains('{') || pattern.matches('*').count() > 1);
    let why = if pattern.ends_with('/') || names_folder() {
        format!("names a folder, and patterns match files. Write {:?}.", format!("{}/*", pattern.trim_end_matches('/')))
    } else if is_list {
        format!("is one pattern, in which commas and braces stand for themselves. For several, repeat {flag}.")
    } else {
        return None;
    };
    Some(warning("FilterInDoubt", format!("{flag} {pattern:?} {why}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tag_that_reads_like_something_else_draws_a_warning() {
        for (key, value, count) in [
            ("a", "1,b=2", 1),
            ("a", "1 b=2", 1),
            ("Key", "team,Value=ci", 1),
            ("a ", " 1", 1),
            ("owners", "ana, bo", 0),
            ("query", "a=b", 0),
            ("a", "", 0),
        ] {
            assert_eq!(tags("--tag", &[(key.into(), value.into())]).len(), count, "{key}={value}");
        }
    }

    #[test]
    fn only_a_pattern_of_another_dialect_draws_a_warning() {
        let site = tempfile::tempdir().unwrap();
        std::fs::create_dir(site.path().join("logs")).unwrap();
        for (pattern, is_doubted) in [
            ("logs", true),
            ("tmp/", true),
            ("*.{js,css}", true),
            ("*.js,*.css", true),
            ("logs/*", false),
            ("a,b.txt", false),
        ] {
            assert_eq!(filter("--exclude", pattern, &[site.path()]).is_some(), is_doubted, "{pattern}");
        }
    }
}

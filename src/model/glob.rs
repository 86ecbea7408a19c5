//! Patterns as the AWS CLI reads them: `*` also crosses `/`, and only `*`, `?` and `[...]` are special.
//! Unlike there, `**/` also matches no folder.
//!
//! The glob crates match bytes, so that `?` misses `é`.

use regex_lite::{Regex, escape};

const LONGEST: usize = 1024;

#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    regex: Regex,
}

impl Glob {
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::of_paths(text, false)
    }

    /// If it `takes_contents`, it also matches every path under one that it matches.
    pub fn of_paths(text: &str, takes_contents: bool) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the pattern is empty".into());
        }
        if text.len() > LONGEST {
            return Err(format!("a pattern may be {LONGEST} bytes at most"));
        }
        let mut pattern = String::new();
        let mut rest = text;
        while let Some(c) = rest.chars().next() {
            let starts_name = rest.len() == text.len() || pattern.ends_with('/');
            let (piece, tail) = match (c, class(rest)) {
                (_, Some(class)) => class,
                ('*', _) if starts_name && rest.starts_with("**/") => ("(?:.*/)?".into(), &rest[3..]),
                ('*', _) => (".*".into(), rest.trim_start_matches('*')),
                ('?', _) => (".".into(), &rest[1..]),
                _ => (escape(&c.to_string()), &rest[c.len_utf8()..]),
            };
            pattern += &piece;
            rest = tail;
        }
        if takes_contents && !text.ends_with('*') {
            pattern += "(?:/.*)?";
        }
        let regex = Regex::new(&format!("(?s)^{pattern}$")).map_err(|_| "a range in [...] runs backwards")?;
        Ok(Self { text: text.into(), regex })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches_everything(&self) -> bool {
        self.text.chars().all(|c| c == '*')
    }

    /// Whether the fixed beginnings or ends of two patterns rule out a text that matches both.
    pub fn is_disjoint_from(&self, other: &Self) -> bool {
        const SPECIAL: [char; 4] = ['*', '?', '[', ']'];
        let a = &self.text;
        let b = &other.text;
        let [a_start, b_start] = [a, b].map(|text| text.split(SPECIAL).next().unwrap_or_default());
        let [a_end, b_end] = [a, b].map(|text| text.rsplit(SPECIAL).next().unwrap_or_default());
        !(a_start.starts_with(b_start) || b_start.starts_with(a_start))
            || !(a_end.ends_with(b_end) || b_end.ends_with(a_end))
            || (a_start == a && !other.is_match(a))
            || (b_start == b && !self.is_match(b))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}

/// The `[...]` that starts `text` as a regular expression, and what follows it.
fn class(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('[')?;
    let negated = inside.strip_prefix(['!', '^']);
    let inside = negated.unwrap_or(inside);
    let (end, _) = inside.char_indices().skip(1).find(|&(_, c)| c == ']')?;
    let members: Vec<_> = inside[..end].chars().collect();
    let literal = |c: char| format!(r"\x{{{:x}}}", u32::from(c));
    let mut class = String::from(if negated.is_some() { "[^" } else { "[" });
    let mut rest = &members[..];
    while let [first, tail @ ..] = rest {
        let (last, tail) = if let ['-', last, tail @ ..] = tail { (last, tail) } else { (first, tail) };
        class += &format!("{}-{}", literal(*first), literal(*last));
        rest = tail;
    }
    Some((class + "]", &inside[end + 1..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    #[test]
    fn globs_match_as_in_the_aws_cli() {
        for (pattern, text, matches) in [
            ("*.log", "a/b\n/x.log", true),
            ("a/**/b", "a/b", true),
            ("{a,b}", "a", false),
            ("{a,b}", "{a,b}", true),
            ("[a-c]?", "bx", true),
            ("[!a]", "a", false),
            ("[]a-]", "-", true),
            ("[]a-]", "b", false),
            ("a[", "a[", true),
            ("etl", "etl-1", false),
            ("caf?.txt", "café.txt", true),
            ("[ÄÖÜ]bersicht*", "Übersicht.pdf", true),
        ] {
            assert_eq!(Glob::parse(pattern).unwrap().is_match(text), matches, "{pattern} {text}");
        }
        assert!(Glob::parse("[z-a]").unwrap_err().contains("backwards"));
    }

    proptest! {
        #![proptest_config(cases(500))]

        #[test]
        fn no_text_panics_and_a_plain_one_matches_itself(text in r"(?s).{1,12}|[\[\]!^*?{},\\/a-é-]{1,10}") {
            let glob = Glob::parse(&text);
            prop_assert!(text.contains('[') || glob.unwrap().is_match(&text));
        }

        #[test]
        fn a_pattern_without_wildcards_matches_only_itself(pattern in r"[a-b{},\\.+]{1,4}", text in r"[a-b{},\\.+]{0,4}") {
            prop_assert_eq!(Glob::parse(&pattern).unwrap().is_match(&text), pattern == text);
        }
    }
}

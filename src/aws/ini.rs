//! The syntax of the AWS CLI's files, which is that of Python's `configparser`.

use std::collections::BTreeMap;

const COMMENT: [char; 2] = ['#', ';'];

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Section(BTreeMap<String, String>);

impl Section {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The value as it was written, with any comment and any further lines.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// A value of one line, unless it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.raw(key)?.lines().next().map(without_comment).filter(|value| !value.is_empty())
    }

    /// A setting that is indented under `key =`.
    pub fn nested(&self, key: &str, inner: &str) -> Option<&str> {
        let pairs = self.raw(key)?.lines().skip(1).filter_map(|line| line.split_once('='));
        let (_, value) = pairs.filter(|(name, _)| name.trim() == inner).last()?;
        Some(without_comment(value.trim())).filter(|value| !value.is_empty())
    }

    /// These settings, and those of `base` that they lack.
    pub fn over(&self, base: &Self) -> Self {
        Self(base.0.clone().into_iter().chain(self.0.clone()).collect())
    }
}

/// The AWS SDKs allow a comment after a value. To the AWS CLI it is part of the value, which is then of no use.
pub fn without_comment(value: &str) -> &str {
    let mut heads = value.match_indices(COMMENT).map(|(at, _)| &value[..at]);
    let is_unquoted = |head: &str| shlex::split(head.trim_end()).is_some();
    heads.find(|head| head.ends_with([' ', '\t']) && is_unquoted(head)).map_or(value, str::trim_end)
}

/// The sections in the file's order. An error names the line and never quotes it, since it may hold a secret.
pub fn sections(text: &str) -> Result<Vec<(String, Section)>, String> {
    let mut sections: Vec<(String, Section)> = Vec::new();
    let mut current = None;
    // A line that is indented deeper than this key continues its value.
    let mut last_key: Option<(String, usize)> = None;
    for (index, whole) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let fault = |what: &str| format!("line {}: {what}", index + 1);
        let line = whole.trim();
        if line.is_empty() || line.starts_with(COMMENT) {
            continue;
        }
        let depth = whole.chars().take_while(|c| c.is_whitespace()).count();
        let continued = last_key.as_ref().filter(|(_, of_key)| depth > *of_key).map(|(key, _)| key);
        if continued.is_none() && line.starts_with('[') {
            let name = section_name(line).ok_or_else(|| fault("the section's name has no closing ]"))?;
            current = sections.iter().position(|(known, _)| known == name);
            if current.is_none() {
                current = Some(sections.len());
                sections.push((name.into(), Section::default()));
            }
            last_key = None;
            continue;
        }
        let at = current.ok_or_else(|| fault("a section such as [default] must come first"))?;
        let (_, Section(settings)) = &mut sections[at];
        if let Some(value) = continued.and_then(|key| settings.get_mut(key)) {
            let is_nested = value.is_empty() || value.starts_with('\n');
            if is_nested && !line.contains('=') {
                return Err(fault("a nested setting must be written as name = value"));
            }
            value.extend(["\n", line]);
        } else {
            let setting = line.split_once(['=', ':']).filter(|(key, _)| !key.is_empty());
            let (key, value) = setting.ok_or_else(|| fault("a setting must be written as name = value"))?;
            let key = key.trim().to_lowercase();
            settings.insert(key.clone(), value.trim().into());
            last_key = Some((key, depth));
        }
    }
    let shared = sections.iter().find(|(name, _)| name == "DEFAULT").map(|(_, section)| section.clone());
    let shared = shared.unwrap_or_default();
    Ok(sections.into_iter().map(|(name, section)| (name, section.over(&shared))).collect())
}

/// Both the name and a comment after it may hold brackets.
fn section_name(line: &str) -> Option<&str> {
    let mut ends = line.match_indices(']').map(|(at, _)| at);
    let end = ends.find(|at| line[at + 1..].trim_start().starts_with(COMMENT)).or_else(|| line.rfind(']'))?;
    line.get(1..end).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(text: &str) -> Section {
        sections(text).unwrap().remove(0).1
    }

    #[test]
    fn a_setting_is_read_however_it_is_laid_out() {
        for text in [
            "[a]\n  output = json\n  region = x\n",
            "  [a] ; see [b]\r\n\tRegion: x\r\n",
            "[a]\rregion=x # home\r",
            "[a]\n  s3 =\n    # tuning\n    region = y\n\n  region = x\n    ; old\n",
            "[a]\n[DEFAULT]\nregion = x\n",
            "[a]\nregion = y\n[b]\n[ a ]\nRegion = x\n",
        ] {
            assert_eq!(first(text).get("region"), Some("x"), "{text:?}");
        }
    }

    #[test]
    fn a_line_deeper_than_its_key_is_no_setting_of_the_section() {
        let section = first("[a]\ns3 =\n  region = y\n");
        assert_eq!((section.get("region"), section.nested("s3", "region")), (None, Some("y")));
    }

    #[test]
    fn a_comment_begins_after_a_space_and_outside_quotes() {
        for value in ["a#b;c", "#a", "get 'team #1'"] {
            assert_eq!(without_comment(value), value);
        }
        assert_eq!(without_comment("get 'team #1' ; why"), "get 'team #1'");
    }

    #[test]
    fn an_error_names_the_line_and_does_not_quote_it() {
        for text in ["\nhunter2 = 1", "[a]\nhunter2", "[a]\r\n= hunter2", "#\n[hunter2"] {
            let error = sections(text).err().unwrap();
            assert!(error.starts_with("line 2: ") && !error.contains("hunter2"), "{error}");
        }
    }

    proptest::proptest! {
        #[test]
        fn no_text_panics(text in proptest::collection::vec(proptest::sample::select(&b"[]=:#; \t\r\na'"[..]), 0..40)) {
            let text = format!("[é]\n{}", String::from_utf8_lossy(&text).replace('a', "é"));
            for (_, section) in sections(&text).unwrap_or_default() {
                let _ = (section.get("é"), section.nested("é", "é"));
            }
        }
    }
}

//! The values of `--tag`, `--match-tag` and `--exclude-tag`.

use crate::model::Tags;

/// What a backslash makes ordinary.
const SEPARATORS: [char; 4] = [',', ';', '&', ' '];

/// One flag's tags. A key may stand alone only in `--exclude-tag`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TagList(pub Vec<(String, Option<String>)>);

/// Splits at each of `separators` that has no backslash before it.
fn split<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let mut previous = None;
    text.split(move |c| previous.replace(c) != Some('\\') && separators.contains(&c))
}

fn unescaped(text: &str) -> String {
    let kept = text.trim_end().len() + usize::from(text.trim_end().ends_with('\\'));
    let text = text.get(..kept).unwrap_or(text).trim_start();
    SEPARATORS.into_iter().fold(text.to_owned(), |text, c| text.replace(&format!("\\{c}"), &c.to_string()))
}

fn has_key(piece: &str) -> bool {
    piece.split_once('=').is_some_and(|(key, _)| !key.trim().is_empty())
}

impl TagList {
    /// A comma before `KEY=` starts another tag.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut pieces: Vec<String> = Vec::new();
        for piece in split(text, &[',']) {
            match pieces.last_mut().filter(|_| !has_key(piece)) {
                Some(last) => last.extend([",", piece]),
                None => pieces.push(piece.into()),
            }
        }
        let tag = |piece: &String| {
            let (key, value) = piece.split_once('=').map_or((&**piece, None), |(key, value)| (key, Some(value)));
            if key.trim().is_empty() {
                return Err("the key is empty");
            }
            if split(value.unwrap_or_default().trim(), &SEPARATORS).skip(1).any(has_key) {
                return Err(
                    "put a comma between tags, or a backslash before a space, ; or & that is part of the value",
                );
            }
            Ok((unescaped(key), value.map(unescaped)))
        };
        let tags: Vec<_> = pieces.iter().map(tag).collect::<Result<_, _>>()?;
        if let [(first, Some(key)), (second, Some(value)), ..] = &tags[..]
            && matches!((&**first, &**second), ("Key", "Value") | ("Name" | "Key", "Values"))
        {
            return Err(format!("write {key}={value}, without the words {first} and {second}"));
        }
        Ok(Self(tags))
    }

    /// As `parse`, where every key needs a value.
    pub fn with_values(text: &str) -> Result<Self, String> {
        let list = Self::parse(text)?;
        if list.0.iter().all(|(_, value)| value.is_some()) { Ok(list) } else { Err("expected KEY=VALUE".into()) }
    }

    /// For `--match-tag`, where an empty value is how an unset variable looks.
    pub fn to_match(text: &str) -> Result<Self, String> {
        Self::with_values(text)?.without_empty_value()
    }

    /// For `--exclude-tag`, where a slip would protect nothing.
    pub fn to_exclude(text: &str) -> Result<Self, String> {
        if split(text, &[',']).skip(1).any(|piece| !has_key(piece)) {
            Err("repeat the flag for a second key, or write \\, for a comma".into())
        } else if text.contains(['*', '?']) {
            Err("it takes no wildcards; KEY alone stands for any value".into())
        } else if text.contains(char::is_control) {
            Err("it has a control character, and would protect nothing".into())
        } else {
            Self::parse(text)?.without_empty_value()
        }
    }

    fn without_empty_value(self) -> Result<Self, String> {
        if self.0.iter().any(|(_, value)| value.as_deref() == Some("")) {
            return Err("the value is empty".into());
        }
        Ok(self)
    }
}

pub fn pairs(lists: &[TagList]) -> impl Iterator<Item = (String, String)> {
    lists.iter().flat_map(|list| &list.0).map(|(key, value)| (key.clone(), value.clone().unwrap_or_default()))
}

/// Checks the values of `--tag` against AWS's limits.
pub fn to_set(lists: &[TagList], most: usize) -> Result<Tags, String> {
    let mut tags = Tags::new();
    for (key, value) in pairs(lists) {
        let flaw = if key.chars().count() > 128 || value.chars().count() > 256 {
            "a key may have 128 characters, and a value 256"
        } else if [&key, &value].iter().any(|text| text.contains(char::is_control)) {
            "it holds a control character"
        } else if key.to_lowercase().starts_with("aws:") {
            "keys that start with aws: are AWS's own"
        } else if tags.insert(key.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            "it is given two values"
        } else {
            continue;
        };
        return Err(format!("--tag {key:?} cannot be used: {flaw}"));
    }
    if tags.len() > most { Err(format!("--tag may give {most} tags at most")) } else { Ok(tags) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    fn read(text: &str) -> Result<Vec<String>, String> {
        Ok(pairs(&[TagList::with_values(text)?]).map(|(key, value)| format!("{key}:{value}")).collect())
    }

    #[test]
    fn a_comma_before_a_key_starts_another_tag() {
        for (text, tags) in [
            ("a=1,b=2", &["a:1", "b:2"][..]),
            ("a = 1, b = 2", &["a:1", "b:2"]),
            ("owners=ana, bo,env=ci", &["owners:ana, bo", "env:ci"]),
            (r"a=1\,b=2", &["a:1,b=2"]),
            (r"cmd=run\ x=1\ ", &["cmd:run x=1 "]),
            ("query=a=b", &["query:a=b"]),
            ("Name=web,Value=1", &["Name:web", "Value:1"]),
            ("a=", &["a:"]),
        ] {
            assert_eq!(read(text).unwrap(), tags, "{text}");
        }
    }

    #[test]
    fn what_reads_like_another_tools_list_is_refused() {
        for text in ["a=1 b=2", "a=1;b=2", "a=1&b=2", "Key=team,Value=ci", "Name=tag:a,Values=1", "a", "=1"] {
            assert!(read(text).is_err(), "{text}");
        }
        for text in ["keep,protected", "env=prod,keep", "env=", "pr-*", ""] {
            assert!(TagList::to_exclude(text).is_err(), "{text}");
        }
        assert_eq!(TagList::to_exclude("keep,env=prod").unwrap().0.len(), 2);
    }

    proptest! {
        #![proptest_config(cases(500))]

        #[test]
        fn an_escaped_value_comes_back_whole(value in r"[a=,;& \\é]{0,8}") {
            let escaped = SEPARATORS.into_iter().fold(value.clone(), |text, c| text.replace(c, &format!("\\{c}")));
            prop_assert_eq!(read(&format!("k={escaped}")), Ok(vec![format!("k:{value}")]));
        }
    }
}

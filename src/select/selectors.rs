//! Selectors, of which all must match. An exclusion is a guard, so a near miss in letter case or spacing still excludes.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::engine::{Stop, WallClock};
use crate::model::{Glob, Tags};

#[derive(Clone, Debug, Default)]
pub struct Selectors {
    pub names: Vec<Glob>,
    /// In lower case.
    pub excluded_names: Vec<Glob>,
    pub tags: Vec<(String, String)>,
    pub excluded_tags: Vec<(String, Option<String>)>,
    pub older_than: Option<Duration>,
    pub max_targets: usize,
}

fn is_alike(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

impl Selectors {
    pub fn need_tags(&self) -> bool {
        !(self.tags.is_empty() && self.excluded_tags.is_empty())
    }

    pub fn match_all(&self, name: &str, created: Option<Timestamp>, tags: &Tags, clock: &WallClock) -> bool {
        self.match_name(name) && self.match_age(created, clock) && self.match_tags(tags)
    }

    pub fn match_name(&self, name: &str) -> bool {
        self.names.iter().all(|glob| glob.is_match(name)) && !self.excludes_name(name)
    }

    fn excludes_name(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.excluded_names.iter().any(|glob| glob.is_match(&name) || glob.is_match(name.trim()))
    }

    pub fn match_age(&self, created: Option<Timestamp>, clock: &WallClock) -> bool {
        self.older_than.is_none_or(|age| created.is_some_and(|created| clock.since(created) > age))
    }

    pub fn match_tags(&self, tags: &Tags) -> bool {
        self.tags.iter().all(|(key, value)| tags.get(key) == Some(value))
            && !tags.iter().any(|(key, value)| self.excludes_tag(key, value))
    }

    fn excludes_tag(&self, key: &str, value: &str) -> bool {
        let mut excluded = self.excluded_tags.iter();
        excluded.any(|(its_key, its_value)| {
            is_alike(its_key, key) && its_value.as_ref().is_none_or(|its| is_alike(its, value))
        })
    }

    /// Refuses selectors that nothing can match, since a sweep that never finds anything looks like a clean account.
    pub fn check_satisfiable(&self) -> Result<(), String> {
        for (index, (key, value)) in self.tags.iter().enumerate() {
            if self.tags[..index].iter().any(|other| other.0 == *key && other.1 != *value) {
                return Err(format!(
                    "--match-tag gives {key:?} two values, and all selectors must match; run it once for each"
                ));
            }
            if self.excludes_tag(key, value) {
                return Err(format!("--exclude-tag leaves out all that --match-tag {key}={value} takes"));
            }
        }
        for (index, glob) in self.names.iter().enumerate() {
            if let Some(other) = self.names[..index].iter().find(|other| other.is_disjoint_from(glob)) {
                return Err(format!(
                    "no name matches both {:?} and {:?}, and all selectors must match; run it once for each",
                    other.text(),
                    glob.text()
                ));
            }
            // A pattern that matches another's own text, stars and all, matches all that the other does.
            let has_only_stars = |glob: &Glob| !glob.text().contains(['?', '[']);
            if self.excluded_names.iter().all(has_only_stars)
                && !glob.text().contains('[')
                && self.excludes_name(glob.text())
            {
                return Err(format!("--exclude-name leaves out all that --match-name {:?} takes", glob.text()));
            }
        }
        if self.excluded_names.iter().any(Glob::matches_everything) {
            Err("--exclude-name '*' leaves out everything".into())
        } else {
            Ok(())
        }
    }

    pub fn check_count(&self, count: usize, things: &str) -> Result<(), Stop> {
        if count <= self.max_targets {
            return Ok(());
        }
        let most = self.max_targets;
        Err(Stop::Usage(format!(
            "at least {count} {things} match, more than --max-targets ({most}); narrow the selectors or raise --max-targets"
        )))
    }

    /// The value of the `settle:selector` tag. The order of the selectors does not matter.
    pub fn digest(&self) -> String {
        let texts = |globs: &[Glob]| BTreeSet::from_iter(globs.iter().map(|glob| glob.text().to_owned()));
        let tags = BTreeSet::from_iter(&self.tags);
        let excluded = BTreeSet::from_iter(&self.excluded_tags);
        let all =
            (texts(&self.names), texts(&self.excluded_names), tags, excluded, self.older_than.map(|age| age.as_secs()));
        hex::encode(&Sha256::digest(serde_json::to_vec(&all).unwrap_or_default())[..16])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_names(names: &[&str], excluded: &[&str]) -> Selectors {
        let globs = |texts: &[&str]| texts.iter().map(|text| Glob::parse(text).unwrap()).collect();
        Selectors { names: globs(names), excluded_names: globs(excluded), ..Selectors::default() }
    }

    #[test]
    fn a_near_miss_excludes_and_never_includes() {
        let tags = vec![("env".into(), "ci".into())];
        let selectors = Selectors {
            tags,
            excluded_tags: vec![("keep".into(), Some("true".into()))],
            ..by_names(&["etl-*"], &["*-shared"])
        };
        let tagged = |pairs: &[(&str, &str)]| {
            selectors.match_tags(&pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect())
        };
        assert!(
            tagged(&[("env", "ci"), ("keep", "no")])
                && !tagged(&[("Env", "ci")])
                && !tagged(&[("env", "ci"), ("Keep ", "TRUE")])
        );
        assert!(
            selectors.match_name("etl-1") && !selectors.match_name("ETL-1") && !selectors.match_name("etl-Shared ")
        );
    }

    #[test]
    fn only_names_that_nothing_can_match_are_refused() {
        for (names, excluded, is_satisfiable) in [
            (&["etl-*", "adhoc-*"][..], &[][..], false),
            (&["*-a", "*-b"], &[], false),
            (&["etl", "etl-*"], &[], false),
            (&["etl-*"], &["e*"], false),
            (&["etl-*", "*-nightly", "etl-1*"], &["etl-?", "etl-2*"], true),
        ] {
            assert_eq!(by_names(names, excluded).check_satisfiable().is_ok(), is_satisfiable, "{names:?}");
        }
    }

    #[test]
    fn the_digest_is_a_stored_format() {
        let json = r#"[["a*","b*"],[],[],[],null]"#;
        assert_eq!(by_names(&["b*", "a*"], &[]).digest(), hex::encode(&Sha256::digest(json)[..16]));
    }
}

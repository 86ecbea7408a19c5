//! `--exclude` and `--include`: the last rule that matches decides.

use crate::model::Glob;

#[derive(Clone)]
pub struct Rule {
    pub glob: Glob,
    pub includes: bool,
}

#[derive(Clone, Default)]
pub struct Filter(pub Vec<Rule>);

impl Rule {
    /// A pattern is relative to the source, unless it starts at the root.
    fn subject(&self, root: &str, relative: &str) -> String {
        if self.pattern().starts_with('/') { format!("{root}/{relative}") } else { relative.into() }
    }

    fn pattern(&self) -> &str {
        self.glob.text()
    }
}

impl Filter {
    /// `root` is the source's absolute path, and `relative` the file's path under it.
    pub fn takes(&self, root: &str, relative: &str) -> bool {
        self.0
            .iter()
            .rev()
            .find(|rule| rule.glob.is_match(&rule.subject(root, relative)))
            .is_none_or(|rule| rule.includes)
    }

    /// False only if everything under the folder is certain to be left out, so that it need not be opened.
    pub fn may_take_from(&self, root: &str, folder: &str) -> bool {
        let verdict = |rule: &Rule| {
            let inside = rule.subject(root, folder) + "/";
            if rule.includes {
                let literal = rule.pattern().split(['*', '?', '[']).next().unwrap_or_default();
                (literal.starts_with(&inside) || inside.starts_with(literal)).then_some(true)
            } else {
                (rule.pattern().ends_with('*') && rule.glob.is_match(&inside)).then_some(false)
            }
        };
        self.0.iter().rev().find_map(verdict).unwrap_or(true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    fn filter(rules: &[(impl AsRef<str>, bool)]) -> Filter {
        let rule = |pattern: &str, includes| Rule { glob: Glob::parse(pattern).unwrap(), includes };
        Filter(rules.iter().map(|(pattern, includes)| rule(pattern.as_ref(), *includes)).collect())
    }

    #[test]
    fn the_last_match_decides_and_excluded_folders_stay_shut() {
        let filter = filter(&[("*", false), ("docs/*", true), ("/site/docs/old/*", false)]);
        assert!(filter.takes("/site", "docs/a") && !filter.takes("/site", "a") && !filter.takes("/site", "docs/old/a"));
        assert!(filter.may_take_from("/site", "docs"));
        assert!(!filter.may_take_from("/site", ".git") && !filter.may_take_from("/site", "docs/old"));
    }

    proptest! {
        #![proptest_config(cases(500))]

        #[test]
        fn a_shut_folder_holds_nothing_that_is_taken(
            rules in prop::collection::vec((r"([ab/?]\*?|\*[ab]){1,2}[ab]?|[ab]|\*", any::<bool>()), 0..4),
            folder in "[ab](/[ab])?",
            name in "[ab](/[ab])?",
        ) {
            let (filter, path) = (filter(&rules), format!("{folder}/{name}"));
            prop_assert!(filter.may_take_from("/a", &folder) || !filter.takes("/a", &path));
        }
    }
}

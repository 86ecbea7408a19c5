//! `--exclude` and `--include`: the last rule that matches decides.

use super::pattern::Pattern;

#[derive(Clone)]
pub struct Rule {
    pub pattern: Pattern,
    pub includes: bool,
}

#[derive(Clone, Default)]
pub struct Filter(pub Vec<Rule>);

impl Filter {
    /// The index of the rule that decides. `root` is the source's absolute path, and `relative` the file's path under it.
    pub fn deciding(&self, root: &str, relative: &str) -> Option<usize> {
        self.0.iter().rposition(|rule| rule.pattern.matches(root, relative))
    }

    pub fn takes(&self, root: &str, relative: &str) -> bool {
        self.deciding(root, relative).is_none_or(|index| self.0[index].includes)
    }

    /// The index of the rule that leaves out everything under the folder, so that it need not be opened.
    pub fn shutting(&self, root: &str, folder: &str) -> Option<usize> {
        let bears_on_it = |Rule { pattern, includes }: &Rule| {
            if *includes { pattern.may_match_under(root, folder) } else { pattern.matches_all_under(root, folder) }
        };
        self.0.iter().rposition(bears_on_it).filter(|&index| !self.0[index].includes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    fn filter(rules: &[(impl AsRef<str>, bool)]) -> Filter {
        let rule = |pattern: &str, includes| Rule { pattern: Pattern::parse(pattern).unwrap(), includes };
        Filter(rules.iter().map(|(pattern, includes)| rule(pattern.as_ref(), *includes)).collect())
    }

    #[test]
    fn the_last_match_decides_and_excluded_folders_stay_shut() {
        let filter = filter(&[("*", false), ("docs/*", true), ("/site/docs/old/*", false)]);
        assert!(filter.takes("/site", "docs/a") && !filter.takes("/site", "a") && !filter.takes("/site", "docs/old/a"));
        assert!(filter.shutting("/site", "docs").is_none());
        assert_eq!([".git", "docs/old"].map(|folder| filter.shutting("/site", folder)), [Some(0), Some(2)]);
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
            prop_assert!(filter.shutting("/a", &folder).is_none() || !filter.takes("/a", &path));
        }
    }
}

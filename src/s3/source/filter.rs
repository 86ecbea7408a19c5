//! `--exclude` and `--include`: the last rule that matches decides.

use std::collections::BTreeSet;

use super::destination::Destination;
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

    /// Each rule as its flag and its pattern.
    pub fn spelt(&self) -> Vec<String> {
        self.0.iter().map(|rule| format!("{} {}", rule.flag(), rule.pattern.typed)).collect()
    }

    /// For patterns that apply to the keys under `folder`. The error is a usage message.
    pub fn check_start(&self, folder: &Destination) -> Result<(), String> {
        self.0.iter().try_for_each(|rule| {
            rule.pattern
                .check_start(&[], folder)
                .map_err(|why| format!("{} {:?} {why}", rule.flag(), rule.pattern.typed))
        })
    }
}

impl Rule {
    pub fn flag(&self) -> &'static str {
        if self.includes { "--include" } else { "--exclude" }
    }
}

/// Finds an `--exclude` that spares nothing, while another spelling of it would spare a key.
pub struct Exclusions<'a> {
    filter: &'a Filter,
    folder: &'a str,
    /// The patterns that match nothing so far, each with its other spelling, the advice, and a path which that matches.
    unused: Vec<(&'a Pattern, (Pattern, String), Option<String>)>,
}

impl<'a> Exclusions<'a> {
    /// `used` are the rules, by index, that are known to match something.
    pub fn new(filter: &'a Filter, folder: &'a str, used: &BTreeSet<usize>) -> Self {
        let rules = filter.0.iter().enumerate().filter(|(index, rule)| !rule.includes && !used.contains(index));
        let unused = rules.filter_map(|(_, rule)| Some((&rule.pattern, rule.pattern.respelled()?, None)));
        Self { filter, folder, unused: unused.collect() }
    }

    pub fn note(&mut self, key: &str, is_taken: bool) {
        let path = key.strip_prefix(self.folder).unwrap_or(key);
        self.unused.retain(|(pattern, ..)| !pattern.matches("", path));
        for (_, (meant, _), missed) in self.unused.iter_mut().filter(|(.., missed)| is_taken && missed.is_none()) {
            *missed = (meant.matches("", path) && self.filter.deciding("", path).is_none()).then(|| path.into());
        }
    }

    /// `fate` is what becomes of a key that is taken. The error is a usage message.
    pub fn check(&self, fate: &str) -> Result<(), String> {
        let mut missed =
            self.unused.iter().filter_map(|(pattern, (_, advice), path)| Some((pattern, advice, path.as_ref()?)));
        missed.next().map_or(Ok(()), |(pattern, advice, path)| {
            Err(format!("--exclude {:?} matches nothing, and {path} would be {fate}; {advice}", pattern.typed))
        })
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

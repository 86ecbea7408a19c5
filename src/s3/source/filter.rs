//! `--exclude` and `--include`: the last rule that matches decides.

use std::path::PathBuf;

use super::pattern::{Pattern, Spelling};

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

    /// For patterns that apply to keys, which have no absolute path. The error is a usage message.
    pub fn check_relative(&self) -> Result<(), String> {
        self.0.iter().try_for_each(|rule| {
            rule.pattern.check_root(&[]).map_err(|why| format!("{} {:?} {why}", rule.flag(), rule.pattern.typed))
        })
    }
}

impl Rule {
    pub fn flag(&self) -> &'static str {
        if self.includes { "--include" } else { "--exclude" }
    }
}

/// Finds a rule that matches nothing, while another spelling of it would change what is left out.
#[derive(Clone, Default)]
pub struct Exclusions {
    filter: Filter,
    folder: String,
    unused: Vec<Unused>,
    /// True while the keys that are taken would be deleted.
    pub deletes: bool,
}

/// A rule that matches nothing so far.
#[derive(Clone)]
struct Unused {
    index: usize,
    spellings: Vec<Spelling>,
    /// A path that one of the spellings would decide otherwise, and that spelling's advice.
    missed: Option<(String, String)>,
}

impl Exclusions {
    /// `inside` gives a pattern without the source's own name.
    fn new(filter: &Filter, folder: &str, inside: impl Fn(&Pattern) -> Option<Spelling>) -> Self {
        let unused = filter.0.iter().enumerate().filter_map(|(index, Rule { pattern, .. })| {
            let spellings = Vec::from_iter(inside(pattern).into_iter().chain(pattern.other_spellings()));
            (!spellings.is_empty()).then_some(Unused { index, spellings, missed: None })
        });
        Self { filter: filter.clone(), folder: folder.into(), unused: unused.collect(), deletes: false }
    }

    pub fn of_upload(filter: &Filter, sources: &[PathBuf], folder: &str) -> Self {
        Self::new(filter, folder, |pattern| pattern.inside_any(sources))
    }

    pub fn of_download(filter: &Filter, bucket: &str, folder: &str) -> Self {
        let source = format!("{bucket}/{folder}");
        Self::new(filter, folder, |pattern| {
            pattern.inside(&source).filter(Spelling::is_for_a_part).or_else(|| pattern.inside(bucket))
        })
    }

    pub fn of_deletion(filter: &Filter, bucket: &str, folder: &str) -> Self {
        let source = format!("{bucket}/{folder}");
        let mut exclusions = Self::new(filter, folder, |pattern| {
            if pattern.starts_above(bucket, folder) { pattern.misplaced(&source) } else { pattern.inside(&source) }
        });
        // On a rerun a right `--include` matches nothing, but it does not start with the bucket or the folder.
        let is_judged = |rule: &Rule| !rule.includes || rule.pattern.starts_above(bucket, folder);
        exclusions.unused.retain(|unused| is_judged(&filter.0[unused.index]));
        Self { deletes: true, ..exclusions }
    }

    /// For a move: on its rerun, a right `--include` matches nothing.
    pub fn trust_includes(&mut self) {
        self.unused.retain(|unused| !self.filter.0[unused.index].includes);
    }

    /// The filter with the other spellings of each unused `--include`, if it has one.
    pub fn widened(&self) -> Option<Filter> {
        let mut wider = self.filter.clone();
        for unused in self.unused.iter().rev().filter(|unused| self.filter.0[unused.index].includes) {
            for spelling in &unused.spellings {
                wider.0.insert(unused.index, Rule { pattern: spelling.pattern.clone(), includes: true });
            }
        }
        (wider.0.len() > self.filter.0.len()).then_some(wider)
    }

    pub fn note(&mut self, key: &str, is_taken: bool) {
        let path = key.strip_prefix(self.folder.as_str()).unwrap_or(key);
        self.note_file("", path, is_taken);
    }

    /// `root` is the source's absolute path, and `path` the file's path under it.
    pub fn note_file(&mut self, root: &str, path: &str, is_taken: bool) {
        let filter = &self.filter;
        let rules = &filter.0;
        let counts = |meant: &&Spelling| self.deletes || !meant.guards_only_deletions;
        self.unused.retain(|unused| !rules[unused.index].pattern.matches(root, path));
        for unused in self.unused.iter_mut().filter(|it| it.missed.is_none() && rules[it.index].includes != is_taken) {
            if let Some(meant) = unused.spellings.iter().filter(counts).find(|meant| meant.pattern.matches(root, path))
                && filter.takes(root, path) == is_taken
                && filter.deciding(root, path).is_none_or(|deciding| deciding < unused.index)
            {
                unused.missed = Some((path.into(), meant.advice.clone()));
            }
        }
    }

    /// A local folder, which may be empty or stay shut.
    pub fn note_folder(&mut self, root: &str, path: &str) {
        self.unused.retain(|unused| !self.filter.0[unused.index].pattern.matches_all_under(root, path));
    }

    /// `fate` is what becomes of a path that is taken. The error is a usage message.
    pub fn check(&self, fate: &str) -> Result<(), String> {
        let first = self.unused.iter().find_map(|unused| Some((&self.filter.0[unused.index], unused.missed.as_ref()?)));
        let Some((rule, (path, advice))) = first else { return Ok(()) };
        let fate = if rule.includes { "left out" } else { fate };
        Err(format!("{} {:?} matches nothing, and {path} would be {fate}; {advice}", rule.flag(), rule.pattern.typed))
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

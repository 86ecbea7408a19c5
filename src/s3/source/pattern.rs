//! The patterns of `--exclude`, `--include`, `--last` and `--cache-control-for`.
//!
//! They are the AWS CLI's. One that it would silently ignore does what it plainly means, or is refused.

use std::path::{Component, Path, PathBuf};

use super::destination::Destination;
use crate::model::Glob;
use crate::s3::spelling::unicode_forms;

const WILDCARDS: [char; 3] = ['*', '?', '['];
const ONE_PATTERN: &str = "it is read as one pattern; repeat the flag for each, or write [,] for a comma";
/// What comes along unseen when a pattern is copied from a web page or a chat.
const INVISIBLE: [char; 8] =
    ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}'];

#[derive(Clone, Debug)]
pub struct Pattern {
    pub typed: String,
    glob: Glob,
}

/// What a pattern was probably meant to be, if it matches nothing and this does.
#[derive(Clone)]
pub struct Spelling {
    pub pattern: Pattern,
    pub advice: String,
    /// True if the pattern is so often meant as typed that only a deletion stops for it.
    pub guards_only_deletions: bool,
}

impl Spelling {
    fn of(text: &str, advice: String) -> Option<Self> {
        Some(Self { pattern: Pattern::parse(text).ok()?, advice, guards_only_deletions: false })
    }

    /// A list of exclusions that many jobs share may well hold `build/*` where the source is `build`.
    pub fn is_for_a_part(&self) -> bool {
        !self.pattern.matches_everything()
    }
}

/// With each `..` taken out, so that an absolute pattern and its source agree however either is spelt.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// `*.js` is about files: it must not take all of a folder named `chart.js`.
fn is_extension(text: &str) -> bool {
    text.rsplit('/').next().is_some_and(|name| name.starts_with('*') && name.trim_start_matches('*').starts_with('.'))
}

fn check_dialect(typed: &str) -> Result<(), &'static str> {
    let bare = ["[{]", "[}]", "[,]"].into_iter().fold(typed.to_owned(), |text, literal| text.replace(literal, ""));
    if bare.contains(['{', '}']) {
        Err("braces are not expanded; repeat the flag for each pattern, or write [{] and [}] for the characters")
    } else if bare.split(',').filter(|piece| piece.contains('*')).count() > 1 {
        Err(ONE_PATTERN)
    } else if ['"', '\''].into_iter().any(|quote| typed.len() > 1 && typed.starts_with(quote) && typed.ends_with(quote))
    {
        Err("its quotes have reached settle as part of it; leave them out")
    } else if typed.starts_with("~/") || typed.starts_with("../") || typed.starts_with("s3://") {
        Err("a pattern is relative to the source, as in uploads/*")
    } else {
        Ok(())
    }
}

impl Pattern {
    pub fn parse(typed: &str) -> Result<Self, String> {
        check_dialect(typed)?;
        let mut text = if typed.starts_with('/') && cfg!(unix) {
            absolute(typed.as_ref()).to_string_lossy().into_owned()
        } else {
            typed.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
        };
        if typed.ends_with('/') && !text.is_empty() {
            text += "/*";
        }
        Ok(Self { typed: typed.into(), glob: Glob::of_paths(&text, !is_extension(&text))? })
    }

    pub fn is_absolute(&self) -> bool {
        self.glob.text().starts_with('/')
    }

    pub fn matches_everything(&self) -> bool {
        self.glob.matches_everything()
    }

    fn subject(&self, root: &str, relative: &str) -> String {
        if self.is_absolute() { format!("{root}/{relative}") } else { relative.into() }
    }

    /// `root` is the source's absolute path, and `relative` the file's path under it.
    pub fn matches(&self, root: &str, relative: &str) -> bool {
        self.glob.is_match(&self.subject(root, relative))
    }

    pub fn matches_all_under(&self, root: &str, folder: &str) -> bool {
        let text = self.glob.text();
        (!is_extension(text) && self.matches(root, folder))
            || (text.ends_with('*') && self.matches(root, &format!("{folder}/")))
    }

    pub fn may_match_under(&self, root: &str, folder: &str) -> bool {
        let inside = self.subject(root, folder) + "/";
        let literal = self.glob.text().split(WILDCARDS).next().unwrap_or_default();
        literal.starts_with(&inside) || inside.starts_with(literal)
    }

    /// Refuses an absolute pattern that is under none of the local `sources`.
    pub fn check_root(&self, sources: &[PathBuf]) -> Result<(), String> {
        let holds_it = |source: &PathBuf| {
            let source = absolute(source);
            let root = if source.is_dir() { &source } else { source.parent().unwrap_or(&source) };
            Path::new(self.glob.text()).starts_with(root)
        };
        if !self.is_absolute() || sources.iter().any(holds_it) {
            return Ok(());
        }
        let relative = self.typed.trim_start_matches('/');
        Err(format!("starts with / and is under no source; for the source's top, write {relative:?}"))
    }

    /// Refuses a pattern that starts somewhere else than at the top of a local source.
    pub fn check_start(&self, sources: &[PathBuf], destination: &Destination) -> Result<(), String> {
        if self.is_absolute() {
            return self.check_root(sources);
        }
        let text = self.glob.text();
        let typed_sources = sources.iter().map(|source| source.to_string_lossy().trim_start_matches("./").to_owned());
        let bucket = &destination.bucket;
        let prefix = &destination.key;
        for start in [format!("{bucket}/{prefix}"), bucket.clone(), prefix.clone()].into_iter().chain(typed_sources) {
            let start = start.trim_end_matches('/');
            // A list of exclusions that many jobs share may well hold `build/*` where the source is `build`.
            if let Some(rest) = text.strip_prefix(start).and_then(|rest| rest.strip_prefix('/'))
                && (rest.contains(|c| c != '*') || start == bucket)
                && !sources.iter().any(|source| source.join(start).is_dir())
            {
                return Err(format!("starts with {start}/, but patterns are relative to the source; write {rest:?}"));
            }
        }
        Ok(())
    }

    /// What is left of a pattern that starts with the last names of `source`, which is a path or a bucket and a prefix.
    pub fn inside(&self, source: &str) -> Option<Spelling> {
        let text = self.glob.text();
        let source = source.trim_matches('/');
        let ends = source.match_indices('/').map(|(at, _)| &source[at + 1..]);
        let mut starts = [source].into_iter().chain(ends).filter(|start| !start.is_empty());
        let rest = starts.find_map(|start| text.strip_prefix(start)?.strip_prefix('/'))?;
        let advice = format!("patterns are relative to the source, so write {rest:?}");
        if rest.contains(|c| c != '*') {
            Spelling::of(rest, advice)
        } else if self.typed.starts_with("./") {
            None
        } else {
            Spelling::of(rest, format!("{advice} for all of it, or \"./{text}\" for a folder inside it"))
        }
    }

    /// Whether it is written from the bucket's name or root. A leading `./` says that it is meant as typed.
    pub fn starts_above(&self, bucket: &str, folder: &str) -> bool {
        let text = self.glob.text();
        let starts_with_bucket = text.strip_prefix(bucket).is_some_and(|rest| rest.starts_with('/'));
        !self.typed.starts_with("./") && (starts_with_bucket || (!folder.is_empty() && text.starts_with(folder)))
    }

    /// For one that `starts_above`: any key at all shows that it is wrong, unless it matches one.
    pub fn misplaced(&self, source: &str) -> Option<Spelling> {
        let general = || "patterns are relative to the folder, and name neither it nor the bucket".to_owned();
        Spelling::of("*", self.inside(source).map_or_else(general, |inside| inside.advice))
    }

    pub fn inside_any(&self, sources: &[PathBuf]) -> Option<Spelling> {
        let top = self.glob.text().split('/').next().unwrap_or_default();
        if sources.iter().any(|source| source.join(top).is_dir()) {
            return None;
        }
        sources.iter().find_map(|source| self.inside(&source.to_string_lossy()).filter(Spelling::is_for_a_part))
    }

    /// This pattern at another depth. A leading `./` says that the depth is meant as typed.
    fn at_any_depth(&self) -> Option<Spelling> {
        let typed = &self.typed;
        let (rest, as_typed) = if let Some(rest) = typed.strip_prefix("*/") {
            // `*/*` is the usual way to say "all but the top".
            (rest.contains(|c| c != '*' && c != '/').then_some(rest)?, "to pass over the top")
        } else {
            let name = typed.trim_end_matches('*').strip_suffix('/').unwrap_or(typed).trim_end_matches('/');
            let is_one_name = !name.contains('/') && !name.starts_with('*') && !matches!(name, "" | ".");
            (is_one_name.then_some(typed.as_str())?, "for the top alone")
        };
        let advice = format!("write \"**/{rest}\" for any depth, or \"./{typed}\" {as_typed}");
        // `logs/*` is how the AWS CLI says "the top-level folder".
        let guards_only_deletions = !typed.starts_with("*/") && typed.ends_with("/*");
        Spelling::of(&format!("**/{rest}"), advice).map(|spelling| Spelling { guards_only_deletions, ..spelling })
    }

    /// Each of the patterns that commas may have been meant to separate.
    fn pieces(&self) -> Vec<Spelling> {
        let pieces = Vec::from_iter(self.typed.split(',').map(str::trim));
        // `*,v` is one pattern.
        if pieces.len() == 1 || self.typed.contains("[,]") || pieces.contains(&"*") {
            return Vec::new();
        }
        pieces.into_iter().filter_map(|piece| Spelling::of(piece, ONE_PATTERN.into())).collect()
    }

    pub fn other_spellings(&self) -> Vec<Spelling> {
        let typed = &self.typed;
        let mut spellings = self.pieces();
        if is_extension(typed) {
            let contents = format!("{typed}/*");
            spellings.extend(Spelling::of(&contents, format!("for what is in such folders, write {contents:?}")));
        }
        spellings.extend(self.at_any_depth());
        let [composed, decomposed] = unicode_forms(typed);
        let retyped = [
            (typed.replace('\\', "/"), "folders are separated by /"),
            (typed.replace(INVISIBLE, ""), "it holds an invisible character"),
            (composed, "that name has its accents composed (NFC)"),
            (decomposed, "that name has its accents decomposed (NFD)"),
        ];
        for (text, why) in retyped.into_iter().filter(|(text, _)| text != typed) {
            spellings.extend(Spelling::of(&text, format!("{why}, so write \"{text}\"")));
        }
        spellings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_takes_what_it_plainly_means() {
        for (pattern, path, matches) in [
            ("logs", "logs/2026/a", true),
            ("logs/", "logs/a", true),
            ("./logs", "logs/a", true),
            ("logs//", "logs/a", true),
            ("/site/logs", "logs/a", true),
            ("logs", "logs", true),
            ("logs/", "logs", false),
            ("logs", "logs-old/a", false),
            ("logs", "v1/logs/a", false),
            ("**/logs", "v1/logs/a", true),
            ("**/*.html", "index.html", true),
            ("a/**/b", "a/b", true),
            ("a**/b", "ab", false),
            ("build-?", "build-1/a", true),
            ("*.js", "chart.js/README", false),
            ("[{]a[}]", "{a}", true),
        ] {
            assert_eq!(Pattern::parse(pattern).unwrap().matches("/site", path), matches, "{pattern} {path}");
        }
    }

    #[test]
    fn a_pattern_of_another_dialect_is_refused() {
        for pattern in ["*.{js,css}", "*.js,*.css", "'*.js'", "~/site/a", "../a", "s3://b/a", "", ".", "./"] {
            assert!(Pattern::parse(pattern).is_err(), "{pattern}");
        }
        assert!(Pattern::parse("a,b*.txt").is_ok());
    }

    #[test]
    fn a_pattern_must_start_at_the_top_of_a_source() {
        let (home, destination) = (tempfile::tempdir().unwrap(), Destination::parse("s3://shop/www").unwrap());
        let check = |text: &str| Pattern::parse(text).unwrap().check_start(&[home.path().into()], &destination);
        for pattern in ["/private/*", "/*.html", "shop/private/*", "shop/www/private", "www/private/*", "shop/*"] {
            assert!(check(pattern).is_err(), "{pattern}");
        }
        assert_eq!(check(&format!("{}/private/*", home.path().display())), Ok(()));
        std::fs::create_dir(home.path().join("shop")).unwrap();
        assert_eq!((check("shop/private/*"), check("www/*")), (Ok(()), Ok(())));
    }
}

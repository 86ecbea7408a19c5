//! The patterns of `--exclude`, `--include`, `--last` and `--cache-control-for`.
//!
//! They are the AWS CLI's. One that it would silently ignore does what it plainly means, or is refused.

use std::path::{Component, Path, PathBuf};

use super::destination::Destination;
use crate::model::Glob;

const WILDCARDS: [char; 3] = ['*', '?', '['];

#[derive(Clone, Debug)]
pub struct Pattern {
    pub typed: String,
    glob: Glob,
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
        Err("it is read as one pattern; repeat the flag for each, or write [,] for a comma")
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

    /// Refuses a pattern that starts somewhere else than at the top of a source.
    pub fn check_start(&self, sources: &[PathBuf], destination: &Destination) -> Result<(), String> {
        let text = self.glob.text();
        if self.is_absolute() {
            let holds_it = |source: &PathBuf| {
                let source = absolute(source);
                let root = if source.is_dir() { &source } else { source.parent().unwrap_or(&source) };
                Path::new(text).starts_with(root)
            };
            if sources.iter().any(holds_it) {
                return Ok(());
            }
            let relative = self.typed.trim_start_matches('/');
            return Err(format!("starts with / and is under no source; for the source's top, write {relative:?}"));
        }
        let typed_sources = sources.iter().map(|source| source.to_string_lossy().trim_start_matches("./").to_owned());
        let (bucket, prefix) = (&destination.bucket, &destination.key);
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

    /// What was probably meant, if this matches nothing and that does: a folder, or the name at any depth.
    pub fn respelled(&self) -> Option<(Self, String)> {
        let typed = &self.typed;
        let (wider, advice) = if is_extension(typed) {
            (format!("{typed}/*"), format!("for what is in such folders, write \"{typed}/*\""))
        } else if !typed.trim_end_matches('/').contains('/') && !typed.starts_with('*') {
            (format!("**/{typed}"), format!("write \"**/{typed}\" for any depth, or \"./{typed}\" for the top alone"))
        } else {
            return None;
        };
        Some((Self::parse(&wider).ok()?, advice))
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

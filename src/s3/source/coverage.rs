//! What a walk has seen and what it has passed over, which bounds what may be deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::filter::Filter;
use crate::s3::spelling::ancestors;

/// A folder among the sources.
pub struct Root {
    /// Absolute, as the filters see it.
    pub path: String,
    /// Where it is on the disk. `path` may lead elsewhere, as it loses a `..` after a link, and bytes that are not UTF-8.
    pub place: PathBuf,
    pub is_empty: bool,
}

impl Root {
    /// Unlike `Path::join`, it stays under the root if `relative` starts with a slash, as the rest of a key may.
    pub fn under(&self, relative: &str) -> PathBuf {
        let mut path = self.place.join("").into_os_string();
        path.push(relative);
        path.into()
    }
}

#[derive(Default)]
pub struct Coverage {
    pub roots: Vec<Root>,
    pub filter: Filter,
    /// Paths under a root, with no slash at the end, of which the walk cannot say what they hold.
    pub skipped: BTreeSet<String>,
    /// The links that were followed. Only a move records them.
    pub links: BTreeSet<PathBuf>,
    /// The real paths that those links lead to.
    pub led_to: BTreeSet<PathBuf>,
}

impl Coverage {
    /// Whether the walk would have found a file at this path, under whichever root.
    pub fn covers(&self, relative: &str) -> bool {
        let is_marker = relative.is_empty() || relative.ends_with('/');
        let was_skipped = ancestors(relative).chain([relative]).any(|path| self.skipped.contains(path));
        let is_taken = self.roots.iter().all(|root| self.filter.takes(&root.path, relative));
        !self.roots.is_empty() && !is_marker && !was_skipped && is_taken
    }

    /// Looks at the disk again: whether something other than a folder has this path by now, or that cannot be told.
    pub fn has_now(&self, relative: &str) -> bool {
        let is_spelt_so = |root: &Root| {
            let mut folder = root.place.clone();
            relative.split('/').all(|name| {
                let is_listed = |mut entries: fs::ReadDir| entries.any(|it| it.is_ok_and(|it| it.file_name() == name));
                let found = fs::read_dir(&folder).map_or(true, is_listed);
                folder.push(name);
                found
            })
        };
        self.roots.iter().any(|root| {
            let path = root.under(relative);
            match fs::symlink_metadata(&path) {
                // A disk that ignores letter case finds `Logo.png` after it was renamed to `logo.png`.
                Ok(_) => !path.is_dir() && is_spelt_so(root),
                Err(error) => {
                    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
                    !matches!(error.kind(), NotFound | NotADirectory | InvalidFilename | InvalidInput)
                }
            }
        })
    }

    pub fn note_link(&mut self, link: &Path) {
        self.links.insert(link.into());
        self.led_to.extend(fs::canonicalize(link));
    }

    /// The link to a folder through which `path` was reached.
    pub fn link_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().skip(1).find(|folder| self.links.contains(*folder))
    }

    /// Whether a followed link leads to this file, or to a folder above it.
    pub fn is_led_to(&self, path: &Path) -> bool {
        !self.led_to.is_empty()
            && fs::canonicalize(path).is_ok_and(|real| real.ancestors().any(|part| self.led_to.contains(part)))
    }
}

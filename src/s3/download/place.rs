//! Where a key's file goes. Nothing is written outside the destination, nor through a link inside it.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::model::{Code, Problem};
use crate::s3::partial_name::is_partial_name;

#[derive(Clone, Debug)]
pub struct Place {
    pub path: PathBuf,
    /// How many of the path's last names are inside the destination. What comes before them may be a link.
    depth: usize,
}

fn is_plain_name(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    matches!((parts.next(), parts.next()), (Some(Component::Normal(only)), None) if only == name)
        && !name.contains('\0')
        // Windows drops a last dot or space, and a colon names a stream of another file.
        && !(cfg!(windows) && (name.contains(':') || name.ends_with(['.', ' '])))
        && !is_partial_name(name)
}

pub fn conflict(why: impl std::fmt::Display) -> Problem {
    let hint = "Move what is in the way, or fetch this key alone to another path, or --exclude it.";
    Problem::failed(Code::PathConflict, format!("It cannot be written: {why}."), hint)
}

fn what_it_is(path: &Path, found: &Metadata) -> String {
    let kind = match found.file_type() {
        kind if kind.is_symlink() => "a link, which is not followed",
        kind if kind.is_dir() => "a folder",
        kind if kind.is_file() => "a file",
        _ => "a pipe, a socket or a device",
    };
    format!("{} is {kind}", path.display())
}

impl Place {
    /// For the part of a key that follows its prefix.
    pub fn under(root: &Path, relative: &str) -> Result<Self, Problem> {
        if let Some(name) = relative.split('/').find(|name| !is_plain_name(name)) {
            let message = format!("The key cannot be a path under the destination, because of its part {name:?}.");
            return Err(Problem::failed(
                Code::UnsafeKey,
                message,
                "Fetch this key alone to a path of your choice, or --exclude it.",
            ));
        }
        Ok(Self { path: root.join(relative), depth: relative.split('/').count() })
    }

    /// For a path that was typed, which may be a link.
    pub fn typed(path: &Path) -> Self {
        let dangling = || fs::read_link(path).map(|target| path.with_file_name("").join(target));
        let real = path.is_symlink().then(|| fs::canonicalize(path).or_else(|_| dangling()).ok());
        Self { path: real.flatten().unwrap_or_else(|| path.into()), depth: 1 }
    }

    /// The folders from the file's own up to the one that holds the destination.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let or_here = |folder| if folder == Path::new("") { Path::new(".") } else { folder };
        self.path.ancestors().skip(1).take(self.depth + 1).map(or_here)
    }

    /// The paths inside the destination that lead to this one, and then itself.
    fn way(&self) -> impl Iterator<Item = &Path> {
        Vec::from_iter(self.path.ancestors().take(self.depth)).into_iter().rev()
    }

    /// What is there now, which must be a folder or a file as `is_folder` says.
    pub fn inspect(&self, is_folder: bool) -> Result<Option<Metadata>, Problem> {
        let mut last = None;
        for path in self.way() {
            match fs::symlink_metadata(path) {
                Ok(found) if if is_folder || path != self.path { found.is_dir() } else { found.is_file() } => {
                    last = Some(found)
                }
                Ok(found) => return Err(conflict(what_it_is(path, &found))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                Err(error) => return Err(conflict(format!("{}: {error}", path.display()))),
            }
        }
        Ok(last)
    }

    /// Makes the folders above it, and with `is_folder` itself too.
    pub fn make_folders(&self, is_folder: bool) -> io::Result<()> {
        if let Some(root) = self.path.ancestors().nth(self.depth).filter(|root| !root.is_dir()) {
            fs::create_dir_all(root)?;
        }
        for path in self.way().take(if is_folder { self.depth } else { self.depth - 1 }) {
            let made = || fs::create_dir(path).or_else(|error| fs::symlink_metadata(path).map(drop).or(Err(error)));
            let found = fs::symlink_metadata(path).or_else(|_| made().and_then(|()| fs::symlink_metadata(path)))?;
            if !found.is_dir() {
                return Err(io::Error::other(what_it_is(path, &found)));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::cases;

    fn files_under(folder: &Path) -> usize {
        let count = |path: PathBuf| 1 + if path.is_dir() && !path.is_symlink() { files_under(&path) } else { 0 };
        fs::read_dir(folder).unwrap().map(|entry| count(entry.unwrap().path())).sum()
    }

    proptest! {
        #![proptest_config(cases(300))]

        #[test]
        fn no_key_writes_outside_the_folder(key in r"(\.\.|\.|/|/|a|link|up|\\|\x00|~| ){1,7}") {
            let home = tempfile::tempdir().unwrap();
            let (root, outside) = (home.path().join("deep/out"), home.path().join("outside"));
            fs::create_dir_all(&root).and(fs::create_dir(&outside)).unwrap();
            std::os::unix::fs::symlink(&outside, root.join("link")).unwrap();
            std::os::unix::fs::symlink("../new", root.join("up")).unwrap();
            if let Ok(place) = Place::under(&root, &key) && place.inspect(false).is_ok() {
                place.make_folders(false).and_then(|()| fs::write(&place.path, "new")).unwrap();
                prop_assert!(fs::canonicalize(&place.path).unwrap().starts_with(fs::canonicalize(&root).unwrap()));
            }
            prop_assert_eq!(files_under(home.path()) - files_under(&root), 3);
        }
    }
}

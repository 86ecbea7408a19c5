//! The name that a move gives a file for the moment in which it checks that this is the file to remove.
//!
//! No system call unlinks a path only if it is a given inode, but a rename takes whatever is there in one step. A crash
//! can leave a file under this name, so it is a stored format: `.settle-moving-XXXXXXXX.NAME`, or for a NAME too long
//! for that, NAME in a folder `.settle-moving-XXXXXXXX`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

const PREFIX: &str = ".settle-moving-";
const DIGITS: usize = 8;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What follows the mark in a name that has one.
fn after_mark(name: &OsStr) -> Option<&str> {
    let (digits, rest) = name.to_str()?.strip_prefix(PREFIX)?.split_at_checked(DIGITS)?;
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(rest)
}

/// The name that a file had before a move set it aside, or else its own.
pub fn original_name(name: &OsStr) -> &OsStr {
    after_mark(name).and_then(|rest| rest.strip_prefix('.')).map_or(name, OsStr::new)
}

/// A file under its temporary name.
#[derive(Debug)]
pub struct Aside {
    pub path: PathBuf,
    pub home: PathBuf,
}

impl Aside {
    pub fn take(home: &Path) -> io::Result<Self> {
        let folder = folder_of(home);
        let name = home.file_name().unwrap_or_default();
        let mark = format!("{PREFIX}{:0DIGITS$x}", fastrand::u32(..));
        let mut aside =
            Self { path: folder.join(OsString::from_iter([mark.as_ref(), OsStr::new("."), name])), home: home.into() };
        match fs::rename(home, &aside.path) {
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                fs::create_dir(folder.join(&mark))?;
                aside.path = folder.join(&mark).join(name);
                fs::rename(home, &aside.path).inspect_err(|_| aside.tidy())?;
            }
            outcome => outcome?,
        }
        Ok(aside)
    }

    /// What an entry of `folder` stands for, if an interrupted move left it.
    pub fn left_as(folder: &Path, name: &OsStr) -> Option<Vec<Self>> {
        let rest = after_mark(name)?;
        let path = folder.join(name);
        if let Some(original) = rest.strip_prefix('.').filter(|original| !matches!(*original, "" | "." | "..")) {
            return Some(vec![Self { path, home: folder.join(original) }]);
        }
        let entries = fs::read_dir(&path).ok().filter(|_| rest.is_empty() && !path.is_symlink())?;
        Some(entries.flatten().map(|entry| Self { path: entry.path(), home: folder.join(entry.file_name()) }).collect())
    }

    /// All that interrupted moves have left beside `path`.
    pub fn left_beside(path: &Path) -> Vec<Self> {
        let entries = fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
        let folder = path.parent().unwrap_or(path);
        entries.filter_map(|entry| Self::left_as(folder, &entry.file_name())).flatten().collect()
    }

    pub fn unlink(&self) -> io::Result<()> {
        fs::remove_file(&self.path).inspect(|()| self.tidy())
    }

    /// Gives the file its name back and returns that. If a newer file has the name, it becomes `NAME.recovered-N.EXT`.
    pub fn put_back(&self) -> io::Result<PathBuf> {
        let mut place = self.home.clone();
        for number in 1.. {
            match rename_unless_taken(&self.path, &place) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => place = self.recovered(number),
                outcome => return outcome.inspect(|()| self.tidy()).map(|()| place),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    /// The extension stays last, so that the filters still take the file.
    fn recovered(&self, number: u32) -> PathBuf {
        let stem = self.home.file_stem().unwrap_or_default().to_string_lossy();
        let stem = &stem[..stem.floor_char_boundary(200)];
        let extension = self.home.extension().map_or(String::new(), |end| format!(".{}", end.display()));
        self.home.with_file_name(format!("{stem}.recovered-{number}{extension}"))
    }

    fn tidy(&self) {
        if let Some(folder) = self.path.parent().filter(|folder| folder.file_name().and_then(after_mark) == Some("")) {
            drop(fs::remove_dir(folder));
        }
    }
}

fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;

        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // NFS, among others, lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            outcome => return Ok(outcome?),
        }
    }
    match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from),
        Err(_) if fs::symlink_metadata(to).is_ok() => Err(io::ErrorKind::AlreadyExists.into()),
        Err(_) => fs::rename(from, to),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_a_crash_left_aside_is_found_and_never_replaces_a_newer_one() {
        for stem in ["dump".to_owned(), "x".repeat(250)] {
            let folder = tempfile::tempdir().unwrap();
            let home = folder.path().join(format!("{stem}.sql"));
            fs::write(&home, "older").unwrap();
            Aside::take(&home).unwrap();
            assert_eq!(Aside::left_beside(&home)[0].put_back().unwrap(), home);
            Aside::take(&home).unwrap();
            fs::write(&home, "newer").unwrap();
            let recovered = Aside::left_beside(&home)[0].put_back().unwrap();
            assert!(recovered.to_str().unwrap().ends_with(".recovered-1.sql"));
            assert_eq!([home, recovered].map(|path| fs::read_to_string(path).unwrap()), ["newer", "older"]);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
        }
    }

    #[test]
    fn a_name_that_only_starts_alike_is_an_ordinary_file() {
        for name in [".settle-moving-notes.txt", ".settle-moving-0123abcd.", ".settle-moving-0123abcde.txt"] {
            assert!(Aside::left_as(Path::new("."), name.as_ref()).is_none(), "{name}");
        }
    }
}

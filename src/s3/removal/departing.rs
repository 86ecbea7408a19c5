//! Removes the very file that was checked, and never one that is open for writing.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::engine::Permit;
use crate::model::{Code, Problem};
use crate::s3::source::aside::Aside;
use crate::s3::source::fingerprint::Fingerprint;
use crate::s3::source::lease::{self, Writers};
use crate::s3::source::payload::Piece;

/// A file, or a link to one, on its way out.
pub struct Departing<'a> {
    path: &'a Path,
    /// Of the folder's entry, which for a link is the link.
    entry: Fingerprint,
    opened: Fingerprint,
    leased: Option<Arc<File>>,
}

pub fn changed(path: &Path) -> Problem {
    let message = format!("{} changed after it was sent, so it was not removed.", path.display());
    Problem::failed(Code::SourceChanged, message, "Run it again once nothing writes to the file.").retryable()
}

fn in_use(path: &Path) -> Problem {
    let message = format!("{} is open for writing, so it was not removed.", path.display());
    Problem::failed(Code::SourceInUse, message, "Run it again once the file is closed, or --exclude it.").retryable()
}

fn not_removed(path: &Path, error: &io::Error) -> Problem {
    let message = format!("The object is in place, but {} cannot be removed: {error}", path.display());
    Problem::failed(Code::SourceNotRemoved, message, "Allow writing to its folder, then run it again.")
}

/// Without blocking, since a pipe may have taken the file's place.
fn open(path: &Path) -> io::Result<(File, fs::Metadata, fs::Metadata)> {
    let entry = fs::symlink_metadata(path)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path)?;
    let opened = file.metadata()?;
    Ok((file, entry, opened))
}

impl<'a> Departing<'a> {
    /// Opens the file, and gives its bytes for comparing. Nothing if it is gone.
    pub fn open(path: &'a Path) -> Result<Option<(Self, Piece)>, Problem> {
        let (file, entry, opened) = match open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
            outcome => outcome.map_err(|error| not_removed(path, &error))?,
        };
        let is_link = entry.is_symlink();
        let is_file = opened.is_file();
        let entry = Fingerprint::of(&entry);
        let opened = Fingerprint::of(&opened);
        if !is_file || !(is_link || opened.is_same_file(&entry)) {
            return Err(changed(path));
        }
        // A write through a map that exists by now may move no time stamp. One through a later map does.
        if lease::writers(&file) == Writers::Some {
            return Err(in_use(path));
        }
        let bytes = Piece::File { file: Arc::new(file), offset: 0, size: opened.size };
        Ok(Some((Self { path, entry, opened, leased: None }, bytes)))
    }

    /// Keeps new writers waiting from now on. Returns true if the bytes must be compared once more, as the ctime has moved.
    pub fn shut_out_writers(&mut self, bytes: &Piece) -> Result<bool, Problem> {
        let Piece::File { file, .. } = bytes else { return Ok(false) };
        match lease::take(file) {
            Writers::Some => return Err(in_use(self.path)),
            Writers::None => self.leased = Some(file.clone()),
            Writers::Unknown => {}
        }
        let now = Fingerprint::of(&file.metadata().map_err(|error| not_removed(self.path, &error))?);
        if now.has_changed_since(&self.opened) { Err(changed(self.path)) } else { Ok(now != self.opened) }
    }

    /// For a link, whose removal loses no write.
    pub fn admit_writers(self) -> Self {
        Self { leased: None, ..self }
    }

    pub fn remove(self, _: &Permit) -> Result<(), Problem> {
        let path = self.path;
        let is_ours =
            |at: &Path| fs::symlink_metadata(at).is_ok_and(|now| Fingerprint::of(&now).is_same_file(&self.entry));
        if !is_ours(path) && fs::symlink_metadata(path).is_ok() {
            return Err(changed(path));
        }
        let aside = match Aside::take(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            aside => aside.map_err(|error| not_removed(path, &error))?,
        };
        let mut problem = if !is_ours(&aside.path) {
            changed(path)
        } else if self.leased.as_deref().is_some_and(|file| !lease::is_held(file)) {
            in_use(path)
        } else {
            let Err(error) = aside.unlink() else { return Ok(()) };
            not_removed(path, &error)
        };
        let place = aside.put_back().unwrap_or(aside.path);
        if place != path && fs::symlink_metadata(&place).is_ok() {
            problem.message += &format!(" It is now {}.", place.display());
        }
        Err(problem)
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use super::*;
    use crate::engine::Action;

    /// The outcome of a removal, and what the folder then holds, if `meanwhile` happens after the last comparison.
    fn remove_after(meanwhile: impl FnOnce(&Path)) -> (Option<String>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "older").unwrap();
        let (mut departing, bytes) = Departing::open(&path).unwrap().unwrap();
        assert!(!departing.shut_out_writers(&bytes).unwrap());
        meanwhile(&path);
        let outcome = departing.remove(&Permit::for_test(Action::Create));
        let held = fs::read_dir(folder.path()).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
        (outcome.err().map(|problem| problem.code), held.collect())
    }

    #[test]
    fn only_the_file_that_was_compared_goes() {
        assert_eq!(remove_after(|_| {}), (None, vec![]));
        assert_eq!(remove_after(|path| fs::remove_file(path).unwrap()), (None, vec![]));
        let replace = |path: &Path| {
            let twin = path.with_extension("new");
            fs::write(&twin, "newer").unwrap();
            File::open(&twin).unwrap().set_modified(path.metadata().unwrap().modified().unwrap()).unwrap();
            fs::rename(twin, path).unwrap();
        };
        assert_eq!(remove_after(replace), (Some("SourceChanged".into()), vec!["newer".into()]));
    }

    #[test]
    fn a_writer_that_comes_at_the_last_moment_keeps_its_file() {
        let knock = |path: &Path| {
            use std::os::unix::fs::OpenOptionsExt;
            File::options().append(true).custom_flags(libc::O_NONBLOCK).open(path).unwrap_err();
        };
        assert_eq!(remove_after(knock), (Some("SourceInUse".into()), vec!["older".into()]));
    }
}

//! The file that a download is written to, beside its place.
//!
//! Its name follows from the final one, so a rerun finds it, and a lock keeps two runs apart. Past the object's end it
//! has 16 bytes for each range that has arrived: a tag of the object and the range, then the range's CRC.

use std::cell::Cell;
use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use super::place::Place;
use crate::s3::cache::digest_of;
use crate::s3::partial_name::{PARTIAL_END, PARTIAL_START, is_partial_name};
use crate::s3::source::digest::{self, Algorithm};
use crate::s3::source::fingerprint::Fingerprint;
use crate::s3::source::payload::Piece;
use crate::s3::store::api::Stored;

const NOTE: u64 = 16;
/// An empty file that is younger may be one that another run is about to lock.
const TIME_TO_LOCK: Duration = Duration::from_secs(10);

fn beside(path: &Path, salt: &[u8]) -> PathBuf {
    let name = digest_of(&[path.file_name().unwrap_or_default().as_encoded_bytes(), salt]);
    path.with_file_name(format!("{PARTIAL_START}{}{PARTIAL_END}", &name[..32]))
}

#[cfg(unix)]
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub fn write_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let written = std::os::windows::fs::FileExt::seek_write(file, bytes, offset)?;
        bytes = &bytes[written..];
        offset = offset + written as u64;
    }
    Ok(())
}

/// What replaces a file is private until it has that file's permissions.
fn create(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_private { 0o600 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = is_private;
    options.read(true).write(true).create_new(true).open(path)
}

/// With a POSIX ACL, a mode's group bits are its mask. Copied alone, they would become the rights of the group.
#[cfg(target_os = "linux")]
fn copy_acl(from: &Path, to: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, lgetxattr};
    use rustix::io::Errno;

    const NAME: &str = "system.posix_acl_access";
    const LONGEST_ATTRIBUTE: usize = 1 << 16;
    let mut acl = vec![0_u8; LONGEST_ATTRIBUTE];
    match lgetxattr(from, NAME, &mut acl[..]) {
        Ok(length) => fsetxattr(to, NAME, &acl[..length], XattrFlags::empty()).map_err(io::Error::from),
        Err(error) if error == Errno::NODATA || error == Errno::OPNOTSUPP => {
            // The new file may have got its folder's default ACL.
            fremovexattr(to, NAME).ok();
            Ok(())
        }
        Err(error) => Err(error.into()),
    }
}

/// False if another run has it, or has renamed or removed it since it was opened.
fn locks(file: &File, path: &Path) -> bool {
    let inode = |metadata: Metadata| metadata.is_file().then(|| Fingerprint::of(&metadata).inode);
    file.try_lock().is_ok()
        && fs::symlink_metadata(path)
            .ok()
            .and_then(inode)
            .is_some_and(|named| file.metadata().ok().and_then(inode) == Some(named))
}

/// What an earlier run has left. A snapshot may have linked to it, and must not change. Another user's stays theirs.
fn left_at(path: &Path) -> Option<(File, bool)> {
    let found = fs::symlink_metadata(path).ok().filter(Metadata::is_file)?;
    #[cfg(unix)]
    let is_shared = {
        use std::os::unix::fs::MetadataExt;
        found.nlink() > 1 || found.uid() != rustix::process::geteuid().as_raw()
    };
    #[cfg(not(unix))]
    let is_shared = false;
    let is_reusable = !is_shared && !found.permissions().readonly();
    let file = File::options().read(true).write(is_reusable).open(path).ok()?;
    locks(&file, path).then_some((file, is_reusable))
}

/// Removes what a run that was killed has left for a file that needs nothing.
pub fn remove_leftover(place: &Place) {
    remove_unless_locked(&beside(&place.path, &[]));
}

/// Removes what runs that were killed have left in a folder, for whichever file.
pub fn remove_leftovers_in(folder: &Path) {
    let is_brand_new = |found: Metadata| {
        let age = found.modified().ok().and_then(|time| time.elapsed().ok());
        found.len() == 0 && age.is_none_or(|age| age < TIME_TO_LOCK)
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_partial_name) && !entry.metadata().is_ok_and(is_brand_new) {
            remove_unless_locked(&entry.path());
        }
    }
}

fn remove_unless_locked(path: &Path) {
    if let Some(_locked) = left_at(path) {
        drop(fs::remove_file(path));
    }
}

/// It is removed when it is dropped, unless it is kept.
pub struct Partial {
    pub file: Arc<File>,
    path: PathBuf,
    is_kept: Cell<bool>,
    /// False if its name is random, so that no rerun finds it.
    can_resume: bool,
    is_new: bool,
}

impl Partial {
    pub fn claim(place: &Place, replaces_one: bool) -> io::Result<Self> {
        place.make_folders(false)?;
        let usual = beside(&place.path, &[]);
        let of = |file, path: &Path, is_new| Self {
            file: Arc::new(file),
            path: path.to_owned(),
            is_kept: Cell::new(false),
            can_resume: path == usual.as_path(),
            is_new,
        };
        match create(&usual, replaces_one) {
            Ok(file) if locks(&file, &usual) => return Ok(of(file, &usual, true)),
            // Without locks, only a name of this run's own is safe.
            Ok(file) if matches!(file.try_lock(), Err(fs::TryLockError::Error(_))) => fs::remove_file(&usual)?,
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => match left_at(&usual) {
                Some((file, true)) => return Ok(of(file, &usual, false)),
                Some((_locked, false)) => fs::remove_file(&usual)?,
                None => {}
            },
        }
        let own = beside(&place.path, &fastrand::u128(..).to_le_bytes());
        let file = create(&own, replaces_one)?;
        // The lock keeps another run from taking it for a leftover.
        file.try_lock().ok();
        Ok(of(file, &own, true))
    }

    /// Whether it stays for a rerun if this run ends first.
    pub fn keep(&self, is_kept: bool) {
        self.is_kept.set(is_kept && self.can_resume);
    }

    pub fn journal(&self, stored: &Stored, step: u64) -> Journal {
        let size = stored.size.unwrap_or(0);
        let second = stored.modified.map(Timestamp::as_second);
        let object = format!("{:?} {second:?} {size} {step}", stored.etag);
        Journal { file: self.file.clone(), object, size, step, is_new: self.is_new }
    }

    /// Gives it the object's size and time, and the owner and permissions of the file that it replaces.
    pub fn finish(&self, size: u64, modified: Option<Timestamp>, replaced: Option<&Path>) -> io::Result<()> {
        if self.file.metadata()?.len() != size {
            self.file.set_len(size)?;
        }
        let since_1970 = modified.and_then(|time| Duration::try_from(time.as_duration()).ok());
        since_1970.map_or(Ok(()), |span| self.file.set_modified(SystemTime::UNIX_EPOCH + span))?;
        let Some(replaced) = replaced else { return Ok(()) };
        let Some(old) = fs::symlink_metadata(replaced).ok().filter(Metadata::is_file) else { return Ok(()) };
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away.
            drop(
                fchown(&*self.file, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| fchown(&*self.file, None, Some(old.gid()))),
            );
        }
        #[cfg(target_os = "linux")]
        copy_acl(replaced, &self.file)?;
        self.file.set_permissions(old.permissions())
    }

    pub fn rename_to(&self, path: &Path, may_replace: bool) -> io::Result<()> {
        let appeared =
            || io::Error::new(io::ErrorKind::AlreadyExists, "a file has appeared there, and --no-overwrite keeps it");
        if !may_replace {
            // Unlike a rename, a link never replaces. Some file systems have none.
            match fs::hard_link(&self.path, path) {
                Ok(()) => return fs::remove_file(&self.path).inspect(|()| self.is_kept.set(true)),
                Err(_) if fs::symlink_metadata(path).is_ok() => return Err(appeared()),
                Err(_) => {}
            }
        }
        fs::rename(&self.path, path).inspect(|()| self.is_kept.set(true))
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.is_kept.get() {
            drop(fs::remove_file(&self.path));
        }
    }
}

/// Which ranges have arrived. It is a hint: each is read and checked before it counts.
pub struct Journal {
    file: Arc<File>,
    object: String,
    size: u64,
    step: u64,
    is_new: bool,
}

impl Journal {
    fn offset_and_tag(&self, range: &Range<u64>) -> (u64, Vec<u8>) {
        let tag = digest::of(Algorithm::Crc64Nvme, format!("{} {}", self.object, range.start).as_bytes());
        (self.size.saturating_add(range.start / self.step * NOTE), tag)
    }

    pub fn note(&self, range: &Range<u64>, crc: u64) {
        let (offset, tag) = self.offset_and_tag(range);
        drop(write_at(&self.file, &[&tag[..], &crc.to_be_bytes()].concat(), offset));
    }

    /// The range's CRC, if an earlier run has left it whole.
    pub async fn kept(&self, range: &Range<u64>) -> Option<u64> {
        let piece = |offset, size| Piece::File { file: self.file.clone(), offset, size };
        let (offset, tag) = Some(self.offset_and_tag(range)).filter(|_| !self.is_new)?;
        let note = piece(offset, NOTE).read().ok()?;
        let noted = note.strip_prefix(&tag[..])?;
        let found = piece(range.start, range.end - range.start).digests(&[Algorithm::Crc64Nvme]).await.ok()?.concat();
        digest::crc_from(noted).filter(|_| noted == found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_rerun_takes_over_only_whole_ranges_of_the_same_object_and_two_runs_share_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let place = Place::under(folder.path(), "a/big").unwrap();
        let object = |etag: &str| Stored { size: Some(6), etag: Some(etag.into()), ..Stored::default() };
        let crc = |bytes| digest::crc_from(&digest::of(Algorithm::Crc64Nvme, bytes)).unwrap();
        let first = Partial::claim(&place, false).unwrap();
        assert_ne!(Partial::claim(&place, false).unwrap().path, first.path);
        write_at(&first.file, b"abcX", 0).unwrap();
        first.journal(&object("one"), 2).note(&(0..2), crc(b"ab"));
        first.journal(&object("one"), 2).note(&(2..4), crc(b"cd"));
        first.keep(true);
        drop(first);
        let rerun = Partial::claim(&place, false).unwrap();
        for (etag, range, kept) in
            [("one", 0..2, Some(crc(b"ab"))), ("one", 2..4, None), ("one", 4..6, None), ("two", 0..2, None)]
        {
            assert_eq!(rerun.journal(&object(etag), 2).kept(&range).await, kept);
        }
        drop(rerun);
        assert_eq!(fs::read_dir(folder.path().join("a")).unwrap().count(), 0);
    }
}

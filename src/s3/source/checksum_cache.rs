//! Remembers the checksums of files that the kernel vouches for, so that an unchanged file is not read twice.
//!
//! It never says that a file was uploaded: the object is compared on every run. Each tree has one table, which is a line
//! with a CRC and then JSON.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::digest::{self, Algorithm};
use super::fingerprint::Fingerprint;
use super::lease;
use super::pattern::absolute;
use crate::aws::private_file;
use crate::s3::cache::{Cache, digest_of};

/// Up to this size, a file is read as fast as its entry is kept.
const SMALL: u64 = 16 << 10;
/// Two writes within one tick of the clock leave the same times.
const YOUNGEST: Duration = Duration::from_secs(3);
const DAY_S: u64 = 24 * 3600;
const DAYS_UNUSED: u64 = 30;

static TODAY: LazyLock<u64> = LazyLock::new(|| day_of(SystemTime::now()));

/// A digest of a file's path and of all that a change would move.
pub type Id = u128;

/// What is known of a content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests {
    pub whole: Vec<(Algorithm, Vec<u8>)>,
    /// Digests of the digests of its parts, each with the sizes of those. The last size repeats.
    pub of_parts: Vec<(Algorithm, Vec<u64>, Vec<u8>)>,
}

#[derive(Debug, Default)]
struct Table {
    /// Each with the day on which it was last used.
    entries: HashMap<Id, (u64, Digests)>,
    has_changed: bool,
}

/// It is saved when it is dropped.
#[derive(Debug)]
pub struct ChecksumCache {
    path: PathBuf,
    table: OnceLock<Mutex<Table>>,
}

fn day_of(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs() / DAY_S)
}

fn seal(json: &[u8]) -> String {
    format!("settle checksums 1 {}\n", hex::encode(digest::of(Algorithm::Crc64Nvme, json)))
}

fn load(path: &Path) -> Option<HashMap<Id, (u64, Digests)>> {
    let bytes = fs::read(path).ok()?;
    let (first_line, json) = bytes.split_at_checked(seal(&[]).len())?;
    serde_json::from_slice(json).ok().filter(|_| first_line == seal(json).as_bytes())
}

fn is_old_enough(file: &Fingerprint, now: SystemTime) -> bool {
    [file.modified, file.touched].into_iter().all(|time| time.is_some_and(|time| time + YOUNGEST <= now))
}

impl ChecksumCache {
    /// For the files in or under `folder`.
    pub fn of(cache: &Cache, folder: &Path) -> Self {
        let name = digest_of(&[absolute(folder).as_os_str().as_encoded_bytes()]);
        Self { path: cache.folder.join("checksums").join(name), table: OnceLock::new() }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        let read = || Mutex::new(Table { entries: load(&self.path).unwrap_or_default(), has_changed: false });
        self.table.get_or_init(read).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is remembered of an open file that has not been read yet, with the id under which to remember more. Nothing
    /// if it could change unseen.
    pub fn recall(&self, path: &Path, file: &File, opened: &Fingerprint) -> Option<(Id, Digests)> {
        if opened.size <= SMALL {
            return None;
        }
        let nanoseconds =
            |time: Option<SystemTime>| Some(time?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_nanos());
        let (device, inode) = opened.inode?;
        let numbers = [
            nanoseconds(opened.modified)?,
            nanoseconds(opened.touched)?,
            opened.size.into(),
            device.into(),
            inode.into(),
        ];
        let digest = Sha256::new_with_prefix(numbers.map(u128::to_le_bytes).as_flattened());
        let digest = digest.chain_update(absolute(path).as_os_str().as_encoded_bytes()).finalize();
        let id = Id::from_le_bytes(*digest.first_chunk()?);
        let mut table = self.table();
        if let Some((day, known)) = table.entries.get_mut(&id) {
            let is_first_use_today = std::mem::replace(day, *TODAY) != *TODAY;
            let known = known.clone();
            table.has_changed |= is_first_use_today;
            return Some((id, known));
        }
        drop(table);
        (is_old_enough(opened, SystemTime::now()) && lease::vouches_for(file)).then(|| (id, Digests::default()))
    }

    /// The caller has seen that the file is still as it was when `recall` gave the id.
    pub fn remember(&self, id: Id, digests: &Digests) {
        let mut table = self.table();
        table.entries.insert(id, (*TODAY, digests.clone()));
        table.has_changed = true;
    }

    /// Of two runs, the later one's table stays. That costs the other's files one more reading.
    fn save(&self) -> io::Result<()> {
        let mut table = self.table();
        let is_in_use = |day: u64| day.saturating_add(DAYS_UNUSED) >= *TODAY;
        table.entries.retain(|_, (day, _)| is_in_use(*day));
        let json = serde_json::to_vec(&table.entries)?;
        let beside = self.path.with_extension(std::process::id().to_string());
        let mut file = private_file::open(&beside)?;
        let written = file.set_len(0).and_then(|()| file.write_all(&[seal(&json).as_bytes(), &json].concat()));
        written.and_then(|()| fs::rename(&beside, &self.path)).inspect_err(|_| drop(fs::remove_file(&beside)))?;
        for other in fs::read_dir(self.path.parent().unwrap_or(&self.path))?.flatten() {
            if !is_in_use(day_of(other.metadata()?.modified()?)) {
                fs::remove_file(other.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for ChecksumCache {
    fn drop(&mut self) {
        if self.table.get().is_some() && self.table().has_changed {
            // A table that cannot be saved costs only time.
            drop(self.save());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_outlasts_its_run_but_not_damage_or_disuse() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), endpoint: String::new() };
        let open = || ChecksumCache::of(&cache, Path::new("/data"));
        let digests = Digests { whole: vec![(Algorithm::Crc32, vec![1, 2, 3, 4])], ..Digests::default() };
        let first = open();
        first.remember(Id::MAX, &digests);
        first.table().entries.insert(2, (*TODAY - DAYS_UNUSED - 1, digests.clone()));
        drop(first);
        assert_eq!(open().table().entries, [(Id::MAX, (*TODAY, digests))].into());
        let path = open().path.clone();
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("[1,2", "[7,2")).unwrap();
        assert!(open().table().entries.is_empty());
    }

    #[test]
    fn a_file_is_not_remembered_while_either_time_is_young_or_still_to_come() {
        let now = SystemTime::now();
        let (old, young, future) = (now - YOUNGEST, now - YOUNGEST / 2, now + YOUNGEST * 9);
        for (modified, touched, is_old) in
            [(old, old, true), (old, young, false), (young, old, false), (future, old, false)]
        {
            let file = Fingerprint { size: 1, modified: Some(modified), touched: Some(touched), inode: None };
            assert_eq!(is_old_enough(&file, now), is_old);
        }
    }
}

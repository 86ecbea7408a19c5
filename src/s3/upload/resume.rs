//! The resume cache: which multipart upload is this file's. It is only a hint, as every kept part is hashed again.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const VERSION: u32 = 1;
const LARGEST_RECORD: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    /// Tells stores with like-named buckets apart; empty for AWS.
    endpoint: String,
    records: OnceCell<BTreeSet<OsString>>,
}

/// A stored format: later releases must go on reading it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub upload_id: String,
    pub size: u64,
    pub part_size: u64,
    /// Whether the upload was created for CRC64NVME, and whether the store took that up.
    pub crc: bool,
    pub crc_echoed: bool,
    /// A digest of the headers and tags that the upload was created with, and of the ETag that it is to replace.
    pub settings: String,
}

impl Record {
    pub fn new(size: u64, part_size: u64, settings: String) -> Self {
        Self { version: VERSION, upload_id: String::new(), size, part_size, crc: false, crc_echoed: false, settings }
    }

    fn parse(text: &[u8]) -> Option<Self> {
        serde_json::from_slice(text)
            .ok()
            .filter(|record: &Self| record.version == VERSION && !record.upload_id.is_empty())
    }
}

pub fn digest_of(fields: &[&[u8]]) -> String {
    hex::encode(Sha256::digest(fields.join(&0)))
}

impl Cache {
    pub fn of_user(endpoint: String) -> Option<Self> {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = variable("XDG_CACHE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(variable("HOME")?.join(".cache")));
        Some(Self { folder: base?.join("settle").join("uploads"), endpoint, records: OnceCell::new() })
    }

    fn file_name(&self, bucket: &str, key: &str, source: &Path) -> io::Result<OsString> {
        let source = fs::canonicalize(source)?;
        let source = source.as_os_str().as_encoded_bytes();
        Ok((digest_of(&[self.endpoint.as_bytes(), bucket.as_bytes(), key.as_bytes(), source]) + ".json").into())
    }

    /// Whether an earlier run left a record. The folder is read once, so that a tree of small files costs nothing.
    pub fn had_record(&self, bucket: &str, key: &str, source: &Path) -> bool {
        let list = || fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|file| file.file_name()).collect();
        let records = self.records.get_or_init(list);
        !records.is_empty() && self.file_name(bucket, key, source).is_ok_and(|name| records.contains(&name))
    }

    /// Nothing if another process holds the slot, as its upload is then not ours.
    pub fn claim(&self, bucket: &str, key: &str, source: &Path) -> io::Result<Option<CacheFile>> {
        let path = self.folder.join(self.file_name(bucket, key, source)?);
        fs::create_dir_all(&self.folder)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(CacheFile { file, path })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// The locked cache file of one source and key.
pub struct CacheFile {
    file: File,
    path: PathBuf,
}

impl CacheFile {
    /// A damaged record counts as absent.
    pub fn read(&mut self) -> Option<Record> {
        let mut text = Vec::new();
        (&self.file).take(LARGEST_RECORD).read_to_end(&mut text).ok()?;
        Record::parse(&text)
    }

    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        self.file.write_all(&serde_json::to_vec(record)?)
    }

    /// A record that stays behind does no harm: its upload will be found gone.
    pub fn remove(self) {
        drop(fs::remove_file(&self.path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str =
        r#"{"version":1,"upload_id":"u-1","size":60,"part_size":16,"crc":true,"crc_echoed":true,"settings":"ab"}"#;

    #[test]
    fn a_version_1_record_is_read_and_written_as_released() {
        let record =
            Record { upload_id: "u-1".into(), crc: true, crc_echoed: true, ..Record::new(60, 16, "ab".into()) };
        assert_eq!(Record::parse(VERSION_1.as_bytes()).as_ref(), Some(&record));
        assert_eq!(serde_json::to_string(&record).unwrap(), VERSION_1);
        assert_eq!(digest_of(&[b"a", b"b"]), "59b271ae1bbcb1d31d41929817f4b16fb439eb4f31520b5ad1d5ce98920a7138");
    }

    #[test]
    fn a_damaged_record_counts_as_absent() {
        for end in 0..VERSION_1.len() {
            assert_eq!(Record::parse(&VERSION_1.as_bytes()[..end]), None);
        }
        assert_eq!(Record::parse(VERSION_1.replace(":1,", ":2,").as_bytes()), None);
    }

    #[test]
    fn only_one_process_holds_a_slot() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().join("uploads"), endpoint: String::new(), records: OnceCell::new() };
        let claim = |key| cache.claim("bucket", key, folder.path()).unwrap();
        let held = claim("key");
        assert!(held.is_some() && claim("key").is_none() && claim("other").is_some());
    }
}

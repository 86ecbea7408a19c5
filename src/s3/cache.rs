//! settle's folder in the user's cache. All that it holds is a hint, and safe to delete.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::aws::private_file;

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    /// Tells stores with like-named buckets apart; empty for AWS.
    pub endpoint: String,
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
        Some(Self { folder: base?.join("settle"), endpoint })
    }

    /// The file in `subfolder` for whatever `fields` name in a bucket.
    pub fn path<'a>(&'a self, subfolder: &str, bucket: &'a str, fields: impl IntoIterator<Item = &'a [u8]>) -> PathBuf {
        let all: Vec<_> = [self.endpoint.as_bytes(), bucket.as_bytes()].into_iter().chain(fields).collect();
        self.folder.join(subfolder).join(digest_of(&all) + ".json")
    }
}

/// A file of the cache, locked by this process.
pub struct CacheFile {
    file: File,
    path: PathBuf,
}

impl CacheFile {
    /// Nothing if another process holds it, as the work that it records is then not ours.
    pub fn claim(path: PathBuf) -> io::Result<Option<Self>> {
        let file = private_file::open(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file, path })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn read(&mut self, most: u64) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        (&self.file).take(most).read_to_end(&mut text).map(|_| text)
    }

    pub fn write(&mut self, text: &[u8]) -> io::Result<()> {
        self.file.set_len(0)?;
        self.append(text)
    }

    pub fn append(&mut self, text: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(text)
    }

    pub fn remove(self) {
        drop(fs::remove_file(&self.path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_process_holds_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), endpoint: String::new() };
        let claim = |key: &str| CacheFile::claim(cache.path("uploads", "bucket", [key.as_bytes()])).unwrap();
        let held = claim("key");
        assert!(held.is_some() && claim("key").is_none() && claim("other").is_some());
        assert_eq!(digest_of(&[b"a", b"b"]), "59b271ae1bbcb1d31d41929817f4b16fb439eb4f31520b5ad1d5ce98920a7138");
    }
}

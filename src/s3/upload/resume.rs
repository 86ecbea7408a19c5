//! The resume cache: which multipart upload is this file's. It is only a hint, as every kept part is hashed again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::s3::cache::{Cache, CacheFile};

const VERSION: u32 = 1;
const LARGEST_RECORD: u64 = 64 << 10;
const FOLDER: &str = "uploads";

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

    /// A damaged record counts as absent.
    pub fn read(file: &mut CacheFile) -> Option<Self> {
        Self::parse(&file.read(LARGEST_RECORD).ok()?)
    }

    pub fn write(&self, file: &mut CacheFile) -> io::Result<()> {
        file.write(&serde_json::to_vec(self)?)
    }
}

/// Where the record of one source and key is kept.
pub fn path(cache: &Cache, bucket: &str, key: &str, source: &Path) -> io::Result<PathBuf> {
    let source = fs::canonicalize(source)?;
    Ok(cache.path(FOLDER, bucket, [key.as_bytes(), source.as_os_str().as_encoded_bytes()]))
}

pub fn all(cache: &Cache) -> BTreeSet<PathBuf> {
    fs::read_dir(cache.folder.join(FOLDER)).into_iter().flatten().flatten().map(|file| file.path()).collect()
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
    }

    #[test]
    fn a_damaged_record_counts_as_absent() {
        for end in 0..VERSION_1.len() {
            assert_eq!(Record::parse(&VERSION_1.as_bytes()[..end]), None);
        }
        assert_eq!(Record::parse(VERSION_1.replace(":1,", ":2,").as_bytes()), None);
    }
}

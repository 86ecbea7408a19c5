//! What a file's metadata says about whether it is still the same file, with the same content.

use std::fs::Metadata;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// The ctime, which no tool can set back. A new link or mode moves it too, so it is a reason to read again.
    pub touched: Option<SystemTime>,
    /// The device and the inode.
    pub inode: Option<(u64, u64)>,
}

impl Fingerprint {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let ctime = u64::try_from(metadata.ctime()).ok().zip(u32::try_from(metadata.ctime_nsec()).ok());
        let since_1970 = ctime.map(|(seconds, nanoseconds)| std::time::Duration::new(seconds, nanoseconds));
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            touched: since_1970.and_then(|span| SystemTime::UNIX_EPOCH.checked_add(span)),
            inode: Some((metadata.dev(), metadata.ino())),
        }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok(), touched: None, inode: None }
    }

    /// True if the size or the modification time shows for certain that the content has changed.
    pub fn has_changed_since(&self, earlier: &Self) -> bool {
        (self.size, self.modified) != (earlier.size, earlier.modified)
    }

    /// True for the same file, also after a rename.
    pub fn is_same_file(&self, earlier: &Self) -> bool {
        self.inode == earlier.inode && !self.has_changed_since(earlier)
    }
}

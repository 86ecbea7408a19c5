//! Files that only their owner may read, whatever the umask and whoever made them first.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

/// Opens or creates the file and its folders, for reading and writing. What it holds stays.
pub fn open(path: &Path) -> io::Result<File> {
    let mut folders = DirBuilder::new();
    let mut options = File::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    folders.recursive(true).create(path.parent().unwrap_or(path))?;
    let file = options.read(true).write(true).create(true).truncate(false).open(path)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(file)
}

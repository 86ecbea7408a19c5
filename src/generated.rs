//! Files that tests keep current, and that `make generate` rewrites.

use std::fs;
use std::path::Path;

/// Cargo runs tests in the package's folder, so `path` is relative. The folder of the build may be another checkout's.
pub fn assert_current(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let path = path.as_ref();
    let content = content.as_ref();
    if std::env::var_os("SETTLE_REGENERATE").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    assert!(fs::read(path).is_ok_and(|stored| stored == content), "{} is stale; run make generate", path.display());
}

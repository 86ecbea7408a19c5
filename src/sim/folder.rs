//! Real folders, and content whose damage shows.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bytes::Bytes;

/// By the path under the folder, with `/` between its names.
pub type Files = BTreeMap<String, Bytes>;

/// Two editions differ in every byte, and a range that lands in the wrong place shows.
pub fn content(edition: u8, size: u64) -> Bytes {
    let pattern = Vec::from_iter((0..251_u8).map(|byte| byte ^ edition));
    Bytes::from(pattern.repeat(size as usize / pattern.len() + 1)).slice(..size as usize)
}

/// Every file under `folder`, temporary ones too.
pub fn read(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(read(&entry.path()).into_iter().map(|(below, bytes)| (format!("{name}/{below}"), bytes)));
        } else {
            files.insert(name, Bytes::from(fs::read(entry.path()).unwrap()));
        }
    }
    files
}

pub fn write(folder: &Path, name: &str, bytes: &[u8]) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Flips one bit of a file, and keeps its size and its time, as a failing disk would.
pub fn damage(folder: &Path, name: &str) {
    let path = folder.join(name);
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    if let Some(byte) = bytes.get_mut(middle) {
        *byte ^= 1;
    }
    fs::write(&path, bytes).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
}

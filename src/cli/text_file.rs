//! Input files as people save them, read up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use indicatif::HumanBytes;

use super::file_url;
use crate::render::Patient;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let outcome = if is_stdin(path) {
        Patient(io::stdin()).take(most + 1).read_to_end(&mut bytes)
    } else {
        File::open(file_url::path(path)).and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
    };
    match outcome {
        Err(error) => Err(format!("{} cannot be read: {error}", name(path))),
        Ok(length) if length as u64 > most => {
            Err(format!("{} is larger than the limit of {}", name(path), limit(most)))
        }
        Ok(_) => Ok(bytes),
    }
}

fn limit(bytes: u64) -> String {
    HumanBytes(bytes).to_string().replace(".00", "")
}

/// UTF-8, unless a byte order mark says otherwise. What does not decode becomes U+FFFD.
pub fn read(path: &Path, most: u64) -> Result<String, String> {
    match UTF_8.decode(&read_bytes(path, most)?) {
        (_, encoding, true) if encoding != UTF_8 => Err(format!("{} is cut off, or mixes text encodings", name(path))),
        (text, ..) => Ok(text.into_owned()),
    }
}

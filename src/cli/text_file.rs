//! Input files as people save them, read up to a limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::HumanBytes;

use super::file_url;
use crate::render::RetryWouldBlock;

/// Such a path may lead to a log that others write too.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"].iter().any(|start| path.starts_with(start))
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut input = open(path, most)?.take(most + 1);
    input.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    if input.limit() == 0 { Err(too_large(path, most)) } else { Ok(bytes) }
}

/// Gives `parse` the text as `read` would, a piece at a time. Its error follows the file's name.
pub fn stream<T>(
    path: &Path,
    most: u64,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, String>,
) -> Result<T, String> {
    let mut input = open(path, most)?.take(most + 1);
    let text =
        DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).strip_bom(true).build(&mut input);
    let parsed = parse(&mut BufReader::new(text));
    if input.limit() == 0 { Err(too_large(path, most)) } else { parsed.map_err(|why| format!("{} {why}", name(path))) }
}

fn open(path: &Path, most: u64) -> Result<Box<dyn Read>, String> {
    if is_stdin(path) {
        return Ok(Box::new(RetryWouldBlock(io::stdin())));
    }
    let file = File::open(file_url::path(path)).map_err(|error| unreadable(path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > most) {
        return Err(too_large(path, most));
    }
    Ok(Box::new(file))
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("{} cannot be read: {error}", name(path))
}

fn too_large(path: &Path, most: u64) -> String {
    format!("{} is larger than the limit of {}", name(path), HumanBytes(most).to_string().replace(".00", ""))
}

/// UTF-8, unless a byte order mark says otherwise. What does not decode becomes U+FFFD.
pub fn read(path: &Path, most: u64) -> Result<String, String> {
    match UTF_8.decode(&read_bytes(path, most)?) {
        (_, encoding, true) if encoding != UTF_8 => Err(format!("{} is cut off, or mixes text encodings", name(path))),
        (text, ..) if text.contains('\0') => {
            Err(format!("{} is not text in UTF-8, or in UTF-16 with a byte order mark", name(path)))
        }
        // Files that were joined keep a mark each.
        (text, ..) => Ok(text.replace('\u{feff}', "")),
    }
}

/// An ending for a message about a text that `read` gave, if some of that did not decode.
pub fn undecoded(text: &str) -> Option<&'static str> {
    text.contains(char::REPLACEMENT_CHARACTER).then_some("; the file is not all UTF-8, so save it as that")
}

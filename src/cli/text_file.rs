//! Input files as people save them, read up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use indicatif::HumanBytes;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let outcome = if is_stdin(path) {
        io::stdin().take(most + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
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

pub fn read(path: &Path, most: u64) -> Result<String, String> {
    decode(read_bytes(path, most)?).map_err(|why| format!("{} {why}", name(path)))
}

/// UTF-8 or UTF-16, with or without a byte order mark, or else what Excel saves on Windows.
fn decode(bytes: Vec<u8>) -> Result<String, &'static str> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [0, 1..=255, ..] => (UTF_16BE, 0),
        [1..=255, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let text = if (encoding, mark) == (UTF_8, 0) {
        String::from_utf8(bytes).unwrap_or_else(|error| WINDOWS_1252.decode(error.as_bytes()).0.into_owned())
    } else {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        text.ok_or("is cut off, or mixes text encodings")?.into_owned()
    };
    if text.contains('\0') { Err("is not text, or mixes text encodings") } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let text = "j-1 Zoë\r\n";
        let utf16 =
            |to_bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.into(),
            marked.clone().into(),
            utf16(u16::to_le_bytes, &marked),
            utf16(u16::to_be_bytes, &marked),
            utf16(u16::to_le_bytes, text),
            b"j-1 Zo\xeb\r\n".to_vec(),
        ] {
            assert_eq!(decode(bytes).as_deref(), Ok(text));
        }
    }

    #[test]
    fn a_spreadsheet_or_half_a_character_is_refused() {
        assert!(decode(b"PK\x03\x04\x14\0\x06\0".to_vec()).is_err());
        assert!(decode(b"\xff\xfej\0-\0A".to_vec()).is_err());
    }
}

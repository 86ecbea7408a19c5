//! User data as people save it, made into the script that they meant.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::Encoding;

fn is_script(data: &[u8]) -> bool {
    [&b"#!"[..], b"#cloud", b"#include", b"<powershell>", b"<script>"].iter().any(|start| data.starts_with(start))
}

/// cloud-init would silently not run a script that has a byte order mark, is in base64 already, or whose `#!` line ends
/// in CRLF. Anything else is sent as it is.
pub fn as_meant(data: Vec<u8>) -> Vec<u8> {
    let decoded = match Encoding::for_bom(&data) {
        Some((encoding, _)) => Some(encoding.decode_with_bom_removal(&data).0.into_owned().into_bytes()),
        None => STANDARD.decode(Vec::from_iter(data.iter().copied().filter(|byte| !byte.is_ascii_whitespace()))).ok(),
    };
    let data = decoded.filter(|script| is_script(script)).unwrap_or(data);
    match std::str::from_utf8(&data) {
        Ok(text) if text.starts_with("#!") && text.split('\n').next().is_some_and(|line| line.ends_with('\r')) => {
            text.replace("\r\n", "\n").into_bytes()
        }
        _ => data,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_sent_so_that_it_runs_and_other_data_as_it_is() {
        let utf16: Vec<u8> = "\u{feff}#!/bin/sh\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [&b"IyEvYmluL3NoCg==\n"[..], b"\xef\xbb\xbf#!/bin/sh\n", b"#!/bin/sh\r\n", &utf16] {
            assert_eq!(as_meant(saved.into()), b"#!/bin/sh\n");
        }
        for data in [&b""[..], b"abcd", b"\x1f\x8b\r\n", b"#!/bin/sh\nprintf 'a\r\n'", b"\xff\xfe\x00\xd8"] {
            assert_eq!(as_meant(data.into()), data);
        }
    }
}

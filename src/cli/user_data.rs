//! User data as people save it, made into the script that they meant.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::UTF_8;

const GZIP: &[u8] = b"\x1f\x8b";
const STARTS: [&[u8]; 8] =
    [b"#!", b"#cloud", b"#include", b"<powershell>", b"<script>", b"Content-Type:", b"MIME-Version:", GZIP];

/// Text in UTF-8 with no byte order mark, and other data as it is.
fn unmarked(data: &[u8]) -> Vec<u8> {
    match UTF_8.decode(data) {
        (text, _, false) => text.into_owned().into_bytes(),
        _ => data.strip_prefix(b"\xef\xbb\xbf").unwrap_or(data).to_vec(),
    }
}

/// cloud-init would silently not run a script that has a byte order mark, is in base64 already, or whose `#!` line ends
/// in CRLF. Anything else is sent as it is.
pub fn as_meant(data: Vec<u8>) -> Vec<u8> {
    let data = unmarked(&data);
    let decoded = STANDARD.decode(Vec::from_iter(data.iter().copied().filter(|byte| !byte.is_ascii_whitespace())));
    let decoded = decoded.ok().map(|script| unmarked(&script));
    let data = decoded.filter(|script| STARTS.iter().any(|start| script.starts_with(start))).unwrap_or(data);
    let first_line = data.split(|&byte| byte == b'\n').next().unwrap_or_default();
    // A script in a legacy encoding has no control bytes, while the archive that follows an installer's script has.
    let is_text = data.iter().all(|byte| !byte.is_ascii_control() || b"\t\n\x0c\r\x1b".contains(byte));
    if is_text && first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
        return (0..data.len()).filter(|&at| !data[at..].starts_with(b"\r\n")).map(|at| data[at]).collect();
    }
    data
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
        for data in [
            &b""[..],
            b"abcd",
            b"\x1f\x8b\r\n",
            b"#!/bin/sh\nprintf 'a\r\n'",
            b"#!/bin/sh\r\n\x1f\x8b\r\n",
            b"\xff\xfe\x00\xd8",
        ] {
            assert_eq!(as_meant(data.into()), data);
        }
    }
}

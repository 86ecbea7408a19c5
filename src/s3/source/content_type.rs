//! The content type that a name suggests.

use std::path::Path;

/// Where `mime_guess` has no type, or one that has been superseded.
const CURRENT: &[(&str, &str)] = &[
    ("cjs", "text/javascript"),
    ("deb", "application/vnd.debian.binary-package"),
    ("jsonl", "application/jsonl"),
    ("m2ts", "video/mp2t"),
    ("m3u8", "application/vnd.apple.mpegurl"),
    ("m4a", "audio/mp4"),
    ("m4s", "video/iso.segment"),
    ("map", "application/json"),
    ("mjs", "text/javascript"),
    ("ndjson", "application/x-ndjson"),
    ("otf", "font/otf"),
    ("rar", "application/vnd.rar"),
    ("rpm", "application/x-rpm"),
    ("sql", "application/sql"),
    ("tgz", "application/gzip"),
    ("toml", "application/toml"),
    ("ts", "video/mp2t"),
    ("woff", "font/woff"),
    ("yaml", "application/yaml"),
    ("yml", "application/yaml"),
    ("zst", "application/zstd"),
];

/// With an encoding, the type is that of what is packed inside.
fn extension(name: &Path, is_encoded: bool) -> Option<&str> {
    let end = name.extension()?.to_str()?;
    if is_encoded && ["gz", "br", "zst"].contains(&end) {
        return Path::new(name.file_stem()?).extension()?.to_str();
    }
    Some(end)
}

pub fn guess(name: &Path, is_encoded: bool) -> Option<&'static str> {
    let end = extension(name, is_encoded)?;
    let current = CURRENT.iter().find(|(known, _)| known.eq_ignore_ascii_case(end));
    current.map(|(_, kind)| *kind).or_else(|| mime_guess::from_ext(end).first_raw())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_get_todays_types() {
        for (name, is_encoded, kind) in [
            ("a/b.RPM", false, Some("application/x-rpm")),
            ("index.html", false, Some("text/html")),
            ("app.mjs.gz", true, Some("text/javascript")),
            ("app.mjs.gz", false, Some("application/gzip")),
            ("data.gz", true, None),
            ("README", false, None),
        ] {
            assert_eq!(guess(Path::new(name), is_encoded), kind, "{name}");
        }
    }
}

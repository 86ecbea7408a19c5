//! A flag's value that `file://` puts in a file.

use std::path::Path;

use super::file_url::after_scheme;
use super::text_file;

const MOST_BYTES: u64 = 64 << 10;

/// What the file holds if `given` is such a URL, and else `given` itself.
pub fn text(given: &str) -> Result<String, String> {
    if after_scheme(given).is_none() {
        return Ok(given.into());
    }
    let text = text_file::read(Path::new(given), MOST_BYTES)?;
    match text_file::undecoded(&text) {
        Some(advice) => Err(format!("{given} cannot be read{advice}")),
        None => Ok(text.trim().into()),
    }
}

/// Makes a parser take its value from a file too.
pub fn or_file<T>(parse: fn(&str) -> Result<T, String>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |given| parse(&text(given)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("value").display().to_string();
        std::fs::write(&file, "\u{feff}no-cache\r\n").unwrap();
        assert_eq!(text(&format!("file://{file}")).unwrap(), "no-cache");
        assert_eq!(text(&file).unwrap(), file);
        assert!(text(&format!("fileb://{file}.absent")).unwrap_err().contains("cannot be read"));
    }
}

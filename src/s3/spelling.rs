//! Keys that a store other than AWS may take for one.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

/// One spelling for all keys that differ only in letter case, Unicode form or the kind of slash.
pub fn folded(key: &str) -> String {
    let key = key.replace('\\', "/");
    if key.is_ascii() {
        return key.to_ascii_lowercase();
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(&key).to_lowercase()
}

/// With its accents composed, as they are typed, and apart, as macOS may store them.
pub fn unicode_forms(text: &str) -> [String; 2] {
    [
        ComposingNormalizerBorrowed::new_nfc().normalize(text).into_owned(),
        DecomposingNormalizerBorrowed::new_nfd().normalize(text).into_owned(),
    ]
}

/// The folders above a key, each without its last slash.
pub fn ancestors(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('/').map(|(at, _)| &key[..at])
}

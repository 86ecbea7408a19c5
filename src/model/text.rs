//! Text formats that messages and renderers share.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Duration;

use super::TargetReport;

/// Makes text from a user or a server safe for a terminal: no control characters, no change of direction.
pub fn escaped(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(unsafe_char) {
        return text.into();
    }
    text.chars().map(|c| if unsafe_char(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A duration as people say it: `0.4s`, `12s`, `2m05s`, `1h30m`.
pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 if duration.subsec_millis() > 0 => format!("{:.1}s", duration.as_secs_f64()),
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 if seconds % 60 == 0 => format!("{}m", seconds / 60),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub fn place<'a>(account: Option<&str>, targets: impl IntoIterator<Item = &'a TargetReport>) -> String {
    let regions: BTreeSet<_> = targets.into_iter().map(|target| target.region.to_string()).collect();
    account.map(|id| format!("account {id}")).into_iter().chain(regions).collect::<Vec<_>>().join(", ")
}

/// An age in its largest unit: `9d`, `5h`, `3m`.
pub fn age(age: Duration) -> String {
    match age.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..7200 => format!("{}m", seconds / 60),
        seconds @ 7200..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_cannot_reach_the_terminal() {
        assert_eq!(escaped("a\x1b[2J\nb\u{202e}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }
}

//! Small pieces of text that every renderer uses.

use std::borrow::Cow;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use console::measure_text_width;

use crate::report::Status;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Confirmed => AnsiColor::Green.on_default(),
        Status::Planned => AnsiColor::Cyan.on_default(),
        Status::Kept => DIM,
        Status::Failed => RED,
        Status::Unconfirmed => YELLOW,
    }
}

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

/// Keeps the end of a long id, which is where ARNs differ.
pub fn shortened(id: &str, most: usize) -> String {
    match id.chars().count().checked_sub(most) {
        None | Some(0) => id.into(),
        Some(excess) => std::iter::once('…').chain(id.chars().skip(excess + 1)).collect(),
    }
}

/// Breaks a line between words to fit `width`, starting each further line with `indent`.
pub fn wrapped(line: &str, indent: &str, width: Option<usize>) -> String {
    let Some(width) = width else { return line.into() };
    let (mut out, mut column) = (String::new(), 0);
    for (index, word) in line.split(' ').enumerate() {
        let length = measure_text_width(word);
        if index > 0 && column + 1 + length > width && column > measure_text_width(indent) {
            out = format!("{}\n{indent}", out.trim_end());
            column = measure_text_width(indent);
        } else if index > 0 {
            out.push(' ');
            column += 1;
        }
        out += word;
        column += length;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_cannot_reach_the_terminal() {
        assert_eq!(escaped("a\x1b[2J\nb\u{202e}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }

    #[test]
    fn lines_break_between_words() {
        assert_eq!(wrapped("one two three four", "  ", Some(9)), "one two\n  three\n  four");
        assert_eq!(wrapped("one two three four", "  ", None), "one two three four");
    }
}

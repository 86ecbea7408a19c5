//! Small pieces of text that every renderer uses.

use anstyle::{AnsiColor, Style};
use console::measure_text_width;

use crate::model::Status;
use crate::model::text::escaped;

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
    let mut out = String::new();
    let mut column = 0;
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

/// As `wrapped`, but a command that ends the hint starts its own line and continues with `\`, so that it can be pasted.
pub fn wrapped_hint(hint: &str, indent: &str, width: Option<usize>) -> String {
    let plain = wrapped(hint, indent, width);
    let start = [" aws ", " settle ", " terraform "].into_iter().filter_map(|program| hint.find(program)).min();
    let Some(start) = start.filter(|_| plain.contains('\n') && !hint.ends_with('.')) else { return plain };
    let prose = &hint[..start];
    let command = format!("{indent}{}", &hint[start + 1..]);
    let command = wrapped(&command, indent, width.map(|width| width - 2)).replace('\n', " \\\n");
    if prose.trim().is_empty() { command } else { format!("{}\n{command}", wrapped(prose, indent, width)) }
}

/// A list of ids, each cut to fit an indented line.
pub fn ids<'a>(ids: impl Iterator<Item = &'a str>, width: Option<usize>) -> String {
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(8));
    ids.map(|id| shortened(&escaped(id), room)).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words() {
        assert_eq!(wrapped("one two three four", "  ", Some(9)), "one two\n  three\n  four");
        assert_eq!(wrapped("one two three four", "  ", None), "one two three four");
    }

    #[test]
    fn a_command_in_a_hint_can_be_pasted() {
        assert_eq!(wrapped_hint("Run: aws s3 ls --region x", "  ", Some(16)), "Run:\n  aws s3 ls \\\n  --region x");
        assert_eq!(wrapped_hint("Run: aws s3 ls", "  ", Some(16)), "Run: aws s3 ls");
        assert_eq!(wrapped_hint("Run aws s3 ls, then wait.", "  ", Some(16)), "Run aws s3 ls,\n  then wait.");
    }
}

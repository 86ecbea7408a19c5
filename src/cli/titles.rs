//! Tells the titles and headings of a list that mean "keep these".

use crate::commands::IdFormat;

/// Words that make a line above the ids an error message or a list of exceptions, and not a title.
const NO_TITLE: &str = "error errors exception exceptions traceback fatal keep keeping kept except exclude excluded \
                        excluding exclusions skip spare retain preserve protect protected leave stay allowlist \
                        whitelist not don't dont never";
const FILLERS: &str = "do to these the please terminate delete touch running";

/// A line's number and its text.
pub type Line<'a> = (usize, &'a str);

/// Follows the Markdown headings of a list, from `##` down. One `#` is a plain comment.
pub struct Sections<'a> {
    format: &'a IdFormat,
    /// With its level.
    exceptions: Option<(Line<'a>, usize)>,
}

impl<'a> Sections<'a> {
    pub fn new(format: &'a IdFormat) -> Self {
        Self { format, exceptions: None }
    }

    pub fn read(&mut self, line: Line<'a>) {
        let level = line.1.len() - line.1.trim_start_matches('#').len();
        if level >= 2 && line.1.contains(char::is_alphabetic) && self.exceptions.is_none_or(|(_, open)| level <= open) {
            self.exceptions = is_heading_of_exceptions(line.1, self.format).then_some((line, level));
        }
    }

    /// The heading, if the line that was read last is in a section of things to keep.
    pub fn exceptions(&self) -> Option<Line<'a>> {
        self.exceptions.map(|(line, _)| line)
    }
}

pub fn quoted(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(80).collect::<String>())
}

pub fn no_title((number, line): Line, format: &IdFormat) -> String {
    format!(
        "line {number}: {} does not read like a title of {}s to end; put one # before it if it is",
        quoted(line),
        format.noun
    )
}

fn lower_case_words(line: &str) -> Vec<String> {
    // A curly apostrophe may not have decoded.
    let line = line.to_lowercase().replace('’', "'").replace(|c: char| !c.is_alphabetic() && c != '\'', " ");
    let line = line.split_whitespace().map(|word| format!("{word} ")).collect::<String>().replace("don t ", "don't ");
    let words = line.split(|c: char| !c.is_alphabetic() && c != '\'').map(|word| word.trim_matches('\''));
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn is_no_title(line: &str) -> bool {
    lower_case_words(line).iter().any(|word| is_among(NO_TITLE, word))
}

/// Such as Markdown's `## Keep`. A comment that says more than that is only a comment.
pub fn is_heading_of_exceptions(line: &str, format: &IdFormat) -> bool {
    let says_no_more =
        |word: &String| [NO_TITLE, FILLERS, format.heading_words].iter().any(|list| is_among(list, word));
    is_no_title(line) && lower_case_words(line).iter().all(says_no_more)
}

//! Lists of ids as people make them. Where a list could mean "keep this one", it is refused.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::titles::{Line, Sections, is_heading_of_exceptions, is_no_title, no_title, quoted};
use super::{json_list, text_file};
use crate::commands::{IdFormat, TargetRef, Token};

const MOST_BYTES: u64 = 16 << 20;
const MOST_IDS: usize = 100_000;
const TABLE_DELIMITERS: [u8; 4] = *b"\t;,|";

#[derive(Args)]
pub struct ListFlags {
    /// Read ids from a list, a JSON array or a table; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub from_file: Vec<PathBuf>,
    /// The table's column that holds the ids
    #[arg(long, value_name = "NAME", requires = "from_file")]
    column: Option<String>,
}

/// The targets of a command line: those `given` as arguments, then those in `lists`, each once.
pub fn gather(mut given: Vec<TargetRef>, lists: &ListFlags, format: &IdFormat) -> Result<Vec<TargetRef>, String> {
    for path in &lists.from_file {
        let text = text_file::read(path, MOST_BYTES)?;
        let explain = |why: String| {
            format!("{}: {why}{}", text_file::name(path), text_file::undecoded(&text).unwrap_or_default())
        };
        given.extend(parse(&text, lists.column.as_deref(), format).map_err(explain)?);
    }
    without_repeats(given)
}

fn parse(text: &str, column: Option<&str>, format: &IdFormat) -> Result<Vec<TargetRef>, String> {
    let unix = console::strip_ansi_codes(text).replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n");
    if let Some(listed) = json_list::parse(&unix, column, format) {
        let listed = listed?;
        return if listed.len() > MOST_IDS { Err("a list may hold 100,000 ids at most".into()) } else { Ok(listed) };
    }
    let mut targets = Vec::new();
    match column {
        Some(column) => table(&unix, column, format, &mut targets)?,
        None => plain(&unix, format, &mut targets)?,
    }
    Ok(targets)
}

/// Keeps the first of each id, and the ARN if any mention has one.
fn without_repeats(targets: Vec<TargetRef>) -> Result<Vec<TargetRef>, String> {
    let mut positions = HashMap::new();
    let mut unique = Vec::<TargetRef>::new();
    for target in targets {
        let position = *positions.entry(target.id.clone()).or_insert(unique.len());
        match (unique.get_mut(position), &target.arn) {
            (None, _) => unique.push(target),
            (Some(TargetRef { arn: Some(first), .. }), Some(second)) if first != second => {
                return Err(format!("{} is named by two different ARNs", target.id));
            }
            (Some(first), _) => first.arn = first.arn.take().or(target.arn),
        }
    }
    Ok(unique)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;|[]\"'`“”‘’\u{1a}\u{200b}".contains(c)
}

/// The part of a line before its comment. A `#` inside a word starts none.
fn uncommented(line: &str) -> &str {
    let start = line.match_indices('#').find(|&(at, _)| at == 0 || line[..at].ends_with(is_separator));
    start.map_or(line, |(at, _)| &line[..at])
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_rule = |word: &str| word.chars().all(|c| "-+=*•".contains(c));
    // Markdown aligns a column with colons at the ends of its rule.
    line.split(is_separator)
        .filter(move |&word| !is_rule(if word.contains('-') { word.trim_matches(':') } else { word }))
}

/// Such an id, on the first line, would pass for a title.
fn has_undecoded_dash(word: &str) -> bool {
    word.trim_start_matches('\u{fffd}').to_lowercase().starts_with("j\u{fffd}")
}

fn add(targets: &mut Vec<TargetRef>, target: TargetRef, number: usize) -> Result<(), String> {
    targets.push(target);
    if targets.len() > MOST_IDS { Err(format!("line {number}: a list may hold 100,000 ids at most")) } else { Ok(()) }
}

fn plain(text: &str, format: &IdFormat, targets: &mut Vec<TargetRef>) -> Result<(), String> {
    let (mut title, mut doubt): (Option<Line>, Option<Line>) = (None, None);
    let mut open_brackets = 0isize;
    let mut sections = Sections::new(format);
    for (number, whole) in (1..).zip(text.lines()) {
        let line = uncommented(whole);
        let before = targets.len();
        let mut other = None;
        sections.read((number, whole));
        open_brackets += line.matches('[').count() as isize - line.matches(']').count() as isize;
        for word in words(line) {
            match (format.read)(word) {
                Token::Id(target) => add(targets, target, number)?,
                Token::Mistake(why) => return Err(format!("line {number}: {why}")),
                Token::Other if has_undecoded_dash(word) => {
                    return Err(format!("line {number}: {} has no hyphen after the j", quoted(word)));
                }
                Token::Other => other = other.or(Some(word)),
            }
        }
        match other {
            Some(word) if targets.len() > before => {
                return Err(format!(
                    "line {number} holds {} beside an id; if this is a table, name the ids' column with --column, \
                     and if that is a remark, put a # before it",
                    quoted(word)
                ));
            }
            Some(_) if before > 0 => {
                return Err(format!(
                    "line {number}: {} is not {} id; a comment starts with #",
                    quoted(line),
                    format.a_noun()
                ));
            }
            Some(_) => {
                title = Some((number, line));
                doubt = doubt.or(title.filter(|_| is_no_title(line)));
            }
            None if targets.len() > before => {
                if ["-- ", "; "].iter().any(|sign| line.trim_start().starts_with(*sign)) {
                    return Err(format!("line {number}: {} may be a comment; a comment starts with #", quoted(line)));
                }
                doubt = doubt.or(sections.exceptions());
                let is_wide = targets.len() > before + 1 || line.starts_with(TABLE_DELIMITERS.map(char::from));
                check_header(title.filter(|_| before == 0 || is_wide), line)?;
            }
            None => {}
        }
    }
    match (title, doubt) {
        (Some((number, line)), _) if targets.is_empty() => {
            Err(format!("there is no {} id in it; line {number} reads {}", format.noun, quoted(line)))
        }
        (_, Some(doubt)) => Err(no_title(doubt, format)),
        _ if open_brackets != 0 => Err("its brackets do not match, so it may be cut off".into()),
        _ => Ok(()),
    }
}

/// Refuses a table whose cells are all ids or empty, since its second column may name their replacements.
fn check_header(header: Option<Line>, row: &str) -> Result<(), String> {
    let Some((number, header)) = header else { return Ok(()) };
    let is_split =
        |line: &str, delimiter: &str| line.split(delimiter).filter(|cell| words(cell).next().is_some()).count() > 1;
    let has_columns = |delimiter: char| row.contains(delimiter) && is_split(header, &delimiter.to_string());
    let is_spaced = |line| is_split(line, "  ");
    if TABLE_DELIMITERS.map(char::from).into_iter().any(has_columns) || (is_spaced(row) && is_spaced(header)) {
        return Err(format!("line {number} heads a table of several columns; name the ids' column with --column"));
    }
    Ok(())
}

fn has_swallowed_row(cell: &str, delimiter: u8, format: &IdFormat) -> bool {
    let has_id = |line: &str| words(line).any(|word| matches!((format.read)(word), Token::Id(_)));
    cell.lines().skip(1).any(|line| line.contains(char::from(delimiter)) && has_id(line))
}

fn table(text: &str, column: &str, format: &IdFormat, targets: &mut Vec<TargetRef>) -> Result<(), String> {
    let is_wanted = |cell: &str| cell.trim().trim_matches('"').to_lowercase() == column.trim().to_lowercase();
    let mut offset = 0;
    let header = text.split_inclusive('\n').enumerate().find_map(|(index, line)| {
        offset += line.len();
        let cells = |delimiter: u8| line.split(char::from(delimiter));
        let fitting = TABLE_DELIMITERS.into_iter().filter(|&delimiter| cells(delimiter).any(is_wanted));
        Some((index, offset - line.len(), fitting.max_by_key(|&delimiter| cells(delimiter).count())?))
    });
    let Some((lines_above, start, delimiter)) = header else {
        let is_empty = text.lines().all(|line| words(uncommented(line)).next().is_none());
        let missing =
            format!("no header has a column {column:?}; split columns by , ; | or tabs, and put nothing before JSON");
        return if is_empty { Ok(()) } else { Err(missing) };
    };
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader.delimiter(delimiter).flexible(true).from_reader(&text.as_bytes()[start..]);
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    let positions: Vec<_> = header.iter().enumerate().filter(|(_, cell)| is_wanted(cell)).map(|(at, _)| at).collect();
    let [position] = positions[..] else {
        return Err(format!("line {}: there must be exactly one column {column:?}", lines_above + 1));
    };
    let mut sections = Sections::new(format);
    let mut lines = (1..).zip(text.lines()).peekable();
    let mut above = (1..).zip(text[..start].lines().map(uncommented));
    let mut doubt = above.find(|(_, line)| is_no_title(line)).map(|line| no_title(line, format));
    for row in reader.records() {
        let row = row.map_err(|error| error.to_string())?;
        let number = lines_above + row.position().map_or(0, |position| position.line() as usize);
        let comment = row.get(0).and_then(|cell| cell.trim().strip_prefix('#'));
        if position > 0 && comment.is_some_and(|number| number.parse::<u64>().is_ok()) {
            return Err(format!("line {number} may be a comment or a numbered row; drop the # or the row"));
        }
        if row.iter().any(|cell| has_swallowed_row(cell, delimiter, format)) {
            return Err(format!("line {number} opens a quote that takes in the rows after it"));
        }
        std::iter::from_fn(|| lines.next_if(|(at, _)| *at <= number)).for_each(|line| sections.read(line));
        if comment.is_some() || row == header {
            continue;
        }
        if row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!("line {number} has more cells than the header, so its columns are in doubt"));
        }
        if row.get(position).is_none() && row.iter().flat_map(words).next().is_some() {
            return Err(format!("line {number} has too few cells to reach the column {column:?}"));
        }
        // A row of one cell, outside the ids' column, heads a section.
        let filled: Vec<_> = row.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).collect();
        if let [(at, heading)] = filled[..]
            && at != position
            && is_heading_of_exceptions(heading, format)
        {
            doubt = Some(no_title((number, heading), format));
        }
        for word in words(uncommented(row.get(position).unwrap_or_default())) {
            match (format.read)(word) {
                Token::Id(target) => doubt
                    .take()
                    .or(sections.exceptions().map(|line| no_title(line, format)))
                    .map_or_else(|| add(targets, target, number), Err)?,
                Token::Mistake(why) => return Err(format!("line {number}: {why}")),
                Token::Other => return Err(format!("line {number}: {} is not {} id", quoted(word), format.a_noun())),
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::commands::{emr, emr_serverless};
    use crate::seeded::cases;

    fn ids(text: &str, column: Option<&str>) -> Result<Vec<String>, String> {
        Ok(without_repeats(parse(text, column, &emr::IDS)?)?.into_iter().map(|target| target.id).collect())
    }

    #[test]
    fn lists_as_people_make_them_give_the_same_ids() {
        for text in [
            "j-A1\nj-B2",
            "Idle on Mon Jan  5, by age\nj-A1\tj-B2\nj-A1,",
            "## Keep\n## End\nj-A1 j-B2",
            "## Do not edit\n# keep\nj-A1\nj-B2\n## Keep\n# j-C3",
            "j-a1\tj-b2\r\n\r\nJ-A1\r",
            "[\n \"j-A1\",\n \"j-B2\"\n]",
            "Clusters to end, by Friday\n\nId\n--\n- j-A1 # nightly\n#j-C3\n* “j-B2”",
            "----------\n|ListClusters|\n+--------+\n|  j-A1  |\n|  j-B2  |\n+--------+",
        ] {
            assert_eq!(ids(text, None).unwrap(), ["j-A1", "j-B2"], "{text}");
        }
        for text in ["", " \n# nothing\n", "[]"] {
            assert_eq!(ids(text, None), Ok(vec![]));
        }
    }

    #[test]
    fn doubtful_lists_are_refused_with_the_cause() {
        for (text, cause) in [
            ("An error occurred (ExpiredToken)", "no cluster id"),
            ("j-A1\nj\u{2013}B2", "line 2"),
            ("j-A1,keep", "--column"),
            ("Old,New\nj-A1,j-B2", "--column"),
            ("Old,New\nj-A1\nj-C3,j-B2", "--column"),
            ("Old   New\nj-A1  j-B2", "--column"),
            ("## Terminate\n- j-A1\n## Keep\n- j-B2", "line 3"),
            ("####\n## KEEP ##\n####\n### prod\nj-B2", "line 2"),
            ("j-A1\nThese stay:\nj-B2", "line 2"),
            ("Do not terminate\nj-A1", "title"),
            ("Don’t terminate\nj-A1", "title"),
            ("‘Exclude’:\nj-A1", "title"),
            ("[\"j-A1\", \"j-B", "cut off"),
            ("{\"Id\": \"j-A1\"}", "--column"),
        ] {
            assert!(ids(text, None).unwrap_err().contains(cause), "{text}");
        }
        assert!(ids(&"j-A1 ".repeat(MOST_IDS + 1), None).unwrap_err().contains("100,000"));
    }

    #[test]
    fn what_did_not_decode_may_be_in_a_title_a_comment_or_another_column() {
        let read = |bytes: &[u8], column| ids(&String::from_utf8_lossy(bytes), column);
        assert_eq!(read(b"Zo\xeb\x92s clusters\r\nj-A1 # caf\xe9\r\n", None).unwrap(), ["j-A1"]);
        assert_eq!(read(b"Name;Id\nZo\xeb;j-A1", Some("Id")).unwrap(), ["j-A1"]);
        assert!(read(b"Name;Identit\xe4t\nZo\xeb;j-A1", Some("Identität")).unwrap_err().contains("no header"));
        let refused: [&[u8]; 5] =
            [b"Don\x92t terminate\nj-A1", b"j\x96A1\nj-B2", b"j-A1\xc9", b"j-A1 \xb1\xa3\xc1\xf4", b"\xff\xd8\xff"];
        for bytes in refused {
            assert!(read(bytes, None).is_err(), "{bytes:?}");
        }
    }

    #[test]
    fn lists_of_applications_follow_the_same_rules() {
        let read = |text: &str, column| {
            let text = text.replace("ONE", "00F1CBSC6ANUIJ25").replace("TWO", "00f5k2m9q7r1t309");
            parse(&text, column, &emr_serverless::IDS).map(|all| Vec::from_iter(all.into_iter().map(|one| one.id)))
        };
        for (text, column) in [
            ("Applications to stop\nONE, TWO # 00f0000000000000", None),
            ("Name,Id\netl,ONE\nml,TWO", Some("Id")),
            (r#"{"applications": [{"id": "ONE"}, {"id": "TWO"}], "nextToken": "t"}"#, Some("id")),
        ] {
            assert_eq!(read(text, column).unwrap(), ["00f1cbsc6anuij25", "00f5k2m9q7r1t309"], "{text}");
        }
        for (text, cause) in [
            ("Unable to locate credentials", "no application id"),
            ("ONE\n## Do not stop these applications\nTWO", "line 2"),
            ("00f1cbsc6anuij2\nTWO", "line 1"),
            ("ONE\nj-2AXXXXXXGAPLF", "settle emr terminate"),
            (r#"{"applications": [{"id": "ONE"}]}"#, "--column \"id\""),
        ] {
            assert!(read(text, None).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_table_gives_only_the_named_column() {
        let table = "Title\nName;Cluster ID;Next\n\"a;\nb\";j-A1;j-C3\n#x;j-D4\nml;\"j-b2\";;\nnew;;j-E5\n";
        assert_eq!(ids(table, Some("cluster id")).unwrap(), ["j-A1", "j-B2"]);
        assert!(ids("Clusters to keep\nName,Id\netl,j-A1", Some("Id")).unwrap_err().contains("line 1"));
        assert!(ids("Name,Id\netl,j-A1\nDO NOT TERMINATE,\nml,j-B2", Some("Id")).unwrap_err().contains("line 3"));
        assert!(ids("Name|Id\netl|j-A1\n## Keep\nName|Id\nml|j-B2", Some("Id")).unwrap_err().contains("line 3"));
        assert!(ids(table, Some("Id")).unwrap_err().contains("no header"));
        assert!(ids("Name,Id,Next\netl,daily,j-A1,j-B2", Some("Next")).unwrap_err().contains("line 2"));
        assert!(ids("Ticket,Id\n#101,j-A1\n102,j-B2", Some("Id")).unwrap_err().contains("numbered row"));
        assert!(ids("Id\tName\nj-A1\t\"etl\nj-B2\tml\n", Some("Id")).unwrap_err().contains("opens a quote"));
    }

    proptest! {
        #![proptest_config(cases(400))]

        #[test]
        fn only_ids_outside_comments_become_targets(
            entries in prop::collection::vec(("j-[A-Z0-9]{4}", "[,; \t]{1,2}|\r?\n|\n", any::<bool>()), 0..8),
        ) {
            let write = |(id, gap, commented): &(String, String, bool)| {
                if *commented { format!("# {id}\n") } else { format!("{id}{gap}") }
            };
            let listed: Vec<_> = parse(&entries.iter().map(write).collect::<String>(), None, &emr::IDS).unwrap();
            let wanted = entries.iter().filter(|entry| !entry.2).map(|entry| &entry.0);
            prop_assert!(listed.iter().map(|target| &target.id).eq(wanted));
        }

        #[test]
        fn no_text_yields_an_id_that_it_does_not_hold(
            text in "(j-[a-c]{1,2}|Id|[,;|\t\n\r\"#é -]|(?s).){0,16}",
            column in prop::option::of(Just("Id")),
        ) {
            for id in ids(&text, column).unwrap_or_default() {
                let bare = console::strip_ansi_codes(&text).replace('"', "").to_uppercase();
                prop_assert!(bare.contains(&id.to_uppercase()));
            }
        }
    }
}

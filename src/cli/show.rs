//! `settle show`: saved reports and plans, for people.

use std::io::{BufRead, Read};
use std::path::PathBuf;

use super::text_file;
use crate::commands;
use crate::model::{Exit, Report, SCHEMA, Status};

const MOST_BYTES: u64 = 256 << 20;
const HOW: &str = "save one with --report FILE or --output json";

/// Gives back what JSON leaves out.
fn restored(mut report: Report) -> Report {
    let about = commands::ALL.iter().find(|about| about.name == report.command);
    report.progress = about.map(|about| about.progress).unwrap_or_default();
    for target in report.targets.iter_mut().filter(|target| target.status == Status::Unconfirmed) {
        target.error.iter_mut().for_each(|problem| problem.exit = Exit::Unconfirmed);
    }
    if !matches!(report.exit_code, 1 | 2 | 4) {
        report.error.iter_mut().for_each(|problem| problem.exit = Exit::Unconfirmed);
    }
    report
}

fn parse(text: &mut dyn BufRead) -> Result<Report, String> {
    let mut start = Vec::new();
    text.take(4096).read_to_end(&mut start).map_err(|error| format!("cannot be read: {error}"))?;
    let is_blank = start.trim_ascii().is_empty();
    let is_event = start.starts_with(b"{\"type\":");
    match serde_json::from_reader::<_, Report>(start.as_slice().chain(text)) {
        Ok(report) if report.schema > SCHEMA => Err("was saved by a later version of settle; upgrade".into()),
        Ok(report) => Ok(restored(report)),
        Err(error) if error.is_eof() && is_blank => Err(format!("is empty; {HOW}")),
        Err(error) if error.is_eof() => Err("is cut off".into()),
        Err(_) if is_event => Err(format!("holds events (--output jsonl), not a report; {HOW}")),
        Err(error) => Err(format!("is not one report of settle ({error}); {HOW}")),
    }
}

/// The error is a usage message.
pub fn read(files: &[PathBuf]) -> Result<Vec<Report>, String> {
    files.iter().map(|path| text_file::stream(path, MOST_BYTES, parse)).collect()
}

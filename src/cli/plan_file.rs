//! A saved plan: the JSON report of a dry run. It is read as a stream, so that a large file that is none costs little.

use std::fmt;
use std::io::BufRead;
use std::path::Path;

use jiff::Timestamp;
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::text_file;
use crate::model::{Item, Plan, SCHEMA};

const MOST_BYTES: u64 = 256 << 20;
const HOW: &str = "save one with --dry-run --output json";

/// What has been read of a report. It outlasts an error, so that the message can say what the file is.
#[derive(Default)]
struct Saved {
    is_event: bool,
    schema: Option<u32>,
    command: Option<String>,
    dry_run: Option<bool>,
    account: Option<String>,
    started: Option<Timestamp>,
    error: Option<IgnoredAny>,
    targets: Option<Vec<Item>>,
}

impl<'de> Visitor<'de> for &mut Saved {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match &*name {
                "type" => self.is_event = fields.next_value::<String>()? != "report",
                "schema" => self.schema = fields.next_value()?,
                "command" => self.command = fields.next_value()?,
                "dry_run" => self.dry_run = fields.next_value()?,
                "account" => self.account = fields.next_value()?,
                "started" => self.started = fields.next_value()?,
                "error" => self.error = fields.next_value()?,
                "targets" => self.targets = fields.next_value()?,
                _ => fields.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(())
    }
}

pub fn read(path: &Path, command: &str) -> Result<Plan, String> {
    text_file::stream(path, MOST_BYTES, |text| parse(text, command)).map_err(|why| format!("--plan: {why}"))
}

fn parse(mut text: impl BufRead, command: &str) -> Result<Plan, String> {
    match text.fill_buf().map_err(|error| format!("cannot be read: {error}"))?.trim_ascii_start().first() {
        Some(b'{' | b'[') | None => {}
        Some(_) => return Err(format!("is text or other data, not JSON; {HOW}")),
    }
    let is_blank = text.fill_buf().is_ok_and(|start| start.trim_ascii().is_empty());
    let mut json = serde_json::Deserializer::from_reader(text);
    let mut saved = Saved::default();
    let fault = json.deserialize_map(&mut saved).and_then(|()| json.end()).err();
    let is_report = saved.schema.is_some() && saved.command.is_some();
    match (fault, saved.started, saved.targets) {
        (Some(_), ..) if is_blank && !is_report => Err(format!("is empty; {HOW}")),
        _ if saved.is_event => Err(format!("holds events (--output jsonl), not a report; {HOW}")),
        (Some(error), ..) if error.is_eof() => Err("is cut off; save the plan again".into()),
        (Some(error), ..) if !is_report || !error.is_data() => {
            Err(format!("is not one report of settle ({error}); {HOW}"))
        }
        _ if !is_report => Err(format!("is not one report of settle; {HOW}")),
        _ if saved.schema > Some(SCHEMA) => {
            Err("was saved by a later version of settle; upgrade, or plan again".into())
        }
        _ if let Some(other) = saved.command.filter(|its| its != command) => {
            Err(format!("is for another command: {other}, not {command}"))
        }
        _ if saved.dry_run == Some(false) => Err(format!("is the report of a real run, not a plan; {HOW}")),
        (Some(error), ..) => Err(format!("is a damaged plan ({error}); plan again")),
        _ if saved.dry_run.is_none() => {
            Err("was saved by an earlier version of settle, whose reports cannot serve as plans; plan again".into())
        }
        // Applied, it would find nothing to do, and pass for a clean account.
        (_, _, Some(items)) if saved.error.is_some() && !items.iter().any(Item::is_agreed) => {
            Err("is of a dry run that failed; mend its error, then plan again".into())
        }
        (None, Some(started), Some(items)) => Ok(Plan { account: saved.account, started, items, error: saved.error }),
        _ => Err("is a damaged plan (it lacks `started` or `targets`); plan again".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str =
        r#"{"schema":1,"command":"emr terminate","dry_run":true,"started":"2030-01-31T12:00:00Z","targets":[]}"#;

    #[test]
    fn each_file_that_is_no_plan_is_called_what_it_is() {
        assert!(parse(PLAN.as_bytes(), "emr terminate").is_ok());
        for (text, called) in [
            (String::from(" \r\n"), "is empty"),
            (PLAN[..40].into(), "is cut off"),
            ("Plan for account 1".into(), "is text"),
            ("{}".into(), "is not one report"),
            (PLAN.repeat(2), "is not one report"),
            (format!("{{\"type\":\"start\"}}\n{PLAN}"), "holds events"),
            (PLAN.replace("emr terminate", "eks teardown"), "another command"),
            (PLAN.replace("true", "false"), "real run"),
            (PLAN.replace("\"dry_run\":true,", ""), "earlier version"),
            (PLAN.replace(":1,", ":2,"), "later version"),
            (PLAN.replace("[]", "[{}]"), "damaged"),
            (PLAN.replace("[]", "[],\"error\":{}"), "that failed"),
        ] {
            assert!(parse(text.as_bytes(), "emr terminate").unwrap_err().contains(called), "{text}");
        }
    }
}

//! A saved plan: the JSON report of a dry run.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::text_file;
use crate::model::{Item, Plan, SCHEMA};

const MOST_BYTES: u64 = 256 << 20;
const HOW: &str = "save one with --dry-run --output json";

/// The fields that say what a report is.
#[derive(Deserialize)]
struct Heading {
    schema: u32,
    command: String,
    dry_run: Option<bool>,
    error: Option<IgnoredAny>,
}

pub fn read(path: &Path, command: &str) -> Result<Plan, String> {
    let text = text_file::read(path, MOST_BYTES).map_err(|why| format!("--plan: {why}"))?;
    parse(&text, command).map_err(|why| format!("--plan: {} {why}", text_file::name(path)))
}

fn parse(text: &str, command: &str) -> Result<Plan, String> {
    let heading: Heading =
        serde_json::from_str(text).map_err(|error| match (text.trim_start().chars().next(), error.classify()) {
            (None, _) => format!("is empty; {HOW}"),
            (Some('{' | '['), Category::Eof) => "is cut off; save the plan again".into(),
            _ if text.starts_with("{\"type\":") => format!("holds events (--output jsonl), not a report; {HOW}"),
            (Some('{' | '['), _) => format!("is not one report of settle ({error}); {HOW}"),
            _ => format!("is text, not JSON; {HOW}"),
        })?;
    match heading.dry_run {
        _ if heading.schema > SCHEMA => Err("was saved by a later version of settle; upgrade, or plan again".into()),
        _ if heading.command != command => Err(format!("is for another command: {}, not {command}", heading.command)),
        None => {
            Err("was saved by an earlier version of settle, whose reports cannot serve as plans; plan again".into())
        }
        Some(false) => Err(format!("is the report of a real run, not a plan; {HOW}")),
        Some(true) => match serde_json::from_str::<Plan>(text) {
            Err(error) => Err(format!("is a damaged plan ({error}); plan again")),
            // Applied, it would find nothing to do, and pass for a clean account.
            Ok(plan) if heading.error.is_some() && !plan.items().iter().any(Item::is_agreed) => {
                Err("is of a dry run that failed; mend its error, then plan again".into())
            }
            Ok(plan) => Ok(plan),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str =
        r#"{"schema":1,"command":"emr terminate","dry_run":true,"started":"2030-01-31T12:00:00Z","targets":[]}"#;

    #[test]
    fn each_file_that_is_no_plan_is_called_what_it_is() {
        assert!(parse(PLAN, "emr terminate").is_ok());
        for (text, called) in [
            (" \r\n".into(), "is empty"),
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
            assert!(parse(&text, "emr terminate").unwrap_err().contains(called), "{text}");
        }
    }
}

//! Ids in JSON records, as `aws emr list-clusters` prints them.

use serde_json::{Deserializer, Value};

use super::titles::quoted;
use crate::commands::{IdFormat, TargetRef, Token};

/// Nothing if `text` holds no records. Like a table they need their column named, as another field may say "keep".
pub fn parse(text: &str, column: Option<&str>, format: &IdFormat) -> Option<Result<Vec<TargetRef>, String>> {
    let start = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    if start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return Some(ids(text, column, format));
    }
    let rows: Vec<Vec<String>> = serde_json::from_str(text).ok()?;
    let has_names = rows
        .iter()
        .filter(|row| row.len() > 1)
        .flatten()
        .any(|cell| !cell.is_empty() && (format.read)(cell) == Token::Other);
    let [list, _] = format.json_wrappers;
    let [field, _] = format.json_fields;
    has_names.then(|| Err(format!("its rows hold more than ids; list those alone, as --query '{list}[].{field}' does")))
}

fn ids(text: &str, column: Option<&str>, format: &IdFormat) -> Result<Vec<TargetRef>, String> {
    let mut targets = Vec::new();
    for document in Deserializer::from_str(text).into_iter::<Value>() {
        let document = document.map_err(|error| format!("its JSON is broken or cut off: {error}"))?;
        for record in records(&document, format) {
            let number = targets.len() + 1;
            targets.push(id(record, column, format).map_err(|why| format!("record {number} {why}"))?);
        }
    }
    Ok(targets)
}

fn records<'a>(document: &'a Value, format: &IdFormat) -> &'a [Value] {
    let is_reply = document
        .as_object()
        .is_some_and(|fields| fields.keys().filter(|name| !format.json_paging.contains(&name.as_str())).count() == 1);
    let wrapped = format.json_wrappers.iter().find_map(|name| document.get(name)).filter(|_| is_reply);
    match wrapped.filter(|inner| inner.is_array() || inner.is_object()).unwrap_or(document) {
        Value::Array(items) => items.as_slice(),
        one => std::slice::from_ref(one),
    }
}

fn id(record: &Value, column: Option<&str>, format: &IdFormat) -> Result<TargetRef, String> {
    let fields = record.as_object().ok_or("is not a JSON object")?;
    let Some(column) = column else {
        let is_id = |value: &Value| value.as_str().is_some_and(|text| matches!((format.read)(text), Token::Id(_)));
        let is_usual = |name: &str| format.json_fields.contains(&name);
        let names: Vec<&str> = fields.iter().filter(|(_, value)| is_id(value)).map(|(name, _)| name.as_str()).collect();
        return Err(match names.iter().find(|name| is_usual(name)).or(names.first()) {
            Some(name) => format!("is a JSON object; to take every record's id, add --column {}", quoted(name)),
            None => format!("has no {} id among its fields", format.noun),
        });
    };
    let wanted = column.trim().to_lowercase();
    let found: Vec<&Value> =
        fields.iter().filter(|(name, _)| name.to_lowercase() == wanted).map(|(_, value)| value).collect();
    let [Value::String(text)] = found[..] else {
        return Err(format!("must have exactly one field {column:?}, with text in it"));
    };
    match (format.read)(text.trim()) {
        Token::Id(target) => Ok(target),
        Token::Mistake(why) => Err(format!("cannot be used: {why}")),
        Token::Other => Err(format!("has {}, which is not {} id", quoted(text), format.a_noun())),
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::{TargetRef, emr};

    fn parse(text: &str, column: Option<&str>) -> Option<Result<Vec<TargetRef>, String>> {
        super::parse(text, column, &emr::IDS)
    }

    #[test]
    fn records_give_the_named_field() {
        for text in [
            r#"{"Clusters": [{"Id": "j-A1", "Name": "j-C3", "Status": {}}, {"Id": "j-B2"}], "NextToken": "t"}"#,
            r#"[{"Id": "j-A1"}, {"id": "j-b2"}]"#,
            r#"{"Cluster": {"Id": "j-A1"}} {"Id": "j-B2"}"#,
        ] {
            let ids: Vec<_> = parse(text, Some("Id")).unwrap().unwrap().into_iter().map(|found| found.id).collect();
            assert_eq!(ids, ["j-A1", "j-B2"], "{text}");
            assert!(parse(text, None).unwrap().unwrap_err().contains("--column \"Id\""), "{text}");
        }
        assert_eq!(parse(r#"{"Clusters": []}"#, None), Some(Ok(vec![])));
        assert_eq!(parse(r#"[["j-A1"], ["j-B2"]]"#, None), None);
    }

    #[test]
    fn doubtful_records_are_refused_with_the_cause() {
        for (text, cause) in [
            (r#"[{"Id": "j-A1"}, {"Id": "j-B"#, "cut off"),
            (r#"[{"Id": "j-A1"}, {"Name": "etl"}]"#, "record 2"),
            (r#"{"Clusters": [{"Id": "j-A1"}], "Keep": true}"#, "record 1"),
            (r#"[["j-A1", "etl"]]"#, "--query"),
        ] {
            assert!(parse(text, Some("Id")).unwrap().unwrap_err().contains(cause), "{text}");
        }
    }
}

//! The zones that `--delete-dns` names.

use crate::engine::Stop;
use crate::model::{Code, Item, Problem};
use crate::resources::{Query, Resource, hosted_zone, plain_name, record};
use crate::teardown::Finder;

/// Ids are in capitals and have no dot.
fn as_id(text: &str) -> Option<&str> {
    let id = text.strip_prefix("/hostedzone/").unwrap_or(text);
    (!id.is_empty() && id.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())).then_some(id)
}

/// Checks the form of one value of the flag.
pub fn parse_zone(text: &str) -> Result<String, String> {
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if text.len() <= 255 && (as_id(text).is_some() || plain_name(text).split('.').all(is_label)) {
        return Ok(text.into());
    }
    Err("expected a hosted zone's id, such as Z0123456789ABCDEFGHIJ, or its name, such as example.com".into())
}

async fn candidates(finder: &Finder, named: &str) -> Result<Vec<Resource>, Stop> {
    if let Some(id) = as_id(named) {
        return finder.search(&hosted_zone::BY_ID, &Query::Named(id.into()), &[]).await;
    }
    let name = plain_name(named);
    let mut zones = finder.search(&hosted_zone::FROM_NAME, &Query::Named(name.clone()), &[]).await?;
    zones.retain(|zone| zone.label == name);
    Ok(zones)
}

fn only_one(named: &str, zones: Vec<Resource>) -> Result<Resource, Problem> {
    match &zones[..] {
        [] => Err(Problem::failed(
            Code::ZoneNotFound,
            format!("This account has no hosted zone {named}."),
            "Check --delete-dns and --profile. `aws route53 list-hosted-zones` shows the zones.",
        )),
        [zone] if zone.managed => Err(Problem::failed(
            Code::ZoneNotEditable,
            format!("The hosted zone {named} belongs to another AWS service, so its records cannot be deleted."),
            "Leave it out of --delete-dns.",
        )),
        [zone] => Ok(zone.clone()),
        several => {
            let ids: Vec<&str> = several.iter().map(|zone| zone.id.as_str()).collect();
            Err(Problem::failed(
                Code::ZoneAmbiguous,
                format!("Several hosted zones are named {named}: {}.", ids.join(", ")),
                "Give --delete-dns the id of each one that is meant.",
            ))
        }
    }
}

/// Each zone once, however often it is named.
pub async fn resolve(finder: &Finder, all_named: &[String]) -> Result<Vec<Resource>, Stop> {
    let mut zones = Vec::<Resource>::new();
    for named in all_named {
        let zone = only_one(named, candidates(finder, named).await?)?;
        if zones.iter().all(|known| known.id != zone.id) {
            zones.push(zone);
        }
    }
    Ok(zones)
}

/// Refuses a saved plan that deletes records in a zone which the command line does not name.
pub async fn check_zones_of_plan(finder: &Finder, named: &[String]) -> Result<(), Stop> {
    let Some(plan) = finder.run.saved_plan().filter(|plan| plan.items.iter().any(|item| item.is_planned(record::KIND)))
    else {
        return Ok(());
    };
    let zones = resolve(finder, named).await?;
    let missing_flag = |item: &Item| {
        let zone = item.id.split('/').next().filter(|_| item.is_planned(record::KIND))?;
        zones.iter().all(|known| known.id != zone).then(|| format!("--delete-dns {zone}"))
    };
    plan.check_flags(missing_flag).map_err(|why| Stop::Usage(format!("--plan: {why}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_an_id_or_a_name() {
        for (text, id) in
            [("Z1A", Some("Z1A")), ("/hostedzone/Z1A", Some("Z1A")), ("Example.com.", None), ("lan", None)]
        {
            assert_eq!((parse_zone(text).is_ok(), as_id(text)), (true, id), "{text}");
        }
        for text in ["", ".", "a..b", "*.example.com", "Z1/rrset", "https://example.com"] {
            assert!(parse_zone(text).is_err(), "{text}");
        }
    }
}

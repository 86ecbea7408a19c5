//! The zones that `--delete-dns` names.

use crate::engine::{Run, Stop};
use crate::model::Problem;
use crate::resources::record::{Dns, GET_ZONE, LIST_ZONES, NO_SUCH_ZONE, Zone, plain};

/// Ids are in capitals and have no dot.
fn as_id(text: &str) -> Option<&str> {
    let id = text.strip_prefix("/hostedzone/").unwrap_or(text);
    (!id.is_empty() && id.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())).then_some(id)
}

/// Checks the form of one value of the flag.
pub fn parse_zone(text: &str) -> Result<String, String> {
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if text.len() <= 255 && (as_id(text).is_some() || plain(text).split('.').all(is_label)) {
        return Ok(text.into());
    }
    Err("expected a hosted zone's id, such as Z0123456789ABCDEFGHIJ, or its name, such as example.com".into())
}

async fn candidates(run: &Run, dns: &dyn Dns, named: &str) -> Result<Vec<Zone>, Stop> {
    if let Some(id) = as_id(named) {
        return match run.read(&GET_ZONE, || dns.zone(id)).await {
            Err(stop) if stop.has_code(NO_SUCH_ZONE) => Ok(Vec::new()),
            zone => Ok(vec![zone?]),
        };
    }
    let name = plain(named);
    // The name only says where the listing begins.
    let mut zones = run.read(&LIST_ZONES, || dns.zones_from(&name)).await?;
    zones.retain(|zone| zone.name == name);
    Ok(zones)
}

fn only_one(named: &str, zones: Vec<Zone>) -> Result<Zone, Problem> {
    match &zones[..] {
        [] => Err(Problem::failed(
            "ZoneNotFound",
            format!("This account has no hosted zone {named}."),
            "Check --delete-dns and --profile. `aws route53 list-hosted-zones` shows the zones.",
        )),
        [zone] if zone.is_linked => Err(Problem::failed(
            "ZoneNotEditable",
            format!("The hosted zone {named} belongs to another AWS service, so its records cannot be deleted."),
            "Leave it out of --delete-dns.",
        )),
        [zone] => Ok(zone.clone()),
        several => {
            let ids: Vec<&str> = several.iter().map(|zone| zone.id.as_str()).collect();
            Err(Problem::failed(
                "ZoneAmbiguous",
                format!("Several hosted zones are named {named}: {}.", ids.join(", ")),
                "Give --delete-dns the id of each one that is meant.",
            ))
        }
    }
}

/// Each zone once, however often it is named.
pub async fn resolve(run: &Run, dns: &dyn Dns, all_named: &[String]) -> Result<Vec<Zone>, Stop> {
    let mut zones = Vec::<Zone>::new();
    for named in all_named {
        let zone = only_one(named, candidates(run, dns, named).await?)?;
        if zones.iter().all(|known| known.id != zone.id) {
            zones.push(zone);
        }
    }
    Ok(zones)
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

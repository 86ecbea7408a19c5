//! Whose a record is. There is no I/O here.

use std::collections::{BTreeMap, BTreeSet};

use crate::resources::{Record, plain_name};
use crate::teardown::Claim;

const ADDRESSES: &[&str] = &["A", "AAAA", "CNAME"];
/// What external-dns puts before a name to make that of its TXT record, and the types that the record is then for.
/// It has filed aliases under `cname-`.
const PREFIXES: [(&str, &[&str]); 8] = [
    ("a-", ADDRESSES),
    ("aaaa-", ADDRESSES),
    ("cname-", ADDRESSES),
    ("mx-", &["MX"]),
    ("naptr-", &["NAPTR"]),
    ("ns-", &["NS"]),
    ("srv-", &["SRV"]),
    ("txt-", &["TXT"]),
];

/// The names, each with its set identifier, whose records this run has taken for the cluster's.
pub type Served = BTreeSet<(String, Option<String>)>;

pub struct Judged<'r> {
    pub record: &'r Record,
    pub claim: Claim,
    /// The name whose records it goes with, in one batch.
    pub goes_with: &'r str,
}

pub fn is_address(record: &Record) -> bool {
    ADDRESSES.contains(&record.record_type.as_str())
}

/// The DNS names that a record leads to, without what selects among a load balancer's addresses.
pub fn targets(record: &Record, region: &str) -> Vec<String> {
    let named: Vec<&String> = match &record.alias {
        Some(alias) if ADDRESSES.contains(&record.record_type.as_str()) => vec![alias],
        None if record.record_type == "CNAME" => record.values.iter().collect(),
        _ => Vec::new(),
    };
    let is_availability_zone = |label: &str| {
        label.strip_prefix(region).is_some_and(|rest| rest.len() == 1 && rest.chars().all(|c| c.is_ascii_lowercase()))
    };
    let bare = |target: &String| {
        let target = plain_name(target);
        match target.split_once('.') {
            Some((first, rest)) if first == "dualstack" || first == "ipv6" || is_availability_zone(first) => {
                rest.to_owned()
            }
            _ => target.clone(),
        }
    };
    named.into_iter().map(bare).collect()
}

/// external-dns's id for its owner, if the record is one of its TXT records and holds nothing else.
pub fn registry_owner(record: &Record) -> Option<&str> {
    let [value] = &record.values[..] else { return None };
    let labels = value.strip_prefix("\"heritage=external-dns,")?.strip_suffix('"')?;
    let owner = labels.split(',').find_map(|label| label.strip_prefix("external-dns/owner="));
    owner.filter(|_| record.record_type == "TXT" && !record.has_traffic_policy)
}

/// What all names have in common that can bear on each other's TXT records.
pub fn stem(mut name: &str) -> &str {
    while let Some(rest) = PREFIXES.iter().find_map(|(prefix, _)| name.strip_prefix(*prefix)) {
        name = rest;
    }
    name
}

/// The names that a TXT record may be for, each with the types; none for any type.
/// `a-team` is both the new form for `team` and the old form for `a-team`.
fn readings(name: &str) -> Vec<(&str, &'static [&'static str])> {
    let mut readings: Vec<(&str, &'static [&'static str])> = Vec::new();
    for (prefix, types) in PREFIXES {
        readings.extend(name.strip_prefix(prefix).map(|rest| (rest, types)));
    }
    readings.push((name, &[]));
    readings
}

/// The cluster's name that a TXT record is for. One with a set identifier is only for that share.
fn served_by<'r>(registry: &'r Record, served: &Served) -> Option<&'r str> {
    let is_served = |name: &str| {
        let mut shares = served.range((name.to_owned(), None::<String>)..).take_while(|(its, _)| its == name);
        shares.any(|(_, share)| registry.identifier.is_none() || *share == registry.identifier)
    };
    let mut readings = readings(&registry.name).into_iter();
    readings.find(|(name, types)| (types.is_empty() || types.contains(&"A")) && is_served(name)).map(|(name, _)| name)
}

/// A record that stays, and that the TXT record may be for.
fn holder<'r>(registry: &Record, staying: &BTreeMap<&str, Vec<&'r Record>>) -> Option<&'r Record> {
    for (name, types) in readings(&registry.name) {
        for other in staying.get(name).into_iter().flatten().copied() {
            // The TXT record for the apex of a delegated zone falls into this one.
            let is_of_type =
                types.is_empty() || other.record_type == "NS" || types.contains(&other.record_type.as_str());
            let is_another_share =
                registry.identifier.is_some() && other.identifier.is_some() && registry.identifier != other.identifier;
            if is_of_type && !is_another_share {
                return Some(other);
            }
        }
    }
    None
}

/// Judges the records of one zone. `balancers` has the DNS name and the id of each load balancer that the run deletes.
/// `may_go` is false for a record that stays whoever's it is, as when no plan covers it.
pub fn judge<'r>(
    zone_name: &str,
    records: &'r [Record],
    region: &str,
    balancers: &BTreeMap<String, String>,
    served: &mut Served,
    may_go: impl Fn(&Record) -> bool,
) -> Vec<Judged<'r>> {
    let mut judged = Vec::new();
    let mut staying: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
    for record in records.iter().filter(|record| registry_owner(record).is_none()) {
        let targets = targets(record, region);
        let is_ours = targets.iter().all(|target| balancers.contains_key(target));
        let claim = match targets.iter().find_map(|target| balancers.get(target)) {
            None => Claim::Foreign,
            Some(_) if !is_ours => Claim::Kept("it also points at something that stays".into()),
            Some(_) if record.has_traffic_policy => {
                Claim::Kept("a traffic policy made it; delete the policy's instance".into())
            }
            Some(balancer) => Claim::Ours(format!("it points at {balancer}")),
        };
        let is_of_the_zone = record.name == zone_name && matches!(record.record_type.as_str(), "NS" | "SOA");
        if claim.is_ours() && may_go(record) {
            served.insert((record.name.clone(), record.identifier.clone()));
        } else if !is_of_the_zone {
            staying.entry(record.name.as_str()).or_default().push(record);
        }
        judged.push(Judged { record, claim, goes_with: record.name.as_str() });
    }
    let mut registries = Vec::new();
    let mut owners: BTreeMap<(&str, Option<&str>), BTreeSet<&str>> = BTreeMap::new();
    for record in records {
        let Some(owner) = registry_owner(record) else { continue };
        match (served_by(record, served), holder(record, &staying)) {
            (None, _) => judged.push(Judged { record, claim: Claim::Foreign, goes_with: record.name.as_str() }),
            (Some(name), Some(other)) => {
                let reason = format!("it may be for {} {}, which stays", other.shown_name(), other.record_type);
                judged.push(Judged { record, claim: Claim::Kept(reason), goes_with: name });
            }
            (Some(name), None) => {
                owners.entry((name, record.identifier.as_deref())).or_default().insert(owner);
                registries.push((record, name));
            }
        }
    }
    for (record, name) in registries {
        // An owner's id is free text, so nothing says which of two is this cluster's.
        let is_disputed = owners.get(&(name, record.identifier.as_deref())).is_some_and(|owners| owners.len() > 1);
        let shown = name.replace("\\052", "*");
        let claim = if is_disputed {
            Claim::Kept(format!("external-dns's records for {shown} name different owners"))
        } else {
            Claim::Ours(format!("external-dns's record for {shown}"))
        };
        judged.push(Judged { record, claim, goes_with: name });
    }
    judged
}

/// What a run has seen of TXT records, by their ids.
#[derive(Default)]
pub struct History {
    /// The owner that each named when it was first seen beside a record of the cluster's.
    owners: BTreeMap<String, String>,
    kept: BTreeMap<String, String>,
}

impl History {
    /// Another cluster may take a name over as soon as it is free, and the pages of one listing may show only its TXT
    /// record. So that goes only with the owner that it had beside the cluster's record, and what was kept stays kept.
    pub fn review(&mut self, zone: &str, judged: &mut [Judged<'_>]) {
        let mut present = Served::new();
        for each in judged.iter() {
            if each.claim.is_ours() && registry_owner(each.record).is_none() {
                present.insert((each.record.name.clone(), each.record.identifier.clone()));
            }
        }
        for each in judged.iter_mut() {
            let Some(owner) = registry_owner(each.record) else { continue };
            let id = each.record.id(zone);
            if each.claim.is_ours() {
                if served_by(each.record, &present).is_some() {
                    self.owners.entry(id.clone()).or_insert_with(|| owner.to_owned());
                }
                if let Some(reason) = self.kept.get(&id) {
                    each.claim = Claim::Kept(reason.clone());
                } else if self.owners.get(&id).map(String::as_str) != Some(owner) {
                    each.claim = Claim::Kept("another external-dns may have taken the name over".into());
                }
            }
            if let Claim::Kept(reason) = &each.claim {
                self.kept.insert(id, reason.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is `NAME[/SHARE] TYPE TARGET`, where a TXT record's target is its owner.
    fn verdicts(lines: &[&str]) -> String {
        let record = |line: &&str| {
            let words: Vec<_> = line.split(' ').collect();
            let (name, share) = words[0].split_once('/').map_or((words[0], None), |(name, share)| (name, Some(share)));
            let value = match words[1] {
                "TXT" => format!("\"heritage=external-dns,external-dns/owner={}\"", words[2]),
                _ => words[2].to_owned(),
            };
            Record {
                name: name.into(),
                record_type: words[1].into(),
                identifier: share.map(String::from),
                alias: (words[1] == "A").then(|| value.clone()),
                values: if words[1] == "A" { Vec::new() } else { vec![value] },
                ..Record::default()
            }
        };
        let records: Vec<Record> = lines.iter().map(record).collect();
        let balancers = BTreeMap::from([("lb.aws".to_owned(), "lb".to_owned())]);
        let judged = judge("zone", &records, "us-east-1", &balancers, &mut Served::new(), |_| true);
        let letter = |record: &Record| match judged.iter().find(|each| each.record == record).unwrap().claim {
            Claim::Ours(_) => 'o',
            Claim::Kept(_) => 'k',
            _ => '-',
        };
        records.iter().map(letter).collect()
    }

    #[test]
    fn a_target_is_compared_whole() {
        assert_eq!(verdicts(&["a A dualstack.lb.aws.", "b CNAME LB.AWS", "c A us-east-1a.lb.aws"]), "ooo");
        assert_eq!(verdicts(&["a A my-lb.aws", "b CNAME lb.aws.example", "c A x.lb.aws", "d MX lb.aws"]), "----");
    }

    #[test]
    fn a_txt_record_goes_only_if_nothing_that_it_may_be_for_stays() {
        assert_eq!(verdicts(&["www A lb.aws", "www TXT x", "a-www TXT x", "mx-www TXT x", "a-ww TXT x"]), "ooo--");
        assert_eq!(verdicts(&["team A lb.aws", "a-team A other", "a-team TXT x"]), "o-k");
        assert_eq!(verdicts(&["a-team A lb.aws", "team A other", "a-team TXT x"]), "o-k");
        assert_eq!(verdicts(&["www A lb.aws", "www MX mail", "www TXT x", "a-www TXT x"]), "o-ko");
        assert_eq!(verdicts(&["www A lb.aws", "a-www TXT x", "cname-www TXT y"]), "okk");
    }

    #[test]
    fn a_txt_record_that_outlasts_its_record_goes_only_with_the_same_owner() {
        let txt = |owner: &str| Record {
            name: "a-www".into(),
            record_type: "TXT".into(),
            values: vec![format!("\"heritage=external-dns,external-dns/owner={owner}\"")],
            ..Record::default()
        };
        let www = Record { name: "www".into(), record_type: "A".into(), alias: Some("lb".into()), ..Record::default() };
        let balancers = BTreeMap::from([("lb".to_owned(), "lb".to_owned())]);
        let (mut served, mut history) = (Served::new(), History::default());
        for (records, goes) in
            [(vec![www, txt("x")], true), (vec![txt("x")], true), (vec![txt("y")], false), (vec![txt("x")], false)]
        {
            let mut judged = judge("zone", &records, "region", &balancers, &mut served, |_| true);
            history.review("Z1", &mut judged);
            assert_eq!(judged.last().unwrap().claim.is_ours(), goes);
        }
    }

    #[test]
    fn another_share_keeps_its_own_txt_record_and_a_common_one() {
        let lines =
            ["p/blue A lb.aws", "p/green A other", "a-p/blue TXT x", "a-p/green TXT y", "p TXT x", "a-p/red TXT z"];
        assert_eq!(verdicts(&lines), "o-o-k-");
    }

    #[test]
    fn only_an_availability_zone_of_the_region_is_passed_over() {
        assert_eq!(verdicts(&["a A ipv6.lb.aws", "b A us-east-1ab.lb.aws", "c A us-east-12.lb.aws"]), "o--");
    }

    #[test]
    fn a_delegation_keeps_a_txt_record_and_the_zones_own_records_do_not() {
        assert_eq!(verdicts(&["sub A lb.aws", "sub NS other", "a-sub TXT x"]), "o-k");
        assert_eq!(verdicts(&["zone A lb.aws", "zone NS other", "zone SOA other", "zone TXT x"]), "o--o");
        assert_eq!(verdicts(&["zone A lb.aws", "zone MX mail", "zone TXT x"]), "o-k");
        assert_eq!(verdicts(&["p/blue A lb.aws", "p MX mail", "p/blue TXT x"]), "o-k");
        assert_eq!(stem("a-cname-www"), "www");
    }

    #[test]
    fn a_record_stays_if_a_policy_made_it_or_it_also_points_elsewhere_or_no_plan_covers_it() {
        let cname = |targets: &[&str]| Record {
            name: "www".into(),
            record_type: "CNAME".into(),
            values: targets.iter().map(|&target| target.into()).collect(),
            ..Record::default()
        };
        let balancers = BTreeMap::from([("lb".to_owned(), "lb".to_owned())]);
        for (record, may_go, claim, is_served) in [
            (cname(&["lb"]), true, "Ours", true),
            (cname(&["lb"]), false, "Ours", false),
            (cname(&["lb", "other"]), true, "Kept", false),
            (Record { has_traffic_policy: true, ..cname(&["lb"]) }, true, "Kept", false),
            (Record { record_type: "MX".into(), alias: Some("lb".into()), ..cname(&[]) }, true, "Foreign", false),
        ] {
            let (records, mut served) = ([record], Served::new());
            let judged = judge("zone", &records, "region", &balancers, &mut served, |_| may_go);
            assert!(format!("{:?}", judged[0].claim).starts_with(claim), "{records:?}");
            assert_eq!(!served.is_empty(), is_served, "{records:?}");
        }
        let registry = cname(&["\"heritage=external-dns,external-dns/owner=x\""]);
        let txt = Record { record_type: "TXT".into(), ..registry.clone() };
        assert_eq!((registry_owner(&registry), registry_owner(&txt)), (None, Some("x")));
        assert_eq!(registry_owner(&Record { has_traffic_policy: true, ..txt }), None);
    }
}

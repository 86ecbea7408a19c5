//! The records that stay, and that lead to a deleted name or may be its ownership record. There is no I/O here.

use std::collections::BTreeSet;

use super::claims::{is_address, registry_owner, targets};
use crate::resources::Record;

/// external-dns can be given any prefix or suffix for the first label of its TXT records.
fn may_be_for(registry: &Record, name: &str) -> bool {
    let (label, parent) = name.split_once('.').unwrap_or((name, ""));
    registry
        .name
        .strip_suffix(parent)
        .and_then(|start| start.strip_suffix('.'))
        .is_some_and(|start| start.contains(label))
}

/// Positions in `staying`, each with what is wrong. `deleted` has the load balancers' DNS names, and the names that
/// have lost a record.
pub fn find(staying: &[&Record], mut deleted: BTreeSet<String>, region: &str) -> Vec<(usize, String)> {
    let addresses: Vec<_> = staying.iter().enumerate().filter(|(_, record)| is_address(record)).collect();
    for (_, record) in &addresses {
        deleted.remove(&record.name);
    }
    let mut found = Vec::new();
    let mut dead = deleted.clone();
    let mut live: Vec<_> = addresses.iter().map(|&(index, record)| (index, record, targets(record, region))).collect();
    loop {
        let dangling: Vec<_> =
            live.extract_if(.., |(.., targets)| targets.iter().any(|it| dead.contains(it))).collect();
        if dangling.is_empty() {
            break;
        }
        for (index, record, targets) in dangling {
            let target = targets.into_iter().find(|target| dead.contains(target)).unwrap_or_default();
            found.push((
                index,
                format!("It leads to {target}, which no longer resolves; delete it or point it elsewhere."),
            ));
            if live.iter().all(|(_, other, _)| other.name != record.name) {
                dead.insert(record.name.clone());
            }
        }
    }
    for (index, registry) in staying.iter().enumerate().filter(|(_, record)| registry_owner(record).is_some()) {
        let Some(name) = deleted.iter().filter(|name| may_be_for(registry, name)).max_by_key(|name| name.len()) else {
            continue;
        };
        let fits_better = |other: &&Record| other.name.len() >= name.len() && may_be_for(registry, &other.name);
        if !addresses.iter().any(|(_, other)| fits_better(other)) {
            let name = name.replace("\\052", "*");
            found.push((
                index,
                format!("This TXT record may be external-dns's for {name}, which is deleted; if so, delete it."),
            ));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_is_followed_and_a_txt_record_goes_by_the_longest_name_that_fits() {
        let record = |name: &str, record_type: &str, value: &str| Record {
            name: name.into(),
            record_type: record_type.into(),
            values: vec![value.into()],
            ..Record::default()
        };
        let txt = |name| record(name, "TXT", "\"heritage=external-dns,external-dns/owner=x\"");
        let staying = [
            record("www.zone", "CNAME", "blue.zone"),
            record("old.zone", "CNAME", "www.zone"),
            record("blue2.zone", "CNAME", "other.aws"),
            record("shop.zone", "CNAME", "weighted.zone"),
            record("weighted.zone", "CNAME", "other.aws"),
            txt("owner-blue.zone"),
            txt("owner-blue2.zone"),
            txt("_owner.blue.zone"),
        ];
        let deleted = ["blue.zone", "weighted.zone"].map(String::from).into();
        let found = find(&Vec::from_iter(&staying), deleted, "region");
        assert_eq!(Vec::from_iter(found.iter().map(|(index, _)| *index)), [0, 1, 5, 7]);
    }
}

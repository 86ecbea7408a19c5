//! Route 53 record sets. A search names their zone, and those of one `label` are deleted in the same call.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::given;
use super::route53::{QUOTA, child, parse, plain_name, unreadable};
use super::{Calls, Facts, Query, Record, Resource, ResourceType, Transaction};
use crate::aws::protocols::{Client, ROUTE_53, Rest, elements};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence};

pub const KIND: Kind = Kind("route53:record");

/// Route 53 takes 1,000 values and 32,000 characters in a request.
const MOST_VALUES: usize = 1000;
const MOST_CHARACTERS: usize = 32_000;

static LIST: Api = Api { service_quota: QUOTA, ..Api::read("route53", "ListResourceRecordSets") };
static CHANGE: Api = Api { service_quota: QUOTA, ..Api::delete("route53", "ChangeResourceRecordSets") };

pub static TYPE: ResourceType = ResourceType {
    per_delete: 200,
    transaction: Some(Transaction {
        group: |set| (set.id.split('/').next().unwrap_or_default().into(), set.label.clone()),
        weigh: |set| parts(set).map_or(0, |(_, record)| weight(record)),
        most_weight: MOST_CHARACTERS,
        is_outdated: |error| {
            let causes = ["but it was not found", "values provided do not match"];
            error.code == "InvalidChangeBatch" && causes.iter().any(|text| error.message.contains(text))
        },
    }),
    ..ResourceType::new(KIND, &LIST, &CHANGE, |session| Box::new(RecordSets(Client::new(session, &ROUTE_53))))
};

/// The share of a request that it takes, in characters, by whichever limit it comes closer to.
fn weight(record: &Record) -> usize {
    let characters = record.values.iter().chain(&record.alias).map(String::len).sum::<usize>();
    characters.max(record.values.len().max(1) * (MOST_CHARACTERS / MOST_VALUES))
}

pub fn resource(zone: &str, record: Record) -> Resource {
    Resource {
        id: record.id(zone),
        label: record.name.clone(),
        state: "present".into(),
        evidence: ResourceEvidence::named(Some(record.shown_name())),
        facts: Facts::Record { zone: zone.into(), record: Box::new(record) },
        ..Resource::default()
    }
}

/// Its zone's id, and the record.
pub fn parts(set: &Resource) -> CallResult<(&str, &Record)> {
    if let Facts::Record { zone, record } = &set.facts {
        Ok((zone, record))
    } else {
        Err(CallError::incomplete("record"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Position {
    is_truncated: bool,
    next_record_name: Option<String>,
    next_record_type: Option<String>,
    next_record_identifier: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct RecordSet {
    name: String,
    #[serde(rename = "Type")]
    record_type: String,
    set_identifier: Option<String>,
    alias_target: Option<AliasTarget>,
    resource_records: Option<Values>,
    traffic_policy_instance_id: Option<String>,
}

#[derive(Deserialize)]
struct AliasTarget {
    #[serde(rename = "DNSName")]
    dns_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Values {
    #[serde(default)]
    resource_record: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Value {
    value: String,
}

fn record_of(whole: &str, inside: &str) -> CallResult<Record> {
    let set: RecordSet = parse(whole)?;
    let values = set.resource_records.map(|values| values.resource_record).unwrap_or_default();
    let mut listed = inside.to_owned();
    // An alias is refused with a list of values, even an empty one.
    if values.is_empty() {
        for (empty, _) in elements(inside, "ResourceRecords").map_err(unreadable)? {
            listed = listed.replacen(empty, "", 1);
        }
    }
    Ok(Record {
        name: plain_name(&set.name),
        record_type: set.record_type,
        identifier: given(set.set_identifier),
        alias: set.alias_target.map(|alias| alias.dns_name),
        values: values.into_iter().map(|each| each.value).collect(),
        has_traffic_policy: given(set.traffic_policy_instance_id).is_some(),
        listed,
    })
}

/// The token is the query that asks for the next page.
fn page_of(reply: &str) -> CallResult<Page<Record>> {
    let (whole, inside) = child(reply, "ListResourceRecordSetsResponse")?;
    let position: Position = parse(whole)?;
    let next = match (position.is_truncated, given(position.next_record_name), given(position.next_record_type)) {
        (false, ..) => None,
        (true, Some(name), Some(record_type)) => {
            let share = given(position.next_record_identifier)
                .map_or(String::new(), |identifier| format!("&identifier={}", Rest::encode(&identifier)));
            Some(format!("name={}&type={}{share}", Rest::encode(&name), Rest::encode(&record_type)))
        }
        (true, ..) => return Err(CallError::incomplete("start of the next page")),
    };
    let sets = elements(child(inside, "ResourceRecordSets")?.1, "ResourceRecordSet").map_err(unreadable)?;
    Page::of(sets.into_iter().map(|(whole, inside)| record_of(whole, inside)), next.as_deref())
}

fn deletion_of<'r>(batch: impl IntoIterator<Item = &'r Record>) -> String {
    let mut body = format!(
        "<ChangeResourceRecordSetsRequest xmlns=\"https://route53.amazonaws.com/doc/{}/\"><ChangeBatch><Changes>",
        ROUTE_53.version
    );
    for record in batch {
        body += "<Change><Action>DELETE</Action><ResourceRecordSet>";
        body += &record.listed;
        body += "</ResourceRecordSet></Change>";
    }
    body + "</Changes></ChangeBatch></ChangeResourceRecordSetsRequest>"
}

struct RecordSets(Client);

#[async_trait(?Send)]
impl Calls for RecordSets {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let zone = query.name()?;
        let position = token.map_or(String::new(), |token| format!("?{token}"));
        let page = page_of(&self.0.get(&LIST, format!("hostedzone/{}/rrset{position}", Rest::encode(zone))).await?)?;
        Ok(Page::new(page.items.into_iter().map(|record| resource(zone, record)), page.next.as_deref()))
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let sets = batch.iter().map(parts).collect::<CallResult<Vec<_>>>()?;
        let (zone, _) = sets.first().ok_or_else(|| CallError::incomplete("record"))?;
        let path = format!("hostedzone/{}/rrset/", Rest::encode(zone));
        let reply = self.0.post(permit, &CHANGE, path, deletion_of(sets.iter().map(|(_, record)| *record))).await?;
        child(&reply, "ChangeResourceRecordSetsResponse").map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALIAS: &str = "<Name>\\052.Example.com.</Name><Type>A</Type><SetIdentifier>a&amp;b</SetIdentifier>\
        <Weight>0</Weight><AliasTarget><DNSName>front.</DNSName></AliasTarget>";

    fn listing(rest: &str) -> String {
        format!(
            "<?xml version=\"1.0\"?>\n<ListResourceRecordSetsResponse><ResourceRecordSets>\n<ResourceRecordSet>{ALIAS}\
             <ResourceRecords/></ResourceRecordSet></ResourceRecordSets>{rest}</ListResourceRecordSetsResponse>"
        )
    }

    #[test]
    fn a_deletion_repeats_what_was_listed_less_an_empty_list() {
        let page = page_of(&listing("<IsTruncated>false</IsTruncated>")).unwrap();
        assert_eq!((page.items[0].id("Z1").as_str(), page.next), ("Z1/*.example.com/A/a&b", None));
        assert!(deletion_of(&page.items).contains(&format!("<ResourceRecordSet>{ALIAS}</ResourceRecordSet>")));
    }

    #[test]
    fn a_page_must_say_whether_and_where_the_listing_goes_on() {
        assert!(page_of(&listing("")).is_err() && page_of(&listing("<IsTruncated>true</IsTruncated>")).is_err());
        let rest = "<IsTruncated>true</IsTruncated><NextRecordName>\\052.b.</NextRecordName>\
            <NextRecordType>A</NextRecordType><NextRecordIdentifier>x y</NextRecordIdentifier>";
        assert_eq!(page_of(&listing(rest)).unwrap().next.unwrap(), "name=%5C052.b.&type=A&identifier=x%20y");
    }
}

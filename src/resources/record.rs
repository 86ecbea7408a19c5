//! Route 53 record sets, and the zones that hold them.

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Calls, Query, Resource, ResourceType};
use crate::aws::Session;
use crate::aws::query::{Client, ROUTE_53, Rest, elements};
use crate::engine::{Api, CallError, CallResult, Class, Page, Permit, Quota};
use crate::model::Kind;

pub const KIND: Kind = Kind("route53:record");
pub const NO_SUCH_ZONE: &str = "NoSuchHostedZone";

/// Route 53 takes five calls a second from the whole account, and calls that leave evenly do not arrive evenly.
const QUOTA: Option<Quota> = Some(Quota { burst: 1.0, per_second: 4.6 });

pub static GET_ZONE: Api = Api { service_quota: QUOTA, ..Api::read("route53", "GetHostedZone") };
pub static LIST_ZONES: Api = Api { service_quota: QUOTA, ..Api::read("route53", "ListHostedZonesByName") };
pub static LIST: Api = Api { service_quota: QUOTA, ..Api::read("route53", "ListResourceRecordSets") };
pub static CHANGE: Api = Api { service_quota: QUOTA, ..Api::delete("route53", "ChangeResourceRecordSets") };

/// It gives the rows their kind. The calls are those of `Dns`, since records go in batches that must not be split.
pub static TYPE: ResourceType = ResourceType::new(KIND, &LIST, &CHANGE, |_| Box::new(NoCalls));

pub fn calls() -> Vec<&'static Api> {
    vec![&GET_ZONE, &LIST_ZONES, &LIST, &CHANGE]
}

/// Whether a batch was refused because one of its records has gone or changed since it was listed.
pub fn is_outdated(error: &CallError) -> bool {
    error.code == "InvalidChangeBatch"
        && ["but it was not found", "values provided do not match"].iter().any(|text| error.message.contains(text))
}

/// In lower case, and without the final dot.
pub fn plain(name: &str) -> String {
    name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase()
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub id: String,
    /// As `plain` gives it.
    pub name: String,
    /// Whether another AWS service made it, so that it cannot be edited.
    pub is_linked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// As `plain` gives it.
    pub name: String,
    pub record_type: String,
    /// Tells apart the shares of a weighted name, and the like.
    pub identifier: Option<String>,
    pub alias: Option<String>,
    pub values: Vec<String>,
    pub has_traffic_policy: bool,
    /// Its fields as they were listed. A deletion repeats them, so it cannot remove a record that has changed since.
    pub listed: String,
}

impl Record {
    /// `ZONE/NAME/TYPE`, and `/IDENTIFIER` if it has one. Route 53 escapes a slash in a name.
    pub fn id(&self, zone: &str) -> String {
        let share = self.identifier.as_ref().map_or(String::new(), |identifier| format!("/{identifier}"));
        format!("{zone}/{}/{}{share}", self.shown_name(), self.record_type)
    }

    pub fn shown_name(&self) -> String {
        self.name.replace("\\052", "*")
    }
}

/// Route 53's calls, each a single attempt.
#[async_trait(?Send)]
pub trait Dns {
    async fn zone(&self, id: &str) -> CallResult<Zone>;

    /// The zones from `name` on, in the order of their names: enough of them to show a second one of that name.
    async fn zones_from(&self, name: &str) -> CallResult<Vec<Zone>>;

    async fn records(&self, zone: &str, token: Option<String>) -> CallResult<Page<Record>>;

    /// Deletes all of them or none.
    async fn delete(&self, permit: &Permit, zone: &str, batch: &[Record]) -> CallResult<()>;
}

pub fn connect(session: &Session) -> Box<dyn Dns> {
    Box::new(Route53(Client::new(session, &ROUTE_53)))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HostedZone {
    id: String,
    name: String,
    linked_service: Option<LinkedService>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LinkedService {
    service_principal: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OneZone {
    hosted_zone: HostedZone,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HostedZones {
    #[serde(default)]
    hosted_zone: Vec<HostedZone>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ZoneListing {
    hosted_zones: HostedZones,
    #[serde(rename = "NextDNSName")]
    next_dns_name: Option<String>,
    next_hosted_zone_id: Option<String>,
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

fn unreadable(why: String) -> Box<CallError> {
    CallError::new(Class::OutcomeUnknown, "UnreadableReply", why).with_status(200)
}

fn parse<T: DeserializeOwned>(xml: &str) -> CallResult<T> {
    quick_xml::de::from_str(xml).map_err(|error| unreadable(error.to_string()))
}

/// The element with its tags, and what it holds.
fn child<'a>(xml: &'a str, name: &str) -> CallResult<(&'a str, &'a str)> {
    elements(xml, name).map_err(unreadable)?.into_iter().next().ok_or_else(|| CallError::incomplete(name))
}

fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

fn zone_of(zone: HostedZone) -> Zone {
    Zone {
        id: zone.id.trim_start_matches("/hostedzone/").into(),
        name: plain(&zone.name),
        is_linked: zone.linked_service.is_some_and(|service| filled(service.service_principal).is_some()),
    }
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
        name: plain(&set.name),
        record_type: set.record_type,
        identifier: filled(set.set_identifier),
        alias: set.alias_target.map(|alias| alias.dns_name),
        values: values.into_iter().map(|each| each.value).collect(),
        has_traffic_policy: filled(set.traffic_policy_instance_id).is_some(),
        listed,
    })
}

/// The token is the query that asks for the next page.
fn page_of(reply: &str) -> CallResult<Page<Record>> {
    let (whole, inside) = child(reply, "ListResourceRecordSetsResponse")?;
    let position: Position = parse(whole)?;
    let next = match (position.is_truncated, filled(position.next_record_name), filled(position.next_record_type)) {
        (false, ..) => None,
        (true, Some(name), Some(record_type)) => {
            let share = filled(position.next_record_identifier)
                .map_or(String::new(), |identifier| format!("&identifier={}", Rest::encode(&identifier)));
            Some(format!("name={}&type={}{share}", Rest::encode(&name), Rest::encode(&record_type)))
        }
        (true, ..) => return Err(CallError::incomplete("start of the next page")),
    };
    let sets = elements(child(inside, "ResourceRecordSets")?.1, "ResourceRecordSet").map_err(unreadable)?;
    Page::of(sets.into_iter().map(|(whole, inside)| record_of(whole, inside)), next.as_deref())
}

fn deletion_of(batch: &[Record]) -> String {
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

struct Route53(Client);

#[async_trait(?Send)]
impl Dns for Route53 {
    async fn zone(&self, id: &str) -> CallResult<Zone> {
        let reply = self.0.get(&GET_ZONE, format!("hostedzone/{}", Rest::encode(id))).await?;
        let shown: OneZone = parse(child(&reply, "GetHostedZoneResponse")?.0)?;
        Ok(zone_of(shown.hosted_zone))
    }

    async fn zones_from(&self, name: &str) -> CallResult<Vec<Zone>> {
        let reply = self.0.get(&LIST_ZONES, format!("hostedzonesbyname?dnsname={}.", Rest::encode(name))).await?;
        let page: ZoneListing = parse(child(&reply, "ListHostedZonesByNameResponse")?.0)?;
        let next = filled(page.next_hosted_zone_id).zip(filled(page.next_dns_name));
        let next = next.map(|(id, name)| HostedZone { id, name, linked_service: None });
        Ok(page.hosted_zones.hosted_zone.into_iter().chain(next).map(zone_of).collect())
    }

    async fn records(&self, zone: &str, token: Option<String>) -> CallResult<Page<Record>> {
        let query = token.map_or(String::new(), |token| format!("?{token}"));
        page_of(&self.0.get(&LIST, format!("hostedzone/{}/rrset{query}", Rest::encode(zone))).await?)
    }

    async fn delete(&self, permit: &Permit, zone: &str, batch: &[Record]) -> CallResult<()> {
        let path = format!("hostedzone/{}/rrset/", Rest::encode(zone));
        let reply = self.0.post(permit, &CHANGE, path, deletion_of(batch)).await?;
        child(&reply, "ChangeResourceRecordSetsResponse").map(drop)
    }
}

struct NoCalls;

fn not_by_the_driver<T>() -> CallResult<T> {
    Err(CallError::new(Class::Refused, "UndeclaredCall", "records have calls of their own, so this is a bug in settle"))
}

#[async_trait(?Send)]
impl Calls for NoCalls {
    async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        not_by_the_driver()
    }

    async fn delete(&self, _: &Permit, _: &[Resource]) -> CallResult<()> {
        not_by_the_driver()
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

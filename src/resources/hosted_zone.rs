//! Route 53's hosted zones, which are only read. One that is `managed` was made by another service, and cannot be edited.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::given;
use super::route53::{QUOTA, child, parse, plain_name};
use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, ROUTE_53, Rest};
use crate::engine::{Api, CallResult, Page};
use crate::model::Kind;

static GET: Api = Api { service_quota: QUOTA, ..Api::read("route53", "GetHostedZone") };
static LIST: Api = Api { service_quota: QUOTA, ..Api::read("route53", "ListHostedZonesByName") };

pub static BY_ID: ResourceType = ResourceType {
    not_found: &["NoSuchHostedZone"],
    ..ResourceType::read_only(Kind("route53:zone"), &GET, |session| Box::new(ById(Client::new(session, &ROUTE_53))))
};
/// The zones from a name on, in the order of their names: enough of them to show a second one of that name.
pub static FROM_NAME: ResourceType = ResourceType::read_only(Kind("route53:zone-by-name"), &LIST, |session| {
    Box::new(FromName(Client::new(session, &ROUTE_53)))
});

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

fn resource(zone: HostedZone) -> CallResult<Resource> {
    Ok(Resource {
        label: plain_name(&zone.name),
        managed: zone.linked_service.is_some_and(|service| given(service.service_principal).is_some()),
        ..Resource::named(zone.id.trim_start_matches("/hostedzone/"))?
    })
}

struct ById(Client);
struct FromName(Client);

#[async_trait(?Send)]
impl Calls for ById {
    async fn list(&self, query: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let reply = self.0.get(&GET, format!("hostedzone/{}", Rest::encode(query.name()?))).await?;
        let shown: OneZone = parse(child(&reply, "GetHostedZoneResponse")?.0)?;
        Page::of([resource(shown.hosted_zone)], None)
    }
}

#[async_trait(?Send)]
impl Calls for FromName {
    async fn list(&self, query: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let reply = self.0.get(&LIST, format!("hostedzonesbyname?dnsname={}.", Rest::encode(query.name()?))).await?;
        let page: ZoneListing = parse(child(&reply, "ListHostedZonesByNameResponse")?.0)?;
        let next = given(page.next_hosted_zone_id).zip(given(page.next_dns_name));
        let next = next.map(|(id, name)| HostedZone { id, name, linked_service: None });
        Page::of(page.hosted_zones.hosted_zone.into_iter().chain(next).map(resource), None)
    }
}

//! Route tables, whose associations are removed first.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Tag};
use super::{Calls, Facts, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:route-table");

static DISASSOCIATE: Api = Api::delete("ec2", "DisassociateRouteTable");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    empty: Some(&DISASSOCIATE),
    not_found: &["InvalidRouteTableID.NotFound", "InvalidAssociationID.NotFound"],
    busy: &["DependencyViolation"],
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeRouteTables"),
        &Api::delete("ec2", "DeleteRouteTable"),
        |session| Box::new(RouteTables(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    route_table_set: Items<RouteTable>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RouteTable {
    route_table_id: String,
    vpc_id: Option<String>,
    association_set: Option<Items<Association>>,
    tag_set: Option<Items<Tag>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    route_table_association_id: Option<String>,
    main: Option<bool>,
}

fn resource(table: RouteTable) -> CallResult<Resource> {
    let associations = table.association_set.unwrap_or_default().item;
    let is_default = associations.iter().any(|its| its.main == Some(true));
    Ok(Resource {
        tags: ec2::tags(table.tag_set),
        vpc: table.vpc_id,
        contents: associations.into_iter().filter_map(|its| its.route_table_association_id).collect(),
        facts: Facts::Network { account: None, is_default },
        ..Resource::named(&table.route_table_id)?
    })
}

struct RouteTables(Client);

#[async_trait(?Send)]
impl Calls for RouteTables {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, ec2::search(query, "route-table-id", token)).await?;
        Page::of(page.route_table_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("RouteTableId", Resource::only_id(batch)?)).await
    }

    async fn take_out(&self, permit: &Permit, _: &Resource, association: &str) -> CallResult<()> {
        self.0.send(permit, &DISASSOCIATE, Form::new().set("AssociationId", association)).await
    }
}

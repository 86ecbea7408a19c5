//! Route tables, whose associations are removed first.

use serde::Deserialize;

use super::ec2::{self, Tag};
use super::ec2_item::{Ec2Item, TakeOut, ec2_type};
use super::{Facts, Resource, ResourceType};
use crate::aws::protocols::{Form, Items};
use crate::engine::{Api, CallResult};
use crate::model::Kind;

pub const KIND: Kind = Kind("ec2:route-table");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["InvalidRouteTableID.NotFound", "InvalidAssociationID.NotFound"],
    busy: &["DependencyViolation"],
    ..ec2_type::<RouteTable>(KIND)
};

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

impl Ec2Item for RouteTable {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeRouteTables");
    const REPLY: &[&str] = &["routeTableSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("route-table-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteRouteTable"), "RouteTableId"));
    const TAKE_OUT: Option<(&Api, TakeOut)> =
        Some((&Api::delete("ec2", "DisassociateRouteTable"), |_, association| {
            Form::new().set("AssociationId", association)
        }));

    fn resource(self) -> CallResult<Resource> {
        let associations = self.association_set.unwrap_or_default().item;
        let is_default = associations.iter().any(|its| its.main == Some(true));
        Ok(Resource {
            tags: ec2::tags(self.tag_set),
            vpc: self.vpc_id,
            contents: associations.into_iter().filter_map(|its| its.route_table_association_id).collect(),
            facts: Facts::Network { account: None, is_default },
            ..Resource::named(&self.route_table_id)?
        })
    }
}

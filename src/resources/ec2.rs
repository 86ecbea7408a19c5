//! What EC2's types have in common: filters, tags and subnets.

use serde::Deserialize;

use super::Query;
use crate::aws::Session;
use crate::aws::protocols::{Client, EC2, Form, Items};
use crate::engine::{Action, Api, CallResult, Permit};
use crate::model::{Tags, Within};

pub const VALUES_PER_FILTER: usize = 200;

pub static CREATE_TAGS: Api = Api::write("ec2", "CreateTags", Action::Tag);
pub static DESCRIBE_SUBNETS: Api = Api::read("ec2", "DescribeSubnets");

pub fn connect(session: &Session) -> Client {
    Client::new(session, &EC2)
}

pub fn filter(name: &str, values: &[String]) -> Form {
    Form::new().set("Name", name).set("Value", values)
}

/// A query as EC2's filters. `own` is the filter that finds the type by id, or by name if it has one of that kind.
pub fn search(query: &Query, own: &str, token: Option<String>) -> Form {
    let in_vpcs = |within: &Within| match within {
        Within::WholeRegion => None,
        Within::Vpcs(vpcs) => Some(filter("vpc-id", vpcs.ids())),
    };
    let filters = match query {
        Query::All | Query::History(..) | Query::InCluster(..) => [None, None],
        Query::Named(name) => [Some(filter(own, std::slice::from_ref(name))), None],
        Query::Ids(ids) => [Some(filter(own, ids)), None],
        Query::Tagged(keys, within) => [Some(filter("tag-key", keys)), in_vpcs(within)],
        Query::TagIs(key, value) => [Some(filter(&format!("tag:{key}"), std::slice::from_ref(value))), None],
        Query::In(within) => [in_vpcs(within), None],
        Query::UsingGroups(groups) => [Some(filter("group-id", groups)), None],
    };
    Form::new().list("Filter", filters.into_iter().flatten()).set("NextToken", token)
}

/// EC2 and Route 53 write an empty element for many a value that is not there.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

#[derive(Deserialize)]
pub struct Tag {
    key: String,
    value: Option<String>,
}

pub fn tags(tags: Option<Items<Tag>>) -> Tags {
    tags.into_iter().flatten().map(|tag| (tag.key, tag.value.unwrap_or_default())).collect()
}

pub fn tag_list(tags: &Tags) -> impl Iterator<Item = Form> {
    tags.iter().map(|(key, value)| Form::new().set("Key", &**key).set("Value", &**value))
}

pub async fn tag(ec2: &Client, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
    let tags = [(key.into(), value.into())].into();
    ec2.send(permit, &CREATE_TAGS, Form::new().set("ResourceId", ids).list("Tag", tag_list(&tags))).await
}

#[derive(Deserialize)]
pub struct Operator {
    managed: Option<bool>,
}

pub fn is_managed(operator: Option<Operator>) -> bool {
    operator.is_some_and(|operator| operator.managed == Some(true))
}

/// Of a volume or a network interface.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub instance_id: Option<String>,
    pub delete_on_termination: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnets {
    pub subnet_set: Items<Subnet>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    pub subnet_id: String,
    pub vpc_id: String,
    pub availability_zone: String,
}

/// Of a gateway.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VpcAttachment {
    vpc_id: Option<String>,
    state: Option<String>,
}

pub fn attached_vpc(attachments: Option<Items<VpcAttachment>>) -> Option<String> {
    attachments
        .into_iter()
        .flatten()
        .filter(|its| its.state.as_deref() != Some("detached"))
        .find_map(|its| given(its.vpc_id))
}

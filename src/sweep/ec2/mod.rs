//! The EC2 resources that both teardowns remove.

pub mod group;
pub mod instance;
pub mod interface;
pub mod template;

use aws_sdk_ec2::types::{Filter, GroupIdentifier, OperatorResponse, Tag};

use super::{Query, Ref};
use crate::aws::{self, Sdk, Session, Tags};
use crate::engine::{Api, Reply};

pub static CREATE_TAGS: Api = Api::write("ec2", "CreateTags");

pub type Ec2 = Sdk<aws_sdk_ec2::Client>;

pub fn connect(session: &Session) -> Ec2 {
    aws::connect!(aws_sdk_ec2, session)
}

pub fn filter(name: &str, values: &[String]) -> Filter {
    Filter::builder().name(name).set_values(Some(values.into())).build()
}

/// A query as EC2's filters. `own` is the filter that finds the type by id, or by name if it has one of that kind.
pub fn filters(query: &Query, own: &str) -> Option<Vec<Filter>> {
    let within = |vpcs: &[String]| (!vpcs.is_empty()).then(|| filter("vpc-id", vpcs));
    let filters = match query {
        Query::All => [None, None],
        Query::Named(name) => [Some(filter(own, std::slice::from_ref(name))), None],
        Query::Ids(ids) => [Some(filter(own, ids)), None],
        Query::Tagged { keys, vpcs } => [Some(filter("tag-key", keys)), within(vpcs)],
        Query::TagIs(key, value) => [Some(filter(&format!("tag:{key}"), std::slice::from_ref(value))), None],
        Query::InVpcs(vpcs) => [within(vpcs), None],
        Query::UsingGroups(groups) => [Some(filter("group-id", groups)), None],
    };
    Some(filters.into_iter().flatten().collect())
}

pub fn tags(tags: &[Tag]) -> Tags {
    aws::tags(tags.iter().map(|tag| (tag.key(), tag.value())))
}

pub fn is_managed(operator: Option<&OperatorResponse>) -> bool {
    operator.and_then(OperatorResponse::managed) == Some(true)
}

fn groups(groups: &[GroupIdentifier]) -> impl Iterator<Item = Ref> {
    groups.iter().filter_map(|used| Some((group::NAME, used.group_id()?.into())))
}

async fn tag(ec2: &Ec2, ids: &[String], key: &str, value: &str) -> Reply<()> {
    let request =
        ec2.client.create_tags().set_resources(Some(ids.into())).tags(Tag::builder().key(key).value(value).build());
    ec2.reply(request.send().await).map(drop)
}

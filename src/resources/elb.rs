//! What the two load balancing APIs have in common.

use serde::Deserialize;

use super::{Details, Resource};
use crate::aws::protocols::{Client, Form, MemberTags, Members};
use crate::engine::{Api, CallError, CallResult};
use crate::model::ResourceEvidence;

pub const SERVICE: &str = "elasticloadbalancing";

pub static LIST: Api = Api::read(SERVICE, "DescribeLoadBalancers");
pub static DELETE: Api = Api::delete(SERVICE, "DeleteLoadBalancer");
pub static DESCRIBE_TAGS: Api = Api::read(SERVICE, "DescribeTags");
pub const TAGS: Option<Details> = Some(Details { api: &DESCRIBE_TAGS, per_call: 20 });

pub fn page(token: Option<String>) -> Form {
    Form::new().set("PageSize", 400).set("Marker", token)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct TagDescriptions<T> {
    pub tag_descriptions: Members<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TaggedByArn {
    resource_arn: String,
    tags: Option<MemberTags>,
}

/// ELB lists even a resource without tags, so one that a reply leaves out must not pass for unmarked.
pub fn add_tags(
    mut batch: Vec<Resource>,
    described: impl Iterator<Item = (String, Option<MemberTags>)>,
) -> CallResult<Vec<Resource>> {
    let mut by_id: std::collections::BTreeMap<_, _> = described.collect();
    for resource in &mut batch {
        let tags = by_id
            .remove(&resource.id)
            .ok_or_else(|| CallError::incomplete("entry for a resource that was asked about"))?;
        resource.tags = tags.unwrap_or_default().into();
    }
    Ok(batch)
}

pub async fn with_v2_tags(elb: &Client, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
    let form = Form::new().list("ResourceArns", batch.iter().map(|resource| &*resource.id));
    let reply: TagDescriptions<TaggedByArn> = elb.call(&DESCRIBE_TAGS, form).await?;
    add_tags(batch, reply.tag_descriptions.into_iter().map(|each| (each.resource_arn, each.tags)))
}

/// The ARN ends in `/NAME/ID`.
pub fn named_by_arn(arn: &str) -> ResourceEvidence {
    ResourceEvidence::named(arn.rsplit('/').nth(1).map(Into::into))
}

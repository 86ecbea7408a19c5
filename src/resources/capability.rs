//! Capabilities, which block the cluster's deletion. What one has made stays.

use async_trait::async_trait;
use aws_sdk_eks::types::CapabilitySummary;

use super::eks::{self, Eks};
use super::{Calls, Query, Resource, ResourceType};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("eks:capability");

pub static TYPE: ResourceType = ResourceType {
    details: eks::described_by(&Api::read("eks", "DescribeCapability")),
    ..eks::eks_type(KIND, &Api::read("eks", "ListCapabilities"), &Api::delete("eks", "DeleteCapability"), |session| {
        Box::new(Capabilities(Eks::new(session)))
    })
};

struct Capabilities(Eks);

#[async_trait(?Send)]
impl Calls for Capabilities {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let request = self.0.client().list_capabilities().cluster_name(query.name()?).max_results(eks::PAGE_SIZE);
        let names = |listed: Vec<CapabilitySummary>| listed.into_iter().filter_map(|it| it.capability_name).collect();
        let reply = self.0.reply(request.set_next_token(token).send().await);
        let reply = reply.map(|page| (page.capabilities.map(names), page.next_token));
        eks::children(query, reply, &[eks::NOT_IN_REGION, eks::NOT_ON_OUTPOSTS])
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let (cluster, name) = eks::names(&batch)?;
        let request = self.0.client().describe_capability().cluster_name(cluster).capability_name(name);
        let output = self.0.reply(request.send().await)?;
        let capability = output.capability().ok_or_else(|| CallError::incomplete("capability"))?;
        let issues = capability.health().into_iter().flat_map(|health| health.issues());
        let issues =
            issues.map(|issue| eks::issue(issue.code().map(|code| code.as_str()), issue.message(), &[])).collect();
        eks::with_state(batch, capability.status().map(|status| status.as_str()), issues)
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (cluster, name) = eks::names(batch)?;
        let request = self.0.client().delete_capability().cluster_name(cluster).capability_name(name);
        self.0.reply(request.send().await).map(drop)
    }
}

//! Capabilities, which block the cluster's deletion. What one has made stays.

use async_trait::async_trait;

use super::Kind;
use super::child::{self, Eks};
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::{Calls, Query, Resource, Type};

pub const NAME: &str = "eks:capability";

pub static TYPE: Type = Type {
    details: child::described_by(&Api::read("eks", "DescribeCapability")),
    ..child::eks_type(NAME, &Api::read("eks", "ListCapabilities"), &Api::write("eks", "DeleteCapability"), |session| {
        Box::new(Capabilities(Eks::new(session)))
    })
};

pub static KIND: Kind = child::kind(&TYPE);

struct Capabilities(Eks);

#[async_trait(?Send)]
impl Calls for Capabilities {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request =
            self.0.client().list_capabilities().cluster_name(child::cluster_of(query)).max_results(child::PAGE_SIZE);
        let output = self.0.reply(request.set_next_token(token).send().await)?;
        let names = output
            .capabilities
            .as_ref()
            .map(|listed| listed.iter().filter_map(|capability| capability.capability_name()));
        child::page(query, names, output.next_token())
    }

    async fn details(&self, batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        let (cluster, name) = child::names(&batch)?;
        let output = self
            .0
            .reply(self.0.client().describe_capability().cluster_name(cluster).capability_name(name).send().await)?;
        let capability = output.capability().ok_or_else(|| Fault::incomplete("capability"))?;
        let issues = capability.health().into_iter().flat_map(|health| health.issues());
        let issues =
            issues.map(|issue| child::issue(issue.code().map(|code| code.as_str()), issue.message(), &[])).collect();
        child::with_state(batch, capability.status().map(|status| status.as_str()), issues)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let (cluster, name) = child::names(batch)?;
        self.0
            .reply(self.0.client().delete_capability().cluster_name(cluster).capability_name(name).send().await)
            .map(drop)
    }
}

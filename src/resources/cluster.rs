//! An EKS control plane.

use async_trait::async_trait;
use aws_sdk_eks::types::Cluster;

use super::eks::{self, Eks};
use super::{Calls, Protection, Query, Resource, ResourceType, security_group};
use crate::aws;
use crate::engine::{Api, CallError, CallResult, Page};

pub const NAME: &str = "eks:cluster";
// The names of its facts.
pub const ENDPOINT: &str = "endpoint";
pub const AUTHORITY: &str = "authority";
pub const ISSUER: &str = "issuer";
pub const AUTO_MODE: &str = "auto-mode";
pub const OUTPOST_ID: &str = "outpost-id";
pub const CONNECTOR: &str = "connector";

pub static TYPE: ResourceType = ResourceType {
    protection: Some(Protection {
        read: None,
        lift: &Api::write("eks", "UpdateClusterConfig"),
        guards: &["deletionProtection"],
    }),
    ..eks::eks_type(NAME, &Api::read("eks", "DescribeCluster"), &Api::write("eks", "DeleteCluster"), |session| {
        Box::new(Clusters(Eks::new(session)))
    })
};

struct Clusters(Eks);

fn resource(cluster: &Cluster) -> CallResult<Resource> {
    let network = cluster.resources_vpc_config();
    let groups = network
        .into_iter()
        .flat_map(|network| network.security_group_ids().iter().chain(&network.cluster_security_group_id));
    let facts = [
        (ENDPOINT, cluster.endpoint()),
        (AUTHORITY, cluster.certificate_authority().and_then(|authority| authority.data())),
        (ISSUER, cluster.identity().and_then(|identity| identity.oidc()?.issuer())),
        (AUTO_MODE, cluster.compute_config().filter(|compute| compute.enabled() == Some(true)).map(|_| "on")),
        (OUTPOST_ID, cluster.outpost_config().and(cluster.id())),
        (CONNECTOR, cluster.connector_config().map(|_| "on")),
    ];
    Ok(Resource {
        state: cluster.status().ok_or_else(|| CallError::incomplete("status"))?.as_str().into(),
        tags: cluster.tags().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect(),
        vpc: network.and_then(|network| network.vpc_id()).filter(|vpc| !vpc.is_empty()).map(Into::into),
        created: Some(aws::timestamp(cluster.created_at()).ok_or_else(|| CallError::incomplete("creation time"))?),
        protected: Some(cluster.deletion_protection() == Some(true)),
        uses: groups.map(|id| (security_group::NAME, id.clone())).collect(),
        facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect(),
        ..Resource::named(cluster.name().unwrap_or_default())?
    })
}

#[async_trait(?Send)]
impl Calls for Clusters {
    async fn list(&self, query: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let name = eks::cluster_of(query);
        let output = self.0.reply(self.0.client().describe_cluster().name(name).send().await)?;
        let cluster = output.cluster().filter(|cluster| cluster.name() == Some(name));
        Page::of([resource(cluster.ok_or_else(|| CallError::incomplete("description of this cluster"))?)], None)
    }

    async fn unprotect(&self, cluster: &Resource, _: &str) -> CallResult<()> {
        self.0
            .reply(self.0.client().update_cluster_config().name(&cluster.id).deletion_protection(false).send().await)
            .map(drop)
    }

    async fn delete(&self, batch: &[Resource]) -> CallResult<()> {
        self.0.reply(self.0.client().delete_cluster().name(&Resource::only(batch)?.id).send().await).map(drop)
    }
}

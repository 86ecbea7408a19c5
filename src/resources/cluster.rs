//! An EKS control plane.

use async_trait::async_trait;
use aws_sdk_eks::types::Cluster;

use super::eks::{self, Eks};
use super::{Calls, ControlPlane, Facts, Protection, Query, Resource, ResourceType, security_group};
use crate::aws;
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = eks::CLUSTER;

pub static LIST_CLUSTERS: Api = Api::read("eks", "ListClusters");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    protection: Some(Protection {
        read: None,
        lift: &Api::delete("eks", "UpdateClusterConfig"),
        guards: &["deletionProtection"],
    }),
    ..eks::eks_type(KIND, &Api::read("eks", "DescribeCluster"), &Api::delete("eks", "DeleteCluster"), |session| {
        Box::new(Clusters(Eks::new(session)))
    })
};

struct Clusters(Eks);

fn resource(cluster: &Cluster) -> CallResult<Resource> {
    let network = cluster.resources_vpc_config();
    let groups = network
        .into_iter()
        .flat_map(|network| network.security_group_ids().iter().chain(&network.cluster_security_group_id));
    let text = |value: Option<&str>| value.map(String::from);
    let control_plane = ControlPlane {
        name: cluster.name().unwrap_or_default().into(),
        endpoint: text(cluster.endpoint()),
        authority: text(cluster.certificate_authority().and_then(|authority| authority.data())),
        issuer: text(cluster.identity().and_then(|identity| identity.oidc()?.issuer())),
        outpost_id: text(cluster.outpost_config().and(cluster.id())),
        is_auto_mode: cluster.compute_config().is_some_and(|compute| compute.enabled() == Some(true)),
        roles: eks::role_names([
            cluster.role_arn(),
            cluster.compute_config().and_then(|compute| compute.node_role_arn()),
        ]),
        is_connected: cluster.connector_config().is_some(),
    };
    let tags = || cluster.tags().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect();
    Ok(Resource {
        state: cluster.status().ok_or_else(|| CallError::incomplete("status"))?.as_str().into(),
        tags: tags(),
        evidence: ResourceEvidence { tags: Some(tags()), ..ResourceEvidence::default() },
        vpc: network.and_then(|network| network.vpc_id()).filter(|vpc| !vpc.is_empty()).map(Into::into),
        created: Some(aws::timestamp(cluster.created_at()).ok_or_else(|| CallError::incomplete("creation time"))?),
        protected: Some(cluster.deletion_protection() == Some(true)),
        uses: groups.map(|id| security_group::KIND.id(id)).collect(),
        facts: Facts::Cluster(control_plane.into()),
        ..Resource::named(cluster.name().unwrap_or_default())?
    })
}

#[async_trait(?Send)]
impl Calls for Clusters {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        if let Query::All = query {
            let request = self.0.client().list_clusters().max_results(eks::PAGE_SIZE).set_next_token(token);
            let output = self.0.reply(request.send().await)?;
            let names = output.clusters.as_ref().ok_or_else(|| CallError::incomplete("list"))?;
            return Page::of(names.iter().map(|name| Resource::named(name)), output.next_token());
        }
        let name = query.name()?;
        let output = self.0.reply(self.0.client().describe_cluster().name(name).send().await)?;
        let cluster = output.cluster().filter(|cluster| cluster.name() == Some(name));
        Page::of([resource(cluster.ok_or_else(|| CallError::incomplete("description of this cluster"))?)], None)
    }

    async fn unprotect(&self, _: &Permit, cluster: &Resource, _: &str) -> CallResult<()> {
        let request = self.0.client().update_cluster_config().name(&cluster.id).deletion_protection(false);
        self.0.reply(request.send().await).map(drop)
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.reply(self.0.client().delete_cluster().name(&Resource::only(batch)?.id).send().await).map(drop)
    }
}

//! The control plane. Whatever need not wait for it goes before it, since a rerun knows most while it stands.

use async_trait::async_trait;
use aws_sdk_eks::types::Cluster;

use super::child::{self, Eks};
use super::{Kind, capability, fargate_profile, instance_profile, log_group, nodegroup, oidc_provider, volume};
use crate::aws;
use crate::eks::Options;
use crate::eks::scope::Scope;
use crate::engine::{Api, Fault, Page, Reply};
use crate::report::Problem;
use crate::sweep::ec2::{group, template};
use crate::sweep::{Calls, Claim, Phase, Protection, Query, Resource, Type};

pub const NAME: &str = "eks:cluster";
// The names of its facts.
pub const ENDPOINT: &str = "endpoint";
pub const AUTHORITY: &str = "authority";
pub const ISSUER: &str = "issuer";
pub const AUTO_MODE: &str = "auto-mode";
pub const OUTPOST_ID: &str = "outpost-id";
const CONNECTOR: &str = "connector";

pub static TYPE: Type = Type {
    protection: Some(Protection { read: None, lift: &Api::write("eks", "UpdateClusterConfig") }),
    ..child::eks_type(NAME, &Api::read("eks", "DescribeCluster"), &Api::write("eks", "DeleteCluster"), |session| {
        Box::new(Clusters(Eks::new(session)))
    })
};

pub static KIND: Kind = Kind {
    phase,
    after: &[oidc_provider::NAME, template::NAME, instance_profile::NAME, volume::NAME, log_group::NAME],
    needs_gone: &[capability::NAME, nodegroup::NAME, fargate_profile::NAME, oidc_provider::NAME],
    depends_on: &[group::NAME, oidc_provider::NAME],
    ..Kind::new(&TYPE, |scope| Some(Query::Named(scope.name.into())), |scope, _| Claim::Ours(scope.arn.into()))
};

fn phase(scope: &Scope, _: &Resource, phase: Phase) -> Phase {
    match scope.relations.values().find_map(|relations| relations.stranded.as_ref()) {
        Some(kept) if !matches!(phase, Phase::Leaving | Phase::Gone) => {
            let message = format!("EKS would delete {kept} along with the cluster, and that is to be kept.");
            let hint = "See the reason in its row. Take off the mark that keeps it, or delete it, then run it again.";
            Phase::Stuck(Box::new(Problem::failed("WouldTakeKept", message, hint)))
        }
        _ => phase,
    }
}

pub fn check_can_be_torn_down(cluster: &Resource, arn: &str, options: &Options) -> Result<(), Problem> {
    if options.orphans_in.is_some() {
        let message = format!("--orphans is for a cluster that is gone, and {arn} exists.");
        return Err(Problem::failed("ClusterExists", message, "Drop --orphans to tear this cluster down."));
    }
    if cluster.facts.contains_key(CONNECTOR) {
        let hint = format!(
            "EKS does not run it. To remove the registration: aws eks deregister-cluster --name {}",
            cluster.id
        );
        return Err(Problem::failed(
            "ConnectedCluster",
            "This cluster is only registered with EKS, through the connector.",
            hint,
        ));
    }
    Ok(())
}

struct Clusters(Eks);

fn resource(cluster: &Cluster) -> Reply<Resource> {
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
        state: cluster.status().ok_or_else(|| Fault::incomplete("status"))?.as_str().into(),
        tags: cluster.tags().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect(),
        vpc: network.and_then(|network| network.vpc_id()).filter(|vpc| !vpc.is_empty()).map(Into::into),
        created: Some(aws::timestamp(cluster.created_at()).ok_or_else(|| Fault::incomplete("creation time"))?),
        protected: Some(cluster.deletion_protection() == Some(true)),
        uses: groups.map(|id| (group::NAME, id.clone())).collect(),
        facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect(),
        ..Resource::named(cluster.name())?
    })
}

#[async_trait(?Send)]
impl Calls for Clusters {
    async fn list(&self, query: &Query, _: Option<String>) -> Reply<Page<Resource>> {
        let name = child::cluster_of(query);
        let output = self.0.reply(self.0.client().describe_cluster().name(name).send().await)?;
        let cluster = output.cluster().filter(|cluster| cluster.name() == Some(name));
        Page::of([resource(cluster.ok_or_else(|| Fault::incomplete("description of this cluster"))?)], None)
    }

    async fn unprotect(&self, cluster: &Resource) -> Reply<()> {
        self.0
            .reply(self.0.client().update_cluster_config().name(&cluster.id).deletion_protection(false).send().await)
            .map(drop)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0.reply(self.0.client().delete_cluster().name(&Resource::only(batch)?.id).send().await).map(drop)
    }
}

//! The clusters of one region. EKS lists only their names, so each description is kept: a cluster cannot change its VPC.

use std::time::Duration;

use super::cache::Cache;
use crate::engine::Stop;
use crate::resources::cluster::LIST_CLUSTERS;
use crate::resources::{Query, Resource, ResourceType, cluster, fargate_profile, nodegroup};
use crate::teardown::Finder;

pub const DESCRIBES_AT_ONCE: usize = 8;
/// It takes longer than this to delete a cluster and make another of its name.
const DESCRIPTIONS_LAST: Duration = Duration::from_secs(300);
/// A node group can be added at any time.
pub const CHILDREN_LAST: Duration = Duration::from_secs(60);
pub static WITH_ROLES: [&ResourceType; 3] = [&cluster::TYPE, &nodegroup::TYPE, &fargate_profile::TYPE];

/// A cluster, a node group or a Fargate profile that runs with a role.
#[derive(Clone)]
pub struct RoleUser {
    pub role: String,
    pub cluster: String,
    pub id: String,
}

impl RoleUser {
    /// One for each of the resource's roles.
    pub fn of(Resource { id, facts, .. }: &Resource) -> impl Iterator<Item = Self> {
        let cluster = id.split('/').next().unwrap_or(id);
        facts.roles().iter().map(move |role| Self { role: role.clone(), cluster: cluster.into(), id: id.clone() })
    }
}

pub async fn cluster_names(finder: &Finder) -> Result<Vec<String>, Stop> {
    let calls = finder.calls(&cluster::TYPE);
    let listed = finder.run.read_all(&LIST_CLUSTERS, |token| calls.list(&Query::All, token)).await?;
    Ok(listed.into_iter().map(|cluster| cluster.id).collect())
}

/// The cluster's resources of one type, described.
pub async fn of_cluster(finder: &Finder, of: &'static ResourceType, name: &str) -> Result<Vec<Resource>, Stop> {
    finder.with_details(of, finder.search(of, &Query::Named(name.into()), &[]).await?).await
}

#[derive(Default)]
pub struct Neighbours {
    clusters: Cache<Resource>,
    children: Cache<Resource>,
}

impl Neighbours {
    /// Every cluster but `own`. Those that `matter` are described anew, as a listing may still show one that has gone.
    pub async fn clusters(
        &self,
        finder: &Finder,
        own: &str,
        matters: impl Fn(&Resource) -> bool,
    ) -> Result<Vec<Resource>, Stop> {
        let names = cluster_names(finder).await?;
        let others = names.iter().filter(|name| *name != own);
        let reads = others.map(|name| (name.clone(), of_cluster(finder, &cluster::TYPE, name)));
        let is_fresh =
            |age, known: &[Resource]| age < DESCRIPTIONS_LAST && known.first().is_some_and(|it| !matters(it));
        self.clusters.get(reads, DESCRIBES_AT_ONCE, is_fresh).await
    }

    /// What runs with one of `roles`, outside the cluster `own`.
    pub async fn users_of(&self, finder: &Finder, own: &str, roles: &[String]) -> Result<Vec<RoleUser>, Stop> {
        let matters = |cluster: &Resource| cluster.facts.roles().iter().any(|role| roles.contains(role));
        let clusters = self.clusters(finder, own, matters).await?;
        let children = async |name: &str| {
            let nodegroups = of_cluster(finder, &nodegroup::TYPE, name).await?;
            Ok([nodegroups, of_cluster(finder, &fargate_profile::TYPE, name).await?].concat())
        };
        let reads = clusters.iter().map(|cluster| (cluster.id.clone(), children(&cluster.id)));
        let children = self.children.get(reads, DESCRIBES_AT_ONCE, |age, _| age < CHILDREN_LAST).await?;
        Ok(clusters.iter().chain(&children).flat_map(RoleUser::of).filter(|user| roles.contains(&user.role)).collect())
    }

    pub async fn forget_children(&self) {
        self.children.clear().await;
    }
}

//! The clusters of one region. EKS lists only their names, so each description is kept: a cluster cannot change its VPC.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::engine::Stop;
use crate::resources::cluster::LIST_CLUSTERS;
use crate::resources::{Query, Resource, ResourceType, cluster, fargate_profile, nodegroup};
use crate::teardown::Finder;

const DESCRIBES_AT_ONCE: usize = 8;
/// It takes longer than this to delete a cluster and make another of its name.
const DESCRIPTIONS_LAST: Duration = Duration::from_secs(300);
/// A node group can be added at any time.
pub const CHILDREN_LAST: Duration = Duration::from_secs(60);

type Cache = Mutex<BTreeMap<String, (Instant, Vec<Resource>)>>;

/// A cluster, a node group or a Fargate profile that runs with a role.
pub struct RoleUser {
    pub role: String,
    pub cluster: String,
    pub id: String,
}

#[derive(Default)]
pub struct Neighbours {
    clusters: Cache,
    children: Cache,
}

/// What `read` gives for each name, from the cache where `is_fresh` allows.
async fn cached(
    cache: &Cache,
    names: Vec<String>,
    is_fresh: impl Fn(Duration, &[Resource]) -> bool,
    read: impl AsyncFn(&str) -> Result<Vec<Resource>, Stop>,
) -> Result<Vec<Resource>, Stop> {
    let mut cache = cache.lock().await;
    cache.retain(|_, (at, known)| is_fresh(at.elapsed(), known));
    let unknown: Vec<_> = names.iter().filter(|name| !cache.contains_key(*name)).collect();
    let read = async |name: &String| Ok::<_, Stop>((name.clone(), (Instant::now(), read(name).await?)));
    let found: Vec<_> = futures::stream::iter(unknown).map(read).buffered(DESCRIBES_AT_ONCE).try_collect().await?;
    cache.extend(found);
    Ok(names.iter().filter_map(|name| cache.get(name)).flat_map(|(_, known)| known.clone()).collect())
}

impl Neighbours {
    /// Every cluster but `own`. Those that `matter` are described anew, as a listing may still show one that has gone.
    pub async fn clusters(
        &self,
        finder: &Finder,
        own: &str,
        matters: impl Fn(&Resource) -> bool,
    ) -> Result<Vec<Resource>, Stop> {
        let calls = finder.calls(&cluster::TYPE);
        let listed = finder.run.read_all(&LIST_CLUSTERS, |token| calls.list(&Query::All, token)).await?;
        let names = listed.into_iter().map(|cluster| cluster.id).filter(|name| name != own).collect();
        let is_fresh =
            |age, known: &[Resource]| age < DESCRIPTIONS_LAST && known.first().is_some_and(|it| !matters(it));
        let describe = async |name: &str| finder.search(&cluster::TYPE, &Query::Named(name.into()), &[]).await;
        cached(&self.clusters, names, is_fresh, describe).await
    }

    /// What runs with a role that `matters`, outside the cluster `own`.
    pub async fn users_of(
        &self,
        finder: &Finder,
        own: &str,
        matters: impl Fn(&String) -> bool,
    ) -> Result<Vec<RoleUser>, Stop> {
        let mut users = self.clusters(finder, own, |cluster| cluster.facts.roles().iter().any(&matters)).await?;
        let names = users.iter().map(|cluster| cluster.id.clone()).collect();
        let of_type = async |of: &'static ResourceType, name: &str| {
            finder.with_details(of, finder.search(of, &Query::Named(name.into()), &[]).await?).await
        };
        let children = async |name: &str| {
            Ok([of_type(&nodegroup::TYPE, name).await?, of_type(&fargate_profile::TYPE, name).await?].concat())
        };
        users.extend(cached(&self.children, names, |age, _| age < CHILDREN_LAST, children).await?);
        let mut found = Vec::new();
        for Resource { id, facts, .. } in &users {
            let cluster = id.split('/').next().unwrap_or(id);
            let roles = facts.roles().iter().filter(|role| matters(role));
            found.extend(roles.map(|role| RoleUser { role: role.clone(), cluster: cluster.into(), id: id.clone() }));
        }
        Ok(found)
    }

    /// To be called before deletions that must not rest on what the plan has read.
    pub async fn forget_children(&self) {
        self.children.lock().await.clear();
    }
}

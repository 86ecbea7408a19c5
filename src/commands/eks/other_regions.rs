//! IAM is global, so a cluster in any region may run with a role that a stack holds.

use std::rc::Rc;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::Instant;

use super::cache::Cache;
use super::neighbours::{CHILDREN_LAST, DESCRIBES_AT_ONCE, RoleUser, WITH_ROLES, cluster_names, of_cluster};
use crate::aws::identity::DESCRIBE_REGIONS;
use crate::commands::Cloud;
use crate::engine::{Class, Run, Stop, with_patience};
use crate::model::Code;
use crate::resources::Connect;
use crate::resources::cluster::LIST_CLUSTERS;
use crate::teardown::Finder;

/// A private network may reach only its own region.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct OtherRegions {
    finders: Vec<Finder>,
    /// By region.
    users: Cache<RoleUser>,
}

/// Gives nothing, and a warning, for a read that was refused or not answered.
fn or_warn<T>(run: &Run, place: &str, read: Result<Vec<T>, Stop>) -> Result<Vec<T>, Stop> {
    let Err(Stop::Call(error)) = read else { return read };
    run.forget_trouble();
    let why = error.problem().message;
    run.state
        .warn(Code::NotSearched, format!("Whether a cluster in {place} runs with a stack's role is not known: {why}"));
    Ok(Vec::new())
}

/// Each read stands alone, so a cluster that cannot be described hides no other.
async fn role_users(finder: &Finder) -> Result<Vec<RoleUser>, Stop> {
    let run = &finder.run;
    let names = match with_patience(&LIST_CLUSTERS, PATIENCE, cluster_names(finder)).await {
        // Many organizations close most regions, so that needs no warning.
        Err(Stop::Call(error)) if matches!(error.class(), Class::Denied | Class::Unauthenticated) => Vec::new(),
        names => or_warn(run, &run.region, names)?,
    };
    let began = Instant::now();
    let mut reads = futures::stream::iter(names.iter().flat_map(|name| WITH_ROLES.map(|of| (of, name))))
        .map(|(of, name)| {
            with_patience(of.list, PATIENCE.saturating_sub(began.elapsed()), of_cluster(finder, of, name))
        })
        .buffer_unordered(DESCRIBES_AT_ONCE);
    let mut users = Vec::new();
    while let Some(read) = reads.next().await {
        users.extend(or_warn(run, &run.region, read)?.iter().flat_map(RoleUser::of));
    }
    let placed = |name: String| format!("{name} in {}", run.region);
    Ok(users.into_iter().map(|user| RoleUser { cluster: placed(user.cluster), id: placed(user.id), ..user }).collect())
}

impl OtherRegions {
    pub async fn list(run: &Run, cloud: &Cloud<'_, dyn Connect>) -> Result<Rc<Self>, Stop> {
        let enabled = run.read(&DESCRIBE_REGIONS, || cloud.account.enabled_regions());
        let enabled = with_patience(&DESCRIBE_REGIONS, PATIENCE, enabled).await;
        let finder = |name: String| Finder::new(&run.in_region(&name), (cloud.region)(&name));
        let finders = or_warn(run, "another region", enabled)?.into_iter().map(finder).collect();
        Ok(Rc::new(Self { finders, users: Cache::default() }))
    }

    /// Something that runs with one of `roles`, outside the region `own`.
    pub async fn user_of(&self, own: &str, roles: &[String]) -> Result<Option<RoleUser>, Stop> {
        let others = self.finders.iter().filter(|finder| *finder.run.region != *own);
        let reads = others.map(|finder| (finder.run.region.to_string(), role_users(finder)));
        let users = self.users.get(reads, usize::MAX, |age, _| age < CHILDREN_LAST).await?;
        Ok(users.into_iter().find(|user| roles.contains(&user.role)))
    }

    pub async fn forget(&self) {
        self.users.clear().await;
    }
}

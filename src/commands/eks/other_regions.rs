//! IAM is global, so a cluster in any region may run with a role that a stack holds.

use std::rc::Rc;
use std::time::Duration;

use futures::future::try_join_all;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::neighbours::{CHILDREN_LAST, Neighbours, RoleUser};
use crate::aws::identity::DESCRIBE_REGIONS;
use crate::commands::Cloud;
use crate::engine::{Class, Run, Stop};
use crate::model::Code;
use crate::resources::Connect;
use crate::teardown::Finder;

/// A private network may reach only its own region.
const PATIENCE: Duration = Duration::from_secs(30);

struct Region {
    finder: Finder,
    users: Mutex<Option<(Instant, Vec<RoleUser>)>>,
}

#[derive(Default)]
pub struct OtherRegions(Vec<Region>);

/// Gives `None`, and a warning, if `read` has no answer in time.
async fn if_possible<T>(run: &Run, what: &str, read: impl Future<Output = Result<T, Stop>>) -> Result<Option<T>, Stop> {
    let why = match timeout(PATIENCE, read).await {
        Ok(Ok(found)) => return Ok(Some(found)),
        Ok(Err(Stop::Call(error))) => error.problem().message,
        Ok(Err(stop)) => return Err(stop),
        Err(_) => format!("there was no answer within {}s", PATIENCE.as_secs()),
    };
    run.forget_trouble();
    run.state
        .warn(Code::NotSearched, format!("Whether a cluster in {what} runs with a stack's role is not known: {why}"));
    Ok(None)
}

impl Region {
    /// Many organizations close most regions, so a denial needs no warning.
    async fn read_users(&self) -> Result<Vec<RoleUser>, Stop> {
        match Neighbours::default().users_of(&self.finder, "", |_| true).await {
            Err(Stop::Call(error)) if matches!(error.class(), Class::Denied | Class::Unauthenticated) => Ok(Vec::new()),
            users => users,
        }
    }

    async fn user_of(&self, roles: &[String]) -> Result<Option<RoleUser>, Stop> {
        let mut known = self.users.lock().await;
        let run = &self.finder.run;
        if known.as_ref().is_none_or(|(at, _)| at.elapsed() >= CHILDREN_LAST) {
            let users = if_possible(run, &run.region, self.read_users()).await?;
            *known = Some((Instant::now(), users.unwrap_or_default()));
        }
        let user = known.iter().flat_map(|(_, users)| users).find(|user| roles.contains(&user.role));
        let placed = |name: &str| format!("{name} in {}", run.region);
        Ok(user.map(|user| RoleUser { role: user.role.clone(), cluster: placed(&user.cluster), id: placed(&user.id) }))
    }
}

impl OtherRegions {
    pub async fn list(run: &Run, cloud: &Cloud<'_, dyn Connect>) -> Result<Rc<Self>, Stop> {
        let enabled = run.read(&DESCRIBE_REGIONS, || cloud.account.enabled_regions());
        let region = |name: String| Region {
            finder: Finder::new(&run.in_region(&name), (cloud.region)(&name)),
            users: Mutex::default(),
        };
        Ok(Rc::new(Self(
            if_possible(run, "another region", enabled).await?.into_iter().flatten().map(region).collect(),
        )))
    }

    /// Something that runs with one of `roles`, outside the region `own`.
    pub async fn user_of(&self, own: &str, roles: &[String]) -> Result<Option<RoleUser>, Stop> {
        let others = self.0.iter().filter(|region| *region.finder.run.region != *own);
        Ok(try_join_all(others.map(|region| region.user_of(roles))).await?.into_iter().flatten().next())
    }
}

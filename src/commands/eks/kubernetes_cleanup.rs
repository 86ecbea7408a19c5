//! The optional Kubernetes step: deletes the objects whose controllers can clean up after them, and waits within a bound.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, timeout};

use super::Region;
use super::kubernetes::{ENTRANCES, Kubernetes, NODE_POOLS, Object, ObjectType};
use super::scope::Scope;
use super::search::Search;
use crate::engine::{Api, Goal, Mode, Next, Run, Stop, Verdict};
use crate::model::text::duration;
use crate::model::{Ref, Status, Target, not_in_plan};
use crate::resources::{Resource, cluster};
use crate::teardown::blocked_by;

const PROBE: Duration = Duration::from_secs(5);
static LIST: Api = Api::read("kubernetes", "KubernetesList");
static DELETE: Api = Api::delete("kubernetes", "KubernetesDelete");

fn reason_to_keep(scope: &Scope, of: &ObjectType, object: &Object) -> Option<String> {
    if let Some(kept) = of.takes_along.iter().find(|&&kind| scope.keeps(kind)) {
        return Some(format!("{kept} is kept, and deleting this would remove some"));
    }
    let relations = || of.takes_along.iter().filter_map(|kind| scope.ties.get(kind));
    let mut names: Vec<_> = object.addresses.iter().map(|address| address.to_lowercase()).collect();
    let aliases = relations()
        .flat_map(|relations| &relations.aliases)
        .filter(|aliases| aliases.iter().any(|alias| names.contains(alias)));
    let aliases: Vec<_> = aliases.flatten().cloned().collect();
    names.extend(aliases.into_iter().chain([object.path()]));
    let is_kept = names.iter().any(|name| relations().any(|relations| relations.fronts.contains(name)));
    is_kept.then(|| "its controller would delete something that stays".into())
}

fn add_row(search: &Search, of: &ObjectType, id: &str) -> Target {
    let target = search.finder.run.add_target(of.name, id, "delete");
    target.edit(|row| {
        (row.owner, row.why) =
            (Some(search.inventory.owner.as_str().into()), Some("so that its controller cleans up".into()))
    });
    target
}

/// The ids of those that a saved plan lists.
fn planned(search: &Search, of: &ObjectType) -> Vec<String> {
    search.inventory.part().iter().flat_map(|part| part.planned(of.name)).map(|item| item.id.clone()).collect()
}

/// For a cluster that is gone, and has taken its objects along.
pub fn confirm_planned(search: &Search) {
    for of in ENTRANCES.iter().chain(&NODE_POOLS) {
        for target in planned(search, of).iter().map(|id| add_row(search, of, id)) {
            target.saw("gone with the cluster");
            target.confirm();
        }
    }
}

pub struct KubernetesCleanup {
    run: Run,
    server: Box<dyn Kubernetes>,
    cluster: String,
    bound: Duration,
    first_seen: RefCell<Vec<(&'static ObjectType, Vec<Object>)>>,
    /// By type and path, each with whether its deletion was refused.
    rows: RefCell<BTreeMap<Ref, (Target, bool)>>,
    done: Cell<bool>,
}

impl KubernetesCleanup {
    /// Nothing, and a warning, if the cluster's own endpoint does not answer.
    pub async fn probe(run: &Run, region: &dyn Region, cluster: &Resource, bound: Duration) -> Option<Self> {
        let unreachable = |why: &str| {
            let message = format!(
                "Kubernetes in {} is out of reach ({why}), so its controllers will not clean up. settle will.",
                cluster.id
            );
            run.state.warn("KubernetesUnreachable", message);
        };
        let server = region.kubernetes(cluster).inspect_err(|why| unreachable(why)).ok()?;
        let trouble = match timeout(PROBE, run.read(&LIST, || server.list(&ENTRANCES[0], "v1", None))).await {
            Ok(Ok(_)) => None,
            Ok(Err(Stop::Call(error))) => Some(error.to_string()).filter(|_| !matches!(error.status, Some(403 | 404))),
            _ => Some("no answer within 5s".into()),
        };
        if let Some(why) = trouble {
            unreachable(&why);
            return None;
        }
        let (first_seen, rows, done) = Default::default();
        let cleanup = Self { run: run.clone(), server, cluster: cluster.id.clone(), bound, first_seen, rows, done };
        let listings = timeout(bound.max(PROBE), cleanup.list_all(ENTRANCES.iter().chain(&NODE_POOLS))).await;
        cleanup.first_seen.replace(listings.ok().and_then(Result::ok).unwrap_or_default());
        Some(cleanup)
    }

    async fn list(&self, of: &'static ObjectType) -> Result<Option<Vec<Object>>, Stop> {
        for version in of.versions {
            match self.run.read_all(&LIST, |token| self.server.list(of, version, token)).await {
                Err(Stop::Call(error)) if error.status == Some(404) => {}
                Err(Stop::Deadline) => return Err(Stop::Deadline),
                Err(stop) => {
                    let message = format!(
                        "The {} of {} cannot be listed, so none is deleted: {}",
                        of.plural,
                        self.cluster,
                        stop.problem().message
                    );
                    self.run.state.warn("KubernetesRefused", message);
                    return Ok(None);
                }
                Ok(objects) => return Ok(Some(objects)),
            }
        }
        Ok(Some(Vec::new()))
    }

    /// The objects of each type that may be listed.
    async fn list_all(
        &self,
        types: impl Iterator<Item = &'static ObjectType>,
    ) -> Result<Vec<(&'static ObjectType, Vec<Object>)>, Stop> {
        let listings = join_all(types.map(async |of| Ok(self.list(of).await?.map(|objects| (of, objects))))).await;
        listings.into_iter().filter_map(Result::transpose).collect()
    }

    pub fn plan(&self, search: &Search) {
        for (of, objects) in self.first_seen.take() {
            for id in planned(search, of) {
                let path = id.split_once('/').map_or(&*id, |(_, path)| path);
                self.rows.borrow_mut().insert((of.name, path.into()), (add_row(search, of, &id), false));
            }
            self.record(search, of, objects);
        }
    }

    pub fn first_not_in_plan(&self) -> Option<Ref> {
        self.rows.borrow().iter().find(|(_, (target, _))| target.has_error()).map(|(object, _)| object.clone())
    }

    /// Takes in a listing, and returns the objects that are still to go.
    fn record(&self, search: &Search, of: &'static ObjectType, objects: Vec<Object>) -> Vec<(Object, Target)> {
        let (mut rows, mut left) = (self.rows.borrow_mut(), Vec::new());
        let paths: Vec<_> = objects.iter().map(Object::path).collect();
        for (_, (target, _)) in rows
            .iter()
            .filter(|((kind, path), (target, _))| *kind == of.name && target.is_open() && !paths.contains(path))
        {
            target.saw("gone");
            target.saw_effect();
            target.confirm();
        }
        for (object, path) in objects.into_iter().zip(paths) {
            let (target, refused) = rows
                .entry((of.name, path))
                .or_insert_with_key(|(_, path)| (add_row(search, of, &format!("{}/{path}", self.cluster)), false));
            if target.is_open() {
                target.saw(if object.deleting { "deleting" } else { "present" });
                match reason_to_keep(&search.scope(), of, &object) {
                    Some(reason) => target.keep(reason),
                    None if *refused => {}
                    None if !object.deleting
                        && search.inventory.part().is_some_and(|part| part.permit(target, object.created).is_err()) =>
                    {
                        target.fail(not_in_plan())
                    }
                    None => left.push((object, target.clone())),
                }
            }
        }
        left
    }

    /// Deletes the objects and waits for them, once and within the bound.
    pub async fn clear(&self, search: &Search<'_>) -> Result<(), Stop> {
        let began = Instant::now();
        for types in [&ENTRANCES[..], &NODE_POOLS[..]].into_iter().filter(|_| !self.done.get()) {
            let left =
                self.bound.saturating_sub(began.elapsed()).max(PROBE.min(self.bound)).max(Duration::from_secs(1));
            match timeout(left, self.run.converge(&mut Emptying { cleanup: self, search, types })).await {
                Ok(Err(Stop::Deadline)) if self.run.looks_once() => {}
                Ok(outcome) => outcome?,
                Err(_) => {
                    let message = format!(
                        "It was still there after {}, perhaps for a finalizer that nobody removes.",
                        duration(began.elapsed())
                    );
                    let rows = self.rows.borrow();
                    let late = rows
                        .iter()
                        .filter(|((kind, _), (target, _))| target.is_open() && types.iter().any(|of| of.name == *kind));
                    late.for_each(|(_, (target, _))| target.warn("KubernetesTimeout", &message));
                }
            }
        }
        self.done.set(true);
        Ok(())
    }

    /// An object that is still there shares the fate of its cluster.
    pub fn close(&self, cluster_row: &Target) {
        for (target, _) in self.rows.borrow().values() {
            match cluster_row.status() {
                Some(Status::Confirmed) if target.status() == Some(Status::Kept) => target.saw("gone with the cluster"),
                _ if !target.is_open() => {}
                _ if self.run.mode == Mode::DryRun => target.plan(),
                Some(Status::Confirmed) => {
                    target.saw("gone with the cluster");
                    target.confirm();
                }
                Some(Status::Kept) => target.keep("it was not deleted, and the cluster stays"),
                Some(Status::Failed) => target.fail(blocked_by(&(cluster::KIND, self.cluster.clone()))),
                _ => {}
            }
        }
    }
}

struct Emptying<'r, 'a> {
    cleanup: &'r KubernetesCleanup,
    search: &'r Search<'a>,
    types: &'static [ObjectType],
}

impl Goal for Emptying<'_, '_> {
    type Seen = Vec<(&'static ObjectType, Vec<Object>)>;
    type Step = Vec<(&'static ObjectType, Object, Target)>;

    async fn look(&mut self) -> Result<Self::Seen, Stop> {
        self.cleanup.list_all(self.types.iter()).await
    }

    fn judge(&mut self, seen: Self::Seen) -> Result<Verdict<Self::Step>, Stop> {
        let mut left = Vec::new();
        for (of, objects) in seen {
            left.extend(
                self.cleanup.record(self.search, of, objects).into_iter().map(|(object, target)| (of, object, target)),
            );
        }
        if left.is_empty() {
            return Ok(Verdict::Done);
        }
        left.retain(|(_, object, _)| !object.deleting);
        Ok(if left.is_empty() { Verdict::Wait } else { Verdict::Act(left) })
    }

    async fn act(&mut self, objects: Self::Step) -> Result<Next, Stop> {
        let KubernetesCleanup { run, server, rows, .. } = self.cleanup;
        self.search.same_cluster(1).await?;
        for (of, object, target) in objects {
            let permit = &self.search.inventory.permit(&target, object.created)?;
            match run.write(&DELETE, permit, || server.delete(permit, of, &object)).await {
                Err(Stop::Call(error)) if matches!(error.status, Some(404 | 409)) => {}
                Err(Stop::Call(error)) if !error.should_retry() => {
                    target.warn("KubernetesRefused", format!("It could not be deleted: {error}"));
                    rows.borrow_mut().insert((of.name, object.path()), (target, true));
                }
                outcome => outcome?,
            }
        }
        Ok(Next::AfterPause)
    }
}

//! A cluster's Kubernetes objects as an owner. They are deleted so that their controllers clean up, and waited for only
//! within a bound: what is left of them goes with the cluster.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;
use tokio::time::{Instant, timeout};

use super::cluster::Cluster;
use super::rules::{NODES, Round};
use super::scope::Scope;
use super::ties::taken_along;
use crate::engine::Stop;
use crate::model::text::duration;
use crate::model::{Code, Kind, Status};
use crate::resources::kubernetes::{GATEWAY, INGRESS, NODE_POOL, SERVICE, TYPES, VERSIONS};
use crate::resources::{ControlPlane, Facts, Phase, Query, Resource, ResourceType, capability, cluster};
use crate::teardown::{
    Claim, Context, Entry, Finder, Findings, Focus, Found, Inventory, Owner, Role, Ruling, Setup, Stage,
};

const PROBE: Duration = Duration::from_secs(5);

fn reason_to_keep(scope: &Scope, kind: Kind, object: &Resource) -> Option<String> {
    if let Some(kept) = taken_along(kind).iter().find(|&&kind| scope.keeps(kind)) {
        return Some(format!("{kept} is kept, and deleting this would remove some"));
    }
    let ties = || taken_along(kind).iter().filter_map(|kind| scope.ties.get(kind));
    let addresses = if let Facts::Object(object) = &object.facts { &object.addresses[..] } else { &[] };
    let mut names: Vec<_> = addresses.iter().map(|address| address.to_lowercase()).collect();
    let aliases =
        ties().flat_map(|ties| &ties.aliases).filter(|aliases| aliases.iter().any(|alias| names.contains(alias)));
    let aliases: Vec<_> = aliases.flatten().cloned().collect();
    names.extend(aliases.into_iter().chain([object.label.clone()]));
    let is_kept = names.iter().any(|name| ties().any(|ties| ties.kept_k8s_names.contains(name)));
    is_kept.then(|| "its controller would delete something that stays".into())
}

/// Nothing, and a warning, if the type may not be listed.
async fn list(
    finder: &Finder,
    cluster: &Rc<ControlPlane>,
    of: &'static ResourceType,
) -> Result<Option<Vec<Resource>>, Stop> {
    for version in VERSIONS {
        match finder.search(of, &Query::InCluster(cluster.clone(), version), &[]).await {
            Err(Stop::Call(error)) if error.status == Some(404) => {}
            Err(Stop::Deadline) => return Err(Stop::Deadline),
            Err(stop) => {
                let kind = of.kind;
                let why = stop.problem().message;
                let message =
                    format!("The {kind} objects of {} cannot be listed, so none is deleted: {why}", cluster.name);
                finder.run.state.warn(Code::KubernetesRefused, message);
                return Ok(None);
            }
            Ok(objects) => return Ok(Some(objects)),
        }
    }
    Ok(Some(Vec::new()))
}

pub struct Objects<'a> {
    cluster: Rc<Cluster<'a>>,
    bound: Duration,
    memory: RefCell<ObjectListings>,
}

#[derive(Default)]
struct ObjectListings {
    /// The latest listing of each type that has had one.
    listed: BTreeMap<Kind, Vec<Resource>>,
    /// When the first of its stages began.
    began: Option<Instant>,
}

impl<'a> Objects<'a> {
    /// Nothing, and a warning, if a live cluster's own endpoint does not answer. One that is gone has taken its objects
    /// along, which a saved plan may list.
    pub async fn probe(finder: &Finder, cluster: Rc<Cluster<'a>>, bound: Option<Duration>) -> Option<Self> {
        let objects = Self { cluster, bound: bound.unwrap_or_default(), memory: RefCell::default() };
        if objects.cluster.facts.cluster.is_none() {
            return Some(objects);
        }
        let (control_plane, bound) = objects.cluster.facts.control_plane().zip(bound)?;
        let calls = finder.calls(&TYPES[0]);
        let query = Query::InCluster(control_plane.clone(), VERSIONS[0]);
        let trouble = match timeout(PROBE, finder.run.read(TYPES[0].list, || calls.list(&query, None))).await {
            Ok(Ok(_)) => None,
            Ok(Err(Stop::Call(error))) => Some(error.to_string()).filter(|_| !matches!(error.status, Some(403 | 404))),
            _ => Some("no answer within 5s".into()),
        };
        if let Some(why) = trouble {
            let name = objects.cluster.facts.name;
            let message = format!(
                "Kubernetes in {name} is out of reach ({why}), so its controllers will not clean up. settle will."
            );
            finder.run.state.warn(Code::KubernetesUnreachable, message);
            return None;
        }
        let listings =
            timeout(bound.max(PROBE), try_join_all(TYPES.iter().map(|of| list(finder, control_plane, of)))).await;
        let listings = TYPES.iter().zip(listings.ok().and_then(Result::ok).unwrap_or_default());
        objects.memory.borrow_mut().listed.extend(listings.filter_map(|(of, listed)| Some((of.kind, listed?))));
        Some(objects)
    }

    /// Judges the latest listing of one type. With `is_over`, nothing more is tried.
    fn judge(&self, of: &'static ResourceType, inventory: &Inventory, is_over: bool, findings: &mut Findings) {
        let Some(objects) = self.memory.borrow().listed.get(&of.kind).cloned() else { return };
        let mut found = Vec::new();
        for object in objects {
            let refusal = inventory.read(of.kind, &object.id, Entry::refusal).flatten();
            if let Some(error) = &refusal {
                findings.rule(
                    of,
                    &object.id,
                    Ruling::Warn(Code::KubernetesRefused, format!("It could not be deleted: {error}")),
                );
            }
            let phase = if is_over || refusal.is_some() {
                Phase::Later("the cluster to go".into())
            } else {
                (of.phase)(&object)
            };
            let kept_earlier =
                inventory.read(of.kind, &object.id, |entry| entry.row(|row| row.reason.clone())?).flatten();
            let reason = kept_earlier
                .map(|reason| reason.to_string())
                .or_else(|| reason_to_keep(&self.cluster.scope(), of.kind, &object));
            let claim = reason.map_or_else(|| Claim::Ours("so that its controller cleans up".into()), Claim::Kept);
            found.push(Found { resource: object, claim, phase });
        }
        findings.searches.push((of, found));
    }

    /// An object that is still there shares the fate of its cluster.
    fn follow_cluster(&self, context: Context<'_>) -> Findings {
        let principal = context.principal();
        let mut findings = Findings::default();
        let cluster_stays = principal.status(cluster::KIND, self.cluster.facts.name) == Some(Status::Kept)
            && (context.has_run(NODE_POOL) || !principal.has_work());
        for of in &TYPES {
            if self.cluster.scope().cluster_gone {
                for id in context.inventory.ids(of.kind) {
                    findings.rule(of, &id, Ruling::Gone(Some("gone with the cluster")));
                }
            } else {
                self.judge(of, context.inventory, context.has_run(of.kind), &mut findings);
            }
        }
        let left =
            Vec::from_iter(findings.to_go().filter(|_| cluster_stays).map(|(of, it)| (of, it.resource.id.clone())));
        for (of, id) in left {
            findings.rule(of, &id, Ruling::Keep("it was not deleted, and the cluster stays"));
        }
        findings
    }

    fn spent(&self) -> Duration {
        self.memory.borrow().began.map_or(Duration::ZERO, |began| began.elapsed())
    }
}

#[async_trait(?Send)]
impl Owner for Objects<'_> {
    fn setup(&self) -> Setup {
        let stage = |of: &'static ResourceType| Stage {
            // The other objects' controllers may run on a node pool's nodes.
            after: if of.kind == NODE_POOL { &[INGRESS, GATEWAY, SERVICE] } else { &[capability::KIND] },
            before: NODES,
            role: Role::Optional,
            ..Stage::remove(of, Round::Main as u8)
        };
        let is_known = |of: &&ResourceType| {
            self.cluster.facts.cluster.is_none() || self.memory.borrow().listed.contains_key(&of.kind)
        };
        Setup {
            rounds: Round::Main as u8..=Round::Groups as u8,
            planned: TYPES.iter().filter(is_known).collect(),
            late_kinds: &[INGRESS, GATEWAY, SERVICE, NODE_POOL],
            ..Setup::new(self.cluster.facts.name, &TYPES.each_ref().map(stage))
        }
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        let mut findings = Findings::default();
        match (focus, self.cluster.facts.control_plane()) {
            (Focus::Stage(Stage { of, .. }), Some(control_plane)) => {
                self.memory.borrow_mut().began.get_or_insert_with(Instant::now);
                let listed = list(context.finder, control_plane, of).await?;
                let is_over = listed.is_none();
                self.memory.borrow_mut().listed.extend(listed.map(|objects| (of.kind, objects)));
                self.judge(of, context.inventory, is_over, &mut findings);
            }
            (Focus::Overdue(Stage { of, .. }), _) => {
                let spent = duration(self.spent());
                for id in context.inventory.open(of.kind) {
                    let message =
                        format!("It was still there after {spent}, perhaps for a finalizer that nobody removes.");
                    findings.rule(of, &id, Ruling::Warn(Code::KubernetesTimeout, message));
                }
            }
            _ => return Ok(self.follow_cluster(context)),
        }
        Ok(findings)
    }

    /// Each stage runs once, and the node pools get a moment even if the others have used up the bound.
    fn time_for(&self, stage: &Stage, context: Context<'_>) -> Option<Duration> {
        let left = self.bound.saturating_sub(self.spent()).max(PROBE.min(self.bound)).max(Duration::from_secs(1));
        (self.cluster.facts.cluster.is_some() && !context.has_run(stage.name)).then_some(left)
    }

    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        self.cluster.check_identity(context).await
    }
}

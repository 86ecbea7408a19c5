//! The security groups that EMR made for one region's clusters, as an owner. They name each other, and so hold their VPC.

mod claims;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use self::claims::{SERVICE_ACCESS, Users, Verdicts, is_made_by_emr, judge};
use super::Request;
use super::api::{ACTIVE_STATES, DESCRIBE_CLUSTER, Detail, Emr, LIST_CLUSTERS, ListFilter};
use super::cluster::Tracked;
use crate::commands::terraform;
use crate::engine::{Api, Consent, Mode, Run, Stop};
use crate::model::{Remnant, Status, Target, VpcIds, Within};
use crate::resources::{
    Phase, Query, Resource, ResourceType, instance, network_interface, security_group, security_group_rule,
};
use crate::teardown::{Finder, Inventory, Owner, Stage, close, finish};

const OWNER: &str = "EMR's security groups";
const NODE_OF: &str = "aws:elasticmapreduce:job-flow-id";
/// For a search that the clusters need not wait for.
const PATIENCE: Duration = Duration::from_secs(5);

static STAGES: [Stage; 2] = [Stage::remove(&security_group_rule::TYPE, 0), Stage::remove(&security_group::TYPE, 1)];

pub fn calls() -> Vec<&'static Api> {
    let (groups, rules) = (&security_group::TYPE, &security_group_rule::TYPE);
    vec![groups.list, groups.delete, rules.delete, network_interface::TYPE.list, instance::TYPE.list]
}

pub struct ManagedGroups<'a> {
    finder: Finder,
    inventory: Inventory,
    emr: Rc<dyn Emr>,
    request: &'a Request,
    /// The run's clusters, by id.
    clusters: BTreeMap<String, Target>,
    /// By cluster, of the run or not. They never change.
    known_groups: RefCell<BTreeMap<String, Vec<String>>>,
    /// Whether the flag is given, and the plan's search has been made.
    deletes: bool,
    ended_at: Cell<Option<Instant>>,
}

impl<'a> ManagedGroups<'a> {
    /// Under `--delete-security-groups`, gives a row to each group. A search that fails holds up no cluster.
    pub async fn plan(run: &Run, emr: Rc<dyn Emr>, request: &'a Request, clusters: &[Tracked]) -> Self {
        let mut groups = Self {
            finder: Finder::new(run, emr.ec2()),
            inventory: Inventory::new(run, OWNER, 0, &[]),
            emr,
            request,
            clusters: clusters.iter().map(|cluster| (cluster.id.clone(), cluster.target.clone())).collect(),
            known_groups: RefCell::default(),
            deletes: request.options.delete_security_groups,
            ended_at: Cell::default(),
        };
        groups.learn(clusters);
        if groups.deletes {
            STAGES.iter().filter_map(|stage| stage.of).for_each(|of| groups.inventory.expect_planned(of));
            // With nobody to ask, the search after the clusters' end will do.
            let patience = if run.asks() || run.mode != Mode::Apply { Duration::MAX } else { PATIENCE };
            let outcome = timeout(patience, groups.survey_all()).await.unwrap_or(Ok(()));
            if outcome.is_err() {
                groups.deletes = false;
                close(&groups, &outcome);
            }
        }
        groups
    }

    pub fn count(&self) -> usize {
        self.inventory.open(security_group::KIND).len()
    }

    /// To be called once the clusters have their outcome.
    pub async fn finish(&self, consent: &Consent, clusters: &[Tracked]) {
        self.learn(clusters);
        self.ended_at.set(Some(Instant::now()));
        if self.deletes {
            self.inventory.bind(consent, &[]);
            // The plan may be as old as the clusters took to end.
            match if self.has_work() && self.finder.run.mode == Mode::DryRun { Ok(()) } else { self.survey_all().await }
            {
                Ok(()) => drop(finish(self).await),
                failure => close(self, &failure),
            }
        }
        self.list_remains().await;
    }

    /// The command that deletes what is left of the groups. It names only clusters that are ending anyway.
    pub fn rerun(&self) -> Option<String> {
        let is_ending =
            |target: &Target| target.read(|row| row.state.as_ref().is_some_and(|state| state.starts_with("TERMINAT")));
        let ids = self.clusters.iter().filter(|(_, target)| is_ending(target) == Some(true)).map(|(id, _)| id);
        let ids = Vec::from_iter(ids);
        (self.request.options.delete_security_groups && !ids.is_empty()).then(|| self.command_for(ids))
    }

    fn command_for<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> String {
        let own = format!("--delete-security-groups --region {}", self.finder.run.region);
        let words = ids.into_iter().cloned().chain([own]).chain(self.request.rerun_flags.clone());
        terraform::piped(format!("settle emr terminate {}", Vec::from_iter(words).join(" ")))
    }

    fn learn(&self, clusters: &[Tracked]) {
        let described =
            clusters.iter().filter_map(|it| Some((it.id.clone(), it.detail.as_ref()?.managed_groups.clone())));
        self.known_groups.borrow_mut().extend(described.filter(|(_, groups)| !groups.is_empty()));
    }

    /// Whether the cluster is the run's, and has ended or is to.
    fn goes(&self, cluster: &str) -> bool {
        let goes =
            |target: &Target| !target.has_error() && target.status().is_some_and(|status| status != Status::Kept);
        self.clusters.get(cluster).is_some_and(goes)
    }

    /// For another than the run's, every group that it uses. Nothing if it is too new to show them.
    async fn groups_of(&self, cluster: &str) -> Result<Option<Vec<String>>, Stop> {
        if let Some(known) = self.known_groups.borrow().get(cluster) {
            return Ok(Some(known.clone()));
        }
        let described = self.finder.run.read(&DESCRIBE_CLUSTER, || self.emr.describe(cluster)).await?;
        let is_starting = described.as_ref().is_none_or(|cluster| cluster.state == "STARTING");
        let is_own = self.clusters.contains_key(cluster);
        let used = |detail: Detail| {
            if is_own { detail.managed_groups } else { [detail.managed_groups, detail.additional_groups].concat() }
        };
        let groups = described.and_then(|cluster| cluster.detail).map(used).unwrap_or_default();
        if is_starting && groups.is_empty() {
            return Ok(None);
        }
        self.known_groups.borrow_mut().insert(cluster.into(), groups.clone());
        Ok(Some(groups))
    }

    /// Whether EMR made it, and Terraform does not manage it.
    fn is_emrs(&self, group: &Resource) -> bool {
        is_made_by_emr(group)
            && !self.request.terraform.as_ref().is_some_and(|state| state.manages_security_group(&group.id))
    }

    async fn made_by_emr(&self, ids: &BTreeSet<String>) -> Result<Vec<Resource>, Stop> {
        let mut groups = self.finder.in_chunks(&security_group::TYPE, &Vec::from_iter(ids.clone()), Query::Ids).await?;
        groups.retain(|group| ids.contains(&group.id) && self.is_emrs(group));
        Ok(groups)
    }

    async fn note_clusters(&self, users: &mut Users, candidates: &BTreeSet<String>) -> Result<(), Stop> {
        let filter = ListFilter { states: ACTIVE_STATES, created_between: None };
        let listed = self.finder.run.read_all(&LIST_CLUSTERS, |marker| self.emr.list(filter, marker)).await?;
        let active = listed.into_iter().filter(|cluster| ACTIVE_STATES.contains(&&*cluster.state));
        let others = active.filter(|cluster| !self.goes(&cluster.id));
        for cluster in others {
            let user = format!("the cluster {} ({:?}, {})", cluster.id, cluster.name, cluster.state);
            let groups = self.groups_of(&cluster.id).await?.unwrap_or_else(|| Vec::from_iter(candidates.clone()));
            users.staying.extend(groups.into_iter().map(|group| (group, user.clone())));
        }
        for (id, target) in self.clusters.iter().filter(|(_, target)| target.status() != Some(Status::Confirmed)) {
            let list = if self.goes(id) { &mut users.leaving } else { &mut users.staying };
            let groups = self.known_groups.borrow().get(id).filter(|_| target.status().is_some()).cloned();
            list.extend(groups.into_iter().flatten().map(|group| (group, format!("the cluster {id}"))));
        }
        Ok(())
    }

    async fn note_interfaces(&self, users: &mut Users, groups: &[Resource]) -> Result<(), Stop> {
        let (run, ids) = (&self.finder.run, Vec::from_iter(groups.iter().map(|group| group.id.clone())));
        let interfaces = self.finder.in_chunks(&network_interface::TYPE, &ids, Query::UsingGroups).await?;
        let attached = BTreeSet::from_iter(interfaces.iter().flat_map(|it| &it.used_by).map(|(_, id)| id.clone()));
        let instances = self.finder.in_chunks(&instance::TYPE, &Vec::from_iter(attached), Query::Ids).await?;
        let is_leaving = |node: &Resource| {
            matches!((instance::TYPE.phase)(node), Phase::Leaving | Phase::Gone)
                || node.tag(NODE_OF).is_some_and(|id| self.goes(id))
        };
        // How EMR marks its own interface in a private subnet is not documented, so that gets some time to go.
        let is_early =
            self.ended_at.get().is_none_or(|at| run.looks_once() || at.elapsed() < run.affordable(run.grace));
        for (interface, group) in
            interfaces.iter().flat_map(|interface| groups.iter().map(move |group| (interface, group)))
        {
            let leaves = match interface.used_by.first() {
                Some((_, id)) => instances.iter().any(|node| node.id == *id && is_leaving(node)),
                None => is_early && (group.label == SERVICE_ACCESS || interface.state == "detaching"),
            };
            if interface.uses.contains(&(security_group::KIND, group.id.clone())) {
                let list = if leaves { &mut users.leaving } else { &mut users.staying };
                list.entry(group.id.clone()).or_insert_with(|| network_interface::describe(interface));
            }
        }
        Ok(())
    }

    async fn list_remains(&self) {
        let (run, mut ids) = (&self.finder.run, BTreeMap::new());
        let has_gone = |cluster| {
            self.clusters
                .get(cluster)
                .and_then(Target::status)
                .is_some_and(|it| matches!(it, Status::Confirmed | Status::Planned))
        };
        let known = self.known_groups.borrow().clone();
        for (cluster, groups) in known.iter().filter(|(cluster, _)| has_gone(*cluster)) {
            ids.extend(groups.iter().map(|group| (group.clone(), cluster)));
        }
        self.inventory.visit(|row| {
            if matches!(row.status, Status::Confirmed | Status::Planned) {
                ids.remove(&row.id);
            }
        });
        let why = match timeout(PATIENCE, self.made_by_emr(&ids.keys().cloned().collect())).await {
            Ok(Ok(groups)) => {
                let remnant = |group: Resource| Remnant {
                    kind: security_group::KIND,
                    region: run.region.to_string(),
                    billing: None,
                    hint: format!(
                        "EMR made it, and its VPC cannot be deleted with it: {}",
                        self.command_for(ids.get(&group.id).copied())
                    ),
                    id: group.id,
                };
                return run.state.remains.borrow_mut().get_or_insert_default().extend(groups.into_iter().map(remnant));
            }
            Ok(Err(Stop::Deadline)) => "the run ended first".into(),
            Ok(Err(stop)) => stop.problem().message,
            Err(_) => format!("EC2 did not answer within {}s", PATIENCE.as_secs()),
        };
        let rerun = self.rerun().map_or(String::new(), |command| format!(" To finish: {command}"));
        run.state.warn("NotSearched", format!("Whether EMR's security groups remain is not known: {why}{rerun}"));
    }
}

impl Owner for ManagedGroups<'_> {
    fn finder(&self) -> &Finder {
        &self.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn stages(&self) -> &[Stage] {
        &STAGES
    }

    async fn survey(&self, _: &'static ResourceType) -> Result<(), Stop> {
        self.survey_all().await
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        let mut ids = BTreeSet::from_iter(self.inventory.ids(security_group::KIND));
        let listed = ids.clone();
        let mut own = BTreeSet::new();
        for cluster in self.clusters.keys() {
            let groups = if self.goes(cluster) {
                self.groups_of(cluster).await?
            } else {
                self.known_groups.borrow().get(cluster).cloned()
            };
            own.extend(groups.into_iter().flatten().filter(|group| self.goes(cluster) || listed.contains(group)));
        }
        ids.extend(own.clone());
        // One that a saved plan lists is looked for, so that it is not taken to be gone; only a cluster's own can go.
        let mut all = self.finder.in_chunks(&security_group::TYPE, &Vec::from_iter(ids), Query::Ids).await?;
        let made = Vec::from_iter(all.iter().filter(|group| own.contains(&group.id) && self.is_emrs(group)).cloned());
        let (candidates, mut users) = (made.iter().map(|group| group.id.clone()).collect(), Users::default());
        if let Some(vpcs) = VpcIds::new(made.iter().filter_map(|group| group.vpc.clone())) {
            self.note_clusters(&mut users, &candidates).await?;
            self.note_interfaces(&mut users, &made).await?;
            let in_vpcs = self.finder.search(&security_group::TYPE, &Query::In(Within::Vpcs(vpcs)), &[]).await?;
            // One read speaks for the clusters' own groups, since another may be stale.
            all.extend(in_vpcs.into_iter().filter(|group| !own.contains(&group.id) && !listed.contains(&group.id)));
        }
        all.sort_by(|a, b| a.id.cmp(&b.id));
        let rerun = self.command_for(self.clusters.keys().filter(|cluster| self.goes(cluster)));
        let Verdicts { groups, rules } = judge(all, &candidates, &users, &rerun);
        self.inventory.record(&security_group_rule::TYPE, rules);
        self.inventory.record(&security_group::TYPE, groups);
        Ok(())
    }

    fn review(&self) {
        self.inventory.for_each_open(|_, target, _, phase| match phase {
            Phase::Stuck(problem) if self.finder.run.mode != Mode::WaitOnly => target.fail((**problem).clone()),
            _ => {}
        });
    }
}

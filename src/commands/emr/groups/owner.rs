//! The security groups that EMR made for one region's clusters, as an owner.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::claims::{SERVICE_ACCESS, Users, Verdicts, is_made_by_emr, judge};
use crate::commands::emr::Request;
use crate::commands::emr::api::{ACTIVE_STATES, DESCRIBE_CLUSTER, Detail, Emr, LIST_CLUSTERS, ListFilter};
use crate::commands::emr::cluster::Tracked;
use crate::commands::terraform;
use crate::engine::{Run, Stop};
use crate::model::{Status, Target, VpcIds, Within};
use crate::resources::{Phase, Query, Resource, instance, network_interface, security_group, security_group_rule};
use crate::teardown::{Context, Finder, Findings, Focus, Owner, Setup, Stage};

const NODE_OF: &str = "aws:elasticmapreduce:job-flow-id";

static STAGES: [Stage; 2] = [Stage::remove(&security_group_rule::TYPE, 0), Stage::remove(&security_group::TYPE, 1)];

pub struct GroupOwner<'a> {
    run: Run,
    emr: Rc<dyn Emr>,
    pub request: &'a Request,
    /// The run's clusters, by id.
    pub clusters: BTreeMap<String, Target>,
    /// By cluster, of the run or not. They never change.
    pub known_groups: RefCell<BTreeMap<String, Vec<String>>>,
    /// When the clusters had their outcome.
    pub ended_at: Cell<Option<Instant>>,
}

impl<'a> GroupOwner<'a> {
    pub fn new(run: &Run, emr: Rc<dyn Emr>, request: &'a Request, clusters: &[Tracked]) -> Self {
        let targets = clusters.iter().map(|cluster| (cluster.id.clone(), cluster.target.clone())).collect();
        let (known_groups, ended_at) = Default::default();
        let owner = Self { run: run.clone(), emr, request, clusters: targets, known_groups, ended_at };
        owner.learn(clusters);
        owner
    }

    pub fn command_for<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> String {
        let own = format!("--delete-security-groups --region {}", self.run.region);
        let words = ids.into_iter().cloned().chain([own]).chain(self.request.rerun_flags.clone());
        terraform::piped(format!("settle emr terminate {}", Vec::from_iter(words).join(" ")))
    }

    pub fn learn(&self, clusters: &[Tracked]) {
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
        let described = self.run.read(&DESCRIBE_CLUSTER, || self.emr.describe(cluster)).await?;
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
    pub fn is_emrs(&self, group: &Resource) -> bool {
        is_made_by_emr(group)
            && !self.request.terraform.as_ref().is_some_and(|state| state.manages_security_group(&group.id))
    }

    async fn note_clusters(&self, users: &mut Users, candidates: &BTreeSet<String>) -> Result<(), Stop> {
        let filter = ListFilter { states: ACTIVE_STATES, created_between: None };
        let listed = self.run.read_all(&LIST_CLUSTERS, |marker| self.emr.list(filter, marker)).await?;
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

    async fn note_interfaces(&self, finder: &Finder, users: &mut Users, groups: &[Resource]) -> Result<(), Stop> {
        let run = &self.run;
        let ids = Vec::from_iter(groups.iter().map(|group| group.id.clone()));
        let interfaces = finder.in_chunks(&network_interface::TYPE, &ids, Query::UsingGroups).await?;
        let attached = BTreeSet::from_iter(interfaces.iter().flat_map(|it| &it.used_by).map(|it| it.id.clone()));
        let instances = finder.in_chunks(&instance::TYPE, &Vec::from_iter(attached), Query::Ids).await?;
        let is_leaving = |node: &Resource| {
            instance::TYPE.is_leaving_or_gone(node) || node.tag(NODE_OF).is_some_and(|id| self.goes(id))
        };
        // How EMR marks its own interface in a private subnet is not documented, so that gets some time to go.
        let is_early =
            self.ended_at.get().is_none_or(|at| run.looks_once() || at.elapsed() < run.affordable(run.grace));
        for (interface, group) in
            interfaces.iter().flat_map(|interface| groups.iter().map(move |group| (interface, group)))
        {
            let leaves = match interface.used_by.first() {
                Some(attached) => instances.iter().any(|node| node.id == attached.id && is_leaving(node)),
                None => is_early && (group.label == SERVICE_ACCESS || interface.state == "detaching"),
            };
            if interface.uses.contains(&security_group::KIND.id(&group.id)) {
                let list = if leaves { &mut users.leaving } else { &mut users.staying };
                list.entry(group.id.clone()).or_insert_with(|| network_interface::describe(interface));
            }
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Owner for GroupOwner<'_> {
    fn setup(&self) -> Setup {
        let setup = Setup::new("EMR's security groups", &STAGES);
        if self.request.options.delete_security_groups { setup } else { Setup { planned: Vec::new(), ..setup } }
    }

    /// The rules and the groups decide for each other, so every look takes in both.
    async fn look(&self, _: Focus, Context { finder, inventory, .. }: Context<'_>) -> Result<Findings, Stop> {
        let mut ids = BTreeSet::from_iter(inventory.ids(security_group::KIND));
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
        let mut all = finder.in_chunks(&security_group::TYPE, &Vec::from_iter(ids), Query::Ids).await?;
        let made = Vec::from_iter(all.iter().filter(|group| own.contains(&group.id) && self.is_emrs(group)).cloned());
        let candidates = made.iter().map(|group| group.id.clone()).collect();
        let mut users = Users::default();
        if let Some(vpcs) = VpcIds::new(made.iter().filter_map(|group| group.vpc.clone())) {
            self.note_clusters(&mut users, &candidates).await?;
            self.note_interfaces(finder, &mut users, &made).await?;
            let in_vpcs = finder.search(&security_group::TYPE, &Query::In(Within::Vpcs(vpcs)), &[]).await?;
            // One read speaks for the clusters' own groups, since another may be stale.
            all.extend(in_vpcs.into_iter().filter(|group| !own.contains(&group.id) && !listed.contains(&group.id)));
        }
        all.sort_by(|a, b| a.id.cmp(&b.id));
        let rerun = self.command_for(self.clusters.keys().filter(|cluster| self.goes(cluster)));
        let Verdicts { groups, rules } = judge(all, &candidates, &users, &rerun);
        let mut findings = Findings::of(&security_group_rule::TYPE, rules);
        findings.searches.push((&security_group::TYPE, groups));
        // Each fails alone, and only for what holds it after its clusters' end.
        findings.refuse(|_, found| match &found.phase {
            Phase::Stuck(problem) if self.ended_at.get().is_some() => Some((**problem).clone()),
            _ => None,
        });
        Ok(findings)
    }
}

//! Searches for each kind, and decides whose each resource is.

use std::cell::{Ref as Borrowed, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::try_join_all;

use super::ownership::{judge, note_sheltering};
use super::rules::{self, OwnershipRule};
use super::scope::{OwnershipProof, Scope};
use super::{Options, teardown_tag};
use crate::engine::{CallError, Class, Mode, Run, Stop};
use crate::model::Problem;
use crate::resources::ec2::CREATE_TAGS;
use crate::resources::{
    Connect, Phase, Query, Ref, Resource, ResourceType, cluster, instance, instance_profile, network_interface,
    security_group,
};
use crate::teardown::{Claim, Finder, Found, Inventory, Owner};

/// One read that misses the cluster may be stale.
const ABSENT_READS: u32 = 3;
const BETWEEN_ABSENT_READS: Duration = Duration::from_millis(200);

pub struct Search<'a> {
    pub finder: Finder<'a>,
    pub inventory: Inventory<'a>,
    scope: RefCell<Scope<'a>>,
    /// Those whose details have shown no mark. A whole search reads them again.
    unmarked: RefCell<BTreeSet<Ref>>,
    /// The cluster's security groups that lack this teardown's `settle:teardown` tag.
    untagged: RefCell<Vec<String>>,
}

impl<'a> Search<'a> {
    pub fn new(run: &'a Run, cloud: &'a dyn Connect, name: &'a str, arn: &'a str, options: &'a Options) -> Self {
        Self {
            finder: Finder::new(run, cloud),
            inventory: Inventory::new(run, cloud.region(), name),
            scope: RefCell::new(Scope::new(name, arn, cloud.region(), options)),
            unmarked: RefCell::default(),
            untagged: RefCell::default(),
        }
    }

    pub fn scope(&self) -> Borrowed<'_, Scope<'a>> {
        self.scope.borrow()
    }

    /// A search for a kept kind need not be allowed.
    fn may_skip(&self, kind: &str, stop: &Stop) -> bool {
        stop.refusal().is_some_and(|error| !error.is_about_credentials()) && self.scope().keeps(kind)
    }

    /// Learns the VPC and the creation time: from the cluster, or else from an earlier run's `settle:teardown` tag.
    pub async fn establish(&self) -> Result<(), Stop> {
        if let Some(cluster) = self.describe_cluster(ABSENT_READS).await? {
            let mut scope = self.scope.borrow_mut();
            (scope.proof, scope.vpcs, scope.created) =
                (OwnershipProof::Live, cluster.vpc.iter().cloned().collect(), cluster.created);
            scope.cluster = Some(cluster);
            return Ok(());
        }
        let groups = match self
            .finder
            .search(
                &security_group::TYPE,
                &Query::Tagged { keys: vec![teardown_tag::KEY.into()], vpcs: Vec::new() },
                &[],
            )
            .await
        {
            Err(stop) if self.may_skip(security_group::NAME, &stop) => Vec::new(),
            groups => groups?,
        };
        let mut scope = self.scope.borrow_mut();
        let vouched = scope.options.orphans_in.as_ref();
        let tagged =
            groups.iter().filter_map(|group| Some((group.vpc.clone()?, teardown_tag::read(group, scope.arn)?)));
        let (mut vpcs, times): (BTreeSet<_>, Vec<_>) =
            tagged.filter(|(vpc, _)| vouched.is_none_or(|vouched| vouched == vpc)).unzip();
        vpcs.extend(vouched.cloned());
        scope.proof = if vpcs.is_empty() { OwnershipProof::Unvouched } else { OwnershipProof::Vouched };
        (scope.vpcs, scope.created, scope.cluster_gone) = (vpcs.into_iter().collect(), times.into_iter().max(), true);
        Ok(())
    }

    /// The VPCs that this run does not sweep, though something there carries the cluster's mark.
    pub async fn other_marked_vpcs(&self) -> Result<BTreeSet<String>, Stop> {
        let mut vpcs = BTreeSet::new();
        let Some(marked) = self.scope().marked_anywhere() else { return Ok(vpcs) };
        for of in
            [&security_group::TYPE, &instance::TYPE].into_iter().filter(|of| !self.scope().unsearched.contains(of.name))
        {
            let mut found = self.finder.search(of, &marked, &[]).await?;
            found.retain(|resource| self.scope().is_marked(resource) && !self.scope().may_hold(resource));
            vpcs.extend(found.into_iter().filter_map(|resource| resource.vpc));
        }
        Ok(vpcs)
    }

    async fn describe_cluster(&self, reads: u32) -> Result<Option<Resource>, Stop> {
        let query = Query::Named(self.scope().name.into());
        for read in 1..=reads {
            if let Some(cluster) = self.finder.search(&cluster::TYPE, &query, &[]).await?.pop() {
                return Ok(Some(cluster));
            }
            if read < reads {
                self.finder.run.within_deadline(tokio::time::sleep(BETWEEN_ABSENT_READS)).await?;
            }
        }
        Ok(None)
    }

    /// The cluster, unless another has taken its name.
    async fn same_cluster(&self, reads: u32) -> Result<Option<Resource>, Stop> {
        let is_another = |cluster: &Resource| cluster.created != self.scope().created;
        let describe = async || match self.describe_cluster(reads).await? {
            // It may be a stale read of the cluster that this run never saw.
            Some(cluster) if is_another(&cluster) && matches!((cluster::TYPE.phase)(&cluster), Phase::Leaving) => {
                Err(CallError::new(Class::NotApplied, "StaleRead", "a cluster of this name is shown on its way out")
                    .into())
            }
            cluster => Ok(cluster),
        };
        let cluster = self.finder.run.retry(describe).await?;
        if cluster.as_ref().is_some_and(is_another) {
            let message = format!(
                "A new cluster named {} was made during the run, so the teardown has stopped.",
                self.scope().name
            );
            return Err(Problem::failed(
                "ClusterReplaced",
                message,
                "Find out who made it. A rerun would delete the new cluster.",
            )
            .into());
        }
        Ok(cluster)
    }

    /// Searches for every kind at once.
    pub async fn survey_all(&self) -> Result<(), Stop> {
        self.unmarked.take();
        let listings = try_join_all(rules::ALL.iter().map(|kind| self.fetch(kind))).await?;
        note_sheltering(&mut self.scope.borrow_mut(), &listings);
        for (kind, resources) in rules::ALL.iter().zip(listings) {
            self.take_in(kind, resources).await?;
        }
        Ok(())
    }

    async fn fetch(&self, kind: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        match self.list(kind).await {
            Err(stop) if self.may_skip(kind.of.name, &stop) => {
                self.scope.borrow_mut().unsearched.insert(kind.of.name);
                Ok(Vec::new())
            }
            listed => listed,
        }
    }

    async fn list(&self, kind: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        let name = kind.of.name;
        if name == cluster::NAME {
            let reads = if self.scope().cluster_gone { 1 } else { ABSENT_READS };
            let cluster = self.same_cluster(reads).await?;
            self.scope.borrow_mut().cluster_gone = cluster.is_none();
            return Ok(cluster.into_iter().collect());
        }
        let Some(query) = (kind.query)(&self.scope()) else { return Ok(Vec::new()) };
        let listed = self.finder.search(kind.of, &query, &self.inventory.open(name)).await?;
        if kind.of.details.is_none() {
            return Ok(listed);
        }
        let is_candidate = |resource: &Resource| {
            (kind.is_candidate)(&self.scope(), resource)
                && !self.unmarked.borrow().contains(&(name, resource.id.clone()))
        };
        let (candidates, mut resources): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_candidate);
        let detailed = self.finder.with_details(kind.of, candidates).await?;
        let unmarked = detailed.iter().filter(|resource| (kind.claim)(&self.scope(), resource) == Claim::Foreign);
        self.unmarked.borrow_mut().extend(unmarked.map(|resource| (name, resource.id.clone())));
        resources.extend(detailed);
        Ok(resources)
    }

    /// What goes along with another need not have a mark, and its protection counts all the same.
    async fn unmarked_members(&self, kind: &'static OwnershipRule, shown: &[Resource]) -> Result<Vec<Resource>, Stop> {
        if !kind.of.found_by_id || self.scope().unsearched.contains(kind.of.name) {
            return Ok(Vec::new());
        }
        let mut ids = self.scope().carried(kind.of.name);
        for resource in shown {
            ids.remove(&resource.id);
        }
        let mut members = self.finder.in_chunks(kind.of, &Vec::from_iter(ids.clone()), Query::Ids).await?;
        members.retain(|member| ids.remove(&member.id));
        Ok(members)
    }

    async fn take_in(&self, kind: &'static OwnershipRule, mut resources: Vec<Resource>) -> Result<(), Stop> {
        resources.extend(self.unmarked_members(kind, &resources).await?);
        if let Some(group_of) = kind.group_in_question.filter(|_| self.scope().proof != OwnershipProof::Unvouched) {
            let groups: BTreeSet<_> =
                resources.iter().filter_map(|resource| group_of(&self.scope(), resource)).collect();
            let interfaces = self.users_of(&Vec::from_iter(groups)).await?;
            self.scope.borrow_mut().interfaces = interfaces;
        }
        if kind.of.name == instance_profile::NAME {
            self.find_profile_users(kind, &resources).await?;
        }
        if kind.of.name == security_group::NAME {
            self.note_untagged(kind, &resources);
        }
        let mut found = judge(&mut self.scope.borrow_mut(), kind, resources);
        if self.finder.run.mode != Mode::WaitOnly && self.scope().proof != OwnershipProof::Unvouched {
            let is_to_go = |found: &&mut Found| {
                matches!((&found.claim, &found.phase), (Claim::Ours(_), Phase::Ready | Phase::Later(_)))
                    && !found.resource.managed
            };
            let to_delete = found.iter_mut().filter(is_to_go);
            self.finder.read_protection(kind.of, to_delete.map(|found| &mut found.resource)).await?;
        }
        self.inventory.record(kind.of, found);
        Ok(())
    }

    /// IAM does not say who uses a profile, and such an instance need have no mark nor be in the cluster's VPC.
    async fn find_profile_users(&self, kind: &OwnershipRule, profiles: &[Resource]) -> Result<(), Stop> {
        let is_ours = |profile: &Resource| matches!((kind.claim)(&self.scope(), profile), Claim::Ours(_));
        if !profiles.iter().any(is_ours) || self.scope().keeps(instance_profile::NAME) {
            return Ok(());
        }
        let mut users = self.finder.search(&instance::TYPE, &Query::All, &[]).await?;
        users.retain(|user| {
            matches!((instance::TYPE.phase)(user), Phase::Ready)
                && user.uses.iter().any(|(kind, _)| *kind == instance_profile::NAME)
        });
        self.scope.borrow_mut().profile_users = users;
        Ok(())
    }

    /// The interfaces that use the groups. One whose instance is ending counts as detaching, whoever's that was.
    async fn users_of(&self, groups: &[String]) -> Result<Vec<Resource>, Stop> {
        let search = async |of: &'static ResourceType, ids: &[String], query| match self
            .finder
            .in_chunks(of, ids, query)
            .await
        {
            Err(stop) if self.may_skip(of.name, &stop) => Ok(Vec::new()),
            found => found,
        };
        let mut interfaces = search(&network_interface::TYPE, groups, Query::UsingGroups as fn(_) -> _).await?;
        let users = interfaces.iter().flat_map(|interface| &interface.used_by);
        let foreign_users: BTreeSet<_> =
            users.filter(|user| !self.scope().going.contains(user)).map(|(_, id)| id.clone()).collect();
        let mut ending = search(&instance::TYPE, &Vec::from_iter(foreign_users), Query::Ids).await?;
        ending.retain(|foreign| matches!((instance::TYPE.phase)(foreign), Phase::Leaving | Phase::Gone));
        for interface in &mut interfaces {
            if interface.used_by.iter().any(|(_, user)| ending.iter().any(|foreign| foreign.id == *user)) {
                (interface.used_by, interface.state) = (Vec::new(), "detaching".into());
            }
        }
        Ok(interfaces)
    }

    fn note_untagged(&self, kind: &OwnershipRule, groups: &[Resource]) {
        let scope = self.scope();
        let lacks_tag = |group: &&Resource| {
            matches!((kind.claim)(&scope, group), Claim::Ours(_))
                && teardown_tag::read(group, scope.arn) != scope.created
        };
        self.untagged.replace(groups.iter().filter(lacks_tag).map(|group| group.id.clone()).collect());
    }

    /// Tags the cluster's groups, which go last, so that a rerun knows the VPC when the cluster no longer does.
    pub async fn tag_for_rerun(&self) -> Result<(), Stop> {
        let (run, calls) = (self.finder.run, self.finder.calls(&security_group::TYPE));
        let Some(value) = self.scope().created.map(|created| teardown_tag::value(self.scope().arn, created)) else {
            return Ok(());
        };
        let groups = self.untagged.take();
        let tag = async |ids: &[String]| match run
            .retry(async || run.write(&CREATE_TAGS, &[], || calls.tag(ids, teardown_tag::KEY, &value)).await)
            .await
        {
            Err(Stop::Call(error)) if security_group::TYPE.is_not_found(&error) => Ok(false),
            outcome => outcome.map(|()| true),
        };
        for ids in groups.chunks(security_group::TAGGED_PER_CALL) {
            // One that has gone meanwhile fails the whole call.
            if !tag(ids).await? {
                for one in ids.chunks(1) {
                    tag(one).await?;
                }
            }
        }
        Ok(())
    }
}

impl Owner for Search<'_> {
    fn finder(&self) -> &Finder<'_> {
        &self.finder
    }

    fn inventory(&self) -> &Inventory<'_> {
        &self.inventory
    }

    fn lifts_protection(&self) -> bool {
        self.scope().options.disable_protection
    }

    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        let Some(kind) = rules::named(of.name) else { return Ok(()) };
        let resources = self.fetch(kind).await?;
        self.take_in(kind, resources).await
    }

    async fn before_writing(&self) -> Result<(), Stop> {
        self.same_cluster(1).await.map(drop)
    }
}

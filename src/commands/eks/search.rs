//! Searches for each kind, and decides whose each resource is.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;

use super::interface_users::may_be_network;
use super::ownership::{judge, note_sheltering};
use super::rules::{self, OwnershipRule};
use super::scope::{OwnershipProof, Scope};
use super::siblings::Deletions;
use super::subject::Subject;
use super::teardown_tag::{self, TeardownTags};
use crate::engine::{CallError, Class, Mode, Stop};
use crate::model::{Kind, Problem, Ref, VpcIds, Within};
use crate::resources::{
    Phase, Query, Resource, ResourceType, cluster, instance, instance_profile, load_balancer, network_interface,
    nodegroup, security_group, security_group_rule, stack, target_group,
};
use crate::select::Selectors;
use crate::teardown::{Claim, Finder, Found, Inventory};

/// One read that misses the cluster may be stale.
const ABSENT_READS: u32 = 3;
const BETWEEN_ABSENT_READS: Duration = Duration::from_millis(200);

pub struct Search<'a> {
    pub finder: Finder,
    pub inventory: Inventory,
    scope: RefCell<Scope<'a>>,
    selectors: Option<&'a Selectors>,
    /// Whether the latest description shows a cluster that the selectors do not match.
    pub is_deselected: Cell<bool>,
    /// Those whose details have shown no mark. A whole search reads them again.
    unmarked: RefCell<BTreeSet<Ref>>,
    /// The cluster's security groups that lack this teardown's `settle:teardown` tag.
    untagged: RefCell<Vec<String>>,
}

impl<'a> Search<'a> {
    pub fn new(finder: Finder, inventory: Inventory, scope: Scope<'a>, selectors: Option<&'a Selectors>) -> Self {
        let (unmarked, untagged, is_deselected) = Default::default();
        Self { finder, inventory, scope: RefCell::new(scope), selectors, is_deselected, unmarked, untagged }
    }

    /// Gives a row to each resource that a saved plan lists, so that one which is gone already is confirmed.
    pub fn expect_planned(&self) {
        let mut scope = self.scope.borrow_mut();
        let options = scope.options;
        for of in rules::types().filter(|of| !options.keep.contains(&of.kind)) {
            self.inventory.expect_planned(of);
            scope.planned.extend(self.inventory.open(of.kind).into_iter().map(|id| (of.kind, id)));
        }
    }

    pub fn scope(&self) -> std::cell::Ref<'_, Scope<'a>> {
        self.scope.borrow()
    }

    /// A search for a kept kind need not be allowed.
    fn may_skip(&self, kind: Kind, stop: &Stop) -> bool {
        stop.refusal().is_some_and(|error| !error.is_about_credentials()) && self.scope().keeps(kind)
    }

    /// Learns the VPC and the creation time: from the cluster, or else from an earlier run's `settle:teardown` tag or a
    /// Terraform state.
    pub async fn establish(&self, subject: &Subject) -> Result<(), Stop> {
        if let Some(cluster) = self.describe_cluster(ABSENT_READS).await? {
            subject.check_is_as_in_state(&cluster)?;
            let mut scope = self.scope.borrow_mut();
            (scope.proof, scope.created) = (OwnershipProof::Live, cluster.created);
            scope.within = VpcIds::new(cluster.vpc.clone()).map_or(Within::WholeRegion, Within::Vpcs);
            scope.cluster = Some(cluster);
            return Ok(());
        }
        let groups = match self
            .finder
            .search(&security_group::TYPE, &Query::Tagged(vec![teardown_tag::KEY.into()], Within::WholeRegion), &[])
            .await
        {
            Err(stop) if self.may_skip(security_group::KIND, &stop) => Vec::new(),
            groups => groups?,
        };
        self.take_vouchers(&groups, subject);
        if !subject.in_state.is_empty() && self.scope().knows_vpc() {
            let has_namesake = match self.other_marked_vpcs().await {
                Err(stop) if self.may_skip(instance::KIND, &stop) || self.may_skip(security_group::KIND, &stop) => true,
                vpcs => !vpcs?.is_empty(),
            };
            self.scope.borrow_mut().has_namesake = has_namesake;
        }
        Ok(())
    }

    fn take_vouchers(&self, groups: &[Resource], subject: &Subject) {
        let mut scope = self.scope.borrow_mut();
        let vouched = scope.options.orphans_in.as_ref();
        let recorded = subject.in_state.iter().max_by_key(|recorded| recorded.created);
        let tagged =
            groups.iter().filter_map(|group| Some((group.vpc.clone()?, teardown_tag::read(group, scope.arn)?)));
        let (mut vpcs, times): (BTreeSet<_>, Vec<_>) = tagged
            .chain(recorded.and_then(|it| it.vpc.clone().zip(it.created)))
            .filter(|(vpc, _)| vouched.is_none_or(|vouched| vouched == vpc))
            .unzip();
        vpcs.extend(vouched.cloned());
        scope.proof = if vpcs.is_empty() { OwnershipProof::Unvouched } else { OwnershipProof::Vouched };
        scope.within = VpcIds::new(vpcs).map_or(Within::WholeRegion, Within::Vpcs);
        (scope.created, scope.cluster_gone) = (times.into_iter().max(), true);
        scope.issuer_in_state = recorded.and_then(|recorded| recorded.issuer.clone());
    }

    /// Takes the `settle:teardown` tag of a VPC in place of the groups', which go before it.
    pub fn vouch(&self, vpc: &str, created: Timestamp) {
        let mut scope = self.scope.borrow_mut();
        if let (OwnershipProof::Unvouched, Some(vpcs)) = (scope.proof, VpcIds::new([vpc.into()])) {
            (scope.proof, scope.within, scope.created) = (OwnershipProof::Vouched, Within::Vpcs(vpcs), Some(created));
        }
    }

    /// With no tag, eksctl's first stack still shows which VPC and which ages can be the cluster's. It vouches for none.
    pub fn bound(&self, vpc: Option<String>, not_before: Option<Timestamp>) {
        let mut scope = self.scope.borrow_mut();
        if scope.proof == OwnershipProof::Unvouched {
            scope.within = VpcIds::new(vpc).map_or(Within::WholeRegion, Within::Vpcs);
            scope.not_before = not_before;
        }
    }

    pub fn has_selectors(&self) -> bool {
        self.selectors.is_some()
    }

    pub fn tags(&self, created: Timestamp) -> TeardownTags {
        TeardownTags {
            value: teardown_tag::value(self.scope().arn, created),
            selector: self.selectors.map(Selectors::digest),
        }
    }

    pub fn note_siblings(&self, pending: Deletions) {
        self.scope.borrow_mut().of_siblings = pending;
    }

    /// The interfaces that hold a group of the cluster's, and that the network's teardown may remove.
    pub async fn network_in_groups(&self) -> Result<Vec<Resource>, Stop> {
        let mut users = self.users_of(&self.inventory.open(security_group::KIND)).await?;
        users.retain(may_be_network);
        Ok(users)
    }

    pub fn note_spared_by_network(&self, interfaces: Vec<String>) {
        self.scope.borrow_mut().spared_by_network.extend(interfaces);
    }

    pub fn leave_network_to_its_owner(&self) {
        self.scope.borrow_mut().network_goes = true;
    }

    /// The VPCs that this run does not sweep, though something there carries the cluster's mark.
    pub async fn other_marked_vpcs(&self) -> Result<BTreeSet<String>, Stop> {
        let mut vpcs = BTreeSet::new();
        let Some(marked) = self.scope().marked_anywhere() else { return Ok(vpcs) };
        for of in [&security_group::TYPE, &instance::TYPE]
            .into_iter()
            .filter(|of| !self.scope().unsearched.contains_key(&of.kind))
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
    pub async fn same_cluster(&self, reads: u32) -> Result<Option<Resource>, Stop> {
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
        let listings = try_join_all(rules::ALL.iter().map(|rule| self.fetch(rule))).await?;
        note_sheltering(&mut self.scope.borrow_mut(), &listings);
        let groups = rules::ALL.iter().zip(&listings).find(|(rule, _)| rule.of.kind == target_group::KIND);
        self.note_foreign_targets(groups.map_or(&[], |(_, groups)| groups));
        for (rule, resources) in rules::ALL.iter().zip(listings) {
            self.take_in(rule, resources).await?;
        }
        Ok(())
    }

    pub async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        let Some(rule) = rules::of_kind(of.kind) else { return Ok(()) };
        let resources = self.fetch(rule).await?;
        let is_ours = |balancer: &Resource| matches!(self.scope().claim_in_vpc(balancer), Claim::Ours(_));
        if let Some(groups) = rules::of_kind(target_group::KIND)
            && of.kind == load_balancer::KIND
            && resources.iter().any(is_ours)
        {
            self.note_foreign_targets(&self.fetch(groups).await?);
        }
        self.take_in(rule, resources).await
    }

    /// Only a target group shows which load balancer forwards to it.
    fn note_foreign_targets(&self, groups: &[Resource]) {
        let mut scope = self.scope.borrow_mut();
        let foreign = groups.iter().filter(|group| !matches!(scope.claim_in_vpc(group), Claim::Ours(_)));
        let links =
            foreign.flat_map(|group| group.used_by.iter().map(|(_, balancer)| (balancer.clone(), group.id.clone())));
        scope.foreign_targets = links.collect();
    }

    async fn fetch(&self, rule: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        match self.list(rule).await {
            Err(stop) if self.may_skip(rule.of.kind, &stop) => {
                self.scope.borrow_mut().unsearched.insert(rule.of.kind, rules::needed_by(rule));
                Ok(Vec::new())
            }
            listed => listed,
        }
    }

    async fn list(&self, rule: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        let name = rule.of.kind;
        if name == cluster::KIND {
            let reads = if self.scope().cluster_gone { 1 } else { ABSENT_READS };
            let cluster = self.same_cluster(reads).await?;
            self.scope.borrow_mut().cluster_gone = cluster.is_none();
            let is_selected = |(selectors, cluster): (&Selectors, &Resource)| {
                selectors.match_all(&cluster.id, cluster.created, &cluster.tags, &self.finder.run.clock)
            };
            self.is_deselected.set(!self.selectors.zip(cluster.as_ref()).is_none_or(is_selected));
            return Ok(cluster.into_iter().collect());
        }
        let Some(query) = (rule.query)(&self.scope()) else { return Ok(Vec::new()) };
        let listed = self.finder.search(rule.of, &query, &self.inventory.open(name)).await?;
        if rule.of.details.is_none() {
            return Ok(listed);
        }
        let is_candidate = |resource: &Resource| {
            (rule.is_candidate)(&self.scope(), resource)
                && !self.unmarked.borrow().contains(&(name, resource.id.clone()))
        };
        let (candidates, mut resources): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_candidate);
        let detailed = self.finder.with_details(rule.of, candidates).await?;
        let unmarked = detailed.iter().filter(|resource| (rule.claim)(&self.scope(), resource) == Claim::Foreign);
        self.unmarked.borrow_mut().extend(unmarked.map(|resource| (name, resource.id.clone())));
        resources.extend(detailed);
        Ok(resources)
    }

    /// What goes along with another need not have a mark, and its protection counts all the same.
    async fn unmarked_members(&self, rule: &'static OwnershipRule, shown: &[Resource]) -> Result<Vec<Resource>, Stop> {
        if rule.of.ids_per_query == 0 || self.scope().unsearched.contains_key(&rule.of.kind) {
            return Ok(Vec::new());
        }
        let mut ids = self.scope().dependencies.carried(rule.of.kind);
        for resource in shown {
            ids.remove(&resource.id);
        }
        let mut members = self.finder.in_chunks(rule.of, &Vec::from_iter(ids.clone()), Query::Ids).await?;
        members.retain(|member| ids.remove(&member.id));
        Ok(members)
    }

    async fn take_in(&self, rule: &'static OwnershipRule, mut resources: Vec<Resource>) -> Result<(), Stop> {
        resources.extend(self.unmarked_members(rule, &resources).await?);
        if let Some(group_of) = rule.group_in_question.filter(|_| self.scope().proof != OwnershipProof::Unvouched) {
            let groups: BTreeSet<_> =
                resources.iter().filter_map(|resource| group_of(&self.scope(), resource)).collect();
            let interfaces = self.users_of(&Vec::from_iter(groups)).await?;
            self.scope.borrow_mut().interfaces = interfaces;
        }
        if rule.of.kind == instance_profile::KIND {
            self.find_profile_users(rule, &resources).await?;
        }
        if rule.of.kind == security_group::KIND {
            self.note_untagged(rule, &resources);
        }
        let mut found = judge(&mut self.scope.borrow_mut(), rule, resources, |resource, claim| {
            self.inventory.within_plan(rule.of, resource, claim)
        });
        if [cluster::KIND, nodegroup::KIND].contains(&rule.of.kind) {
            self.scope
                .borrow_mut()
                .made_by
                .extend(found.iter().filter_map(|found| Some(found.resource.tag(stack::ID_TAG)?.to_owned())));
        }
        // A row that says "kept" is a promise, which the VPC's deletion would break.
        if self.scope().network_goes
            && [security_group::KIND, network_interface::KIND, security_group_rule::KIND].contains(&rule.of.kind)
        {
            found
                .iter_mut()
                .filter(|found| matches!(found.claim, Claim::Kept(_)))
                .for_each(|found| found.claim = Claim::Foreign);
        }
        if self.finder.run.mode != Mode::WaitOnly && self.scope().proof != OwnershipProof::Unvouched {
            let is_to_go = |found: &&mut Found| {
                matches!((&found.claim, &found.phase), (Claim::Ours(_), Phase::Ready | Phase::Later(_)))
                    && !found.resource.managed
            };
            let to_delete = found.iter_mut().filter(is_to_go);
            self.finder.read_protection(rule.of, to_delete.map(|found| &mut found.resource)).await?;
        }
        if found.is_empty() && self.scope().unsearched.contains_key(&rule.of.kind) {
            let unseen = self.inventory.open(rule.of.kind);
            unseen
                .iter()
                .for_each(|id| self.inventory.target(rule.of, id).keep("its kind is kept, and could not be searched"));
        } else {
            self.inventory.record(rule.of, found);
        }
        Ok(())
    }

    /// IAM does not say who uses a profile, and such an instance need have no mark nor be in the cluster's VPC.
    async fn find_profile_users(&self, rule: &OwnershipRule, profiles: &[Resource]) -> Result<(), Stop> {
        let is_ours = |profile: &Resource| matches!((rule.claim)(&self.scope(), profile), Claim::Ours(_));
        if !profiles.iter().any(is_ours) || self.scope().keeps(instance_profile::KIND) {
            return Ok(());
        }
        let mut users = self.finder.search(&instance::TYPE, &Query::All, &[]).await?;
        users.retain(|user| {
            matches!((instance::TYPE.phase)(user), Phase::Ready)
                && user.uses.iter().any(|(kind, _)| *kind == instance_profile::KIND)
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
            Err(stop) if self.may_skip(of.kind, &stop) => Ok(Vec::new()),
            found => found,
        };
        let mut interfaces = search(&network_interface::TYPE, groups, Query::UsingGroups as fn(_) -> _).await?;
        let users = interfaces.iter().flat_map(|interface| &interface.used_by);
        let foreign_users: BTreeSet<_> =
            users.filter(|user| !self.scope().dependencies.going.contains(user)).map(|(_, id)| id.clone()).collect();
        let mut ending = search(&instance::TYPE, &Vec::from_iter(foreign_users), Query::Ids).await?;
        ending.retain(|foreign| matches!((instance::TYPE.phase)(foreign), Phase::Leaving | Phase::Gone));
        for interface in &mut interfaces {
            if interface.used_by.iter().any(|(_, user)| ending.iter().any(|foreign| foreign.id == *user)) {
                (interface.used_by, interface.state) = (Vec::new(), "detaching".into());
            }
        }
        Ok(interfaces)
    }

    fn note_untagged(&self, rule: &OwnershipRule, groups: &[Resource]) {
        let scope = self.scope();
        let lacks_tag = |group: &&Resource| {
            matches!((rule.claim)(&scope, group), Claim::Ours(_))
                && scope.created.is_some_and(|created| !self.tags(created).are_on(group))
        };
        self.untagged.replace(groups.iter().filter(lacks_tag).map(|group| group.id.clone()).collect());
    }

    /// Tags the cluster's groups, which go last, so that a rerun knows the VPC when the cluster no longer does.
    pub async fn tag_for_rerun(&self) -> Result<(), Stop> {
        let (Some(created), Some(part)) = (self.scope().created, self.inventory.part()) else { return Ok(()) };
        let permitted = |id: String| Some((part.permit_tag(security_group::KIND, &id)?, id));
        let groups: Vec<_> = self.untagged.take().into_iter().filter_map(permitted).collect();
        self.tags(created).write(&self.finder, &security_group::TYPE, &groups).await
    }
}

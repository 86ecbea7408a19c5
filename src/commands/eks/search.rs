//! One look at a cluster: the reads that each kind's rule needs, and then its verdicts.

use std::cell::RefCell;
use std::collections::BTreeSet;

use futures::future::try_join_all;

use super::establish::{ABSENT_READS, is_refusal};
use super::facts::{ClusterFacts, OwnershipProof};
use super::ownership::{judge, note_containers_of_kept};
use super::rules::{self, OwnershipRule};
use super::scope::Scope;
use crate::engine::{Mode, Stop};
use crate::model::Kind;
use crate::resources::{
    Phase, Query, Resource, ResourceType, cluster, instance, instance_profile, load_balancer, network_interface,
    nodegroup, security_group, security_group_rule, stack, target_group,
};
use crate::select::Selectors;
use crate::teardown::{Claim, Finder, Findings, Found, Inventory, Ruling};

pub struct Search<'s, 'a> {
    pub finder: &'s Finder,
    pub inventory: &'s Inventory,
    pub facts: &'s ClusterFacts<'a>,
    /// The stages of a round look side by side, so none borrows it while it waits.
    pub cell: &'s RefCell<Scope<'a>>,
}

impl<'a> Search<'_, 'a> {
    fn scope(&self) -> std::cell::Ref<'_, Scope<'a>> {
        self.cell.borrow()
    }

    /// A search for a kept kind need not be allowed.
    fn may_skip(&self, kind: Kind, stop: &Stop) -> bool {
        is_refusal(stop) && self.scope().keeps(kind)
    }

    /// Searches for every kind at once.
    pub async fn all(&self) -> Result<Findings, Stop> {
        self.cell.borrow_mut().notes.unmarked.clear();
        let listings = try_join_all(rules::ALL.iter().map(|rule| self.fetch(rule))).await?;
        note_containers_of_kept(&mut self.cell.borrow_mut(), &listings);
        let groups = rules::ALL.iter().zip(&listings).find(|(rule, _)| rule.of.kind == target_group::KIND);
        self.note_foreign_targets(groups.map_or(&[], |(_, groups)| groups));
        let mut findings = Findings::default();
        for (rule, resources) in rules::ALL.iter().zip(listings) {
            self.take_in(rule, resources, &mut findings).await?;
        }
        Ok(findings)
    }

    pub async fn one(&self, of: &'static ResourceType) -> Result<Findings, Stop> {
        let mut findings = Findings::default();
        let Some(rule) = rules::of_kind(of.kind) else { return Ok(findings) };
        let resources = self.fetch(rule).await?;
        let is_ours = |balancer: &Resource| self.facts.claim_in_vpc(balancer).is_ours();
        if let Some(groups) = rules::of_kind(target_group::KIND)
            && of.kind == load_balancer::KIND
            && resources.iter().any(is_ours)
        {
            self.note_foreign_targets(&self.fetch(groups).await?);
        }
        self.take_in(rule, resources, &mut findings).await?;
        Ok(findings)
    }

    /// Only a target group shows which load balancer forwards to it.
    fn note_foreign_targets(&self, groups: &[Resource]) {
        let mut scope = self.cell.borrow_mut();
        let foreign = groups.iter().filter(|group| !scope.claim_in_vpc(group).is_ours());
        let links =
            foreign.flat_map(|group| group.used_by.iter().map(|balancer| (balancer.id.clone(), group.id.clone())));
        scope.around.foreign_targets = links.collect();
    }

    async fn fetch(&self, rule: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        match self.list(rule).await {
            Err(stop) if self.may_skip(rule.of.kind, &stop) => {
                self.cell.borrow_mut().unsearched.insert(rule.of.kind, rules::needed_by(rule));
                Ok(Vec::new())
            }
            listed => listed,
        }
    }

    async fn list(&self, rule: &'static OwnershipRule) -> Result<Vec<Resource>, Stop> {
        let name = rule.of.kind;
        if name == cluster::KIND {
            let reads = if self.scope().cluster_gone { 1 } else { ABSENT_READS };
            let cluster = self.facts.same_cluster(self.finder, reads).await?;
            self.cell.borrow_mut().cluster_gone = cluster.is_none();
            let is_selected = |(selectors, cluster): (&Selectors, &Resource)| {
                selectors.match_all(&cluster.id, cluster.created, &cluster.tags, &self.finder.run.clock)
            };
            self.cell.borrow_mut().notes.is_deselected =
                !self.facts.selectors.zip(cluster.as_ref()).is_none_or(is_selected);
            return Ok(cluster.into_iter().collect());
        }
        let Some(query) = (rule.query)(&self.scope()) else { return Ok(Vec::new()) };
        let listed = self.finder.search(rule.of, &query, &self.inventory.open(name)).await?;
        if rule.of.details.is_none() {
            return Ok(listed);
        }
        let is_candidate = |resource: &Resource| {
            (rule.is_candidate)(&self.scope(), resource)
                && !self.scope().notes.unmarked.contains(&name.id(resource.id.clone()))
        };
        let (candidates, mut resources): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_candidate);
        let detailed = self.finder.with_details(rule.of, candidates).await?;
        let unmarked = detailed.iter().filter(|resource| (rule.claim)(&self.scope(), resource) == Claim::Foreign);
        let unmarked = Vec::from_iter(unmarked.map(|resource| name.id(resource.id.clone())));
        self.cell.borrow_mut().notes.unmarked.extend(unmarked);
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

    async fn take_in(
        &self,
        rule: &'static OwnershipRule,
        mut resources: Vec<Resource>,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        resources.extend(self.unmarked_members(rule, &resources).await?);
        if let Some(group_of) = rule.group_in_question.filter(|_| self.scope().proof != OwnershipProof::Unvouched) {
            let groups: BTreeSet<_> =
                resources.iter().filter_map(|resource| group_of(&self.scope(), resource)).collect();
            let interfaces = self.users_of(&Vec::from_iter(groups)).await?;
            self.cell.borrow_mut().around.interfaces = interfaces;
        }
        if rule.of.kind == instance_profile::KIND {
            self.find_profile_users(rule, &resources).await?;
        }
        if rule.of.kind == security_group::KIND {
            self.note_groups(rule, &resources);
        }
        let mut found = judge(&mut self.cell.borrow_mut(), rule, resources, |resource, claim| {
            self.inventory.within_plan(rule.of, resource, claim)
        });
        if [cluster::KIND, nodegroup::KIND].contains(&rule.of.kind) {
            let stacks = found.iter().filter_map(|found| found.resource.tag(stack::ID_TAG));
            self.cell.borrow_mut().notes.made_by.extend(stacks.map(String::from));
        }
        // A row that says "kept" is a promise, which the VPC's deletion would break.
        if self.scope().network_goes
            && [security_group::KIND, network_interface::KIND, security_group_rule::KIND].contains(&rule.of.kind)
        {
            for kept in found.iter_mut().filter(|found| matches!(found.claim, Claim::Kept(_))) {
                kept.claim = Claim::Foreign;
            }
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
            for id in self.inventory.open(rule.of.kind) {
                findings.rule(rule.of, &id, Ruling::Keep("its kind is kept, and could not be searched"));
            }
        } else {
            findings.searches.push((rule.of, found));
        }
        Ok(())
    }

    /// IAM does not say who uses a profile, and such an instance need have no mark nor be in the cluster's VPC.
    async fn find_profile_users(&self, rule: &OwnershipRule, profiles: &[Resource]) -> Result<(), Stop> {
        let is_ours = |profile: &Resource| (rule.claim)(&self.scope(), profile).is_ours();
        if !profiles.iter().any(is_ours) || self.scope().keeps(instance_profile::KIND) {
            return Ok(());
        }
        let mut users = self.finder.search(&instance::TYPE, &Query::All, &[]).await?;
        users.retain(|user| {
            matches!((instance::TYPE.phase)(user), Phase::Ready)
                && user.uses.iter().any(|it| it.kind == instance_profile::KIND)
        });
        self.cell.borrow_mut().around.profile_users = users;
        Ok(())
    }

    /// The interfaces that use the groups. One whose instance is ending counts as detaching, whoever's that was.
    async fn users_of(&self, groups: &[String]) -> Result<Vec<Resource>, Stop> {
        let search = async |of: &'static ResourceType, ids: &[String], query| {
            let found = self.finder.in_chunks(of, ids, query).await;
            found.or_else(|stop| if self.may_skip(of.kind, &stop) { Ok(Vec::new()) } else { Err(stop) })
        };
        let mut interfaces = search(&network_interface::TYPE, groups, Query::UsingGroups as fn(_) -> _).await?;
        let users = interfaces.iter().flat_map(|interface| &interface.used_by);
        let foreign_users: BTreeSet<_> =
            users.filter(|user| !self.scope().dependencies.going.contains(user)).map(|it| it.id.clone()).collect();
        let mut ending = search(&instance::TYPE, &Vec::from_iter(foreign_users), Query::Ids).await?;
        ending.retain(|foreign| instance::TYPE.is_leaving_or_gone(foreign));
        for interface in &mut interfaces {
            if interface.used_by.iter().any(|user| ending.iter().any(|foreign| foreign.id == user.id)) {
                interface.used_by = Vec::new();
                interface.state = "detaching".into();
            }
        }
        Ok(interfaces)
    }

    fn note_groups(&self, rule: &OwnershipRule, groups: &[Resource]) {
        let mut scope = self.cell.borrow_mut();
        let lacks_tag = |group: &&Resource| {
            (rule.claim)(&scope, group).is_ours()
                && scope.created.is_some_and(|created| !scope.tags(created).are_on(group))
        };
        scope.notes.untagged = groups.iter().filter(lacks_tag).map(|group| group.id.clone()).collect();
        scope.notes.waits_for_network = scope.around.interfaces.iter().any(|user| scope.goes_with_network(user));
    }
}

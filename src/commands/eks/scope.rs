//! What is known of the cluster and its surroundings, by which each resource is judged.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Options, marks, rules};
use crate::resources::{Phase, Query, Ref, Resource, cluster};
use crate::teardown::Claim;

/// What entitles a run to delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnershipProof {
    /// The cluster existed when the run began.
    Live,
    /// An earlier run's tag, or the operator, names the VPC.
    Vouched,
    /// Nothing does: marked resources may be those of a live cluster that is not EKS.
    Unvouched,
}

/// A resource that stays, and so holds on to another.
#[derive(Clone, Debug)]
pub struct Holder {
    pub id: String,
    /// Whether it stays because of `--keep`.
    pub on_request: bool,
}

#[derive(Default)]
pub struct Kept {
    pub reason: String,
    pub on_request: bool,
    /// What it has been seen attached to that did not count as the cluster's.
    foreign_users: BTreeSet<Ref>,
}

/// What the latest search for one kind showed.
#[derive(Default)]
pub struct Relations {
    /// Those that stay, and what they use or contain.
    pub held: BTreeMap<Ref, Holder>,
    /// What will go along with one that is still to go.
    pub carried: BTreeMap<Ref, String>,
    /// The names by which Kubernetes knows those that stay.
    pub fronts: BTreeSet<String>,
    /// The same for each one that goes. A group of Ingresses is tied to its target groups only by these.
    pub aliases: Vec<Vec<String>>,
    /// One that is to stay though nobody asked for that, and that EKS would delete with the cluster.
    pub stranded: Option<String>,
}

pub struct Scope<'a> {
    pub name: &'a str,
    pub arn: &'a str,
    pub region: &'a str,
    pub options: &'a Options,
    pub proof: OwnershipProof,
    pub vpcs: Vec<String>,
    pub created: Option<Timestamp>,
    /// The cluster as it was first described.
    pub cluster: Option<Resource>,
    /// Whether it has been seen to be gone.
    pub cluster_gone: bool,
    /// All that this run has taken for the cluster's, gone by now or not.
    pub going: BTreeSet<Ref>,
    /// All that this run has called kept.
    kept: BTreeMap<Ref, Kept>,
    /// Those that are of a kept kind, or contain something that is.
    pub sheltering: BTreeSet<Ref>,
    pub relations: BTreeMap<&'static str, Relations>,
    /// The kept kinds whose search is refused.
    pub unsearched: BTreeSet<&'static str>,
    /// The interfaces that use the security groups being judged.
    pub interfaces: Vec<Resource>,
    /// The region's live instances that use the instance profiles being judged.
    pub profile_users: Vec<Resource>,
}

impl<'a> Scope<'a> {
    pub fn new(name: &'a str, arn: &'a str, region: &'a str, options: &'a Options) -> Self {
        Self {
            name,
            arn,
            region,
            options,
            proof: OwnershipProof::Unvouched,
            vpcs: Vec::new(),
            created: None,
            cluster: None,
            cluster_gone: false,
            going: BTreeSet::new(),
            kept: BTreeMap::new(),
            sheltering: BTreeSet::new(),
            relations: BTreeMap::new(),
            unsearched: BTreeSet::new(),
            interfaces: Vec::new(),
            profile_users: Vec::new(),
        }
    }

    pub fn keeps(&self, kind: &str) -> bool {
        self.options.keep.iter().any(|kept| kept == kind) || self.unsearched_user_of(kind).is_some()
    }

    /// A kept kind that may not be searched, and may need any resource of `kind`.
    pub fn unsearched_user_of(&self, kind: &str) -> Option<&'static str> {
        let needs_it = |user: &&str| rules::named(user).is_some_and(|user| rules::needed_by(user).contains(&kind));
        self.unsearched.iter().copied().find(needs_it)
    }

    pub fn keeps_cluster(&self) -> bool {
        let own = (cluster::NAME, self.name.into());
        self.keeps(cluster::NAME) || self.sheltering.contains(&own) || self.holder(&own).is_some()
    }

    /// The reason to keep what a live cluster needs, if there is one.
    pub fn for_kept_cluster(&self) -> Option<&'static str> {
        (self.keeps_cluster() && !self.cluster_gone).then_some("the cluster stays, and needs it")
    }

    pub fn fact(&self, name: &str) -> Option<&str> {
        self.cluster.as_ref()?.facts.get(name).map(String::as_str)
    }

    pub fn holder(&self, of: &Ref) -> Option<&Holder> {
        self.relations.values().filter_map(|relations| relations.held.get(of)).max_by_key(|holder| holder.on_request)
    }

    pub fn stays_on_request(&self, of: &Ref) -> bool {
        self.holder(of).is_some_and(|holder| holder.on_request)
    }

    pub fn note_kept(&mut self, own: Ref, reason: &str, on_request: bool, users: &[Ref]) {
        let kept = self.kept.entry(own).or_default();
        (kept.reason, kept.on_request) = (reason.into(), on_request);
        kept.foreign_users.extend(users.iter().filter(|user| !self.going.contains(user)).cloned());
    }

    /// An earlier verdict to keep, unless its stranger has proved to be the cluster's own, which a search had missed.
    pub fn keeping(&self, own: &Ref) -> Option<&Kept> {
        self.kept.get(own).filter(|kept| kept.foreign_users.is_empty() || !kept.foreign_users.is_subset(&self.going))
    }

    pub fn carrier(&self, of: &Ref) -> Option<&String> {
        self.relations.values().find_map(|relations| relations.carried.get(of))
    }

    /// The ids of those of one kind that will go along with another.
    pub fn carried(&self, kind: &str) -> BTreeSet<String> {
        let all = self.relations.values().flat_map(|relations| relations.carried.keys());
        all.filter(|(name, _)| *name == kind).map(|(_, id)| id.clone()).collect()
    }

    pub fn children(&self) -> Option<Query> {
        (self.proof == OwnershipProof::Live).then(|| Query::Named(self.name.into()))
    }

    pub fn marked_in_vpc(&self) -> Option<Query> {
        Some(Query::Tagged { keys: marks::keys(self.name), vpcs: self.vpcs.clone() })
    }

    pub fn marked_anywhere(&self) -> Option<Query> {
        Some(Query::Tagged { keys: marks::keys(self.name), vpcs: Vec::new() })
    }

    pub fn may_hold(&self, resource: &Resource) -> bool {
        self.vpcs.is_empty() || resource.vpc.as_ref().is_some_and(|vpc| self.vpcs.contains(vpc))
    }

    pub fn is_marked(&self, resource: &Resource) -> bool {
        marks::claim(self.name, &resource.tags) != Claim::Foreign
    }

    /// Names get reused, so a mark counts only in the cluster's VPC.
    pub fn claim_in_vpc(&self, resource: &Resource) -> Claim {
        self.within_vpc(resource, marks::claim(self.name, &resource.tags))
    }

    pub fn within_vpc(&self, resource: &Resource, claim: Claim) -> Claim {
        match claim {
            _ if !self.may_hold(resource) => Claim::Foreign,
            Claim::Ours(_) if self.vpcs.is_empty() && self.proof != OwnershipProof::Unvouched => {
                Claim::Kept("EKS does not say which VPC the cluster is in".into())
            }
            claim => claim,
        }
    }

    /// What has no VPC must be younger than the cluster.
    pub fn claim_by_age(&self, resource: &Resource) -> Claim {
        match (marks::claim(self.name, &resource.tags), self.created.zip(resource.created)) {
            (claim @ Claim::Ours(_), _) if self.proof == OwnershipProof::Unvouched => claim,
            (Claim::Ours(why), Some((cluster, own))) if own >= cluster => {
                Claim::Ours(format!("{why}, and younger than the cluster"))
            }
            (Claim::Ours(_), Some(_)) => Claim::Kept("marked, but older than the cluster".into()),
            (Claim::Ours(_), None) => {
                Claim::Kept("marked, but it has no VPC and cannot be dated against the cluster".into())
            }
            (claim, _) => claim,
        }
    }

    pub fn is_by_auto_mode(&self, resource: &Resource) -> bool {
        self.fact(cluster::AUTO_MODE).is_some() && resource.tag(marks::AUTO_MODE).is_some()
    }

    /// The cluster, if the resource has its mark and is in its VPC.
    pub fn cluster_of(&self, resource: &Resource) -> Option<Ref> {
        (self.claim_in_vpc(resource) != Claim::Foreign).then(|| (cluster::NAME, self.name.into()))
    }

    /// EKS removes what Auto Mode made, and would make it anew until then.
    pub fn left_to_eks(&self, resource: &Resource, phase: Phase) -> Phase {
        let is_waiting = matches!(phase, Phase::Ready | Phase::Held(_));
        if is_waiting && !self.cluster_gone && (resource.managed || self.is_by_auto_mode(resource)) {
            Phase::Later("the control plane to go".into())
        } else {
            phase
        }
    }
}

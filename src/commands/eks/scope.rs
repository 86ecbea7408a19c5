//! What is known of the cluster and its surroundings, by which each resource is judged.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::siblings::Deletions;
use super::{Options, marks};
use crate::model::{Kind, Ref, Within};
use crate::resources::{Phase, Query, Resource, cluster};
use crate::teardown::{Claim, Dependencies};

/// What entitles a run to delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnershipProof {
    /// The cluster existed when the run began.
    Live,
    /// An earlier run's tag, a Terraform state or the operator names the VPC.
    Vouched,
    /// Nothing does: marked resources may be those of a live cluster that is not EKS.
    Unvouched,
}

/// What the latest search for one kind showed of its ties to Kubernetes and to EKS.
#[derive(Default)]
pub struct Ties {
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
    /// The whole region if no VPC is known.
    pub within: Within,
    pub created: Option<Timestamp>,
    /// When eksctl's first stack was made, if nothing else dates the cluster.
    pub not_before: Option<Timestamp>,
    /// The cluster as it was first described.
    pub cluster: Option<Resource>,
    /// Whether it has been seen to be gone.
    pub cluster_gone: bool,
    /// The OIDC issuer that a Terraform state has for a cluster that is gone.
    pub issuer_in_state: Option<String>,
    /// Whether a state vouches for it, and another VPC carries its mark too.
    pub has_namesake: bool,
    pub dependencies: Dependencies,
    pub ties: BTreeMap<Kind, Ties>,
    /// The kept kinds whose search is refused, each with the kinds that it may need.
    pub unsearched: BTreeMap<Kind, Vec<Kind>>,
    /// What a saved plan lists. It is searched for even when the cluster no longer names it.
    pub planned: BTreeSet<Ref>,
    /// The ARNs of the stacks that made the cluster and its node groups.
    pub made_by: BTreeSet<String>,
    /// Whether the VPC is to go, with whatever in it is only network.
    pub network_goes: bool,
    /// The interfaces that look like network, and that the network's teardown has proved not to remove.
    pub spared_by_network: BTreeSet<String>,
    /// What the run is still deleting for other clusters.
    pub of_siblings: Deletions,
    /// By load balancer, a target group that it forwards to and that is not the cluster's.
    pub foreign_targets: BTreeMap<String, String>,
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
            within: Within::WholeRegion,
            created: None,
            not_before: None,
            cluster: None,
            cluster_gone: false,
            issuer_in_state: None,
            has_namesake: false,
            dependencies: Dependencies::default(),
            ties: BTreeMap::new(),
            unsearched: BTreeMap::new(),
            planned: BTreeSet::new(),
            made_by: BTreeSet::new(),
            network_goes: false,
            spared_by_network: BTreeSet::new(),
            of_siblings: Deletions::default(),
            foreign_targets: BTreeMap::new(),
            interfaces: Vec::new(),
            profile_users: Vec::new(),
        }
    }

    pub fn keeps(&self, kind: Kind) -> bool {
        self.options.keep.contains(&kind) || self.unsearched_user_of(kind).is_some()
    }

    /// A kept kind that may not be searched, and may need any resource of `kind`.
    pub fn unsearched_user_of(&self, kind: Kind) -> Option<Kind> {
        self.unsearched.iter().find(|(_, needs)| needs.contains(&kind)).map(|(user, _)| *user)
    }

    pub fn keeps_cluster(&self) -> bool {
        let own = (cluster::KIND, self.name.into());
        self.keeps(cluster::KIND)
            || self.dependencies.sheltering.contains(&own)
            || self.dependencies.holder(&own).is_some()
    }

    /// The reason to keep what a live cluster needs, if there is one.
    pub fn for_kept_cluster(&self) -> Option<&'static str> {
        (self.keeps_cluster() && !self.cluster_gone).then_some("the cluster stays, and needs it")
    }

    pub fn issuer(&self) -> Option<&String> {
        self.cluster
            .as_ref()
            .map_or(self.issuer_in_state.as_ref(), |cluster| cluster.fact(|facts| facts.issuer.as_ref()))
    }

    pub fn is_auto_mode(&self) -> bool {
        self.cluster.as_ref().and_then(|cluster| cluster.facts.as_ref()).is_some_and(|facts| facts.is_auto_mode)
    }

    pub fn has_planned(&self, kind: Kind) -> bool {
        self.planned.iter().any(|(its, _)| *its == kind)
    }

    pub fn knows_vpc(&self) -> bool {
        self.within != Within::WholeRegion
    }

    pub fn children(&self) -> Option<Query> {
        (self.proof == OwnershipProof::Live).then(|| Query::Named(self.name.into()))
    }

    pub fn marked_in_vpc(&self) -> Option<Query> {
        Some(Query::Tagged(marks::keys(self.name), self.within.clone()))
    }

    pub fn marked_anywhere(&self) -> Option<Query> {
        Some(Query::Tagged(marks::keys(self.name), Within::WholeRegion))
    }

    pub fn may_hold(&self, resource: &Resource) -> bool {
        self.within.holds(resource.vpc.as_ref())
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
            Claim::Ours(_) if !self.knows_vpc() && self.proof != OwnershipProof::Unvouched => {
                Claim::Kept("EKS does not say which VPC the cluster is in".into())
            }
            claim => claim,
        }
    }

    /// What has no VPC must be younger than the cluster.
    pub fn claim_by_age(&self, resource: &Resource) -> Claim {
        match (marks::claim(self.name, &resource.tags), self.created.zip(resource.created)) {
            (Claim::Ours(_), _) if resource.created.zip(self.not_before).is_some_and(|(own, first)| own < first) => {
                Claim::Kept("marked, but older than the stack that made the cluster".into())
            }
            (claim @ Claim::Ours(_), _) if self.proof == OwnershipProof::Unvouched => claim,
            (Claim::Ours(_), _) if self.has_namesake => {
                Claim::Kept("marked, but it has no VPC, and another VPC has a cluster of this name".into())
            }
            (Claim::Ours(why), Some((cluster, own))) if own >= cluster => {
                Claim::Ours(format!("{why}, and younger than the cluster"))
            }
            (Claim::Ours(_), Some(_)) => Claim::Kept("marked, but older than the cluster".into()),
            (Claim::Ours(_), None) => Claim::Kept("marked, but it has no VPC and may be older than the cluster".into()),
            (claim, _) => claim,
        }
    }

    pub fn is_by_auto_mode(&self, resource: &Resource) -> bool {
        self.is_auto_mode() && resource.tag(marks::AUTO_MODE).is_some()
    }

    /// The cluster, if the resource has its mark and is in its VPC.
    pub fn cluster_of(&self, resource: &Resource) -> Option<Ref> {
        (self.claim_in_vpc(resource) != Claim::Foreign).then(|| (cluster::KIND, self.name.into()))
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

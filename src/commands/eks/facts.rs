//! What is fixed about the cluster before anything is searched, and the claims that follow from that alone.

use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;

use super::teardown_tag::{self, TeardownTags};
use super::{Options, marks};
use crate::model::{Kind, ResourceId, Within};
use crate::resources::{ControlPlane, Query, Resource, cluster};
use crate::select::Selectors;
use crate::teardown::Claim;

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

pub struct ClusterFacts<'a> {
    pub name: &'a str,
    pub arn: &'a str,
    pub region: &'a str,
    pub options: &'a Options,
    pub selectors: Option<&'a Selectors>,
    pub proof: OwnershipProof,
    /// Whether more than a bare name says that it has existed here, so that its absence is no typo.
    pub is_known: bool,
    /// The whole region if no VPC is known.
    pub within: Within,
    pub created: Option<Timestamp>,
    /// When eksctl's first stack was made, if nothing else dates the cluster.
    pub not_before: Option<Timestamp>,
    /// The cluster as it was first described.
    pub cluster: Option<Resource>,
    /// The OIDC issuer that a Terraform state has for a cluster that is gone.
    pub issuer_in_state: Option<String>,
    /// Whether a state vouches for it, and another VPC carries its mark too.
    pub has_namesake: bool,
    /// What a saved plan lists. It is searched for even when the cluster no longer names it.
    pub planned: BTreeSet<ResourceId>,
    /// Whether the VPC is to go, with whatever in it is only network.
    pub network_goes: bool,
}

impl<'a> ClusterFacts<'a> {
    pub fn new(name: &'a str, arn: &'a str, region: &'a str, options: &'a Options) -> Self {
        Self {
            name,
            arn,
            region,
            options,
            selectors: None,
            proof: OwnershipProof::Unvouched,
            is_known: false,
            within: Within::WholeRegion,
            created: None,
            not_before: None,
            cluster: None,
            issuer_in_state: None,
            has_namesake: false,
            planned: BTreeSet::new(),
            network_goes: false,
        }
    }

    pub fn tags(&self, created: Timestamp) -> TeardownTags {
        TeardownTags { value: teardown_tag::value(self.arn, created), selector: self.selectors.map(Selectors::digest) }
    }

    pub fn control_plane(&self) -> Option<&Rc<ControlPlane>> {
        self.cluster.as_ref()?.facts.control_plane()
    }

    pub fn issuer(&self) -> Option<&String> {
        if self.cluster.is_some() { self.control_plane()?.issuer.as_ref() } else { self.issuer_in_state.as_ref() }
    }

    pub fn is_auto_mode(&self) -> bool {
        self.control_plane().is_some_and(|control_plane| control_plane.is_auto_mode)
    }

    pub fn has_planned(&self, kind: Kind) -> bool {
        self.planned.iter().any(|it| it.kind == kind)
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
                Claim::Kept("tagged for the cluster, but older than the stack that made the cluster".into())
            }
            (claim @ Claim::Ours(_), _) if self.proof == OwnershipProof::Unvouched => claim,
            (Claim::Ours(_), _) if self.has_namesake => {
                Claim::Kept("tagged for the cluster, but in no VPC, and another VPC has a cluster of this name".into())
            }
            (Claim::Ours(why), Some((cluster, own))) if own >= cluster => {
                Claim::Ours(format!("{why}, and younger than the cluster"))
            }
            (Claim::Ours(_), Some(_)) => Claim::Kept("tagged for the cluster, but older than it".into()),
            (Claim::Ours(_), None) => {
                Claim::Kept("tagged for the cluster, but in no VPC, and may be older than it".into())
            }
            (claim, _) => claim,
        }
    }

    pub fn is_by_auto_mode(&self, resource: &Resource) -> bool {
        self.is_auto_mode() && resource.tag(marks::AUTO_MODE).is_some()
    }

    /// The cluster, if the resource has its mark and is in its VPC.
    pub fn cluster_of(&self, resource: &Resource) -> Option<ResourceId> {
        (self.claim_in_vpc(resource) != Claim::Foreign).then(|| cluster::KIND.id(self.name))
    }
}

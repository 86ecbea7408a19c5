//! What the searches so far have shown around the cluster. With its facts, that is what each resource is judged by.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::rc::Rc;

use super::facts::ClusterFacts;
use super::interface_users::{OF_ENDPOINT, may_be_network};
use super::ties::Ties;
use crate::model::{Kind, ResourceId};
use crate::resources::{Phase, Resource, cluster};
use crate::teardown::{Deletions, Dependencies};

pub struct Scope<'a> {
    facts: Rc<ClusterFacts<'a>>,
    /// Whether the cluster has been seen to be gone.
    pub cluster_gone: bool,
    pub dependencies: Dependencies,
    pub ties: BTreeMap<Kind, Ties>,
    /// The kept kinds whose search is refused, each with the kinds that it may need.
    pub unsearched: BTreeMap<Kind, Vec<Kind>>,
    pub around: Around,
    pub notes: Notes,
}

/// What was last read for the sake of one kind's rule.
#[derive(Default)]
pub struct Around {
    /// What the run is still deleting for other clusters.
    pub of_siblings: Deletions,
    /// The physical ids of what the run's stacks hold, if the network is to go and has not failed.
    pub left_by_network: Option<BTreeSet<String>>,
    /// By load balancer, a target group that it forwards to and that is not the cluster's.
    pub foreign_targets: BTreeMap<String, String>,
    /// The interfaces that use the security groups being judged.
    pub interfaces: Vec<Resource>,
    /// The region's live instances that use the instance profiles being judged.
    pub profile_users: Vec<Resource>,
}

/// What searches have shown that no rule reads.
#[derive(Default)]
pub struct Notes {
    /// Whether the latest description shows a cluster that the selectors do not match.
    pub is_deselected: bool,
    /// The ARNs of the stacks that made the cluster and its node groups.
    pub made_by: BTreeSet<String>,
    /// Those whose details have shown no mark. A whole search reads them again.
    pub unmarked: BTreeSet<ResourceId>,
    /// The cluster's security groups that lack this teardown's `settle:teardown` tag.
    pub untagged: Vec<String>,
    /// Whether something that goes with the network holds one of the cluster's security groups.
    pub waits_for_network: bool,
}

impl<'a> Deref for Scope<'a> {
    type Target = ClusterFacts<'a>;

    fn deref(&self) -> &Self::Target {
        &self.facts
    }
}

impl<'a> Scope<'a> {
    pub fn new(facts: Rc<ClusterFacts<'a>>) -> Self {
        Self {
            facts,
            cluster_gone: false,
            dependencies: Dependencies::default(),
            ties: BTreeMap::new(),
            unsearched: BTreeMap::new(),
            around: Around::default(),
            notes: Notes::default(),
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
        let own = cluster::KIND.id(self.name);
        self.keeps(cluster::KIND)
            || self.dependencies.contains_kept.contains(&own)
            || self.dependencies.holder(&own).is_some()
    }

    /// The reason to keep what a live cluster needs, if there is one.
    pub fn for_kept_cluster(&self) -> Option<&'static str> {
        (self.keeps_cluster() && !self.cluster_gone).then_some("the cluster stays, and needs it")
    }

    /// Whether the network's owner removes the interface, or its endpoint, ahead of the cluster's security groups.
    pub fn goes_with_network(&self, interface: &Resource) -> bool {
        let id = interface.label.strip_prefix(OF_ENDPOINT).unwrap_or(&interface.id);
        may_be_network(interface) && self.around.left_by_network.as_ref().is_some_and(|left| !left.contains(id))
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

//! The security groups that EMR made for one region's clusters. They name each other, and so hold their VPC.

mod claims;
mod owner;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use self::owner::GroupOwner;
use super::Request;
use super::api::Emr;
use super::cluster::Tracked;
use crate::engine::{Api, Consent, Run};
use crate::model::{Code, Remnant, Status, Target};
use crate::resources::{Query, Resource, instance, network_interface, security_group, security_group_rule};
use crate::teardown::{Finder, Teardown};

/// For a search that the clusters need not wait for.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn calls() -> Vec<&'static Api> {
    let groups = &security_group::TYPE;
    let rules = &security_group_rule::TYPE;
    vec![groups.list, groups.delete, rules.delete, network_interface::TYPE.list, instance::TYPE.list]
}

pub struct ManagedGroups<'a> {
    teardown: Teardown<'a>,
    owner: Rc<GroupOwner<'a>>,
    /// Whether the flag is given, and the plan's search has not failed.
    deletes: bool,
}

impl<'a> ManagedGroups<'a> {
    /// Under `--delete-security-groups`, gives a row to each group. A search that fails holds up no cluster.
    pub async fn plan(run: &Run, emr: Rc<dyn Emr>, request: &'a Request, clusters: &[Tracked]) -> Self {
        let finder = Finder::new(run, emr.ec2());
        let owner = Rc::new(GroupOwner::new(run, emr, request, clusters));
        let teardown = Teardown::of(finder, 0, owner.clone());
        let mut deletes = request.options.delete_security_groups;
        // With nobody to ask, the search after the clusters' end will do.
        let patience = if run.shows_plan() { Duration::MAX } else { PATIENCE };
        if deletes && let Ok(failure @ Err(_)) = timeout(patience, teardown.look_ahead()).await {
            deletes = false;
            teardown.close(&failure);
        }
        Self { teardown, owner, deletes }
    }

    pub fn count(&self) -> usize {
        self.teardown.principal().open(security_group::KIND).len()
    }

    /// To be called once the clusters have their outcome.
    pub async fn finish(&self, consent: &Consent, clusters: &[Tracked]) {
        self.owner.learn(clusters);
        self.owner.ended_at.set(Some(Instant::now()));
        if self.deletes {
            self.teardown.bind(consent);
            // The plan may be as old as the clusters took to end. Each outcome is in a row.
            drop(self.teardown.search_and_finish().await);
        }
        self.list_remains().await;
    }

    /// The command that deletes what is left of the groups. It names only clusters that are ending anyway.
    pub fn rerun(&self) -> Option<String> {
        let is_ending =
            |target: &Target| target.read(|row| row.state.as_ref().is_some_and(|state| state.starts_with("TERMINAT")));
        let ids = self.owner.clusters.iter().filter(|(_, target)| is_ending(target) == Some(true)).map(|(id, _)| id);
        let ids = Vec::from_iter(ids);
        (self.owner.request.options.delete_security_groups && !ids.is_empty()).then(|| self.owner.command_for(ids))
    }

    async fn list_remains(&self) {
        let run = self.teardown.run();
        let owner = &self.owner;
        let is_gone = |status: Option<Status>| matches!(status, Some(Status::Confirmed | Status::Planned));
        let mut cluster_of = BTreeMap::new();
        for (cluster, groups) in owner.known_groups.borrow().iter() {
            if is_gone(owner.clusters.get(cluster).and_then(Target::status)) {
                cluster_of.extend(groups.iter().map(|group| (group.clone(), cluster.clone())));
            }
        }
        cluster_of.retain(|group, _| !is_gone(self.teardown.principal().status(security_group::KIND, group)));
        let remnant = |group: Resource| {
            let command = owner.command_for([cluster_of.get(&group.id).filter(|_| owner.is_emrs(&group))?]);
            let hint = format!("EMR made it, and its VPC cannot be deleted with it: {command}");
            Some(Remnant {
                kind: security_group::KIND,
                id: group.id,
                region: run.region.to_string(),
                billing: None,
                hint,
            })
        };
        let query = Query::Ids(cluster_of.keys().cloned().collect());
        match self.teardown.finder().search_if_possible(&security_group::TYPE, &query, PATIENCE).await {
            Ok(groups) => {
                run.state.remains.borrow_mut().get_or_insert_default().extend(groups.into_iter().filter_map(remnant))
            }
            Err(why) => {
                let rerun = self.rerun().map_or(String::new(), |command| format!(" To finish: {command}"));
                run.state.warn(
                    Code::NotSearched,
                    format!("Whether EMR's security groups remain is not known: {why}{rerun}"),
                );
            }
        }
    }
}

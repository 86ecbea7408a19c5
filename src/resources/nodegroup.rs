//! Managed node groups. EKS drains the nodes, and removes the Auto Scaling group.

use async_trait::async_trait;

use super::eks::{self, Eks};
use super::{Calls, Facts, Query, Resource, ResourceType, auto_scaling_group, launch_template};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("eks:nodegroup");

pub static TYPE: ResourceType = ResourceType {
    details: eks::described_by(&Api::read("eks", "DescribeNodegroup")),
    ..eks::eks_type(KIND, &Api::read("eks", "ListNodegroups"), &Api::delete("eks", "DeleteNodegroup"), |session| {
        Box::new(Nodegroups(Eks::new(session)))
    })
};

struct Nodegroups(Eks);

#[async_trait(?Send)]
impl Calls for Nodegroups {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let request = self.0.client().list_nodegroups().cluster_name(query.name()?).max_results(eks::PAGE_SIZE);
        let reply = self.0.reply(request.set_next_token(token).send().await);
        eks::children(query, reply.map(|page| (page.nodegroups, page.next_token)), &[eks::NOT_ON_OUTPOSTS])
    }

    async fn details(&self, mut batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let (cluster, name) = eks::names(&batch)?;
        let request = self.0.client().describe_nodegroup().cluster_name(cluster).nodegroup_name(name);
        let output = self.0.reply(request.send().await)?;
        let group = output.nodegroup().ok_or_else(|| CallError::incomplete("node group"))?;
        for resource in &mut batch {
            resource.tags =
                group.tags().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect();
            resource.created = crate::aws::timestamp(group.created_at());
            resource.facts = Facts::Compute { roles: eks::role_names([group.node_role()]) };
            let scaling = group.resources().into_iter().flat_map(|resources| resources.auto_scaling_groups());
            resource.members =
                scaling.filter_map(|scaling| Some(auto_scaling_group::KIND.id(scaling.name()?))).collect();
            resource.uses.extend(group.launch_template().and_then(|used| Some(launch_template::KIND.id(used.id()?))));
        }
        let issues = group.health().into_iter().flat_map(|health| health.issues());
        let issues = issues
            .map(|issue| eks::issue(issue.code().map(|code| code.as_str()), issue.message(), issue.resource_ids()));
        eks::with_state(batch, group.status().map(|status| status.as_str()), issues.collect())
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (cluster, name) = eks::names(batch)?;
        let request = self.0.client().delete_nodegroup().cluster_name(cluster).nodegroup_name(name);
        self.0.reply(request.send().await).map(drop)
    }
}

//! Fargate profiles, of which EKS deletes one at a time.

use async_trait::async_trait;

use super::eks::{self, Eks};
use super::{Calls, Facts, Query, Resource, ResourceType};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("eks:fargate-profile");

pub static TYPE: ResourceType = ResourceType {
    details: eks::described_by(&Api::read("eks", "DescribeFargateProfile")),
    one_at_a_time: true,
    ..eks::eks_type(
        KIND,
        &Api::read("eks", "ListFargateProfiles"),
        &Api::delete("eks", "DeleteFargateProfile"),
        |session| Box::new(Profiles(Eks::new(session))),
    )
};

struct Profiles(Eks);

#[async_trait(?Send)]
impl Calls for Profiles {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let request = self.0.client().list_fargate_profiles().cluster_name(query.name()?).max_results(eks::PAGE_SIZE);
        let reply = self.0.reply(request.set_next_token(token).send().await);
        let not_offered = [eks::NOT_IN_REGION, eks::NOT_FOR_ACCOUNT, eks::NOT_ON_OUTPOSTS];
        eks::children(query, reply.map(|page| (page.fargate_profile_names, page.next_token)), &not_offered)
    }

    async fn details(&self, mut batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let (cluster, name) = eks::names(&batch)?;
        let request = self.0.client().describe_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
        let output = self.0.reply(request.send().await)?;
        let profile = output.fargate_profile().ok_or_else(|| CallError::incomplete("profile"))?;
        for resource in &mut batch {
            resource.facts = Facts::Compute { roles: eks::role_names([profile.pod_execution_role_arn()]) };
        }
        let issues = profile.health().into_iter().flat_map(|health| health.issues());
        let issues = issues
            .map(|issue| eks::issue(issue.code().map(|code| code.as_str()), issue.message(), issue.resource_ids()));
        eks::with_state(batch, profile.status().map(|status| status.as_str()), issues.collect())
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (cluster, name) = eks::names(batch)?;
        let request = self.0.client().delete_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
        self.0.reply(request.send().await).map(drop)
    }
}

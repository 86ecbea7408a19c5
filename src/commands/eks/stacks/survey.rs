//! One look at some of a cluster's stacks: what each holds, and what it must wait for.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use super::search::{StackSearch, with_type};
use crate::commands::eks::marks;
use crate::commands::eks::subject::Subject;
use crate::engine::Stop;
use crate::model::Code;
use crate::resources::stack_contents::IMPORTERS;
use crate::resources::{Phase, Query, Resource, cluster, instance, instance_profile, stack};
use crate::teardown::{Claim, Context, Found};

pub struct Survey<'s> {
    pub search: &'s StackSearch<'s>,
    pub subject: &'s Subject,
    pub context: Context<'s>,
}

impl Survey<'_> {
    /// Describes each stack by its ARN. `last` is the one that goes after all the others.
    pub async fn stacks(&self, ids: impl IntoIterator<Item = String>, last: Option<&str>) -> Result<Vec<Found>, Stop> {
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        let described =
            try_join_all(ids.chunks(1).map(|id| self.context.finder.in_chunks(&stack::TYPE, id, Query::Ids))).await?;
        let stacks = described.into_iter().flatten().filter(|stack| ids.contains(&stack.id));
        try_join_all(stacks.map(|stack| self.examine(stack, last))).await
    }

    async fn examine(&self, mut stack: Resource, last: Option<&str>) -> Result<Found, Stop> {
        let claim = self.search.judge(self.context.finder, &stack, true).await?;
        let mut phase = (stack::TYPE.phase)(&stack);
        let held = self.search.held(&stack.id);
        stack.evidence.holds = held.iter().map(with_type).collect();
        let failures = held.iter().filter(|held| held.state == "DELETE_FAILED");
        stack.issues.extend(failures.map(|held| format!("{} ({}): {}", held.id, held.label, held.issues.join("; "))));
        if matches!((&claim, &phase), (Claim::Ours(_), Phase::Ready | Phase::Failed)) {
            let of_roles = self.wait_for_role_users(&stack).await?;
            let of_profiles = self.wait_for_profile_users(&stack).await?;
            let causes = [self.wait_for_importers(&stack, last).await?, of_profiles, of_roles].into_iter().flatten();
            phase = causes.max_by_key(|cause| matches!(cause, Phase::Stuck(_))).unwrap_or(phase);
        }
        Ok(Found { resource: stack, claim, phase })
    }

    /// IAM deletes a role whoever runs with it, and EKS can then neither run nor delete that cluster.
    async fn wait_for_role_users(&self, stack: &Resource) -> Result<Option<Phase>, Stop> {
        let roles = self.search.held_of_type(&stack.id, "AWS::IAM::Role");
        if roles.is_empty() {
            return Ok(None);
        }
        let Subject { name, region, neighbours, other_regions, .. } = self.subject;
        let users = neighbours.users_of(self.context.finder, name, &roles).await?;
        let elsewhere = other_regions.user_of(region, &roles).await?;
        let going = self.context.others_deletions();
        let Some(user) =
            users.iter().find(|user| !going.going.contains(&cluster::KIND.id(&user.cluster))).or(elsewhere.as_ref())
        else {
            return Ok(users
                .first()
                .map(|user| Phase::Later(format!("{} to go, which runs with its role", user.cluster))));
        };
        let message = format!("{} holds the role {}, which {} runs with.", stack.label, user.role, user.id);
        let hint = format!("Tear {} down first, or drop --delete-stacks.", user.cluster);
        Ok(Some(Phase::stuck(Code::RoleInUse, message, hint)))
    }

    /// An instance may run with the role too, such as another cluster's self-managed node, which EKS does not list.
    async fn wait_for_profile_users(&self, stack: &Resource) -> Result<Option<Phase>, Stop> {
        let roles = self.search.held_of_type(&stack.id, "AWS::IAM::Role");
        let mut profiles = self.search.held_of_type(&stack.id, "AWS::IAM::InstanceProfile");
        if roles.is_empty() && profiles.is_empty() {
            return Ok(None);
        }
        let mut users = self.context.finder.search(&instance::TYPE, &Query::All, &[]).await?;
        let profile_of = |user: &Resource| user.uses.iter().find(|it| it.kind == instance_profile::KIND).cloned();
        users.retain(|user| {
            matches!((instance::TYPE.phase)(user), Phase::Ready)
                && profile_of(user).is_some()
                && !matches!(marks::claim(&self.subject.name, &user.tags), Claim::Ours(_))
                && user.tag(stack::ID_TAG).is_none_or(|its| !self.search.is_to_go(its))
        });
        if !users.is_empty() && !roles.is_empty() {
            let all = self.context.finder.search(&instance_profile::TYPE, &Query::All, &[]).await?.into_iter();
            profiles.extend(all.filter(|it| it.contents.iter().any(|role| roles.contains(role))).map(|it| it.id));
        }
        users.retain(|user| profile_of(user).is_some_and(|profile| profiles.contains(&profile.id)));
        let going = self.context.others_deletions();
        let Some(user) = users.iter().find(|user| !going.has(&user.id)) else {
            return Ok(users.first().map(|user| Phase::Later(format!("{} to go, which runs with its role", user.id))));
        };
        let message = format!("{} holds the role or the instance profile that {} runs with.", stack.label, user.id);
        let hint = "Give that instance a role of its own, or drop --delete-stacks.";
        Ok(Some(Phase::stuck(Code::RoleInUse, message, hint)))
    }

    /// An export in use cancels a deletion without an error.
    async fn wait_for_importers(&self, stack: &Resource, last: Option<&str>) -> Result<Option<Phase>, Stop> {
        let mut waiting = None;
        for export in stack.facts.exports() {
            for importer in self.context.finder.search(&IMPORTERS, &Query::Named(export.clone()), &[]).await? {
                if !self.search.goes_before(&importer.id, last) && !self.search.may_have_just_gone(&importer.id) {
                    let message = format!(
                        "The stack {} imports {export} from {}, and is not to be deleted.",
                        importer.id, stack.label
                    );
                    let hint = "Delete that stack or its import, or drop --delete-stacks.";
                    return Ok(Some(Phase::stuck(Code::ExportInUse, message, hint)));
                }
                waiting = Some(Phase::Later(format!("{} to go, which imports from it", importer.id)));
            }
        }
        Ok(waiting)
    }
}

//! Auto Scaling groups. The group is deleted, not its instances, which it would replace.

use async_trait::async_trait;
use aws_sdk_autoscaling::types::{AutoScalingGroup, DeletionProtection};

use super::Kind;
use crate::aws::{self, Sdk};
use crate::eks::kubernetes;
use crate::eks::scope::Scope;
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::ec2::{self, Ec2, instance, template};
use crate::sweep::{Calls, Claim, Details, Phase, Protection, Query, Ref, Resource, Type};

pub const NAME: &str = "autoscaling:group";
const NOT_FOUND: &str = "AutoScalingGroupNotFound";
const SUBNETS: &str = "subnets";

pub static TYPE: Type = Type {
    // A group names only its subnets, and they name the VPC.
    details: Some(Details { api: &Api::read("ec2", "DescribeSubnets"), per_call: 10 }),
    protection: Some(Protection { read: None, lift: &Api::write("autoscaling", "UpdateAutoScalingGroup") }),
    not_found: &[NOT_FOUND],
    busy: &["ScalingActivityInProgress", "ResourceInUse"],
    phase: |group| if group.state == "present" { Phase::Ready } else { Phase::Leaving },
    ..Type::new(
        NAME,
        &Api::read("autoscaling", "DescribeAutoScalingGroups"),
        &Api::write("autoscaling", "DeleteAutoScalingGroup"),
        |session| Box::new(Groups(aws::connect!(aws_sdk_autoscaling, session), ec2::connect(session))),
    )
};

/// All are listed, since a foreign group may hold marked instances.
pub static KIND: Kind = Kind {
    is_candidate: |scope, group| scope.is_marked(group),
    after: &[kubernetes::STEP],
    depends_on: &[instance::NAME, template::NAME],
    ..Kind::new(&TYPE, |_| Some(Query::All), claim)
};

fn claim(scope: &Scope, group: &Resource) -> Claim {
    if scope.is_marked(group) && group.vpc.is_none() && !scope.may_hold(group) {
        return Claim::Kept("marked, but no subnet shows which VPC it is in".into());
    }
    scope.claim_in_vpc(group)
}

/// What an empty group uses, since only an instance would show which security groups its template names.
pub fn unseen_groups() -> Ref {
    (ec2::group::NAME, "*".into())
}

struct Groups(Sdk<aws_sdk_autoscaling::Client>, Ec2);

fn resource(group: &AutoScalingGroup) -> Reply<Resource> {
    let mixed = group.mixed_instances_policy().and_then(|policy| policy.launch_template());
    let overrides =
        mixed.into_iter().flat_map(|mixed| mixed.overrides()).map(|each| each.launch_template_specification());
    let templates = [group.launch_template(), mixed.and_then(|mixed| mixed.launch_template_specification())]
        .into_iter()
        .chain(overrides)
        .flatten()
        .filter_map(|used| Some((template::NAME, used.launch_template_id()?.into())));
    let is_deleting = group.status().is_some_and(|status| status.to_lowercase().contains("delet"));
    Ok(Resource {
        state: if is_deleting { "deleting" } else { "present" }.into(),
        tags: aws::tags(group.tags().iter().map(|tag| (tag.key(), tag.value()))),
        protected: Some(group.deletion_protection().is_some_and(|protection| *protection != DeletionProtection::None)),
        uses: templates.chain(group.instances().is_empty().then(unseen_groups)).collect(),
        members: group
            .instances()
            .iter()
            .filter_map(|member| Some((instance::NAME, member.instance_id()?.into())))
            .collect(),
        facts: group.vpc_zone_identifier().map(|subnets| (SUBNETS, subnets.into())).into_iter().collect(),
        ..Resource::named(group.auto_scaling_group_name())?
    })
}

/// Auto Scaling has no code of its own for a group that is gone.
fn name_absence(mut fault: Box<Fault>) -> Box<Fault> {
    if fault.code == "ValidationError" && fault.message.contains("not found") {
        fault.code = NOT_FOUND.into();
    }
    fault
}

fn subnets(group: &Resource) -> impl Iterator<Item = &str> {
    group.facts.get(SUBNETS).into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|id| !id.is_empty())
}

#[async_trait(?Send)]
impl Calls for Groups {
    async fn list(&self, _: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let output = self
            .0
            .reply(self.0.client.describe_auto_scaling_groups().max_records(100).set_next_token(token).send().await)?;
        Page::of(output.auto_scaling_groups().iter().map(resource), output.next_token())
    }

    async fn details(&self, mut batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        let ids: Vec<_> = batch.iter().flat_map(subnets).map(String::from).collect();
        if ids.is_empty() {
            return Ok(batch);
        }
        let output =
            self.1.reply(self.1.client.describe_subnets().filters(ec2::filter("subnet-id", &ids)).send().await)?;
        for group in &mut batch {
            let subnet = output.subnets().iter().find(|subnet| subnets(group).any(|id| subnet.subnet_id() == Some(id)));
            group.vpc = subnet.and_then(|subnet| subnet.vpc_id.clone());
        }
        Ok(batch)
    }

    async fn unprotect(&self, group: &Resource) -> Reply<()> {
        let request = self.0.client.update_auto_scaling_group().auto_scaling_group_name(&group.id);
        self.0.reply(request.deletion_protection(DeletionProtection::None).send().await).map(drop).map_err(name_absence)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let request = self.0.client.delete_auto_scaling_group().auto_scaling_group_name(&Resource::only(batch)?.id);
        self.0.reply(request.force_delete(true).send().await).map(drop).map_err(name_absence)
    }
}

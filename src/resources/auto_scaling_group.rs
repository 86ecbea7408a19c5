//! Auto Scaling groups. The group is deleted, not its instances, which it would replace.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, DESCRIBE_SUBNETS, Subnets};
use super::{
    Calls, Details, Facts, Phase, Protection, Query, Resource, ResourceType, classic_load_balancer, instance,
    launch_template, security_group, target_group,
};
use crate::aws::protocols::{AUTO_SCALING, Client, Form, MemberTags, Members, Time};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Code, Kind, ResourceId};

pub const KIND: Kind = Kind("autoscaling:group");
const NOT_FOUND: &str = Code::AutoScalingGroupNotFound.as_str();

static UPDATE: Api = Api::delete("autoscaling", "UpdateAutoScalingGroup");

pub static TYPE: ResourceType = ResourceType {
    // A group names only its subnets, and they name the VPC.
    details: Some(Details { api: &DESCRIBE_SUBNETS, per_call: 10 }),
    protection: Some(Protection { read: None, lift: &UPDATE, guards: &["DeletionProtection"] }),
    not_found: &[NOT_FOUND],
    busy: &["ScalingActivityInProgress", "ResourceInUse"],
    phase: |group| if group.state == "present" { Phase::Ready } else { Phase::Leaving },
    ..ResourceType::new(
        KIND,
        &Api::read("autoscaling", "DescribeAutoScalingGroups"),
        &Api::delete("autoscaling", "DeleteAutoScalingGroup"),
        |session| Box::new(Groups { auto_scaling: Client::new(session, &AUTO_SCALING), ec2: ec2::connect(session) }),
    )
};

/// What an empty group uses, since only an instance would show which security groups its template names.
pub fn unseen_groups() -> ResourceId {
    security_group::KIND.id("*")
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    auto_scaling_groups: Members<AutoScalingGroup>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AutoScalingGroup {
    auto_scaling_group_name: String,
    status: Option<String>,
    tags: Option<MemberTags>,
    deletion_protection: Option<String>,
    created_time: Option<Time>,
    launch_template: Option<Specification>,
    mixed_instances_policy: Option<MixedInstancesPolicy>,
    instances: Option<Members<Member>>,
    load_balancer_names: Option<Members<String>>,
    #[serde(rename = "TargetGroupARNs")]
    target_groups: Option<Members<String>>,
    #[serde(rename = "VPCZoneIdentifier")]
    subnets: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Specification {
    launch_template_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MixedInstancesPolicy {
    launch_template: Option<MixedTemplate>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MixedTemplate {
    launch_template_specification: Option<Specification>,
    overrides: Option<Members<Override>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Override {
    launch_template_specification: Option<Specification>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Member {
    instance_id: String,
}

fn resource(group: AutoScalingGroup) -> CallResult<Resource> {
    let mixed = group.mixed_instances_policy.and_then(|policy| policy.launch_template).unwrap_or_default();
    let templates = [group.launch_template, mixed.launch_template_specification]
        .into_iter()
        .chain(mixed.overrides.into_iter().flatten().map(|each| each.launch_template_specification))
        .filter_map(|used| Some(launch_template::KIND.id(used?.launch_template_id?)));
    // A group whose load balancer or target group is gone can launch nothing.
    let classic = group.load_balancer_names.into_iter().flatten().map(|name| classic_load_balancer::KIND.id(name));
    let fronts = classic.chain(group.target_groups.into_iter().flatten().map(|arn| target_group::KIND.id(arn)));
    let members: Vec<_> = group.instances.into_iter().flatten().map(|its| instance::KIND.id(its.instance_id)).collect();
    let subnets = group.subnets.iter().flat_map(|list| list.split(',')).map(|id| id.trim().to_owned());
    let is_deleting = group.status.is_some_and(|status| status.to_lowercase().contains("delet"));
    Ok(Resource {
        state: if is_deleting { "deleting" } else { "present" }.into(),
        tags: group.tags.unwrap_or_default().into(),
        created: Time::in_seconds(group.created_time),
        protected: Some(group.deletion_protection.is_some_and(|protection| protection != "none")),
        uses: templates.chain(fronts).chain(members.is_empty().then(unseen_groups)).collect(),
        members,
        facts: Facts::AutoScalingGroup { subnets: subnets.filter(|id| !id.is_empty()).collect() },
        ..Resource::named(&group.auto_scaling_group_name)?
    })
}

/// Auto Scaling has no code of its own for a group that is gone.
fn name_absence(mut error: Box<CallError>) -> Box<CallError> {
    if error.code == "ValidationError" && error.message.contains("not found") {
        error.code = NOT_FOUND.into();
    }
    error
}

fn subnets(group: &Resource) -> impl Iterator<Item = &str> {
    group.facts.subnets().iter().map(String::as_str)
}

struct Groups {
    auto_scaling: Client,
    ec2: Client,
}

#[async_trait(?Send)]
impl Calls for Groups {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().set("MaxRecords", 100).set("NextToken", token);
        let page: Listing = self.auto_scaling.call(TYPE.list, form).await?;
        Page::of(page.auto_scaling_groups.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn details(&self, mut batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let ids: Vec<_> = batch.iter().flat_map(subnets).map(String::from).collect();
        if ids.is_empty() {
            return Ok(batch);
        }
        let form = Form::new().list("Filter", [ec2::filter("subnet-id", &ids)]);
        let found: Subnets = self.ec2.call(&DESCRIBE_SUBNETS, form).await?;
        for group in &mut batch {
            let subnet = found.subnet_set.item.iter().find(|subnet| subnets(group).any(|id| subnet.subnet_id == id));
            group.vpc = subnet.map(|subnet| subnet.vpc_id.clone());
        }
        Ok(batch)
    }

    async fn unprotect(&self, permit: &Permit, group: &Resource, guard: &str) -> CallResult<()> {
        let form = Form::new().set("AutoScalingGroupName", &*group.id).set(guard, "none");
        self.auto_scaling.send(permit, &UPDATE, form).await.map_err(name_absence)
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let form = Form::new().set("AutoScalingGroupName", Resource::only_id(batch)?).set("ForceDelete", true);
        self.auto_scaling.send(permit, TYPE.delete, form).await.map_err(name_absence)
    }
}

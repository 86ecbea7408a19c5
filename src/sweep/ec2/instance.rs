//! Instances.

use async_trait::async_trait;
use aws_sdk_ec2::types::{AttributeBooleanValue, Instance, InstanceAttributeName, InstanceLifecycleType};

use super::{Ec2, connect, filters};
use crate::aws;
use crate::engine::{Api, Fault, Page, Reply};
use crate::report::InstanceEvidence;
use crate::sweep::{Calls, Phase, Protection, Query, Resource, Type};

pub const NAME: &str = "ec2:instance";
pub const PROFILE: &str = "iam:instance-profile";

pub static TYPE: Type = Type {
    action: "terminate",
    found_by_id: true,
    lingers: true,
    protection: Some(Protection {
        read: Some(&Api::read("ec2", "DescribeInstanceAttribute")),
        lift: &Api::write("ec2", "ModifyInstanceAttribute"),
    }),
    per_delete: 200,
    not_found: &["InvalidInstanceID.NotFound"],
    busy: &["IncorrectInstanceState"],
    phase: |instance| match &*instance.state {
        "terminated" => Phase::Gone,
        "shutting-down" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..Type::new(NAME, &Api::read("ec2", "DescribeInstances"), &Api::write("ec2", "TerminateInstances"), |session| {
        Box::new(Instances(connect(session)))
    })
};

struct Instances(Ec2);

fn resource(instance: &Instance) -> Reply<Resource> {
    let text = |value: Option<&str>| value.filter(|value| !value.is_empty()).map(String::from);
    let is_spot = instance.instance_lifecycle() == Some(&InstanceLifecycleType::Spot);
    let profile =
        instance.iam_instance_profile().and_then(|profile| Some((PROFILE, profile.arn()?.rsplit('/').next()?.into())));
    let reason = instance.state_reason().and_then(|reason| text(reason.message()).or(text(reason.code())));
    Ok(Resource {
        state: instance
            .state()
            .and_then(|state| state.name())
            .ok_or_else(|| Fault::incomplete("state"))?
            .as_str()
            .into(),
        tags: super::tags(instance.tags()),
        vpc: text(instance.vpc_id()),
        created: aws::timestamp(instance.launch_time()),
        managed: super::is_managed(instance.operator()),
        // A spot instance cannot be protected.
        protected: is_spot.then_some(false),
        uses: super::groups(instance.security_groups()).chain(profile).collect(),
        issues: reason.into_iter().collect(),
        instance: Some(Box::new(InstanceEvidence {
            instance_type: text(instance.instance_type().map(|kind| kind.as_str())).unwrap_or_default(),
            zone: text(instance.placement().and_then(|placement| placement.availability_zone())).unwrap_or_default(),
            lifecycle: if is_spot { "spot" } else { "on-demand" }.into(),
            private_ip: text(instance.private_ip_address()),
            public_ip: text(instance.public_ip_address()),
            ipv6: text(instance.ipv6_address()),
            private_dns: text(instance.private_dns_name()),
            public_dns: text(instance.public_dns_name()),
        })),
        ..Resource::named(instance.instance_id())?
    })
}

#[async_trait(?Send)]
impl Calls for Instances {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request = self
            .0
            .client
            .describe_instances()
            .set_filters(filters(query, "instance-id"))
            .include_managed_resources(true);
        let output = self.0.reply(request.max_results(1000).set_next_token(token).send().await)?;
        let instances = output.reservations().iter().flat_map(|reservation| reservation.instances());
        Page::of(instances.map(resource), output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let ids = batch.iter().map(|instance| instance.id.clone()).collect();
        self.0.reply(self.0.client.terminate_instances().set_instance_ids(Some(ids)).send().await).map(drop)
    }

    async fn is_protected(&self, instance: &Resource) -> Reply<bool> {
        let request = self.0.client.describe_instance_attribute().instance_id(&instance.id);
        let output = self.0.reply(request.attribute(InstanceAttributeName::DisableApiTermination).send().await)?;
        Ok(output.disable_api_termination().and_then(AttributeBooleanValue::value) == Some(true))
    }

    async fn unprotect(&self, instance: &Resource) -> Reply<()> {
        let request = self.0.client.modify_instance_attribute().instance_id(&instance.id);
        self.0
            .reply(request.disable_api_termination(AttributeBooleanValue::builder().value(false).build()).send().await)
            .map(drop)
    }
}

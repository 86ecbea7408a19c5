//! Instances.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Operator, Tag, given};
use super::security_group::{self, GroupIdentifier};
use super::{Calls, Facts, Phase, Protection, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, Items, Time};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Billing, InstanceEvidence, Kind};

pub const KIND: Kind = Kind("ec2:instance");

const NO_TERMINATION: &str = "disableApiTermination";
/// Stop protection prevents termination too.
const NO_STOP: &str = "disableApiStop";

static DESCRIBE_ATTRIBUTE: Api = Api::read("ec2", "DescribeInstanceAttribute");
static MODIFY_ATTRIBUTE: Api = Api::delete("ec2", "ModifyInstanceAttribute");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Hourly),
    action: "terminate",
    ids_per_query: ec2::VALUES_PER_FILTER,
    lingers: true,
    protection: Some(Protection {
        read: Some(&DESCRIBE_ATTRIBUTE),
        lift: &MODIFY_ATTRIBUTE,
        guards: &[NO_TERMINATION, NO_STOP],
    }),
    per_delete: 200,
    not_found: &["InvalidInstanceID.NotFound"],
    busy: &["IncorrectInstanceState"],
    phase: |instance| match &*instance.state {
        "terminated" => Phase::Gone,
        "shutting-down" => Phase::Leaving,
        _ => Phase::Ready,
    },
    ..ResourceType::new(
        KIND,
        &Api::read("ec2", "DescribeInstances"),
        &Api::delete("ec2", "TerminateInstances"),
        |session| Box::new(Instances(ec2::connect(session))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    reservation_set: Items<Reservation>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reservation {
    instances_set: Option<Items<Instance>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    instance_id: String,
    instance_state: State,
    state_reason: Option<StateReason>,
    tag_set: Option<Items<Tag>>,
    vpc_id: Option<String>,
    launch_time: Option<Time>,
    operator: Option<Operator>,
    group_set: Option<Items<GroupIdentifier>>,
    iam_instance_profile: Option<Profile>,
    instance_lifecycle: Option<String>,
    instance_type: Option<String>,
    image_id: Option<String>,
    placement: Option<Placement>,
    private_ip_address: Option<String>,
    ip_address: Option<String>,
    ipv6_address: Option<String>,
    private_dns_name: Option<String>,
    dns_name: Option<String>,
    network_interface_set: Option<Items<Interface>>,
}

#[derive(Deserialize)]
struct Interface {
    attachment: Option<InterfaceAttachment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InterfaceAttachment {
    attach_time: Option<Time>,
}

#[derive(Deserialize)]
struct State {
    name: String,
}

#[derive(Deserialize)]
struct StateReason {
    code: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Profile {
    arn: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Placement {
    availability_zone: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attributes {
    disable_api_termination: Option<Flag>,
    disable_api_stop: Option<Flag>,
}

#[derive(Deserialize)]
struct Flag {
    value: Option<bool>,
}

fn resource(instance: Instance) -> CallResult<Resource> {
    let is_spot = instance.instance_lifecycle.as_deref() == Some("spot");
    let profile = instance.iam_instance_profile.and_then(|profile| given(profile.arn));
    let profile = profile.and_then(|arn| Some(super::instance_profile::KIND.id(arn.rsplit('/').next()?)));
    let reason = instance.state_reason.and_then(|reason| given(reason.message).or(given(reason.code)));
    // `LaunchTime` moves with each start, while the first interface stays attached.
    let interfaces = instance.network_interface_set.into_iter().flatten();
    let attached = interfaces.filter_map(|interface| Time::in_seconds(interface.attachment?.attach_time));
    let created = Time::in_seconds(instance.launch_time).map(|started| attached.fold(started, Ord::min));
    Ok(Resource {
        state: instance.instance_state.name,
        tags: ec2::tags(instance.tag_set),
        vpc: given(instance.vpc_id),
        created,
        managed: ec2::is_managed(instance.operator),
        // A spot instance cannot be protected.
        protected: is_spot.then_some(false),
        uses: security_group::refs(instance.group_set).chain(profile).collect(),
        issues: reason.into_iter().collect(),
        facts: Facts::Instance {
            image: given(instance.image_id),
            evidence: Box::new(InstanceEvidence {
                instance_type: instance.instance_type.unwrap_or_default(),
                zone: instance.placement.and_then(|placement| placement.availability_zone).unwrap_or_default(),
                lifecycle: if is_spot { "spot" } else { "on-demand" }.into(),
                private_ip: given(instance.private_ip_address),
                public_ip: given(instance.ip_address),
                ipv6: given(instance.ipv6_address),
                private_dns: given(instance.private_dns_name),
                public_dns: given(instance.dns_name),
                ready: Vec::new(),
            }),
        },
        ..Resource::named(&instance.instance_id)?
    })
}

struct Instances(Client);

#[async_trait(?Send)]
impl Calls for Instances {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form =
            ec2::search(query, "instance-id", token).set("IncludeManagedResources", true).set("MaxResults", 1000);
        let page: Listing = self.0.call(TYPE.list, form).await?;
        let instances = page.reservation_set.into_iter().filter_map(|reservation| reservation.instances_set).flatten();
        Page::of(instances.map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let form = Form::new().list("InstanceId", batch.iter().map(|instance| &*instance.id));
        self.0.send(permit, TYPE.delete, form).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        ec2::tag(&self.0, permit, ids, key, value).await
    }

    async fn is_protected(&self, instance: &Resource, guard: &str) -> CallResult<bool> {
        let form = Form::new().set("InstanceId", &*instance.id).set("Attribute", guard);
        let shown: Attributes = self.0.call(&DESCRIBE_ATTRIBUTE, form).await?;
        Ok([shown.disable_api_termination, shown.disable_api_stop]
            .into_iter()
            .flatten()
            .any(|flag| flag.value == Some(true)))
    }

    async fn unprotect(&self, permit: &Permit, instance: &Resource, guard: &str) -> CallResult<()> {
        let attribute = if guard == NO_STOP { "DisableApiStop.Value" } else { "DisableApiTermination.Value" };
        let form = Form::new().set("InstanceId", &*instance.id).set(attribute, false);
        self.0.send(permit, &MODIFY_ATTRIBUTE, form).await
    }
}

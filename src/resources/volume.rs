//! EBS volumes.

use async_trait::async_trait;
use serde::Deserialize;

use super::ec2::{self, Attachment, Operator, Tag};
use super::{Calls, Phase, Query, Resource, ResourceType, instance};
use crate::aws::protocols::{Client, Form, Items, Time};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:volume");

pub static TYPE: ResourceType = ResourceType {
    ids_per_query: ec2::VALUES_PER_FILTER,
    billing: Some(Billing::Storage),
    not_found: &["InvalidVolume.NotFound"],
    busy: &["VolumeInUse", "IncorrectState"],
    phase: |volume| match &*volume.state {
        "deleted" => Phase::Gone,
        "deleting" => Phase::Leaving,
        "available" | "error" => Phase::Ready,
        _ => Phase::Held("it to be detached".into()),
    },
    ..ResourceType::new(KIND, &Api::read("ec2", "DescribeVolumes"), &Api::delete("ec2", "DeleteVolume"), |session| {
        Box::new(Volumes(ec2::connect(session)))
    })
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    volume_set: Items<Volume>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    volume_id: String,
    status: Option<String>,
    size: Option<u64>,
    tag_set: Option<Items<Tag>>,
    create_time: Option<Time>,
    operator: Option<Operator>,
    attachment_set: Option<Items<Attachment>>,
}

fn resource(volume: Volume) -> CallResult<Resource> {
    let attachments = volume.attachment_set.unwrap_or_default().item;
    let tags = ec2::tags(volume.tag_set);
    let of_claim = |part| tags.get(&format!("kubernetes.io/created-for/pvc/{part}"));
    let claim = of_claim("namespace").zip(of_claim("name")).map(|(namespace, name)| format!("{namespace}/{name}"));
    let name = tags.get("CSIVolumeName").cloned();
    Ok(Resource {
        evidence: ResourceEvidence { name, claim, size_gib: volume.size, ..ResourceEvidence::default() },
        state: volume.status.unwrap_or_else(|| "unknown".into()),
        tags,
        created: Time::in_seconds(volume.create_time),
        managed: ec2::is_managed(volume.operator),
        ephemeral: attachments.iter().any(|attachment| attachment.delete_on_termination == Some(true)),
        used_by: attachments.into_iter().filter_map(|its| Some(instance::KIND.id(its.instance_id?))).collect(),
        ..Resource::named(&volume.volume_id)?
    })
}

struct Volumes(Client);

#[async_trait(?Send)]
impl Calls for Volumes {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = ec2::search(query, "volume-id", token).set("IncludeManagedResources", true).set("MaxResults", 500);
        let page: Listing = self.0.call(TYPE.list, form).await?;
        Page::of(page.volume_set.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("VolumeId", Resource::only_id(batch)?)).await
    }
}

//! EBS volumes.

use serde::Deserialize;

use super::ec2::{self, Attachment, Operator, Tag};
use super::ec2_item::{Ec2Item, ec2_type};
use super::{Phase, Resource, ResourceType, instance};
use crate::aws::protocols::{Items, Time};
use crate::engine::{Api, CallResult};
use crate::model::{Billing, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("ec2:volume");

pub static TYPE: ResourceType = ResourceType {
    billing: Some(Billing::Storage),
    not_found: &["InvalidVolume.NotFound"],
    busy: &["VolumeInUse", "IncorrectState"],
    phase: |volume| match &*volume.state {
        "deleted" => Phase::Gone,
        "deleting" => Phase::Leaving,
        "available" | "error" => Phase::Ready,
        _ => Phase::Held("it to be detached".into()),
    },
    ..ec2_type::<Volume>(KIND)
};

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

impl Ec2Item for Volume {
    const DESCRIBE: &Api = &Api::read("ec2", "DescribeVolumes");
    const REPLY: &[&str] = &["volumeSet", "nextToken"];
    const ID_FILTER: Option<&str> = Some("volume-id");
    const DELETE: Option<(&Api, &str)> = Some((&Api::delete("ec2", "DeleteVolume"), "VolumeId"));
    const PAGE_SIZE: Option<u32> = Some(500);
    const MAY_BE_MANAGED: bool = true;

    fn resource(self) -> CallResult<Resource> {
        let attachments = self.attachment_set.unwrap_or_default().item;
        let tags = ec2::tags(self.tag_set);
        let of_claim = |part| tags.get(&format!("kubernetes.io/created-for/pvc/{part}"));
        let claim = of_claim("namespace").zip(of_claim("name")).map(|(namespace, name)| format!("{namespace}/{name}"));
        let name = tags.get("CSIVolumeName").cloned();
        Ok(Resource {
            evidence: ResourceEvidence { name, claim, size_gib: self.size, ..ResourceEvidence::default() },
            state: self.status.unwrap_or_else(|| "unknown".into()),
            tags,
            created: Time::in_seconds(self.create_time),
            managed: ec2::is_managed(self.operator),
            ephemeral: attachments.iter().any(|attachment| attachment.delete_on_termination == Some(true)),
            used_by: attachments.into_iter().filter_map(|its| Some(instance::KIND.id(its.instance_id?))).collect(),
            ..Resource::named(&self.volume_id)?
        })
    }
}

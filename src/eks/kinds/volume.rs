//! EBS volumes, which hold data and go only when asked.

use async_trait::async_trait;
use aws_sdk_ec2::types::Volume;

use super::Kind;
use crate::aws;
use crate::eks::scope::Scope;
use crate::engine::{Api, Page, Reply};
use crate::sweep::ec2::{self, Ec2, instance};
use crate::sweep::{Calls, Claim, Phase, Query, Resource, Type};

pub const NAME: &str = "ec2:volume";

pub static TYPE: Type = Type {
    found_by_id: true,
    not_found: &["InvalidVolume.NotFound"],
    busy: &["VolumeInUse", "IncorrectState"],
    phase: |volume| match &*volume.state {
        "deleted" => Phase::Gone,
        "deleting" => Phase::Leaving,
        "available" | "error" => Phase::Ready,
        _ => Phase::Held("it to be detached".into()),
    },
    ..Type::new(NAME, &Api::read("ec2", "DescribeVolumes"), &Api::write("ec2", "DeleteVolume"), |session| {
        Box::new(Volumes(ec2::connect(session)))
    })
};

pub static KIND: Kind = Kind {
    // EKS does not delete the data of an Auto Mode cluster, and only the cluster can date it.
    phase: |scope, volume, phase| {
        if matches!(phase, Phase::Ready) && !volume.managed { phase } else { scope.left_to_eks(volume, phase) }
    },
    after: &[instance::NAME],
    ..Kind::new(&TYPE, |scope| scope.marked_anywhere(), claim)
};

fn claim(scope: &Scope, volume: &Resource) -> Claim {
    let stranger = volume.used_by.iter().find(|user| !scope.going.contains(user));
    match (scope.claim_by_age(volume), stranger) {
        _ if volume.ephemeral => Claim::Foreign,
        (Claim::Ours(_), _) if !scope.options.delete_volumes => {
            Claim::Kept("it holds data; --delete-volumes deletes it".into())
        }
        (Claim::Ours(_), Some((_, instance))) => Claim::Kept(format!("attached to {instance}, which stays")),
        (claim, _) => claim,
    }
}

struct Volumes(Ec2);

fn resource(volume: &Volume) -> Reply<Resource> {
    let ephemeral = volume.attachments().iter().any(|attachment| attachment.delete_on_termination() == Some(true));
    Ok(Resource {
        state: volume.state().map_or("unknown", |state| state.as_str()).into(),
        tags: ec2::tags(volume.tags()),
        created: aws::timestamp(volume.create_time()),
        managed: ec2::is_managed(volume.operator()),
        used_by: volume
            .attachments()
            .iter()
            .filter_map(|attachment| Some((instance::NAME, attachment.instance_id()?.into())))
            .collect(),
        ephemeral,
        ..Resource::named(volume.volume_id())?
    })
}

#[async_trait(?Send)]
impl Calls for Volumes {
    async fn list(&self, query: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let request = self
            .0
            .client
            .describe_volumes()
            .set_filters(ec2::filters(query, "volume-id"))
            .include_managed_resources(true);
        let output = self.0.reply(request.max_results(500).set_next_token(token).send().await)?;
        Page::of(output.volumes().iter().map(resource), output.next_token())
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0.reply(self.0.client.delete_volume().volume_id(&Resource::only(batch)?.id).send().await).map(drop)
    }
}

//! Karpenter's instance profiles. The role inside is taken out, and stays.

use async_trait::async_trait;
use aws_sdk_iam::types::InstanceProfile;

use super::Kind;
use crate::aws::{self, Sdk};
use crate::eks::scope::Scope;
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::ec2::instance;
use crate::sweep::{Calls, Claim, Details, Query, Resource, Type};

pub const NAME: &str = instance::PROFILE;
const REGION: &str = "topology.kubernetes.io/region";

pub static TYPE: Type = Type {
    details: Some(Details { api: &Api::read("iam", "GetInstanceProfile"), per_call: 1 }),
    empty: Some(&Api::write("iam", "RemoveRoleFromInstanceProfile")),
    not_found: &["NoSuchEntity"],
    busy: &["DeleteConflict"],
    ..Type::new(
        NAME,
        &Api::read("iam", "ListInstanceProfiles"),
        &Api::write("iam", "DeleteInstanceProfile"),
        |session| Box::new(Profiles(aws::connect!(aws_sdk_iam, session))),
    )
};

/// A listing has no tags, so they are read only for profiles that are named as Karpenter names them.
pub static KIND: Kind = Kind {
    is_candidate: |scope, profile| {
        profile.id.starts_with(&format!("{}_", scope.name)) || profile.label.contains(&format!("/{}/", scope.name))
    },
    after: &[instance::NAME],
    ..Kind::new(&TYPE, |_| Some(Query::All), claim)
};

/// IAM is global, and another region may have a cluster of the same name.
fn claim(scope: &Scope, profile: &Resource) -> Claim {
    let region = profile.tag(REGION).or_else(|| profile.label.strip_prefix("/karpenter/")?.split('/').next());
    match (scope.claim_by_age(profile), region) {
        (Claim::Ours(_), None) => Claim::Kept("marked, but nothing says for which region".into()),
        (_, Some(region)) if region != scope.region => Claim::Foreign,
        (claim, _) => claim,
    }
}

struct Profiles(Sdk<aws_sdk_iam::Client>);

fn resource(profile: &InstanceProfile) -> Reply<Resource> {
    Ok(Resource {
        label: profile.path().into(),
        tags: aws::tags(profile.tags().iter().map(|tag| (Some(tag.key()), Some(tag.value())))),
        created: aws::timestamp(Some(profile.create_date())),
        contents: profile.roles().iter().map(|role| role.role_name().into()).collect(),
        ..Resource::named(Some(profile.instance_profile_name()))?
    })
}

#[async_trait(?Send)]
impl Calls for Profiles {
    async fn list(&self, _: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let output =
            self.0.reply(self.0.client.list_instance_profiles().max_items(1000).set_marker(token).send().await)?;
        Page::of(output.instance_profiles().iter().map(resource), output.marker().filter(|_| output.is_truncated()))
    }

    async fn details(&self, batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        let output = self.0.reply(
            self.0.client.get_instance_profile().instance_profile_name(&Resource::only(&batch)?.id).send().await,
        )?;
        Ok(vec![resource(output.instance_profile().ok_or_else(|| Fault::incomplete("profile"))?)?])
    }

    async fn take_out(&self, profile: &Resource, role: &str) -> Reply<()> {
        let request =
            self.0.client.remove_role_from_instance_profile().instance_profile_name(&profile.id).role_name(role);
        self.0.reply(request.send().await).map(drop)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0
            .reply(
                self.0.client.delete_instance_profile().instance_profile_name(&Resource::only(batch)?.id).send().await,
            )
            .map(drop)
    }
}

//! IAM instance profiles. The role inside is taken out, and stays.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Details, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, IAM, MemberTags, Members, Time};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("iam:instance-profile");

static GET: Api = Api::read("iam", "GetInstanceProfile");
static REMOVE_ROLE: Api = Api::delete("iam", "RemoveRoleFromInstanceProfile");

pub static TYPE: ResourceType = ResourceType {
    details: Some(Details { api: &GET, per_call: 1 }),
    empty: Some(&REMOVE_ROLE),
    not_found: &["NoSuchEntity"],
    busy: &["DeleteConflict"],
    ..ResourceType::new(
        KIND,
        &Api::read("iam", "ListInstanceProfiles"),
        &Api::delete("iam", "DeleteInstanceProfile"),
        |session| Box::new(Profiles(Client::new(session, &IAM))),
    )
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    instance_profiles: Members<InstanceProfile>,
    is_truncated: Option<bool>,
    marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Description {
    instance_profile: InstanceProfile,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstanceProfile {
    instance_profile_name: String,
    path: Option<String>,
    create_date: Option<Time>,
    tags: Option<MemberTags>,
    roles: Option<Members<Role>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Role {
    role_name: String,
}

fn resource(profile: InstanceProfile) -> CallResult<Resource> {
    Ok(Resource {
        label: profile.path.unwrap_or_default(),
        tags: profile.tags.unwrap_or_default().into(),
        created: Time::in_seconds(profile.create_date),
        contents: profile.roles.into_iter().flatten().map(|role| role.role_name).collect(),
        ..Resource::named(&profile.instance_profile_name)?
    })
}

fn named(id: &str) -> Form {
    Form::new().set("InstanceProfileName", id)
}

struct Profiles(Client);

#[async_trait(?Send)]
impl Calls for Profiles {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let page: Listing = self.0.call(TYPE.list, Form::new().set("MaxItems", 1000).set("Marker", token)).await?;
        let marker = page.marker.filter(|marker| !marker.is_empty()).ok_or_else(|| CallError::incomplete("marker"));
        let next = (page.is_truncated == Some(true)).then_some(marker).transpose()?;
        Page::of(page.instance_profiles.into_iter().map(resource), next.as_deref())
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        let found: Description = self.0.call(&GET, named(Resource::only_id(&batch)?)).await?;
        Ok(vec![resource(found.instance_profile)?])
    }

    async fn take_out(&self, permit: &Permit, profile: &Resource, role: &str) -> CallResult<()> {
        self.0.send(permit, &REMOVE_ROLE, named(&profile.id).set("RoleName", role)).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, named(Resource::only_id(batch)?)).await
    }
}

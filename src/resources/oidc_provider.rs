//! IAM's OpenID Connect providers.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Query, Resource, ResourceType};
use crate::aws::protocols::{Client, Form, IAM, Members};
use crate::engine::{Api, CallResult, Page, Permit};
use crate::model::Kind;

pub const KIND: Kind = Kind("iam:oidc-provider");

pub static TYPE: ResourceType = ResourceType {
    not_found: &["NoSuchEntity"],
    ..ResourceType::new(
        KIND,
        &Api::read("iam", "ListOpenIDConnectProviders"),
        &Api::delete("iam", "DeleteOpenIDConnectProvider"),
        |session| Box::new(Providers(Client::new(session, &IAM))),
    )
};

#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "OpenIDConnectProviderList")]
    providers: Members<Provider>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Provider {
    arn: String,
}

struct Providers(Client);

#[async_trait(?Send)]
impl Calls for Providers {
    async fn list(&self, _: &Query, _: Option<String>) -> CallResult<Page<Resource>> {
        let all: Listing = self.0.call(TYPE.list, Form::new()).await?;
        Page::of(all.providers.into_iter().map(|provider| Resource::named(&provider.arn)), None)
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        self.0.send(permit, TYPE.delete, Form::new().set("OpenIDConnectProviderArn", Resource::only_id(batch)?)).await
    }
}

//! The IAM provider for the cluster's tokens. Controllers need it until the end, and only a live cluster names it.

use async_trait::async_trait;

use super::{Kind, cluster};
use crate::aws::{self, Sdk};
use crate::eks::scope::Scope;
use crate::engine::{Api, Page, Reply};
use crate::sweep::ec2::interface;
use crate::sweep::{Calls, Claim, Query, Resource, Type};

pub const NAME: &str = "iam:oidc-provider";

pub static TYPE: Type = Type {
    not_found: &["NoSuchEntity"],
    ..Type::new(
        NAME,
        &Api::read("iam", "ListOpenIDConnectProviders"),
        &Api::write("iam", "DeleteOpenIDConnectProvider"),
        |session| Box::new(Providers(aws::connect!(aws_sdk_iam, session))),
    )
};

pub static KIND: Kind = Kind {
    serves_kept: |scope, _| scope.for_kept_cluster(),
    after: &[interface::NAME],
    ..Kind::new(&TYPE, |scope| scope.fact(cluster::ISSUER).map(|_| Query::All), claim)
};

fn claim(scope: &Scope, provider: &Resource) -> Claim {
    let issuer = scope.fact(cluster::ISSUER).and_then(|url| url.strip_prefix("https://"));
    let is_issuer =
        issuer.is_some() && provider.id.split_once(":oidc-provider/").map(|(_, host_and_path)| host_and_path) == issuer;
    if is_issuer { Claim::Ours("the cluster is its issuer".into()) } else { Claim::Foreign }
}

struct Providers(Sdk<aws_sdk_iam::Client>);

#[async_trait(?Send)]
impl Calls for Providers {
    async fn list(&self, _: &Query, _: Option<String>) -> Reply<Page<Resource>> {
        let output = self.0.reply(self.0.client.list_open_id_connect_providers().send().await)?;
        Page::of(output.open_id_connect_provider_list().iter().map(|provider| Resource::named(provider.arn())), None)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        let request =
            self.0.client.delete_open_id_connect_provider().open_id_connect_provider_arn(&Resource::only(batch)?.id);
        self.0.reply(request.send().await).map(drop)
    }
}

//! Classic load balancers.

use async_trait::async_trait;
use aws_sdk_elasticloadbalancing::types::LoadBalancerDescription;

use super::{Kind, balancer};
use crate::aws::{self, Sdk};
use crate::engine::{Page, Reply};
use crate::sweep::ec2::group;
use crate::sweep::{Calls, Query, Resource, Type};

pub const NAME: &str = "elb:load-balancer";

pub static TYPE: Type = Type {
    details: balancer::TAGS,
    not_found: &["LoadBalancerNotFound"],
    ..Type::new(NAME, &balancer::LIST, &balancer::DELETE, |session| {
        Box::new(Balancers(aws::connect!(aws_sdk_elasticloadbalancing, session)))
    })
};

pub static KIND: Kind = Kind { depends_on: &[group::NAME], ..balancer::kind(&TYPE) };

struct Balancers(Sdk<aws_sdk_elasticloadbalancing::Client>);

fn resource(balancer: &LoadBalancerDescription) -> Reply<Resource> {
    Ok(Resource {
        label: balancer.dns_name().unwrap_or_default().into(),
        vpc: balancer.vpc_id().map(Into::into),
        uses: balancer.security_groups().iter().map(|id| (group::NAME, id.clone())).collect(),
        ..Resource::named(balancer.load_balancer_name())?
    })
}

#[async_trait(?Send)]
impl Calls for Balancers {
    async fn list(&self, _: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let output = self.0.reply(
            self.0.client.describe_load_balancers().page_size(balancer::PAGE_SIZE).set_marker(token).send().await,
        )?;
        Page::of(output.load_balancer_descriptions().iter().map(resource), output.next_marker())
    }

    async fn details(&self, mut batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        let names = batch.iter().map(|balancer| balancer.id.clone()).collect();
        let output = self.0.reply(self.0.client.describe_tags().set_load_balancer_names(Some(names)).send().await)?;
        for resource in &mut batch {
            let own = output.tag_descriptions().iter().find(|tags| tags.load_balancer_name() == Some(&resource.id));
            let tags = own.ok_or_else(balancer::lacks_tags)?.tags();
            resource.tags = aws::tags(tags.iter().map(|tag| (Some(tag.key()), tag.value())));
        }
        Ok(batch)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0
            .reply(self.0.client.delete_load_balancer().load_balancer_name(&Resource::only(batch)?.id).send().await)
            .map(drop)
    }
}

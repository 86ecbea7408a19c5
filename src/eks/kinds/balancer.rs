//! Application, network and gateway load balancers.

use async_trait::async_trait;
use aws_sdk_elasticloadbalancingv2::types::{LoadBalancer, LoadBalancerAttribute};

use super::{Kind, target_group};
use crate::aws::{self, Sdk, Session};
use crate::engine::{Api, Fault, Page, Reply};
use crate::sweep::ec2::{group, instance};
use crate::sweep::{Calls, Details, Protection, Query, Resource, Type};

pub const NAME: &str = "elbv2:load-balancer";
pub(super) const SERVICE: &str = "elasticloadbalancing";
pub(super) const PAGE_SIZE: i32 = 400;
const PROTECTION: &str = "deletion_protection.enabled";

pub(super) static LIST: Api = Api::read(SERVICE, "DescribeLoadBalancers");
pub(super) static DELETE: Api = Api::write(SERVICE, "DeleteLoadBalancer");
pub(super) const TAGS: Option<Details> = Some(Details { api: &Api::read(SERVICE, "DescribeTags"), per_call: 20 });

pub static TYPE: Type = Type {
    details: TAGS,
    protection: Some(Protection {
        read: Some(&Api::read(SERVICE, "DescribeLoadBalancerAttributes")),
        lift: &Api::write(SERVICE, "ModifyLoadBalancerAttributes"),
    }),
    not_found: &["LoadBalancerNotFound"],
    ..Type::new(NAME, &LIST, &DELETE, |session| Box::new(Balancers(connect(session))))
};

pub static KIND: Kind = Kind { depends_on: &[group::NAME, target_group::NAME], ..kind(&TYPE) };

/// No listing filters by tag, so tags are read for all in the VPC. They go once no controller can make them anew.
pub(super) const fn kind(of: &'static Type) -> Kind {
    Kind {
        is_candidate: |scope, resource| scope.may_hold(resource),
        goes_with: |scope, resource| scope.cluster_of(resource).filter(|_| scope.is_by_auto_mode(resource)),
        after: &[instance::NAME],
        ..Kind::new(of, |_| Some(Query::All), |scope, resource| scope.claim_in_vpc(resource))
    }
}

pub(super) type Elb = Sdk<aws_sdk_elasticloadbalancingv2::Client>;

pub(super) fn connect(session: &Session) -> Elb {
    aws::connect!(aws_sdk_elasticloadbalancingv2, session)
}

pub(super) async fn with_tags(elb: &Elb, mut batch: Vec<Resource>) -> Reply<Vec<Resource>> {
    let arns = batch.iter().map(|resource| resource.id.clone()).collect();
    let output = elb.reply(elb.client.describe_tags().set_resource_arns(Some(arns)).send().await)?;
    for resource in &mut batch {
        let own = output.tag_descriptions().iter().find(|tags| tags.resource_arn() == Some(&resource.id));
        resource.tags = aws::tags(own.ok_or_else(lacks_tags)?.tags().iter().map(|tag| (tag.key(), tag.value())));
    }
    Ok(batch)
}

/// ELB lists even a resource without tags, so one that a reply leaves out must not pass for unmarked.
pub(super) fn lacks_tags() -> Box<Fault> {
    Fault::incomplete("entry for a resource that was asked about")
}

struct Balancers(Elb);

fn resource(balancer: &LoadBalancer) -> Reply<Resource> {
    Ok(Resource {
        label: balancer.dns_name().unwrap_or_default().into(),
        vpc: balancer.vpc_id().map(Into::into),
        uses: balancer.security_groups().iter().map(|id| (group::NAME, id.clone())).collect(),
        ..Resource::named(balancer.load_balancer_arn())?
    })
}

#[async_trait(?Send)]
impl Calls for Balancers {
    async fn list(&self, _: &Query, token: Option<String>) -> Reply<Page<Resource>> {
        let output = self
            .0
            .reply(self.0.client.describe_load_balancers().page_size(PAGE_SIZE).set_marker(token).send().await)?;
        Page::of(output.load_balancers().iter().map(resource), output.next_marker())
    }

    async fn details(&self, batch: Vec<Resource>) -> Reply<Vec<Resource>> {
        with_tags(&self.0, batch).await
    }

    async fn is_protected(&self, balancer: &Resource) -> Reply<bool> {
        let output = self
            .0
            .reply(self.0.client.describe_load_balancer_attributes().load_balancer_arn(&balancer.id).send().await)?;
        Ok(output
            .attributes()
            .iter()
            .any(|attribute| attribute.key() == Some(PROTECTION) && attribute.value() == Some("true")))
    }

    async fn unprotect(&self, balancer: &Resource) -> Reply<()> {
        let off = LoadBalancerAttribute::builder().key(PROTECTION).value("false").build();
        self.0
            .reply(
                self.0
                    .client
                    .modify_load_balancer_attributes()
                    .load_balancer_arn(&balancer.id)
                    .attributes(off)
                    .send()
                    .await,
            )
            .map(drop)
    }

    async fn delete(&self, batch: &[Resource]) -> Reply<()> {
        self.0
            .reply(self.0.client.delete_load_balancer().load_balancer_arn(&Resource::only(batch)?.id).send().await)
            .map(drop)
    }
}

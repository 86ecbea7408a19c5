//! `settle eks teardown`.

pub mod anchor;
pub mod kinds;
pub mod kubernetes;
mod marks;
mod ownership;
mod scope;
mod search;
mod stacks;
mod teardown;
pub mod terraform;

use std::time::Duration;

use futures::future::join_all;

use self::kubernetes::Kubernetes;
use self::teardown::Teardown;
use crate::aws::identity::{self, Sts};
use crate::aws::{Arn, Session};
use crate::engine::{Api, Ask, Run, Stop};
use crate::sweep::{Connect, Resource};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterRef {
    pub name: String,
    pub arn: Option<Arn>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub delete_volumes: bool,
    pub delete_logs: bool,
    pub keep: Vec<String>,
    pub disable_protection: bool,
    /// How long the Kubernetes step may take; nothing to skip it.
    pub kubernetes: Option<Duration>,
    pub missing_ok: bool,
    /// The VPC whose orphans the operator vouches for.
    pub orphans_in: Option<String>,
}

pub struct Request {
    pub clusters: Vec<ClusterRef>,
    pub options: Options,
    pub terraform: Option<terraform::State>,
    pub expect_account: Option<String>,
    /// What a rerun must be given too, quoted for a shell.
    pub rerun_flags: Vec<String>,
}

/// One region, and the way into its clusters.
pub trait Region: Connect {
    /// The error says why the cluster's description gives no usable address.
    fn kubernetes(&self, cluster: &Resource) -> Result<Box<dyn Kubernetes>, String>;
}

impl Region for Session {
    fn kubernetes(&self, cluster: &Resource) -> Result<Box<dyn Kubernetes>, String> {
        Ok(Box::new(kubernetes::ApiServer::new(self, cluster)?))
    }
}

pub struct Cloud<'a> {
    pub default_region: &'a str,
    pub sts: &'a dyn Sts,
    pub region: &'a dyn Fn(&str) -> Box<dyn Region>,
}

impl ClusterRef {
    pub fn parse(text: &str) -> Result<Self, String> {
        let arn = Arn::parse(text);
        let name = arn.as_ref().map_or(Some(text), |arn| arn.cluster("eks")).filter(|name| {
            (1..=100).contains(&name.len())
                && name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        });
        let name = name
            .ok_or("expected a cluster's name (letters, digits, - and _) or arn:aws:eks:REGION:ACCOUNT:cluster/NAME")?;
        Ok(Self { name: name.into(), arn })
    }
}

pub fn calls() -> Vec<&'static Api> {
    kinds::ALL.iter().flat_map(|kind| kind.of.apis()).chain([&crate::sweep::ec2::CREATE_TAGS]).collect()
}

pub async fn teardown(run: &Run, cloud: &Cloud<'_>, request: &Request) -> Result<(), Stop> {
    let caller = identity::check(run, cloud.sts, request.expect_account.as_deref()).await?;
    let mut clusters: Vec<(Arn, &ClusterRef)> = Vec::new();
    for cluster in &request.clusters {
        let arn = cluster.arn.clone().unwrap_or_else(|| Arn {
            partition: caller.partition.clone(),
            service: "eks".into(),
            region: cloud.default_region.into(),
            account: caller.account.clone(),
            resource: format!("cluster/{}", cluster.name),
        });
        if arn.account != caller.account {
            // The bare names beside it would then be another account's clusters too, so none is touched.
            return Err(caller.is_not(&arn.account, "the ARN").into());
        }
        if clusters.iter().all(|(known, _)| (&known.region, &known.resource) != (&arn.region, &arn.resource)) {
            clusters.push((arn, cluster));
        }
    }
    let arns: Vec<_> = clusters.iter().map(|(arn, _)| arn.to_string()).collect();
    // Once the cluster and its groups are gone, only the ARN tells a finished teardown from a wrong region.
    run.board
        .rerun
        .replace(Some(format!("settle eks teardown {}", [&arns[..], &request.rerun_flags].concat().join(" "))));

    let regions: Vec<_> = clusters.iter().map(|(arn, _)| (cloud.region)(&arn.region)).collect();
    let mut teardowns = Vec::new();
    for (((_, cluster), arn), region) in clusters.iter().zip(&arns).zip(&regions) {
        teardowns.extend(Teardown::plan(run, &**region, cluster, arn, &request.options).await);
    }
    let with_work: Vec<_> = teardowns
        .iter()
        .filter(|teardown| teardown.has_work())
        .map(|teardown| Ask::TypeName(teardown.name()))
        .collect();
    if !with_work.is_empty() {
        run.agree_on_plan(with_work).await?;
    }
    let gone: Vec<_> = join_all(teardowns.iter().map(Teardown::finish)).await.into_iter().flatten().collect();
    run.board.terraform.replace(request.terraform.as_ref().map(|state| state.advice(&gone)));
    Ok(())
}

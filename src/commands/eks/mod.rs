//! `settle eks teardown`.

pub mod kubernetes;
mod marks;
mod ownership;
pub mod rules;
mod scope;
mod search;
mod stacks;
mod teardown;
pub mod teardown_tag;
pub mod terraform;

use std::time::Duration;

use futures::future::{join_all, ready};
use futures::{Stream, StreamExt};
use tokio::time::{Instant, timeout_at};

use self::kubernetes::Kubernetes;
use self::teardown::Teardown;
use crate::aws::identity::{self, Sts};
use crate::aws::{Arn, Session};
use crate::engine::{Api, Ask, Run, Stop};
use crate::resources::{Connect, Resource};

const PLANS_AT_ONCE: usize = 8;
const PLANS_WAITED_FOR: Duration = Duration::from_secs(5);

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
    rules::ALL.iter().flat_map(|kind| kind.of.apis()).chain([&crate::resources::ec2::CREATE_TAGS]).collect()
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
    run.state
        .rerun
        .replace(Some(format!("settle eks teardown {}", [&arns[..], &request.rerun_flags].concat().join(" "))));

    let regions: Vec<_> = clusters.iter().map(|(arn, _)| (cloud.region)(&arn.region)).collect();
    let plans = futures::stream::iter(clusters.iter().zip(&arns).zip(&regions))
        .map(|(((_, cluster), arn), region)| Teardown::plan(run, &**region, cluster, arn, &request.options))
        .buffer_unordered(PLANS_AT_ONCE)
        .filter_map(ready);
    let mut plans = std::pin::pin!(plans.fuse());
    let mut planned = first_plans(run, &mut plans).await;
    planned.sort_by_key(|teardown| arns.iter().position(|arn| arn == teardown.arn));
    agree_on(run, &planned).await?;
    let late = plans.map(async |teardown| {
        // Nobody is asked about a late plan, so this only shows it.
        agree_on(run, std::slice::from_ref(&teardown)).await.ok()?;
        teardown.finish().await
    });
    let late = late.buffer_unordered(usize::MAX).collect::<Vec<_>>();
    let (gone, gone_late) = tokio::join!(biased; join_all(planned.iter().map(Teardown::finish)), late);
    let gone: Vec<_> = gone.into_iter().chain(gone_late).flatten().collect();
    run.state.terraform.replace(request.terraform.as_ref().map(|state| state.advice(&gone)));
    Ok(())
}

/// Every plan, if the operator is to be asked. Otherwise a cluster that cannot be read holds up the rest only briefly.
async fn first_plans<'a>(run: &Run, plans: &mut (impl Stream<Item = Teardown<'a>> + Unpin)) -> Vec<Teardown<'a>> {
    let (mut planned, mut patience_ends) = (Vec::new(), None);
    loop {
        let next = match patience_ends {
            Some(end) => timeout_at(end, plans.next()).await.unwrap_or(None),
            None => plans.next().await,
        };
        let Some(teardown) = next else { return planned };
        if teardown.has_work() && !run.asks() {
            patience_ends.get_or_insert(Instant::now() + PLANS_WAITED_FOR);
        }
        planned.push(teardown);
    }
}

async fn agree_on(run: &Run, planned: &[Teardown<'_>]) -> Result<(), Stop> {
    let with_work = planned.iter().filter(|teardown| teardown.has_work());
    let asks: Vec<_> = with_work.map(|teardown| Ask::TypeName(teardown.name())).collect();
    if asks.is_empty() { Ok(()) } else { run.agree_on_plan(asks).await }
}

//! The goal of `--wait-for`: each instance of a launch has passed each check.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;

use super::check::{Check, Probe};
use super::instances::LaunchInstances;
use crate::engine::{Api, CallResult, Goal, Page, Run, Stop, Verdict};
use crate::model::{Changed, InstanceEvidence};
use crate::resources::{Query, Resource, instance};
use crate::teardown::Finder;

pub static DESCRIBE_INSTANCE_STATUS: Api = Api::read("ec2", "DescribeInstanceStatus");
pub static DESCRIBE_INSTANCE_INFORMATION: Api = Api::read("ssm", "DescribeInstanceInformation");

/// The lower of the two calls' limits.
const IDS_PER_CALL: usize = 50;
const CONNECTIONS_AT_ONCE: usize = 100;
/// A port behind a security group drops the packet, and would hold up the look.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

#[async_trait(?Send)]
pub trait Probes {
    /// Those of `ids` whose system and instance status are both `ok`.
    async fn healthy(&self, ids: &[String], token: Option<String>) -> CallResult<Page<String>>;
    /// Those of `ids` whose SSM agent is online.
    async fn online(&self, ids: &[String], token: Option<String>) -> CallResult<Page<String>>;
    async fn accepts(&self, address: SocketAddr) -> bool;
}

#[derive(Clone, Copy)]
pub struct Readiness<'a> {
    pub checks: &'a [Check],
    pub probes: &'a dyn Probes,
}

/// The address by which this machine is taken to reach an instance.
pub fn host(instance: &InstanceEvidence) -> Option<&String> {
    instance.public_ip.as_ref().or(instance.private_ip.as_ref()).or(instance.ipv6.as_ref())
}

impl Readiness<'_> {
    /// Returns false as soon as an instance has ended, for the launch to replace it.
    pub async fn wait(self, finder: &Finder, instances: &mut LaunchInstances<'_>) -> Result<bool, Stop> {
        if self.checks.is_empty() {
            return Ok(true);
        }
        let count = instances.live();
        let mut waiting = Waiting { readiness: self, finder, instances, count };
        finder.run.converge(&mut waiting).await?;
        Ok(instances.live() == count)
    }

    /// What may be wrong, for each check that some instance has not passed.
    pub fn explain(self, instances: &LaunchInstances) -> String {
        let failing = self.checks.iter().filter(|check| !instances.yet_to_pass(check).is_empty());
        failing
            .map(|check| format!(" {} has not passed. Likely causes: {}.", check.typed, check.likely_causes()))
            .collect()
    }

    async fn passing(
        self,
        run: &Run,
        check: &Check,
        instances: Vec<(String, InstanceEvidence)>,
    ) -> Result<Vec<String>, Stop> {
        let mut passed = Vec::new();
        let ids = Vec::from_iter(instances.iter().map(|(id, _)| id.clone()));
        match check.probe {
            Probe::Port(port) => {
                let connect = async |(id, seen): (String, InstanceEvidence)| {
                    let address = SocketAddr::new(host(&seen)?.parse::<IpAddr>().ok()?, port);
                    (tokio::time::timeout(CONNECT_TIMEOUT, self.probes.accepts(address)).await == Ok(true))
                        .then_some(id)
                };
                let tries = futures::stream::iter(instances).map(connect).buffered(CONNECTIONS_AT_ONCE);
                passed.extend(run.within_deadline(tries.collect::<Vec<_>>()).await?.into_iter().flatten());
            }
            Probe::StatusChecks => {
                for ids in ids.chunks(IDS_PER_CALL) {
                    match run.read_all(&DESCRIBE_INSTANCE_STATUS, |token| self.probes.healthy(ids, token)).await {
                        // One is too new for this call to know.
                        Err(Stop::Call(error)) if instance::TYPE.is_not_found(&error) => {}
                        healthy => passed.extend(healthy?),
                    }
                }
            }
            Probe::Ssm => {
                for ids in ids.chunks(IDS_PER_CALL) {
                    match run.read_all(&DESCRIBE_INSTANCE_INFORMATION, |token| self.probes.online(ids, token)).await {
                        Err(stop) if stop.has_code("InvalidInstanceId") => {}
                        online => passed.extend(online?),
                    }
                }
            }
        }
        Ok(passed)
    }
}

struct Waiting<'a, 'i> {
    readiness: Readiness<'a>,
    finder: &'a Finder,
    instances: &'a mut LaunchInstances<'i>,
    count: u32,
}

impl Goal for Waiting<'_, '_> {
    type Seen = Vec<Resource>;
    type Step = ();

    async fn look(&mut self) -> Result<Self::Seen, Stop> {
        for check in self.readiness.checks {
            let passed = self.readiness.passing(&self.finder.run, check, self.instances.yet_to_pass(check)).await?;
            self.instances.note_passed(check, &passed);
        }
        // Last, so that success rests on a read that shows them running.
        self.finder.in_chunks(&instance::TYPE, &self.instances.ids(), Query::Ids).await
    }

    fn judge(&mut self, mut seen: Self::Seen) -> Result<Verdict<()>, Stop> {
        seen.retain(|instance| self.instances.knows(&instance.id));
        self.instances.observe(seen, Changed::No);
        self.instances.check_none_stopped()?;
        let is_over =
            self.instances.live() < self.count || (self.instances.all_run() && self.instances.all_are_ready());
        Ok(if is_over { Verdict::Done } else { Verdict::Wait })
    }
}

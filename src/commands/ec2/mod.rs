//! `settle ec2 launch`, `settle ec2 run` and `settle ec2 teardown`.

pub mod api;
mod check;
mod client;
mod instances;
mod launch;
pub mod marks;
mod mistakes;
mod orders;
mod owner;
mod preparation;
mod probes;
pub mod program;
pub mod readiness;
mod run;
mod shortfall;
mod spec;
mod teardown;

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
pub use check::Check;
pub use client::Ec2Fleets;
pub use launch::{Order, launch, watch};
pub use probes::AwsProbes;
pub use run::run_on_launch;
pub use spec::{Allow, Market, Spec};
pub use teardown::{teardown, teardown_expired};

use self::program::LocalProgram;
use self::readiness::{DESCRIBE_INSTANCE_INFORMATION, DESCRIBE_INSTANCE_STATUS, Readiness};
use super::{About, Cloud, Command};
use crate::aws::Session;
use crate::aws::identity::{self, DESCRIBE_REGIONS};
use crate::engine::{Run, Stop};
use crate::model::Progress;
use crate::resources::Connect;
use crate::select::Regions;

pub static LAUNCH: About = About {
    name: "ec2 launch",
    progress: Progress::Targets,
    default_timeout: Some(Duration::from_secs(15 * 60)),
    calls: api::launch_calls,
    optional_calls: Vec::new,
    flag_calls: &[("--wait-for", || vec![&DESCRIBE_INSTANCE_STATUS, &DESCRIBE_INSTANCE_INFORMATION])],
    selector_calls: &[],
};

pub static RUN: About = About { name: "ec2 run", ..LAUNCH };

pub static TEARDOWN: About = About {
    name: "ec2 teardown",
    calls: api::teardown_calls,
    flag_calls: &[],
    selector_calls: &[&DESCRIBE_REGIONS],
    ..LAUNCH
};

pub enum Request {
    Launch(String, Box<Spec>, Vec<Check>),
    Run {
        name: String,
        spec: Box<Spec>,
        checks: Vec<Check>,
        program: LocalProgram,
        rerun_flags: Vec<String>,
    },
    /// `--wait-only` with a name, and perhaps a count.
    Watch(String, Option<u32>, Vec<Check>),
    TearDown(String),
    /// With `--max-targets`.
    TearDownExpired(Regions, Option<usize>),
}

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let region = |region: &str| Rc::new(session.in_region(region)) as Rc<dyn Connect>;
        let fleets = &Ec2Fleets::new(session);
        let probes = &AwsProbes::new(session);
        let cloud = region(&run.region);
        let learn = async |run: &Run| identity::learn(run, session, "EC2").await;
        let order = |name, spec, checks| Order {
            cloud: cloud.clone(),
            fleets,
            name,
            spec,
            readiness: Readiness { checks, probes },
        };
        match &*self {
            Self::Launch(name, spec, checks) => {
                learn(run).await?;
                launch(run, &order(name, spec, checks)).await
            }
            Self::Run { name, spec, checks, program, rerun_flags } => {
                run.phase(true, learn).await?;
                let rerun =
                    [&[format!("settle ec2 teardown {name} --region {}", run.region)], &rerun_flags[..]].concat();
                run_on_launch(run, &order(name, spec, checks), program, rerun.join(" ")).await
            }
            Self::Watch(name, count, checks) => {
                learn(run).await?;
                watch(run, cloud, name, *count, Readiness { checks, probes }).await
            }
            Self::TearDown(name) => {
                learn(run).await?;
                teardown(run, cloud, name).await
            }
            Self::TearDownExpired(regions, most) => {
                teardown_expired(run, &Cloud { account: session, region: &region }, regions, *most).await
            }
        }
    }
}

//! `settle ec2 launch` and `settle ec2 teardown`.

pub mod api;
mod client;
mod instances;
mod launch;
pub mod marks;
mod mistakes;
mod orders;
mod preparation;
mod shortfall;
mod spec;
mod teardown;

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
pub use client::Ec2Fleets;
pub use launch::{launch, watch};
pub use spec::{Allow, Market, Spec};
pub use teardown::{teardown, teardown_expired};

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
    flag_calls: &[],
    selector_calls: &[],
};

pub static TEARDOWN: About =
    About { name: "ec2 teardown", calls: api::teardown_calls, selector_calls: &[&DESCRIBE_REGIONS], ..LAUNCH };

pub enum Request {
    Launch(String, Box<Spec>),
    /// `--wait-only` with a name, and perhaps a count.
    Watch(String, Option<u32>),
    TearDown(String),
    /// With `--max-targets`.
    TearDownExpired(Regions, Option<usize>),
}

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let region = |region: &str| Rc::new(session.in_region(region)) as Rc<dyn Connect>;
        match *self {
            Self::Launch(name, spec) => {
                identity::learn(run, session, "EC2").await?;
                launch(run, region(&run.region), &Ec2Fleets::new(session), &name, &spec).await
            }
            Self::Watch(name, count) => {
                identity::learn(run, session, "EC2").await?;
                watch(run, region(&run.region), &name, count).await
            }
            Self::TearDown(name) => {
                identity::learn(run, session, "EC2").await?;
                teardown(run, region(&run.region), &name).await
            }
            Self::TearDownExpired(regions, most) => {
                teardown_expired(run, &Cloud { account: session, region: &region }, &regions, most).await
            }
        }
    }
}

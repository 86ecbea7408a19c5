//! `settle emr-serverless stop` and `settle emr-serverless delete`.

mod id;
mod jobs;
mod named;
mod offered;
mod owner;
mod request;
mod select;
mod verdict;

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
pub use id::{IDS, read_argument};
#[cfg(test)]
pub use offered::REGIONS;
pub use request::{Action, Jobs, Options, Request};

use super::{About, Cloud, Command, Targets};
use crate::aws::Session;
use crate::aws::identity::DESCRIBE_REGIONS;
use crate::engine::{Api, Run, Stop};
use crate::model::Progress;
use crate::resources::{Connect, ResourceType, application, job_run, session};

pub static STOP: About = about("emr-serverless stop", || calls(&application::TO_STOP));
pub static DELETE: About = about("emr-serverless delete", || calls(&application::TO_DELETE));

static SELECTOR_CALLS: [&Api; 1] = [&DESCRIBE_REGIONS];

fn calls(of: &ResourceType) -> Vec<&'static Api> {
    of.apis().chain(job_run::TYPE.apis()).chain([session::TYPE.list]).collect()
}

const fn about(name: &'static str, calls: fn() -> Vec<&'static Api>) -> About {
    About {
        name,
        progress: Progress::Targets,
        default_timeout: Some(Duration::from_secs(30 * 60)),
        calls,
        optional_calls: Vec::new,
        flag_calls: &[],
        selector_calls: &SELECTOR_CALLS,
    }
}

#[async_trait(?Send)]
impl Command for Request {
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop> {
        let region = |region: &str| Rc::new(session.in_region(region)) as Rc<dyn Connect>;
        carry_out(run, &Cloud { account: session, region: &region }, &self).await
    }
}

pub async fn carry_out(run: &Run, cloud: &Cloud<'_, dyn Connect>, request: &Request) -> Result<(), Stop> {
    match &request.targets {
        Targets::Named(applications) | Targets::InState(applications) => {
            named::tear_down_named(run, cloud, request.options, applications).await
        }
        Targets::Matching(selectors, regions) => {
            select::tear_down_matching(run, cloud, request.options, selectors, regions).await
        }
    }
}

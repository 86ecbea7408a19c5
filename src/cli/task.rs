//! A job whose input has been read and checked: how its run is set up, and which command does it.

use std::time::Duration;

use clap::ArgMatches;

use super::args::{self, Global, Job};
use super::text_file;
use crate::aws::{Arn, Session, identity};
use crate::commands::{self, ec2, eks, emr};
use crate::engine::{Run, Stop};
use crate::s3;

const MINUTE: Duration = Duration::from_secs(60);

/// What sets one command's run apart from another's.
#[derive(Default)]
pub struct Setup {
    pub default_timeout: Option<Duration>,
    pub stall_timeout: Option<Duration>,
    pub asks: bool,
    pub stdin_is_input: bool,
    /// The region that every target names, so that none need be configured.
    pub implied_region: Option<String>,
    pub quiet: bool,
    pub no_progress: bool,
    pub shares_stderr: bool,
}

pub enum Task {
    Terminate(emr::Request),
    Put(Box<s3::Request>, s3::Access),
    Launch(String, Box<ec2::Spec>),
    /// Without a name, every launch that has expired.
    TearDownLaunch(Option<String>),
    TearDownClusters(eks::Request),
}

pub fn command_name(job: &Job) -> &'static str {
    match job {
        Job::Emr(_) => "emr terminate",
        Job::S3(_) => "s3 put",
        Job::Eks(_) => "eks teardown",
        Job::Ec2(args::Ec2::Launch(_)) => "ec2 launch",
        Job::Ec2(args::Ec2::Teardown(_)) => "ec2 teardown",
    }
}

impl Task {
    /// Blocks while it reads lists, states and trees. The error is a usage message.
    pub fn read(global: &Global, job: Job, matches: &ArgMatches) -> Result<(Self, Setup), String> {
        let lasting = |minutes| Setup { default_timeout: Some(minutes * MINUTE), ..Setup::default() };
        Ok(match job {
            Job::Emr(args::Emr::Terminate(args)) => {
                let stdin_is_input = args.from_file.iter().any(|path| text_file::is_stdin(path));
                let request = args.request(global)?;
                let (asks, implied_region) =
                    (matches!(request.choice, emr::Choice::Matching(_)), request.implied_region());
                (Self::Terminate(request), Setup { asks, stdin_is_input, implied_region, ..lasting(30) })
            }
            Job::S3(args::S3::Put(args)) => {
                let setup = Setup {
                    stall_timeout: Some(args.stall_timeout).filter(|limit| !limit.is_zero()),
                    quiet: args.only_show_errors,
                    no_progress: args.no_progress,
                    shares_stderr: args.exec,
                    ..Setup::default()
                };
                let access = args.access();
                (Self::Put(Box::new(args.request(global, matches)?), access), setup)
            }
            Job::Ec2(args::Ec2::Launch(args)) => {
                let spec = Box::new(args.spec()?);
                (Self::Launch(args.name, spec), lasting(15))
            }
            Job::Ec2(args::Ec2::Teardown(args)) => {
                (Self::TearDownLaunch(args.name), Setup { asks: args.expired, ..lasting(15) })
            }
            Job::Eks(args::Eks::Teardown(args)) => {
                let stdin_is_input = args.terraform_state.as_deref().is_some_and(text_file::is_stdin);
                let request = args.request(global)?;
                let implied_region = Arn::implied_region(request.clusters.iter().map(|cluster| cluster.arn.as_ref()));
                (Self::TearDownClusters(request), Setup { asks: true, stdin_is_input, implied_region, ..lasting(60) })
            }
        })
    }

    pub async fn perform(self, run: &Run, session: &Session, expect_account: Option<&str>) -> Result<(), Stop> {
        match self {
            Self::Terminate(request) => {
                let client = |region: &str| emr::connect(&session.in_region(region));
                emr::terminate(run, &emr::Cloud { region: &session.region, sts: session, emr: &client }, &request).await
            }
            Self::Put(mut request, access) => {
                let store = s3::SdkStore::new(session, &request.bucket, access);
                request.options.on_aws = store.foreign_endpoint.is_none();
                request.options.cache = s3::Cache::of_user(store.foreign_endpoint.clone().unwrap_or_default());
                commands::s3::put(run, &store, session, &request).await
            }
            Self::Launch(name, spec) => {
                identity::check_if_asked(run, session, expect_account).await?;
                ec2::launch(run, session, &ec2::Ec2Fleets::new(session), &name, &spec).await
            }
            Self::TearDownLaunch(Some(name)) => {
                identity::check_if_asked(run, session, expect_account).await?;
                ec2::teardown(run, session, &name).await
            }
            Self::TearDownLaunch(None) => {
                identity::check(run, session, expect_account).await?;
                ec2::teardown_expired(run, session).await
            }
            Self::TearDownClusters(request) => {
                let region = |region: &str| Box::new(session.in_region(region)) as Box<dyn eks::Region>;
                let cloud = eks::Cloud { default_region: &session.region, sts: session, region: &region };
                eks::teardown(run, &cloud, &request).await
            }
        }
    }
}

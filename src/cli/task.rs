//! Turns a job's flags and input into a command, and says how its run is set up.

use std::path::Path;
use std::time::Duration;

use clap::ArgMatches;

use super::args::{self, Global, Job};
use super::{plan_file, text_file};
use crate::aws::Arn;
use crate::commands::{About, Command, ec2, eks, emr, emr_serverless, s3};
use crate::model::{Item, Plan};
use crate::select::Regions;

/// What sets one run apart from another.
#[derive(Default)]
pub struct Setup {
    pub stall_timeout: Option<Duration>,
    /// Whether it needs consent to its plan.
    pub asks: bool,
    pub plan: Option<Plan>,
    pub stdin_is_input: bool,
    /// A region that will do when none is configured.
    pub implied_region: Option<String>,
    /// The region to use if not even the machine has one.
    pub fallback_region: Option<String>,
    pub quiet: bool,
    pub no_progress: bool,
    pub shares_stderr: bool,
}

impl Setup {
    fn check_flags(&self, missing_flag: impl Fn(&Item) -> Option<String>) -> Result<(), String> {
        self.plan.as_ref().map_or(Ok(()), |plan| plan.check_flags(missing_flag)).map_err(|why| format!("--plan: {why}"))
    }
}

pub fn about(job: &Job) -> &'static About {
    match job {
        Job::Emr(_) => &emr::TERMINATE,
        Job::EmrServerless(args::EmrServerless::Stop(_)) => &emr_serverless::STOP,
        Job::EmrServerless(args::EmrServerless::Delete(_)) => &emr_serverless::DELETE,
        Job::S3(_) => &s3::PUT,
        Job::Eks(_) => &eks::TEARDOWN,
        Job::Ec2(args::Ec2::Launch(_)) => &ec2::LAUNCH,
        Job::Ec2(args::Ec2::Teardown(_)) => &ec2::TEARDOWN,
    }
}

fn implied_by(regions: &Regions) -> Option<String> {
    if let Regions::Listed(names) = regions { names.first().cloned() } else { None }
}

/// Blocks while it reads lists, states and trees. The error is a usage message.
pub fn read(global: &Global, job: Job, matches: &ArgMatches) -> Result<(Box<dyn Command>, Setup), String> {
    let name = about(&job).name;
    let with_plan = |plan: Option<&Path>, other_input_is_stdin: bool| {
        let plan_is_stdin = plan.is_some_and(text_file::is_stdin);
        if plan_is_stdin && other_input_is_stdin {
            return Err("--plan and another input are both stdin; give one of them as a file".to_owned());
        }
        let plan = plan.map(|path| plan_file::read(path, name)).transpose()?;
        Ok(Setup { plan, stdin_is_input: plan_is_stdin || other_input_is_stdin, ..Setup::default() })
    };
    Ok(match job {
        Job::Emr(args::Emr::Terminate(args)) => {
            let setup = with_plan(args.plan.as_deref(), args.from_file.iter().any(|path| text_file::is_stdin(path)))?;
            let request = args.request()?;
            setup.check_flags(|item| request.missing_flag(item))?;
            let (asks, implied_region) = match &request.choice {
                emr::Choice::Named(clusters) => {
                    (false, Arn::implied_region(clusters.iter().map(|cluster| cluster.arn.as_ref())))
                }
                emr::Choice::Matching(_, regions) => (true, implied_by(regions)),
            };
            (Box::new(request), Setup { asks, implied_region, ..setup })
        }
        Job::EmrServerless(command) => {
            let (action, args) = match command {
                args::EmrServerless::Stop(args) => (emr_serverless::Action::Stop, args),
                args::EmrServerless::Delete(args) => (emr_serverless::Action::Delete, args),
            };
            let setup = with_plan(args.plan.as_deref(), args.from_file.iter().any(|path| text_file::is_stdin(path)))?;
            let request = args.request(action)?;
            setup.check_flags(|item| request.missing_flag(item))?;
            let (asks, implied_region) = match &request.choice {
                emr_serverless::Choice::Named(named) => {
                    (false, Arn::implied_region(named.iter().map(|application| application.arn.as_ref())))
                }
                emr_serverless::Choice::Matching(_, regions) => (true, implied_by(regions)),
            };
            (Box::new(request), Setup { asks, implied_region, ..setup })
        }
        Job::S3(args::S3::Put(args) | args::S3::Sync(args)) => {
            let setup = Setup {
                stall_timeout: Some(args.stall_timeout).filter(|limit| !limit.is_zero()),
                quiet: args.only_show_errors,
                no_progress: args.no_progress,
                shares_stderr: args.exec,
                ..with_plan(args.plan.as_deref(), false)?
            };
            let access = args.access()?;
            let request = args.request(matches, &access, global.dry_run || global.wait_only)?;
            let fallback_region = request.fallback_region();
            (Box::new(s3::Request(request, access)), Setup { fallback_region, ..setup })
        }
        Job::Ec2(args::Ec2::Launch(args)) if global.wait_only && args.is_name_alone() => {
            (Box::new(ec2::Request::Watch(args.name, args.count)), Setup::default())
        }
        Job::Ec2(args::Ec2::Launch(args)) => {
            let spec = Box::new(args.spec()?);
            (Box::new(ec2::Request::Launch(args.name, spec)), Setup::default())
        }
        Job::Ec2(args::Ec2::Teardown(args)) => {
            let setup = Setup { asks: args.expired, ..with_plan(args.plan.as_deref(), false)? };
            let request = args.request()?;
            let implied_region =
                if let ec2::Request::TearDownExpired(regions, _) = &request { implied_by(regions) } else { None };
            (Box::new(request), Setup { implied_region, ..setup })
        }
        Job::Eks(args::Eks::Teardown(args)) => {
            let setup =
                with_plan(args.plan.as_deref(), args.terraform_state.as_deref().is_some_and(text_file::is_stdin))?;
            let request = args.request(global)?;
            setup.check_flags(|item| request.options.missing_flag(item))?;
            let implied_region = match &request.choice {
                eks::Choice::Named(clusters) => {
                    Arn::implied_region(clusters.iter().map(|cluster| cluster.arn.as_ref()))
                }
                eks::Choice::Matching(_, regions) => implied_by(regions),
            };
            (Box::new(request), Setup { asks: true, implied_region, ..setup })
        }
    })
}

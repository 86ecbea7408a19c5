//! Turns a job's flags and input into a command, and says how its run is set up.

use std::path::Path;
use std::time::Duration;

use clap::ArgMatches;

use super::args::s3_shared::BucketFlags;
use super::args::{self, Global, Job};
use super::{plan_file, text_file};
use crate::commands::{About, Command, Targets, ec2, eks, emr, emr_serverless, s3};
use crate::engine::Mode;
use crate::model::{Item, Plan};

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
    /// Whether stdout takes an object, and so no report.
    pub fills_stdout: bool,
}

impl Setup {
    fn for_targets(self, targets: &Targets) -> Self {
        // A state with no cluster implies no region, and needs none.
        let fallback_region = matches!(targets, Targets::InState(all) if all.is_empty()).then(|| "us-east-1".into());
        Self { asks: !targets.are_named(), implied_region: targets.implied_region(), fallback_region, ..self }
    }

    fn check_flags(&self, missing_flag: impl Fn(&Item) -> Option<String>) -> Result<(), String> {
        self.plan.as_ref().map_or(Ok(()), |plan| plan.check_flags(missing_flag)).map_err(|why| format!("--plan: {why}"))
    }
}

pub fn about(job: &Job) -> &'static About {
    match job {
        Job::Emr(_) => &emr::TERMINATE,
        Job::EmrServerless(args::EmrServerless::Stop(_)) => &emr_serverless::STOP,
        Job::EmrServerless(args::EmrServerless::Delete(_)) => &emr_serverless::DELETE,
        Job::S3(args::S3::Sync(args)) if args.downloads() => &s3::GET,
        Job::S3(args::S3::Put(_) | args::S3::Sync(_)) => &s3::PUT,
        Job::S3(args::S3::Get(_)) => &s3::GET,
        Job::S3(args::S3::Verify(_)) => &s3::VERIFY,
        Job::S3(args::S3::Rm(_)) => &s3::RM,
        Job::S3(args::S3::Rb(_)) => &s3::RB,
        Job::Eks(_) => &eks::TEARDOWN,
        Job::Ec2(args::Ec2::Launch(_)) => &ec2::LAUNCH,
        Job::Ec2(args::Ec2::Run(_)) => &ec2::RUN,
        Job::Ec2(args::Ec2::Teardown(_)) => &ec2::TEARDOWN,
    }
}

/// Whether the first signal starts a clean-up, and only the second ends the run.
pub fn cleans_up(job: &Job) -> bool {
    matches!(job, Job::Ec2(args::Ec2::Run(_)))
}

/// What the text calls the command.
pub fn typed_name(job: &Job) -> &'static str {
    if matches!(job, Job::S3(args::S3::Sync(_))) { "s3 sync" } else { about(job).name }
}

fn read_s3(
    command: args::S3,
    matches: &ArgMatches,
    mode: Mode,
    with_plan: impl Fn(Option<&Path>) -> Result<Setup, String>,
) -> Result<(s3::Request, Setup), String> {
    let setup = |flags: &BucketFlags, plan: Option<&Path>| {
        let stall_timeout = Some(flags.stall_timeout).filter(|limit| !limit.is_zero());
        with_plan(plan).map(|setup| Setup {
            stall_timeout,
            quiet: flags.only_show_errors,
            no_progress: flags.no_progress,
            ..setup
        })
    };
    let (setup, request) = match command {
        args::S3::Sync(args) => {
            args.check_direction(matches)?;
            let one_way =
                if args.downloads() { args::S3::Get(args.into_get()?.into()) } else { args::S3::Put(args.put.into()) };
            return read_s3(one_way, matches, mode, with_plan);
        }
        args::S3::Put(args) => (
            Setup { shares_stderr: args.exec, ..setup(&args.transfer.bucket, args.plan.as_deref())? },
            args.request(matches, mode != Mode::Apply)?,
        ),
        args::S3::Get(args) => {
            let fills_stdout = args.fills_stdout() && mode == Mode::Apply;
            // Its reader may be writing to the same terminal.
            (
                Setup { fills_stdout, shares_stderr: fills_stdout, ..setup(&args.transfer.bucket, None)? },
                args.request(matches, mode)?,
            )
        }
        args::S3::Verify(args) => (setup(&args.transfer.bucket, None)?, args.request(matches, mode)?),
        args::S3::Rm(args) => (
            Setup { asks: args.recursive, ..setup(&args.bounds.bucket, args.bounds.plan.as_deref())? },
            args.request(matches)?,
        ),
        args::S3::Rb(args) => {
            (Setup { asks: args.force, ..setup(&args.bounds.bucket, args.bounds.plan.as_deref())? }, args.request()?)
        }
    };
    Ok((request, setup))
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
            let state_is_stdin = args.terraform_state.as_deref().is_some_and(text_file::is_stdin);
            let list_is_stdin = args.lists.from_file.iter().any(|path| text_file::is_stdin(path));
            if state_is_stdin && list_is_stdin {
                return Err("--from-file and --terraform-state are both stdin; give one of them as a file".into());
            }
            let setup = with_plan(args.plan.as_deref(), state_is_stdin || list_is_stdin)?;
            let request = args.request(matches)?;
            setup.check_flags(|item| request.missing_flag(item))?;
            let setup = setup.for_targets(&request.targets);
            (Box::new(request), setup)
        }
        Job::EmrServerless(command) => {
            let (action, args) = match command {
                args::EmrServerless::Stop(args) => (emr_serverless::Action::Stop, args),
                args::EmrServerless::Delete(args) => (emr_serverless::Action::Delete, args),
            };
            let setup =
                with_plan(args.plan.as_deref(), args.lists.from_file.iter().any(|path| text_file::is_stdin(path)))?;
            let request = args.request(action)?;
            setup.check_flags(|item| request.missing_flag(item))?;
            let setup = setup.for_targets(&request.targets);
            (Box::new(request), setup)
        }
        Job::S3(command) => {
            let (mut request, setup) = read_s3(command, matches, global.mode()?, |plan| with_plan(plan, false))?;
            let fallback_region = request.job.fallback_region();
            (Box::new(request), Setup { fallback_region, ..setup })
        }
        Job::Ec2(args::Ec2::Launch(args)) if global.wait_only && args.is_name_alone() => {
            (Box::new(ec2::Request::Watch(args.name, args.count, args.wait_for)), Setup::default())
        }
        Job::Ec2(args::Ec2::Launch(args)) => {
            let spec = Box::new(args.spec()?);
            (Box::new(ec2::Request::Launch(args.name, spec, args.wait_for)), Setup::default())
        }
        Job::Ec2(args::Ec2::Run(args)) => {
            (Box::new(args.request(global, matches)?), Setup { shares_stderr: true, ..Setup::default() })
        }
        Job::Ec2(args::Ec2::Teardown(args)) => {
            let setup = Setup { asks: args.expired, ..with_plan(args.plan.as_deref(), false)? };
            let request = args.request()?;
            let implied_region =
                if let ec2::Request::TearDownExpired(regions, _) = &request { regions.first_listed() } else { None };
            (Box::new(request), Setup { implied_region, ..setup })
        }
        Job::Eks(args::Eks::Teardown(args)) => {
            let setup =
                with_plan(args.plan.as_deref(), args.terraform_state.as_deref().is_some_and(text_file::is_stdin))?;
            let request = args.request(matches)?;
            setup.check_flags(|item| request.options.missing_flag(item))?;
            let setup = Setup { asks: true, ..setup.for_targets(&request.targets) };
            (Box::new(request), setup)
        }
    })
}

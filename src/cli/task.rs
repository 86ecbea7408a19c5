//! Turns a job's flags and input into a command, and says how its run is set up.

use std::path::Path;
use std::time::Duration;

use clap::{ArgMatches, ValueHint};

use super::args::s3_shared::BucketFlags;
use super::args::{self, Global, Job, typed};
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
    fn for_targets(targets: &Targets) -> Self {
        // A state with no cluster implies no region, and needs none.
        let fallback_region = matches!(targets, Targets::InState(all) if all.is_empty()).then(|| "us-east-1".into());
        Self {
            asks: !targets.are_named(),
            implied_region: targets.implied_region(),
            fallback_region,
            ..Self::default()
        }
    }

    fn for_bucket(flags: &BucketFlags) -> Self {
        Self {
            stall_timeout: Some(flags.stall_timeout).filter(|limit| !limit.is_zero()),
            quiet: flags.only_show_errors,
            no_progress: flags.no_progress,
            ..Self::default()
        }
    }
}

/// A job whose input has been read and checked.
pub struct Task {
    pub setup: Setup,
    pub command: Box<dyn Command>,
}

impl Task {
    fn new(setup: Setup, command: impl Command + 'static) -> Self {
        Self { setup, command: Box::new(command) }
    }

    fn on_bucket(setup: Setup, mut request: s3::Request) -> Self {
        let fallback_region = request.job.fallback_region();
        Self::new(Setup { fallback_region, ..setup }, request)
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

/// Blocks while it reads lists, states and trees. The error is a usage message.
pub fn read(global: &Global, job: Job, matches: &ArgMatches) -> Result<Task, String> {
    let stdin_is_input = is_stdin_an_input(matches)?;
    let plan = plan_path(&job).map(|path| plan_file::read(path, about(&job).name)).transpose()?;
    let mut task = match job {
        Job::Emr(args::Emr::Terminate(args)) => {
            let request = args.request(matches)?;
            check_flags(plan.as_ref(), |item| request.missing_flag(item))?;
            Task::new(Setup::for_targets(&request.targets), request)
        }
        Job::EmrServerless(command) => {
            let request = match command {
                args::EmrServerless::Stop(args) => args.request(emr_serverless::Action::Stop)?,
                args::EmrServerless::Delete(args) => args.request(emr_serverless::Action::Delete)?,
            };
            check_flags(plan.as_ref(), |item| request.missing_flag(item))?;
            Task::new(Setup::for_targets(&request.targets), request)
        }
        Job::Eks(args::Eks::Teardown(args)) => {
            let request = args.request(matches)?;
            check_flags(plan.as_ref(), |item| request.options.missing_flag(item))?;
            Task::new(Setup { asks: true, ..Setup::for_targets(&request.targets) }, request)
        }
        Job::S3(command) => read_s3(command, matches, global.mode()?)?,
        Job::Ec2(command) => read_ec2(command, matches, global)?,
    };
    task.setup.plan = plan;
    task.setup.stdin_is_input = stdin_is_input;
    Ok(task)
}

/// Whether a flag's file is stdin, which only one flag can read.
fn is_stdin_an_input(matches: &ArgMatches) -> Result<bool, String> {
    let mut readers = typed::all(matches);
    readers.retain(|it| it.arg.get_value_hint() == ValueHint::FilePath);
    readers.retain(|it| it.values.iter().any(|value| text_file::is_stdin(Path::new(value))));
    if let [one, other, ..] = &readers[..] {
        return Err(format!("{} and {} are both stdin; give one of them as a file", one.name(), other.name()));
    }
    Ok(!readers.is_empty())
}

fn plan_path(job: &Job) -> Option<&Path> {
    match job {
        Job::Emr(args::Emr::Terminate(args)) => args.plan.path.as_deref(),
        Job::EmrServerless(args::EmrServerless::Stop(args) | args::EmrServerless::Delete(args)) => {
            args.plan.path.as_deref()
        }
        Job::Eks(args::Eks::Teardown(args)) => args.plan.path.as_deref(),
        Job::Ec2(args::Ec2::Teardown(args)) => args.plan.path.as_deref(),
        Job::S3(args::S3::Put(args)) => args.plan.as_deref(),
        Job::S3(args::S3::Sync(args)) if !args.downloads() => args.put.plan.as_deref(),
        Job::S3(args::S3::Rm(args)) => args.bounds.plan.as_deref(),
        Job::S3(args::S3::Rb(args)) => args.bounds.plan.as_deref(),
        Job::S3(args::S3::Sync(_) | args::S3::Get(_) | args::S3::Verify(_))
        | Job::Ec2(args::Ec2::Launch(_) | args::Ec2::Run(_)) => None,
    }
}

fn check_flags(plan: Option<&Plan>, missing_flag: impl Fn(&Item) -> Option<String>) -> Result<(), String> {
    plan.map_or(Ok(()), |plan| plan.check_flags(missing_flag)).map_err(|why| format!("--plan: {why}"))
}

fn read_s3(command: args::S3, matches: &ArgMatches, mode: Mode) -> Result<Task, String> {
    Ok(match command {
        args::S3::Sync(args) => {
            args.check_direction(matches)?;
            let one_way =
                if args.downloads() { args::S3::Get(args.into_get()?.into()) } else { args::S3::Put(args.put.into()) };
            read_s3(one_way, matches, mode)?
        }
        args::S3::Put(args) => {
            let setup = Setup { shares_stderr: args.exec, ..Setup::for_bucket(&args.transfer.bucket) };
            Task::on_bucket(setup, args.request(matches, mode != Mode::Apply)?)
        }
        args::S3::Get(args) => {
            let fills_stdout = args.fills_stdout() && mode == Mode::Apply;
            // Its reader may be writing to the same terminal.
            let setup = Setup { fills_stdout, shares_stderr: fills_stdout, ..Setup::for_bucket(&args.transfer.bucket) };
            Task::on_bucket(setup, args.request(matches, mode)?)
        }
        args::S3::Verify(args) => {
            Task::on_bucket(Setup::for_bucket(&args.transfer.bucket), args.request(matches, mode)?)
        }
        args::S3::Rm(args) => {
            let setup = Setup { asks: args.recursive, ..Setup::for_bucket(&args.bounds.bucket) };
            Task::on_bucket(setup, args.request(matches)?)
        }
        args::S3::Rb(args) => {
            let setup = Setup { asks: args.force, ..Setup::for_bucket(&args.bounds.bucket) };
            Task::on_bucket(setup, args.request()?)
        }
    })
}

fn read_ec2(command: args::Ec2, matches: &ArgMatches, global: &Global) -> Result<Task, String> {
    Ok(match command {
        args::Ec2::Launch(args) if global.wait_only && args.is_name_alone() => {
            Task::new(Setup::default(), ec2::Request::Watch(args.name, args.count, args.wait_for))
        }
        args::Ec2::Launch(args) => {
            let spec = Box::new(args.spec()?);
            Task::new(Setup::default(), ec2::Request::Launch(args.name, spec, args.wait_for))
        }
        args::Ec2::Run(args) => {
            Task::new(Setup { shares_stderr: true, ..Setup::default() }, args.request(global, matches)?)
        }
        args::Ec2::Teardown(args) => {
            let asks = args.expired;
            let request = args.request()?;
            let implied_region =
                if let ec2::Request::TearDownExpired(regions, _) = &request { regions.first_listed() } else { None };
            Task::new(Setup { asks, implied_region, ..Setup::default() }, request)
        }
    })
}

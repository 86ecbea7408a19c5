//! Sets up one run and sees it through.

use std::rc::Rc;
use std::time::Duration;

use clap::ArgMatches;
use jiff::Timestamp;

use super::args::{self, Global, Job};
use super::prompt::{Keyboard, Prompt};
use super::{signals, text_file};
use crate::aws::{Arn, Session, identity};
use crate::engine::{Limits, Mode, Operator, Run, Settings, Stop, WallClock};
use crate::report::render::{Renderer, Style, complain};
use crate::report::{Board, Exit};
use crate::{ec2, eks, emr, s3};

const MINUTE: Duration = Duration::from_secs(60);
/// For reading and hashing files. More would only cost memory.
const BLOCKING_THREADS: usize = 8;
const WITHOUT_REPLY: Duration = Duration::from_secs(120);

/// What sets one command's run apart from another's.
#[derive(Default)]
struct Setup {
    command: &'static str,
    default_timeout: Option<Duration>,
    stall_timeout: Option<Duration>,
    asks: bool,
    stdin_is_input: bool,
    /// The region that every target names, so that none need be configured.
    implied_region: Option<String>,
    quiet: bool,
    no_progress: bool,
    shares_stderr: bool,
}

/// The error is a usage message.
pub fn run(global: &Global, job: Job, matches: &ArgMatches) -> Result<Exit, String> {
    let expected = global.expect_account.as_deref();
    match job {
        Job::Emr(args::Emr::Terminate(args)) => {
            let stdin_is_input = args.from_file.as_deref().is_some_and(text_file::is_stdin);
            let request = args.request(global)?;
            let setup = Setup {
                command: "emr terminate",
                default_timeout: Some(30 * MINUTE),
                asks: matches!(request.choice, emr::Choice::Matching(_)),
                stdin_is_input,
                implied_region: request.implied_region(),
                ..Setup::default()
            };
            execute(global, setup, async |run, session| {
                let client = |region: &str| emr::connect(&session.in_region(region));
                emr::terminate(run, &emr::Cloud { region: &session.region, sts: session, emr: &client }, &request).await
            })
        }
        Job::S3(args::S3::Put(args)) => {
            let setup = Setup {
                command: "s3 put",
                stall_timeout: Some(args.stall_timeout).filter(|limit| !limit.is_zero()),
                quiet: args.only_show_errors,
                no_progress: args.no_progress,
                shares_stderr: args.exec,
                ..Setup::default()
            };
            let access = args.access();
            let mut request = args.request(global, matches)?;
            execute(global, setup, async move |run, session| {
                let store = s3::SdkStore::new(session, &request.bucket, access);
                let endpoint = store.foreign_endpoint.clone().unwrap_or_default();
                request.options.on_aws = store.foreign_endpoint.is_none();
                request.options.cache = s3::Cache::default_folder().map(|folder| s3::Cache { folder, endpoint });
                s3::put(run, &store, session, &request).await
            })
        }
        Job::Ec2(args::Ec2::Launch(args)) => {
            let spec = args.spec()?;
            let setup = Setup { command: "ec2 launch", default_timeout: Some(15 * MINUTE), ..Setup::default() };
            execute(global, setup, async |run, session| {
                identity::check_if_asked(run, session, expected).await?;
                ec2::launch(run, session, &ec2::SdkFleets::new(session), &args.name, &spec).await
            })
        }
        Job::Ec2(args::Ec2::Teardown(args)) => {
            let setup = Setup {
                command: "ec2 teardown",
                default_timeout: Some(15 * MINUTE),
                asks: args.expired,
                ..Setup::default()
            };
            execute(global, setup, async |run, session| match &args.name {
                Some(name) => {
                    identity::check_if_asked(run, session, expected).await?;
                    ec2::teardown(run, session, name).await
                }
                None => {
                    identity::check(run, session, expected).await?;
                    ec2::teardown_expired(run, session).await
                }
            })
        }
        Job::Eks(args::Eks::Teardown(args)) => {
            let stdin_is_input = args.terraform_state.as_deref().is_some_and(text_file::is_stdin);
            let request = args.request(global)?;
            let setup = Setup {
                command: "eks teardown",
                default_timeout: Some(60 * MINUTE),
                asks: true,
                stdin_is_input,
                implied_region: Arn::implied_region(request.clusters.iter().map(|cluster| cluster.arn.as_ref())),
                ..Setup::default()
            };
            execute(global, setup, async |run, session| {
                let region = |region: &str| Box::new(session.in_region(region)) as Box<dyn eks::Region>;
                eks::teardown(
                    run,
                    &eks::Cloud { default_region: &session.region, sts: session, region: &region },
                    &request,
                )
                .await
            })
        }
    }
}

fn execute(
    global: &Global,
    setup: Setup,
    command: impl AsyncFnOnce(&Run, &Session) -> Result<(), Stop>,
) -> Result<Exit, String> {
    let mode = global.mode()?;
    let asks = setup.asks && mode == Mode::Apply && !global.yes;
    let keyboard = asks.then(|| Keyboard::find(setup.stdin_is_input)).transpose()?;
    let style = Style {
        format: global.output,
        color: global.color(),
        shares_stderr: setup.shares_stderr,
        quiet: global.quiet || setup.quiet,
        verbose: global.verbose,
        progress: !setup.no_progress,
        asks,
    };
    let limits = Limits {
        timeout: global.timeout.or(setup.default_timeout),
        without_reply: global.timeout.is_none().then_some(WITHOUT_REPLY),
        without_progress: setup.stall_timeout,
    };
    on_runtime(async move |signal| {
        let clock = WallClock::starting_at(Timestamp::now());
        let session = Session::open(global.session(setup.implied_region), clock.clone()).await?;
        let renderer = Rc::new(Renderer::new(style, setup.command));
        let board = Board::new(setup.command, mode == Mode::DryRun, renderer.clone());
        let operator =
            keyboard.map(|keyboard| Box::new(Prompt { keyboard, renderer: renderer.clone() }) as Box<dyn Operator>);
        let settings = Settings { mode, limits, grace: global.grace, clock, jitter_seed: fastrand::u64(..), operator };
        let run = Run::new(settings, board.clone());
        let work = async {
            let outcome = command(&run, &session).await;
            renderer.last_progress(&board);
            outcome
        };
        let outcome = tokio::select! {
            outcome = run.supervise(work, signal) => outcome,
            never = renderer.animate(&board) => match never {},
        };
        let report = outcome.inspect_err(|_| renderer.pause(true))?;
        let written = renderer.finish(&report);
        Ok(if written { report.exit } else { report.exit.max(Exit::Failed) })
    })
}

type Signal = std::pin::Pin<Box<dyn Future<Output = Exit>>>;

fn on_runtime(work: impl AsyncFnOnce(Signal) -> Result<Exit, String>) -> Result<Exit, String> {
    let started = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()
        .and_then(|runtime| {
            let signal = runtime.block_on(async { signals::first().map(Box::pin) })?;
            Ok((runtime, signal))
        });
    match started {
        Ok((runtime, signal)) => {
            let outcome = runtime.block_on(Box::pin(work(signal)));
            // A read from a terminal or a pipe may never return.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => {
            complain(&format!("settle could not start: {error}"), anstream::ColorChoice::Auto);
            Ok(Exit::Failed)
        }
    }
}

//! Sets up one run and sees it through.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use clap::ArgMatches;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::args::{Global, Job};
use super::prompt::{Keyboard, Prompt};
use super::task::{self, Setup};
use super::{debug_log, mfa_prompt, signals};
use crate::aws::Session;
use crate::commands::{About, Command};
use crate::engine::{Approver, Limits, Mode, Run, Settings, WallClock};
use crate::model::{Exit, Problem, RunState};
use crate::render::{Renderer, Style, complain};

/// For reading and hashing files. More would only cost memory.
const BLOCKING_THREADS: usize = 8;
const WITHOUT_REPLY: Duration = Duration::from_secs(120);

/// The error is a usage message.
pub fn run(global: Arc<Global>, job: Job, matches: ArgMatches) -> Result<Exit, String> {
    let (about, mode) = (task::about(&job), global.mode()?);
    if global.debug {
        debug_log::start();
    }
    on_runtime(async move |mut signal| {
        let (reader, began) = (global.clone(), Instant::now());
        let timeout = global.timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(Duration::MAX);
        // A pipe or a large tree can take any time to read, and an end meanwhile must still get its report.
        let reading = tokio::task::spawn_blocking(move || task::read(&reader, job, &matches));
        let (command, setup) = tokio::select! {
            biased;
            exit = &mut signal => return Ok(report_early_end(&global, about, Some(exit))),
            read = reading => read.map_err(|error| format!("the input could not be read: {error}"))??,
            () = sleep(timeout) => return Ok(report_early_end(&global, about, None)),
        };
        execute(&global, mode, about, command, setup, began.elapsed(), signal).await
    })
}

fn style(global: &Global, setup: &Setup, asks: bool) -> Style {
    Style {
        format: global.output,
        color: global.color(),
        shares_stderr: setup.shares_stderr || global.debug,
        quiet: global.quiet || setup.quiet,
        verbose: global.verbose,
        progress: !setup.no_progress,
        asks,
    }
}

fn report_early_end(global: &Global, about: &About, signal: Option<Exit>) -> Exit {
    let renderer = Rc::new(Renderer::new(style(global, &Setup::default(), false), about.progress));
    let (code, cause) = match signal {
        Some(_) => ("Interrupted", "The run was interrupted"),
        None => ("DeadlineExceeded", "The deadline passed"),
    };
    let message = format!("{cause} while the input was being read. Nothing was changed.");
    let problem = Problem::unconfirmed(code, message, "Check what feeds it, then run it again.");
    let state = RunState::new(about.name, about.progress, global.dry_run, renderer.clone());
    state.fail(problem.clone());
    let report = state.finish(&problem, signal);
    renderer.finish(&report);
    report.exit
}

async fn execute(
    global: &Global,
    mode: Mode,
    about: &About,
    command: Box<dyn Command>,
    setup: Setup,
    spent: Duration,
    mut signal: Signal,
) -> Result<Exit, String> {
    let asks = setup.asks && mode == Mode::Apply && !global.yes && setup.plan.is_none();
    let keyboard = asks.then(|| Keyboard::find(setup.stdin_is_input)).transpose()?;
    let limits = Limits {
        timeout: global.timeout.or(about.default_timeout),
        spent,
        without_reply: global.timeout.is_none().then_some(WITHOUT_REPLY),
        without_progress: setup.stall_timeout,
    };
    let clock = WallClock::starting_at(Timestamp::now());
    let mut options = global.session(setup.implied_region.clone());
    (options.ask_code, options.fallback_region) =
        (mfa_prompt::find(setup.stdin_is_input), setup.fallback_region.clone());
    let session = tokio::select! {
        exit = &mut signal => return Ok(report_early_end(global, about, Some(exit))),
        session = Box::pin(Session::open(options, clock.clone())) => session?,
    };
    let renderer = Rc::new(Renderer::new(style(global, &setup, asks), about.progress));
    let state = RunState::new(about.name, about.progress, mode == Mode::DryRun, renderer.clone());
    let approver = match (setup.plan, keyboard) {
        (Some(plan), _) => Approver::SavedPlan(Rc::new(plan)),
        (None, Some(keyboard)) => Approver::Operator(Box::new(Prompt { keyboard, renderer: renderer.clone() })),
        (None, None) => Approver::CommandLine,
    };
    let (jitter_seed, expect_account) = (fastrand::u64(..), global.expect_account.clone());
    let settings = Settings { mode, limits, grace: global.grace, clock, jitter_seed, approver, expect_account };
    let run = Run::new(settings, state.clone(), &session.region);
    let work = async {
        let outcome = command.run(&run, &session).await;
        renderer.last_progress(&state);
        outcome
    };
    let outcome = tokio::select! {
        outcome = run.supervise(Box::pin(work), signal) => outcome,
        never = renderer.animate(&state) => match never {},
    };
    let report = outcome.inspect_err(|_| renderer.pause(true))?;
    let written = renderer.finish(&report);
    Ok(if written { report.exit } else { report.exit.max(Exit::Failed) })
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

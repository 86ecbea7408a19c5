//! Sets up one run and sees it through.

use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use clap::ArgMatches;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::args::{Global, Job, typed};
use super::hints;
use super::prompt::{Keyboard, Prompt};
use super::report_file::ReportFile;
use super::signals::Received;
use super::task::{self, Setup, Task};
use super::{debug_log, mfa_prompt, signals};
use crate::aws::Session;
use crate::commands::{About, still_billing};
use crate::engine::{Approver, Limits, Mode, Run, Settings, WallClock};
use crate::model::{Code, Exit, Problem, Report, RunState};
use crate::render::{Renderer, Style, complain};

/// For reading and hashing files. More would only cost memory.
const BLOCKING_THREADS: usize = 8;
const WITHOUT_REPLY: Duration = Duration::from_secs(120);
/// How long a pipe given to `--report` may lack a reader once the run has ended.
const WITHOUT_READER: Duration = Duration::from_secs(3);

/// What is known of a run before its input is read.
struct Invocation {
    global: Arc<Global>,
    about: &'static About,
    typed_name: &'static str,
    mode: Mode,
    report_file: Option<ReportFile>,
    matches: Arc<ArgMatches>,
}

/// The error is a usage message.
pub fn run(global: Arc<Global>, job: Job, matches: Arc<ArgMatches>) -> Result<Exit, String> {
    let mode = global.mode()?;
    let report_file =
        global.report.as_deref().map(|path| ReportFile::check(path, &typed::all(&matches))).transpose()?;
    if global.debug {
        debug_log::start();
    }
    let invocation = Invocation {
        global: global.clone(),
        about: task::about(&job),
        typed_name: task::typed_name(&job),
        mode,
        report_file,
        matches: matches.clone(),
    };
    on_runtime(task::cleans_up(&job), async move |signals| {
        let began = Instant::now();
        let timeout = global.timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(Duration::MAX);
        // A pipe or a large tree can take any time to read, and an end meanwhile must still get its report.
        let reading = tokio::task::spawn_blocking(move || task::read(&global, job, &matches));
        let task = tokio::select! {
            biased;
            exit = signals.first() => return Ok(invocation.report_early_end(Some(exit))),
            read = reading => read.map_err(|error| format!("the input could not be read: {error}"))??,
            () = sleep(timeout) => return Ok(invocation.report_early_end(None)),
        };
        invocation.execute(task, began.elapsed(), &signals).await
    })
}

impl Invocation {
    fn renderer(&self, setup: &Setup, asks: bool) -> Rc<Renderer> {
        let global = &self.global;
        let style = Style {
            format: (!setup.fills_stdout).then_some(global.output),
            typed_name: self.typed_name,
            color: global.color(),
            shares_stderr: setup.shares_stderr || global.debug,
            quiet: global.quiet || setup.quiet,
            verbose: global.verbose,
            progress: !setup.no_progress,
            asks,
        };
        Rc::new(Renderer::new(style, self.about.progress))
    }

    /// The file comes first, since a reader of stdout may keep the run waiting. A pipe with no reader comes last.
    fn deliver(&self, renderer: &Renderer, report: &Report) -> Exit {
        let save = |patience: Duration| self.report_file.as_ref().and_then(|file| file.write(report, patience).err());
        let mut unsaved = save(Duration::ZERO);
        let is_printed = renderer.finish(report);
        if unsaved.as_ref().is_some_and(|error| error.kind() == ErrorKind::NotConnected) {
            unsaved = save(WITHOUT_READER);
        }
        unsaved
            .iter()
            .for_each(|error| complain(&format!("--report could not be written: {error}"), self.global.color()));
        if is_printed && unsaved.is_none() { report.exit } else { report.exit.max(Exit::Failed) }
    }

    fn report_early_end(&self, signal: Option<Exit>) -> Exit {
        let renderer = self.renderer(&Setup::default(), false);
        let (code, cause) = match signal {
            Some(_) => (Code::Interrupted, "The run was interrupted"),
            None => (Code::DeadlineExceeded, "The deadline passed"),
        };
        let message = format!("{cause} while the input was being read. Nothing was changed.");
        let problem = Problem::unconfirmed(code, message, "Check what feeds it, then run it again.");
        let state = RunState::new(self.about.name, self.about.progress, self.global.dry_run, renderer.clone());
        state.fail(problem.clone());
        self.deliver(&renderer, &state.finish(&problem, signal))
    }

    async fn execute(&self, task: Task, spent: Duration, signals: &Received) -> Result<Exit, String> {
        let Task { setup, command } = task;
        let Self { global, about, .. } = self;
        let asks = setup.asks && self.mode == Mode::Apply && !global.yes && setup.plan.is_none();
        let keyboard = asks.then(|| Keyboard::find(setup.stdin_is_input)).transpose()?;
        let limits = Limits {
            timeout: global.timeout.or(about.default_timeout),
            spent,
            without_reply: global.timeout.is_none().then_some(WITHOUT_REPLY),
            without_progress: setup.stall_timeout,
        };
        let clock = WallClock::starting_at(Timestamp::now());
        let mut options = global.session(setup.implied_region.clone());
        options.ask_code = mfa_prompt::find(setup.stdin_is_input);
        options.fallback_region = setup.fallback_region.clone();
        let session = tokio::select! {
            exit = signals.first() => return Ok(self.report_early_end(Some(exit))),
            session = Box::pin(Session::open(options, clock.clone())) => session?,
        };
        let renderer = self.renderer(&setup, asks);
        let state = RunState::new(about.name, about.progress, global.dry_run, renderer.clone());
        let approver = match (setup.plan, keyboard) {
            (Some(plan), _) => Approver::SavedPlan(Rc::new(plan)),
            (None, Some(keyboard)) => Approver::Operator(Box::new(Prompt { keyboard, renderer: renderer.clone() })),
            (None, None) => Approver::CommandLine,
        };
        let settings = Settings {
            mode: self.mode,
            limits,
            grace: global.grace,
            clock,
            jitter_seed: fastrand::u64(..),
            approver,
            expect_account: global.expect_account.clone(),
        };
        let run = Run::new(settings, state.clone(), &session.region);
        let work = async {
            let outcome = command.run(&run, &session).await;
            renderer.last_progress(&state);
            outcome
        };
        let interrupt = async {
            run.interrupt(signals.first().await);
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            never = interrupt => never,
            outcome = run.supervise(Box::pin(work), signals.last()) => outcome,
            never = renderer.animate(&state) => match never {},
        };
        let mut report = outcome.inspect_err(|_| renderer.pause(true))?;
        still_billing::add_to(&mut report);
        hints::complete(&mut report, &self.matches, &session.region);
        Ok(self.deliver(&renderer, &report))
    }
}

fn on_runtime(cleans_up: bool, work: impl AsyncFnOnce(Arc<Received>) -> Result<Exit, String>) -> Result<Exit, String> {
    let started = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()
        .and_then(|runtime| {
            let signal = runtime.block_on(async { signals::listen(cleans_up) })?;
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

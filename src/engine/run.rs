//! One run of one command: its mode, its deadline and its state.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, timeout};

use super::deadline::Deadline;
use super::rate_limiter::RateLimiter;
use super::{Approver, CallError, Lag, Limits, Permit, Stop, WallClock};
use crate::model::{Changed, Code, Exit, Kind, Problem, Report, RunState, Target};

/// How long a command has to tidy up once the run is over.
const WIND_DOWN: Duration = Duration::from_millis(1300);
const INTERRUPTED: &str = "The run was interrupted.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Apply,
    DryRun,
    WaitOnly,
}

pub struct Settings {
    pub mode: Mode,
    pub limits: Limits,
    pub grace: Duration,
    pub clock: WallClock,
    pub jitter_seed: u64,
    pub approver: Approver,
    pub expect_account: Option<String>,
}

/// A handle on the run, for the calls to one region.
#[derive(Clone)]
pub struct Run {
    shared: Rc<Shared>,
    pub region: Rc<str>,
    /// When a call through this handle or a clone of it last succeeded.
    pub(super) answered: Rc<Cell<Instant>>,
    pub(super) deadline: Rc<Deadline>,
}

/// A region, unless the service is global; the service; and the call, or nothing for all of the service's.
pub(super) type LimiterKey = (Option<Rc<str>>, &'static str, Option<&'static str>);

/// What all regions share.
pub struct Shared {
    pub mode: Mode,
    pub grace: Duration,
    pub clock: WallClock,
    pub state: Rc<RunState>,
    pub expect_account: Option<String>,
    pub(super) approver: Approver,
    /// A signal that ends only the current phase.
    interruption: SetOnce<Exit>,
    pub(super) limiters: RefCell<BTreeMap<LimiterKey, Rc<RateLimiter>>>,
    pub(super) jitter: RefCell<fastrand::Rng>,
    /// The latest call that came to nothing, unless a call of that API has been answered since.
    pub(super) trouble: RefCell<Option<Box<CallError>>>,
    began: Instant,
    cut_short: Cell<bool>,
}

impl std::ops::Deref for Run {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Run {
    /// With no grace, and nobody to ask or to tell.
    #[cfg(test)]
    pub fn for_test(mode: Mode, limits: Limits, region: &str) -> Self {
        let clock = WallClock::starting_at(jiff::Timestamp::UNIX_EPOCH);
        let approver = Approver::CommandLine;
        let settings =
            Settings { mode, limits, grace: Duration::ZERO, clock, jitter_seed: 0, approver, expect_account: None };
        Self::new(settings, RunState::silent(mode == Mode::DryRun), region)
    }

    pub fn new(settings: Settings, state: Rc<RunState>, region: &str) -> Self {
        let shared = Shared {
            mode: settings.mode,
            grace: settings.grace,
            clock: settings.clock,
            state,
            expect_account: settings.expect_account,
            approver: settings.approver,
            interruption: SetOnce::new(),
            limiters: RefCell::default(),
            jitter: RefCell::new(fastrand::Rng::with_seed(settings.jitter_seed)),
            trouble: RefCell::default(),
            began: Instant::now(),
            cut_short: Cell::default(),
        };
        Self {
            deadline: Rc::new(Deadline::new(settings.limits)),
            shared: Rc::new(shared),
            region: region.into(),
            answered: Rc::new(Cell::new(Instant::now())),
        }
    }

    /// A handle for the calls to another region, which has rate limits of its own.
    pub fn in_region(&self, region: &str) -> Self {
        Self { region: region.into(), answered: Rc::new(Cell::new(Instant::now())), ..self.clone() }
    }

    /// A handle for brief reads after the deadline or a signal. `supervise` still ends the run a moment later.
    pub fn winding_down(&self) -> Self {
        Self { deadline: Rc::new(Deadline::new(Limits::default())), ..self.clone() }
    }

    /// Runs one part of a command that must clean up after it. The part ends at an interruption and, if it `is_timed`,
    /// at a deadline of its own. The run then has its whole time again.
    pub async fn phase<T>(&self, is_timed: bool, work: impl AsyncFnOnce(&Run) -> Result<T, Stop>) -> Result<T, Stop> {
        let limits =
            if is_timed { Limits { spent: Duration::ZERO, ..self.deadline.limits() } } else { Limits::default() };
        let phase = Self { deadline: Rc::new(Deadline::new(limits)), ..self.clone() };
        let _paused = self.deadline.while_asking();
        let cut_off = async {
            tokio::select! {
                biased;
                _ = self.interruption.wait() => phase.deadline.end(INTERRUPTED.into()),
                () = self.deadline.passed() => phase.deadline.end(INTERRUPTED.into()),
                () = phase.deadline.watch(|| self.state.settled.get()) => {}
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            never = cut_off => never,
            outcome = work(&phase) => outcome,
        };
        self.deadline.restart();
        if phase.deadline.has_replied() {
            self.deadline.note_reply();
        }
        match outcome {
            Err(Stop::Deadline) => Err(phase.why_cut_short(self.interrupted().is_some()).into()),
            outcome => outcome,
        }
    }

    /// Ends the current phase and any later one, but not the run. It decides the exit code all the same.
    pub fn interrupt(&self, exit: Exit) {
        let _ = self.interruption.set(exit);
    }

    pub fn interrupted(&self) -> Option<Exit> {
        self.interruption.get().copied()
    }

    /// For how long no call to this region has succeeded.
    pub fn unanswered_for(&self) -> Duration {
        self.answered.get().elapsed()
    }

    /// Once a region has been given up on, its failing calls explain nothing else.
    pub fn forget_trouble(&self) {
        self.trouble.take();
    }

    /// When the run began, by AWS's clock.
    pub fn started(&self) -> Timestamp {
        self.clock.now().saturating_sub(self.began.elapsed()).unwrap_or(Timestamp::MIN)
    }

    /// Adds a target in this region.
    pub fn add_target(&self, kind: Kind, id: &str, action: &'static str) -> Target {
        self.state.add(kind, id, &self.region, action)
    }

    /// Runs a command until it ends, the deadline passes or `signal` comes, and reports what is known by then.
    /// The error is a usage message.
    pub async fn supervise(
        &self,
        command: impl Future<Output = Result<(), Stop>>,
        signal: impl Future<Output = Exit>,
    ) -> Result<Report, String> {
        let mut signalled = None;
        let cut_off = async {
            tokio::select! {
                biased;
                exit = signal => {
                    signalled = Some(exit);
                    self.deadline.end(INTERRUPTED.into());
                }
                () = self.deadline.watch(|| self.state.settled.get() + self.state.transfer.activity()) => {}
            }
            sleep(WIND_DOWN).await;
        };
        let outcome = tokio::select! {
            biased;
            () = cut_off => Err(Stop::Deadline),
            outcome = command => outcome,
        };
        if let Some(exit) = self.interrupted() {
            signalled = Some(exit);
            self.deadline.end(INTERRUPTED.into());
        }
        let cut_short = self.why_cut_short(signalled.is_some());
        match outcome {
            Ok(()) if !self.cut_short.get() => {}
            Err(Stop::Usage(message)) => return Err(message),
            Ok(()) | Err(Stop::Deadline) => self.state.fail(cut_short.clone()),
            Err(stop) => self.state.fail(stop.problem()),
        }
        self.state.started.set(Timestamp::from_second(self.started().as_second()).unwrap_or_default());
        Ok(self.state.finish(&cut_short, signalled))
    }

    fn why_cut_short(&self, signalled: bool) -> Problem {
        let mut message = self.deadline.take_cause();
        message.extend(self.state.known_at_deadline.take().map(|known| format!(" {known}")));
        let trouble = self.trouble.take();
        if let Some((api, error)) = trouble.as_ref().and_then(|error| Some((error.api?, error))) {
            message += &format!(" The last {} call failed: {error}.", api.name);
        }
        let hint = match self.state.rerun.take() {
            _ if self.mode == Mode::WaitOnly => "Wait longer with --timeout, or drop --wait-only to do the job.".into(),
            Some(command) => format!("Rerunning is safe. To finish the job: {command}"),
            None => "Run the same command again to finish the job; that is safe.".into(),
        };
        let problem =
            Problem::unconfirmed(if signalled { Code::Interrupted } else { Code::DeadlineExceeded }, message, hint);
        Problem { origin: Box::new(trouble.map(|error| error.origin()).unwrap_or_default()), ..problem }
    }

    /// Whether there will be only one look, which must then cover everything.
    pub fn looks_once(&self) -> bool {
        self.mode == Mode::DryRun || self.deadline.is_single_pass()
    }

    /// `span`, or less if the run has to decide sooner.
    pub fn affordable(&self, span: Duration) -> Duration {
        if self.looks_once() { Duration::ZERO } else { span.min(self.deadline.timeout().map_or(span, |all| all / 2)) }
    }

    /// For how long a stale read may show what has only just gone, as far as the run can wait for that.
    pub fn stale_read_lag(&self) -> Duration {
        self.affordable(Lag::StaleRead.under(self.grace))
    }

    /// Runs `work` unless the deadline comes first.
    pub async fn within_deadline<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            () = self.deadline.passed() => Err(Stop::Deadline),
            done = work => Ok(done),
        }
    }

    pub async fn pause(&self, duration: Duration) -> Result<(), Stop> {
        if self.deadline.is_single_pass() {
            return Err(Stop::Deadline);
        }
        self.within_deadline(sleep(duration)).await
    }

    /// Waits for a producer or for a file to be read, which is no stall however long it takes.
    pub async fn await_input<T>(&self, input: impl Future<Output = T>) -> Result<T, Stop> {
        let _awaiting = self.deadline.while_awaiting_input();
        self.within_deadline(input).await
    }

    pub fn is_over(&self) -> bool {
        self.deadline.has_passed()
    }

    /// Makes one brief attempt at a clean-up call, also after the deadline. Returns whether it worked.
    pub async fn last_attempt<T, E>(&self, _: &Permit, call: impl Future<Output = Result<T, E>>) -> bool {
        self.state.requests.set(self.state.requests.get() + 1);
        matches!(timeout(WIND_DOWN.mul_f64(0.8), call).await, Ok(Ok(_)))
    }

    /// Ends one target for the reason that stopped its work. After the deadline it stays open.
    pub fn give_up(&self, target: &Target, stop: &Stop) {
        if !matches!(stop, Stop::Deadline) {
            target.fail(stop.problem_after(target.changed()));
        }
    }

    /// Records that work stopped which no one target stands for, so that the run cannot end in success.
    pub fn give_up_unnamed(&self, stop: &Stop, changed: Changed) {
        match stop {
            Stop::Deadline => self.cut_short.set(true),
            _ => self.state.fail(stop.problem_after(changed)),
        }
    }
}

//! One run of one command: its mode, its deadline and its state.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep, timeout};

use super::deadline::Deadline;
use super::rate_limiter::RateLimiter;
use super::{Limits, Stop, WallClock};
use crate::model::{Exit, Problem, Report, RunState, Target};

/// How long a command has to tidy up once the run is over.
const WIND_DOWN: Duration = Duration::from_millis(1300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Apply,
    DryRun,
    WaitOnly,
}

/// A question that must be answered before anything is changed.
pub enum Ask<'a> {
    YesOrNo(&'a str),
    TypeName(&'a str),
}

#[async_trait(?Send)]
pub trait Operator {
    /// Whether the operator agrees. `place` names the account and the region.
    async fn agrees(&self, ask: Ask<'_>, place: &str) -> bool;
}

pub struct Settings {
    pub mode: Mode,
    pub limits: Limits,
    pub grace: Duration,
    pub clock: WallClock,
    pub jitter_seed: u64,
    /// Who to ask before a deletion; nobody under `--yes`.
    pub operator: Option<Box<dyn Operator>>,
}

pub struct Run {
    pub mode: Mode,
    pub grace: Duration,
    pub clock: WallClock,
    pub state: Rc<RunState>,
    pub(super) deadline: Deadline,
    pub(super) limiters: RefCell<BTreeMap<(&'static str, &'static str), Rc<RateLimiter>>>,
    pub(super) jitter: RefCell<fastrand::Rng>,
    /// The latest call that came to nothing, unless a call of that API has been answered since.
    pub(super) trouble: RefCell<Option<(&'static str, String)>>,
    operator: Option<Box<dyn Operator>>,
    cut_short: Cell<bool>,
}

impl Run {
    pub fn new(settings: Settings, state: Rc<RunState>) -> Self {
        Self {
            mode: settings.mode,
            grace: settings.grace,
            clock: settings.clock,
            state,
            deadline: Deadline::new(settings.limits),
            limiters: RefCell::default(),
            jitter: RefCell::new(fastrand::Rng::with_seed(settings.jitter_seed)),
            trouble: RefCell::default(),
            operator: settings.operator,
            cut_short: Cell::default(),
        }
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
                    self.deadline.end("The run was interrupted.".into());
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
        let cut_short = self.why_cut_short(signalled.is_some());
        match outcome {
            Ok(()) if !self.cut_short.get() => {}
            Err(Stop::Usage(message)) => return Err(message),
            Ok(()) | Err(Stop::Deadline) => self.state.fail(cut_short.clone()),
            Err(stop) => self.state.fail(stop.problem()),
        }
        Ok(self.state.finish(&cut_short, signalled))
    }

    fn why_cut_short(&self, signalled: bool) -> Problem {
        let mut message = self.deadline.take_cause();
        message.extend(self.state.known_at_deadline.take().map(|known| format!(" {known}")));
        if let Some((action, reason)) = self.trouble.take() {
            message += &format!(" The last {action} call failed: {reason}.");
        }
        let hint = match self.state.rerun.take() {
            _ if self.mode == Mode::WaitOnly => "Wait longer with --timeout, or drop --wait-only to do the job.".into(),
            Some(command) => format!("Rerunning is safe. To finish the job: {command}"),
            None => "Run the same command again to finish the job; that is safe.".into(),
        };
        Problem::unconfirmed(if signalled { "Interrupted" } else { "DeadlineExceeded" }, message, hint)
    }

    /// Whether there will be only one look, which must then cover everything.
    pub fn looks_once(&self) -> bool {
        self.mode == Mode::DryRun || self.deadline.is_single_pass()
    }

    /// `span`, or less if the run has to decide sooner.
    pub fn affordable(&self, span: Duration) -> Duration {
        if self.looks_once() { Duration::ZERO } else { span.min(self.deadline.timeout().map_or(span, |all| all / 2)) }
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
    pub async fn last_attempt<T, E>(&self, call: impl Future<Output = Result<T, E>>) -> bool {
        self.state.requests.set(self.state.requests.get() + 1);
        matches!(timeout(WIND_DOWN.mul_f64(0.8), call).await, Ok(Ok(_)))
    }

    pub fn asks(&self) -> bool {
        self.operator.is_some()
    }

    /// Shows the plan and gets the operator's consent, where that is needed.
    pub async fn agree_on_plan(&self, asks: Vec<Ask<'_>>) -> Result<(), Stop> {
        if self.mode != Mode::Apply {
            return Ok(());
        }
        self.state.show_plan();
        let Some(operator) = &self.operator else { return Ok(()) };
        let (_asking, asked) = (self.deadline.while_asking(), Instant::now());
        for ask in asks {
            if !self.within_deadline(operator.agrees(ask, &self.state.place())).await? {
                return Err(Stop::Usage("not confirmed, so nothing was changed".into()));
            }
        }
        self.state.discount(asked.elapsed());
        self.deadline.restart();
        Ok(())
    }

    /// Ends one target for the reason that stopped its work. After the deadline it stays open.
    pub fn give_up(&self, target: &Target, stop: &Stop) {
        if !matches!(stop, Stop::Deadline) {
            target.fail(stop.problem_after(target.changed()));
        }
    }

    /// Records that work stopped which no one target stands for, so that the run cannot end in success.
    pub fn give_up_unnamed(&self, stop: &Stop, changed: Option<bool>) {
        match stop {
            Stop::Deadline => self.cut_short.set(true),
            _ => self.state.fail(stop.problem_after(changed)),
        }
    }
}

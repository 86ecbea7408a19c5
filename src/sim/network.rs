//! What lies between settle and the services: delays, faults and crashes.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::future::pending;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::aws::class_of;
use crate::aws::identity::{self, Caller};
use crate::engine::{Approver, CallError, CallResult, Class, Limits, Mode, Run, Settings, Stop, WallClock};
use crate::model::{Changed, Event, Exit, Progress, Report, RunState, Sink, Status, TargetReport};

pub const ACCOUNT: &str = "123456789012";
pub const REGION: &str = "us-east-1";
pub const SECOND_REGION: &str = "eu-west-1";
pub const GRACE: Duration = Duration::from_secs(30);
/// How stale a read can be.
pub const LAG: Duration = Duration::from_secs(8);

thread_local! {
    pub static TRACE: Cell<bool> = const { Cell::new(false) };
}

pub fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn refusal<T>(status: u16, code: &str, message: &str) -> CallResult<T> {
    Err(CallError::relayed(class_of(code, message, status), code, message).with_status(status))
}

/// Picks the mishap of a call from its description.
type Script = Box<dyn FnMut(&str) -> Option<Mishap>>;

/// What a planned crash counts. Only a write changes a service, but a download also has its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Call,
    Write,
}

pub struct Network {
    rng: RefCell<Rng>,
    pub clock: WallClock,
    began: Instant,
    /// The share of calls that meet a fault.
    pub roughness: Cell<f64>,
    outage_until: Cell<Instant>,
    processes: Cell<u32>,
    script: RefCell<Option<Script>>,
    /// A planned crash, with the number of steps that still come before it.
    crash: Cell<Option<(Step, u32)>>,
    /// Who agrees to the next process's plan, if not its command line.
    pub approver: RefCell<Option<Approver>>,
    /// The latest plan that a process has shown.
    pub shown: RefCell<Vec<TargetReport>>,
    /// When the operator answers, and the deadline starts anew.
    pub answered: Cell<Option<Instant>>,
    /// Whether the next process must end as wrong usage, which leaves no report. No other process may end so.
    pub expects_usage_error: Cell<bool>,
}

impl Network {
    pub async fn new(mut rng: Rng) -> Rc<Self> {
        // Time for a stale read to reach back into.
        sleep(LAG).await;
        let roughness = rng.choice([0.0, 0.05, 0.15, 0.4]).unwrap();
        Rc::new(Self {
            rng: RefCell::new(rng),
            clock: WallClock::starting_at(Timestamp::from_second(1_900_000_000).unwrap()),
            began: Instant::now(),
            roughness: Cell::new(roughness),
            outage_until: Cell::new(Instant::now()),
            processes: Cell::default(),
            script: RefCell::default(),
            crash: Cell::default(),
            approver: RefCell::default(),
            shown: RefCell::default(),
            answered: Cell::default(),
            expects_usage_error: Cell::default(),
        })
    }

    pub fn chance(&self, probability: f64) -> bool {
        self.rng.borrow_mut().f64() < probability
    }

    pub fn up_to(&self, most: u64) -> u64 {
        self.rng.borrow_mut().u64(..=most)
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        *self.rng.borrow_mut().choice(choices).unwrap()
    }

    /// A moment from `least` to `most` seconds ahead.
    pub fn later(&self, least: u64, most: u64) -> Instant {
        Instant::now() + seconds(least) + Duration::from_millis(self.up_to((most - least) * 1000))
    }

    /// The time of day in whole seconds, as services report it.
    pub fn stamp(&self, seconds_ago: i64) -> Timestamp {
        Timestamp::from_second(self.clock.now().as_second() - seconds_ago).unwrap()
    }

    /// Ends the faults, and waits until no read can be stale.
    pub async fn calm(&self) {
        self.roughness.set(0.0);
        self.outage_until.set(Instant::now());
        sleep(LAG).await;
    }

    /// A network with no fault but those of a script.
    pub async fn calm_one() -> Rc<Self> {
        let network = Self::new(Rng::with_seed(0)).await;
        network.calm().await;
        network
    }

    /// From now on, calls meet the mishaps that `script` picks, and a stale read is as stale as one can be.
    pub fn script(&self, script: impl FnMut(&str) -> Option<Mishap> + 'static) {
        self.script.replace(Some(Box::new(script)));
    }

    /// After `skip` steps, the next one is served and its process dies before the reply.
    pub fn crash_after(&self, step: Step, skip: u32) {
        self.crash.set(Some((step, skip)));
    }

    fn planned_crash(&self, writes: bool) -> Option<Mishap> {
        let (step, skip) = self.crash.get().filter(|(step, _)| writes || *step == Step::Call)?;
        self.crash.set(skip.checked_sub(1).map(|skip| (step, skip)));
        (skip == 0).then_some(Mishap::CrashAfter)
    }

    /// Makes `count` of the reads that mention `what` stale, after the first `skip`.
    pub fn make_stale(&self, what: &'static str, skip: usize, count: usize) {
        let mut seen = 0..;
        self.script(move |call| {
            let is_named = call.starts_with("(\"list") && call.contains(what);
            (is_named && (skip..skip + count).contains(&seen.next()?)).then_some(Mishap::Stale)
        });
    }

    /// How a call fails that fails every time.
    pub fn breakdown(&self) -> Box<CallError> {
        let reset = || Err(CallError::relayed(Class::OutcomeUnknown, "ConnectionFailed", "connection reset"));
        if self.chance(0.5) { reset() } else { refusal::<()>(500, "InternalError", "") }.unwrap_err()
    }

    /// Every read of the next `span` shows the account as it was `LAG` ago, in whichever process.
    pub fn lag_behind(&self, span: Duration) {
        let until = Instant::now() + span;
        self.script(move |call| (call.starts_with("(\"list") && Instant::now() < until).then_some(Mishap::Stale));
    }

    pub fn begin_outage(&self, lasts: Duration) {
        self.outage_until.set(Instant::now() + lasts);
    }

    /// Mostly a real run, sometimes one that only reads.
    pub fn mode(&self) -> Mode {
        if self.chance(0.85) { Mode::Apply } else { self.pick(&[Mode::DryRun, Mode::WaitOnly]) }
    }

    pub fn trace(&self, line: impl FnOnce() -> String) {
        if TRACE.get() {
            println!("{:8.2} {}", self.began.elapsed().as_secs_f64(), line());
        }
    }

    /// Runs one process, which knows nothing of earlier ones. There is no report if it crashes.
    pub async fn process(
        self: &Rc<Self>,
        mode: Mode,
        command: impl AsyncFnOnce(&Run, &Wire) -> Result<(), Stop>,
    ) -> Ending {
        let is_rough = self.roughness.get() > 0.0;
        let is_short = mode == Mode::WaitOnly || (is_rough && self.chance(0.15));
        let timeout = seconds(if is_short { self.up_to(60) } else { 7200 });
        let interrupt = (is_rough && self.chance(0.1)).then(|| self.later(0, 60));
        let wire = Wire(Rc::new(Process {
            number: self.processes.replace(self.processes.get() + 1),
            network: self.clone(),
            mode,
            crashed: Notify::new(),
            may_crash: self.chance(0.5),
            expiries: Cell::default(),
            met_stale_read: Cell::default(),
        }));
        self.trace(|| format!("p{} starts: {mode:?}, timeout {timeout:?}", wire.0.number));
        let limits = Limits { timeout: Some(timeout), ..Limits::default() };
        let settings = Settings {
            mode,
            limits,
            grace: GRACE,
            clock: self.clock.clone(),
            jitter_seed: self.up_to(1 << 32),
            approver: self.approver.take().unwrap_or(Approver::CommandLine),
            expect_account: None,
        };
        let watcher = Rc::new(Watcher { network: self.clone(), saw_silence: Cell::default() });
        let (run, began) = (
            Run::new(settings, RunState::new("test", Progress::Targets, mode == Mode::DryRun, watcher.clone()), REGION),
            Instant::now(),
        );
        let signal = async {
            match interrupt {
                Some(at) => tokio::time::sleep_until(at).await,
                None => pending().await,
            }
            Exit::Interrupted
        };
        let report = tokio::select! {
            biased;
            () = wire.0.crashed.notified() => None,
            outcome = run.supervise(command(&run, &wire), signal) => {
                let error = outcome.as_ref().err();
                assert_eq!(error.is_some(), self.expects_usage_error.take(), "the usage error is {error:?}");
                outcome.ok()
            }
        };
        self.trace(|| format!("p{} ends: {}", wire.0.number, serde_json::to_string_pretty(&report).unwrap()));
        let ending = Ending {
            report,
            mode,
            process: wire.0.number,
            began,
            had_time: !is_short && interrupt.is_none(),
            was_signalled: interrupt.is_some_and(|at| at <= Instant::now()),
            has_interrupted_plan: false,
            gave_up_on_silence: watcher.saw_silence.get(),
            met_stale_read: wire.0.met_stale_read.get(),
        };
        ending.check_form();
        assert!(
            self.answered.take().unwrap_or(began).elapsed() <= timeout + seconds(2) || timeout.is_zero(),
            "the run outlasted its deadline"
        );
        ending
    }
}

struct Watcher {
    network: Rc<Network>,
    saw_silence: Cell<bool>,
}

impl Sink for Watcher {
    fn event(&self, event: &Event, _: Duration) {
        if let Event::Plan { targets, .. } = event {
            self.network.shown.replace(targets.to_vec());
        }
    }

    fn call(&self, _: &str, outcome: &str, _: Duration) {
        self.saw_silence.update(|saw| saw || outcome == "Timeout");
    }
}

pub struct Ending {
    pub report: Option<Report>,
    pub mode: Mode,
    pub process: u32,
    pub began: Instant,
    /// Whether it had all the time that it could need.
    pub had_time: bool,
    pub was_signalled: bool,
    /// Whether the dry run that made its plan got a signal, and so ended with an error.
    pub has_interrupted_plan: bool,
    pub gave_up_on_silence: bool,
    pub met_stale_read: bool,
}

impl Ending {
    pub fn targets(&self) -> &[TargetReport] {
        self.report.as_ref().map_or(&[], |report| &report.targets)
    }

    pub fn exit(&self) -> Option<u8> {
        self.report.as_ref().map(|report| report.exit_code)
    }

    /// Whether it claims that the whole goal holds.
    pub fn succeeded(&self) -> bool {
        self.exit() == Some(0) && self.mode != Mode::DryRun
    }

    /// Whether it was a real run that had all the time it could need, and did not crash.
    pub fn ran_to_its_end(&self) -> bool {
        self.mode == Mode::Apply && self.had_time && self.report.is_some()
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.exit(), Some(1 | 4))
    }

    fn check_form(&self) {
        let settled = |target: &TargetReport| matches!(target.status, Status::Confirmed | Status::Kept);
        assert!(!self.succeeded() || self.targets().iter().all(settled), "exit 0 with a target that is not settled");
        assert!(
            self.mode == Mode::Apply || self.targets().iter().all(|target| target.changed == Changed::No),
            "a read-only run claims a change"
        );
    }
}

pub struct Process {
    pub number: u32,
    pub network: Rc<Network>,
    mode: Mode,
    crashed: Notify,
    may_crash: bool,
    expiries: Cell<u32>,
    met_stale_read: Cell<bool>,
}

/// One process's connection.
#[derive(Clone)]
pub struct Wire(pub Rc<Process>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    Dropped,
    ReplyLost,
    ReplyCut,
    ServerError,
    Silent,
    Throttled,
    Outage,
    Expired,
    Stale,
    Overtaken,
    CrashBefore,
    CrashAfter,
}

impl Wire {
    fn mishap(&self, writes: bool) -> Option<Mishap> {
        use Mishap::*;
        let network = &self.0.network;
        if Instant::now() < network.outage_until.get() {
            return Some(Dropped);
        }
        if !network.chance(network.roughness.get() * if writes { 1.5 } else { 1.0 }) {
            return None;
        }
        let mishap = match network.up_to(39) {
            0 if writes || network.chance(0.1) => network.pick(&[CrashBefore, CrashAfter]),
            1 | 2 if writes => CrashAfter,
            3 if network.chance(0.3) => Outage,
            4 => Silent,
            5 => Expired,
            _ if writes => network.pick(&[Dropped, ReplyLost, ReplyLost, ReplyCut, ServerError, Throttled]),
            _ => network.pick(&[Dropped, ReplyCut, ServerError, Throttled, Stale, Stale, Stale, Overtaken]),
        };
        // Credentials that stay expired are a failure, and a true one.
        let is_possible = match mishap {
            CrashBefore | CrashAfter => self.0.may_crash,
            Expired => self.0.expiries.replace(self.0.expiries.get() + 1) < 4,
            _ => true,
        };
        Some(mishap).filter(|_| is_possible)
    }

    /// `serve` is given the moment whose state it is to show.
    pub async fn read<T: Debug>(
        &self,
        what: impl Debug,
        serve: impl FnOnce(Instant) -> CallResult<T>,
    ) -> CallResult<T> {
        self.call(false, what, serve).await
    }

    pub async fn write<T: Debug>(&self, what: impl Debug, serve: impl FnOnce() -> CallResult<T>) -> CallResult<T> {
        assert_eq!(self.0.mode, Mode::Apply, "a read-only run sent {what:?}");
        self.call(true, what, |_| serve()).await
    }

    async fn call<T: Debug>(
        &self,
        writes: bool,
        what: impl Debug,
        serve: impl FnOnce(Instant) -> CallResult<T>,
    ) -> CallResult<T> {
        use Mishap::*;
        let network = &self.0.network;
        sleep(Duration::from_millis(10 + network.up_to(80))).await;
        let scripted = network.script.borrow_mut().as_mut().and_then(|script| script(&format!("{what:?}")));
        let mishap = network.planned_crash(writes).or(scripted).or_else(|| self.mishap(writes));
        let is_served = match mishap {
            Some(Dropped | Throttled | Outage | Expired | CrashBefore) => false,
            Some(ServerError | Silent) => network.chance(0.5),
            _ => true,
        };
        let lag = match mishap {
            Some(Stale) if scripted.is_some() => LAG,
            Some(Stale) => LAG.mul_f64(network.up_to(100) as f64 / 100.0),
            _ => Duration::ZERO,
        };
        self.0.met_stale_read.update(|met| met || matches!(mishap, Some(Stale | Overtaken)));
        let reply = is_served.then(|| serve(Instant::now() - lag));
        network.trace(|| {
            format!(
                "p{} {what:?} {mishap:?} -> {}",
                self.0.number,
                format!("{reply:?}").chars().take(700).collect::<String>()
            )
        });
        match mishap {
            Some(CrashBefore | CrashAfter) => self.0.crashed.notify_one(),
            Some(Outage) => network.outage_until.set(network.later(5, 200)),
            Some(Overtaken) => sleep(Duration::from_millis(network.up_to(3000))).await,
            _ => {}
        }
        match (mishap, reply) {
            (None | Some(Stale | Overtaken), Some(reply)) => reply,
            (Some(Silent | CrashBefore | CrashAfter), _) => pending().await,
            (Some(Throttled), _) => refusal(400, "Throttling", "Rate exceeded"),
            (Some(Expired), _) => refusal(400, "ExpiredToken", ""),
            (Some(ServerError), _) => refusal(500, "InternalError", ""),
            (Some(ReplyCut), _) => Err(CallError::incomplete("end")),
            _ => Err(CallError::relayed(Class::OutcomeUnknown, "ConnectionFailed", "connection reset")),
        }
    }
}

#[async_trait(?Send)]
impl identity::Account for Wire {
    async fn enabled_regions(&self) -> CallResult<Vec<String>> {
        self.read("regions", |_| Ok(vec![REGION.into(), SECOND_REGION.into()])).await
    }

    async fn caller(&self, _: Duration) -> CallResult<Caller> {
        self.read("caller", |_| Ok(Caller { account: ACCOUNT.into(), partition: "aws".into() })).await
    }
}

/// One page of `items`, which come in the order of their keys. The token is the last key, so pages stay whole.
pub fn page<T>(items: impl Iterator<Item = (String, T)>, token: Option<&str>, size: usize) -> crate::engine::Page<T> {
    let mut items: Vec<_> =
        items.filter(|(key, _)| token.is_none_or(|token| key.as_str() > token)).take(size + 1).collect();
    let next = (items.len() > size).then(|| items[size - 1].0.clone());
    items.truncate(size);
    crate::engine::Page { items: items.into_iter().map(|(_, item)| item).collect(), next }
}

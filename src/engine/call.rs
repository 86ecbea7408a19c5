//! Single calls: paced, bounded and counted. Reads are repeated here; a write is repeated only by a goal.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;
use tracing::{Instrument, Span};

use super::rate_limiter::RateLimiter;
use super::timing::retry_pause;
use super::{Api, CallError, CallResult, Class, Mode, Permit, Quota, Run, Stop, Traffic, Watchdog};
use crate::model::{Changed, Code, Event, Problem, Target};

/// How often expired credentials are reloaded for one call before they count as a failure.
const RELOADS: u32 = 5;
/// After this many attempts without a usable reply, a read that others need not wait for gives way.
pub const FAILURES_TO_SKIP: u32 = 4;

/// One page of a listing.
#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn new(items: impl IntoIterator<Item = T>, next: Option<&str>) -> Self {
        Self { items: items.into_iter().collect(), next: next.filter(|token| !token.is_empty()).map(Into::into) }
    }

    /// A page of items that each had to be read from the reply.
    pub fn of(items: impl IntoIterator<Item = CallResult<T>>, next: Option<&str>) -> CallResult<Self> {
        Ok(Self::new(items.into_iter().collect::<CallResult<Vec<_>>>()?, next))
    }
}

/// A call between its turn and its reply.
struct InFlight<'t> {
    api: &'static Api,
    limiter: Rc<RateLimiter>,
    targets: &'t [Target],
    changed_before: Vec<Changed>,
    span: Span,
    began: Instant,
}

fn silence() -> Box<CallError> {
    CallError::new(Class::OutcomeUnknown, Code::Timeout, "no reply for 30s")
}

/// For a read that the run can do without. It gives up after `patience`, however far off the deadline is.
pub async fn with_patience<T>(
    api: &Api,
    patience: Duration,
    read: impl Future<Output = Result<T, Stop>>,
) -> Result<T, Stop> {
    tokio::time::timeout(patience, read).await.unwrap_or_else(|_| {
        let message = format!("{} did not answer within {:.0}s", api.name, patience.as_secs_f64());
        Err(CallError::new(Class::NotApplied, Code::Timeout, message).into())
    })
}

impl Run {
    /// Repeats a call that is safe to repeat until it gets a definite answer.
    pub async fn retry<T>(&self, attempt: impl AsyncFnMut() -> Result<T, Stop>) -> Result<T, Stop> {
        self.retry_unless(|_| false, attempt).await
    }

    /// Reads as `read` does, but gives way with nothing if it keeps failing, so that it holds up no other target.
    pub async fn read_or_skip<T, F>(&self, api: &'static Api, call: impl Fn() -> F) -> Result<Option<T>, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        let gives_way = |failures| failures >= FAILURES_TO_SKIP && !self.looks_once();
        Stop::skipped(self.retry_unless(gives_way, async || self.attempt(api, &drop, None, &call).await).await)
    }

    /// For an answer that the run can do without: returns the latest fault after a few attempts, or with no time after one.
    pub async fn retry_briefly<T>(&self, mut attempt: impl AsyncFnMut() -> Result<T, Stop>) -> Result<T, Stop> {
        if self.deadline.is_single_pass() {
            return attempt().await;
        }
        self.retry_unless(|failures| failures >= FAILURES_TO_SKIP, attempt).await
    }

    /// As `retry`, but returns the latest fault once `gives_way` says so. That is told how many attempts have had no
    /// usable reply. Throttling does not count, and a silence counts as many, for the time that it has taken.
    pub async fn retry_unless<T>(
        &self,
        gives_way: impl Fn(u32) -> bool,
        mut attempt: impl AsyncFnMut() -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let mut attempts = 0;
        let mut failures = 0;
        loop {
            match attempt().await {
                Err(Stop::Call(error)) if error.should_retry() => {
                    attempts += 1;
                    self.back_off(&error, attempts).await?;
                    failures += if error.is_silence() { FAILURES_TO_SKIP } else { u32::from(error.may_have_applied()) };
                    if gives_way(failures) {
                        return Err(error.into());
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Reads until there is a definite answer.
    pub async fn read<T, F>(&self, api: &'static Api, call: impl Fn() -> F) -> Result<T, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        self.retry(async || self.attempt(api, &drop, None, &call).await).await
    }

    /// Reads every page of a listing.
    pub async fn read_all<T, F>(&self, api: &'static Api, page: impl Fn(Option<String>) -> F) -> Result<Vec<T>, Stop>
    where
        F: Future<Output = CallResult<Page<T>>>,
    {
        self.read_until(api, page, |_| false).await
    }

    /// Reads a listing up to the first page with an item that `is_enough`.
    pub async fn read_until<T, F>(
        &self,
        api: &'static Api,
        page: impl Fn(Option<String>) -> F,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, Stop>
    where
        F: Future<Output = CallResult<Page<T>>>,
    {
        let mut items = Vec::new();
        let mut token = None;
        let mut tokens = BTreeSet::new();
        loop {
            let page = self.read(api, || page(token.clone())).await?;
            let next = page.next.filter(|_| !page.items.iter().any(&is_enough));
            items.extend(page.items);
            let Some(next) = next else { return Ok(items) };
            if !tokens.insert(next.clone()) {
                let message = format!("{} returned the same page token twice.", api.name);
                return Err(Problem::failed(Code::EndlessListing, message, "Check the endpoint.").retryable().into());
            }
            token = Some(next);
        }
    }

    /// Sends a write once, and records on the permit's targets whether it took effect.
    pub async fn write<T, F>(&self, api: &'static Api, permit: &Permit, call: impl Fn() -> F) -> Result<T, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        self.attempt(api, &drop, Some(permit), call).await
    }

    /// Makes one attempt, which may take as long as its bytes keep moving. `moved` hears how far they have come.
    pub async fn attempt<T, F>(
        &self,
        api: &'static Api,
        moved: &dyn Fn(Traffic),
        permit: Option<&Permit>,
        call: impl Fn() -> F,
    ) -> Result<T, Stop>
    where
        F: Future<Output = CallResult<T>>,
    {
        // This is compiled once for each call, so all that need not be generic is left to the functions below.
        self.check_permit(api, permit)?;
        let targets = permit.map_or(&[][..], Permit::targets);
        let mut reloads = 0;
        loop {
            let send = async {
                let in_flight = self.begin_call(api, targets).await;
                let reply = Watchdog::watch(call(), moved).instrument(in_flight.span.clone()).await;
                let mut reply = reply.unwrap_or_else(|| Err(silence()));
                self.end_call(in_flight, reply.as_mut().err().map(|error| &mut **error));
                reply
            };
            match self.within_deadline(send).await? {
                Ok(reply) => return Ok(reply),
                Err(error) => self.reload_or_fail(error, &mut reloads).await?,
            }
        }
    }

    fn check_permit(&self, api: &Api, permit: Option<&Permit>) -> Result<(), Problem> {
        let holds_here = permit.filter(|permit| api.is_global() || permit.holds_in(&self.region));
        let is_permitted = |action| self.mode == Mode::Apply && holds_here.is_some_and(|permit| permit.covers(action));
        if api.does.is_none_or(is_permitted) {
            return Ok(());
        }
        let message = format!("{} was held back, because this run may not make that change.", api.name);
        Err(Problem::failed(Code::ReadOnlyRun, message, "This is a bug in settle; please report it."))
    }

    /// Returns if the call is to be made again with fresh credentials.
    async fn reload_or_fail(&self, error: Box<CallError>, reloads: &mut u32) -> Result<(), Stop> {
        if error.class() == Class::Expired && *reloads < RELOADS {
            *reloads += 1;
            return if self.deadline.is_single_pass() { Ok(()) } else { self.back_off(&error, *reloads).await };
        }
        if error.code != Code::WrongAccount {
            return Err(error.into());
        }
        let hint = "Sign in to the first account again, then run it again.";
        let problem = Problem::denied(Code::WrongAccount, error.message, hint);
        self.state.fail(problem.clone());
        Err(problem.into())
    }

    /// Waits for the call's turn.
    async fn begin_call<'t>(&self, api: &'static Api, targets: &'t [Target]) -> InFlight<'t> {
        let limiter = self.limiter(api, Some(api.name), api.quota);
        limiter.turn().await;
        if api.service_quota.is_some() {
            self.limiter(api, None, api.service_quota).turn().await;
        }
        // Marked before it is sent, so that a run which ends mid-call reports the outcome as unknown.
        let changed_before = targets.iter().map(Target::changed).collect();
        targets.iter().for_each(|target| target.set_changed(target.changed().max(Changed::Unknown)));
        self.state.requests.update(|count| count + 1);
        let span =
            tracing::debug_span!("call", region = %self.region, name = %api.name, number = self.state.requests.get());
        InFlight { api, limiter, targets, changed_before, span, began: Instant::now() }
    }

    fn end_call(&self, call: InFlight<'_>, mut error: Option<&mut CallError>) {
        let InFlight { api, limiter, targets, changed_before, span, began } = call;
        if let Some(error) = &mut error {
            // Only the code: a message may quote what was sent.
            tracing::debug!(parent: &span, code = ?error.code, "failed");
            error.api = Some(api);
            if error.class() == Class::Throttled {
                limiter.throttled(began);
            }
            if !error.may_have_applied() {
                targets.iter().zip(changed_before).for_each(|(target, changed)| target.set_changed(changed));
            }
        } else {
            limiter.succeeded();
            self.answered.set(Instant::now());
            targets.iter().for_each(|target| target.set_changed(Changed::Yes));
        }
        self.record(api, error.as_deref(), began.elapsed());
    }

    fn record(&self, api: &'static Api, error: Option<&CallError>, took: Duration) {
        if error.is_none_or(|error| error.status.is_some()) {
            self.deadline.note_reply();
        }
        let mut trouble = self.trouble.borrow_mut();
        match error.filter(|error| error.should_retry()) {
            Some(error) => *trouble = Some(Box::new(error.clone())),
            None => drop(trouble.take_if(|earlier| earlier.api.is_some_and(|its| its.name == api.name))),
        }
        self.state.sink().call(api.name, error.map_or("ok", |error| &error.code), took);
    }

    /// Says why something will be tried again, and pauses.
    pub async fn back_off(&self, error: &CallError, failures: u32) -> Result<(), Stop> {
        if self.deadline.is_single_pass() {
            return Err(Stop::Deadline);
        }
        let pause = retry_pause(failures, self.jitter.borrow_mut().f64());
        self.say_retry(error, failures, pause);
        self.pause(pause).await
    }

    pub fn say_retry(&self, error: &CallError, attempt: u32, pause: Duration) {
        self.state.retries.set(self.state.retries.get() + 1);
        self.state.emit(&Event::Retry {
            action: error.api.map_or("request", |api| api.name),
            reason: &error.to_string(),
            attempt,
            wait_s: pause.as_millis() as f64 / 1000.0,
            region: &self.region,
            origin: error.origin(),
        });
    }

    fn limiter(&self, api: &Api, call: Option<&'static str>, quota: Option<Quota>) -> Rc<RateLimiter> {
        let key = ((!api.is_global()).then(|| self.region.clone()), api.service, call);
        self.limiters.borrow_mut().entry(key).or_insert_with(|| Rc::new(RateLimiter::new(quota))).clone()
    }
}

//! The engine's contract, against scripted replies on paused time.

use std::cell::{Cell, RefCell};
use std::future::{pending, ready};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{
    Api, Approver, CallError, CallResult, Class, Goal, Limits, Mode, Next, Operator, Page, Question, Run, Settings,
    Stop, Traffic, Verdict, WallClock, Watchdog,
};
use crate::engine::{Action, Permit};
use crate::model::{Changed, Exit, Kind, Report, RunState};

static READ: Api = Api::read("svc", "Describe");
static WRITE: Api = Api::delete("svc", "Delete").allowed_by("Remove").also_needing(&["svc:Untag"]);
const MINUTE: Duration = Duration::from_secs(60);

/// Takes an hour to give its answer.
struct SlowOperator(bool);

#[async_trait(?Send)]
impl Operator for SlowOperator {
    async fn agrees(&self, _: &Question, _: &str) -> bool {
        sleep(60 * MINUTE).await;
        self.0
    }
}

fn run_with(mode: Mode, operator: Option<Box<dyn Operator>>) -> Run {
    let limits = Limits { timeout: Some(MINUTE), ..Limits::default() };
    let clock = WallClock::starting_at(Timestamp::UNIX_EPOCH);
    let settings = Settings {
        mode,
        limits,
        grace: Duration::ZERO,
        clock,
        jitter_seed: 1,
        approver: operator.map_or(Approver::CommandLine, Approver::Operator),
        expect_account: None,
    };
    Run::new(settings, RunState::silent(mode == Mode::DryRun), "region")
}

fn permit() -> Permit {
    Permit::for_test(Action::Delete)
}

fn run() -> Run {
    run_with(Mode::Apply, None)
}

async fn report(run: &Run, command: impl Future<Output = Result<(), Stop>>) -> Report {
    run.supervise(command, pending()).await.unwrap()
}

fn error(class: Class, api: &'static Api) -> Stop {
    let mut error = CallError::relayed(class, "Code", "it failed");
    error.api = Some(api);
    error.into()
}

fn failing(class: Class) -> impl Future<Output = CallResult<()>> {
    ready(Err(CallError::relayed(class, "Code", "it failed")))
}

/// Acts once for each scripted outcome, and is then done.
struct Script<'a>(&'a RefCell<Vec<Result<Next, Stop>>>);

impl Goal for Script<'_> {
    type Seen = ();
    type Step = ();

    async fn look(&mut self) -> Result<(), Stop> {
        Ok(())
    }

    fn judge(&mut self, (): ()) -> Result<Verdict<()>, Stop> {
        Ok(if self.0.borrow().is_empty() { Verdict::Done } else { Verdict::Act(()) })
    }

    async fn act(&mut self, (): ()) -> Result<Next, Stop> {
        self.0.borrow_mut().remove(0)
    }
}

#[tokio::test(start_paused = true)]
async fn passing_faults_are_retried_ever_more_slowly_and_a_refusal_ends_the_goal() {
    let outcomes = [Class::OutcomeUnknown; 7].into_iter().chain([Class::Refused, Class::OutcomeUnknown]);
    let (run, script) = (run(), RefCell::new(outcomes.map(|class| Err(error(class, &WRITE))).collect()));
    let report = report(&run, run.converge(&mut Script(&script))).await;
    assert_eq!((report.exit_code, report.retries, script.borrow().len()), (1, 7, 1));
    assert!((5.6..11.4).contains(&report.elapsed_s), "{}", report.elapsed_s);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_only_reads_neither_acts_nor_writes() {
    for (mode, exit_code) in [(Mode::DryRun, 0), (Mode::WaitOnly, 3)] {
        let (run, script) = (run_with(mode, None), RefCell::new(vec![Ok(Next::Now)]));
        assert!(run.write(&WRITE, &permit(), || ready(Ok(()))).await.is_err());
        let report = report(&run, run.converge(&mut Script(&script))).await;
        assert_eq!((report.exit_code, report.requests, script.borrow().len()), (exit_code, 0, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn credentials_that_stay_expired_end_in_a_denial() {
    let run = run();
    let report = report(&run, run.read(&READ, || failing(Class::Expired))).await;
    assert_eq!((report.exit_code, report.requests), (4, 6));
}

#[tokio::test(start_paused = true)]
async fn the_deadline_names_the_call_that_kept_failing() {
    let run = run();
    let report = report(&run, run.read(&READ, || failing(Class::OutcomeUnknown))).await;
    let message = "The deadline passed after 1m. The last Describe call failed: it failed (Code).";
    assert_eq!((report.exit_code, &*report.error.unwrap().message), (3, message));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_may_be_skipped_gives_way_to_failures_and_silence_but_not_to_throttling() {
    let (run, calls) = (run(), Cell::new(0));
    for (class, code, outcome) in [
        (Class::OutcomeUnknown, "Code", (None, 4)),
        (Class::OutcomeUnknown, "Timeout", (None, 1)),
        (Class::Throttled, "Code", (Some(()), 11)),
    ] {
        let fail_ten_times = || {
            ready(if calls.replace(calls.get() + 1) < 10 { Err(CallError::relayed(class, code, "")) } else { Ok(()) })
        };
        assert_eq!((run.read_or_skip(&READ, fail_ten_times).await.unwrap(), calls.take()), outcome);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_is_given_up_on_after_thirty_silent_seconds_but_not_while_its_bytes_move() {
    let (run, began) = (run(), Instant::now());
    let slow_then_silent = || async {
        Watchdog::observe(move || Some(Traffic { delivered: (began.elapsed().as_secs() / 20).min(5), received: 0 }));
        pending::<CallResult<()>>().await
    };
    assert!(run.attempt(&WRITE, &drop, Some(&permit()), slow_then_silent).await.unwrap_err().has_code("Timeout"));
    assert!((130..=131).contains(&began.elapsed().as_secs()));
}

#[tokio::test(start_paused = true)]
async fn a_write_leaves_on_its_target_what_is_known_of_its_effect() {
    let run = run();
    for (class, changed) in
        [(Class::OutcomeUnknown, Changed::Unknown), (Class::Throttled, Changed::No), (Class::Refused, Changed::No)]
    {
        let target = run.add_target(Kind("kind"), "id", "delete");
        let permit = &run.named_part("region").unwrap().permit(&target, None).unwrap();
        let stop = run.write(&WRITE, permit, || failing(class)).await.unwrap_err();
        assert_eq!((target.changed(), stop.may_have_applied()), (changed, changed == Changed::Unknown));
        run.write(&WRITE, permit, || ready(Ok(()))).await.unwrap();
        drop(run.write(&WRITE, permit, || failing(class)).await);
        assert_eq!(target.changed(), Changed::Yes);
    }
}

#[test]
fn a_write_has_not_failed_because_its_result_cannot_be_seen() {
    for (stop, changed, exit) in [
        (error(Class::Denied, &READ), Changed::No, Exit::Denied),
        (error(Class::Denied, &READ), Changed::Yes, Exit::Unconfirmed),
        (error(Class::Refused, &READ), Changed::Unknown, Exit::Unconfirmed),
        (error(Class::Expired, &WRITE), Changed::Unknown, Exit::Unconfirmed),
        (error(Class::Expired, &WRITE), Changed::Yes, Exit::Denied),
        (error(Class::Refused, &WRITE), Changed::Unknown, Exit::Failed),
        (error(Class::Denied, &WRITE), Changed::Unknown, Exit::Denied),
    ] {
        assert_eq!(stop.problem_after(changed).exit, exit, "{stop:?} after {changed:?}");
    }
}

#[test]
fn a_denial_names_the_call_and_the_actions_that_allow_it() {
    let problem = error(Class::Denied, &WRITE).problem();
    assert_eq!(problem.message, "Delete: it failed (Code)");
    assert_eq!(problem.hint, "Allow svc:Remove for this identity, then run it again. It may also need svc:Untag.");
    assert_eq!(Vec::from_iter(WRITE.actions()), ["svc:Remove", "svc:Untag"]);
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_repeats_its_token_is_an_error() {
    let (run, pages) = (run(), Cell::new(0));
    let page = |_| ready(Ok(Page::new([pages.replace(pages.get() + 1)], Some("again"))));
    assert_eq!(run.read_all(&READ, page).await.unwrap_err().problem().code, "EndlessListing");
}

#[tokio::test(start_paused = true)]
async fn the_time_of_a_run_that_asks_begins_with_the_answer() {
    let ask = async |mode, answer| {
        let run = run_with(mode, Some(Box::new(SlowOperator(answer))));
        let command = async {
            run.agree_on_plan(&[Question::YesOrNo("Delete".into())]).await?;
            run.pause(MINUTE / 2).await
        };
        run.supervise(command, pending()).await.map(|report| (report.exit_code, report.elapsed_s)).ok()
    };
    assert_eq!(ask(Mode::Apply, true).await, Some((0, 30.0)));
    assert_eq!(ask(Mode::Apply, false).await, None);
}

#[tokio::test(start_paused = true)]
async fn work_that_no_target_stands_for_keeps_a_run_from_success() {
    for (stop, exit_code, message) in
        [(Stop::Deadline, 3, "The final state was not seen"), (error(Class::Refused, &READ), 1, "Describe")]
    {
        let run = run();
        run.give_up_unnamed(&stop, Changed::No);
        let report = report(&run, ready(Ok(()))).await;
        assert_eq!(report.exit_code, exit_code);
        assert!(report.error.unwrap().message.starts_with(message));
    }
}

#[tokio::test(start_paused = true)]
async fn a_clean_up_after_a_signal_is_brief_and_counted() {
    let run = run();
    let command = async {
        let outcome = run.pause(MINUTE).await;
        assert!(run.is_over() && run.last_attempt(&permit(), ready(CallResult::Ok(()))).await);
        assert!(!run.last_attempt(&permit(), pending::<CallResult<()>>()).await);
        outcome
    };
    let report = run.supervise(command, ready(Exit::Terminated)).await.unwrap();
    assert_eq!((report.exit_code, report.requests), (143, 2));
    assert!(report.elapsed_s < 1.3);
}

#[tokio::test(start_paused = true)]
async fn a_write_needs_a_permit_for_its_own_action() {
    for action in [Action::Create, Action::Tag, Action::Stop, Action::Delete] {
        let run = run();
        let outcome = run.write(&WRITE, &Permit::for_test(action), || ready(Ok(()))).await;
        assert_eq!(outcome.is_ok(), action == Action::Delete);
        assert_eq!(run.state.requests.get(), u64::from(action == Action::Delete));
    }
}

#[tokio::test(start_paused = true)]
async fn a_permit_holds_only_in_its_own_region() {
    let run = run().in_region("elsewhere");
    assert!(run.write(&WRITE, &permit(), || ready(Ok(()))).await.is_err());
    assert_eq!(run.state.requests.get(), 0);
}

//! The live record of a run. It is true at every moment, so a report can be made whenever the run stops.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use arcstr::ArcStr;
use jiff::Timestamp;
use tokio::time::Instant;

use super::{
    Changed, Code, Event, Evidence, Exit, Kind, Problem, Progress, Remnant, Report, RunStatus, SCHEMA, Status,
    TargetReport, TerraformAdvice, Warning,
};

// Notes in a row's `why`, by which a saved plan tells which flags it needs.
pub const PROTECTION_WILL_BE_LIFTED: &str = "its protection will be lifted";
pub const WORK_WILL_BE_WAITED_FOR: &str = "its work will be waited for";
pub const MAY_BE_BUSY: &str = "it may be busy";

/// Where events go.
pub trait Sink {
    /// `elapsed` is the run's own time, which leaves out a prompt.
    fn event(&self, event: &Event, elapsed: Duration);

    /// A target was added, which is no event until something is known of it.
    fn added(&self, _kind: Kind) {}

    /// What a plan that is about to be shown would leave behind.
    fn expect_remains(&self, _remains: &[Remnant]) {}

    /// One attempt at a call, for `--verbose`.
    fn call(&self, _action: &str, _outcome: &str, _took: Duration) {}
}

/// The running totals of an upload.
#[derive(Default)]
pub struct Transfer {
    /// Bytes sent or found to be in place, each counted once however often it was sent.
    pub bytes_done: Cell<u64>,
    /// Other progress: bytes that were sent anew or received, and pages of a listing.
    pub other_progress: Cell<u64>,
    pub bytes_total: Cell<Option<u64>>,
    pub sent: Cell<u64>,
    pub skipped: Cell<u64>,
}

impl Transfer {
    pub fn done(&self) -> u64 {
        self.bytes_done.get()
    }

    /// Grows for as long as the upload has not stalled.
    pub fn activity(&self) -> u64 {
        self.done() + self.other_progress.get()
    }
}

pub struct RunState {
    pub command: &'static str,
    pub progress: Progress,
    pub dry_run: bool,
    /// By AWS's clock, once that is known.
    pub started: Cell<Timestamp>,
    pub requests: Cell<u64>,
    pub retries: Cell<u64>,
    /// How many targets have an outcome.
    pub settled: Cell<u64>,
    pub account: RefCell<Option<String>>,
    pub terraform: RefCell<Option<TerraformAdvice>>,
    pub remains: RefCell<Option<Vec<Remnant>>>,
    pub transfer: Transfer,
    pub command_exit_code: Cell<Option<i32>>,
    /// Whether a command of the user's has the terminal.
    pub runs_command: Cell<bool>,
    /// The command that finishes the job, when it differs from the one that was typed.
    pub rerun: RefCell<Option<String>>,
    /// What is known at the deadline that no target's row says.
    pub known_at_deadline: RefCell<Option<String>>,
    began: Cell<Instant>,
    sink: Rc<dyn Sink>,
    rows: RefCell<Vec<Option<TargetReport>>>,
    /// Regions and states, which the rows share.
    words: RefCell<BTreeSet<ArcStr>>,
    warnings: RefCell<Vec<Warning>>,
    error: RefCell<Option<Problem>>,
}

impl RunState {
    pub fn new(command: &'static str, progress: Progress, dry_run: bool, sink: Rc<dyn Sink>) -> Rc<Self> {
        sink.event(&Event::Start { schema: SCHEMA, command, dry_run }, Duration::ZERO);
        Rc::new(Self {
            command,
            progress,
            dry_run,
            started: Cell::new(Timestamp::now()),
            requests: Cell::default(),
            retries: Cell::default(),
            settled: Cell::default(),
            account: RefCell::default(),
            terraform: RefCell::default(),
            remains: RefCell::default(),
            transfer: Transfer::default(),
            command_exit_code: Cell::default(),
            runs_command: Cell::default(),
            rerun: RefCell::default(),
            known_at_deadline: RefCell::default(),
            began: Cell::new(Instant::now()),
            sink,
            rows: RefCell::default(),
            words: RefCell::default(),
            warnings: RefCell::default(),
            error: RefCell::default(),
        })
    }

    #[cfg(test)]
    pub fn silent(dry_run: bool) -> Rc<Self> {
        struct Silence;
        impl Sink for Silence {
            fn event(&self, _: &Event, _: Duration) {}
        }
        Self::new("test", Progress::Targets, dry_run, Rc::new(Silence))
    }

    pub fn sink(&self) -> &dyn Sink {
        &*self.sink
    }

    pub fn emit(&self, event: &Event) {
        self.sink.event(event, self.elapsed());
    }

    pub fn elapsed(&self) -> Duration {
        self.began.get().elapsed()
    }

    /// Leaves time spent at a prompt out of the run's own.
    pub fn discount(&self, time: Duration) {
        self.began.set(self.began.get() + time);
    }

    /// Makes room for `more` targets at once, as growing to it would take twice the memory.
    pub fn reserve(&self, more: usize) {
        self.rows.borrow_mut().reserve_exact(more);
    }

    /// Adds a target, which is `unconfirmed` until something else is recorded.
    pub fn add(self: &Rc<Self>, kind: Kind, id: &str, region: &str, action: &'static str) -> Target {
        self.sink.added(kind);
        let mut rows = self.rows.borrow_mut();
        rows.push(Some(TargetReport {
            kind,
            id: id.into(),
            region: self.shared(region),
            action,
            status: Status::Unconfirmed,
            reason: None,
            why: None,
            owner: None,
            changed: Changed::No,
            state: None,
            evidence: Evidence::Nothing {},
            warnings: Vec::new(),
            error: None,
            waiting_for: None,
        }));
        Target { state: self.clone(), index: rows.len() - 1 }
    }

    fn shared(&self, word: &str) -> ArcStr {
        let mut words = self.words.borrow_mut();
        words.get(word).cloned().unwrap_or_else(|| {
            let word = ArcStr::from(word);
            words.insert(word.clone());
            word
        })
    }

    /// Leaves every target so far out of the report.
    pub fn withdraw_all(&self) {
        self.rows.borrow_mut().fill(None);
    }

    pub fn visit(&self, visitor: impl FnMut(&TargetReport)) {
        self.rows.borrow().iter().flatten().for_each(visitor);
    }

    pub fn warn(&self, code: Code, message: impl Into<String>) {
        let code = code.as_str();
        if let Some(warning) = add_once(&mut self.warnings.borrow_mut(), code, message.into()) {
            self.emit(&Event::Warning { id: None, region: None, code, message: &warning.message });
        }
    }

    /// Records an error that belongs to no one target. The gravest one is reported.
    pub fn fail(&self, problem: Problem) {
        let mut error = self.error.borrow_mut();
        if error.as_ref().is_none_or(|earlier| problem.exit > earlier.exit) {
            *error = Some(problem);
        }
    }

    /// The account, and the regions in which something is yet to be done.
    pub fn place(&self) -> String {
        let rows = self.rows.borrow();
        let is_to_do = |row: &TargetReport| row.is_open() || row.status == Status::Planned;
        let is_all_done = !rows.iter().flatten().any(is_to_do);
        let named = rows.iter().flatten().filter(|row| is_all_done || is_to_do(row));
        super::text::place(self.account.borrow().as_deref(), named)
    }

    /// Returns the rows that were shown.
    pub fn show_plan(&self) -> Vec<TargetReport> {
        let mut targets: Vec<_> = self.rows.borrow().iter().flatten().cloned().collect();
        targets.iter_mut().filter(|row| row.is_open()).for_each(|row| row.status = Status::Planned);
        self.emit(&Event::Plan { account: self.account.borrow().as_deref(), targets: &targets });
        targets
    }

    /// Ends the run. `cut_short` explains the targets that have no outcome; `signal` overrides the exit code.
    pub fn finish(&self, cut_short: &Problem, signal: Option<Exit>) -> Report {
        #[expect(clippy::filter_map_identity, reason = "this reuses the memory of the rows, and `flatten` does not")]
        let mut targets: Vec<_> = self.rows.take().into_iter().filter_map(|row| row).collect();
        for target in targets.iter_mut().filter(|target| target.is_open()) {
            target.error = Some(Box::new(explain_unconfirmed(target, cut_short)));
        }
        let mut error = self.error.take();
        if signal.is_some() && error.is_none() {
            error = Some(cut_short.clone());
        }
        let problems = targets.iter().filter_map(|target| target.error.as_deref()).chain(&error);
        let exit = signal.or(problems.map(|problem| problem.exit).max()).unwrap_or(Exit::Success);
        let terraform = self.terraform.take();
        Report {
            schema: SCHEMA,
            command: self.command,
            status: match exit {
                Exit::Success if self.dry_run => RunStatus::Planned,
                Exit::Success => RunStatus::Confirmed,
                Exit::Failed | Exit::Denied | Exit::Usage => RunStatus::Failed,
                Exit::Unconfirmed | Exit::HungUp | Exit::Interrupted | Exit::Terminated => RunStatus::Unconfirmed,
            },
            exit_code: exit.code(),
            exit,
            progress: self.progress,
            dry_run: self.dry_run,
            started: self.started.get(),
            elapsed_s: (self.elapsed().as_secs_f64() * 1000.0).round() / 1000.0,
            requests: self.requests.get(),
            retries: self.retries.get(),
            account: self.account.take(),
            warnings: self.warnings.take(),
            error,
            targets,
            command_exit_code: self.command_exit_code.get(),
            remains: self.remains.take(),
            terraform_commands: terraform.as_ref().map(|advice| advice.commands.clone()),
            terraform_doubtful: terraform.map(|advice| advice.doubtful),
        }
    }
}

impl TargetReport {
    fn is_open(&self) -> bool {
        self.status == Status::Unconfirmed && self.error.is_none()
    }
}

fn explain_unconfirmed(target: &TargetReport, cut_short: &Problem) -> Problem {
    let seen = target.state.as_ref().map_or("It was never seen".into(), |state| format!("Last seen: {state}"));
    let waiting = target.waiting_for.as_ref().map_or(String::new(), |what| format!(", waiting for {what}"));
    let write = match target.changed {
        Changed::Yes => "The request was accepted, so AWS may still finish.",
        Changed::Unknown => "A request got no clear reply and may have taken effect.",
        Changed::No => "This run did not change it.",
    };
    Problem { message: format!("{} {seen}{waiting}. {write}", cut_short.message), ..cut_short.clone() }
}

fn add_once<'a>(warnings: &'a mut Vec<Warning>, code: &str, message: String) -> Option<&'a Warning> {
    let warning = Warning { code: code.into(), message };
    if warnings.contains(&warning) {
        return None;
    }
    warnings.push(warning);
    warnings.last()
}

/// A handle on one row of the run's state.
#[derive(Clone)]
pub struct Target {
    state: Rc<RunState>,
    index: usize,
}

impl Target {
    fn row(&self) -> Option<Ref<'_, TargetReport>> {
        Ref::filter_map(self.state.rows.borrow(), |rows| rows.get(self.index)?.as_ref()).ok()
    }

    fn row_mut(&self) -> Option<RefMut<'_, TargetReport>> {
        RefMut::filter_map(self.state.rows.borrow_mut(), |rows| rows.get_mut(self.index)?.as_mut()).ok()
    }

    /// Changes descriptive fields, which need no event.
    pub fn edit(&self, change: impl FnOnce(&mut TargetReport)) {
        if let Some(mut row) = self.row_mut() {
            change(&mut row);
        }
    }

    /// Nothing once the row is withdrawn.
    pub fn read<T>(&self, look: impl FnOnce(&TargetReport) -> T) -> Option<T> {
        self.row().map(|row| look(&row))
    }

    pub fn status(&self) -> Option<Status> {
        self.row().map(|row| row.status)
    }

    /// Whether the target has no outcome yet.
    pub fn is_open(&self) -> bool {
        self.row().is_some_and(|row| row.is_open())
    }

    pub fn has_error(&self) -> bool {
        self.row().is_some_and(|row| row.error.is_some())
    }

    pub fn changed(&self) -> Changed {
        self.row().map_or(Changed::Unknown, |row| row.changed)
    }

    pub fn set_region(&self, region: &str) {
        self.edit(|row| row.region = self.state.shared(region));
    }

    pub fn set_changed(&self, changed: Changed) {
        self.edit(|row| row.changed = changed);
    }

    /// The effect of a write was seen, so one whose reply was lost has taken effect.
    pub fn saw_effect(&self) {
        if self.changed() == Changed::Unknown {
            self.set_changed(Changed::Yes);
        }
    }

    pub fn saw(&self, state: &str) {
        let Some(mut row) = self.row_mut().filter(|row| row.state.as_deref() != Some(state)) else { return };
        let previous = row.state.replace(self.state.shared(state));
        self.state.emit(&Event::State {
            kind: row.kind,
            id: &row.id,
            region: &row.region,
            state,
            previous: previous.as_deref(),
        });
    }

    pub fn waiting_for(&self, what: Option<String>) {
        self.edit(|row| row.waiting_for = what.map(Into::into));
    }

    pub fn warn(&self, code: Code, message: impl Into<String>) {
        self.warn_relayed(code.as_str(), message);
    }

    /// Passes an error on as a warning, under the code that it has.
    pub fn warn_relayed(&self, code: &str, message: impl Into<String>) {
        let Some(mut row) = self.row_mut() else { return };
        let row = &mut *row;
        if let Some(warning) = add_once(&mut row.warnings, code, message.into()) {
            self.state.emit(&Event::Warning {
                id: Some(&row.id),
                region: Some(&row.region),
                code,
                message: &warning.message,
            });
        }
    }

    /// Adds to the row's `why`.
    pub fn note(&self, note: &str) {
        self.edit(|row| match &mut row.why {
            Some(why) if why.contains(note) => {}
            Some(why) => *why = format!("{why}; {note}").into(),
            None => row.why = Some(note.into()),
        });
    }

    pub fn note_protection_lifted(&self) {
        self.warn(Code::ProtectionLifted, "Its protection is lifted, and is not put back.");
    }

    pub fn confirm(&self) {
        self.settle(Status::Confirmed);
    }

    /// Ends an open row of a dry run. In any other run it stays open, as nothing has been seen done.
    pub fn plan(&self) {
        if self.state.dry_run && self.is_open() {
            self.settle(Status::Planned);
        }
    }

    pub fn keep(&self, reason: impl Into<String>) {
        self.edit(|row| row.reason = Some(reason.into().into()));
        self.settle(Status::Kept);
    }

    pub fn fail(&self, problem: Problem) {
        let status = if problem.exit == Exit::Unconfirmed { Status::Unconfirmed } else { Status::Failed };
        self.edit(|row| row.error = Some(Box::new(problem)));
        self.settle(status);
    }

    /// Takes back an outcome, because the resource was seen again.
    pub fn reopen(&self) {
        self.edit(|row| (row.status, row.reason, row.error) = (Status::Unconfirmed, None, None));
    }

    /// Leaves the target out of the report.
    pub fn withdraw(&self) {
        if let Some(row) = self.state.rows.borrow_mut().get_mut(self.index) {
            *row = None;
        }
    }

    fn settle(&self, status: Status) {
        let Some(mut row) = self.row_mut() else { return };
        row.status = status;
        row.waiting_for = None;
        self.state.settled.set(self.state.settled.get() + 1);
        self.state.emit(&Event::Target {
            kind: row.kind,
            id: &row.id,
            region: &row.region,
            status,
            state: row.state.as_deref(),
        });
    }
}

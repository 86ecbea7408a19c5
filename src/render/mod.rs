//! Turns events and the report into output: results on stdout, progress on stderr.

mod echo;
mod errors;
mod lines;
mod live;
mod markdown;
mod remains;
mod stakes;
mod summary;
mod table;
mod text;
mod would_block;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
pub use echo::restore_echo;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};
pub use would_block::RetryWouldBlock;

use self::lines::Narrator;
use self::live::Display;
use crate::model::text::{escaped, place};
use crate::model::{Code, Event, Kind, Progress, Remnant, Report, RunState, Sink};

const MOST_WARNINGS: usize = 20;
/// With this many lines of warnings at a prompt, further reminders go above the plan.
const LINES_AT_PROMPT: usize = 8;
const REDRAW: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(20);
const COUNT_LINES: Duration = Duration::from_secs(5);
const PROGRESS_EVENTS: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Jsonl,
    Markdown,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Nothing if stdout takes other data.
    pub format: Option<Format>,
    pub typed_name: &'static str,
    pub color: ColorChoice,
    pub quiet: bool,
    pub verbose: bool,
    pub progress: bool,
    /// Whether another program writes to stderr, which a live display would erase.
    pub shares_stderr: bool,
    /// Whether the operator will be asked about the plan, and so must see it even when quiet.
    pub asks: bool,
}

/// Prints an error that comes without a report. There is nowhere to report a failure to do so.
pub fn complain(message: &str, color: ColorChoice) {
    let line = format!("{0}error:{0:#} {1}", text::RED, escaped(message));
    to_stderr(&text::wrapped(&line, "  ", table::width(&io::stderr())), color);
}

fn to_stderr(text: &str, color: ColorChoice) {
    let is_plain = AutoStream::new(io::stderr(), color).current_choice() == ColorChoice::Never;
    let lines = if is_plain { format!("{}\n", anstream::adapter::strip_str(text)) } else { format!("{text}\n") };
    drop(RetryWouldBlock(io::stderr().lock()).write_all(lines.as_bytes()));
}

fn for_stdout(text: String, color: ColorChoice) -> String {
    let is_plain = AutoStream::new(io::stdout(), color).current_choice() == ColorChoice::Never;
    if is_plain { anstream::adapter::strip_str(&text).to_string() } else { text }
}

fn warning_line(message: &str, width: Option<usize>) -> String {
    text::wrapped(&format!("warning: {}", escaped(message)), "  ", width)
}

/// Several reports as one text, each with its account. The error is a usage message.
pub fn saved(reports: &[Report], format: Format, verbose: bool, color: ColorChoice) -> Result<String, String> {
    let width = table::width(&io::stdout());
    let as_text = |report: &Report| {
        let heading = format!("{}, {}", place(report.account.as_deref(), &report.targets), report.started);
        let body = table::report(report.command, report, false, verbose, width);
        let errors = errors::list(report, verbose, width);
        let warnings = report.warnings.iter().chain(report.targets.iter().flat_map(|target| &target.warnings));
        let warnings = BTreeSet::from_iter(warnings.map(|warning| warning_line(&warning.message, width) + "\n"));
        let warnings = String::from_iter(warnings.into_iter().take(if verbose { usize::MAX } else { MOST_WARNINGS }));
        format!("{0}{1}{0:#}\n{body}{warnings}{errors}", text::BOLD, escaped(heading.trim_start_matches(", ")))
    };
    match format {
        Format::Text => Ok(for_stdout(Vec::from_iter(reports.iter().map(as_text)).join("\n"), color)),
        Format::Markdown => Ok(markdown::page(&Vec::from_iter(reports.iter().map(|report| (report.command, report))))),
        Format::Json | Format::Jsonl => Err("settle show prints text or markdown; the files are JSON already".into()),
    }
}

pub struct Renderer {
    style: Style,
    narrator: RefCell<Narrator>,
    display: Option<RefCell<Display>>,
    stdout_error: RefCell<Option<io::Error>>,
    on_terminal: bool,
    paused: Cell<bool>,
    expected_remains: RefCell<Vec<Remnant>>,
    /// The warnings that the answer hangs on, which a long plan would push off the screen.
    for_prompt: RefCell<String>,
}

impl Renderer {
    pub fn new(style: Style, progress: Progress) -> Self {
        let terminal = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        // Events on the same screen would tear the display.
        let events_on_screen = style.format == Some(Format::Jsonl) && io::stdout().is_terminal();
        let live = terminal && style.progress && !style.quiet && !events_on_screen && !style.shares_stderr;
        let colored = AutoStream::new(io::stderr(), style.color).current_choice() != ColorChoice::Never;
        Self {
            style,
            narrator: RefCell::new(Narrator::new(
                style.verbose,
                !live && style.progress && progress == Progress::Targets,
            )),
            display: live.then(|| RefCell::new(Display::new(colored))),
            stdout_error: RefCell::default(),
            on_terminal: io::stderr().is_terminal(),
            paused: Cell::default(),
            expected_remains: RefCell::default(),
            for_prompt: RefCell::default(),
        }
    }

    /// Keeps the progress output moving.
    pub async fn animate(&self, state: &RunState) -> std::convert::Infallible {
        let mut beat = Instant::now();
        let mut reported = Instant::now();
        let mut settled = None;
        loop {
            sleep(if self.display.is_some() { REDRAW } else { PROGRESS_EVENTS }).await;
            if self.paused.get() || state.runs_command.get() {
                continue;
            }
            if state.progress == Progress::Bytes
                && self.style.format == Some(Format::Jsonl)
                && reported.elapsed() >= PROGRESS_EVENTS
            {
                reported = Instant::now();
                state.emit(&live::upload_event(state));
            }
            if let Some(display) = &self.display {
                display.borrow_mut().draw(state);
            } else if self.style.progress && !self.style.quiet {
                let has_news = self.narrator.borrow().holds_back_states() && Some(state.settled.get()) != settled;
                if beat.elapsed() >= if has_news { COUNT_LINES } else { HEARTBEAT } {
                    beat = Instant::now();
                    settled = Some(state.settled.get());
                    self.say(&text::wrapped(&live::heartbeat(state), "  ", self.width()));
                }
            }
        }
    }

    /// Says how far an upload came. To be called before the run's state is finished.
    pub fn last_progress(&self, state: &RunState) {
        if state.progress == Progress::Bytes {
            state.emit(&live::upload_event(state));
        }
    }

    /// Takes the display off the screen for a prompt, or puts it back.
    pub fn pause(&self, paused: bool) {
        self.paused.set(paused);
        self.display.iter().for_each(|display| display.borrow_mut().clear());
    }

    /// A question that fits the terminal. `cue` says what to type, and is never broken.
    pub fn prompt(&self, question: &str, cue: &str) -> String {
        let width = self.width();
        let fits = width.is_none_or(|width| question.len() + cue.len() + 2 < width);
        format!("{}{}{cue} ", text::wrapped(&escaped(question), "  ", width), if fits { " " } else { "\n" })
    }

    /// The width to fit on stderr. It is asked for at each event, so a pipe must cost no system call.
    fn width(&self) -> Option<usize> {
        self.on_terminal.then(|| table::width(&io::stderr())).flatten()
    }

    /// Writes lines to stderr, above the display. There is nowhere to report a failure to do so.
    fn say(&self, text: &str) {
        let write = || to_stderr(text, self.style.color);
        match &self.display {
            Some(display) => display.borrow().suspend(write),
            None => write(),
        }
    }

    fn print_json(&self, value: &impl serde::Serialize, pretty: bool) {
        self.print(|out| {
            if pretty {
                serde_json::to_writer_pretty(&mut *out, value)
            } else {
                serde_json::to_writer(&mut *out, value)
            }?;
            out.write_all(b"\n")
        });
    }

    fn print(&self, write: impl FnOnce(&mut BufWriter<RetryWouldBlock<io::StdoutLock>>) -> io::Result<()>) {
        if self.stdout_error.borrow().is_none() {
            let mut out = BufWriter::new(RetryWouldBlock(io::stdout().lock()));
            self.stdout_error.replace(write(&mut out).and_then(|()| out.flush()).err());
        }
    }

    /// Prints the report. Returns false if it could not be written for any reason but a reader that has left.
    pub fn finish(&self, report: &Report) -> bool {
        self.pause(true);
        let name = self.style.typed_name;
        match self.style.format {
            None => {}
            Some(Format::Json) => self.print_json(report, io::stdout().is_terminal()),
            Some(Format::Jsonl) => self.print_json(&Event::Report(report), false),
            Some(Format::Markdown) => self.print(|out| out.write_all(markdown::page(&[(name, report)]).as_bytes())),
            Some(Format::Text) => {
                let text =
                    table::report(name, report, self.style.quiet, self.style.verbose, table::width(&io::stdout()));
                self.print(|out| out.write_all(for_stdout(text, self.style.color).as_bytes()));
            }
        }
        let errors = errors::list(report, self.style.verbose, self.width());
        if !errors.is_empty() {
            self.say(errors.trim_end());
        }
        let lost = self.stdout_error.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        lost.inspect(|error| self.say(&format!("error: the report could not be written: {error}"))).is_none()
    }
}

impl Sink for Renderer {
    fn event(&self, event: &Event, elapsed: Duration) {
        if self.style.format == Some(Format::Jsonl) {
            self.print_json(event, false);
        }
        self.display.iter().for_each(|display| display.borrow_mut().note(event));
        if let Event::Plan { account, targets } = event {
            if self.style.asks || !self.style.quiet {
                // Redrawn below the plan, the display would push it off the screen.
                self.display.iter().for_each(|display| display.borrow_mut().clear());
                let plan = table::plan(*account, targets, Timestamp::now(), self.width());
                let stakes = stakes::lines(targets, &self.expected_remains.take(), self.style.asks, self.width());
                self.say(&format!("{}{stakes}{}", plan.trim_end(), self.for_prompt.take()));
            }
        } else if let Event::Warning { code, message, .. } = event
            && self.style.asks
            && (**code == Code::VpcInUse
                || (**code == Code::LastChance && self.for_prompt.borrow().lines().count() < LINES_AT_PROMPT))
        {
            *self.for_prompt.borrow_mut() += &format!("\n{}", warning_line(message, self.width()));
        } else if !self.style.quiet
            && let Some(line) = self.narrator.borrow_mut().line(event, elapsed, self.display.is_some(), self.width())
        {
            self.say(&text::wrapped(&line, "  ", self.width()));
        }
    }

    fn expect_remains(&self, remains: &[Remnant]) {
        self.expected_remains.borrow_mut().extend_from_slice(remains);
    }

    fn added(&self, kind: Kind) {
        self.narrator.borrow_mut().note_target(kind);
    }

    fn call(&self, action: &str, outcome: &str, took: Duration) {
        if self.style.verbose {
            self.say(&format!("call {action}: {} in {} ms", escaped(outcome), took.as_millis()));
        }
    }
}

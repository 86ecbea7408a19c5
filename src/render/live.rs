//! Progress: the live display on a terminal, and the heartbeat elsewhere.

use std::time::Duration;

use console::{Term, truncate_str};
use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::time::Instant;

use super::echo::Silence;
use super::table;
use super::text::{DIM, YELLOW, shortened, status_style};
use crate::model::text::{duration, escaped};
use crate::model::{Changed, Event, Evidence, Progress, RunState, Status, TargetReport};

const MOST_ROWS: usize = 30;
const LONGEST_EXAMPLE: usize = 60;
const RETRY_SHOWN_FOR: Duration = Duration::from_secs(2);

pub struct Display {
    bar: Option<ProgressBar>,
    silence: Option<Silence>,
    colored: bool,
    retry: Option<(String, Instant)>,
}

impl Display {
    pub fn new(colored: bool) -> Self {
        Self { bar: None, silence: None, colored, retry: None }
    }

    pub fn note(&mut self, event: &Event) {
        if let Event::Retry { action, reason, attempt, wait_s, .. } = event {
            let until = Instant::now() + Duration::from_secs_f64(*wait_s) + RETRY_SHOWN_FOR;
            self.retry = Some((format!("{YELLOW}retrying {action} ({attempt}): {}{YELLOW:#}", escaped(reason)), until));
        }
    }

    pub fn suspend(&self, write: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn clear(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
        self.silence = None;
    }

    pub fn draw(&mut self, state: &RunState) {
        // Until a stream flows, its producer may be asking for a password or reporting an error.
        if state.progress == Progress::Bytes && state.transfer.bytes_total.get().is_none() && state.transfer.done() == 0
        {
            return;
        }
        let (height, width) = Term::stderr().size();
        let width = usize::from(width).saturating_sub(1).max(10);
        let mut lines = if state.progress == Progress::Bytes {
            vec![upload_counts(state)]
        } else {
            target_lines(state, usize::from(height).saturating_sub(4).clamp(1, MOST_ROWS), width)
        };
        lines.extend(self.retry.iter().filter(|(_, until)| Instant::now() < *until).map(|(line, _)| line.clone()));
        let lines: Vec<_> = lines.iter().map(|line| truncate_str(line, width - 2, "…")).collect();
        let mut message = lines.join(if state.progress == Progress::Bytes { "\n  " } else { "\n" });
        if !self.colored {
            message = anstream::adapter::strip_str(&message).to_string();
        }
        self.silence.get_or_insert_with(Silence::begin);
        // Every setter would draw, so they are held to one a second and `force_draw` does it.
        let bar =
            self.bar.get_or_insert_with(|| ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(1)));
        let done = state.transfer.done();
        let seconds = state.elapsed().as_secs_f64();
        let rate = done as f64 / seconds;
        let template = match (state.progress, state.transfer.bytes_total.get()) {
            (Progress::Bytes, Some(total)) => {
                let left = (done > 0)
                    .then(|| duration(Duration::from_secs((total.saturating_sub(done) as f64 / rate).ceil() as u64)));
                bar.set_length(total);
                bar.set_prefix(format!("{}/s  {} left", HumanBytes(rate as u64), left.as_deref().unwrap_or("?")));
                "{spinner} [{wide_bar}] {bytes}/{total_bytes}  {prefix}\n  {msg}"
            }
            (Progress::Bytes, None) => {
                bar.set_prefix(format!("{}/s", HumanBytes(rate as u64)));
                "{spinner} {bytes}  {prefix}\n  {msg}"
            }
            _ => "{spinner} {msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_position(done);
        bar.set_message(message);
        bar.force_draw();
        // indicatif leaves the cursor at the right edge, where an echoed ^C would wrap and upset its count of lines.
        drop(Term::stderr().write_str("\r"));
    }
}

fn is_pending(target: &TargetReport) -> bool {
    target.status == Status::Unconfirmed && target.error.is_none()
}

/// How far the emptying of a prefix has come.
fn deletions(target: &TargetReport, elapsed: Duration) -> Option<String> {
    let Evidence::Prefix(prefix) = &target.evidence else { return None };
    let count = prefix.deletions();
    let is_under_way = is_pending(target) && target.changed != Changed::No;
    is_under_way.then(|| format!("{count} deleted, {:.0}/s", count as f64 / elapsed.as_secs_f64().max(0.1)))
}

/// A header, then the targets in the plan's order. When they do not all fit, those still pending come first.
fn target_lines(state: &RunState, room: usize, width: usize) -> Vec<String> {
    let mut targets = Vec::new();
    state.visit(|target| targets.extend((target.status != Status::Kept).then(|| target.clone())));
    let total = targets.len();
    let pending = targets.iter().filter(|target| is_pending(target)).count();
    let elapsed = duration(Duration::from_secs(state.elapsed().as_secs()));
    let progress = if total == 0 { "searching".into() } else { format!("{} of {total} settled", total - pending) };
    let mut lines = vec![format!("{}: {progress}, {elapsed}", state.command)];
    if total > room {
        targets.sort_by_key(|target| (!is_pending(target), target.changed == Changed::No));
        targets.truncate(room - 1);
    }
    let kind_width = table::kind_width(&targets);
    let elapsed = state.elapsed();
    for (index, target) in targets.iter().enumerate() {
        let branch = if index + 1 == total { "└─" } else { "├─" };
        let state = match target.status {
            Status::Unconfirmed | Status::Confirmed => target.state.as_deref().unwrap_or("…"),
            status => status.word(),
        };
        let style = if is_pending(target) && target.changed == Changed::No { DIM } else { status_style(target.status) };
        let id = target.evidence.name().filter(|_| target.kind.0 == table::STACK).unwrap_or(target.id.as_str());
        let id = shortened(&escaped(id), width.saturating_sub(kind_width + 24).max(16));
        let lead = format!("{branch} {:kind_width$} {id}", target.kind);
        let state = target.waiting_for.as_ref().map_or(state.to_string(), |what| {
            let both = format!("{state}, waiting for {what}");
            let fits = lead.chars().count() + both.len() + 3 <= width;
            if fits && state != "present" { both } else { format!("waiting for {what}") }
        });
        let state = deletions(target, elapsed).unwrap_or(state);
        lines.push(format!("{lead} {style}{}{style:#}", escaped(&state)));
    }
    if total > targets.len() {
        lines.push(format!("└─ and {} more", total - targets.len()));
    }
    lines
}

pub fn upload_event(state: &RunState) -> Event<'static> {
    let mut confirmed = 0;
    let mut total = 0;
    state.visit(|target| {
        total += 1;
        confirmed += u64::from(target.status == Status::Confirmed);
    });
    let transfer = &state.transfer;
    let bytes_total = transfer.bytes_total.get();
    let sent = transfer.sent.get();
    let skipped = transfer.skipped.get();
    Event::Progress { bytes_done: transfer.done(), bytes_total, sent, skipped, confirmed, total }
}

fn upload_counts(state: &RunState) -> String {
    match upload_event(state) {
        Event::Progress { sent, skipped, confirmed, total, .. } => {
            let verb = super::summary::verb(state.command);
            let moved = (state.command != "s3 verify").then(|| format!("{sent} {verb}, {skipped} skipped, "));
            format!("{}{confirmed} of {total} confirmed", moved.unwrap_or_default())
        }
        _ => String::new(),
    }
}

pub fn heartbeat(state: &RunState) -> String {
    let stamp = format!("[{:>5}]", duration(state.elapsed()));
    if state.progress == Progress::Bytes {
        let done = state.transfer.done();
        let of = state.transfer.bytes_total.get().map_or(String::new(), |total| format!(" of {}", HumanBytes(total)));
        let rate = HumanBytes(done / state.elapsed().as_secs().max(1));
        return format!("{stamp} {}{of} at {rate}/s; {}", HumanBytes(done), upload_counts(state));
    }
    let mut pending = 0;
    let mut examples = Vec::new();
    let elapsed = state.elapsed();
    state.visit(|target| {
        pending += usize::from(is_pending(target));
        if is_pending(target) && examples.len() < 3 {
            let progress = deletions(target, elapsed);
            let state = progress
                .as_deref()
                .or(target.waiting_for.as_deref())
                .or(target.state.as_deref())
                .unwrap_or("not seen yet");
            examples.push(format!("{} ({})", shortened(&escaped(&target.id), LONGEST_EXAMPLE), escaped(state)));
        }
    });
    match pending - examples.len() {
        _ if pending == 0 => format!("{stamp} still searching"),
        0 => format!("{stamp} still waiting for {}", examples.join(", ")),
        more => format!(
            "{stamp} {} settled; still waiting for {} and {more} more",
            state.settled.get(),
            examples.join(", ")
        ),
    }
}

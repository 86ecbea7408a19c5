//! Events as plain lines, for logs.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::table::MOST_LISTED;
use super::text::{YELLOW, duration, escaped};
use crate::report::Event;

/// During an outage many calls fail in the same way; that is said this often.
const REPEAT_RETRY_AFTER: Duration = Duration::from_secs(5);
/// A warning that many targets share is printed for this many of them.
const WARNINGS_PER_CODE: usize = 5;

pub struct Narrator {
    verbose: bool,
    states: bool,
    targets: usize,
    began: Instant,
    paused: Option<Instant>,
    retries: HashMap<String, Instant>,
    warnings: HashMap<String, usize>,
}

impl Narrator {
    pub fn new(verbose: bool, states: bool) -> Self {
        Self {
            verbose,
            states,
            targets: 0,
            began: Instant::now(),
            paused: None,
            retries: HashMap::new(),
            warnings: HashMap::new(),
        }
    }

    /// The line for an event, if it deserves one. The `live` display shows retries itself.
    pub fn line(&mut self, event: &Event, live: bool) -> Option<String> {
        let began = self.began;
        let stamp = || format!("[{:>5}]", duration(began.elapsed()));
        match *event {
            // That a resource is there at all is no news: the plan or the report lists it.
            Event::State { state: "present", previous: None, .. } if !self.verbose => None,
            Event::State { id, state, .. } if self.verbose || (self.states && !self.holds_back_states()) => {
                Some(format!("{} {}: {}", stamp(), escaped(id), escaped(state)))
            }
            Event::Retry { action, reason, wait_s, .. } if self.verbose || (!live && self.is_news(action)) => {
                Some(format!("{} {action}: {}; retrying in {wait_s:.1}s", stamp(), escaped(reason)))
            }
            Event::Warning { id, code, message } => {
                let count = self.warnings.entry(code.into()).or_default();
                *count += 1;
                let subject = id.map_or(String::new(), |id| format!("{}: ", escaped(id)));
                if self.verbose || *count <= WARNINGS_PER_CODE {
                    Some(format!("{YELLOW}warning:{YELLOW:#} {subject}{}", escaped(message)))
                } else {
                    (*count == WARNINGS_PER_CODE + 1)
                        .then(|| format!("{YELLOW}warning:{YELLOW:#} more {code} warnings follow; -v prints them all"))
                }
            }
            _ => None,
        }
    }

    pub fn note_target(&mut self) {
        self.targets += 1;
    }

    /// Stops or restarts the clock of the stamps.
    pub fn pause(&mut self, paused: bool) {
        self.began +=
            std::mem::replace(&mut self.paused, paused.then(Instant::now)).map_or(Duration::ZERO, |at| at.elapsed());
    }

    /// With many targets, counts take the place of each one's changes of state.
    pub fn holds_back_states(&self) -> bool {
        !self.verbose && self.targets > MOST_LISTED
    }

    fn is_news(&mut self, action: &str) -> bool {
        let news = self.retries.get(action).is_none_or(|said| said.elapsed() >= REPEAT_RETRY_AFTER);
        if news {
            self.retries.insert(action.into(), Instant::now());
        }
        news
    }
}

//! Events as plain lines, for logs.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::text::{YELLOW, shortened};
use crate::model::text::{duration, escaped};
use crate::model::{Event, Kind};

/// During an outage many calls fail in the same way; that is said this often.
const REPEAT_RETRY_AFTER: Duration = Duration::from_secs(5);
/// A warning that many targets share is printed for this many of them.
const WARNINGS_PER_CODE: usize = 5;
const MOST_NARRATED: usize = 20;

pub struct Narrator {
    verbose: bool,
    states: bool,
    /// How many targets there are of each kind.
    targets: HashMap<Kind, usize>,
    retries: HashMap<String, Instant>,
    warnings: HashMap<String, usize>,
}

impl Narrator {
    pub fn new(verbose: bool, states: bool) -> Self {
        Self { verbose, states, targets: HashMap::new(), retries: HashMap::new(), warnings: HashMap::new() }
    }

    /// The line for an event, if it deserves one. The `live` display shows retries itself.
    pub fn line(&mut self, event: &Event, elapsed: Duration, live: bool, width: Option<usize>) -> Option<String> {
        let stamp = || format!("[{:>5}]", duration(elapsed));
        match *event {
            // That a resource is there at all is no news: the plan or the report lists it.
            Event::State { state: "present", previous: None, .. } if !self.verbose => None,
            Event::State { kind, id, state, .. } if self.verbose || (self.states && !self.is_numerous(kind)) => {
                let room = width.map_or(usize::MAX, |width| width.saturating_sub(state.len() + 12).max(24));
                Some(format!("{} {}: {}", stamp(), shortened(&escaped(id), room), escaped(state)))
            }
            Event::Retry { action, reason, wait_s, .. } if self.verbose || (!live && self.is_news(action)) => {
                Some(format!("{} {action}: {}; retrying in {wait_s:.1}s", stamp(), escaped(reason)))
            }
            Event::Warning { id, code, message, .. } => {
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

    pub fn note_target(&mut self, kind: Kind) {
        *self.targets.entry(kind).or_default() += 1;
    }

    fn is_numerous(&self, kind: Kind) -> bool {
        self.targets.get(&kind).is_some_and(|&count| count > MOST_NARRATED)
    }

    /// With many targets of a kind, counts take the place of each one's changes of state.
    pub fn holds_back_states(&self) -> bool {
        !self.verbose && self.targets.keys().any(|&kind| self.is_numerous(kind))
    }

    fn is_news(&mut self, action: &str) -> bool {
        let news = self.retries.get(action).is_none_or(|said| said.elapsed() >= REPEAT_RETRY_AFTER);
        if news {
            self.retries.insert(action.into(), Instant::now());
        }
        news
    }
}

//! What the listeners share: the rules and the log of calls.

use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use crate::call::Call;
use crate::rule::{Hit, Rules};

pub struct State {
    started: Instant,
    rules: Mutex<Rules>,
    calls: Mutex<Vec<Call>>,
}

impl State {
    pub fn new() -> Self {
        Self { started: Instant::now(), rules: Mutex::default(), calls: Mutex::default() }
    }

    pub fn rules(&self) -> MutexGuard<'_, Rules> {
        self.rules.lock().expect("no panic while the rules are locked")
    }

    pub fn calls(&self) -> MutexGuard<'_, Vec<Call>> {
        self.calls.lock().expect("no panic while the log is locked")
    }

    /// Logs a call that has just arrived. Returns its place in the log and the rules that act on it.
    pub fn admit(&self, mut call: Call) -> (usize, Vec<Hit>) {
        call.at = self.started.elapsed().as_secs_f64();
        let hits = self.rules().hits(&call);
        call.rules = hits.iter().map(|hit| hit.rule).collect();
        let mut calls = self.calls();
        calls.push(call);
        (calls.len() - 1, hits)
    }
}

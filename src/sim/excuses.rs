//! Checks that have exceptions, and a count of how often each is let off.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Mutex;

#[derive(Default)]
struct Tally {
    made: u64,
    excused: BTreeMap<&'static str, u64>,
}

static TALLIES: Mutex<BTreeMap<&'static str, Tally>> = Mutex::new(BTreeMap::new());

/// Asserts that `promise` holds for `subject`, unless one of `excuses` applies. An excuse rests on the model's truth,
/// never on what settle reported, and stands for an exception that the manual states.
#[track_caller]
pub fn check(promise: &'static str, subject: impl Display, holds: bool, excuses: &[(&'static str, bool)]) {
    let excuse = excuses.iter().find(|(_, applies)| *applies && !holds).map(|(name, _)| *name);
    assert!(holds || excuse.is_some(), "broken for {subject}: {promise}");
    let mut tallies = TALLIES.lock().unwrap();
    let tally = tallies.entry(promise).or_default();
    tally.made += 1;
    if let Some(excuse) = excuse {
        *tally.excused.entry(excuse).or_default() += 1;
    }
}

/// Prints the counts since the last call.
pub fn print() {
    for (promise, Tally { made, excused }) in std::mem::take(&mut *TALLIES.lock().unwrap()) {
        let all: u64 = excused.values().sum();
        println!("  {promise}: checked {made} times, excused {all} ({:.2}%)", 100.0 * all as f64 / made as f64);
        for (excuse, count) in excused {
            println!("    {count:>8}  {excuse}");
        }
    }
}

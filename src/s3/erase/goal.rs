//! The goal: a whole listing shows nothing that the scope takes.

use std::cell::RefCell;

use tokio::time::Instant;

use super::Scope;
use super::pages::Listing;
use super::round::{Round, SentSoFar, Tally};
use super::sweep::{Bounds, Sweep};
use crate::engine::{GraceTimer, Lag, Stop, poll_interval};
use crate::model::text::counted;
use crate::model::{Changed, Code, Problem};
use crate::s3::store::bucket::Work;

/// In tenths of a round: one that met a fault may only be repeating work, and counts as one.
const MOST_ROUNDS: u32 = 100;

impl Sweep<'_> {
    /// Deletes until a whole listing is empty. Says whether it found anything.
    pub async fn empty(&self, bounds: &Bounds) -> Result<bool, Stop> {
        let run = self.bucket.run;
        let sent = SentSoFar::default();
        let began = Instant::now();
        sent.changed.set(Some(self.target.changed()));
        if self.target.changed() == Changed::No {
            self.edit(|own| *own = self.no_counts());
        }
        let patience = if self.adds_markers() { Lag::DeletedKey.under(run.grace) } else { Lag::DeletedKey.least() };
        // A key's latest version goes a round after its older ones.
        let most_rounds = MOST_ROUNDS * if self.listings().any(|it| it == Listing::Versions) { 2 } else { 1 };
        let mut rounds = 0;
        let mut faults = 0;
        let mut lag = GraceTimer::default();
        let mut is_overdue = false;
        let mut has_found = false;
        let mut work = Work::Lengthy;
        loop {
            let round = Round { sweep: self, bounds, sent: &sent, is_overdue, tally: RefCell::default() };
            let tally = round.run(work).await?;
            self.target.set_changed(sent.changed.get().unwrap_or(Changed::No));
            if tally.seen == 0 {
                self.target.saw_effect();
                return Ok(has_found);
            }
            // A listing that is only repeated is no progress.
            has_found = true;
            is_overdue = false;
            work = if tally.accepted > 0 { Work::Lengthy } else { Work::Brief };
            self.target.saw("present");
            self.target.waiting_for(Some(format!("its keys to go, the newest being {}", newest(&tally))));
            if tally.accepted > 0 {
                rounds += if tally.fault.is_some() { 1 } else { 10 };
                faults = 0;
                lag = GraceTimer::default();
            }
            if rounds > most_rounds {
                let message =
                    format!("Keys are still there after ten rounds of deletions. The newest are {}.", newest(&tally));
                return Err(Problem::unconfirmed(
                    Code::StillWritten,
                    message,
                    "Stop what writes there, then run it again.",
                )
                .into());
            } else if let Some(error) = &tally.fault {
                faults += 1;
                run.back_off(error, faults).await?;
            } else if tally.accepted > 0 {
                continue;
            } else if tally.lagging > 0 {
                is_overdue = lag.outlasts(patience);
                run.pause(poll_interval(began.elapsed())).await?;
            } else {
                return Err(self.why_some_stay(&tally, sent.problem.take()).into());
            }
        }
    }

    fn why_some_stay(&self, tally: &Tally, gravest: Option<Problem>) -> Problem {
        match gravest.filter(|_| tally.staying > 0) {
            Some(problem) if matches!(self.scope, Scope::Key(_)) => problem,
            Some(problem) => {
                let staying = counted(tally.seen as usize, "key or version stays", "keys or versions stay");
                Problem { message: format!("{staying}. {}", problem.message), ..problem }
            }
            None => {
                let message = format!("The store lists several latest versions of a key, such as {}.", newest(tally));
                Problem::unconfirmed(Code::StillWritten, message, "Run it again.")
            }
        }
    }
}

fn newest(tally: &Tally) -> String {
    Vec::from_iter(tally.newest.iter().rev().map(|(_, key)| format!("{key:?}"))).join(", ")
}

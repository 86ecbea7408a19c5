//! Searches several regions at once.

use std::cell::Cell;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::sleep;

use crate::engine::{Class, Run, Stop};
use crate::model::text::duration;
use crate::model::{Kind, Problem};

const REGION: Kind = Kind("aws:region");
/// Once another region is waiting for it, one that has not answered for this long, or for a quarter of the
/// deadline, is given up on.
const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Regions {
    /// The one that is configured.
    #[default]
    Own,
    Listed(Vec<String>),
    /// The account's enabled regions, less these.
    AllBut(Vec<String>),
}

/// Returns what was found in each region that could be searched. Each of the others becomes a target that has failed
/// or is unconfirmed, so that it never counts as empty.
pub async fn search_regions<T>(
    run: &Run,
    choice: &Regions,
    names: &[String],
    search: impl AsyncFn(&Run) -> Result<T, Stop>,
) -> Result<Vec<(Run, T)>, Stop> {
    if *choice == Regions::Own && !names.is_empty() {
        return Ok(vec![(run.clone(), search(run).await?)]);
    }
    let some_are_done = Cell::new(false);
    let in_region = async |name: &String| {
        let run = run.in_region(name);
        let overdue = async {
            let patience = if run.looks_once() { PATIENCE } else { run.affordable(PATIENCE * 2) / 2 };
            while !some_are_done.get() || run.unanswered_for() < patience {
                sleep(Duration::from_millis(200)).await;
            }
            let message = format!("{name} has not answered for {}, so it was not searched.", duration(patience));
            Problem::unconfirmed("RegionUnreachable", message, "Run it again, or leave it out with --exclude-regions.")
        };
        let found = tokio::select! {
            biased;
            found = search(&run) => found.inspect(|_| some_are_done.set(true)),
            problem = overdue => {
                run.forget_trouble();
                Err(problem.into())
            }
        };
        (run, found)
    };
    let mut searched = Vec::new();
    for (run, found) in join_all(names.iter().map(in_region)).await {
        match found {
            Ok(found) => searched.push((run, found)),
            Err(usage @ Stop::Usage(_)) => return Err(usage),
            // The account's credentials work, as STS has shown.
            Err(Stop::Call(error)) if error.class() == Class::Unauthenticated => {
                let hint = "The region may not be enabled for the account. Enable it, or leave it out.".into();
                run.add_target(REGION, &run.region, "search").fail(Problem { hint, ..error.problem() });
            }
            Err(stop) => run.give_up(&run.add_target(REGION, &run.region, "search"), &stop),
        }
    }
    Ok(searched)
}

//! Searches several regions at once.

use std::cell::Cell;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::sleep;

use crate::engine::{Class, Run, Stop};
use crate::model::text::duration;
use crate::model::{Code, Kind, Problem};

const REGION: Kind = Kind("aws:region");
/// Once another region is waiting for it, one that has not answered for this long, or for a quarter of the
/// deadline, is given up on.
const PATIENCE: Duration = Duration::from_secs(45);

/// From botocore's `partitions.json`.
pub const KNOWN_REGIONS: &str = "af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 \
    ap-south-2 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 \
    ap-southeast-7 ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 \
    eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 me-west-1 mx-central-1 sa-east-1 sa-west-1 us-east-1 \
    us-east-2 us-west-1 us-west-2 cn-north-1 cn-northwest-1 eusc-de-east-1 us-iso-east-1 us-iso-west-1 us-isob-east-1 \
    us-isob-west-1 eu-isoe-west-1 us-isof-east-1 us-isof-south-1 us-gov-east-1 us-gov-west-1";

/// Refuses a name in `--exclude-regions` that is no region, as the one that was meant would be searched.
pub fn check_exclusions(excluded: &[String], searched: &[String]) -> Result<(), String> {
    let is_region = |name: &&String| searched.contains(name) || KNOWN_REGIONS.split(' ').any(|known| known == *name);
    let Some(unknown) = excluded.iter().find(|name| !is_region(name)) else { return Ok(()) };
    let meant = KNOWN_REGIONS.split(' ').find(|known| known.replace('-', "") == unknown.replace('-', ""));
    let advice = meant.map_or("aws ec2 describe-regions lists them".into(), |name| format!("write {name}"));
    Err(format!("--exclude-regions names {unknown}, which is no region; {advice}"))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Regions {
    /// The one that is configured.
    #[default]
    Own,
    Listed(Vec<String>),
    /// The account's enabled regions, less these.
    AllBut(Vec<String>),
}

impl Regions {
    pub fn first_listed(&self) -> Option<String> {
        if let Self::Listed(names) = self { names.first().cloned() } else { None }
    }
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
            Problem::unconfirmed(
                Code::RegionUnreachable,
                message,
                "Run it again, or leave it out with --exclude-regions.",
            )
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
                let hint =
                    "The region may not be enabled for the account. Enable it, or pass --exclude-regions.".into();
                run.add_target(REGION, &run.region, "search").fail(Problem { hint, ..error.problem() });
            }
            Err(stop) if stop.is_denial() => {
                let mut problem = stop.problem();
                problem.hint += &format!(" Or pass --exclude-regions {}.", run.region);
                run.add_target(REGION, &run.region, "search").fail(problem);
            }
            Err(stop) => run.give_up(&run.add_target(REGION, &run.region, "search"), &stop),
        }
    }
    Ok(searched)
}

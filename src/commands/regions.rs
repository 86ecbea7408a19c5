//! The regions that a search by selectors covers.

use std::collections::BTreeSet;

use crate::aws::identity::{self, Account, Caller, DESCRIBE_REGIONS};
use crate::engine::{Run, Stop};
use crate::model::{Code, Item, Plan, Problem, Status};
use crate::select::{Regions, check_exclusions, search_regions};

/// Checks the account, and returns what `search` finds in each region that could be searched.
pub async fn search<T>(
    run: &Run,
    account: &dyn Account,
    choice: &Regions,
    search: impl AsyncFn(&Run, &Caller) -> Result<T, Stop>,
) -> Result<(Caller, Vec<(Run, T)>), Stop> {
    let (caller, names) = resolve(run, account, choice).await?;
    let searched = search_regions(run, choice, &names, async |run| search(run, &caller).await).await?;
    Ok((caller, searched))
}

/// A saved plan narrows the regions to those where it has something agreed.
async fn resolve(run: &Run, account: &dyn Account, choice: &Regions) -> Result<(Caller, Vec<String>), Stop> {
    let names = async {
        Ok(match choice {
            Regions::Own => vec![run.region.to_string()],
            Regions::Listed(names) => names.clone(),
            Regions::AllBut(excluded) => {
                let enabled = run.read(&DESCRIBE_REGIONS, || account.enabled_regions()).await?;
                check_exclusions(excluded, &enabled).map_err(Stop::Usage)?;
                BTreeSet::from_iter(enabled).into_iter().filter(|name| !excluded.contains(name)).collect()
            }
        })
    };
    let (caller, mut names) = tokio::try_join!(biased; identity::check(run, account), names)?;
    if names.is_empty() {
        return Err(Stop::Usage("--exclude-regions leaves no region to search".into()));
    }
    run.check_plan_regions(&names)?;
    if let Some(plan) = run.saved_plan() {
        if let Some(problem) = left_out_of(plan) {
            run.state.fail(problem);
        }
        names.retain(|name| plan.items.iter().any(|item| item.region == *name && item.is_agreed()));
    }
    Ok((caller, names))
}

/// What the plan failed on and this run will not even look at, so that it cannot be a success.
fn left_out_of(plan: &Plan) -> Option<Problem> {
    const MOST_NAMED: usize = 5;
    let is_looked_at =
        |item: &Item| item.owner.as_deref().is_some_and(|owner| plan.owners(&item.region).contains(owner));
    let failed = plan.items.iter().filter(|item| matches!(item.status, Status::Failed | Status::Unconfirmed));
    let mut names: Vec<_> =
        failed.filter(|item| !is_looked_at(item)).map(|item| format!("{} {}", item.kind, item.id)).collect();
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("{more} more"));
    }
    let message = match (names.is_empty(), plan.error) {
        (true, None) => return None,
        (true, Some(_)) => "The dry run that made the plan ended with an error, so the plan may lack targets.".into(),
        (false, _) => {
            format!("These failed in the dry run that made the plan, so they are left: {}.", names.join(", "))
        }
    };
    Some(Problem::failed(Code::FailedInPlan, message, "Mend the errors that the plan lists, then plan again."))
}

/// Where a search was made, for a message.
pub fn searched_in<T>(searched: &[(Run, T)]) -> String {
    match searched {
        [(run, _)] => run.region.to_string(),
        all => format!("the {} regions that were searched", all.len()),
    }
}

pub fn warn_of_no_match<T>(run: &Run, thing: &str, searched: &[(Run, T)]) {
    let message = match run.saved_plan() {
        Some(_) => format!("The plan has no {thing} that matches the selectors."),
        None => format!("No {thing} in {} matches the selectors.", searched_in(searched)),
    };
    run.state.warn(Code::NoMatch, message);
}

//! The regions that a search by selectors covers.

use std::collections::BTreeSet;

use crate::aws::identity::{self, Account, Caller, DESCRIBE_REGIONS};
use crate::engine::{Run, Stop};
use crate::model::Status;
use crate::select::Regions;

/// Checks the account, and names the regions. A saved plan narrows them to those where it has something agreed.
pub async fn resolve(run: &Run, account: &dyn Account, choice: &Regions) -> Result<(Caller, Vec<String>), Stop> {
    let names = async {
        Ok(match choice {
            Regions::Own => vec![run.region.to_string()],
            Regions::Listed(names) => names.clone(),
            Regions::AllBut(excluded) => {
                let enabled = run.read(&DESCRIBE_REGIONS, || account.enabled_regions()).await?;
                for unknown in excluded.iter().filter(|name| !enabled.contains(name)) {
                    run.state.warn(
                        "RegionNotEnabled",
                        format!("--exclude-regions names {unknown}, which the account has not enabled."),
                    );
                }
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
        for item in plan.items().iter().filter(|item| matches!(item.status, Status::Failed | Status::Unconfirmed)) {
            let message = format!(
                "The plan has {} {} as {}, so it gives no consent to that.",
                item.kind,
                item.id,
                item.status.word()
            );
            run.state.warn("FailedInPlan", message);
        }
        names.retain(|name| plan.items().iter().any(|item| item.region == *name && item.is_agreed()));
    }
    Ok((caller, names))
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
    run.state.warn("NoMatch", message);
}

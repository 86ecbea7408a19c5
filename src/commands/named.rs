//! Targets that a command line or a list names by id or ARN.

use super::TargetRef;
use crate::aws::identity::{self, Account};
use crate::engine::{Run, Stop};
use crate::model::Problem;

/// What one word of input is.
#[derive(Debug, PartialEq, Eq)]
pub enum Token {
    Id(TargetRef),
    /// Meant as an id, but not one that can be used. Holds the reason.
    Mistake(String),
    Other,
}

/// How one service's ids appear in lists.
pub struct IdFormat {
    pub noun: &'static str,
    pub read: fn(&str) -> Token,
    /// The keys under which the AWS CLI prints many records, and one.
    pub json_wrappers: [&'static str; 2],
    /// The usual names of a record's id.
    pub json_fields: [&'static str; 2],
    pub json_paging: &'static [&'static str],
    /// What a heading such as "Do not stop these" may say of this service, with spaces between the words.
    pub heading_words: &'static str,
}

impl IdFormat {
    pub fn a_noun(&self) -> String {
        format!("{} {}", if self.noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" }, self.noun)
    }
}

/// Checks the account and a saved plan's regions. A target whose ARN is of another account is told to `fail`, by index.
pub async fn check_account(
    run: &Run,
    account: &dyn Account,
    service_id: &str,
    regions: &[String],
    named: &[TargetRef],
    fail: impl Fn(usize, Problem),
) -> Result<(), Stop> {
    run.check_plan_regions(regions)?;
    if named.iter().all(|target| target.arn.is_none()) {
        return identity::learn(run, account, service_id).await;
    }
    let caller = identity::check(run, account).await?;
    for (index, target) in named.iter().enumerate() {
        if let Some(arn) = target.arn.as_ref().filter(|arn| arn.account != caller.account) {
            fail(index, caller.is_not(&arn.account, "the ARN"));
        }
    }
    Ok(())
}
